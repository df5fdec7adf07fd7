"""Align images from different sensors, with no starting guess."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from coalign import bounds as bounds
    from coalign import demo as demo
    from coalign import solvers as solvers
    from coalign.appearance import AppearanceModel as AppearanceModel
    from coalign.appearance import AverageShape as AverageShape
    from coalign.appearance import Location as Location
    from coalign.appearance import average_shape as average_shape
    from coalign.batches.evaluation import evaluate as evaluate
    from coalign.batches.outcomes import Outcome as Outcome
    from coalign.batches.run import batch as batch
    from coalign.batches.scores import Evaluation as Evaluation
    from coalign.batches.scores import Score as Score
    from coalign.ensemble import Ensemble as Ensemble
    from coalign.geometry import Prior as Prior
    from coalign.io.images import Image as Image
    from coalign.probability import ProbabilityMap as ProbabilityMap
    from coalign.probability import probability_map as probability_map
    from coalign.registration import register as register
    from coalign.result import NoMatch as NoMatch
    from coalign.result import Result as Result
    from coalign.stacking import Stack as Stack
    from coalign.stacking import stack as stack
    from coalign.telemetry import Record as Record
    from coalign.telemetry import Telemetry as Telemetry
    from coalign.telemetry import read_telemetry as read_telemetry
    from coalign.tracking.export import save_track as save_track
    from coalign.tracking.fix import Fix as Fix
    from coalign.tracking.track import track as track
    from coalign.tracking.tracker import Tracker as Tracker
    from coalign.training import train as train

# Names load on first use, so that the command line starts without NumPy.
_HOMES = {
    "AppearanceModel": "appearance",
    "AverageShape": "appearance",
    "Location": "appearance",
    "average_shape": "appearance",
    "batch": "batches.run",
    "evaluate": "batches.evaluation",
    "Evaluation": "batches.scores",
    "Outcome": "batches.outcomes",
    "Score": "batches.scores",
    "Ensemble": "ensemble",
    "Image": "io.images",
    "NoMatch": "result",
    "Prior": "geometry",
    "Result": "result",
    "Record": "telemetry",
    "Telemetry": "telemetry",
    "read_telemetry": "telemetry",
    "ProbabilityMap": "probability",
    "probability_map": "probability",
    "train": "training",
    "Stack": "stacking",
    "register": "registration",
    "stack": "stacking",
    "Fix": "tracking.fix",
    "Tracker": "tracking.tracker",
    "save_track": "tracking.export",
    "track": "tracking.track",
}
_SUBMODULES: tuple[str, ...] = ("bounds", "demo", "solvers")

__version__ = "0.1.0"
__all__ = [*_HOMES, *_SUBMODULES]  # noqa: PLE0604


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"coalign.{name}")
    if name in _HOMES:
        return getattr(import_module(f"coalign.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'coalign' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)

"""Finding the log that belongs to a flight."""

import os
from collections.abc import Iterable
from pathlib import Path

from coalign.tracking.export import is_saved_track

_LOGS = (".srt", ".gpx", ".csv")


def find_telemetry(source: Path) -> list[Path]:
    """List the logs that may belong to a video or a folder of photos, the likeliest first.

    They have its name and lie beside it, or are ``telemetry.*`` or the only GPX file inside the folder.
    A track that coalign wrote is no log: it says where the camera looked, and not where the aircraft was.
    """
    source = Path(os.path.abspath(source))  # noqa: PTH100 - a link keeps its own name
    # Unlike iterdir, glob finds nothing in a folder that may not be listed.
    found = _logs_named(source.name if source.is_dir() else source.stem, source.parent.glob("*"))
    if source.is_dir():
        inside = list(source.iterdir())
        tracks = [file for file in inside if file.suffix.lower() == ".gpx" and _may_be_log(file)]
        found += _logs_named("telemetry", inside) + (tracks if len(tracks) == 1 else [])
    return found


def _logs_named(stem: str, files: Iterable[Path]) -> list[Path]:
    by_name = {file.name.lower(): file for file in files}
    named = (by_name[name] for suffix in _LOGS if (name := stem.lower() + suffix) in by_name)
    return list(filter(_may_be_log, named))


def _may_be_log(file: Path) -> bool:
    return file.is_file() and not file.name.startswith("._") and not is_saved_track(file)

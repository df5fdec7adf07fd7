"""The core's pipeline on two grey arrays, with the Python proposers handed to it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from coalign._core import pipeline as core
from coalign._core.pipeline import DEFAULT_TRANSFORM
from coalign._core.refine import covariance_at
from coalign._types import Floats, Grey, Matrix, TransformName
from coalign.arguments import thread_count
from coalign.ensemble import AnyEnsemble, as_ensemble
from coalign.geometry import Prior
from coalign.members import Proposers


@dataclass(frozen=True, eq=False)
class Alignment:
    """The best pose and its accuracy, whether or not it is accepted."""

    matrix: Matrix
    ok: bool
    confidence: float
    reason: str
    """Why it is refused, and what to try."""
    transform: TransformName
    covariance: Floats
    error: float
    """The expected distance from the truth over the overlap, in fixed pixels."""
    misfit: float
    """How far the scene departs from the matrix, beyond noise, in fixed pixels."""
    proposers: tuple[str, ...] = ()
    """Those that ran."""

    def covariance_at(self, point: ArrayLike) -> Floats:
        """The 2x2 covariance of where a moving (x, y) lands; (..., 2, 2) for several."""
        points = np.asarray(point, dtype=np.float64)
        stack = covariance_at(self.matrix, self.transform, self.covariance, points.reshape(-1, 2))
        return stack.reshape(*points.shape, 2)


def options_for(
    transform: TransformName,
    prior: Prior | None,
    propose: Callable[[str, bool], list[Matrix]],
    threads: int | None,
) -> core.Options:
    """Convert for the core, which calls `propose` for each proposer that is not dense."""
    return core.Options(transform, prior.to_core() if prior else None, propose, thread_count(threads))


def align(
    moving: Grey,
    fixed: Grey,
    *,
    transform: TransformName = DEFAULT_TRANSFORM,
    prior: Prior | None = None,
    ensemble: AnyEnsemble = None,
    mirror: bool = False,
    thorough: bool = True,
    threads: int | None = None,
) -> Alignment:
    """Find where `moving` lies on `fixed`; a refusal is a result with a reason.

    Unless `thorough`, only the first stage runs, and a refused pose is neither refined nor explained.
    """
    chosen = as_ensemble(ensemble)
    options = options_for(transform, prior, Proposers(moving, fixed, transform, prior, chosen.own), threads)
    options.mirror, options.thorough = bool(mirror), thorough
    options.use(chosen.to_core())
    found = core.register(moving, fixed, options)
    return Alignment(
        np.array(found.matrix, order="C"),
        found.ok,
        found.confidence,
        found.reason,
        transform,
        np.array(found.covariance, order="C"),
        found.error,
        found.misfit,
        tuple(found.proposers),
    )


def member_guesses(
    moving: Grey,
    fixed: Grey,
    *,
    transform: TransformName = DEFAULT_TRANSFORM,
    prior: Prior | None = None,
    ensemble: AnyEnsemble = None,
    threads: int | None = None,
) -> dict[str, Matrix | None]:
    """Each proposer's best guess, polished and refined as an answer is; None where it has none."""
    chosen = as_ensemble(ensemble)
    options = options_for(transform, prior, Proposers(moving, fixed, transform, prior, chosen.own), threads)
    return dict(
        zip(chosen.proposers, core.best_guesses(moving, fixed, chosen.proposers, options), strict=True)
    )

"""What became of one pair of a batch."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from coalign._core.refine import parameter_names
from coalign._types import FilePath, Matrix, TransformName
from coalign.ensemble import AnyEnsemble, Ensemble, as_ensemble
from coalign.io.pairs import Pair
from coalign.registration import register

Status: TypeAlias = Literal["matched", "refused", "failed"]


@dataclass(frozen=True, eq=False)
class Outcome:
    """One row of a batch's results.

    Attributes
    ----------
    moving, fixed, group : str
        As the table of pairs gives them.
    status : {"matched", "refused", "failed"}
        A pair fails when its row or one of its files cannot be used.
    reason : str
        Why it was refused, or failed.
    confidence : float or None
    error : float or None
        The expected error, in fixed pixels.
    matrix : ndarray, shape (3, 3), or None
        The answer, if the pair was matched.
    guess : ndarray, shape (3, 3), or None
        The best guess, if it was refused.
    true_error, tolerance : float or None
        How far the answer or the guess is from the table's truth, and how far it may be, in fixed pixels.
    """

    moving: str
    fixed: str
    group: str
    status: Status
    reason: str = ""
    confidence: float | None = None
    error: float | None = None
    matrix: Matrix | None = field(default=None, repr=False)
    guess: Matrix | None = field(default=None, repr=False)
    true_error: float | None = None
    tolerance: float | None = None


@dataclass(frozen=True, eq=False)
class Settings:
    """What every pair of a batch is registered with."""

    transform: TransformName
    ensemble: Ensemble | None
    """None is the default, which then need not travel to each worker."""
    mirror: bool

    @classmethod
    def of(cls, transform: TransformName, ensemble: AnyEnsemble, mirror: bool) -> "Settings":
        """Check the options once, so that a bad one stops the batch and does not fail each pair."""
        parameter_names(transform)
        return cls(transform, None if ensemble is None else as_ensemble(ensemble), mirror)


def failure(names: tuple[str, str], group: str, error: BaseException) -> Outcome:
    """The row of a pair that could not be tried."""
    reason = str(error) if isinstance(error, ValueError | OSError) else f"{type(error).__name__}: {error}"
    return Outcome(*names, group, "failed", " ".join(reason.split()))


def check_any_tried(pairs: FilePath, outcomes: Sequence[Outcome]) -> None:
    """Raise ValueError if every pair of the table failed, which points to one cause."""
    if all(outcome.status == "failed" for outcome in outcomes):
        raise ValueError(f"no pair of {pairs} could be tried: {outcomes[0].reason}")


def register_pair(settings: Settings, pair: Pair) -> Outcome:
    """Register one pair on one thread, and measure it against any truth."""
    result = register(
        pair.moving,
        pair.fixed,
        prior=pair.prior,
        transform=settings.transform,
        ensemble=settings.ensemble,
        mirror=settings.mirror,
        threads=1,
        check=False,
    )
    if result.ok:
        outcome = Outcome(
            *pair.names, pair.group, "matched", "", result.confidence, result.error, result.matrix
        )
    else:
        outcome = Outcome(
            *pair.names, pair.group, "refused", result.reason, result.confidence, guess=result.matrix
        )
    if pair.truth is None:
        return outcome
    return replace(
        outcome,
        true_error=pair.truth.error(result.matrix, result.moving_grid.shape, result.fixed_grid.shape),
        tolerance=pair.truth.tolerance_for(result.fixed_grid.shape),
    )

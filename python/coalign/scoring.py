"""How far an answer is from the truth, and what that counts as."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from coalign._types import Floats, Matrix
from coalign.geometry import Window, fit_affine, map_points

Verdict: TypeAlias = Literal["solved", "imprecise", "wrong", "refused"]
Shape: TypeAlias = tuple[int, ...]
"""An image's rows and columns, and then anything."""

_GRID_SIDE = 20
_LEAST_TOLERANCE = 5.0  # fixed pixels
_TOLERANCE_PER_DIAGONAL = 0.01
_WRONG_BEYOND = 2  # tolerances


@dataclass(frozen=True, eq=False)
class Truth:
    """The right answer for one pair."""

    matrix: Matrix
    tolerance: float | None = None
    """In fixed pixels."""
    landmarks: Floats | None = None
    """Rows of moving x, moving y, fixed x, fixed y."""

    @classmethod
    def from_landmarks(cls, landmarks: Floats, tolerance: float | None = None) -> "Truth":
        """Take matching points as the truth, with their least-squares affine fit as its matrix."""
        moving, fixed = landmarks[:, :2], landmarks[:, 2:]
        if len(moving) < 3 or np.linalg.matrix_rank(moving - moving.mean(axis=0), tol=1e-6) < 2:
            raise ValueError("at least three landmarks are needed, and not all on one line")
        return cls(fit_affine(moving, fixed), tolerance, landmarks)

    def tolerance_for(self, fixed_shape: Shape) -> float:
        """The stated tolerance, or else 1 % of the fixed image's diagonal and at least 5 pixels."""
        if self.tolerance is not None:
            return self.tolerance
        return max(_LEAST_TOLERANCE, _TOLERANCE_PER_DIAGONAL * math.hypot(*fixed_shape[:2]))

    def points(self, moving_shape: Shape, fixed_shape: Shape) -> tuple[Floats, Floats]:
        """Moving points and where they belong: the landmarks, or a grid over the true overlap."""
        if self.landmarks is not None:
            return self.landmarks[:, :2], self.landmarks[:, 2:]
        moving = Window(0, 0, *moving_shape[1::-1]).lattice(_GRID_SIDE)
        fixed = map_points(self.matrix, moving)
        inside = np.all((fixed >= 0) & (fixed <= np.subtract(fixed_shape[1::-1], 1)), axis=1)
        if inside.any():
            return moving[inside], fixed[inside]
        # The fixed image is so small that it falls between the points, or the two do not overlap.
        return moving, fixed

    def errors(self, matrices: ArrayLike, moving_shape: Shape, fixed_shape: Shape) -> Floats:
        """For each matrix of a stack, the mean distance in fixed pixels by which it misses `points`."""
        moving, fixed = self.points(moving_shape, fixed_shape)
        stack = np.asarray(matrices, dtype=np.float64).reshape(-1, 3, 3)
        with np.errstate(all="ignore"):
            misses = [np.linalg.norm(map_points(matrix, moving) - fixed, axis=1).mean() for matrix in stack]
        return np.where(np.isnan(misses), np.inf, misses)

    def error(self, matrix: Matrix, moving_shape: Shape, fixed_shape: Shape) -> float:
        """The same for one matrix."""
        return float(self.errors(matrix, moving_shape, fixed_shape)[0])


def verdict(accepted: bool, error: float, tolerance: float) -> Verdict:
    """Solved within the tolerance, wrong beyond twice that, and imprecise in between."""
    if not accepted:
        return "refused"
    if error <= tolerance:
        return "solved"
    return "imprecise" if error <= _WRONG_BEYOND * tolerance else "wrong"


def mean_over_groups(groups: Iterable[str], values: Iterable[float]) -> float:
    """Average within each group and then over the groups, so that a large group counts no more."""
    grouped: dict[str, list[float]] = {}
    for group, value in zip(groups, values, strict=True):
        grouped.setdefault(group, []).append(value)
    return fmean(map(fmean, grouped.values()))

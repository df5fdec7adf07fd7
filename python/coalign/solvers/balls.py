"""Points that lie in, or nearest to, many balls."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from coalign._core import solvers as core
from coalign._types import Floats
from coalign.solvers.arrays import numbers


@dataclass(frozen=True, eq=False)
class DeepestPoint:
    """The answer of `deepest_point`.

    Attributes
    ----------
    point : ndarray, shape (d,)
    margin : float
        Distance to the nearest boundary: negative if the balls share no point, 0 if they only touch.
    """

    point: Floats
    margin: float


@dataclass(frozen=True, eq=False)
class LeastDistance:
    """The answer of `least_distance_point`.

    Attributes
    ----------
    point : ndarray, shape (d,)
    distance : float
        The sum of its distances to the balls.
    """

    point: Floats
    distance: float


@dataclass(frozen=True, eq=False)
class Intersection:
    """The answer of `best_intersection`.

    Attributes
    ----------
    point : ndarray, shape (d,)
        The deepest point of the members.
    members : list of int
        Rows of the balls, ascending; never empty.
    weight : float
    margin : float
        From `point` to the nearest member's boundary; never negative.
    """

    point: Floats
    members: list[int]
    weight: float
    margin: float


def deepest_point(centers: ArrayLike, radii: ArrayLike) -> DeepestPoint:
    """Find the point furthest inside every ball, which maximises ``min(radii - |x - centers|)``.

    Parameters
    ----------
    centers : array_like, shape (n, d)
    radii : array_like, shape (n,)

    Examples
    --------
    >>> deepest_point([[0, 0], [2, 0]], [2, 2]).margin
    1.0
    """
    return DeepestPoint(*core.deepest_point(*_balls(centers, radii)))


def total_distance(centers: ArrayLike, radii: ArrayLike, point: ArrayLike) -> float:
    """Sum the distances from a point to the balls: the cost (8) of Barbu and Ionasec.

    Parameters
    ----------
    centers : array_like, shape (n, d)
    radii : array_like, shape (n,)
    point : array_like, shape (d,)

    Examples
    --------
    >>> total_distance([[0, 0], [5, 0]], [1, 1], [0, 0])
    4.0
    """
    return core.total_distance(*_balls(centers, radii), _reals(point, "point", 1))


def least_distance_point(centers: ArrayLike, radii: ArrayLike) -> LeastDistance:
    """Find a point of least `total_distance`: the deepest point, if the balls share any.

    Parameters
    ----------
    centers : array_like, shape (n, d)
    radii : array_like, shape (n,)
        With radii of 0 the answer is the geometric median.
    """
    return LeastDistance(*core.least_distance_point(*_balls(centers, radii)))


def best_intersection(
    centers: ArrayLike, radii: ArrayLike, weights: ArrayLike, owners: Iterable[Hashable] | None = None
) -> Intersection:
    """Find the heaviest set of balls that share a point, with at most one ball of each owner.

    Parameters
    ----------
    centers : array_like, shape (n, d)
    radii, weights : array_like, shape (n,)
    owners : iterable of n labels, optional
        By default each ball is its own owner.

    Examples
    --------
    >>> best_intersection([[0], [1], [2]], [1.5, 1.5, 1.5], [1, 2, 4], owners="abb").members
    [0, 2]
    """
    centers, radii = _balls(centers, radii)
    numbered: list[int] = []
    if owners is not None:
        known: dict[Hashable, int] = {}
        try:
            numbered = [known.setdefault(owner, len(known)) for owner in owners]
        except TypeError as error:
            raise ValueError(f"owners must be one label for each ball: {error}") from None
        if any(owner != owner for owner in known):
            raise ValueError("an owner is NaN")
        if len(numbered) != len(centers):
            raise ValueError(f"there are {len(numbered)} owners for {len(centers)} balls")
    return Intersection(*core.best_intersection(centers, radii, _reals(weights, "weights", 1), numbered))


def _balls(centers: ArrayLike, radii: ArrayLike) -> tuple[Floats, Floats]:
    return _reals(centers, "centers", 2), _reals(radii, "radii", 1)


def _reals(values: ArrayLike, name: str, axes: int) -> Floats:
    return numbers(values, name, axes).astype(np.float64, copy=False)

"""Carrying a matrix and its covariance from one pair of pixel grids to another."""

from dataclasses import replace
from typing import TypeVar

from coalign._core.parameters import jacobian
from coalign._types import Matrix, TransformName
from coalign.geometry import Window, invert, linear_part, map_points, parameters_for, scale_at
from coalign.pipeline import Alignment

Estimate = TypeVar("Estimate", bound=Alignment)


def carried(
    estimate: Estimate,
    region: Window,
    to_moving: Matrix,
    to_fixed: Matrix,
    transform: TransformName | None = None,
) -> Estimate:
    """Restate an estimate in other pixels, given the maps to them from its own moving and fixed pixels.

    `region` is where, in its own moving pixels, it matters. The new matrix must belong to `transform`,
    which by default is the same family.
    """
    transform = transform or estimate.transform
    matrix = to_fixed @ estimate.matrix @ invert(to_moving)
    matrix /= matrix[2, 2]
    points = region.lattice(3)
    old = jacobian(estimate.matrix, estimate.transform, points).reshape(len(points), 2, -1)
    moves = (linear_part(to_fixed, map_points(estimate.matrix, points)) @ old).reshape(2 * len(points), -1)
    change = parameters_for(moves, jacobian(matrix, transform, map_points(to_moving, points)))
    zoom = scale_at(to_fixed, map_points(estimate.matrix, region.centre))
    return replace(
        estimate,
        matrix=matrix,
        transform=transform,
        covariance=change @ estimate.covariance @ change.T,
        error=zoom * estimate.error,
        misfit=zoom * estimate.misfit,
    )

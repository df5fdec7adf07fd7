"""Exact solvers for weighted cliques and for balls that intersect."""

from coalign.solvers.balls import (
    DeepestPoint,
    Intersection,
    LeastDistance,
    best_intersection,
    deepest_point,
    least_distance_point,
    total_distance,
)
from coalign.solvers.clique import Clique, max_weight_clique
from coalign.solvers.dimacs import read_dimacs

__all__ = [
    "Clique",
    "DeepestPoint",
    "Intersection",
    "LeastDistance",
    "best_intersection",
    "deepest_point",
    "least_distance_point",
    "max_weight_clique",
    "read_dimacs",
    "total_distance",
]

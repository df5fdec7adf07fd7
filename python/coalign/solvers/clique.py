"""The maximum-weight clique."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from coalign._core import solvers as core
from coalign.arguments import real_number
from coalign.solvers.graphs import weighted_graph


@dataclass(frozen=True)
class Clique:
    """The answer of `max_weight_clique`.

    Attributes
    ----------
    vertices : list
        Rows of a matrix, nodes of a NetworkX graph, or a DIMACS file's own numbers, which count from 1.
    weight : int or float
        An int if the weights are integers.
    optimal : bool
        False if the time ran out before the proof was complete.
    """

    vertices: list[Any]
    weight: float
    optimal: bool


def max_weight_clique(
    adjacency: object,
    weights: ArrayLike | Mapping[Hashable, float] | str | None = None,
    time_limit: float | None = None,
    *,
    method: Literal["auto", "ostergard", "coloring"] = "auto",
) -> Clique:
    """Find the heaviest set of vertices that are all neighbours of each other.

    Parameters
    ----------
    adjacency : array_like, SciPy sparse matrix, NetworkX graph or path of a DIMACS file
        A matrix must be symmetric. What is not zero is an edge, and the diagonal is ignored.
    weights : array_like, mapping or str, optional
        One for each vertex, in order or by label, or the name of a NetworkX node attribute.
        By default the file's weights, or the attribute ``weight``, or else 1 each.
    time_limit : float, optional
        Seconds of search, after which the best clique so far is returned.
    method : {"auto", "ostergard", "coloring"}
        "auto" starts both searches and gives the time to the one that looks nearer its end.

    Examples
    --------
    >>> max_weight_clique([[0, 1, 0], [1, 0, 1], [0, 1, 0]], [1, 2, 3])
    Clique(vertices=[1, 2], weight=5, optimal=True)
    """
    methods = core.Method.__members__
    if method not in methods:
        raise ValueError(f"method must be one of {', '.join(methods)}, not {method!r}")
    time_limit = None if time_limit is None else real_number(time_limit, "the time limit")
    graph, labels, values = weighted_graph(adjacency, weights)
    if values.dtype.kind == "f":
        rows, optimal = core.max_weight_clique(graph, values, methods[method], time_limit)
    else:
        # The core refuses what is this large, but the cast would wrap it first.
        signed = np.minimum(values, np.uint64(2**62)) if values.dtype == np.uint64 else values
        rows, optimal = core.max_integer_weight_clique(
            graph, signed.astype(np.int64), methods[method], time_limit
        )
    return Clique([labels[row] for row in rows], sum(values[rows].tolist()), optimal)

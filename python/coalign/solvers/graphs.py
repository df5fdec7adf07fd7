"""Turns each kind of graph that users hold into the core's."""

import os
from collections.abc import Hashable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coalign._core.solvers import Graph
from coalign.solvers.arrays import numbers
from coalign.solvers.dimacs import read_dimacs


def weighted_graph(adjacency: Any, weights: Any) -> tuple[Graph, Sequence[Hashable], NDArray[Any]]:
    """Return the graph, and the label and the weight of each vertex."""
    labels: Sequence[Hashable]
    if isinstance(adjacency, str | os.PathLike):
        matrix, in_file = read_dimacs(adjacency)
        graph, labels = _from_sparse(matrix), range(1, len(in_file) + 1)
        weights = in_file if weights is None else weights
    elif hasattr(adjacency, "is_directed") and hasattr(adjacency, "adjacency"):
        graph, labels = _from_networkx(adjacency)
        if weights is None and any("weight" in data for _, data in adjacency.nodes(data=True)):
            weights = "weight"
        if isinstance(weights, str):
            weights = {node: data[weights] for node, data in adjacency.nodes(data=True) if weights in data}
        elif hasattr(weights, "keys"):  # A pandas Series goes by label too.
            weights = dict(weights)
    else:
        graph = _from_sparse(adjacency) if hasattr(adjacency, "tocsr") else _from_dense(adjacency)
        labels = range(graph.size)

    if weights is None:
        weights = np.ones(graph.size, np.int64)
    elif isinstance(weights, Mapping):
        try:
            weights = [weights[label] for label in labels]
        except KeyError as error:
            raise ValueError(f"vertex {error} has no weight") from None
    return graph, labels, numbers(weights, "weights", 1)


def _from_dense(adjacency: Any) -> Graph:
    matrix = numbers(adjacency, "adjacency", 2)
    _require_square(matrix.shape)
    return Graph.from_matrix(_edges(matrix).view(np.uint8))


def _from_sparse(adjacency: Any) -> Graph:
    _require_square(adjacency.shape)
    matrix = adjacency.tocsr(copy=True)
    matrix.sum_duplicates()
    matrix.data = _edges(matrix.data)
    matrix.eliminate_zeros()
    return Graph.from_rows(matrix.indptr, matrix.indices)


def _from_networkx(graph: Any) -> tuple[Graph, list[Hashable]]:
    if graph.is_directed():
        raise ValueError("the graph is directed; a clique needs graph.to_undirected()")
    labels = list(graph)
    row_of = {label: row for row, label in enumerate(labels)}
    rows = list(map(dict(graph.adjacency()).__getitem__, labels))
    starts = np.cumsum([0, *map(len, rows)])
    neighbors = np.fromiter(map(row_of.__getitem__, chain.from_iterable(rows)), np.int32, starts[-1])
    return Graph.from_rows(starts, neighbors), labels


def _require_square(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise ValueError(f"the adjacency matrix must be square, not of shape {shape}")


def _edges(entries: NDArray[Any]) -> NDArray[np.bool_]:
    if entries.dtype.kind == "f" and np.isnan(entries).any():
        raise ValueError("the adjacency matrix holds a NaN")
    return entries.astype(bool, copy=False)

"""Choosing the landmarks or patches that give the least error over a region."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from coalign._core.pipeline import DEFAULT_TRANSFORM
from coalign._types import Floats, ImageSource
from coalign.bounds.bound import Bound, Information
from coalign.bounds.chart import Chart
from coalign.bounds.checks import DEFAULT_SIGMA, as_points, per_axis
from coalign.bounds.models import Values, model_named
from coalign.bounds.points import chart_around, whitener
from coalign.bounds.scene import Box, Scene
from coalign.bounds.view import View
from coalign.io.images import AnyImage

DEFAULT_PATCH_SIZE = 32
_MOST_TO_ENUMERATE = 10_000_000  # Subsets, times k, times the entries of one information matrix.
_MOST_ENTRIES = 50_000_000  # Candidates times the entries of one information matrix.
_RESTARTS = 4


@dataclass(frozen=True, eq=False)
class Selection:
    """The candidates chosen.

    Attributes
    ----------
    indices : ndarray of int
        Into the candidates, ascending.
    points : ndarray, shape (k, d)
        The landmarks, or the centres of the patches.
    error : float
        The bound on the root mean square error over the region.
    bound : Bound
        From the chosen alone.
    """

    indices: NDArray[np.int_]
    points: Floats
    error: float
    bound: Bound


def select_points(
    candidates: ArrayLike,
    k: int,
    transform: str = DEFAULT_TRANSFORM,
    sigma: ArrayLike = DEFAULT_SIGMA,
    known: bool = True,
    *,
    region: ArrayLike | None = None,
    parameters: Values = None,
    degree: int | None = None,
) -> Selection:
    """Choose the `k` landmarks that minimise the mean squared error over a region.

    Small problems are solved exactly. Larger ones are solved until no single exchange helps.

    Parameters
    ----------
    candidates : array_like, shape (n, 2) or (n, 3)
    k : int
    transform, sigma, known, parameters, degree
        As for `from_points`.
    region : array_like, shape (m, d), optional
        The points at which the error matters; by default, a grid over the candidates' bounding box.

    Examples
    --------
    >>> select_points([[0, 0], [4, 5], [5, 4], [9, 9]], 2, "similarity").indices.tolist()
    [0, 3]
    """
    points = as_points(candidates, "candidates")
    model = model_named(transform, points.shape[1], degree)
    chart = chart_around(points, model, model.values(parameters))
    _check_sizes(k, len(points), chart)
    rows = whitener(chart, points, per_axis(sigma, "sigma", points.shape), known) @ chart.jacobian(points)
    shares = rows.transpose(0, 2, 1) @ rows
    targets = _targets(chart, region)
    chosen = _best_subset(shares, k, chart.jacobian(targets))
    return _selection(chosen, points, Bound(Information(chart, shares[chosen].sum(axis=0))), targets)


def select_patches(
    image: AnyImage,
    k: int,
    transform: str = DEFAULT_TRANSFORM,
    sigma: float = DEFAULT_SIGMA,
    known: bool = True,
    *,
    size: int = DEFAULT_PATCH_SIZE,
    candidates: ArrayLike | None = None,
    region: ArrayLike | None = None,
    parameters: Values = None,
    degree: int | None = None,
    mask: ImageSource | None = None,
    spacing: ArrayLike | None = None,
) -> Selection:
    """Choose the `k` patches of an image that minimise the mean squared error over a region.

    Parameters
    ----------
    image, transform, sigma, known, parameters, degree, mask, spacing
        As for `from_image`.
    k : int
    size : int
        The side of a patch, in pixels.
    candidates : array_like, shape (n, d), optional
        The centres of patches; by default they tile the image. The choice takes them to be independent, but
        the bound counts a pixel that several share only once.
    region : array_like, shape (m, d), optional
        The points at which the error matters; by default, a grid over the image.
    """
    view = View.of(Scene(image, mask, spacing), transform, degree, parameters, None, sigma, known)
    pitch, axes = view.scene.spacing, len(view.shape)
    if not isinstance(size, int | np.integer) or not 1 <= size <= min(view.shape):
        raise ValueError(
            f"the size of a patch must be a whole number from 1 to {min(view.shape)}, not {size}"
        )
    if candidates is None:
        corners = np.indices(np.array(view.shape) // size).reshape(axes, -1).T * size
        centres = ((corners + (size - 1) / 2) * pitch)[:, ::-1]
    else:
        centres = as_points(candidates, "candidates", axes)
        corners = np.floor(centres[:, ::-1] / pitch - size / 2 + 1).astype(int)
    _check_sizes(k, len(centres), view.chart)
    boxes = [(np.clip(low, 0, view.shape), np.clip(low + size, 0, view.shape)) for low in corners]
    if empty := [i for i, (low, high) in enumerate(boxes) if (low == high).any()]:
        raise ValueError(f"candidate {empty[0]} lies outside the image")
    shares = np.stack([view.information([box]).matrix for box in boxes])
    targets = _targets(view.chart, region)
    chosen = _best_subset(shares, k, view.chart.jacobian(targets))
    information = view.information(_disjoint([boxes[i] for i in chosen]))
    return _selection(chosen, centres, Bound(information, lattice=view.lattice), targets)


def _disjoint(boxes: list[Box]) -> list[Box]:
    """Cut boxes into pieces that cover the same pixels once."""
    pieces: list[Box] = []
    for i, box in enumerate(boxes):
        rest = [box]
        for other in boxes[:i]:
            rest = [part for piece in rest for part in _outside(piece, other)]
        pieces += rest
    return pieces


def _outside(box: Box, other: Box) -> list[Box]:
    (low, high), start, stop = box, np.maximum(box[0], other[0]), np.minimum(box[1], other[1])
    if (start >= stop).any():
        return [box]
    parts = []
    for axis in np.eye(len(low), dtype=bool):
        parts += [(low, np.where(axis, start, high)), (np.where(axis, stop, low), high)]
        low, high = np.where(axis, start, low), np.where(axis, stop, high)
    return [part for part in parts if (part[0] < part[1]).all()]


def _check_sizes(k: int, count: int, chart: Chart) -> None:
    if not isinstance(k, int | np.integer) or not 1 <= k <= count:
        raise ValueError(f"k must be a whole number from 1 to the {count} candidates, not {k}")
    if count > (most := _MOST_ENTRIES // len(chart.values) ** 2):
        raise ValueError(f"there are {count} candidates, and the limit for this transform is {most}")


def _targets(chart: Chart, region: ArrayLike | None) -> Floats:
    return chart.grid() if region is None else as_points(region, "region's points", chart.model.axes)


def _selection(chosen: list[int], points: Floats, bound: Bound, targets: Floats) -> Selection:
    return Selection(
        np.array(chosen), points[chosen], float(np.sqrt(np.mean(bound.error_at(targets) ** 2))), bound
    )


def _best_subset(shares: Floats, k: int, jacobians: Floats) -> list[int]:
    """Minimise the trace of (the sum of `k` shares)⁻¹ times the region's mean JᵀJ."""
    count, size = shares.shape[:2]
    weight = np.tensordot(jacobians, jacobians, axes=((0, 1), (0, 1)))
    ridge = np.eye(size) * (1e-9 * np.trace(shares.mean(axis=0)) or 1.0)  # Ranks subsets that fix too little.

    def cost(information: Floats) -> Floats:
        return np.asarray(np.einsum("nij,ij->n", np.linalg.inv(information + ridge), weight))

    def best_addition(others: list[int]) -> tuple[int, float]:
        costs = cost(shares[others].sum(axis=0) + shares)
        costs[others] = np.inf
        return int(costs.argmin()), float(costs.min())

    def exchange(chosen: list[int]) -> tuple[float, list[int]]:
        while len(chosen) < k:
            chosen.append(best_addition(chosen)[0])
        least, unchanged = np.inf, 0
        while unchanged < k:
            addition, value = best_addition(chosen[1:])
            better = value < least * (1 - 1e-6)
            chosen = [*chosen[1:], addition if better else chosen[0]]
            least, unchanged = (value, 1) if better else (least, unchanged + 1)
        return least, sorted(chosen)

    if math.comb(count, k) * k * size**2 <= _MOST_TO_ENUMERATE:
        subsets = np.array(list(itertools.combinations(range(count), k)))
        return list(subsets[cost(shares[subsets].sum(axis=1)).argmin()])
    random = np.random.default_rng(0)
    starts = [random.choice(count, min(k, size), replace=False).tolist() for _ in range(_RESTARTS)]
    return min([exchange([]), *map(exchange, starts)])[1]

"""Matrices, rectangles of pixels, and guesses at a matrix."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from coalign._core import geometry as core
from coalign._types import Floats, Matrix
from coalign.arguments import real_number

_USUAL = core.Prior()


def as_matrix(matrix: ArrayLike) -> Matrix:
    """Copy a 3x3 or 2x3 matrix as 3x3 floats."""
    try:
        full = np.array(matrix, dtype=np.float64)
    except TypeError:
        raise ValueError(f"a matrix is an array of real numbers, not a {type(matrix).__name__}") from None
    if full.shape == (2, 3):
        full = np.vstack([full, [0, 0, 1]])
    if full.shape != (3, 3):
        raise ValueError(f"a matrix is 3x3 or 2x3, not of shape {full.shape}")
    return full


def as_xy(points: ArrayLike) -> Floats:
    """Take (x, y) points, of shape (..., 2), as floats."""
    array = np.asarray(points, dtype=np.float64)
    if array.shape[-1:] != (2,):
        raise ValueError(f"points are (x, y), of shape (..., 2), not {array.shape}")
    return array


def invert(matrix: Matrix) -> Matrix:
    """Give the matrix that goes the other way."""
    return np.asarray(np.linalg.inv(matrix), dtype=np.float64)


def map_points(matrix: Matrix, points: ArrayLike) -> Floats:
    """Carry (x, y) points, of shape (..., 2), through a matrix."""
    mapped = np.asarray(points, dtype=np.float64) @ matrix[:, :2].T + matrix[:, 2]
    return np.asarray(mapped[..., :2] / mapped[..., 2:])


def depth_at(matrix: Matrix, points: Floats) -> Floats:
    """Give what `map_points` divides by at each point; its sign changes at the horizon."""
    return np.asarray(points @ matrix[2, :2] + matrix[2, 2])


def zoom_by(x: float, y: float) -> Matrix:
    """From an image's pixels to those of its copy enlarged by these factors."""
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def linear_part(matrix: Matrix, points: Floats) -> Floats:
    """Give the 2x2 derivative of `matrix` at each (x, y) point."""
    slopes = matrix[:2, :2] - map_points(matrix, points)[..., None] * matrix[2, :2]
    return np.asarray(slopes / depth_at(matrix, points)[..., None, None])


def scale_at(matrix: Matrix, point: Floats) -> float:
    """Tell by how much `matrix` enlarges lengths at a point, on geometric average."""
    with np.errstate(all="ignore"):  # the point may lie on the horizon
        return float(np.sqrt(abs(np.linalg.det(linear_part(matrix, point)))))


def parameters_for(moves: Floats, slopes: Floats) -> Floats:
    """Solve ``slopes @ parameters = moves`` by least squares, whatever the units of the parameters."""
    units = np.linalg.norm(slopes, axis=0)
    units[units == 0] = 1
    return np.asarray((np.linalg.lstsq(slopes / units, moves, rcond=None)[0].T / units).T)


def fit_affine(starts: Floats, ends: Floats) -> Matrix:
    """Give the affine matrix that carries (n, 2) points nearest to their partners, by least squares."""
    return as_matrix(parameters_for(ends, np.column_stack([starts, np.ones(len(starts))])).T)


class Window(NamedTuple):
    """A rectangle of whole pixels."""

    x: int
    y: int
    width: int
    height: int

    @property
    def slices(self) -> tuple[slice, slice]:
        """The rows and the columns."""
        return slice(self.y, self.y + self.height), slice(self.x, self.x + self.width)

    @property
    def area(self) -> int:
        """The number of pixels."""
        return self.width * self.height

    @property
    def centre(self) -> Floats:
        """The middle, as (x, y)."""
        return np.array([self.x + (self.width - 1) / 2, self.y + (self.height - 1) / 2])

    @property
    def corners(self) -> Floats:
        """The four outer corners, clockwise from the top left."""
        signs = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
        return np.asarray(self.centre + signs * [self.width / 2, self.height / 2])

    def lattice(self, count: int) -> Floats:
        """Spread `count` by `count` points evenly from the first pixel to the last."""
        xs = np.linspace(self.x, self.x + self.width - 1, count)
        ys = np.linspace(self.y, self.y + self.height - 1, count)
        return np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)

    def holds(self, points: Floats) -> np.ndarray:
        """Tell which of the (x, y) points are inside."""
        return np.asarray((abs(points - self.centre) <= [self.width / 2, self.height / 2]).all(axis=-1))

    def matrix(self, shrink: int = 1) -> Matrix:
        """Give the map from the pixels of this window, read at `shrink`, to those of the whole image."""
        matrix = zoom_by(shrink, shrink)
        matrix[:2, 2] += self.x, self.y
        return matrix

    def around(self, points: ArrayLike, margin: float = 0) -> "Window":
        """Give the part of this window within `margin` of the points' bounding box; it may have no area."""
        start = np.array([self.x, self.y])
        stop = start + np.array([self.width, self.height])
        low = np.clip(np.floor(np.min(points, axis=0) - margin + 0.5), start, stop).astype(int)
        high = np.clip(np.ceil(np.max(points, axis=0) + margin + 0.5), start, stop).astype(int)
        return Window(*low.tolist(), *(high - low).tolist())

    def covered_by(self, matrix: Matrix, source: "Window", margin: float = 0) -> "Window":
        """Give the part of this window that `matrix` puts `source` on; all, if it crosses the horizon."""
        depths = depth_at(matrix, source.corners)
        return (
            self.around(map_points(matrix, source.corners), margin)
            if depths.min() * depths.max() > 0
            else self
        )

    def tiles(self, width: int, height: int) -> Iterator["Window"]:
        """Cut into tiles, row by row; the last of a row or column may be smaller."""
        right, bottom = self.x + self.width, self.y + self.height
        for y in range(self.y, bottom, height):
            for x in range(self.x, right, width):
                yield Window(x, y, min(width, right - x), min(height, bottom - y))


@dataclass(frozen=True, eq=False, init=False)
class Prior:
    """A guess at the answer, and the most that it may be off by at the moving image's centre.

    Parameters
    ----------
    matrix : array_like, shape (3, 3) or (2, 3)
        From moving pixels to fixed pixels.
    shift : float
        In fixed pixels; ``math.inf`` leaves the shift open.
    rotation : float
        In degrees; 180 leaves the rotation open.
    scale : float
        A factor, either way: 1.06 is 6 %.
    """

    matrix: Matrix
    shift: float
    rotation: float
    scale: float

    def __init__(
        self,
        matrix: ArrayLike,
        shift: float = _USUAL.shift,
        rotation: float = _USUAL.rotation,
        scale: float = _USUAL.scale,
    ) -> None:
        vars(self)["matrix"] = as_matrix(matrix)
        for name, limit in {"shift": shift, "rotation": rotation, "scale": scale}.items():
            vars(self)[name] = real_number(limit, f"the prior's {name}")
        self.to_core()

    def to_core(self) -> core.Prior:
        """Convert for the core, which checks every field."""
        return core.Prior(self.matrix, self.shift, self.rotation, self.scale)


def check_prior(prior: object) -> None:
    """Raise ValueError unless this is a `Prior` or None; a bare matrix is the usual slip."""
    if not isinstance(prior, Prior | None):
        raise ValueError("a prior must be a coalign.Prior, such as Prior(matrix, shift=40)")

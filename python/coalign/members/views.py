"""A pair as OpenCV wants it: 8-bit, of bounded size, and turned as far as a prior says."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from coalign._types import Floats, Grey, Matrix, TransformName
from coalign.geometry import Prior, invert, map_points, zoom_by

Shared = TypeVar("Shared")

_MOST_PIXELS = 400_000  # SIFT takes 240 bytes for each
_LONGEST_SIDE = 8000
_CLIPPED = 0.1  # per cent of the pixels, at each end of their range
_KNOWN_ROTATION = 15  # degrees


@dataclass(frozen=True)
class View:
    """One image, and the map from the original's pixels to its own."""

    pixels: NDArray[np.uint8]
    mask: NDArray[np.uint8] | None
    matrix: Matrix


def _corners(shape: tuple[int, ...]) -> Floats:
    return np.array([(x - 0.5, y - 0.5) for y in (0, shape[0]) for x in (0, shape[1])])


def _has_footprint(prior: Prior, shape: tuple[int, ...]) -> bool:
    """False if the guess crushes the image, or sends it beyond what a float can resolve."""
    with np.errstate(all="ignore"):
        extent = np.ptp(map_points(prior.matrix, _corners(shape)), axis=0)
    return bool(np.all((extent >= 1) & (extent < 1e9)))


def _shift(by: Floats) -> Matrix:
    return np.array([[1, 0, by[0]], [0, 1, by[1]], [0, 0, 1]])


def _affordable(width: float, height: float) -> float:
    return min(1, math.sqrt(_MOST_PIXELS / (width * height)), _LONGEST_SIDE / max(width, height))


def shrunk(image: Grey, factor: float) -> tuple[Grey, Matrix]:
    """A copy reduced by a factor, if that is under 1, and the map from the image's pixels to the copy's."""
    if factor >= 1:
        return image, np.eye(3)
    height, width = image.shape
    size = max(1, round(width * factor)), max(1, round(height * factor))
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return cast(Grey, small), zoom_by(size[0] / width, size[1] / height)


def _view(image: Grey, matrix: Matrix) -> View:
    valid = np.isfinite(image)
    values = image[valid]
    values = values[:: 1 + values.size // 50_000].astype(np.float64)
    low, middle, high = np.percentile(values, [_CLIPPED, 50, 100 - _CLIPPED]) if values.size else (0, 0, 0)
    filled = np.clip(np.where(valid, image, middle), low, high)
    pixels = np.rint((filled - low) * (255 / (high - low) if high > low else 0)).astype(np.uint8)
    mask = None if valid.all() else cv2.erode(valid.astype(np.uint8), np.ones((7, 7), np.uint8))
    return View(pixels, cast("NDArray[np.uint8] | None", mask), matrix)


class Views:
    """Both images. With a prior they have one scale and heading, and the fixed one is cut to its reach."""

    def __init__(self, moving: Grey, fixed: Grey, transform: TransformName, prior: Prior | None) -> None:
        self.transform = transform
        self.upright = transform == "translation" or (prior is not None and prior.rotation <= _KNOWN_ROTATION)
        self.guess: Floats = np.zeros(2)
        """The displacement from the moving view to the fixed one, by the prior."""
        self.reach = math.inf
        """How far any point's displacement may be from `guess`."""
        self._shared: dict[Hashable, Any] = {}
        if prior is not None and _has_footprint(prior, moving.shape):
            self._follow(moving, fixed, prior)
            return
        factors = [_affordable(*image.shape) for image in (moving, fixed)]
        if transform in ("translation", "rigid"):
            factors = [min(factors)] * 2
        self.moving = _view(*shrunk(moving, factors[0]))
        self.fixed = _view(*shrunk(fixed, factors[1]))

    def shared(self, function: Callable[..., Shared], *arguments: Hashable) -> Shared:
        """`function(self, *arguments)`, computed once for all proposers."""
        key = function, arguments
        if key not in self._shared:
            self._shared[key] = function(self, *arguments)
        return cast(Shared, self._shared[key])

    def restored(self, pose: Matrix) -> Matrix:
        """From a pose between the views to one between the images."""
        return invert(self.fixed.matrix) @ pose @ self.moving.matrix

    def _follow(self, moving: Grey, fixed: Grey, prior: Prior) -> None:
        footprint = map_points(prior.matrix, _corners(moving.shape))
        low, high = footprint.min(axis=0), footprint.max(axis=0)
        slack = min(math.radians(prior.rotation), 2) * prior.scale + prior.scale - 1
        reach = prior.shift + slack * math.dist(low, high) / 2
        size = np.array(fixed.shape[::-1])
        start = np.clip(low - reach, 0, size - 1).astype(int)
        stop = np.clip(high + reach + 1, start + 1, size).astype(int)
        scale = math.sqrt(np.prod(high - low) / moving.size)
        factor = min(1 / scale, _affordable(*(high - low)), _affordable(*(stop - start)))

        window, zoom = shrunk(fixed[start[1] : stop[1], start[0] : stop[0]], factor)
        self.fixed = _view(window, zoom @ _shift(-start.astype(np.float64)))
        self.guess = map_points(self.fixed.matrix, low)
        self.reach = reach * factor
        to_view = _shift(-self.guess) @ self.fixed.matrix @ prior.matrix
        small, zoom = shrunk(moving, factor * scale)
        extent = np.ceil((high - low) * factor).astype(int).clip(1).tolist()
        turned = cv2.warpPerspective(small, to_view @ invert(zoom), extent, borderValue=math.nan)
        self.moving = _view(cast(Grey, turned), to_view)

"""Two images laid over each other, for a person to judge."""

from dataclasses import dataclass
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from coalign._types import Floats, Matrix
from coalign.geometry import Window, invert, map_points, zoom_by
from coalign.io.images import AnyImage, open_grey

Colours: TypeAlias = NDArray[np.float32]
"""Rows of red, green and blue, from 0 to 1; NaN is no data."""

_STRETCH = (0.5, 99.5)  # percentiles shown as black and white
_MARGIN = 0.03  # of the footprint's size
_SQUARES_ACROSS = 7
_NO_DATA = (0.81, 0.88, 0.93)


def filled(colours: Colours) -> NDArray[np.uint8]:
    """Convert to bytes, with pale blue for no data."""
    return np.asarray(np.rint(255 * np.where(np.isnan(colours), _NO_DATA, colours)), np.uint8)


@dataclass(frozen=True, eq=False)
class Preview:
    """A small copy of an image."""

    pixels: Colours
    window: Window
    """The part of the image that it covers."""

    @classmethod
    def read(cls, source: "AnyImage | Preview", longest: int, around: Floats | None = None) -> "Preview":
        """Read an image of any size, or its part around some points, as grey of full contrast.

        A preview is returned as it is.
        """
        if isinstance(source, Preview):
            return source
        with open_grey(source) as reader:
            window = _part(reader.grid.window, around)
            shrink = max(1, min(max(window.width, window.height) // longest, window.width, window.height))
            grey = np.ascontiguousarray(reader.read(window, shrink))
        window = Window(window.x, window.y, grey.shape[1] * shrink, grey.shape[0] * shrink)
        if (factor := longest / max(grey.shape)) < 1:
            small = [max(1, round(side * factor)) for side in grey.shape[::-1]]
            grey = np.asarray(cv2.resize(grey, small, interpolation=cv2.INTER_AREA), np.float32)
        if (values := grey[np.isfinite(grey)]).size:
            black, white = np.percentile(values, _STRETCH)
            if black == white:
                black, white = values.min(), values.max()
            grey = np.clip((grey - black) / (white - black or 1), 0, 1).astype(np.float32)
        return cls(np.dstack([grey] * 3), window)

    @property
    def to_image(self) -> Matrix:
        """From the copy's pixels to the image's."""
        rows, columns = self.pixels.shape[:2]
        return self.window.matrix() @ zoom_by(self.window.width / columns, self.window.height / rows)

    def laid_on(self, other: "Preview", matrix: Matrix) -> "Preview":
        """Resample onto the pixels of another; `matrix` leads from this image to that one."""
        warp = invert(other.to_image) @ matrix @ self.to_image
        pixels = cv2.warpPerspective(self.pixels, warp, other.pixels.shape[1::-1], borderValue=[np.nan] * 3)
        return Preview(np.asarray(pixels, np.float32), other.window)


def _part(whole: Window, points: Floats | None) -> Window:
    """The part around the points, or the whole if they miss it."""
    if points is None or not np.isfinite(points).all():
        return whole
    part = whole.around(points, _MARGIN * np.ptp(points, axis=0).max())
    return part if part.area else whole


@dataclass(frozen=True, eq=False)
class Overlay:
    """Both images on one grid, around the moving image's footprint. NaN is outside or no data."""

    moving: Colours
    fixed: Colours
    window: Window
    """The part of the fixed image that they cover."""

    @classmethod
    def of(
        cls,
        moving: AnyImage | Preview,
        fixed: AnyImage | Preview,
        matrix: Matrix,
        footprint: Floats,
        longest: int,
    ) -> "Overlay":
        """Read the parts of both images around the footprint, whose corners are given in fixed pixels."""
        near = Preview.read(fixed, longest, footprint)
        window = _part(near.window, footprint)
        zoom = longest / max(window.width, window.height)
        shape = max(1, round(window.height * zoom)), max(1, round(window.width * zoom)), 3
        grid = Preview(np.empty(shape, np.float32), window)
        # Past the horizon of a projective matrix, the window's corners would not bound what is needed.
        needed = None if matrix[2, :2].any() else map_points(invert(matrix), window.corners)
        laid = Preview.read(moving, longest, needed).laid_on(grid, matrix)
        return cls(laid.pixels, near.laid_on(grid, np.eye(3)).pixels, window)

    def checkerboard(self) -> Colours:
        """Squares of each in turn: edges run on across the squares when the two line up."""
        rows, columns = np.indices(self.fixed.shape[:2]) // max(1, max(self.fixed.shape) // _SQUARES_ACROSS)
        shown = ((rows + columns) % 2 == 0)[..., None] & np.isfinite(self.moving)
        return np.where(shown, self.moving, self.fixed)

    def blend(self) -> Colours:
        """The moving image in magenta and the fixed in green: a misfit shows as fringes."""
        moving, fixed = self.moving.mean(axis=2), self.fixed.mean(axis=2)
        moving = np.where(np.isnan(moving), fixed, moving)
        return np.dstack([moving, np.where(np.isnan(fixed), moving, fixed), moving])

"""The frames of a video or a folder, reduced to the size at which they are compared."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from coalign._types import Matrix
from coalign.geometry import zoom_by
from coalign.io.images import AnyImage, open_grey

_WORKING_SIDE = 560  # pixels: the longer side is reduced by a whole factor, to no less than this
_SMALLEST_SIDE = 16


@dataclass(frozen=True, eq=False)
class Geometry:
    """A frame's size, and its map to view coordinates: square, centred, and -1 to 1 from left to right."""

    width: int
    height: int
    pixel_aspect: float = 1.0

    @property
    def half_height(self) -> float:
        """In view coordinates."""
        return self.height / (self.width * self.pixel_aspect)

    @cached_property
    def to_view(self) -> Matrix:
        """From the frame's own pixels."""
        x, y = 2 / self.width, 2 * self.half_height / self.height
        return np.array([[x, 0, x / 2 - 1], [0, y, y / 2 - self.half_height], [0, 0, 1]])


@dataclass(frozen=True, eq=False)
class Frame:
    """A reduced grey copy of one frame: 8-bit, or float32 with NaN for no data."""

    pixels: NDArray[Any]
    geometry: Geometry
    to_original: Matrix

    @cached_property
    def to_view(self) -> Matrix:
        """From `pixels`."""
        return self.geometry.to_view @ self.to_original

    @cached_property
    def bytes(self) -> NDArray[np.uint8]:
        """`pixels` in 8 bits, as OpenCV's features need them."""
        if self.pixels.dtype == np.uint8:
            return self.pixels
        sample = self.pixels[::4, ::4]
        known = sample[np.isfinite(sample)]
        low, middle, high = np.percentile(known, [0.5, 50, 99.5]) if known.size else (0, 0, 0)
        levels = (np.nan_to_num(self.pixels, nan=middle) - low) * (255 / (high - low or 1))
        return np.asarray(np.clip(levels, 0, 255), dtype=np.uint8)

    @property
    def is_blank(self) -> bool:
        """Whether there is nothing in it to match."""
        return min(self.pixels.shape) < _SMALLEST_SIDE or not np.ptp(self.bytes)


BLANK = Frame(np.zeros((1, 1), dtype=np.uint8), Geometry(1, 1), np.eye(3))


def _shrink_for(width: int, height: int) -> int:
    return max(min(max(width, height) // _WORKING_SIDE, width, height), 1)


def reduced(pixels: NDArray[Any], geometry: Geometry, shrunk: int = 1) -> Frame:
    """Reduce pixels that are already `shrunk` times smaller than the frame."""
    shrink = _shrink_for(*pixels.shape)
    height, width = (side // shrink for side in pixels.shape)
    whole_blocks = pixels[: height * shrink, : width * shrink]
    small = cv2.resize(whole_blocks, (width, height), interpolation=cv2.INTER_AREA)
    return Frame(small, geometry, zoom_by(shrink * shrunk, shrink * shrunk))


def load_frame(image: AnyImage) -> Frame:
    """Read a photo or an array."""
    if isinstance(image, np.ndarray) and type(image) is np.ndarray and image.dtype == np.uint8 and image.size:
        # Live video comes this way, and cannot wait for a conversion to floats at full size.
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.shape[2:] == (3,) else image
        if grey.ndim == 2:
            return reduced(grey, Geometry(*grey.shape[::-1]))
    if isinstance(image, Path) and image.suffix.lower() in (".jpg", ".jpeg"):
        return _load_jpeg(image)
    with open_grey(image, "the frame") as reader:
        shrink = _shrink_for(*reader.grid.shape)
        geometry = Geometry(reader.grid.width, reader.grid.height)
        return Frame(np.array(reader.read(shrink=shrink)), geometry, zoom_by(shrink, shrink))


def _load_jpeg(path: Path) -> Frame:
    """Decode only the brightness, and only at the size needed: many times faster than the whole photo."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as photo:
            width, height = photo.size
            shrink = _shrink_for(width, height)
            photo.draft("L", (width // shrink, height // shrink))
            shrunk = round(width / photo.width)
            if photo.getexif().get(ExifTags.Base.Orientation, 1) in (5, 6, 7, 8):
                width, height = height, width
            pixels = np.asarray(ImageOps.exif_transpose(photo).convert("L"))
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"cannot read {path}: {error}") from error
    return reduced(pixels, Geometry(width, height), shrunk)

"""Files that hold a volume: NIfTI, NumPy, or the pages of any image file."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coalign.io.images import AnyImage, Image, as_image, load_grey, open_raster, pages_of
from coalign.io.rasters.medical import is_nifti, read_nifti_volume

MOST_CHANNELS = 4
"""A first or last axis no longer than this is colour, not depth."""


class Volume(NamedTuple):
    """Values indexed [z, y, x], or [y, x] for a flat image."""

    values: NDArray[Any]
    spacing: tuple[float, ...] | None = None
    """Along (x, y, z), in millimetres, where a volume's file gives it."""


def load_volume(source: AnyImage) -> Volume:
    """Read all of an image or a volume. An array of grey values is not copied, and keeps its type."""
    image = as_image(source)
    path = image.path
    if isinstance(source, Image):
        return Volume(load_grey(image))
    if path is None:
        return _from_array(np.asanyarray(source))
    with open_raster(Image(path, page=0)) as first:
        if first.pages == 1:
            return Volume(load_grey(path))
        if is_nifti(path):
            return Volume(*read_nifti_volume(path))
        return Volume(np.stack([load_grey(page) for page in pages_of(image, first)]))


def _from_array(array: NDArray[Any]) -> Volume:
    has_colour = array.ndim == 3 and min(array.shape[0], array.shape[2]) <= MOST_CHANNELS
    return Volume(load_grey(array) if has_colour else array)

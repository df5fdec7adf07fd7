"""Images held as arrays, and NumPy's files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coalign.geometry import Window
from coalign.io.grid import Grid
from coalign.io.rasters.base import Bands, Planes, Raster, Valid, choose_page, decoding

MOST_EVIDENT_CHANNELS = 16


class ArrayRaster(Raster):
    """Planes in memory, or mapped into it; they may be a masked array."""

    def __init__(
        self, name: str, planes: Planes, grid: Grid | None = None, pages: int = 1, **meaning: Any
    ) -> None:
        count, height, width = planes.shape
        bands = Bands(count, planes.dtype.newbyteorder("="), **meaning)
        super().__init__(name, grid or Grid(width, height), bands, pages)
        self._planes = planes
        self.channel_axis: int | None = None if count == 1 else -1
        """Where the caller's array had its channels."""

    def _read(self, window: Window, bands: Sequence[int], step: int) -> tuple[Planes, Valid | None]:
        first = bands[0]
        consecutive = list(bands) == list(range(first, first + len(bands)))
        part = self._planes[slice(first, first + len(bands)) if consecutive else list(bands), *window.slices]
        hidden = getattr(part, "mask", None)  # not np.ma.getmask: importing numpy.ma takes 10 ms
        valid = ~hidden if hidden is not None and hidden.ndim else None
        return np.asarray(part).astype(self.bands.dtype, copy=False), valid


def open_array(name: str, array: NDArray[Any], channel_axis: int | None, page: int | None) -> ArrayRaster:
    """Find an array's channels and alpha. With `page`, its first axis counts pages."""
    pages = 1
    if page is not None and array.ndim > 2:
        pages = len(array)
        array = array[choose_page(name, page, pages)]
    else:
        choose_page(name, page, pages)
    while array.ndim > 3 and len(array) == 1:
        array = array[0]
    if array.ndim == 2:
        return ArrayRaster(name, array[None], pages=pages)
    if array.ndim != 3:
        raise ValueError(f"{name} has shape {array.shape}, but an image has two axes, or three with channels")
    axis = _evident_channel_axis(name, array.shape) if channel_axis is None else channel_axis
    if not -3 <= axis < 3:
        raise ValueError(f"{name} has three axes, so channel_axis cannot be {axis}")
    planes = np.moveaxis(array, axis, 0)
    raster = ArrayRaster(name, planes, pages=pages)
    raster.channel_axis = axis
    if len(planes) in (2, 4) and _looks_like_alpha(np.asarray(planes[-1])):
        raster.bands = replace(raster.bands, alpha=len(planes) - 1)
    return raster


def load_numpy(path: Path) -> NDArray[Any]:
    """Map a .npy file, or read the one array of a .npz file."""
    with decoding(path):
        stored = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(stored, np.ndarray):
            return stored
        with stored:
            if len(stored.files) != 1:
                raise ValueError(f"it holds {len(stored.files)} arrays, not one")
            return np.asarray(stored[stored.files[0]])


def _evident_channel_axis(name: str, shape: tuple[int, ...]) -> int:
    for most in (4, MOST_EVIDENT_CHANNELS):
        short = [axis for axis in (0, -1) if shape[axis] <= most]
        if len(short) == 1:
            return short[0]
    raise ValueError(
        f"it is unclear which axis of {name}, of shape {shape}, holds the channels: "
        "pass coalign.Image(array, channel_axis=0) or channel_axis=-1, or one plane of it"
    )


def _looks_like_alpha(plane: NDArray[Any]) -> bool:
    """Tell opacity, which is mostly 0 or its greatest value, from one more measured band."""
    sample = plane[:: len(plane) // 64 + 1, :: plane.shape[1] // 64 + 1]
    shown = sample[sample > 0]
    return shown.size == 0 or bool(np.mean(shown == shown.max()) > 0.5)

"""An image seen through a linear map, such as the one that makes its pixels square."""

from collections.abc import Sequence

import numpy as np

from coalign._types import Matrix
from coalign.geometry import Window, map_points
from coalign.io.grey import GreyReader
from coalign.io.grid import Grid
from coalign.io.rasters.base import Bands, Planes, Raster, Valid
from coalign.warping import Warp

_GREY = Bands(1, np.dtype(np.float32))


def stretched(reader: GreyReader, matrix: Matrix) -> GreyReader:
    """Resample on demand; `matrix` goes from the reader's pixels to the new ones."""
    return GreyReader(_Resampled(_Grey(reader), matrix))


class _Grey(Raster):
    def __init__(self, reader: GreyReader) -> None:
        super().__init__(reader.raster.name, reader.grid, _GREY)
        self._reader = reader

    def _read(self, window: Window, bands: Sequence[int], step: int) -> tuple[Planes, Valid | None]:
        return self._reader.read(window)[None], None


class _Resampled(Raster):
    def __init__(self, source: Raster, matrix: Matrix) -> None:
        width, height = np.ceil(map_points(matrix, source.grid.window.corners).max(axis=0) + 0.49)
        super().__init__(source.name, Grid(int(width), int(height)), _GREY)
        self.in_rows = False
        self._warp = Warp(source, matrix, "linear")

    def _read(self, window: Window, bands: Sequence[int], step: int) -> tuple[Planes, Valid | None]:
        return self._warp.tile(window).planes, None

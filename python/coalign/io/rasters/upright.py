"""Images as their orientation tag, which EXIF and TIFF share, says to show them."""

from collections.abc import Sequence

import numpy as np

from coalign._types import Matrix
from coalign.geometry import Window, as_matrix
from coalign.io.grid import Grid
from coalign.io.rasters.base import Planes, Raster, Valid

TURNED = {
    2: ((-1, 0), (0, 1)),
    3: ((-1, 0), (0, -1)),
    4: ((1, 0), (0, -1)),
    5: ((0, 1), (1, 0)),
    6: ((0, 1), (-1, 0)),
    7: ((0, -1), (-1, 0)),
    8: ((0, -1), (1, 0)),
}
"""For each orientation that is not upright already, the map from upright steps to stored ones."""


def upright_to_stored(orientation: int, width: int, height: int) -> Matrix:
    """Give the map from upright pixels to those of a stored image of this size."""
    turn = np.array(TURNED.get(orientation, np.eye(2)))
    return as_matrix(np.column_stack([turn, np.array([width - 1, height - 1]) * (turn.sum(axis=1) < 0)]))


class Upright(Raster):
    """Another raster, turned. Closing it closes that one.

    `itk_orientation` is the one that ITK applies to the file.
    """

    def __init__(self, stored: Raster, orientation: int, itk_orientation: int = 1) -> None:
        size = stored.grid.width, stored.grid.height
        self._stored = stored
        self._to_stored = upright_to_stored(orientation, *size)
        self._transposed = self._to_stored[0, 0] == 0
        physical = stored.grid.physical @ upright_to_stored(itk_orientation, *size) @ self._to_stored
        width, height = size[::-1] if self._transposed else size
        super().__init__(stored.name, Grid(width, height, physical=physical), stored.bands, stored.pages)
        self.in_rows = stored.in_rows and not self._transposed
        self.overviews = stored.overviews

    def is_blank(self, window: Window) -> bool:
        return self._stored.is_blank(self._stored_window(window))

    def close(self) -> None:
        self._stored.close()

    def _stored_window(self, window: Window) -> Window:
        return self._stored.grid.window.covered_by(self._to_stored, window)

    def _read(self, window: Window, bands: Sequence[int], step: int) -> tuple[Planes, Valid | None]:
        def turned(planes: Planes) -> Planes:
            across, down = self._to_stored[:2, :2].sum(axis=1).astype(int)
            flipped = planes[:, ::down, ::across]
            return np.ascontiguousarray(flipped.swapaxes(1, 2) if self._transposed else flipped)

        planes, valid = self._stored._read(self._stored_window(window), bands, step)
        return turned(planes), None if valid is None else turned(valid)

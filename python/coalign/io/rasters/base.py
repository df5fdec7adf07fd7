"""What every opened image offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from coalign.geometry import Window
from coalign.io.grid import Grid

Planes: TypeAlias = NDArray[Any]
"""Pixels as they are stored, of shape (bands, rows, columns)."""
Valid: TypeAlias = NDArray[np.bool_]
"""True where there is data; it broadcasts against `Planes`."""
Pages: TypeAlias = Sequence[int | None]
"""Those to open, in ascending order; None is the only page of a file."""

_MANY_WINDOWS = 64
MOST_PIXELS = 2**36
"""The largest image that is read by windows."""
MOST_PIXELS_AT_ONCE = 2**30
"""The largest image, or block of a file, that is ever decoded in one piece."""


@dataclass(frozen=True, eq=False)
class Bands:
    """What an image's values mean."""

    count: int
    dtype: np.dtype[Any]
    nodata: float | None = None
    alpha: int | None = None
    """The index of the band whose zeros are no data."""
    palette: NDArray[np.uint8] | None = None
    """A row of red, green, blue and alpha for each value."""
    metadata: dict[str, Any] = field(default_factory=dict)
    """What a writer of the same family of formats should carry over."""

    @property
    def colours(self) -> list[int]:
        """The indices of all bands but alpha."""
        return [band for band in range(self.count) if band != self.alpha]


class Tile(NamedTuple):
    """Part of an image, with all its bands."""

    window: Window
    planes: Planes
    valid: Valid | None
    """None if there is data everywhere."""


class Raster(ABC):
    """An open image, read by windows. It serves one thread at a time."""

    def __init__(self, name: str, grid: Grid, bands: Bands, pages: int = 1) -> None:
        if bands.dtype.kind not in "buif":
            kind = "complex: pass their magnitude" if bands.dtype.kind == "c" else f"of type {bands.dtype}"
            raise ValueError(f"{name} must hold real numbers, but its values are {kind}")
        if grid.window.area * bands.count == 0:
            raise ValueError(f"{name} is empty")
        self.name = name
        self.grid = grid
        self.bands = bands
        self.pages = pages
        self.in_rows = True
        """Whether whole rows are cheaper to read than squares."""
        self.overviews: Sequence[int] = ()
        """The factors by which the stored reduced copies are smaller."""

    def read(self, window: Window, bands: Sequence[int], step: int = 1) -> tuple[Planes, Valid | None]:
        """Read bands of a window, and where they hold data (None: everywhere). Do not write to either.

        `step` is 1 or one of `overviews`, and divides the window's size.
        """
        planes, valid = self._read(window, bands, step)
        checks = [] if valid is None else [valid]
        if self.bands.alpha is not None:
            checks.append(self._read(window, [self.bands.alpha], step)[0] != 0)
        if planes.dtype.kind == "f":
            checks.append(np.isfinite(planes))
        if self.bands.nodata is not None:
            with np.errstate(over="ignore"):
                differs = planes != self.bands.nodata
            # In 8-bit colour, one band alone often takes the no-data value by chance.
            checks.append(differs.any(axis=0, keepdims=True) if planes.itemsize == 1 else differs)
        valid = None
        for check in checks:
            if not check.all():
                valid = check if valid is None else valid & check
        return planes, valid

    def tiles(self) -> Iterator[Tile]:
        """Read the whole image, piece by piece."""
        size = (self.grid.width, 256) if self.in_rows else (1024, 1024)
        for window in with_progress(list(self.grid.window.tiles(*size)), "copying"):
            yield Tile(window, *self.read(window, range(self.bands.count)))

    def is_blank(self, window: Window) -> bool:
        """Tell whether a sparse file stores nothing in this window."""
        return False

    def close(self) -> None:  # noqa: B027
        """Release the file."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @abstractmethod
    def _read(self, window: Window, bands: Sequence[int], step: int) -> tuple[Planes, Valid | None]:
        """Read in native byte order, with the mask that is stored apart from the values, if any."""


class OneBand(Raster):
    """One band of another raster."""

    def __init__(self, raster: Raster, band: int) -> None:
        super().__init__(raster.name, raster.grid, Bands(1, raster.bands.dtype, raster.bands.nodata))
        self._raster = raster
        self._band = band

    def _read(self, window: Window, bands: Sequence[int], step: int) -> tuple[Planes, Valid | None]:
        return self._raster.read(window, [self._band], step)


def with_progress(windows: list[Window], label: str) -> Iterable[Window]:
    """Show a bar if the windows are many; loading one would slow a small job."""
    if len(windows) < _MANY_WINDOWS:
        return windows
    from coalign.executors import progress_bar

    return progress_bar(windows, label=label)


def assemble(window: Window, bands: Bands, tiles: Iterable[Tile]) -> Tile:
    """Join the tiles that cover a window."""
    if window.area > MOST_PIXELS_AT_ONCE:
        raise ValueError(
            f"{window.width} x {window.height} pixels are too many to hold at once: write a .tif"
        )
    shape = (bands.count, window.height, window.width)
    planes = valid = None
    for tile in tiles:
        if tile.window == window:
            return tile
        if planes is None:
            planes = np.empty_like(tile.planes, shape=shape)
        part = tile.window._replace(x=tile.window.x - window.x, y=tile.window.y - window.y).slices
        planes[:, *part] = tile.planes
        if tile.valid is not None:
            if valid is None:
                valid = np.ones((len(tile.valid), *shape[1:]), bool)
            elif len(valid) < len(tile.valid):
                valid = valid.repeat(bands.count, axis=0)
            valid[:, *part] = tile.valid
    assert planes is not None
    return Tile(window, planes, valid)


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """Name the file in any failure of a decoder: on a damaged file they raise many unrelated types."""
    try:
        yield
    except Exception as error:
        raise ValueError(f"cannot read {path}: {str(error) or type(error).__name__}") from error


def choose_page(name: str, page: int | None, pages: int) -> int:
    """Check a choice among the pages, slices or frames of a file."""
    if page is None and pages > 1:
        raise ValueError(
            f"{name} has {pages} pages: choose one from 0 to {pages - 1} with coalign.Image(..., page=N) "
            "or the command's page option"
        )
    if not 0 <= (page or 0) < pages:
        raise ValueError(f"{name} has no page {page}: its pages are 0 to {pages - 1}")
    return page or 0

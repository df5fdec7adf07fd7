"""Any raster as the one grey band that the core compares."""

from typing import Self

import numpy as np

from coalign._types import Grey
from coalign.geometry import Window
from coalign.io.grid import Grid
from coalign.io.rasters.base import MOST_PIXELS_AT_ONCE, Planes, Raster, with_progress

_CHUNK_SIDE = 2048
_FILL_MAGNITUDE = 1e37
"""Values as large as this are what programs write for no data, often without declaring it."""


class GreyReader:
    """Reads windows of a raster as float32, with NaN for no data. Closing it closes the rasters."""

    def __init__(self, raster: Raster, band: int | None = None, mask: "GreyReader | None" = None) -> None:
        count = raster.bands.count
        if band is not None and not 0 <= band < count:
            raise ValueError(f"{raster.name} has no band {band}: its bands are 0 to {count - 1}")
        if mask is not None and mask.grid.shape != raster.grid.shape:
            raise ValueError(f"the mask is {mask.grid} pixels, but {raster.name} is {raster.grid}")
        self.raster = raster
        self.grid: Grid = raster.grid
        self._bands = raster.bands.colours if band is None else [band]
        self._mask = mask
        self._cancelled = False
        self._overview: tuple[Window, int, Grey] | None = None  # the last costly read, as searches repeat it
        self._levels: tuple[float, float] | None = None

    def read(self, window: Window | None = None, shrink: int = 1) -> Grey:
        """Read a window inside the image, averaging blocks of `shrink` by `shrink` pixels.

        Blocks that the window's right or bottom edge cuts are left out, and `window.matrix(shrink)` places
        the result. It may be the caller's own array, so do not write to it.
        """
        window = window or self.grid.window
        height, width = window.height // shrink, window.width // shrink
        if height * width > MOST_PIXELS_AT_ONCE:
            raise ValueError(f"{self.raster.name} is too large to read whole: {width} x {height} pixels")
        if shrink == 1 and 0 < window.area <= _CHUNK_SIDE**2:
            return self._read_chunk(window, 1)
        if self._overview is not None and self._overview[:2] == (window, shrink):
            return self._overview[2]
        # Stopping one overview short leaves some averaging to do, in case the overviews were only sampled.
        step = max((f for f in self.raster.overviews if shrink % f == 0 and f < shrink), default=1)
        side = max(_CHUNK_SIDE * step // shrink, 1)
        columns = max(width, 1) if self.raster.in_rows else side
        grey = np.full((height, width), np.nan, dtype=np.float32)
        parts = list(Window(0, 0, width, height).tiles(columns, max(side * side // columns, 1)))
        for part in with_progress(parts, "reading"):
            if self._cancelled:
                raise InterruptedError(f"reading {self.raster.name} was cancelled")
            x, y, *size = (shrink * value for value in part)
            chunk = Window(window.x + x, window.y + y, *size)
            if not self.raster.is_blank(chunk):
                grey[part.slices] = _average_blocks(self._read_chunk(chunk, step), shrink // step)
        if shrink > 1 and len(parts) > 1:
            self._overview = window, shrink, grey
        return grey

    def cancel(self) -> None:
        """Stop a long read in another thread, and any later one."""
        self._cancelled = True

    def close(self) -> None:
        """Release the files."""
        self.raster.close()
        if self._mask is not None:
            self._mask.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _read_chunk(self, window: Window, step: int) -> Grey:
        planes, valid = self.raster.read(window, self._bands, step)
        used = None if valid is None else np.asarray(valid.all(axis=0))
        if self._mask is not None:
            inside = abs(self._mask.read(window, step)) > 0
            used = inside if used is None else used & inside
        with np.errstate(over="ignore", invalid="ignore"):
            if (palette := self.raster.bands.palette) is not None:
                shades = _mix(palette.T[:3, None])[0]
                grey = np.where(palette[:, 3] > 0, shades, np.float32("nan"))[planes[0]]
            elif planes.itemsize >= 4 and planes.dtype != np.float32:
                grey = _mix(self._fit_float32(planes, used))
            else:
                grey = _mix(planes)
            if planes.dtype.kind == "f" and (filled := abs(grey) >= _FILL_MAGNITUDE).any():
                used = ~filled if used is None else used & ~filled
        return grey if used is None else np.where(used, grey, np.float32("nan"))

    def _fit_float32(self, planes: Planes, used: np.ndarray | None) -> Planes:
        """Shift and scale values whose detail float32 would lose, alike in every window."""
        if self._levels is None:
            values = planes[0] if used is None else planes[0][used][None]
            strides = (len(values) // 32 + 1, values.shape[1] * min(len(values), 32) // 1024 + 1)
            sample = np.sort(values[:: strides[0], :: strides[1]], axis=None).astype(np.float64)
            sample = sample[abs(sample) < np.finfo(np.float64).max / 4]
            if sample.size == 0 or sample[0] == sample[-1]:
                return planes
            middle = sample[sample.size // 2]
            deviations = np.sort(abs(sample[sample != middle] - middle))
            spread = deviations[deviations.size // 2]
            offset = middle if abs(middle) > 1e4 * spread else 0.0
            self._levels = offset, (1.0 if 1e-12 < spread < 1e12 else spread)
        offset, unit = self._levels
        return planes if (offset, unit) == (0, 1) else (planes - offset) / unit


def _mix(planes: Planes) -> Grey:
    """Average the bands. Of three, the middle counts twice: near to luminance, in RGB and BGR alike."""
    if len(planes) == 1:
        return np.ascontiguousarray(planes[0], dtype=np.float32)
    terms = [planes[0], planes[1], planes[1], planes[2]] if len(planes) == 3 else list(planes)
    total = terms[0].astype(np.float32, order="C")
    for term in terms[1:]:
        np.add(total, term, out=total, casting="unsafe")
    total *= np.float32(1 / len(terms))
    return np.asarray(total)


def _average_blocks(grey: Grey, factor: int) -> Grey:
    """Average what data each block has; it is no data unless over half of it is there."""
    if factor == 1:
        return grey

    def means(values: Grey) -> Grey:
        rows = values.reshape(-1, factor, values.shape[1]).sum(axis=1)
        return np.asarray(np.einsum("ijk->ij", rows.reshape(len(rows), -1, factor)) / np.float32(factor**2))

    plain = means(grey)
    if not np.isnan(plain).any():
        return plain
    known = ~np.isnan(grey)
    share = means(known.astype(np.float32))
    return np.asarray(means(np.where(known, grey, np.float32(0))) / np.where(share > 0.5, share, np.nan))

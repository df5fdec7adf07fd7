"""Resampling an image onto another grid, tile by tile."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, get_args

import cv2
import numpy as np
from numpy.typing import NDArray

from coalign._types import DEFAULT_INTERPOLATION, FilePath, Interpolation, Matrix
from coalign.geometry import Window, invert, map_points
from coalign.io.grid import Grid
from coalign.io.images import AnyImage, as_image, open_on_grid
from coalign.io.rasters.arrays import ArrayRaster
from coalign.io.rasters.base import Bands, Planes, Raster, Tile, Valid, assemble, with_progress
from coalign.io.writing import write_image

_FLAGS = {"nearest": cv2.INTER_NEAREST, "linear": cv2.INTER_LINEAR, "cubic": cv2.INTER_CUBIC}
_OPENCV_TYPES = ("uint8", "uint16", "int16", "float32", "float64")
_LONGEST_SOURCE_SIDE = 4096  # bounds memory, and keeps well under OpenCV's limit of 32767
_SMOOTHED_REDUCTION = 3
"""From this reduction on, pixels are averaged first: interpolation alone would skip most of them."""
_RIM = 2
"""Pixels by which a source is extended: as far as cubic interpolation reaches from just inside it."""
_WITHIN_RIM = np.s_[:, _RIM:-_RIM, _RIM:-_RIM]
_CHANNELS_LAST, _CHANNELS_FIRST = (1, 2, 0), (2, 0, 1)
_FEW_LABELS = 32


class Warp:
    """An open image seen through a matrix."""

    def __init__(
        self, raster: Raster, matrix: Matrix, interpolation: Interpolation, fill: float | None = None
    ) -> None:
        if interpolation not in get_args(Interpolation):
            raise ValueError(
                f"unknown interpolation {interpolation!r}: choose from auto, {', '.join(_FLAGS)}"
            )
        bands = raster.bands
        if bands.palette is not None or bands.dtype.kind == "b":
            interpolation = "nearest"
        elif interpolation == "auto":
            interpolation = "nearest" if _holds_labels(raster) else "linear"
        self._raster = raster
        self._flag = _FLAGS[interpolation]
        in_front = np.sign(matrix[2] @ [*raster.grid.window.centre, 1]) or 1
        self._to_source = invert(in_front * matrix)
        self._fill = _fill_value(bands, fill)
        declared = bands.nodata is not None or (bands.dtype.kind == "f" and fill is None)
        self.bands = replace(bands, nodata=float(self._fill)) if declared else bands
        """What the resampled values mean."""

    def tiles(self, grid: Grid) -> Iterator[Tile]:
        """Resample the whole of `grid`."""
        side = 1024 if self.bands.count * self.bands.dtype.itemsize <= 16 else 256
        return map(self.tile, with_progress(list(grid.window.tiles(side, side)), "resampling"))

    def tile(self, window: Window) -> Tile:
        """Resample one window of the target."""
        whole, outline = self._raster.grid.window, window.corners
        bounded = bool((outline @ self._to_source[2, :2] + self._to_source[2, 2] > 0).all())
        corners = map_points(self._to_source, outline) if bounded else whole.corners
        smoothing = self._smoothing(window) if bounded else 1
        source = whole.around(corners, margin=3 + smoothing // 2)
        if source.area == 0:
            planes = np.empty((window.height, window.width, self.bands.count), self.bands.dtype)
            planes = planes.transpose(_CHANNELS_FIRST)
            return self._filled(window, planes, np.zeros((1, *planes.shape[1:]), bool))
        if max(source.width, source.height) > _LONGEST_SOURCE_SIDE and window.area > 1:
            quarters = window.tiles(-(-window.width // 2), -(-window.height // 2))
            return assemble(window, self.bands, map(self.tile, quarters))

        planes, known = self._raster.read(source, range(self.bands.count))
        local = self._to_source @ window.matrix()
        local[:2] -= np.outer([source.x - _RIM, source.y - _RIM], local[2])
        values = self._interpolate(
            _extended(planes), None if known is None else _extended(known), local, window, smoothing
        )
        if known is None and bounded and whole.holds(corners).all():
            return Tile(window, values, None)
        footprint = np.zeros(
            (1 if known is None else len(known), source.height + 2 * _RIM, source.width + 2 * _RIM), bool
        )
        footprint[_WITHIN_RIM] = True if known is None else known
        return self._filled(window, values, _nearest(footprint, local, window))

    def _smoothing(self, window: Window) -> int:
        """Give the odd side of the box to average over."""
        here, *steps = map_points(self._to_source, window.centre + np.array([[0, 0], [1, 0], [0, 1]]))
        reduction = np.linalg.norm(steps - here, axis=1).min()
        if self._flag == cv2.INTER_NEAREST or reduction < _SMOOTHED_REDUCTION - 0.1:
            return 1
        return int(min(reduction + 1.1, _LONGEST_SOURCE_SIDE / 4)) // 2 * 2 - 1

    def _interpolate(
        self, planes: Planes, known: Valid | None, local: Matrix, window: Window, smoothing: int
    ) -> Planes:
        if self._flag == cv2.INTER_NEAREST:
            return _nearest(planes, local, window)
        source = planes if known is None else np.where(known, planes, planes.dtype.type(0))
        if source.dtype.name not in _OPENCV_TYPES:
            source = source.astype(np.float64)
        if smoothing > 1:
            source = np.stack([cv2.blur(plane, (smoothing, smoothing)) for plane in source])
        values = _cast(_resample(source, local, window, self._flag), planes.dtype)
        # Where no-data would leak in, or the result would read as no-data, the nearest pixel stands.
        spoilt = np.False_ if self._raster.bands.nodata is None else values == self._raster.bands.nodata
        if known is not None:
            reach = np.ones((smoothing + 2 * (self._flag == cv2.INTER_CUBIC),) * 2, np.uint8)
            holes = np.stack([cv2.dilate((~plane).view(np.uint8), reach) for plane in known])
            spoilt = spoilt | (_resample(holes.astype(np.float32), local, window, cv2.INTER_LINEAR) > 0)
        if spoilt.any():
            np.copyto(values, _nearest(planes, local, window), where=spoilt)
        return values

    def _filled(self, window: Window, planes: Planes, valid: Valid) -> Tile:
        if len(valid) == 1 and _is_picture(planes):  # OpenCV is many times as fast at this as NumPy
            pixels = planes.transpose(_CHANNELS_LAST)
            filled = np.full_like(pixels, self._fill)
            cv2.copyTo(pixels.view(np.uint8), valid[0].view(np.uint8), filled.view(np.uint8))
            planes = filled.transpose(_CHANNELS_FIRST)
        else:
            np.copyto(planes, self._fill, where=~valid)
        if self.bands.alpha is not None and self._fill != 0:
            planes[self.bands.alpha][~valid.any(axis=0)] = 0
        return Tile(window, planes, valid)


def warp_to_array(
    image: AnyImage,
    matrix: Matrix,
    source: Grid,
    target: Grid,
    interpolation: Interpolation,
    fill: float | None,
    masked: bool,
) -> NDArray[Any]:
    """Resample an image on the grid `source` to `target`. A file's channels come last."""
    masked = masked or hasattr(as_image(image).source, "mask")
    with open_on_grid(image, source) as raster:
        warp = Warp(raster, matrix, interpolation, fill)
        tiles = (tile if masked else tile._replace(valid=None) for tile in warp.tiles(target))
        _, planes, valid = assemble(target.window, warp.bands, tiles)
    if masked:
        hidden = np.broadcast_to(False if valid is None else ~valid, planes.shape)
        planes = np.ma.MaskedArray(planes, hidden.copy())
    axis = raster.channel_axis if isinstance(raster, ArrayRaster) else (-1 if len(planes) > 1 else None)
    return planes[0] if axis is None else np.require(np.moveaxis(planes, 0, axis), requirements="C")


def warp_to_file(
    path: FilePath,
    image: AnyImage,
    matrix: Matrix,
    source: Grid,
    target: Grid,
    interpolation: Interpolation = DEFAULT_INTERPOLATION,
    fill: float | None = None,
) -> None:
    """Resample an image on the grid `source` into a file on the grid `target`."""
    with open_on_grid(image, source) as raster:
        warp = Warp(raster, matrix, interpolation, fill)
        write_image(path, target, warp.bands, warp.tiles(target))


def _extended(planes: Planes) -> Planes:
    """Repeat the outermost pixels. OpenCV's own way is slow on every pixel that falls outside the source."""
    count, height, width = planes.shape
    extended = np.empty_like(planes, shape=(count, height + 2 * _RIM, width + 2 * _RIM))
    extended[_WITHIN_RIM] = planes
    extended[:, _RIM:-_RIM, :_RIM], extended[:, _RIM:-_RIM, -_RIM:] = planes[..., :1], planes[..., -1:]
    extended[:, :_RIM], extended[:, -_RIM:] = extended[:, _RIM, None], extended[:, -_RIM - 1, None]
    return extended


def _is_picture(planes: Planes) -> bool:
    """Tell whether the planes lie in memory as the channels of one of OpenCV's images."""
    return planes.ndim == 3 and len(planes) <= 4 and planes.transpose(_CHANNELS_LAST).flags.c_contiguous


def _resample(planes: Planes, to_source: Matrix, window: Window, flag: int) -> Planes:
    """Give zeros where the source ends."""
    affine = not to_source[2, :2].any()
    warp, matrix = (
        (cv2.warpAffine, to_source[:2] / to_source[2, 2]) if affine else (cv2.warpPerspective, to_source)
    )

    def resampled(pixels: Planes) -> Planes:
        size = (window.width, window.height)
        return warp(pixels, matrix, size, flags=flag | cv2.WARP_INVERSE_MAP)

    if len(planes) == 1:
        return resampled(planes[0])[None]
    if _is_picture(planes):
        return resampled(planes.transpose(_CHANNELS_LAST)).transpose(_CHANNELS_FIRST)
    return np.stack([resampled(plane) for plane in planes])


def _nearest(planes: Planes, to_source: Matrix, window: Window) -> Planes:
    """Move the bits of any type, as one or more channels of a type that OpenCV has."""
    if planes.itemsize <= 2:
        bits = planes.view(f"u{planes.itemsize}")
        return _resample(bits, to_source, window, cv2.INTER_NEAREST).view(planes.dtype)
    bits = np.ascontiguousarray(planes)[..., None].view(np.uint16)
    return _resample(bits, to_source, window, cv2.INTER_NEAREST).view(planes.dtype)[..., 0]


def _cast(values: Planes, dtype: np.dtype[Any]) -> Planes:
    """Convert with rounding and clipping, never wrapping."""
    if values.dtype == dtype:
        return values
    if dtype.kind == "f":
        return np.clip(values, np.finfo(dtype).min, np.finfo(dtype).max).astype(dtype)
    limits = np.iinfo(dtype)
    highest = np.nextafter(float(limits.max), 0) if dtype.itemsize == 8 else limits.max
    return np.asarray(np.clip(np.rint(values), limits.min, highest).astype(dtype))


def _fill_value(bands: Bands, fill: float | None) -> Any:
    if fill is not None:
        if not _fits(fill, bands.dtype):
            raise ValueError(f"the fill value {fill} does not fit an image of type {bands.dtype}")
        return bands.dtype.type(fill)
    if bands.nodata is not None and _fits(bands.nodata, bands.dtype):
        return bands.dtype.type(bands.nodata)
    if bands.palette is not None:
        return bands.dtype.type(bands.palette[:, 3].argmin())
    return bands.dtype.type(np.nan if bands.dtype.kind == "f" else 0)


def _fits(value: float, dtype: np.dtype[Any]) -> bool:
    with np.errstate(invalid="ignore", over="ignore"):
        return dtype.kind == "f" or bool(np.array(value).astype(dtype) == value)


def _holds_labels(raster: Raster) -> bool:
    """Tell whether the values are names, not amounts: whole numbers that are few, or lie in flat regions."""
    windows = list(raster.grid.window.tiles(512, 512))
    seen: set[float] = set()
    changes = lone_changes = 0
    for window in windows[:: len(windows) // 16 | 1]:
        planes, valid = raster.read(window, raster.bands.colours[:3])
        rows = np.ascontiguousarray(planes[:, ::16])
        if valid is not None:
            rows = np.where(valid[:, ::16], rows, 0)
        if rows.dtype.kind == "f" and (rows != np.rint(rows)).any():
            return False
        changed = (rows[..., 1:] != rows[..., :-1]).any(axis=0)
        changes += int(np.count_nonzero(changed))
        lone_changes += int(np.count_nonzero(changed[:, :-1] & ~changed[:, 1:]))
        if len(seen) <= _FEW_LABELS:
            at = np.flatnonzero(changed)
            y, x = np.divmod(at[:: at.size * len(rows) // 1000 + 1], changed.shape[1] or 1)
            seen.update(rows[:, y, x + 1].ravel().tolist())
    return len(seen) <= _FEW_LABELS or lone_changes > 0.75 * changes

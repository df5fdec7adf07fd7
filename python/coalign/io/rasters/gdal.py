"""TIFF, JPEG 2000 and georeferenced files, read by windows through GDAL and only from the local disk."""

import re
from collections.abc import Sequence
from contextlib import ExitStack, nullcontext
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.io import DatasetReader

from coalign.geometry import Window
from coalign.io.gdal_access import gdal_session, open_local
from coalign.io.georeference import Georeference
from coalign.io.grid import Grid
from coalign.io.rasters.base import (
    MOST_PIXELS,
    MOST_PIXELS_AT_ONCE,
    Bands,
    Planes,
    Raster,
    Valid,
    choose_page,
)
from coalign.io.rasters.tiff_pages import describes_layout, is_microscopy, read_layout, walk_directories
from coalign.io.rasters.upright import TURNED, Upright

_MOST_BANDS = 4096
_MOST_KEPT_OPEN = 4  # directories; a page may have more channels than a process may open files
_MILLIMETRES_A_RESOLUTION_UNIT = {"2": 25.4, "3": 10.0}


class GdalRaster(Raster):
    """One page of a file. The channels of a microscope's page lie in several TIFF directories."""

    def __init__(self, path: Path, page: int | None) -> None:
        self._path, self._action = path.absolute(), f"cannot read {path}"
        with gdal_session(self._action), ExitStack() as opened:
            whole = opened.enter_context(open_local(path))
            status = path.stat()
            version = status.st_ino, status.st_size, status.st_mtime_ns
            directories = _full_size_directories(self._path, version) if whole.driver == "GTiff" else [(0, 1)]
            tags = whole.tags()
            resolution = _resolution(tags)
            description = tags.get("TIFFTAG_IMAGEDESCRIPTION", "")
            layout = read_layout(description, len(directories), whole.count, resolution)
            pages = len(layout.directories)
            page_directories = [
                directories[n] for n in layout.directories[choose_page(str(path), page, pages)]
            ]
            self._offsets = [offset for offset, _ in page_directories]
            self._orientation = 1 if is_microscopy(description) else page_directories[0][1]
            self._datasets = [
                opened.enter_context(open_local(path, offset)) if len(directories) > 1 else whole
                for offset in self._offsets[:_MOST_KEPT_OPEN]
            ]
            first = self._datasets[0]
            _check_size(path, first)
            unit = _MILLIMETRES_A_RESOLUTION_UNIT.get(tags.get("TIFFTAG_RESOLUTIONUNIT", "")[:1])
            spacing = np.divide(unit, resolution) if unit and min(resolution) > 0 else (1, 1)
            grid = Grid(
                first.width, first.height, _georeference(first), layout.pixel_size, np.diag([*spacing, 1.0])
            )
            super().__init__(str(path), grid, _bands(first, len(self._offsets)), pages)
            self._masked = first.mask_flag_enums[0] == [MaskFlags.per_dataset]
            self._block_height, self._block_width = first.block_shapes[0]
            self.in_rows = self._block_width >= first.width
            self.overviews = first.overviews(1)
            self._opened = opened.pop_all()

    def upright(self, orientation: int | None = None) -> Raster:
        """Turn by this EXIF orientation, or else a TIFF's own. Georeferencing is of the pixels as stored."""
        orientation = orientation or self._orientation
        if orientation not in TURNED or self.grid.georeference:
            return self
        # Of a TIFF's orientation, ITK applies the flips and not the exchange of the axes.
        return Upright(self, orientation, itk_orientation=(self._orientation - 1) % 4 + 1)

    def is_blank(self, window: Window) -> bool:
        first = self._datasets[0]
        if first.driver != "GTiff" or len(self._datasets) > 1:
            return False
        rows, columns = (
            range(span.start // block, (span.stop - 1) // block + 1)
            for span, block in zip(window.slices, first.block_shapes[0], strict=True)
        )
        names = (f"BLOCK_OFFSET_{column}_{row}" for row in rows for column in columns)
        with gdal_session(self._action):
            return not any(
                first.get_tag_item(name, "TIFF", bidx=band) for name in names for band in first.indexes
            )

    def is_whole_tiff(self) -> bool:
        """Tell whether this is all of one TIFF that needs no other file, and has no control points."""
        first = self._datasets[0]
        with gdal_session(self._action):
            alone = len(first.files) == 1 and not first.subdatasets
            return (
                first.driver == "GTiff" and alone and not first.gcps[0] and first.nodata == self.bands.nodata
            )

    def close(self) -> None:
        self._opened.close()

    def _read(self, window: Window, bands: Sequence[int], step: int) -> tuple[Planes, Valid | None]:
        first = self._datasets[0]
        part = {
            "window": rasterio.windows.Window(*window),
            "out_shape": (window.height // step, window.width // step),
        }
        with gdal_session(self._action):
            if len(self._datasets) == 1:
                planes = first.read([band + 1 for band in bands], **part)
            else:
                planes = np.stack([self._read_channel(band, part) for band in bands])
            return planes, (first.read_masks([1], **part) != 0 if self._masked else None)

    def _read_channel(self, channel: int, part: dict[str, Any]) -> Planes:
        directory, band = divmod(channel, self._datasets[0].count)
        is_open = directory < len(self._datasets)
        with (
            nullcontext(self._datasets[directory])
            if is_open
            else open_local(self._path, self._offsets[directory])
        ) as dataset:
            return np.asarray(dataset.read(band + 1, **part))


@lru_cache(maxsize=8)
def _full_size_directories(path: Path, version: object) -> list[tuple[int, int]]:
    """Give the offset and orientation of each directory like the first, leaving out thumbnails and labels.

    This reads them all, so it is remembered for a `version` of the file whose pages are opened in turn.
    """
    with open_local(path) as dataset:
        listed = dataset.tags(ns="SUBDATASETS")
        size = f"({dataset.width}P x {dataset.height}L x {dataset.count}B)"
    alike = [key.removesuffix("DESC") for key, text in listed.items() if text.endswith(size)]
    numbers = sorted(int(listed[f"{key}NAME"].split(":")[1]) for key in alike) or [1]
    walked = list(islice(walk_directories(path), numbers[-1]))
    return [walked[number - 1] for number in numbers]


def _resolution(tags: dict[str, str]) -> tuple[float, float]:
    x, y = (re.match(r"\d[\d.e+-]*", tags.get(f"TIFFTAG_{axis}RESOLUTION", "")) for axis in "XY")
    return (float(x[0]), float(y[0])) if x and y else (0, 0)


def _check_size(path: Path, dataset: DatasetReader) -> None:
    if not 0 < dataset.count <= _MOST_BANDS:
        raise ValueError(f"{path} claims {dataset.count} bands, where an image has 1 to {_MOST_BANDS}")
    block_height, block_width = dataset.block_shapes[0]
    if dataset.width * dataset.height > MOST_PIXELS:
        raise ValueError(
            f"{path} claims {dataset.width} x {dataset.height} pixels; the limit is {MOST_PIXELS:,}"
        )
    if block_width * block_height * dataset.count > MOST_PIXELS_AT_ONCE:
        raise ValueError(f"{path} claims blocks of {block_width} x {block_height} pixels: save it in tiles")


def _georeference(dataset: DatasetReader) -> Georeference | None:
    transform, crs = dataset.transform, dataset.crs
    if transform.is_identity:
        points, crs = dataset.gcps
        if len(points) < 3:
            return None
        transform = rasterio.transform.from_gcps(points)
    usable = np.isfinite(tuple(transform)).all() and not transform.is_degenerate
    return Georeference.from_gdal(transform, crs) if usable else None


def _bands(dataset: DatasetReader, directories: int) -> Bands:
    meanings = dataset.colorinterp
    palette = None
    if meanings[0] == ColorInterp.palette and directories == 1:
        colours = dataset.colormap(1)
        palette = np.zeros((np.iinfo(dataset.dtypes[0]).max + 1, 4), dtype=np.uint8)
        palette[list(colours)] = list(colours.values())
    kept: dict[str, Any] = {"tags": dataset.tags()}
    if describes_layout(kept["tags"].get("TIFFTAG_IMAGEDESCRIPTION", "")):
        del kept["tags"]["TIFFTAG_IMAGEDESCRIPTION"]
    if directories == 1:
        kept["band_tags"] = [dataset.tags(band) for band in dataset.indexes]
        kept["properties"] = {
            key: getattr(dataset, key)
            for key in ("colorinterp", "descriptions", "scales", "offsets", "units")
        }
    has_alpha = directories == 1 and dataset.count > 1 and ColorInterp.alpha in meanings
    dtype = np.dtype("complex64" if dataset.dtypes[0].startswith("complex") else dataset.dtypes[0])
    alpha = meanings.index(ColorInterp.alpha) if has_alpha else None
    return Bands(dataset.count * directories, dtype, dataset.nodata, alpha, palette, {"gdal": kept})

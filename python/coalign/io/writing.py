"""Writing images in the format that a suffix names, with their type and metadata."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coalign._types import FilePath
from coalign.io.atomic import replacing
from coalign.io.georeference import Georeference
from coalign.io.grid import Grid
from coalign.io.rasters.arrays import open_array
from coalign.io.rasters.base import Bands, Planes, Raster, Tile, assemble
from coalign.io.rasters.medical import NIFTI_SUFFIXES, encode_nifti, require

TIFF_SUFFIXES = (".tif", ".tiff")
# The types and numbers of bands that each format holds. TIFF and NumPy's hold any.
_CAPACITY = {
    ".png": (("bool", "uint8", "uint16"), (1, 2, 3, 4)),
    ".jpg": (("uint8",), (1, 3)),
    ".jpeg": (("uint8",), (1, 3)),
    ".bmp": (("bool", "uint8"), (1, 3)),
    ".webp": (("uint8",), (3, 4)),
    ".jp2": (("uint8", "uint16", "int16"), range(1, 16385)),
} | dict.fromkeys(
    NIFTI_SUFFIXES, (("uint8", "int16", "uint16", "int32", "uint32", "float32", "float64"), (1,))
)
_WRITTEN = (*TIFF_SUFFIXES, ".npy", *_CAPACITY)
_PILLOW_OPTIONS: dict[str, dict[str, Any]] = {
    ".png": {"compress_level": 1},
    ".jpg": {"quality": 95},
    ".jpeg": {"quality": 95},
    ".webp": {"lossless": True, "exact": True},
}


def can_write(name: str) -> bool:
    """Tell whether a file's name ends as a format that is written."""
    return name.lower().endswith(_WRITTEN)


def image_format(path: FilePath, bands: Bands | None = None) -> str:
    """Give the suffix that decides the format; raise ValueError if it is unknown or cannot hold `bands`."""
    suffix = next((suffix for suffix in _WRITTEN if Path(path).name.lower().endswith(suffix)), None)
    if suffix is None:
        raise ValueError(f"cannot write {path}: an image's name must end in one of {' '.join(_WRITTEN)}")
    if suffix in NIFTI_SUFFIXES:
        require("nibabel")
    if bands is not None and suffix in _CAPACITY:
        types, counts = _CAPACITY[suffix]
        if bands.dtype.name not in types or bands.count not in counts:
            raise ValueError(
                f"cannot write {path}: {suffix} does not hold "
                f"{bands.count} band(s) of {bands.dtype}; use .tif"
            )
    return suffix


def write_image(path: FilePath, grid: Grid, bands: Bands, tiles: Iterable[Tile]) -> None:
    """Write tiles that cover `grid`, atomically. A TIFF is streamed; other formats are gathered first."""
    suffix = image_format(path, bands)
    deep_colour = suffix == ".png" and bands.dtype.itemsize > 1 and bands.count > 1
    if suffix in (*TIFF_SUFFIXES, ".jp2") or deep_colour:
        from coalign.io.gdal_writing import write_with_gdal

        write_with_gdal(Path(path), suffix, grid, 1, [(bands, tiles)])
        return
    with replacing(path) as scratch:
        planes = assemble(grid.window, bands, tiles).planes
        if suffix == ".npy":
            with scratch.open("wb") as file:
                np.save(file, _channels_last(planes))
        elif suffix in NIFTI_SUFFIXES:
            scratch.write_bytes(encode_nifti(planes[0], grid, compressed=suffix.endswith(".gz")))
        else:
            _write_picture(scratch, suffix, _channels_last(planes), bands)


def write_pages(
    path: FilePath, grid: Grid, count: int, pages: Iterable[tuple[Bands, Iterable[Tile]]]
) -> None:
    """Write `count` images on one grid as the pages of a TIFF."""
    from coalign.io.gdal_writing import write_with_gdal

    if image_format(path) not in TIFF_SUFFIXES:
        raise ValueError(f"cannot write {path}: several frames need a .tif, or a folder")
    write_with_gdal(Path(path), ".tif", grid, count, pages)


def write_array(path: FilePath, array: NDArray[Any], georeference: Georeference | None = None) -> None:
    """Write an image that is in memory; NaN and masked values are no data."""
    raster = open_array("the image", array, channel_axis=None, page=None)
    grid = Grid(raster.grid.width, raster.grid.height, georeference)
    write_image(path, grid, raster.bands, raster.tiles())


def copy_georeferenced(path: FilePath, raster: Raster, georeference: Georeference) -> None:
    """Write an image's pixels, unchanged, to a GeoTIFF with this georeferencing."""
    from coalign.io.gdal_writing import copy_tiff
    from coalign.io.rasters.gdal import GdalRaster

    if image_format(path) not in TIFF_SUFFIXES:
        raise ValueError(f"cannot write {path}: a GeoTIFF's name must end in .tif")
    if isinstance(raster, GdalRaster) and raster.is_whole_tiff():
        copy_tiff(Path(path), Path(raster.name), georeference)
    else:
        write_image(path, replace(raster.grid, georeference=georeference), raster.bands, raster.tiles())


def _channels_last(planes: Planes) -> NDArray[Any]:
    return planes[0] if len(planes) == 1 else np.moveaxis(planes, 0, -1)


def _write_picture(path: Path, suffix: str, pixels: NDArray[Any], bands: Bands) -> None:
    from PIL import Image

    picture = Image.fromarray(pixels)
    options = bands.metadata.get("picture", {}) | _PILLOW_OPTIONS.get(suffix, {})
    if bands.palette is not None and pixels.dtype == np.uint8:
        opaque = bands.palette[:, 3].min() == 255 or suffix != ".png"
        picture.putpalette(bands.palette[:, : 3 if opaque else 4].tobytes(), "RGB" if opaque else "RGBA")
        if suffix in (".jpg", ".jpeg"):
            picture = picture.convert("RGB")
    elif suffix == ".png" and bands.nodata is not None and bands.alpha is None:
        options["transparency"] = int(bands.nodata) if bands.count == 1 else (int(bands.nodata),) * 3
    picture.save(path, **options)

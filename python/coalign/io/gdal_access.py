"""The terms on which GDAL is used: local files only, a small cache, and errors as OSError."""

import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import rasterio
from rasterio._err import CPLE_BaseError
from rasterio._path import _UnparsedPath
from rasterio.env import get_gdal_config, set_gdal_config
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader

_TILE_DRIVERS = ["GTiff", "JP2OpenJPEG", "PNG", "JPEG"]
# Formats that hold their own pixels. WMS, STAC and the like name other sources, which may be remote.
_DRIVERS = [
    *_TILE_DRIVERS,
    *(
        "HFA",
        "ENVI",
        "EHdr",
        "AAIGrid",
        "GPKG",
        "MBTiles",
        "NITF",
        "netCDF",
        "GRIB",
        "PNM",
        "BMP",
        "GIF",
        "WEBP",
    ),
]
_CACHE_BYTES = 64 * 2**20
_SETTINGS = {
    "GDAL_ERROR_ON_LIBJPEG_WARNING": True,  # or a cut-off JPEG is padded with grey
    "GDAL_DISABLE_READDIR_ON_OPEN": "TRUE",  # side files are then sought under the exact names checked here
}
_SIDE_FILES = (".ovr", ".OVR", ".msk", ".MSK")

_lock = threading.RLock()
_caches_before: list[int] = []


@contextmanager
def gdal_session(action: str, **settings: object) -> Iterator[None]:
    """Use GDAL; its errors become an OSError that starts with `action`."""
    try:
        with _small_cache(), rasterio.Env(**_SETTINGS, **settings):
            yield
    except (RasterioError, CPLE_BaseError, UnicodeError) as error:
        raise OSError(f"{action}: {error.__cause__ or error}") from error


@contextmanager
def quiet_opening() -> Iterator[None]:
    """Hide rasterio's warning about plain images. Warning filters belong to the process, hence the lock."""
    with _lock, warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        yield


def verbatim(name: Path | str) -> Any:
    """Keep rasterio from reading a file's name as an address, with a query or a member of an archive."""
    return _UnparsedPath(str(name))


def open_local(path: Path, offset: int | None = None, drivers: list[str] = _DRIVERS) -> DatasetReader:
    """Open a file, unless it would send GDAL to a source that is not checked.

    `offset` names one directory of a TIFF. To find one by its number, GDAL would read all those before it.
    """
    path = path.absolute()
    name = str(path) if offset is None else f"GTIFF_DIR:off:{offset}:{path}"
    if path.suffix.lower() == ".vrt" and drivers is _DRIVERS:
        from coalign.io.rasters.mosaics import local_mosaic

        name = local_mosaic(path, lambda tile: open_local(tile, drivers=_TILE_DRIVERS).close())
        drivers = ["VRT"]
    with ExitStack() as opened:
        with quiet_opening():
            dataset = opened.enter_context(DatasetReader(verbatim(name), driver=drivers))
        if any(key.upper() == "OVERVIEW_FILE" for key in dataset.tags(ns="OVERVIEWS")):
            raise ValueError(f"{path} names another source for its overviews, which coalign does not follow")
        for suffix in _SIDE_FILES:
            if os.path.exists(side_file := f"{path}{suffix}"):  # noqa: PTH110 (Path raises on too long a name)
                open_local(Path(side_file), drivers=["GTiff"]).close()
        opened.pop_all()
    return dataset


@contextmanager
def _small_cache() -> Iterator[None]:
    """Shrink the cache, which belongs to the process, until the last thread is done."""
    with _lock:
        _caches_before.append(get_gdal_config("GDAL_CACHEMAX"))
        set_gdal_config("GDAL_CACHEMAX", _CACHE_BYTES)
    try:
        yield
    finally:
        with _lock:
            set_gdal_config("GDAL_CACHEMAX", _caches_before.pop())

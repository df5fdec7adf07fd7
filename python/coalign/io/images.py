"""Opening an image, whatever it is stored as."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from copy import copy
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from coalign._types import Grey, ImageSource
from coalign.io.grey import GreyReader
from coalign.io.grid import Grid
from coalign.io.rasters.arrays import ArrayRaster, load_numpy, open_array
from coalign.io.rasters.base import MOST_PIXELS_AT_ONCE, Pages, Raster
from coalign.io.rasters.medical import NIFTI_SUFFIXES, is_nifti, open_dicom, open_nifti

if TYPE_CHECKING:
    from coalign.io.rasters.gdal import GdalRaster

IMAGE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".tif", ".tiff", ".jp2", ".j2k", ".bmp", ".webp", ".gif", ".pgm", ".ppm"),
    *(".npy", ".npz", *NIFTI_SUFFIXES, ".dcm"),
)
"""The endings by which images are picked out of a folder. A file given by name may have any."""

_MOST_PIXELS_KEPT = 2**25
_PILLOW_PLUGINS = {b"\x89PNG": "Png", b"\xff\xd8\xff": "Jpeg", b"BM": "Bmp", b"GIF8": "Gif", b"RIFF": "WebP"}


@dataclass(frozen=True, eq=False)
class Image:
    """A path or an array, with how to read it. It goes wherever an image does.

    Parameters
    ----------
    source : path or array_like
    band : int, optional
        The band or channel to compare, counted from 0. By default they are averaged.
    page : int, optional
        The page, slice or frame, counted from 0. It must be given if the file has several.
    channel_axis : int, optional
        The axis of an array that holds its channels, if its shape leaves that unclear.
    mask : path or array_like, optional
        Of the image's size; true or non-zero where the image is to be used.
    nodata : float, optional
        The value that means no data, in place of the file's own.
    pixel_size : float or (float, float), optional
        Along x and y, in millimetres, in place of the file's own.
    """

    source: ImageSource
    _: KW_ONLY
    band: int | None = None
    page: int | None = None
    channel_axis: int | None = None
    mask: ImageSource | None = None
    nodata: float | None = None
    pixel_size: float | tuple[float, float] | None = None

    @property
    def path(self) -> Path | None:
        """The file, or None for an array."""
        return _path_of(self.source)

    @property
    def files(self) -> list[Path]:
        """The files that reading it opens: the image's, the mask's and the tiles of a mosaic."""
        files = [path for path in (self.path, _path_of(self.mask)) if path is not None]
        for mosaic in [path for path in files if path.suffix.lower() == ".vrt" and path.is_file()]:
            from coalign.io.rasters.mosaics import local_mosaic

            local_mosaic(mosaic, files.append)
        return files


@dataclass(frozen=True, eq=False, kw_only=True)
class _Decoded(Image):
    """An image whose pixels are at hand, so that its file is not decoded again."""

    raster: ArrayRaster = field(repr=False)


AnyImage: TypeAlias = ImageSource | Image


def as_image(source: AnyImage, mask: ImageSource | None = None) -> Image:
    """Wrap a path or an array; `mask` replaces the one that an `Image` has."""
    image = source if isinstance(source, Image) else Image(source)
    return image if mask is None else replace(image, mask=mask)


def open_raster(source: AnyImage, name: str = "the image", *, colour: bool = True) -> Raster:
    """Open an image with all its bands, as they are stored. Errors call an array `name`.

    Without `colour`, a JPEG gives only its luminance, which is decoded in a third of the time.
    """
    image = as_image(source)
    raster: Raster
    if isinstance(image, _Decoded):
        raster = copy(image.raster)
    elif image.path is None:
        raster = open_array(name, np.asanyarray(image.source), image.channel_axis, image.page)
    else:
        (raster,) = _open_file(image.path, [image.page], image.channel_axis, colour)
    if image.nodata is not None:
        raster.bands = replace(raster.bands, nodata=image.nodata)
    if image.pixel_size is not None:
        x, y = np.broadcast_to(np.asarray(image.pixel_size, dtype=float), 2).tolist()
        if not (0 < x < np.inf and 0 < y < np.inf):
            raster.close()
            raise ValueError(f"a pixel size must be positive, not {image.pixel_size}")
        raster.grid = replace(raster.grid, pixel_size=(x, y))
    return raster


def open_on_grid(image: AnyImage, grid: Grid) -> Raster:
    """Open an image that must have the size that a transform was found for."""
    raster = open_raster(image)
    if raster.grid.shape != grid.shape:
        raster.close()
        raise ValueError(
            f"{raster.name} is {raster.grid} pixels, but the transform starts from an image of {grid}"
        )
    return raster


def open_grey(source: AnyImage, name: str = "the image") -> GreyReader:
    """Open an image to read grey windows of it. Errors call an array `name`."""
    image = as_image(source)
    with ExitStack() as opened:
        colour = image.band is not None or image.nodata is not None
        raster = opened.enter_context(open_raster(image, name, colour=colour))
        mask = None if image.mask is None else opened.enter_context(open_grey(image.mask, "the mask"))
        reader = GreyReader(raster, image.band, mask)
        opened.pop_all()
    return reader


def load_grey(source: AnyImage, mask: ImageSource | None = None) -> Grey:
    """Read a whole image as float32 grey, with NaN for no data and where `mask` is zero.

    Values keep their units, unless float32 could not hold their detail. The result may be the caller's own
    array, so do not write to it.
    """
    with open_grey(as_image(source, mask)) as reader:
        return reader.read()


def decoded_once(image: Image, name: str) -> tuple[Image, Grid]:
    """Give what to compare in place of an image that is compared many times, and its grid."""
    with open_grey(image, name) as reader:
        if reader.grid.window.area > _MOST_PIXELS_KEPT:
            return image, reader.grid
        grey = reader.read()
        return _Decoded(grey, raster=ArrayRaster(name, grey[None], reader.grid)), reader.grid


def pages_of(image: Image, first: Raster) -> list[Image]:
    """Give every page of an image, of which `first` is the first, opened.

    Most formats but TIFF reach a page only through those before it, so their pages are decoded in one pass.
    """
    pages = [replace(image, page=page) for page in range(first.pages)]
    size = first.pages * first.grid.window.area
    if image.path is not None and isinstance(first, ArrayRaster) and size <= MOST_PIXELS_AT_ONCE:
        with suppress(ValueError):  # a damaged page then fails by itself
            rasters = _open_file(image.path, range(first.pages), image.channel_axis, colour=True)
            return list(map(_with_pixels, pages, rasters))
    return pages


def bands_of(image: Image, raster: Raster) -> list[Image]:
    """Give every band but alpha of an image, which is open as `raster`."""
    return [_with_pixels(replace(image, band=band), raster) for band in raster.bands.colours]


def _with_pixels(image: Image, raster: Raster) -> Image:
    fields: dict[str, Any] = vars(image) | {"raster": raster}
    return _Decoded(**fields) if isinstance(raster, ArrayRaster) else image


def _path_of(source: object) -> Path | None:
    return Path(os.fsdecode(source)) if isinstance(source, str | bytes | os.PathLike) else None


def _open_file(path: Path, pages: Pages, channel_axis: int | None, colour: bool) -> Sequence[Raster]:
    """Choose a reader by the file's first bytes, as names mislead."""
    if not path.is_file():
        if path.exists():
            raise OSError(f"cannot read {path}: it is not a regular file")
        raise FileNotFoundError(f"cannot read {path}: there is no such local file")
    with path.open("rb") as file:
        head = file.read(348)
    if not head:
        raise ValueError(f"cannot read {path}: the file is empty")
    if head.startswith((b"\x93NUMPY", b"PK\x03\x04")):
        array = load_numpy(path)
        return [open_array(str(path), array, channel_axis, page) for page in pages]
    if head[128:132] == b"DICM":
        return open_dicom(path, pages)
    if is_nifti(path):
        return open_nifti(path, pages)
    plugin = next((name for magic, name in _PILLOW_PLUGINS.items() if head.startswith(magic)), None)
    if not plugin:
        return [_open_with_gdal(path, page).upright() for page in pages]
    from coalign.io.rasters.pictures import open_picture, png_orientation

    # Pillow would cut a PNG to 8 bits if it has 16 in each of several channels.
    if plugin == "Png" and head[24:26] in (b"\x10\x02", b"\x10\x04", b"\x10\x06"):
        orientation = png_orientation(path)
        return [_open_with_gdal(path, page).upright(orientation) for page in pages]
    if _has_georeferencing_beside(path):
        raster = _open_with_gdal(path, pages[0])
        if raster.grid.georeference:
            return [raster]
        raster.close()
    return open_picture(path, plugin, pages, colour)


def _open_with_gdal(path: Path, page: int | None) -> "GdalRaster":
    from coalign.io.rasters.gdal import GdalRaster

    return GdalRaster(path, page)


def _has_georeferencing_beside(path: Path) -> bool:
    stem, suffix = os.path.splitext(path)  # noqa: PTH122
    endings = (f"{suffix[:2]}{suffix[-1:]}w", f"{suffix}w", ".wld")
    names = [f"{path}.aux.xml", *(stem + case(end) for end in endings for case in (str.lower, str.upper))]
    return any(map(os.path.isfile, names))

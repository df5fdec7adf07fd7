"""PNG, JPEG and other formats that are decoded whole. Pillow starts sooner than GDAL."""

from importlib import import_module
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps

from coalign.io.grid import Grid
from coalign.io.rasters.arrays import ArrayRaster
from coalign.io.rasters.base import MOST_PIXELS_AT_ONCE, Pages, choose_page, decoding
from coalign.io.rasters.upright import TURNED, upright_to_stored

# No sound file packs more into a byte: deflate gains 1032 times at most, and JPEG spends a bit a block.
_MOST_PIXELS_A_BYTE = {"Png": 8 * 1032, "Jpeg": 1024, "Bmp": 1024}
_EXACT_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I", "I;16", "I;16B", "F")
_MILLIMETRES_AN_INCH = 25.4

_limit_lock = Lock()


def open_picture(path: Path, plugin: str, wanted: Pages, colour: bool) -> list[ArrayRaster]:
    """Decode pages of a file with the named Pillow plug-in, upright as its EXIF orientation says."""
    with decoding(path), _read_header(path, plugin) as picture:
        _check_size(picture.size, path.stat().st_size * _MOST_PIXELS_A_BYTE.get(plugin, np.inf))
        pages = getattr(picture, "n_frames", 1)
        if not colour:
            picture.draft("L", None)
        rasters = []
        for page in wanted:
            picture.seek(choose_page("it", page, pages))
            # A frame of an animation is drawn over the last, which must stay as it is.
            rasters.append(_decode(path, picture.copy() if pages > 1 else picture, pages))
        return rasters


def png_orientation(path: Path) -> int | None:
    """Read the EXIF orientation that comes before a PNG's pixels, without decoding them."""
    with decoding(path), _read_header(path, "Png") as picture:
        return Image.Image.getexif(picture).get(ExifTags.Base.Orientation)


def _read_header(path: Path, plugin: str) -> Image.Image:
    # The plug-in's own class skips the loading of all the others.
    reader = getattr(import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")
    # Pillow's limit, which belongs to the process, would refuse a 200-megapixel photograph. Ours follows.
    with _limit_lock:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            picture: Image.Image = reader(path)
        finally:
            Image.MAX_IMAGE_PIXELS = limit
    return picture


def _check_size(size: tuple[int, int], most_stored: float) -> None:
    claim = f"it claims {size[0]} x {size[1]} pixels"
    if size[0] * size[1] > most_stored:
        raise ValueError(f"{claim}, more than a file of its length can hold")
    if size[0] * size[1] > MOST_PIXELS_AT_ONCE:
        raise ValueError(f"{claim}; beyond {MOST_PIXELS_AT_ONCE:,}, save it as a tiled TIFF")


def _decode(path: Path, picture: Image.Image, pages: int) -> ArrayRaster:
    physical = np.eye(3)
    if picture.info.get("jfif_unit") in (1, 2) and min(picture.info.get("dpi", (0,))) > 0:
        physical[[0, 1], [0, 1]] = _MILLIMETRES_AN_INCH / np.array(picture.info["dpi"], dtype=float)
    if (orientation := picture.getexif().get(ExifTags.Base.Orientation)) in TURNED:
        # ITK ignores the tag, so its points are those of the stored pixels.
        physical = physical @ upright_to_stored(orientation, *picture.size)
        ImageOps.exif_transpose(picture, in_place=True)
    kept = {key: picture.info[key] for key in ("exif", "icc_profile", "dpi", "xmp") if picture.info.get(key)}
    meaning: dict[str, Any] = {"metadata": {"picture": kept}}
    transparent = picture.info.get("transparency")
    if picture.mode == "P":
        picture.apply_transparency()
        colours = np.array(picture.getpalette("RGBA"), dtype=np.uint8).reshape(-1, 4)
        meaning["palette"] = np.pad(colours, ((0, 256 - len(colours)), (0, 0)), mode="edge")
    elif picture.mode not in _EXACT_MODES or isinstance(transparent, tuple):
        kept.pop("icc_profile", None)
        picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    elif isinstance(transparent, int):
        meaning["nodata"] = transparent
    if picture.mode in ("LA", "RGBA"):
        meaning["alpha"] = len(picture.mode) - 1
    pixels = np.asarray(picture.convert("L")) > 0 if picture.mode == "1" else np.asarray(picture)
    planes = np.moveaxis(np.atleast_3d(pixels), -1, 0)
    return ArrayRaster(str(path), planes, Grid(*picture.size, physical=physical), pages, **meaning)

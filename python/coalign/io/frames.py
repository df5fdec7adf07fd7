"""The frames of a series, however it is stored."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from coalign.io.images import IMAGE_SUFFIXES, AnyImage, Image, as_image, bands_of, open_raster, pages_of
from coalign.io.rasters.arrays import MOST_EVIDENT_CHANNELS, ArrayRaster
from coalign.io.rasters.base import Raster

Series: TypeAlias = AnyImage | Sequence[AnyImage]


@dataclass(frozen=True, eq=False)
class Frames:
    """Images, each with a name for people."""

    names: list[str]
    images: list[Image]
    whole: Image | None = None
    """The one image whose bands they are, if they are."""


def list_frames(series: Series) -> Frames:
    """Take a list's items, a folder's images, or the pages of one image; if it has one page, its bands."""
    if isinstance(series, list | tuple):
        images = [as_image(item) for item in series]
        return Frames([str(image.path or f"frame {n}") for n, image in enumerate(images)], images)
    image = as_image(series)  # type: ignore[arg-type]
    if image.path is not None and image.path.is_dir():
        files = [file for file in image.path.iterdir() if _is_image(file)]
        return list_frames([replace(image, source=file) for file in sorted(files, key=natural_order)])
    if image.page is None:
        with open_raster(replace(image, page=0)) as first:
            if first.pages > 1 and not _is_row(image, first):
                word = "page" if image.path else "frame"
                return Frames([f"{word} {n}" for n in range(first.pages)], pages_of(image, first))
    with open_raster(image) as raster:
        bands = bands_of(image, raster)
    return Frames([f"band {band.band}" for band in bands], bands, image)


def _is_row(image: Image, first: Raster) -> bool:
    """Tell whether what was opened as a first page is a row of an array of (rows, columns, channels)."""
    is_plane = isinstance(first, ArrayRaster) and first.channel_axis is None
    return is_plane and (image.channel_axis is not None or first.grid.width <= MOST_EVIDENT_CHANNELS)


def _is_image(file: Path) -> bool:
    return file.name.lower().endswith(IMAGE_SUFFIXES) and not file.name.startswith(".")


def natural_order(file: Path) -> list[int | str]:
    """Put frame2 before frame10."""
    return [int(part) if n % 2 else part for n, part in enumerate(re.split(r"(\d+)", file.name.lower()))]

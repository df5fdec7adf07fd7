"""The frames of a series, however it is stored."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from coalign.io.images import IMAGE_SUFFIXES, AnyImage, Image, as_image, open_raster
from coalign.io.rasters.arrays import MOST_EVIDENT_CHANNELS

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
    if image.page is None and not _ends_in_channels(image):
        with open_raster(replace(image, page=0)) as raster:
            pages = range(raster.pages)
        if len(pages) > 1:
            word = "page" if image.path else "frame"
            return Frames([f"{word} {n}" for n in pages], [replace(image, page=n) for n in pages])
    with open_raster(image) as raster:
        bands = raster.bands.colours
    return Frames([f"band {n}" for n in bands], [replace(image, band=n) for n in bands], image)


def _ends_in_channels(image: Image) -> bool:
    """Tell an array of (rows, columns, channels) from one of (frames, rows, columns)."""
    shape = () if image.path else np.shape(image.source)  # type: ignore[arg-type]
    return len(shape) == 3 and (image.channel_axis is not None or shape[-1] <= MOST_EVIDENT_CHANNELS)


def _is_image(file: Path) -> bool:
    return file.name.lower().endswith(IMAGE_SUFFIXES) and not file.name.startswith(".")


def natural_order(file: Path) -> list[int | str]:
    """Put frame2 before frame10."""
    return [int(part) if n % 2 else part for n, part in enumerate(re.split(r"(\d+)", file.name.lower()))]

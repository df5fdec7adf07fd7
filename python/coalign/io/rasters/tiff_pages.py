"""What a TIFF says of its pages and pixels, and GDAL leaves unread: OME's and ImageJ's layout, and a turn."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from coalign.io.grid import Grid

_ORIENTATION_TAG = 274
_BIGTIFF = 43
_MILLIMETRES = {"m": 1e3, "cm": 10.0, "mm": 1.0, "nm": 1e-6} | dict.fromkeys(
    ("\u00b5m", "\u03bcm", "um", "micron", "microns", "\\u00B5m", "&#181;m"), 1e-3
)


@dataclass(frozen=True, eq=False)
class Layout:
    """How a TIFF's directories make up pages."""

    directories: NDArray[np.intp]
    """The index of the directory for each (page, channel)."""
    pixel_size: tuple[float, float] | None = None
    """In millimetres."""


def read_layout(description: str, directories: int, samples: int, resolution: tuple[float, float]) -> Layout:
    """Arrange `directories` of `samples` bands each; `resolution` is the TIFF's pixels per unit."""
    order, sizes, pixel_size = "CZT", {}, None
    if ome := re.search(r"<(?:\w+:)?Pixels\s([^>]*)>", description):
        fields = dict(re.findall(r"""(\w+)\s*=\s*["']([^"']*)""", ome[1]))
        order = fields.get("DimensionOrder", "XYCZT")[2:]
        sizes = {axis: int(fields.get(f"Size{axis}", 1)) for axis in order}
        sizes["C"] = max(sizes.get("C", 1) // samples, 1)
        x, y = (
            float(fields.get(key, 0)) * _MILLIMETRES.get(fields.get(f"{key}Unit", "um"), 0)
            for key in ("PhysicalSizeX", "PhysicalSizeY")
        )
        pixel_size = x, y
    elif description.startswith("ImageJ="):
        fields = dict(re.findall(r"(\w+)=(.*)", description))
        names = {"C": "channels", "Z": "slices", "T": "frames"}
        sizes = {axis: int(fields.get(name, 1)) for axis, name in names.items()}
        if min(resolution) > 0:
            unit = _MILLIMETRES.get(fields.get("unit", ""), 0)
            pixel_size = unit / resolution[0], unit / resolution[1]
    if pixel_size is not None and not min(pixel_size) > 0:
        pixel_size = None
    indices = np.arange(directories)
    if "C" not in order or not sizes or np.prod(list(sizes.values())) != directories:
        return Layout(indices[:, None], pixel_size)
    slowest_first = order[::-1]
    indices = indices.reshape([sizes[axis] for axis in slowest_first])
    return Layout(np.moveaxis(indices, slowest_first.index("C"), -1).reshape(-1, sizes["C"]), pixel_size)


def walk_directories(path: Path) -> Iterator[tuple[int, int]]:
    """Yield each directory's offset in the file, and its orientation. Take no more than GDAL has counted."""
    with path.open("rb") as file:
        order = "<" if file.read(2) == b"II" else ">"

        def read(layout: str) -> int:
            return int(struct.unpack(order + layout, file.read(struct.calcsize(order + layout)))[0])

        # An entry is a tag, a type, a count and a value, of which an orientation fills the first two bytes.
        big = read("H") == _BIGTIFF
        first, count, entry, link = ("4xQ", "Q", "H10xH6x", "Q") if big else ("I", "H", "H6xH2x", "I")
        offset = read(first)
        while offset:
            file.seek(offset)
            entries = file.read(read(count) * struct.calcsize(order + entry))
            yield offset, dict(struct.iter_unpack(order + entry, entries)).get(_ORIENTATION_TAG, 1)
            offset = read(link)


def is_microscopy(description: str) -> bool:
    """Tell whether a description is OME's or ImageJ's."""
    return description.startswith("ImageJ=") or "<OME" in description


def describes_layout(description: str) -> bool:
    """Tell whether a description gives sizes, and so would be false of a resampled copy."""
    return is_microscopy(description) or description.startswith('{"shape"')


def describe_ome(grid: Grid, pages: int, samples: int, dtype: str) -> str:
    """Give the OME-XML that records the pixel size of a TIFF, whose pages are times."""
    assert grid.pixel_size is not None
    x, y = (size / _MILLIMETRES["um"] for size in grid.pixel_size)
    kind = {"float32": "float", "float64": "double"}.get(dtype, dtype)
    return (
        '<?xml version="1.0" encoding="UTF-8"?>'
        '<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06"><Image ID="Image:0">'
        f'<Pixels ID="Pixels:0" DimensionOrder="XYCZT" Type="{kind}" Interleaved="true" '
        f'SizeX="{grid.width}" SizeY="{grid.height}" SizeC="{samples}" SizeZ="1" SizeT="{pages}" '
        f'PhysicalSizeX="{x:.9g}" PhysicalSizeY="{y:.9g}">'
        f'<Channel ID="Channel:0:0" SamplesPerPixel="{samples}"/><TiffData IFD="0" PlaneCount="{pages}"/>'
        "</Pixels></Image></OME>"
    )

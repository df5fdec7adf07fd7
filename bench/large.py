"""Large GeoTIFFs through the command, beside only reading them.

`--huge` adds a pair with ten times the area, which takes some minutes and 6 GB of disk.
"""

import json
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
import rasterio
from coalign.geometry import Window, map_points
from common import COMMAND, print_table, run
from rasterio.transform import Affine

READ_SCRIPT = """
import sys, rasterio
with rasterio.Env(GDAL_CACHEMAX=2**26):
    for file in map(rasterio.open, sys.argv[1:]):
        for row in range(0, file.height, 256):
            file.read(window=((row, min(row + 256, file.height)), (0, file.width)))
"""


def ground(window, matrix):
    """A window of an endless scene with detail at every scale, seen through `matrix`."""
    total = np.zeros((window.height, window.width), np.float32)
    for cell, noise in OCTAVES:
        to_noise = np.diag([1 / cell, 1 / cell, 1]) @ matrix @ window.matrix()
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        reached = map_points(to_noise, Window(0, 0, window.width, window.height).corners)
        low, high = np.floor(reached.min(axis=0)).astype(int), np.ceil(reached.max(axis=0)).astype(int)
        columns, rows = (np.arange(low[axis], high[axis] + 1) % len(noise) for axis in (0, 1))
        to_noise[:2, 2] -= low
        total += cv2.warpAffine(noise[rows][:, columns], to_noise[:2], window[2:], flags=flags)
    return total


OCTAVES = [
    (cell, np.random.default_rng(size).standard_normal((size, size), dtype=np.float32))
    for cell, size in ((3, 1009), (17, 1013), (97, 1019))
]


def write_scene(path, side, matrix, sensor, **options):
    transform = Affine(10, 0, 300_000, 0, -10, 5_000_000)
    profile = {"width": side, "height": side, "count": 1, "dtype": "uint16", "crs": "EPSG:32633"}
    with rasterio.open(path, "w", "GTiff", transform=transform, tiled=True, **profile, **options) as file:
        for window in Window(0, 0, side, side).tiles(1024, 1024):
            file.write(
                sensor(ground(window, matrix)).astype(np.uint16), 1, window=rasterio.windows.Window(*window)
            )


def large_pair(folder, side, **options):
    """Two sensors, one of which folds the other's grey scale; the georeferencing is some 400 m off."""
    truth = np.array([[1.0002, -0.001, 37.3], [0.001, 0.9999, -21.6], [0, 0, 1]])
    moving, fixed = folder / "moving.tif", folder / "fixed.tif"
    write_scene(moving, side, truth, lambda values: 3000 + 900 * abs(values - 0.5), **options)
    write_scene(fixed, side, np.eye(3), lambda values: 9000 + 900 * values, **options)
    corners = Window(0, 0, side, side).corners
    reading = run(sys.executable, "-c", READ_SCRIPT, moving, fixed)
    for job, extra in (("register", []), ("register and resample", ["-o", folder / "aligned.tif"])):
        used = run(*COMMAND, "register", moving, fixed, "--json", *extra)
        found = np.array(json.loads(used.output)["matrix"])
        error = np.linalg.norm(map_points(found, corners) - map_points(truth, corners), axis=1).max()
        yield [
            f"{side:,}², {options.get('compress', 'uncompressed')}: {job}",
            f"{error:.3f}",
            f"{used.wall:.1f}",
            f"{used.processor:.1f}",
            f"{used.megabytes:.0f}",
            f"{used.processor / reading.processor:.1f}",
        ]


def main():
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        rows = [*large_pair(folder, 12_000, compress="deflate", zlevel=1, predictor=2)]
        if "--huge" in sys.argv:
            rows += large_pair(folder, 38_000, bigtiff=True)
        print_table(
            ["Two 16-bit GeoTIFFs", "Worst corner, px", "Wall s", "CPU s", "Peak MB", "CPU / reading both"],
            rows,
        )


if __name__ == "__main__":
    main()

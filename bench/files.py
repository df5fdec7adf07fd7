"""Reading, warping, stacks, large GeoTIFFs and the command line, each beside a peer.

`--huge` adds a pair with ten times the area, which takes some minutes and 6 GB of disk.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import coalign
import cv2
import numpy as np
import rasterio
from coalign.geometry import Window, map_points
from coalign.io.images import load_grey
from coalign.pipeline import align
from common import COMMAND, print_table, seconds
from peers import phase_correlation, sift_magsac
from rasterio.transform import Affine

SIFT_SCRIPT = """
import sys, cv2
from peers import sift_magsac
moving, fixed = (cv2.imread(path) for path in sys.argv[1:3])
matrix = sift_magsac(*(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in (moving, fixed)))
if len(sys.argv) > 3 and matrix is not None:
    cv2.imwrite(sys.argv[3], cv2.warpPerspective(moving, matrix, fixed.shape[1::-1]))
"""
READ_SCRIPT = """
import sys, rasterio
with rasterio.Env(GDAL_CACHEMAX=2**26):
    for file in map(rasterio.open, sys.argv[1:]):
        for row in range(0, file.height, 256):
            file.read(window=((row, min(row + 256, file.height)), (0, file.width)))
"""
# A child's peak memory starts from its parent's, so a small process in between starts it.
MEASURE_SCRIPT = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
output = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, text=True, check=True).stdout
wall, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
megabytes = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(json.dumps({"wall": wall, "cpu": used.ru_utime + used.ru_stime, "mb": megabytes, "output": output}))
"""


def run(*command, repeats=1):
    """The quickest of some runs: its wall and CPU seconds, peak megabytes and output."""
    paths = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    measure = [sys.executable, "-c", MEASURE_SCRIPT, *map(str, command)]
    runs = (subprocess.check_output(measure, env=os.environ | {"PYTHONPATH": paths}) for _ in range(repeats))
    return min(map(json.loads, runs), key=lambda used: used["wall"])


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
        found = np.array(json.loads(used["output"])["matrix"])
        error = np.linalg.norm(map_points(found, corners) - map_points(truth, corners), axis=1).max()
        yield [
            f"{side:,}², {options.get('compress', 'uncompressed')}: {job}",
            f"{error:.3f}",
            f"{used['wall']:.1f}",
            f"{used['cpu']:.1f}",
            f"{used['mb']:.0f}",
            f"{used['cpu'] / reading['cpu']:.1f}",
        ]


def compared(job, ours, peer, theirs):
    return [job, f"{1000 * ours:.1f}", peer, f"{1000 * theirs:.1f}", f"{ours / theirs:.2f}"]


def in_process(folder):
    scene = coalign.demo.scene(size=512)
    greys = load_grey(scene.moving), load_grey(scene.fixed)
    result = coalign.register(scene.moving, scene.fixed)
    yield compared(
        "register 512², 8-bit colour arrays",
        seconds(lambda: coalign.register(scene.moving, scene.fixed, threads=1), 15),
        "the core alone, on grey floats",
        seconds(lambda: align(*greys, threads=1), 15),
    )
    photo = cv2.resize(scene.fixed, (4000, 3000), interpolation=cv2.INTER_CUBIC)
    for name, image in (("small.jpg", scene.fixed), ("small.png", scene.fixed), ("large.jpg", photo)):
        path = str(folder / name)
        cv2.imwrite(path, image)
        yield compared(
            f"read {image.shape[1]} x {image.shape[0]} {name[-3:].upper()} as grey floats",
            seconds(lambda path=path: load_grey(path)),
            "cv2.imread",
            seconds(lambda path=path: cv2.cvtColor(cv2.imread(path), cv2.COLOR_BGR2GRAY).astype(np.float32)),
        )
    turned = cv2.warpAffine(photo, cv2.getRotationMatrix2D((2000, 1500), 5, 1), (4000, 3000))
    for found, image in ((result, scene.moving), (coalign.register(turned, photo), turned)):
        size = found.fixed_grid.shape[::-1]
        yield compared(
            f"warp to {size[0]} x {size[1]}",
            seconds(found.warp),
            "cv2.warpAffine",
            seconds(
                lambda found=found, image=image, size=size: cv2.warpAffine(image, found.matrix[:2], size)
            ),
        )
    eight_bits = [cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in (turned, photo)]
    yield compared(
        "register 4000 x 3000 colour arrays",
        seconds(lambda: coalign.register(turned, photo, threads=1), 1),
        "SIFT + MAGSAC",
        seconds(lambda: sift_magsac(*eight_bits), 1),
    )
    frames = [ground(Window(3 * n, 2 * n, 512, 512), np.eye(3)) for n in range(20)]
    phase_correlation(frames[0], frames[0])  # the first call imports
    yield compared(
        "stack of 20 x 512², translation",
        seconds(lambda: coalign.stack(frames, transform="translation", threads=1), 1),
        "phase_cross_correlation, to 1/100 px",
        seconds(
            lambda: [phase_correlation(frame, frames[0]) for frame in frames[1:]],
            1,
        ),
    )


def commands(folder):
    scene = coalign.demo.scene(size=512)
    pair = folder / "thermal.jpg", folder / "photo.png"
    cv2.imwrite(str(pair[0]), scene.moving)
    cv2.imwrite(str(pair[1]), scene.fixed)
    output = folder / "aligned.png"
    for job, ours, peer, theirs in (
        ("coalign --help", ["--help"], "an empty Python", ["pass"]),
        ("coalign register, 512²", ["register", *pair], "SIFT script", [SIFT_SCRIPT, *pair]),
        (
            "coalign register -o",
            ["register", *pair, "-o", output],
            "SIFT script",
            [SIFT_SCRIPT, *pair, output],
        ),
    ):
        times = run(*COMMAND, *ours, repeats=5), run(sys.executable, "-c", *theirs, repeats=5)
        yield compared(job, times[0]["cpu"], peer, times[1]["cpu"])


def main():
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        print_table(
            ["Job", "CPU ms", "Peer", "Peer's CPU ms", "Ratio"], [*in_process(folder), *commands(folder)]
        )
        rows = [*large_pair(folder, 12_000, compress="deflate", zlevel=1, predictor=2)]
        if "--huge" in sys.argv:
            rows += large_pair(folder, 38_000, bigtiff=True)
        print_table(
            ["Two 16-bit GeoTIFFs", "Worst corner, px", "Wall s", "CPU s", "Peak MB", "CPU / reading both"],
            rows,
        )


if __name__ == "__main__":
    main()

"""Flights on maps: real photos beside SIFT and RootSIFT, a rendered video, and the paper's Table I."""

import argparse
import csv
import math
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import coalign
import cv2
import numpy as np
import rasterio
from coalign._types import Floats, Matrix
from coalign.demo.flight import Flight
from coalign.geometry import Window, as_matrix, map_points, zoom_by
from coalign.io.images import open_grey
from coalign.plots.figures import new_figure, save_figure
from coalign.tracking import matching
from common import COMMAND, DATA, print_table, run
from PIL import Image

TOWN, MOUNTAINS = DATA / "flights" / "fengyuan", DATA / "flights" / "baviaanskloof"
CLOUD = (5.9, 7.9)  # seconds of the video
Method = Callable[[np.ndarray, np.ndarray], Matrix | None]


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open() as file:
        return list(csv.DictReader(file))


def places_of(rows: Iterable[dict[str, str]]) -> Floats:
    return np.array([[float(row[name] or "nan") for name in ("latitude", "longitude")] for row in rows])


def metres(places: Floats, origins: Floats) -> Floats:
    """North and east; infinite where there is no place."""
    steps = np.radians(places - origins) * 6.371e6
    steps[:, 1] *= np.cos(np.radians(origins[..., 0]))
    return np.nan_to_num(steps, nan=math.inf, posinf=math.inf)


def misses(places: Floats, truth: Floats) -> Floats:
    return np.hypot(*metres(places, truth).T)


def run_track(source: Path, map_path: Path, *options: object) -> tuple[list[dict[str, str]], float, float]:
    """Run the whole command; give its rows, its processor time and its wall time."""
    output = source.parent / "track.csv"
    usage = run(*COMMAND, "track", source, "--map", map_path, "-o", output, *options)
    return rows_of(output), usage.processor, usage.wall


def keypoints(root: bool) -> Method:
    """Lowe's SIFT with a ratio test and RANSAC; or RootSIFT with more points and a check of the scale."""

    def match(frame: np.ndarray, window: np.ndarray) -> Matrix | None:
        sift = cv2.SIFT_create(contrastThreshold=0.02 if root else 0.04, enable_precise_upscale=True)
        found = [sift.detectAndCompute(image, None) for image in (frame, window)]
        if min(len(points) for points, _ in found) < 4:
            return None
        descriptors = [np.sqrt(d / (d.sum(axis=1, keepdims=True) + 1e-7)) if root else d for _, d in found]
        nearest = cv2.BFMatcher().knnMatch(*descriptors, k=2)
        kept = [a for a, b in nearest if a.distance < (0.85 if root else 0.8) * b.distance]
        if len(kept) < 4:
            return None
        pairs = np.float32([(found[0][0][a.queryIdx].pt, found[1][0][a.trainIdx].pt) for a in kept])
        fit, _ = cv2.estimateAffinePartial2D(
            pairs[:, 0].copy(), pairs[:, 1].copy(), None, cv2.RANSAC, 5, 20000
        )
        if fit is None or (root and not 0.75 < math.hypot(*fit[0, :2]) < 1.33):
            return None
        return as_matrix(fit)

    return match


def boosted(frame: np.ndarray, window: np.ndarray) -> Matrix:
    """The ensemble's best guess from what the keypoints are given: the scale, and no heading."""
    centred = np.eye(3)
    centred[:2, 2] = (np.array(window.shape) - frame.shape)[::-1] / 2
    prior = coalign.Prior(centred, math.inf, 180, 1.33)
    return coalign.register(frame, window, prior=prior, threads=1, check=False).matrix


def frame_by_frame(flight: Path, method: Method) -> tuple[Floats, float]:
    """Match each frame, at the map's scale, to the window around its GPS; give places and time."""
    places, start = [], time.process_time()
    with open_grey(flight / "map.tif") as reader:
        georeference = reader.grid.georeference
        resolution = np.linalg.norm(georeference.metres_per_pixel(reader.grid.window.centre)[:, 0])
        for record in coalign.read_telemetry(flight / "telemetry.csv"):
            photo = cv2.imread(str(flight / "frames" / record.frame), cv2.IMREAD_GRAYSCALE)
            width = 2 * record.altitude * math.tan(math.radians(record.fov / 2)) / resolution
            zoom = width / photo.shape[1]
            frame = cv2.resize(photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
            window = reader.grid.window.around(
                [georeference.to_pixels([record.longitude, record.latitude])], width
            )
            found = method(
                frame, cv2.normalize(reader.read(window), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
            )
            centre = Window(0, 0, *photo.shape[::-1]).centre
            if (
                found is None
                or not np.isfinite(
                    pixel := map_points(window.matrix() @ found @ zoom_by(zoom, zoom), centre)
                ).all()
            ):
                places.append([math.nan] * 2)
            else:
                places.append(georeference.to_map(pixel)[::-1])
    return np.array(places), (time.process_time() - start) / len(places)


def accuracy_row(
    name: str, off: Floats, within: int, seconds: float | None, rows: Sequence[dict[str, str]] = ()
) -> list[object]:
    cells = [name, f"{np.mean(off < within):.0%}", f"{np.median(off):.1f}", "", "", "", ""]
    if rows:
        matched = np.array([row["status"] == "matched" for row in rows])
        radii = np.array([float(row["error_m"]) for row in rows])
        cells[3:] = (
            matched.sum(),
            f"{off[matched].max():.1f}",
            f"{np.mean(off <= radii):.0%}",
            f"{np.median(radii):.1f}",
        )
    return [*cells, "" if seconds is None else f"{seconds:.3f}"]


def real_flight(flight: Path, within: int, runs: dict[str, tuple[Path, list[object]]]) -> dict[str, Floats]:
    """Print a flight's table, and give each method's places."""
    truth = places_of(rows_of(flight / "truth.csv"))
    places, table, times = {"telemetry": places_of(rows_of(flight / "telemetry.csv"))}, [], {}
    table.append(accuracy_row("telemetry", misses(places["telemetry"], truth), within, None))
    for name in ("SIFT", "RootSIFT"):
        places[name], times[name] = frame_by_frame(flight, keypoints(root=name == "RootSIFT"))
        table.append(accuracy_row(name, misses(places[name], truth), within, times[name]))
    for name, (source, options) in runs.items():
        rows, seconds, _ = run_track(source, flight / "map.tif", "--threads", 1, *options)
        places[name], times[name] = places_of(rows), seconds / len(rows)
        table.append(accuracy_row(name, misses(places[name], truth), within, times[name], rows))
    headings = [
        flight.name,
        f"within {within} m",
        "median, m",
        "matched",
        "worst matched, m",
        "inside error_m",
    ]
    print_table([*headings, "median error_m", "s a frame"], table)
    first = next(iter(runs))
    print(f"{first}: {times['RootSIFT'] / times[first]:.1f} times as fast as RootSIFT\n")
    return places


def lowe_filtered(photos: Path) -> Floats:
    """Track with Lowe's algorithm in the ensemble's place, and no refinement, through the same filter."""
    lowe = keypoints(root=False)

    def align(moving: np.ndarray, fixed: np.ndarray, *, prior: coalign.Prior, **_: object) -> SimpleNamespace:
        found = lowe(*(np.nan_to_num(image, nan=128).astype(np.uint8) for image in (moving, fixed)))
        centre = np.array(moving.shape[::-1]) / 2
        sound = (
            found is not None
            and math.dist(map_points(found, centre), map_points(prior.matrix, centre)) < prior.shift
            and prior.scale**-2 < np.linalg.det(found) / np.linalg.det(prior.matrix) < prior.scale**2
        )
        return SimpleNamespace(matrix=found, ok=sound, confidence=0.9 * sound)

    def keep(moving: object, fixed: object, start: Matrix, transform: str, threads: int) -> SimpleNamespace:
        error = 1.0 if transform == "affine" else math.inf
        return SimpleNamespace(matrix=start, error=error, covariance=np.zeros((6, 6)))

    with mock.patch.multiple(matching, align=align, refine=keep):
        fixes = coalign.track(photos, TOWN / "map.tif", threads=1, progress=False)
        return np.array([(fix.latitude, fix.longitude) for fix in fixes], dtype=float)


def table_one(tracks: dict[str, Floats], figure_path: Path) -> None:
    """The paper's Table I, and its Figures 8 and 10."""
    truth = places_of(rows_of(TOWN / "truth.csv"))
    ranked = {
        name: np.percentile(misses(places, truth), [50, 80, 100], method="higher")
        for name, places in tracks.items()
    }
    rows = [
        [name, *(f"{value:.1f}" if value < math.inf else "none found" for value in values)]
        for name, values in ranked.items()
    ]
    print_table(["error on fengyuan, m", "median", "80 %", "max"], rows)
    figure = new_figure(10, 9)
    for axes, (name, places) in zip(figure.subplots(2, 2).T.flat, tracks.items(), strict=True):
        axes.plot(*metres(truth, truth[0]).T[::-1], "o-", color="0.7", label="truth")
        limits = axes.axis()
        axes.plot(*metres(places, truth[0]).T[::-1], ".-", linewidth=0.7, label=name)
        axes.set(
            xlim=limits[:2],
            ylim=limits[2:],
            aspect=1,
            title=name,
            xlabel="metres east",
            ylabel="metres north",
        )
    save_figure(figure, figure_path)
    print(f"The tracks are drawn in {figure_path}\n")


class CloudyFlight(Flight):
    def frame(self, time: float) -> np.ndarray:
        clear = super().frame(time)
        return np.full_like(clear, 230) if CLOUD[0] < time < CLOUD[1] else clear


def video(folder: Path, seconds: int = 10, rate: int = 30) -> None:
    with rasterio.open(TOWN / "map.tif") as source:
        flight = CloudyFlight(
            np.ascontiguousarray(source.read().transpose(1, 2, 0)), (1920, 1080), height=200, speed=15, tilt=5
        )
    flight.write(folder, seconds, rate)
    truth = np.array([flight.truth(number / rate) for number in range(seconds * rate)])
    logged = np.array([(record.latitude, record.longitude) for record in flight.records(seconds - 1)])
    times = np.arange(seconds * rate) / rate
    cloudy = (times > CLOUD[0]) & (times < CLOUD[1])

    def rms(off: Floats) -> str:
        return f"{np.sqrt(np.mean(off**2)):.2f}"

    table = [["telemetry", rms(misses(logged, truth[::rate])), "", "", "", ""]]
    runs = {"filter": ["--no-smooth"], "smoother": [], "smoother, no telemetry": ["--no-telemetry"]}
    for name, options in runs.items():
        rows, processor, wall = run_track(folder / "flight.mp4", folder / "map.tif", "--threads", 2, *options)
        off = misses(places_of(rows), truth)
        held = np.mean(off <= [float(row["error_m"]) for row in rows])
        speeds = (f"{seconds / spent:.1f}" for spent in (wall, processor))
        table.append([name, rms(off[~cloudy]), rms(off[cloudy]), f"{held:.0%}", *speeds])
    headings = ["1080p, 30 frames a second", "rms error, m", "in cloud", "inside error_m"]
    print_table([*headings, "times real time, two threads", "by processor time"], table)


def memory(folder: Path, minutes: int, rate: int = 10) -> Iterator[list[object]]:
    """Follow the resident memory, which Linux reports, over a long small video."""
    Flight.drawn().write(folder, 60 * minutes, rate)
    for fix in coalign.track(folder / "flight.mp4", folder / "map.tif", progress=False):
        if (fix.frame + 1) % (10 * minutes * rate) == 0:
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            yield [f"{fix.time / 60:.0f}", round(pages * os.sysconf("SC_PAGE_SIZE") / 2**20)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--figure", type=Path, default=Path(tempfile.gettempdir(), "coalign-tracks.png"))
    parser.add_argument(
        "--memory", type=int, metavar="MINUTES", help="only follow the memory over a long video"
    )
    options = parser.parse_args()
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if options.memory:
            print_table(["minutes of video", "resident, MB"], memory(scratch, options.memory))
            return
        tagged, cuts = (
            shutil.copytree(flight / "frames", scratch / flight.name) for flight in (TOWN, MOUNTAINS)
        )
        bare = scratch / "bare"
        bare.mkdir()
        for photo in tagged.iterdir():
            with Image.open(photo) as image:
                image.save(bare / photo.name, quality="keep", exif=b"", xmp=b"")
        assert not coalign.read_telemetry(bare)
        town = real_flight(TOWN, 10, {"coalign, tags": (tagged, []), "coalign, tags removed": (bare, [])})
        log = ["--telemetry", MOUNTAINS / "telemetry.csv"]
        real_flight(MOUNTAINS, 20, {"coalign, telemetry": (cuts, log), "coalign, no telemetry": (cuts, [])})
        tracks = {"Lowe": town["SIFT"], "Lowe, smoothed": lowe_filtered(tagged)}
        tracks |= {"boosted": frame_by_frame(TOWN, boosted)[0], "boosted, smoothed": town["coalign, tags"]}
        table_one(tracks, options.figure)
        video(scratch / "video")


if __name__ == "__main__":
    main()

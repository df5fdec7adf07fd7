"""What features.py times. Each job runs on one thread, and fails if coalign refuses what it should match."""

import shutil
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import coalign
import cv2
import flight
import numpy as np
import peers
import solvers
from coalign.demo.flight import Flight
from coalign.geometry import as_matrix, map_points
from coalign.io.grid import Grid
from coalign.io.images import load_grey
from coalign.io.pairs import read_pairs
from coalign.io.tables import write_table
from common import run
from inputs import FIRST_SEED, drawn_pair, drawn_table, photograph, saved, shaken_frames, striped_object
from skimage.transform import AffineTransform
from trials import loaded

SIDES = (160, 512, 1620)  # each has ten times the area of the last
PEER_SAMPLE = 30  # of a long series, a slow peer does only so many items
ONE_THREAD = ("--threads", 1)
SIFT_SCRIPT = """
import sys, cv2
from peers import sift_magsac
moving, fixed = (cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in sys.argv[1:3])
matrix = sift_magsac(moving, fixed)
if matrix is not None:
    cv2.imwrite(sys.argv[3], cv2.warpPerspective(moving, matrix, fixed.shape[::-1]))
"""


class Peer(NamedTuple):
    """What people would use in coalign's place."""

    name: str
    work: Callable[[], object]
    share: float = 1
    """Of the job, that `work` does."""
    timer: Callable[[Callable[[], object]], float] | None = None
    """For work that is another program's, and so is not in this process's time."""


@dataclass(frozen=True)
class Job:
    """One input, and each way to do the same with it."""

    input: str
    python: Callable[[], object] | None = None
    cpp: Sequence[object] = ()
    """The arguments of embedded/time_features.cpp."""
    command: Sequence[object] = ()
    peer: Peer | None = None
    reset: Callable[[], object] = lambda: None
    """Removes what a second run of the command would resume from."""


def table_file(path: Path, rows: np.ndarray) -> Path:
    """Write numbers for the C++ timer: the counts of rows and columns, then the rows."""
    np.savetxt(path, rows, header="{} {}".format(*rows.shape), comments="")
    return path


def pair_job(moving: peers.Bytes, fixed: peers.Bytes, folder: Path, python: Callable[[], object]) -> Job:
    pgm, jpg = (
        [saved(folder / f"moving.{suffix}", moving), saved(folder / f"fixed.{suffix}", fixed)]
        for suffix in ("pgm", "jpg")
    )
    peer = Peer("SIFT + MAGSAC", partial(peers.sift_magsac, moving, fixed))
    return Job(f"{len(fixed)}²", python, ["register", *pgm], ["register", *jpg, *ONE_THREAD], peer)


def register(side: int, folder: Path) -> Job:
    moving, fixed, _ = drawn_pair(side)
    return pair_job(moving, fixed, folder, partial(coalign.register, moving, fixed, threads=1))


def refuse(side: int, folder: Path) -> Job:
    moving, fixed = drawn_pair(side, place=1).moving, drawn_pair(side).fixed

    def python() -> None:
        assert not coalign.register(moving, fixed, threads=1, check=False).ok

    return pair_job(moving, fixed, folder, python)


def with_prior(side: int, folder: Path) -> Job:
    """The guess is off by 3 degrees, 3 % of scale and 4 % of the side."""
    moving, fixed, truth = drawn_pair(side)
    spoil = as_matrix(cv2.getRotationMatrix2D((side / 2, side / 2), 3, 1.03))
    spoil[0, 2] += 0.04 * side
    prior = coalign.Prior(spoil @ truth, shift=0.08 * side)
    job = pair_job(moving, fixed, folder, partial(coalign.register, moving, fixed, prior=prior, threads=1))
    known(prior.matrix, moving, fixed).save(folder / "prior.json")
    return replace(
        job,
        cpp=[*job.cpp, table_file(folder / "prior.txt", prior.matrix), prior.shift],
        command=[*job.command, "--prior", folder / "prior.json", "--max-shift", prior.shift],
        peer=Peer("OpenCV's ECC", partial(peers.ecc, moving, fixed, prior.matrix)),
    )


def known(matrix: np.ndarray, moving: np.ndarray, fixed: np.ndarray) -> coalign.Result:
    """A result that no search found."""
    source, target = (Grid(*image.shape[1::-1]) for image in (moving, fixed))
    fields = {"ok": True, "confidence": 1, "transform": "affine", "covariance": np.eye(6), "error": 1}
    return coalign.Result(matrix=matrix, moving_grid=source, fixed_grid=target, **fields)


def batch(count: int, folder: Path) -> Job:
    table, output = drawn_table(folder, count, side=384, places=PEER_SAMPLE), folder / "results.csv"
    reset = partial(output.unlink, missing_ok=True)
    sample = read_pairs(table)[:PEER_SAMPLE]

    def python() -> None:
        reset()
        with ThreadPoolExecutor(1) as executor:
            outcomes = coalign.batch(table, output, executor=executor, progress=False)
        assert all(outcome.status == "matched" for outcome in outcomes)

    def by_sift() -> None:
        for moving, fixed, _ in loaded(sample, progress=False):
            peers.sift_magsac(moving, fixed)

    command = ["batch", table, "-o", output, "--workers", 1]
    peer = Peer("SIFT + MAGSAC", by_sift, len(sample) / count)
    return Job(f"{count} pairs of 384²", python, (), command, peer, reset)


def stack(count: int, folder: Path) -> Job:
    """Shifts alone, which is all that the peer finds. Both read the files."""
    paths = [saved(folder / f"{n}.png", frame) for n, frame in enumerate(shaken_frames(count, 512))]

    def python() -> None:
        assert not coalign.stack(folder, transform="translation", threads=1).unplaced

    def by_phase() -> None:
        frames = (np.float32(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)) for path in paths)
        reference = next(frames)
        for frame in frames:
            peers.phase_correlation(frame, reference)

    command = ["stack", folder, "--transform", "translation", *ONE_THREAD]
    return Job(f"{count} frames of 512²", python, (), command, Peer("phase_cross_correlation", by_phase))


def train(count: int, folder: Path) -> Job:
    table, cache = drawn_table(folder, count, side=384, places=count), folder / "cache"
    reset = partial(shutil.rmtree, cache, ignore_errors=True)

    def python() -> None:
        reset()
        with ThreadPoolExecutor(1) as executor:
            coalign.train(table, executor=executor, cache=cache, progress=False)

    command = ["train", table, "-o", folder / "ensemble.json", "--cache", cache, "--workers", 1]
    return Job(f"{count} pairs of 384²", python, (), command, reset=reset)


def track(count: int, folder: Path, rate: int = 10) -> Job:
    """The peer is handed each frame at the map's scale, and the part of the map that is two frames wide."""
    drawn = Flight.drawn(FIRST_SEED)
    drawn.write(folder, count / rate, rate)
    video, map_path = folder / "flight.mp4", folder / "map.tif"
    ground, match = cv2.cvtColor(drawn.ground, cv2.COLOR_RGB2GRAY), flight.keypoints(root=True)
    sample = []
    for time in np.arange(min(count, PEER_SAMPLE)) / rate:
        matrix = drawn.matrix(time)
        zoom = np.linalg.norm(matrix[:2, 0])
        frame = cv2.resize(cv2.cvtColor(drawn.frame(time), cv2.COLOR_RGB2GRAY), None, fx=zoom, fy=zoom)
        centre = map_points(matrix, np.array(drawn.size) / 2)
        sample.append((frame, ground[Grid(*ground.shape).window.around([centre], max(frame.shape)).slices]))

    def python() -> None:
        assert all(fix.status != "lost" for fix in coalign.track(video, map_path, threads=1, progress=False))

    command = ["track", video, "--map", map_path, "-o", folder / "track.csv", *ONE_THREAD]
    peer = Peer("RootSIFT", lambda: [match(*pair) for pair in sample], len(sample) / count)
    return Job("{} frames of {} x {}".format(count, *drawn.size), python, (), command, peer)


def locate(side: int, folder: Path) -> Job:
    """Learning is timed too."""
    (prototype, mask), (image, _) = striped_object(side, 0), striped_object(side, 1)
    paths = [saved(folder / f"{n}.pgm", pixels) for n, pixels in enumerate((prototype, image, mask))]
    pngs = [saved(path.with_suffix(".png"), cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)) for path in paths]
    peers.elastix(image[:64, :64], prototype[:64, :64], np.eye(3))  # loading ITK takes many seconds
    return Job(
        f"{side}²",
        lambda: coalign.AppearanceModel.learn(prototype, mask).locate(image, threads=1),
        ["locate", *paths],
        ["locate", *pngs[:2], "--mask", pngs[2], *ONE_THREAD],
        Peer("elastix", partial(peers.elastix, image, prototype, np.eye(3))),
    )


def image_bound(side: int, folder: Path) -> Job:
    image = drawn_pair(side).fixed
    command = ["bounds", saved(folder / "image.jpg", image)]
    return Job(f"{side}²", partial(coalign.bounds.from_image, image), command=command)


def estimate(count: int, folder: Path) -> Job:
    """The peer gives no covariance."""
    rng = np.random.default_rng(FIRST_SEED)
    moving = rng.uniform(0, 512, (count, 2))
    fixed = rng.normal(moving @ [[0.9, 0.3], [-0.2, 1.1]] + 20)
    table = folder / "landmarks.csv"
    write_table(table, ["moving_x", "moving_y", "fixed_x", "fixed_y"], np.hstack([moving, fixed]).tolist())
    return Job(
        f"{count} points",
        lambda: coalign.bounds.estimate(moving, fixed).covariance,
        command=["bounds", table],
        peer=Peer("scikit-image", partial(AffineTransform.from_estimate, moving, fixed)),
    )


def clique(count: int, folder: Path) -> Job:
    """Half of all edges, and weights of 1 to 200."""
    rng = np.random.default_rng(FIRST_SEED)
    upper, weights = np.triu(rng.random((count, count)) < 0.5, 1), rng.integers(1, 201, count)
    solve = partial(coalign.solvers.max_weight_clique, upper | upper.T, weights)
    lines = [f"p edge {count} {upper.sum()}", *(f"n {n} {weight}" for n, weight in enumerate(weights, 1))]
    text = "\n".join([*lines, *(f"e {a} {b}" for a, b in np.argwhere(upper) + 1), ""])
    return Job(
        f"{upper.sum():,} edges",
        solve,
        ["clique", table_file(folder / "graph.txt", np.column_stack([weights, upper | upper.T]))],
        peer=Peer(
            "Cliquer", partial(solvers.cliquer_seconds, text, solve().weight), timer=lambda work: work()
        ),
    )


def deepest_point(count: int, folder: Path) -> Job:
    rng = np.random.default_rng(FIRST_SEED)
    balls = rng.normal(size=(count, 6)), rng.uniform(3, 5, count)
    solve, by_slsqp = partial(coalign.solvers.deepest_point, *balls), partial(solvers.slsqp_margin, *balls)
    assert abs(solve().margin - by_slsqp()) < 1e-4
    cpp = ["deepest_point", table_file(folder / "balls.txt", np.column_stack(balls))]
    return Job(f"{count} balls in 6-D", solve, cpp, peer=Peer("SciPy's SLSQP", by_slsqp))


def best_intersection(count: int, folder: Path) -> Job:
    """Each owner has ten balls, of which one lies about the truth, on average."""
    votes = solvers.votes(np.random.default_rng(FIRST_SEED), count // 10, 0.1, 4, count)
    return Job(
        f"{count} balls in 6-D",
        partial(coalign.solvers.best_intersection, *votes),
        ["best_intersection", table_file(folder / "votes.txt", np.column_stack(votes))],
        peer=Peer("The paper's procedure", partial(solvers.papers_procedure, *votes[:3])),
    )


def warp(side: int, folder: Path) -> Job:
    """coalign also tests for labels, and keeps the fill from bleeding into the image's rim."""
    image = photograph(side)
    result = known(as_matrix(cv2.getRotationMatrix2D((side / 2, side / 2), 20, 0.9)), image, image)
    result.save(folder / "transform.json")
    command = ["apply", folder / "transform.json", saved(folder / "in.jpg", image), "-o", folder / "out.jpg"]
    peer = Peer("cv2.warpAffine", partial(cv2.warpAffine, image, result.matrix[:2], (side, side)))
    return Job(f"{side}², colour", partial(result.warp, image), (), command, peer)


def read(suffix: str, side: int, folder: Path) -> Job:
    """From a colour file to grey floats."""
    path = saved(folder / f"image.{suffix}", photograph(side))
    peer = Peer("cv2.imread", lambda: np.float32(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)))
    return Job(f"{side}², colour", partial(load_grey, path), peer=peer)


def script(name: str, *arguments: object) -> Peer:
    """A Python program, timed with its start-up as a command is."""
    work = partial(run, sys.executable, "-c", *arguments)
    return Peer(name, work, timer=lambda work: min(work().wall for _ in range(3)))


def start_up(_: int, folder: Path) -> Job:
    return Job("`--help`", command=["--help"], peer=script("An empty Python", "pass"))


def file_to_file(side: int, folder: Path) -> Job:
    moving, fixed, _ = drawn_pair(side)
    paths = saved(folder / "moving.jpg", moving), saved(folder / "fixed.jpg", fixed)
    output = folder / "aligned.png"
    peer = script("A SIFT script", SIFT_SCRIPT, *paths, output)
    return Job(f"{side}²", command=["register", *paths, "-o", output, *ONE_THREAD], peer=peer)


class Feature(NamedTuple):
    """Makes a job in an empty folder, at a small size, the usual one, and ten times that."""

    job: Callable[[int, Path], Job]
    sizes: Sequence[int] = SIDES


FEATURES = {
    "start-up": Feature(start_up, [0]),
    "register": Feature(register),
    "prior": Feature(with_prior),
    "refuse": Feature(refuse),
    "file-to-file": Feature(file_to_file),
    "batch": Feature(batch, (3, 30, 300)),
    "stack": Feature(stack, (3, 20, 200)),
    "train": Feature(train, (2, 4, 40)),
    "track": Feature(track, (10, 100, 1000)),
    "locate": Feature(locate),
    "image-bound": Feature(image_bound),
    "estimate": Feature(estimate, (10, 100, 1000)),
    "clique": Feature(clique, (60, 190, 600)),
    "deepest-point": Feature(deepest_point, (5, 50, 500)),
    "best-intersection": Feature(best_intersection, (30, 150, 1500)),
    "warp": Feature(warp),
    **{f"read-{suffix}": Feature(partial(read, suffix)) for suffix in ("jpg", "png", "tif")},
}

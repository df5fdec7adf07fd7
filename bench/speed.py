"""The speed of `register`: with a prior, for a shift, on two cores, and without AVX-512."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

import coalign
import cv2
import numpy as np
import peers
from coalign._types import Matrix
from coalign.geometry import as_matrix, map_points
from coalign.io.pairs import Pair, read_pairs
from common import print_table, seconds
from pairs import METHODS
from scipy import ndimage
from trials import Method, compare, loaded, options, ours, table_of

ROTATION, SCALE, SHIFT = (
    5,
    1.05,
    0.08,
)  # the most a prior is off: degrees, a factor, a share of the longer side


def with_priors(pairs: Sequence[Pair]) -> list[Pair]:
    """Give each pair its truth, spoilt at random within the limits, as a prior."""
    rng = np.random.default_rng(0)
    guessed = []
    for moving, fixed, pair in loaded(pairs):
        centre = map_points(pair.truth.matrix, (np.array(moving.shape[::-1]) - 1) / 2)
        turn, zoom, heading = rng.uniform(-1, 1, 3)
        spoil = as_matrix(cv2.getRotationMatrix2D(centre.tolist(), ROTATION * turn, SCALE**zoom))
        reach = SHIFT * max(fixed.shape)
        spoil[:2, 2] += (
            reach * np.sqrt(rng.random()) * np.array([np.cos(np.pi * heading), np.sin(np.pi * heading)])
        )
        guessed.append(replace(pair, prior=coalign.Prior(spoil @ pair.truth.matrix, reach, ROTATION, SCALE)))
    return guessed


def prior(pairs: Sequence[Pair]) -> None:
    def from_prior(peer: Callable[..., Matrix | None], **settings: float) -> Method:
        return lambda moving, fixed, pair: peer(moving, fixed, pair.prior.matrix, **settings)

    guessed = with_priors(pairs)
    eccs = {
        "OpenCV ECC, 50 steps or 1e-3 (its default)": from_prior(peers.ecc),
        "OpenCV ECC, 100 steps or 1e-6": from_prior(peers.ecc, steps=100, gain=1e-6),
    }
    contests = [(eccs, guessed)]
    if find_spec("itk"):
        contests.append(({"elastix": from_prior(peers.elastix)}, guessed[:: max(1, len(guessed) // 40)]))
    else:
        print("elastix is left out: pip install itk-elastix\n")
    rows = []
    for rivals, some in contests:
        records = compare({"coalign": ours, **rivals}, some)
        for name, record in records.items():
            ratio = f"{record.median / records['coalign'].median:.2f}x" if name in rivals else ""
            rows.append(
                [name, len(some), record.solved(), record.count("wrong"), f"{record.median:.1f} ms", ratio]
            )
    print_table(["With a prior", "Pairs", "Solved", "Wrong", "Median time", "coalign's speed-up"], rows)


def translation(_: Sequence[Pair]) -> None:
    """Crops of a drawn photograph, shifted by fractions of a pixel, with noise of 2 grey levels."""
    rng = np.random.default_rng(0)

    def own(moving: np.ndarray, fixed: np.ndarray) -> np.ndarray:
        result = coalign.register(moving, fixed, transform="translation", threads=1, check=False)
        return result.matrix if result.ok else np.full((3, 3), np.inf)

    rows = []
    for side, count in ((512, 12), (2048, 4)):
        spectrum = np.fft.rfft2(coalign.demo.scene(1, size=side + 128).fixed.mean(axis=2))
        times, errors = np.zeros((2, 2, count))
        for index in range(count):
            x, y = rng.uniform(-40, 40, 2)
            views = (
                np.fft.irfft2(ndimage.fourier_shift(spectrum, by, side + 128)) for by in ((-y, -x), (0, 0))
            )
            pair = [np.float32(view[64:-64, 64:-64] + rng.normal(0, 2, (side, side))) for view in views]
            for which, method in enumerate((own, peers.phase_correlation)):
                errors[which, index] = np.hypot(*(method(*pair)[:2, 2] - (x, y)))
                times[which, index] = seconds(partial(method, *pair), repeats=1)
        ms, rms = 1000 * np.median(times, axis=1), np.sqrt(np.mean(errors**2, axis=1))
        rows.append(
            [
                f"{side} x {side}",
                *(f"{t:.1f} ms" for t in ms),
                f"{ms[1] / ms[0]:.1f}x",
                *(f"{e:.4f} px" for e in rms),
            ]
        )
    print_table(["Translation", "coalign", "scikit-image", "Speed-up", "RMS error", "scikit-image's"], rows)


def cores(pairs: Sequence[Pair]) -> None:
    """Wall time, so it needs two idle cores. It is unsteady, so every pair is timed three times."""
    one, two = compare({"1": ours, "2": partial(ours, threads=2)}, [*pairs] * 3, time.perf_counter).values()
    row = [f"{one.median:.1f} ms", f"{two.median:.1f} ms", f"{one.median / two.median:.2f}x"]
    print_table(["Wall time", "One core", "Two cores", "Speed-up"], [["One pair, median", *row]])


def verdicts(pairs: Sequence[Pair]) -> None:
    """Print what `instruction_sets` needs from a process of its own."""
    own, peer = compare(METHODS, pairs).values()
    found = [(trial.accepted, trial.error <= trial.tolerance) for trial in own.trials]
    print(json.dumps([own.median, peer.median, found]))


def instruction_sets(split: str, every: int) -> None:
    """The choice is made once in a process. The peer keeps all that the processor has."""
    command = [sys.executable, __file__, split, "--every", str(every), "--only", "verdicts"]
    rows, best = [], None
    for name, cap in (("The best at hand", {}), ("AVX2", {"COALIGN_ISA": "avx2"})):
        own, peer, found = json.loads(subprocess.check_output(command, env=os.environ | cap))
        best = best or found
        same = sum(a == b for a, b in zip(found, best, strict=True))
        rows.append(
            [name, f"{own:.1f} ms", f"{peer:.1f} ms", f"{peer / own:.2f}x", f"{same} of {len(found)}"]
        )
    print_table(["Instructions", "Median time", "SIFT + MAGSAC", "Speed-up", "Same verdicts"], rows)


def main() -> None:
    parser = options(__doc__)
    parts = {part.__name__: part for part in (prior, translation, cores, verdicts)}
    parser.add_argument("--only", choices=[*parts, "instructions"])
    arguments = parser.parse_args()
    pairs = read_pairs(table_of(arguments.split), need_truth=True)[:: arguments.every]
    for name in [arguments.only] if arguments.only else ["prior", "translation", "cores", "instructions"]:
        if name == "instructions":
            instruction_sets(arguments.split, arguments.every)
        else:
            parts[name](pairs)


if __name__ == "__main__":
    main()

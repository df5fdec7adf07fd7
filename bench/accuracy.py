"""Sub-pixel accuracy and error bars, on real scenes under exact warps, and the cost of the bounds."""

import itertools
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

import cv2
import numpy as np
from coalign import bounds
from coalign._core.refine import refine
from coalign._types import Floats, Grey, Matrix, TransformName
from coalign.bounds.models import TRANSFORMS
from coalign.geometry import Window, as_matrix, map_points
from coalign.io.images import load_grey
from coalign.io.pairs import read_pairs
from coalign.pipeline import align
from common import DATA, print_table, seconds
from scipy import fft, ndimage
from skimage.registration import phase_cross_correlation

SIDE = 256
LENS = 0.8  # Pixels of Gaussian blur: optics that do not alias.
FAMILIES: tuple[TransformName, ...] = ("translation", "similarity", "affine")
RANDOM = np.random.default_rng(2025)
PAIRS = DATA / "pairs" / "train" / "pairs.csv"
SENSORS: dict[str, Callable[[Grey], Grey]] = {
    "reversed": lambda image: 255 - image,
    "folded": lambda image: 2 * abs(image - np.median(image)),
    "blurred by 1.5 px": lambda image: cv2.GaussianBlur(image, (0, 0), 1.5),
    "speckle, 8 looks": lambda image: image * RANDOM.standard_gamma(8, image.shape, np.float32) / 8,
}


class Scene:
    """An image as a band-limited function, so that any view of it is exact."""

    def __init__(self, image: Grey, blur: float) -> None:
        top, left = (max(0, (size - 400) // 2) for size in image.shape)
        part = ndimage.gaussian_filter(image[top : top + 400, left : left + 400], blur)
        self.origin = (np.array(part.shape[::-1]) - SIDE) // 2
        self.spline = ndimage.spline_filter(
            9 * fft.idctn(fft.dctn(part), s=3 * np.array(part.shape)), mode="reflect"
        )
        self.fixed = self.view(np.eye(3))

    def view(self, matrix: Matrix) -> Grey:
        places = 3 * (map_points(matrix, np.indices((SIDE, SIDE))[::-1].transpose(1, 2, 0)) + self.origin) + 1
        return ndimage.map_coordinates(
            self.spline, places.transpose(2, 0, 1)[::-1], np.float32, prefilter=False, mode="reflect"
        )


class Case(NamedTuple):
    moving: Grey
    fixed: Grey
    truth: Matrix
    points: Floats  # A lattice over the overlap.
    bound: float  # On the mean squared error there, for unit noise in both images.

    def misses(self, matrix: Matrix) -> Floats:
        return map_points(matrix, self.points) - map_points(self.truth, self.points)


@cache
def scenes(blur: float) -> list[Scene]:
    """The last fixed image of each group that is large enough."""
    images = (load_grey(pair.fixed) for pair in {pair.group: pair for pair in read_pairs(PAIRS)}.values())
    return [Scene(image, blur) for image in images if min(image.shape) >= SIDE]


@cache
def cases(transform: TransformName, blur: float) -> list[Case]:
    made = []
    for scene in 3 * scenes(blur):
        linear, centre = np.eye(2), np.full(2, (SIDE - 1) / 2)
        if transform != "translation":
            linear = cv2.getRotationMatrix2D((0, 0), RANDOM.uniform(0, 360), RANDOM.uniform(0.9, 1.1))[:, :2]
        if transform == "affine":
            linear = linear @ (np.eye(2) + RANDOM.uniform(-0.02, 0.02, (2, 2)))
        truth = as_matrix(np.column_stack([linear, centre - linear @ centre + RANDOM.uniform(-6, 6, 2)]))
        points = Window(16, 16, SIDE - 32, SIDE - 32).lattice(8)
        points = points[Window(0, 0, SIDE, SIDE).holds(map_points(truth, points))]
        errors = bounds.from_image(scene.fixed, transform, known=False, parameters=truth).error_at(points)
        made.append(Case(scene.view(truth), scene.fixed, truth, points, float(np.mean(errors**2))))
    return made


def noisy(image: Grey, sigma: float) -> Grey:
    return image + sigma * RANDOM.standard_normal(image.shape, np.float32)


def ecc(moving: Grey, fixed: Grey, truth: Matrix, transform: TransformName, smoothing: int) -> Matrix:
    """Started at the truth and run to convergence. It has no similarity."""
    motion = cv2.MOTION_TRANSLATION if transform == "translation" else cv2.MOTION_AFFINE
    stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-7
    with suppress(cv2.error):
        return as_matrix(
            cv2.findTransformECC(moving, fixed, np.float32(truth[:2]), motion, stop, None, smoothing)[1]
        )
    return np.full((3, 3), np.nan)


def correlations(moving: Grey, fixed: Grey) -> list[Matrix]:
    """scikit-image's, to a two-hundredth of a pixel, with each of its two normalisations."""
    shifts = (
        phase_cross_correlation(fixed, moving, upsample_factor=200, normalization=kind)[0]
        for kind in ("phase", None)
    )
    return [as_matrix([[1, 0, x], [0, 1, y]]) for y, x in shifts]


def trials(
    transform: TransformName,
    blur: float,
    sigma: float,
    repeats: int,
    sensor: Callable[[Grey], Grey] = np.asarray,
) -> tuple[str, str, Floats]:
    """The trials accepted, the share of their points in the ellipse, and their squared errors and bounds."""
    inside, squares = [], []
    for case in repeats * cases(transform, blur):
        result = align(
            noisy(sensor(case.moving), sigma), noisy(case.fixed, sigma), transform=transform, threads=1
        )
        if result.ok:
            miss, precision = case.misses(result.matrix), np.linalg.inv(result.covariance_at(case.points))
            inside.append(np.mean(np.einsum("ni,nij,nj->n", miss, precision, miss) < 5.991))
            squares.append([2 * np.mean(miss**2), case.bound * sigma**2])
    return (
        f"{len(inside)} of {repeats * len(cases(transform, blur))}",
        f"{np.mean(inside):.1%}",
        np.array(squares).T,
    )


def peers(transform: TransformName, blur: float, sigma: float) -> list[str]:
    """Their errors over the bound: each with the better of its two usual settings."""
    if transform == "similarity":
        return ["", ""]
    ratios = []
    for case in cases(transform, blur):
        pair = noisy(case.moving, sigma), noisy(case.fixed, sigma)
        found = [ecc(*pair, case.truth, transform, smoothing) for smoothing in (1, 5)]
        found += correlations(*pair) if transform == "translation" else []
        ratios.append([2 * np.mean(case.misses(matrix) ** 2) / (case.bound * sigma**2) for matrix in found])
    errors = np.sqrt(np.nanmean(ratios, axis=0))
    return [f"{errors[:2].min():.2f}", f"{errors[2:].min():.1f}" if transform == "translation" else ""]


def alike_sensors() -> Iterator[list[object]]:
    for blur, sigmas in [(LENS, (2, 5, 15)), (0, (2, 8))]:
        for transform, sigma in itertools.product(FAMILIES, sigmas):
            accepted, inside, (squares, least) = trials(transform, blur, sigma, 4 if blur else 2)
            ours = f"{np.sqrt(np.median(squares)):.4f}", f"{np.sqrt(np.mean(squares / least)):.2f}"
            yield [
                "through a lens" if blur else "as stored",
                transform,
                sigma,
                accepted,
                inside,
                *ours,
                *peers(transform, blur, sigma),
            ]


def unlike_sensors() -> Iterator[list[object]]:
    for (name, sensor), transform in itertools.product(SENSORS.items(), FAMILIES):
        accepted, inside, (squares, _) = trials(transform, LENS, 4, 2, sensor)
        yield [name, transform, accepted, inside, f"{np.sqrt(np.median(squares)):.3f}"]


def bias() -> Iterator[list[object]]:
    for blur in (LENS, 0):
        misses = []
        for scene, fraction in itertools.product(scenes(blur), np.arange(1, 10, 2) / 10):
            truth = as_matrix([[1, 0, 3 + fraction], [0, 1, -2.1 + fraction]])
            pair = scene.view(truth), scene.fixed
            found = (
                align(*pair, transform="translation", threads=1).matrix,
                ecc(*pair, truth, "translation", 5),
                *correlations(*pair),
            )
            misses.append([np.abs(matrix - truth).max() for matrix in found])
        ours, by_ecc, *by_correlation = np.nanmax(misses, axis=0)
        worst = ours, by_ecc, min(by_correlation)
        yield ["through a lens" if blur else "as stored", *(f"{each:.4f}" for each in worst)]


def fits(count: int = 300) -> Iterator[list[object]]:
    for transform in TRANSFORMS:
        row: list[object] = [transform]
        for axes, known in itertools.product((2, 3), (True, False)):
            if transform == "projective" and axes == 3:
                row.append("")
                continue
            points, sigma = RANDOM.uniform(0, 100, (30, axes)), [0.5, 1, 0.7][:axes]
            exact = bounds.estimate(
                points, 1.2 * points[:, ::-1] * np.resize([-1, 1, 1], axes) + 5, transform
            )
            fixed = exact.map_points(points)
            bound = bounds.from_points(points, transform, sigma, known, parameters=exact.parameters)
            pairs = (
                (points if known else RANDOM.normal(points, sigma), RANDOM.normal(fixed, sigma))
                for _ in range(count)
            )
            misses = (
                np.array([bounds.estimate(*pair, transform, sigma, known).parameters for pair in pairs])
                - exact.parameters
            )
            ratio = np.mean(misses @ bound.information * misses)
            row.append(f"{ratio:.2f} ± {np.sqrt(2 / misses.size):.2f}")
        yield row


def costs() -> Iterator[list[object]]:
    for shape in [(4096, 4096), (256, 256, 256)]:
        image = RANDOM.standard_normal(shape, np.float32)
        time = seconds(partial(bounds.from_image, image), 1)
        tracemalloc.start()
        bounds.from_image(image)
        memory = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield [
            f"`from_image`, affine, {shape}",
            f"{time:.2f} s, and {memory / 1e6:.0f} MB beside the image's {image.nbytes / 1e6:.0f} MB",
        ]
    real = [(load_grey(pair.moving), load_grey(pair.fixed)) for pair in read_pairs(PAIRS)[::8]]
    alike = [(noisy(case.moving, 5), noisy(case.fixed, 5)) for case in cases("affine", LENS)]
    for name, pairs in [("real pairs across sensors", real), ("alike sensors", alike)]:
        times = []
        for pair in pairs:
            if (result := align(*pair, threads=1)).ok:
                start = np.array(result.matrix) + np.array([[0, 0, 0.1], [0, 0, 0.1], [0, 0, 0]])
                times.append(
                    [
                        seconds(partial(align, *pair, threads=1), 1),
                        seconds(partial(refine, *pair, start, "affine", 1), 1),
                    ]
                )
        whole, last = np.median(times, axis=0)
        yield [
            f"The last step, {name}",
            f"{last * 1e3:.1f} of {whole * 1e3:.1f} ms: {last / (whole - last):.0%} more",
        ]


if __name__ == "__main__":
    over_bound = ["coalign / bound", "ECC / bound", "phase correlation / bound"]
    print_table(
        ["Scenes", "Transform", "Noise", "Accepted", "In the 95 % ellipse", "Median error (px)", *over_bound],
        alike_sensors(),
    )
    print_table(
        ["Moving sensor", "Transform", "Accepted", "In the 95 % ellipse", "Median error (px)"],
        unlike_sensors(),
    )
    print_table(["Worst bias (px)", "coalign", "ECC", "phase correlation"], bias())
    print_table(
        ["Variance of `estimate` / bound", "2-D, known", "2-D, unknown", "3-D, known", "3-D, unknown"], fits()
    )
    print_table(["Cost", "Measured"], costs())

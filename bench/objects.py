"""Locating objects, beside elastix, normalised mutual information, SIFT and centring.

--paper adds the paper's own energy, which is slow. --fit repeats the regression behind the confidence.
"""

import sys
import time
from dataclasses import dataclass
from functools import cache, partial

import cv2
import numpy as np
import peers
import skimage.data
from coalign import AppearanceModel
from coalign.geometry import as_matrix, map_points
from common import DATA, print_table
from scipy.optimize import minimize

CLASSES = ("brain", "kidney", "lung", "starfish", "zebra")
BORDERS = (cv2.BORDER_CONSTANT, cv2.BORDER_REPLICATE, cv2.BORDER_REFLECT)
WELL_PLACED = 0.5


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: np.ndarray
    mask: np.ndarray
    moved_by: np.ndarray | None = None


@cache
def pictures(name):
    return [
        Picture(cv2.imread(str(path), 0), cv2.imread(str(path.with_name(f"{path.stem}-mask.png")), 0) > 0)
        for path in sorted((DATA / "objects" / name).glob("??.*"))
    ]


@cache
def model_of(prototype, energy="contrast"):
    return AppearanceModel.learn(prototype.pixels, prototype.mask, energy=energy)


def locate(prototype, image, energy="contrast"):
    return model_of(prototype, energy).locate(image.pixels, threads=1, check=False)


def carry(mask, matrix, shape):
    return cv2.warpAffine(np.uint8(mask), matrix[:2], shape[::-1], flags=cv2.INTER_NEAREST) > 0


def disturbed(picture, random, degrees=15):
    """Turned, rescaled by up to 15 %, shifted by up to 6 % of the frame, and given another gamma."""
    size = np.array(picture.mask.shape[::-1])
    matrix = cv2.getRotationMatrix2D(size / 2, random.uniform(-degrees, degrees), random.uniform(0.85, 1.15))
    matrix[:, 2] += random.uniform(-0.06, 0.06, 2) * size
    toned = np.uint8(np.rint(255 * (picture.pixels / 255) ** np.exp(random.uniform(-0.55, 0.55))))
    pixels = cv2.warpAffine(toned, matrix, size, borderMode=int(random.choice(BORDERS)))
    return Picture(pixels, carry(picture.mask, matrix, pixels.shape), as_matrix(matrix))


def overlap(prototype, image, matrix):
    """Intersection over union on the image; 0 for a method that gave up."""
    if matrix is None or abs(np.linalg.det(matrix)) < 1e-9:
        return 0.0
    carried = carry(prototype.mask, np.linalg.inv(matrix), image.mask.shape)
    return np.count_nonzero(carried & image.mask) / np.count_nonzero(carried | image.mask)


def centring(prototype, image):
    y, x = np.subtract(prototype.mask.shape, image.mask.shape) / 2
    return as_matrix([[1, 0, x], [0, 1, y]])


def ceiling(prototype, image):
    """The best affine map that a search on the true masks finds."""
    small = [Picture(None, picture.mask[::3, ::3]) for picture in (prototype, image)]
    to, start = (np.argwhere(picture.mask).mean(axis=0)[::-1] for picture in small)
    scale = np.sqrt(small[0].mask.sum() / small[1].mask.sum())

    def matrix_of(values):
        linear = scale * values[:4].reshape(2, 2)
        return as_matrix(np.column_stack([linear, to + 20 * values[4:] - linear @ start]))

    def loss(values):
        return -overlap(*small, matrix_of(values))

    turns = [
        np.array([np.cos(a), -np.sin(a), np.sin(a), np.cos(a), 0, 0]) for a in np.radians(range(0, 360, 10))
    ]
    fits = [
        minimize(
            loss,
            turn,
            method="Nelder-Mead",
            options={"initial_simplex": turn + 0.15 * np.eye(7, 6), "maxfev": 400},
        )
        for turn in sorted(turns, key=loss)[:4]
    ]
    return np.diag([3, 3, 1]) @ matrix_of(min(fits, key=lambda fit: fit.fun).x) @ np.diag([1 / 3, 1 / 3, 1])


def by_elastix(prototype, image, **options):
    return peers.elastix(image.pixels, prototype.pixels, centring(prototype, image), **options)


METHODS = {
    "ceiling": ceiling,
    "coalign": lambda prototype, image: locate(prototype, image).matrix,
    "elastix": by_elastix,
    "NMI": partial(by_elastix, metric="NormalizedMutualInformation"),
    "SIFT": lambda prototype, image: peers.sift_magsac(image.pixels, prototype.pixels),
    "centring": centring,
}


def other_individuals(name, random, first=0):
    prototype = pictures(name)[first]
    return [(prototype, disturbed(other, random)) for other in pictures(name) if other is not prototype]


def other_classes(name, random, first=0, every=1):
    others = [other for kind in CLASSES if kind != name for other in pictures(kind)]
    return [(pictures(name)[first], disturbed(other, random)) for other in others[first % every :: every]]


@cache
def textures():
    return skimage.data.brick(), skimage.data.grass(), skimage.data.gravel()


def textured(random, count=12):
    """The classes' shapes, cut from one texture and laid on another, twice and from other pixels."""
    for index in range(count):
        inner, outer = textures()[index % 3], textures()[(index + 1 + index // 3 % 2) % 3]
        shape = pictures(CLASSES[index % 5])[index // 5].mask
        scale = random.uniform(90, 110) / np.sqrt(shape.sum())
        centre = np.argwhere(shape).mean(axis=0)[::-1]
        mask = carry(shape, np.column_stack([scale * np.eye(2), 128 - scale * centre]), (256, 256))
        first, second = (
            Picture(np.where(mask, inner[part], outer[part]), mask)
            for part in (np.s_[:256, :256], np.s_[256:, 256:])
        )
        yield first, disturbed(second, random)


def bare_grounds(random):
    """Each texture with no object on it, the prototype's own among them."""
    for prototype, _ in textured(random):
        for texture in textures():
            yield prototype, disturbed(Picture(texture[200:500, 150:500], np.zeros((300, 350), bool)), random)


def compare(groups, methods):
    rows, times = {}, dict.fromkeys(methods, 0.0)
    for group, cases in groups.items():
        rows[group] = []
        for name, method in methods.items():
            start = time.process_time()
            matrices = [method(*case) for case in cases]
            times[name] += time.process_time() - start
            rows[group].append(
                np.mean([overlap(*case, matrix) for case, matrix in zip(cases, matrices, strict=True)])
            )
    rows["mean of the classes"] = np.mean([rows[name] for name in CLASSES], axis=0)
    count = sum(map(len, groups.values()))
    order = (*CLASSES, "mean of the classes", "same texture, other pixels")
    table = [[group, *(f"{value:.2f}" for value in rows[group])] for group in order]
    print_table(
        ["Overlap", *methods],
        [*table, ["ms an image", "", *(f"{1000 * times[name] / count:.0f}" for name in list(methods)[1:])]],
    )


def same_individuals(random):
    errors, accepted = [], []
    for prototype in (picture for name in CLASSES for picture in pictures(name)):
        # A margin keeps the object in the frame at any rotation.
        image = disturbed(Picture(np.pad(prototype.pixels, 80), np.pad(prototype.mask, 80)), random, 180)
        found = locate(prototype, image)
        points = np.argwhere(prototype.mask)[::10, ::-1]
        misses = map_points(found.matrix @ image.moved_by, points + 80) - points
        errors.append(np.sqrt(np.mean(np.sum(misses**2, axis=1))))
        accepted.append(found.ok)
    row = [
        len(errors),
        f"{np.mean(np.less(errors, 1)):.0%}",
        f"{np.median(errors):.3f}",
        f"{np.mean(accepted):.0%}",
    ]
    print_table(["Same individuals, any rotation", "Within 1 px", "Median, px", "Accepted"], [row])


def refusals(groups, random):
    rows = []
    for name in CLASSES:
        found = [(case, locate(*case)) for case in groups[name]]
        outcomes = [(overlap(*case, each.matrix) > WELL_PLACED, each.ok) for case, each in found]
        flags = (
            [not locate(*case).ok for case in other_classes(name, random)],
            [ok for placed, ok in outcomes if placed],
            [ok for placed, ok in outcomes if not placed],
        )
        rows.append([(sum(each), len(each)) for each in flags])
    cells = [[f"{count} of {total}" for count, total in row] for row in (*rows, np.sum(rows, axis=0))]
    headings = ["Prototype", "Other classes refused", "Well placed, accepted", "Misplaced, accepted"]
    print_table(headings, [[name, *row] for name, row in zip((*CLASSES, "all"), cells, strict=True)])


def fit(random):
    """Print the terms of cpp/src/gibbs/verdict.cpp, and how they do on a class left out of the fit."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    cases = [("texture", True, case) for case in textured(random, 24)]
    cases += [("texture", False, case) for case in bare_grounds(random)]
    for name in CLASSES:
        for first in range(len(pictures(name))):
            cases += [(name, True, case) for case in other_individuals(name, random, first)]
            cases += [(name, False, case) for case in other_classes(name, random, first, every=4)]
    rows = []
    for name, present, (prototype, image) in cases:
        found = model_of(prototype)._core.locate(image.pixels, 1)
        if not found.identical:
            rows.append(
                (
                    name,
                    present,
                    present and overlap(prototype, image, found.matrix) > WELL_PLACED,
                    found.evidence,
                )
            )
    names, present, right, evidence = map(np.array, zip(*rows, strict=True))

    def fitted(chosen):
        return make_pipeline(StandardScaler(), LogisticRegression()).fit(evidence[chosen], right[chosen])

    whole, usual = fitted(np.s_[:]), evidence[right].mean(axis=0)
    print("Odds", whole.decision_function([usual]).round(2), "\n")
    print_table(["Weight", "Usual"], np.column_stack([whole[1].coef_[0] / whole[0].scale_, usual]).round(2))
    accepted = np.zeros(len(names), bool)
    for name in set(names):
        accepted[names == name] = fitted(names != name).predict(evidence[names == name])
    shares = [
        f"{each.mean():.1%} of {len(each)}" for each in (~accepted[~present], accepted[right], right[present])
    ]
    print_table(["Left out: other classes refused", "Well placed, accepted", "Well placed"], [shares])


def main():
    if "--fit" in sys.argv:
        fit(np.random.default_rng(1))
        return
    random = np.random.default_rng(0)
    groups = {name: other_individuals(name, random) for name in CLASSES}
    groups["same texture, other pixels"] = list(textured(random))
    by_elastix(*groups["brain"][0])  # loads ITK, which is not to be timed
    paper = {"paper's energy": lambda *case: locate(*case, "paper").matrix} if "--paper" in sys.argv else {}
    compare(groups, METHODS | paper)
    same_individuals(random)
    refusals(groups, random)


if __name__ == "__main__":
    main()

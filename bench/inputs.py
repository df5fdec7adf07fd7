"""Drawn inputs of any size, with known answers. Nothing in coalign was tuned to them."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import coalign
import cv2
import numpy as np
from coalign._types import Matrix
from coalign.io.pairs import matrix_columns
from coalign.io.tables import write_table
from peers import Bytes

FIRST_SEED = 7000  # the tests and the docs draw other places


class Drawn(NamedTuple):
    """A thermal image, a grey photograph, and the matrix from the first to the second."""

    moving: Bytes
    fixed: Bytes
    matrix: Matrix


def photograph(side: int, place: int = 0) -> Bytes:
    """In colour."""
    return coalign.demo.scene(FIRST_SEED + place, size=side, scale=10).fixed


def drawn_pair(side: int, place: int = 0) -> Drawn:
    """At an angle and a scale that each place has for itself."""
    turn, zoom = np.random.default_rng(FIRST_SEED + place).uniform([-180, 0.8], [180, 1.25])
    scene = coalign.demo.scene(FIRST_SEED + place, size=side, rotation=turn, scale=zoom)
    return Drawn(scene.moving, cv2.cvtColor(scene.fixed, cv2.COLOR_RGB2GRAY), scene.matrix)


def saved(path: Path, pixels: Bytes) -> Path:
    """Write an image as OpenCV does."""
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), pixels)
    return path


def drawn_table(folder: Path, count: int, side: int, places: int) -> Path:
    """Write a table of `count` pairs of JPEG files, with their truth; it repeats after `places`."""
    rows = []
    for place in range(min(count, places)):
        moving, fixed, matrix = drawn_pair(side, place)
        files = saved(folder / f"moving-{place}.jpg", moving), saved(folder / f"fixed-{place}.jpg", fixed)
        rows.append([*(file.name for file in files), *matrix.ravel().tolist()])
    headings = ["moving", "fixed", *matrix_columns("a")]
    write_table(folder / "pairs.csv", headings, (rows[index % places] for index in range(count)))
    return folder / "pairs.csv"


def shaken_frames(count: int, side: int, reach: int = 40) -> Iterator[Bytes]:
    """Noisy views of one photograph, shifted by up to `reach` pixels."""
    rng = np.random.default_rng(FIRST_SEED)
    scene = drawn_pair(side + reach + 1).fixed
    for x, y in rng.uniform(0, reach, (count, 2)):
        view = cv2.warpAffine(scene, np.array([[1, 0, -x], [0, 1, -y]]), (side, side))
        yield np.uint8(np.clip(np.rint(rng.normal(view, 2)), 0, 255))


def striped_object(side: int, place: int) -> tuple[Bytes, Bytes]:
    """A striped animal on a photograph, and its mask. Each place has other stripes and another pose."""
    rng = np.random.default_rng(FIRST_SEED + place)
    y, x = np.indices((side, side)) / side - rng.uniform(0.42, 0.58, (2, 1, 1))
    along = (x + 1j * y) * np.exp(1j * rng.uniform(-0.25, 0.25))
    mask = (np.hypot(along.real / 0.27, along.imag / 0.14) < 1) | (abs(along - 0.25 + 0.13j) < 0.08)
    waves = cv2.resize(rng.normal(0, 1.5, (12, 12)), (side, side), interpolation=cv2.INTER_CUBIC)
    stripes = 128 + 90 * np.tanh(2 * np.sin(150 * along.real + waves))
    return np.uint8(np.where(mask, stripes, drawn_pair(side, place).fixed)), np.uint8(255 * mask)

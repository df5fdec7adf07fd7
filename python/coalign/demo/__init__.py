"""Drawn pairs from two sensors and drawn flights, with known answers, to try coalign on."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from coalign._types import FilePath, Matrix
from coalign.arguments import whole_number
from coalign.demo.flight import Flight
from coalign.demo.landscape import SIDE, draw_landscape
from coalign.geometry import as_matrix, zoom_by
from coalign.io.atomic import replacing
from coalign.io.pairs import matrix_columns
from coalign.io.tables import Cell, write_table

__all__ = ["Flight", "Scene", "scene", "write_pairs"]


@dataclass(frozen=True, eq=False)
class Scene:
    """Two views of one place.

    Attributes
    ----------
    moving : ndarray of uint8, shape (rows, columns)
        A thermal image.
    fixed : ndarray of uint8, shape (rows, columns, 3)
        A colour photograph, in RGB order.
    matrix : ndarray, shape (3, 3)
        The truth, from moving pixels to fixed pixels.
    """

    moving: NDArray[np.uint8]
    fixed: NDArray[np.uint8]
    matrix: Matrix


def scene(seed: int = 0, *, size: int = 512, rotation: float = 35, scale: float = 1.2) -> Scene:
    """Draw an aerial photograph, and a thermal image of part of it.

    Parameters
    ----------
    seed : int
        Each seed is another place.
    size : int
        The photograph's side, in pixels.
    rotation : float
        From the thermal image to the photograph, in degrees clockwise.
    scale : float
        The side of a thermal pixel, in pixels of the photograph.

    Examples
    --------
    >>> coalign.demo.scene().fixed.shape
    (512, 512, 3)
    """
    if not (32 <= whole_number(size, "the size") <= 8192 and 0.1 <= scale <= 10):
        raise ValueError("a scene's size lies between 32 and 8192, and its scale between 0.1 and 10")
    rng = np.random.default_rng(seed)
    colour, heat = draw_landscape(rng)
    shape = np.rint(np.array([0.68, 0.54]) * size / scale).astype(int)  # columns, rows
    matrix = as_matrix(cv2.getRotationMatrix2D((0, 0), -rotation, scale))
    matrix[:2, 2] = size * (0.5 + rng.uniform(-0.06, 0.06, 2)) - matrix[:2, :2] @ (shape - 1) / 2

    shrink = SIDE / size
    thermal = cv2.warpAffine(
        cv2.GaussianBlur(heat, (0, 0), max(0.6 * scale * shrink, 0.5)),
        (zoom_by(shrink, shrink) @ matrix)[:2],
        shape.tolist(),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REFLECT,
    )
    photo = cv2.resize(colour, (size, size), interpolation=cv2.INTER_AREA if shrink > 1 else cv2.INTER_LINEAR)
    moving, fixed = (
        np.clip(np.rint(image + rng.normal(0, noise, image.shape)), 0, 255).astype(np.uint8)
        for image, noise in ((thermal, 4), (photo, 1.5))
    )
    return Scene(moving, fixed, matrix)


def write_pairs(folder: FilePath, count: int = 6) -> Path:
    """Write drawn pairs at many angles and scales, with their tables `pairs.csv` and `unrelated.csv`.

    Parameters
    ----------
    folder : path
        Made if need be; no file in it is overwritten.
    count : int

    Returns
    -------
    Path
        Of `pairs.csv`.
    """
    folder, count = Path(folder), whole_number(count, "the count")
    folder.mkdir(parents=True, exist_ok=True)
    names = [(f"thermal-{seed}.png", f"photo-{seed}.png") for seed in range(count)]
    for name in ("pairs.csv", "unrelated.csv", *(name for pair in names for name in pair)):
        if (folder / name).exists():
            raise FileExistsError(f"{folder / name} exists already; choose an empty folder")
    rows: list[list[Cell]] = []
    for seed, pair in enumerate(names):
        turn, zoom = np.random.default_rng(seed).uniform([-180, 0.8], [180, 1.4])
        drawn = scene(seed, size=384, rotation=turn, scale=zoom)
        for name, image in zip(pair, (drawn.moving, drawn.fixed[..., ::-1]), strict=True):
            with replacing(folder / name) as scratch:
                scratch.write_bytes(cv2.imencode(".png", image)[1].tobytes())
        rows.append([*pair, *drawn.matrix[:2].ravel().tolist(), "thermal-photo", 3])
    write_table(
        folder / "pairs.csv", ["moving", "fixed", *matrix_columns("a")[:6], "group", "tolerance"], rows
    )
    unrelated = [(names[seed - 1][0], names[seed][1]) for seed in range(1, count)]
    write_table(folder / "unrelated.csv", ["moving", "fixed"], unrelated)
    return folder / "pairs.csv"

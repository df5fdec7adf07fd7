"""Overlays to learn from: true poses, and the false ones that the core's own search finds most convincing."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from coalign._core import network
from coalign._core import pipeline as core
from coalign._types import Floats, Grey, Matrix
from coalign.geometry import invert, map_points, scale_at
from coalign.members.views import shrunk
from coalign.pipeline import options_for
from coalign.training.records import MATRIX_SIZE
from coalign.training.rewarp import about
from numpy.random import Generator
from numpy.typing import NDArray
from sensors import retouched, smooth_noise, through_another_sensor, with_wider_gaps
from sources import Source, chances_of

SIDE = 168  # of an example, in pixels
_LARGEST = 300  # the side of a square with as many pixels
_PROPOSERS = {"orientation": 0.72, "orientation-fine": 0.18, "orientation-wide": 0.1}
_SIMULATED = 0.2  # the share of a pair's cases that are two views of one of its images
_VIEWS_OF_TRUTH = 3
_BEND = 2.5  # pixels
# Distances from the truth, as shares of the moving image's side.
_SAME_POSE = 0.015
_FALSE_POSE = 0.035
_OVERLAP_AFTER_ALL = 8  # evidence: neighbouring tiles do overlap


@dataclass(frozen=True, eq=False)
class Example:
    """Two images laid on one grid by a pose."""

    pixels: NDArray[np.float16]
    """Of shape (2, SIDE, SIDE)."""
    true: bool
    evidence: float


def examples_from(sources: Sequence[Source], cases: int, random: Generator) -> Iterator[Example]:
    """Make up so many searches, half of them between unrelated images."""
    options = options_for("affine", None, lambda *_: [], threads=1)
    for index in random.choice(len(sources), cases, p=chances_of(sources)):
        source = sources[index]
        others = [other for other in sources if other.group == source.group and other is not source]
        related = not others or random.random() < 0.5
        moving, fixed, truth = _case(source, source if related else random.choice(others), random)
        proposer = random.choice(list(_PROPOSERS), p=list(_PROPOSERS.values()))
        try:
            (rows,) = core.survey(moving, fixed, [proposer], options).rows()
        except ValueError:  # a simulated sensor saw nothing
            continue
        for row in rows:
            pose, evidence = row[:MATRIX_SIZE].reshape(3, 3), row[MATRIX_SIZE]
            miss = math.inf if truth is None else _distance(pose, truth, moving)
            if miss < _SAME_POSE:
                truth = pose
            elif miss > _FALSE_POSE and evidence < _OVERLAP_AFTER_ALL:
                yield Example(_overlay(moving, fixed, pose, random), False, evidence)
        if truth is not None:
            for _ in range(_VIEWS_OF_TRUTH):
                yield Example(_overlay(moving, fixed, truth, random), True, math.nan)


def _extent(image: Grey) -> Floats:
    return np.array(image.shape[::-1], np.float64)


def _case(first: Source, second: Source, random: Generator) -> tuple[Grey, Grey, Matrix | None]:
    simulated = first.single or random.random() < _SIMULATED
    role = int(random.integers(2))
    moving, from_moving = _part(
        first.images[role if simulated else 0], random.choice([0.55, 0.9, 0.9]), random
    )
    fixed, from_fixed = _part(second.images[role if simulated else 1], 0.9, random)
    if simulated:
        turn = about(_extent(moving) / 2, _extent(moving) / 2, random.uniform(0, 360), 1)
        moving = cv2.warpAffine(moving, turn[:2], moving.shape[::-1], borderValue=math.nan)
        moving, from_moving = with_wider_gaps(moving, random), turn @ from_moving
        if random.random() < 0.85:
            moving = through_another_sensor(moving, random)
    moving, fixed = retouched(moving, random), retouched(fixed, random)
    if first is not second:
        return np.ascontiguousarray(moving[:, :: random.choice([-1, 1])]), fixed, None
    return moving, fixed, from_fixed @ (np.eye(3) if simulated else first.truth) @ invert(from_moving)


def _part(image: Grey, least_share: float, random: Generator) -> tuple[Grey, Matrix]:
    size = (_extent(image) * random.uniform(least_share, 1)).astype(int)
    x, y = origin = (random.random(2) * (_extent(image) - size)).astype(int)
    factor = min(1, _LARGEST / math.sqrt(image.size)) * 2 ** random.uniform(-0.3, 0)
    part, zoom = shrunk(image[y : y + size[1], x : x + size[0]], factor)
    return part, zoom @ about(origin, np.zeros(2), 0, 1)


def _distance(pose: Matrix, truth: Matrix, moving: Grey) -> float:
    points = _extent(moving) * (np.array([[1, 1], [1, 3], [3, 1], [3, 3]]) / 4)
    misses = map_points(invert(truth) @ pose, points) - points
    return float(np.linalg.norm(misses, axis=1).mean() / math.sqrt(moving.size))


def _overlay(moving: Grey, fixed: Grey, pose: Matrix, random: Generator) -> NDArray[np.float16]:
    """At about the core's resolution, with both images turned, stretched and bent alike."""
    corners = map_points(pose, _extent(moving) * [[0, 0], [0, 1], [1, 0], [1, 1]])
    low, high = np.maximum(corners.min(axis=0), 0), np.minimum(corners.max(axis=0), _extent(fixed))
    side = math.sqrt(min(scale_at(pose, low) ** 2 * moving.size, max(100, np.prod(high - low))))
    scale = network.PIXELS_ACROSS * 2 ** random.uniform(-0.55, 0.25) / side
    origin, stretch = np.zeros(2), 2 ** random.uniform(-0.1, 0.1)
    grid = about(origin, np.full(2, SIDE / 2), random.uniform(0, 360), scale)
    grid = (
        grid @ np.diag([stretch, 1 / stretch, 1]) @ about((low + high) / 2, origin, random.uniform(0, 360), 1)
    )
    points = np.dstack(np.indices((SIDE, SIDE), np.float32)[::-1])
    points += _BEND * np.dstack([smooth_noise((SIDE, SIDE), 3, random) for _ in "xy"])
    views = []
    for image, onto_grid in ((moving, grid @ pose), (fixed, grid)):
        factor = scale_at(onto_grid, origin)
        small, zoom = shrunk(image, factor * 2 ** random.uniform(-0.25, 0.25))
        where = cv2.transform(points, (zoom @ invert(onto_grid))[:2])
        views.append(cv2.remap(small, where, None, cv2.INTER_LINEAR, borderValue=math.nan))
    return np.array(views, np.float16)

"""Pairs at a large zoom, a small overlap, a tilt or a small size, made from ordinary ones or drawn."""

import math
from typing import cast

import cv2
import numpy as np

from coalign._types import Floats, Grey, Matrix
from coalign.geometry import invert
from coalign.members.views import shrunk
from coalign.scoring import Truth

REWARPS = ("zoom in", "zoom out", "corner", "tilt", "small", "noise")

_LONGEST_SIDE = 640  # pixels
_SMALL_SIDES = (64, 160)
_LEAST_TOLERANCE = 2.0
_ONE_SENSOR = 0.6  # the share of pairs that are two views of the fixed image
_NOISE = 0.05  # of the image's standard deviation


def about(source: Floats, target: Floats, degrees: float, scale: float) -> Matrix:
    """The similarity that takes the point `source` to the point `target`."""
    cosine, sine = scale * math.cos(math.radians(degrees)), scale * math.sin(math.radians(degrees))
    linear = np.array([[cosine, -sine], [sine, cosine]])
    return np.vstack([np.column_stack([linear, target - linear @ source]), [0, 0, 1]])


def rewarped(
    name: str, moving: Grey, fixed: Grey, truth: Truth | None, random: np.random.Generator
) -> tuple[Grey, Grey, Truth | None]:
    """A new view of the moving or the fixed image, the fixed image or a part of it, and the truth."""
    if name == "noise":
        return _noise(truth is not None, random)
    pose: Matrix = np.eye(3)
    if truth is not None:
        one_sensor = name != "small" and random.random() < _ONE_SENSOR
        moving, pose = (fixed, pose) if one_sensor else (moving, truth.matrix)
    tolerance = truth.tolerance_for(fixed.shape) if truth else 0.0
    if name == "small":
        side = int(random.integers(*_SMALL_SIDES))
        (moving, from_moving), (fixed, from_fixed) = (shrunk(i, side / max(i.shape)) for i in (moving, fixed))
        tolerance = max(_LEAST_TOLERANCE, tolerance * from_fixed[0, 0])
        pose = np.asarray(from_fixed @ pose @ invert(from_moving))
        return moving, fixed, Truth(pose, tolerance) if truth else None
    moving, from_moving = shrunk(moving, _LONGEST_SIDE / max(moving.shape))
    pose = pose @ invert(from_moving)

    extent, side = np.array(moving.shape[::-1], np.float64), min(moving.shape)
    centre, enlarged, perspective = extent / 2, 1.0, np.eye(3)
    if name == "corner":
        width, centre = 0.6 * side, 0.66 * extent
        fixed, origin = _part_towards(fixed, pose @ [*(0.34 * extent), 1], 0.64)
        pose = about(origin, np.zeros(2), 0, 1) @ pose
    elif name == "tilt":
        width, tilt = 0.7 * side, math.radians(random.uniform(20, 40))
        perspective = np.array([[1, 0, 0], [0, math.cos(tilt), 0], [0, math.sin(tilt) / side, 1]])
    else:
        zoom = 2 ** random.uniform(1, 2)
        width, enlarged = side / zoom, zoom ** random.uniform(0.3, 1)
        centre += random.uniform(-0.3, 0.3, 2) * (extent - width)

    pixels, origin = max(1, round(width * enlarged)), np.zeros(2)
    to_view = about(origin, np.full(2, pixels / 2), random.uniform(0, 360), enlarged) @ perspective
    to_view = to_view @ about(centre, origin, random.uniform(0, 360), 1)
    view = cast(Grey, cv2.warpPerspective(moving, to_view, (pixels, pixels), borderValue=math.nan))
    if np.isfinite(view).any():
        view += _NOISE * np.nanstd(view) * random.standard_normal(view.shape, np.float32)
    pose = pose @ invert(to_view)
    if name == "zoom out":
        view, fixed, pose = fixed, view, invert(pose)
        tolerance *= math.sqrt(abs(np.linalg.det(pose / pose[2, 2])))
    return view, fixed, Truth(pose / pose[2, 2], tolerance) if truth else None


def _noise(related: bool, random: np.random.Generator) -> tuple[Grey, Grey, Truth | None]:
    """Blurred noise, like speckle or tissue: it has detail everywhere, and so the best false matches."""
    side, blur = round(2 ** random.uniform(6.3, 8.3)), 2 ** random.uniform(0.5, 2.5)
    fixed, other = (
        cv2.GaussianBlur(random.standard_normal((side, side), np.float32), (0, 0), blur) for _ in "12"
    )
    size = round(side * random.uniform(0.7, 1))
    pose = about(np.full(2, size / 2), side * random.uniform(0.4, 0.6, 2), random.uniform(0, 360), 1)
    if related:
        other = other * random.uniform(0.5, 1.5) + fixed
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    moving = cv2.warpAffine(other, pose[:2], (size, size), flags=flags, borderMode=cv2.BORDER_REFLECT)
    return cast(Grey, moving), cast(Grey, fixed), Truth(pose) if related else None


def _part_towards(image: Grey, point: Floats, share: float) -> tuple[Grey, Floats]:
    """The window of this share of each side that is nearest to a homogeneous point, and its first pixel."""
    extent = np.array(image.shape[::-1])
    size = np.ceil(share * extent).astype(int)
    x, y = np.clip(point[:2] / point[2] - size / 2, 0, extent - size).astype(int)
    return np.ascontiguousarray(image[y : y + size[1], x : x + size[0]]), np.array([x, y], np.float64)

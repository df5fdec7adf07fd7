"""How the ground moves from one frame to another."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from coalign._types import Floats, Matrix
from coalign.geometry import depth_at, invert, map_points
from coalign.tracking import camera
from coalign.tracking.frames import Frame
from coalign.tracking.kalman import Factor

_CORNERS = 120
_FEWEST_POINTS = 15
_TOLERANCE = 0.006  # half widths of the frame, within which a point agrees with a fit
_PARALLAX = 0.08  # share of a movement that may be due to the height of what was followed


@dataclass(frozen=True, eq=False)
class Link:
    """Four points of the ground as two frames see them, in view coordinates."""

    matrix: Matrix
    """From the later frame to the earlier."""
    points: Floats
    """In the later frame."""
    noise: float

    @property
    def earlier(self) -> Floats:
        """The points in the earlier frame."""
        return map_points(self.matrix, self.points)

    @property
    def movement(self) -> float:
        """How far the points moved, at most."""
        return float(np.linalg.norm(self.earlier - self.points, axis=1).max())

    def reversed(self) -> "Link":
        """Swap the frames."""
        return Link(invert(self.matrix), self.earlier, self.noise)

    def factor(self) -> Factor:
        """Require that both cameras see the points at the same places."""
        earlier, rays = self.earlier, np.column_stack([self.points, np.ones(4)])
        shift = float(np.linalg.norm((earlier - self.points).mean(axis=0)))
        covariance = (self.noise + 0.2 * _PARALLAX * shift) ** 2 * np.eye(4) + (_PARALLAX * shift) ** 2
        whitener = np.linalg.inv(np.linalg.cholesky(covariance))

        def residual(before: Floats, now: Floats) -> Floats:
            seen = np.linalg.solve(camera.homography(before), camera.homography(now) @ rays.T)
            return ((seen[:, :2] / seen[:, 2:] - earlier.T) @ whitener.T).reshape(len(now), -1)

        return Factor("link", residual)


class Flow:
    """Follows the corners of a keyframe through the video frames after it."""

    def __init__(self, key: Frame) -> None:
        self._key = self._last = key
        self._starts: NDArray[Any] | None = None
        self._points: NDArray[Any] = np.empty((0, 2), dtype=np.float32)

    def follow(self, frame: Frame) -> Link | None:
        """Link the next frame to the keyframe; None once too few corners are left."""
        if self._starts is None:
            spacing = max(self._key.pixels.shape) / 25
            corners = cv2.goodFeaturesToTrack(self._key.bytes, _CORNERS, 0.01, spacing, blockSize=5)
            self._starts = self._points = self._points if corners is None else corners.reshape(-1, 2)
        if (
            len(self._points) < _FEWEST_POINTS
            or frame.is_blank
            or frame.pixels.shape != self._key.pixels.shape
        ):
            self._points = self._points[:0]
            return None
        moved, found, _ = cv2.calcOpticalFlowPyrLK(
            self._last.bytes, frame.bytes, self._points, self._points.copy(), winSize=(15, 15), maxLevel=3
        )
        kept = found.ravel() > 0
        self._starts, self._points, self._last = self._starts[kept], moved[kept], frame
        earlier, later = map_points(self._key.to_view, self._starts), map_points(frame.to_view, self._points)
        return _fit(earlier, later, least_share=0.4)


def link_by_features(earlier: Frame, later: Frame) -> Link | None:
    """Link two frames that may be far apart, and turned."""
    (points, descriptors), (later_points, later_descriptors) = _features(earlier), _features(later)
    if min(len(points), len(later_points)) < _FEWEST_POINTS:
        return None
    nearest = cv2.BFMatcher(cv2.NORM_L2).knnMatch(descriptors, later_descriptors, k=2)
    pairs = np.array(
        [(a.queryIdx, a.trainIdx) for a, b in nearest if a.distance < 0.75 * b.distance], dtype=int
    )
    pairs = pairs.reshape(-1, 2)
    return _fit(points[pairs[:, 0]], later_points[pairs[:, 1]], least_share=0.2)


@lru_cache(maxsize=2)
def _features(frame: Frame) -> tuple[Floats, NDArray[Any]]:
    # SIFT doubles an image before it starts, so half the size is enough.
    half = cv2.pyrDown(frame.bytes)
    found, descriptors = cv2.SIFT.create(1000, enable_precise_upscale=True).detectAndCompute(half, None)
    return map_points(frame.to_view, 2 * np.reshape([point.pt for point in found], (-1, 2))), descriptors


def _fit(earlier: Floats, later: Floats, least_share: float) -> Link | None:
    """Fit the motion of the lowest plane that many of the points lie on."""
    if len(later) < _FEWEST_POINTS:
        return None
    found, agree = cv2.findHomography(later, earlier, cv2.RANSAC, _TOLERANCE, maxIters=500)
    if found is None or agree.sum() < max(_FEWEST_POINTS, least_share * len(later)):
        return None
    matrix, used = _lowest_plane(np.asarray(found, dtype=np.float64), agree.ravel() > 0, earlier, later)
    middle, spread = later[used].mean(axis=0), later[used].std(axis=0)
    points = middle + camera.GAUSS_POINTS * np.sqrt(3) * spread
    zoom = np.linalg.det(matrix) / depth_at(matrix, points) ** 3
    if spread.min() < 0.04 or not ((zoom > 0.1) & (zoom < 10)).all():
        return None
    scatter = np.sqrt(np.mean((map_points(matrix, later[used]) - earlier[used]) ** 2))
    return Link(matrix, points, float(scatter + 0.05 * _TOLERANCE))


def _lowest_plane(
    matrix: Matrix, used: np.ndarray, earlier: Floats, later: Floats
) -> tuple[Matrix, np.ndarray]:
    """Roofs and trees pass faster than streets, so take the plane of the points that lag, if many do."""
    flow = (earlier - later)[used].mean(axis=0)
    shift = float(np.linalg.norm(flow))
    if shift < 4 * _TOLERANCE:
        return matrix, used
    misses = earlier - map_points(matrix, later)
    along, across = misses @ flow / shift, misses @ [-flow[1], flow[0]] / shift
    lagging = (along < -_TOLERANCE / 2) & (along > -shift / 2) & (abs(across) < _TOLERANCE - 0.3 * along)
    if lagging.sum() < max(_FEWEST_POINTS, 0.15 * len(later)):
        return matrix, used
    # A parallel plane moves the same way but for a shift.
    lag = np.median(misses[lagging], axis=0)
    on_it = np.linalg.norm(misses - lag, axis=1) < _TOLERANCE / 2
    if on_it.sum() < _FEWEST_POINTS:
        return matrix, used
    return np.array([[1, 0, lag[0]], [0, 1, lag[1]], [0, 0, 1]]) @ matrix, on_it

"""One frame against one window of the map."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from coalign._core.refine import covariance_at, refine
from coalign._types import Floats, Grey, Matrix
from coalign.arguments import thread_count
from coalign.ensemble import Ensemble
from coalign.geometry import Prior, map_points, zoom_by
from coalign.pipeline import align
from coalign.telemetry.attitude import turn
from coalign.tracking import camera
from coalign.tracking.frames import Frame
from coalign.tracking.ground import Ground
from coalign.tracking.kalman import Factor
from coalign.tracking.model import usual_roofs
from coalign.tracking.relief import USUAL_LEAN, Lean, depth_of_lowest, parallax

FEWEST_MAP_PIXELS = 24  # across a frame that can still be matched
_CLOSE_SIDE = 220  # pixels: the geometric mean of a frame's sides as it is compared
_WIDE_SIDE = 130  # the same, in a wide search
_THOROUGH_SIDE = 400
_LEAST_SIDE = 128
_MAP_ERROR = 0.6  # map pixels by which a map's content strays from its grid
_FLAT = 0.1  # pixels: a fit as good as this is of flat ground
_LOOSEST = 0.04  # share of a frame's side to within which a fit must fix it
_TWIST = np.array([1, -1, 1, -1])  # what perspective does to four corners, and an affine map cannot
_RELIEF = 5  # how many times its own error relief may move a corner of a fit, which sees only what agrees


@dataclass(frozen=True, eq=False)
class Search:
    """Where to look: a state, and the most that its view may be off by."""

    state: Floats
    shift: float
    """Metres."""
    rotation: float
    """Degrees."""
    scale: float
    thorough: bool = False
    """Whether to use finer pixels, and the ensemble's slower members too."""

    @property
    def is_wide(self) -> bool:
        """Whether what it finds needs a closer look."""
        return self.scale > 1.4 or self.rotation > 45 or self.shift > 1.5 * camera.width(self.state)


@dataclass(frozen=True, eq=False)
class Match:
    """Four points of a frame, and where the map has them."""

    points: Floats
    """In view coordinates."""
    places: Floats
    covariance: Floats
    """Of the flattened places."""
    bias: float
    """The deviation, in metres, of the error that the next matches share, which no filter removes."""
    lean: Floats
    confidence: float

    def factor(self) -> Factor:
        """Require that the camera sees the points at their places."""
        whitener = np.linalg.inv(np.linalg.cholesky(self.covariance))

        def residual(_: Floats, now: Floats) -> Floats:
            return (camera.on_map(now, self.points, self.lean) - self.places).reshape(
                len(now), -1
            ) @ whitener.T

        return Factor("match", residual, robust=False)

    def offset_from(self, state: Floats) -> Floats:
        """Give the metres from where a state has the points to where the map has them."""
        return np.asarray((self.places - camera.on_ground(state, self.points)).mean(axis=0))


@dataclass(frozen=True)
class MapMatcher:
    """Finds frames on one map."""

    ground: Ground
    ensemble: Ensemble
    threads: int | None
    lean: Lean = field(default_factory=Lean)

    def match(self, frame: Frame, search: Search, least_confidence: float) -> Match | None:
        """Lay the frame flat, as the search's camera sees it, and align it with the map around."""
        to_ground = camera.homography(search.state)
        footprint = map_points(to_ground, camera.near_points(to_ground, frame.geometry.half_height))
        side = math.sqrt(cv2.contourArea(cv2.convexHull((footprint - footprint[0]).astype(np.float32))))
        if side < FEWEST_MAP_PIXELS * self.ground.resolution or not camera.sees_ground(search.state):
            return None
        frame_resolution = camera.width(search.state) / frame.pixels.shape[1]
        pixels = _THOROUGH_SIDE if search.thorough else _WIDE_SIDE if search.is_wide else _CLOSE_SIDE
        wanted = max(side / pixels, frame_resolution)
        shrink = max(int(wanted / self.ground.resolution + 0.7), 1)
        resolution = shrink * self.ground.resolution
        radius = np.linalg.norm(footprint - footprint.mean(axis=0), axis=1).max()
        slack = radius * (search.scale - 1 + min(math.radians(search.rotation), 0.5))
        fixed, fixed_to_ground = self.ground.read(footprint, search.shift + slack, shrink)
        if min(fixed.shape) < FEWEST_MAP_PIXELS or not _has_detail(fixed):
            return None
        flat_resolution = max(min(resolution, side / _LEAST_SIDE), frame_resolution)
        flat, flat_to_ground = _flatten(frame, search.state, footprint, flat_resolution)
        if not _has_detail(flat):
            return None
        start = np.linalg.solve(fixed_to_ground, flat_to_ground)
        prior = Prior(start, search.shift / resolution, search.rotation, search.scale)
        found = align(
            flat,
            fixed,
            transform="affine",
            prior=prior,
            ensemble=self.ensemble,
            thorough=search.thorough,
            threads=self.threads,
        )
        if found.confidence < least_confidence:
            return None
        # An affine search is the surer; the perspective that is left over then tells the tilt.
        for transform in ("projective", "affine"):
            fit = refine(flat, fixed, found.matrix, transform, thread_count(self.threads))
            if fit.error * resolution < _LOOSEST * side:
                break
        else:
            return None
        shared = _overlap(fit.matrix, flat, fixed)
        if len(shared) < 4 or shared.std(axis=0).min() == 0:
            return None
        points = shared.mean(axis=0) + camera.GAUSS_POINTS * math.sqrt(3) * shared.std(axis=0)
        places = map_points(fixed_to_ground @ fit.matrix, points)
        stray, error = _MAP_ERROR * self.ground.resolution, fit.error * resolution
        covariance = _relief_covariance(places, stray, error)
        if transform == "affine":
            covariance += np.kron(np.outer(_TWIST, _TWIST), np.eye(2)) * (0.1 * side) ** 2
        to_metres = fixed_to_ground[:2, :2]
        for index, own in enumerate(covariance_at(fit.matrix, transform, fit.covariance, points)):
            covariance[2 * index : 2 * index + 2, 2 * index : 2 * index + 2] += (
                2 * to_metres @ own @ to_metres.T
            )
        bias = math.hypot(stray, min(USUAL_LEAN * usual_roofs(search.state), 2 * _RELIEF * error))
        in_view = map_points(camera.relative(to_ground, flat_to_ground), points)
        if not search.is_wide and fit.error > _FLAT and usual_roofs(search.state) > 2 * resolution:
            patches, shifts = parallax(flat, fixed, fit.matrix)
            starts, ends = map_points(fixed_to_ground @ fit.matrix, [patches, patches + shifts])
            state = camera.moved_onto(search.state, in_view, places)
            places = self._lowered(places, starts, ends - starts, state, 0.6 * resolution)
        return Match(in_view, places, covariance, bias, self.lean.value, found.confidence)

    def _lowered(
        self, places: Floats, patches: Floats, shifts: Floats, state: Floats, noise: float
    ) -> Floats:
        """Move a fit from the layer that most patches agree on to the lowest that many do."""
        nadir, height = state[camera.POSITION], math.exp(state[camera.HEIGHT.start])
        self.lean.observe(patches - nadir, shifts, height, noise)
        epipole = nadir + height * self.lean.value
        return places + depth_of_lowest(patches - epipole, shifts, noise) * (places - epipole)


def _relief_covariance(places: Floats, stray: float, error: float) -> Floats:
    """How far uneven ground bends a fit of this `error`: much in its shape, and little in its middle."""
    radius = float(np.linalg.norm(places - places.mean(axis=0))) / 2
    bend = np.clip(_RELIEF * error, 0.003 * radius, 0.04 * radius)
    return np.kron(stray**2 * np.eye(4) + bend**2 * (np.eye(4) - 0.2), np.eye(2))


def _has_detail(image: Grey) -> bool:
    sample = image[::3, ::3]
    known = sample[np.isfinite(sample)]
    return known.size > FEWEST_MAP_PIXELS**2 // 9 and bool(known.min() < known.max())


def _flatten(frame: Frame, state: Floats, footprint: Floats, resolution: float) -> tuple[Grey, Matrix]:
    """Give the frame as it would look from straight above, top still up, and its map to the ground."""
    to_ground = turn(2, state[camera.HEADING.start]) @ np.diag([resolution, resolution, 1])
    outline = footprint @ to_ground[:2, :2] / resolution**2
    to_ground[:2, 2] = map_points(to_ground, outline.min(axis=0) + 1)
    size = np.maximum(np.ptp(outline, axis=0) - 1, 1).astype(int)
    pixels, to_view = frame.pixels.astype(np.float32), frame.to_view
    factor = camera.width(state) / pixels.shape[1] / resolution
    if factor < 0.8:
        pixels = np.asarray(
            cv2.resize(pixels, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA), np.float32
        )
        to_view = to_view @ zoom_by(1 / factor, 1 / factor)
    to_pixels = np.linalg.solve(camera.homography(state) @ to_view, to_ground)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    flat = cv2.warpPerspective(pixels, to_pixels, size.tolist(), flags=flags, borderValue=math.nan)
    return np.asarray(flat, dtype=np.float32), to_ground


def _overlap(matrix: Matrix, moving: Grey, fixed: Grey) -> Floats:
    """A lattice of the moving pixels that have data in both images."""
    stride = max(min(moving.shape) // 24, 1)
    points = np.argwhere(np.isfinite(moving[stride // 2 :: stride, stride // 2 :: stride]))[:, ::-1]
    points = points * stride + stride // 2
    landed = np.rint(map_points(matrix, points)).astype(int)
    inside = ((landed >= 0) & (landed < fixed.shape[::-1])).all(axis=1)
    return np.asarray(points[inside][np.isfinite(fixed[landed[inside, 1], landed[inside, 0]])], dtype=float)

"""From the estimates at keyframes to a fix for every frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coalign._types import FilePath, Floats, Matrix
from coalign.telemetry.record import Record
from coalign.tracking import camera
from coalign.tracking.camera import VELOCITY, Spread
from coalign.tracking.fix import Fix, Status
from coalign.tracking.frames import Geometry
from coalign.tracking.ground import Ground
from coalign.tracking.model import ANYWHERE, coast
from coalign.tracking.motion import Link
from coalign.tracking.navigator import Estimate

_DRIFT = 0.05  # share of the movement since a keyframe by which a frame may be off


@dataclass(frozen=True, eq=False, slots=True)
class Sighting:
    """What is kept of a frame once its pixels are gone."""

    name: str | int
    time: float | None
    geometry: Geometry
    record: Record | None
    since_key: float | None
    """Seconds; None for a keyframe itself."""
    link: Link | None
    """To the last keyframe before it."""


def radius_95(shorter: float, longer: float) -> float:
    """The radius that holds 95 % of a normal error with these deviations along its axes, to within 1 %."""
    return float(longer * (1.96 + 0.488 * (shorter / longer) ** 2.9))


class Anchor:
    """A keyframe on the ground, from which the frames after it are placed."""

    def __init__(self, sighting: Sighting, estimate: Estimate) -> None:
        self.sighting, self.estimate = sighting, estimate
        self.state = estimate.belief.mean
        spread = Spread.of(estimate.belief)
        self.is_oriented = spread.is_oriented
        # What a tilt does to the centre grows with the height, which may be far from its guess.
        self.deviations = np.hypot(spread.centre * math.exp(min(spread.scale, 2)), estimate.bias)
        self.width = camera.width(self.state)
        self.matrix = _normalised(camera.homography(self.state))
        self.speed_deviation = math.sqrt(np.diag(estimate.belief.covariance)[VELOCITY].max())
        self.has_place = camera.sees_ground(self.state) and spread.centre[1] < ANYWHERE / 10

    @property
    def is_lost(self) -> bool:
        """Whether it may lie wholly elsewhere."""
        return not self.has_place or radius_95(*self.deviations) > self.width


def place(
    sighting: Sighting, anchor: Anchor, following: Anchor | None, ground: Ground, inputs: Sequence[FilePath]
) -> Fix:
    """Give the fix of a frame, from the keyframe before it and, if that is known, the one after."""
    matrix, deviations = anchor.matrix, anchor.deviations
    if sighting.since_key is not None:
        matrix, deviations = _between(sighting, sighting.since_key, anchor, following)
    error = radius_95(*deviations)
    status: Status = "matched" if anchor.estimate.matched and sighting.since_key is None else "carried"
    if not anchor.has_place or (error > anchor.width and status == "carried"):
        status = "lost"
    latitude = longitude = to_map = None
    if anchor.has_place:
        longitude, latitude = ground.to_degrees(matrix[:2, 2]).tolist()
        to_map = ground.to_pixels(matrix[:2, 2]) @ matrix @ sighting.geometry.to_view
        to_map /= to_map[2, 2] or 1
    return Fix(
        sighting.name,
        sighting.time,
        latitude,
        longitude,
        math.inf if latitude is None else error / ground.stretch(latitude),
        status,
        to_map,
        (sighting.geometry.width, sighting.geometry.height),
        sighting.record,
        ground.georeference,
        ground.map,
        inputs,
    )


def _between(
    sighting: Sighting, seconds: float, anchor: Anchor, following: Anchor | None
) -> tuple[Matrix, Floats]:
    link, share = sighting.link, 0.0
    if following is not None and following.estimate.step is not None and following.has_place:
        span = (following.sighting.time or 0) - (anchor.sighting.time or 0)
        share = seconds / span if span > seconds else 0.0
    if following is not None and share:
        deviations = (1 - share) * anchor.deviations + share * following.deviations
        if link is None or following.sighting.link is None or not anchor.is_oriented:
            state = (1 - share) * anchor.state + share * following.state
            swerve = anchor.speed_deviation * seconds * (1 - share)
            return _normalised(camera.homography(state)), np.hypot(deviations, swerve)
        from_following = following.matrix @ np.linalg.solve(following.sighting.link.matrix, link.matrix)
        return (1 - share) * _normalised(anchor.matrix @ link.matrix) + share * _normalised(
            from_following
        ), deviations
    if link is None or not anchor.is_oriented:
        matrix = camera.homography(coast(anchor.state, seconds))
        return _normalised(matrix), np.hypot(anchor.deviations, anchor.speed_deviation * seconds)
    return _normalised(anchor.matrix @ link.matrix), np.hypot(
        anchor.deviations, _DRIFT * link.movement * anchor.width / 2
    )


def _normalised(matrix: Matrix) -> Matrix:
    """Scale it so that its last column is the place of the frame's centre."""
    return np.asarray(matrix / matrix[2, 2])

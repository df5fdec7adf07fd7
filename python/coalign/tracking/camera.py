"""The state that the filter estimates, and the camera that it describes.

The world's axes are east, south and down; the camera's are right, down and forward. With all angles zero
the two coincide: the camera looks straight down, with north at the top. Angles are in radians.
Functions take one state or a stack of them.
"""

import math
from dataclasses import dataclass

import numpy as np

from coalign._types import Floats, Matrix
from coalign.geometry import depth_at
from coalign.telemetry.attitude import rotation_of, turn
from coalign.tracking.kalman import Belief, jacobian

POSITION = slice(0, 2)  # of the aircraft, in metres
HEIGHT = slice(2, 3)  # the logarithm of metres above the ground
HEADING = slice(3, 4)
TILT = slice(4, 6)  # from straight down: forward, then to the right
FOCAL = slice(6, 7)  # the logarithm of the focal length, in half widths of the frame
VELOCITY = slice(7, 9)
# What the telemetry reads, less the truth.
GPS_OFFSET = slice(9, 11)
HEIGHT_OFFSET = slice(11, 12)
TERRAIN = slice(12, 13)  # the offset of an absolute altitude
HEADING_OFFSET = slice(13, 14)
TILT_OFFSET = slice(14, 16)
FOCAL_OFFSET = slice(16, 17)
CLOCK_OFFSET = slice(17, 18)  # seconds
# A match may be to roofs, which look too large in the frame and lean in the map.
ROOFS = slice(18, 19)  # metres from the street up to what this frame was matched by
SIZE = 19

STEEPEST_TILT = math.radians(82)  # Nearer to level, the middle of the frame is too far off to place.
FARTHEST = 2.2  # Ground that is this many times as deep as at the frame's centre is left out.
_WORLD_FROM_NED = np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]])
_BODY_FROM_CAMERA = np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]])
_LATTICE = np.stack(np.meshgrid(*[np.linspace(-1, 1, 9)] * 2), axis=-1).reshape(-1, 2)
GAUSS_POINTS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / math.sqrt(3)
"""Four points with the mean and the spread of the square from -1 to 1, which they stand for."""


def relative(first: Matrix, second: Matrix) -> Matrix:
    """Of two maps to one place, from the source of `second` to that of `first`."""
    return np.asarray(np.linalg.solve(first, second), dtype=np.float64)


def homography(state: Floats) -> Floats:
    """From view coordinates to the ground; the third coordinate is positive below the horizon."""
    heading, forward, right = np.moveaxis(state[..., HEADING.start : TILT.stop], -1, 0)
    matrix = turn(2, heading) @ turn(0, forward) @ turn(1, right)
    matrix[..., 2] *= np.exp(state[..., FOCAL])
    matrix[..., :2, :] *= np.exp(state[..., HEIGHT, None])
    matrix[..., :2, :] += state[..., POSITION, None] * matrix[..., 2:, :]
    return matrix


def on_ground(state: Floats, points: Floats) -> Floats:
    """Carry (n, 2) view points to the ground; those above the horizon land far off."""
    matrix = homography(state)
    rays = points @ np.swapaxes(matrix[..., :2], -1, -2) + matrix[..., None, :, 2]
    depth = np.maximum(rays[..., 2:], 0.02 * np.exp(state[..., None, FOCAL]))
    aircraft = state[..., None, POSITION]
    return np.asarray(aircraft + (rays[..., :2] - aircraft * rays[..., 2:]) / depth)


def on_map(state: Floats, points: Floats, lean: Floats) -> Floats:
    """Give where a map with this `lean` shows the roofs that these view points show."""
    roofs, aircraft = state[..., None, ROOFS], state[..., None, POSITION]
    nearer = 1 - roofs / np.exp(state[..., None, HEIGHT])
    return np.asarray(aircraft + nearer * (on_ground(state, points) - aircraft) + roofs * lean)


def centre(state: Floats) -> Floats:
    """The ground at the middle of the frame."""
    return on_ground(state, np.zeros((1, 2)))[..., 0, :]


def width(state: Floats) -> float:
    """The metres of ground across the middle of the frame."""
    return float(2 * np.exp(state[HEIGHT] - state[FOCAL])[0] / max(np.cos(state[TILT]).prod(), 0.02))


def sees_ground(state: Floats) -> bool:
    """Whether the middle of the frame is well below the horizon."""
    return bool(np.cos(state[TILT]).prod() > math.cos(STEEPEST_TILT))


def near_points(matrix: Matrix, half_height: float) -> Floats:
    """A lattice over the part of the view whose ground is near enough to be of use, given `homography`."""
    points = _LATTICE * [1, half_height]
    return np.asarray(points[depth_at(matrix, points) > matrix[2, 2] / FARTHEST])


def attitude(heading: float, pitch: float, roll: float) -> Floats:
    """Convert a record's angles to heading and tilts. A camera that looks up is taken as nearly level."""
    pitch = (pitch + 180) % 360 - 180
    rotation = _WORLD_FROM_NED @ rotation_of(heading, min(pitch, -4), roll) @ _BODY_FROM_CAMERA
    forward = math.asin(np.clip(rotation[2, 1], -1, 1))
    return np.array(
        [math.atan2(-rotation[0, 1], rotation[1, 1]), forward, math.atan2(-rotation[2, 0], rotation[2, 2])]
    )


def wrapped(radians: Floats) -> Floats:
    """Bring angles to within half a turn of zero."""
    return np.asarray((radians + math.pi) % (2 * math.pi) - math.pi)


def moved_onto(state: Floats, points: Floats, targets: Floats) -> Floats:
    """Shift, turn and raise the camera so that view points land nearest to their targets on the ground."""
    here, there = on_ground(state, points) @ [1, 1j], targets @ [1, 1j]
    spread = here - here.mean()
    change = np.vdot(spread, there - there.mean()) / np.vdot(spread, spread)
    aircraft = there.mean() + change * (complex(*state[POSITION]) - here.mean())
    moved = state.copy()
    moved[POSITION] = aircraft.real, aircraft.imag
    moved[HEIGHT] += np.log(abs(change))
    moved[HEADING] += np.angle(change)
    return moved


def straightened(state: Floats, about: Floats) -> Floats:
    """Give a state the view that a linear model around `about` takes it to have.

    Height, focal length and tilt can change together and leave the view alone, but only along a curve.
    """
    points = GAUSS_POINTS / 2
    places, slopes = jacobian(lambda states: on_ground(states, points).reshape(len(states), -1), about)
    return moved_onto(state, points, (places + slopes @ (state - about)).reshape(-1, 2))


@dataclass(frozen=True)
class Spread:
    """How well a belief fixes the view, as standard deviations."""

    centre: Floats
    """Metres along the shorter and the longer axis of its ellipse."""
    heading: float
    scale: float
    """Of the logarithm."""

    @classmethod
    def of(cls, belief: Belief) -> "Spread":
        """Carry a belief's covariance to the ground."""

        def view(states: Floats) -> Floats:
            return np.hstack([centre(states), states[:, HEADING], states[:, HEIGHT] - states[:, FOCAL]])

        slopes = jacobian(view, belief.mean)[1]
        covariance = slopes @ belief.covariance @ slopes.T
        axes = np.sqrt(abs(np.linalg.eigvalsh(covariance[:2, :2])))
        return cls(axes, *np.sqrt(abs(np.diag(covariance)[2:])).tolist())

    @property
    def is_oriented(self) -> bool:
        """Whether heading and scale are known well enough to turn motion in the frame into metres."""
        return self.heading < 0.35 and self.scale < 0.35

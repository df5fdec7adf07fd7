"""Telling streets from roofs by parallax.

The aircraft sees what is high displaced away from its nadir, and the map shows it leaning one way. The two
agree at one point, the epipole: the nadir, plus the lean times the aircraft's height. So once any plane is
fitted, whatever is lower lies in the map straight outward from that point, and whatever is higher, inward.
"""

import numpy as np

from coalign._core.refine import local_shifts
from coalign._types import Floats, Grey, Matrix

USUAL_LEAN = 0.25  # along each axis: satellites look up to about 25 degrees aside
_LEANS = np.stack(np.meshgrid(*[np.linspace(-0.6, 0.6, 17)] * 2), axis=-1).reshape(-1, 2)
_PATCHES_ACROSS = 10  # side by side, in the geometric mean of the frame's sides
_FEWEST_PATCHES = 20
_LAYER = 6  # patches that must agree on a depth for it to be a layer
_MEMORY = 0.95  # of the evidence for a lean, from one frame to the next: a mosaic has several
_TEMPER = 8  # Overlapping patches are about this many times less informative than they claim.


class Lean:
    """The metres east and south by which the map shifts what is one metre high, learned from frames."""

    def __init__(self) -> None:
        self._costs = np.zeros(len(_LEANS))

    @property
    def value(self) -> Floats:
        """The mean over what is still plausible: zero at first, and for a true orthophoto."""
        costs = self._costs / _TEMPER + (_LEANS**2).sum(axis=1) / (2 * USUAL_LEAN**2)
        return np.asarray(np.average(_LEANS, axis=0, weights=np.exp(costs.min() - costs)))

    def observe(self, points: Floats, shifts: Floats, height: float, noise: float) -> None:
        """Score each lean by how far the shifts, at these points from the nadir, stray from its rays."""
        if len(points) < _FEWEST_PATCHES:
            return
        rays = points - height * _LEANS[:, None]
        across = rays[..., ::-1] * [-1, 1] / (np.linalg.norm(rays, axis=-1, keepdims=True) + noise)
        strays = (across * shifts).sum(axis=-1)[..., None] / noise
        # The fitted plane is itself a little off, by an affine map.
        basis = np.column_stack(
            [(points - points.mean(axis=0)) / points.std(axis=0).max(), np.ones(len(points))]
        )
        design = (across[..., None] * basis[:, None]).reshape(*strays.shape[:2], 6)
        left = strays / 3
        for _ in range(3):
            weighted = np.swapaxes(design / (1 + left**2), 1, 2)
            left = strays - design @ np.linalg.solve(weighted @ design + 0.05 * np.eye(6), weighted @ strays)
        self._costs = _MEMORY * self._costs + np.log1p(left**2).sum(axis=(1, 2))


def depth_of_lowest(points: Floats, shifts: Floats, noise: float) -> float:
    """Give the share by which the lowest layer lies farther from the epipole, given points from there."""
    rays, shifted = points @ [1, 1j], shifts @ [1, 1j]
    reach = abs(rays)
    along_ray = shifted * rays.conj() / (reach + 1e-9)
    telling = (abs(along_ray.imag) < 2 * noise) & (reach > 40 * noise)
    outward, reach = along_ray.real[telling], reach[telling]
    depths = outward / reach
    agree = abs(outward - depths[:, None] * reach) < noise
    layers = np.flatnonzero(agree.sum(axis=1) >= _LAYER)
    if not len(layers):
        return 0.0
    return max(float(np.median(depths[agree[layers[depths[layers].argmax()]]])), 0.0)


def parallax(moving: Grey, fixed: Grey, matrix: Matrix) -> tuple[Floats, Floats]:
    """Match patches around a fitted pose; give their middles and their further shifts, in moving pixels."""
    found = local_shifts(moving, fixed, matrix, _PATCHES_ACROSS)
    return found[:, :2], found[:, 2:]

"""The maximum-likelihood fit of a model to matched points."""

import numpy as np
from numpy.typing import ArrayLike

from coalign._core.pipeline import DEFAULT_TRANSFORM
from coalign._types import Floats
from coalign.bounds.bound import Bound, Information, fisher
from coalign.bounds.checks import DEFAULT_SIGMA, as_points, per_axis
from coalign.bounds.models import TURNING, Model, model_named
from coalign.bounds.points import chart_around, whitener

_MOST_STEPS = 500
_SETTLED = 1e-5  # The length of a step, in standard deviations.


class Estimate(Bound):
    """A fitted transform: a `Bound` whose `parameters` are the fit.

    Attributes
    ----------
    residuals : ndarray, shape (n, d)
        Each fixed point, less where its moving point lands.
    reduced_chi_square : float
        Near 1 if the model and `sigma` are right; NaN if no point is to spare.
    """

    residuals: Floats
    reduced_chi_square: float

    @property
    def matrix(self) -> Floats:
        """The homogeneous matrix, 3x3 or 4x4, from moving to fixed. A polynomial has none."""
        return self._chart.model.matrix(self.parameters)

    def map_points(self, points: ArrayLike) -> Floats:
        """Carry moving points, of shape (n, d), through the transform."""
        return np.column_stack(self._chart.land(list(as_points(points, "points", self._chart.model.axes).T)))


def estimate(
    moving_points: ArrayLike,
    fixed_points: ArrayLike,
    transform: str = DEFAULT_TRANSFORM,
    sigma: ArrayLike = DEFAULT_SIGMA,
    known: bool = True,
    *,
    degree: int | None = None,
) -> Estimate:
    """Fit a transform to matched points by maximum likelihood, and give its covariance.

    Parameters
    ----------
    moving_points, fixed_points : array_like, shape (n, 2) or (n, 3)
    transform, sigma, known, degree
        As for `from_points`. With ``known=False`` the true points are estimated too.

    Raises
    ------
    ValueError
        If the points leave a direction free, which the message names.

    Examples
    --------
    >>> estimate([[1, 0], [0, 1]], [[0, 2], [-2, 0]], "similarity").parameters[:2].round(6).tolist()
    [90.0, 2.0]
    """
    moving = as_points(moving_points, "moving points")
    fixed = as_points(fixed_points, "fixed points", moving.shape[1])
    if len(moving) != len(fixed):
        raise ValueError(f"there are {len(moving)} moving points but {len(fixed)} fixed points")
    noise = per_axis(sigma, "sigma", moving.shape)
    model = model_named(transform, moving.shape[1], degree)
    chart, true = chart_around(moving, model, _first_guess(model, moving, fixed, noise)), moving
    resolution = max(_SETTLED, 1e-14 * np.linalg.norm((np.abs(fixed) + np.abs(moving)) / noise))
    pace, previous = 1.0, np.inf
    for _ in range(_MOST_STEPS):  # Gauss-Helmert: linearise in the parameters and the true points together.
        whiten = whitener(chart, true, noise, known)
        rows = whiten @ chart.jacobian(true)
        miss = (fixed - np.column_stack(chart.land(list(true.T))))[..., None]
        if not known:
            linear = chart.linear_part(list(true.T))
            miss -= linear @ (moving - true)[..., None]
        miss = whiten @ miss
        information = Information(chart, fisher(rows.T))
        root, free = information.inverse()
        if free.size:
            directions = "; ".join(Bound(information).free_directions)
            raise ValueError(f"the points cannot fix a {transform} transform. They leave free: {directions}")
        step = root.T @ np.tensordot(miss[..., 0], rows)
        length = float(np.linalg.norm(step))
        if not known:
            left = miss - rows @ (root @ step)[:, None]
            better = moving + noise**2 * ((whiten @ linear).transpose(0, 2, 1) @ left)[..., 0]
            length += float(np.linalg.norm((better - true) / noise))
            true = true + pace * (better - true)
        only_rounding_left = previous <= length < 1e3 * resolution
        if length < resolution or only_rounding_left:
            fit = Estimate(information)
            fit.residuals = fixed - fit.map_points(moving)
            spare = moving.size - len(step)
            fit.reduced_chi_square = float(np.vdot(miss, miss) / spare) if spare else np.nan
            return fit
        pace = max(pace / 2, 0.05) if length > previous else pace
        chart, previous = chart.at(chart.values + pace * chart.to_parameters @ (root @ step)), length
    raise ValueError(f"the {transform} fit does not settle: the points are far from any such transform")


def _first_guess(model: Model, moving: Floats, fixed: Floats, noise: Floats) -> Floats:
    """Come near enough for Gauss-Newton steps; a model that is linear in its parameters needs nothing."""
    if model.name in TURNING:
        return model.values_near(_procrustes(model, moving, fixed, 1 / np.mean(noise**2, axis=1)))
    if model.name == "projective" and len(moving) >= 4:
        return model.values_near(_direct_linear_transform(moving, fixed))
    return model.identity


def _procrustes(model: Model, moving: Floats, fixed: Floats, weights: Floats) -> Floats:
    start, end = (
        np.average(p, axis=0, weights=weights) * (model.name != "rotation") for p in (moving, fixed)
    )
    arms = (moving - start) * weights[:, None]
    left, strengths, right = np.linalg.svd((fixed - end).T @ arms)
    signs = np.r_[np.ones(model.axes - 1), np.sign(np.linalg.det(left @ right))]
    linear = left * signs @ right
    if model.name == "similarity" and strengths @ signs > 0:
        linear *= strengths @ signs / np.vdot(arms, moving - start)
    return np.vstack([np.column_stack([linear, end - linear @ start]), np.eye(model.axes + 1)[-1]])


def _direct_linear_transform(moving: Floats, fixed: Floats) -> Floats:
    def standardise(points: Floats) -> tuple[Floats, Floats]:
        centre = points.mean(axis=0)
        matrix = np.diag([1.0, 1.0, (points - centre).std() or 1.0])
        matrix[:2, 2] = -centre
        return np.column_stack([points, np.ones(len(points))]) @ matrix.T / matrix[2, 2], matrix

    (source, from_moving), (target, from_fixed) = standardise(moving), standardise(fixed)
    equations = np.cross(target[:, None], np.eye(3))[..., None] * source[:, None, None]
    strengths, solutions = np.linalg.eigh(fisher(equations.transpose(1, 3, 0, 2).reshape(9, -1)))
    if strengths[1] < 1e-12 * strengths[-1]:
        return np.eye(3)  # Degenerate points: the fit will name what they leave free.
    return np.asarray(np.linalg.inv(from_fixed) @ solutions[:, 0].reshape(3, 3) @ from_moving)

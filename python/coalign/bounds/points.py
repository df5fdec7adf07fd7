"""Bounds from matched points (§2.1 of the paper)."""

import numpy as np
from numpy.typing import ArrayLike

from coalign._core.pipeline import DEFAULT_TRANSFORM
from coalign._types import Floats
from coalign.bounds.bound import Bound, Information, fisher
from coalign.bounds.chart import Chart
from coalign.bounds.checks import DEFAULT_SIGMA, as_points, per_axis
from coalign.bounds.models import Model, Values, model_named


def from_points(
    points: ArrayLike,
    transform: str = DEFAULT_TRANSFORM,
    sigma: ArrayLike = DEFAULT_SIGMA,
    known: bool = True,
    *,
    parameters: Values = None,
    degree: int | None = None,
) -> Bound:
    """Bound the accuracy of a transform fitted to landmarks.

    Parameters
    ----------
    points : array_like, shape (n, 2) or (n, 3)
        The landmarks in the moving image.
    transform : str
        translation, rotation, skew, rigid, similarity, affine, projective (2-D only) or polynomial.
    sigma : float or array_like
        The standard deviation of a measured coordinate: one number, one for each axis, or of shape (n, 1)
        or (n, d) for each point.
    known : bool
        Whether `points` are exact. If not, they are as noisy as their matches.
    parameters : mapping or array_like, optional
        Where to evaluate the bound: values by name, values in order, or a matrix. By default, the identity.
    degree : int, optional
        Of a polynomial; 2 by default.

    Examples
    --------
    >>> from_points([[0, 0], [9, 0], [0, 9], [9, 9]], "translation", sigma=[1, 2]).std.round(6).tolist()
    [0.5, 1.0]
    >>> from_points([[0, 0], [5, 0], [9, 0]], "affine").undetermined
    ('a12', 'a22')
    """
    landmarks = as_points(points, "points")
    model = model_named(transform, landmarks.shape[1], degree)
    chart = chart_around(landmarks, model, model.values(parameters))
    rows = whitener(chart, landmarks, per_axis(sigma, "sigma", landmarks.shape), known) @ chart.jacobian(
        landmarks
    )
    return Bound(Information(chart, fisher(rows.T)))


def chart_around(points: Floats, model: Model, values: Floats) -> Chart:
    chart = Chart(model, values, points.min(axis=0), points.max(axis=0))
    if chart.projective and not (points @ values[-2:] + 1).all():
        raise ValueError("the transform sends a point to infinity")
    return chart


def whitener(chart: Chart, points: Floats, sigma: Floats, known: bool) -> Floats:
    """Find, for each point, the matrix that gives the error of its match unit covariance.

    Eliminating an unknown true point adds its own noise, carried through the transform.
    """
    identity = np.eye(chart.model.axes)
    if known:
        return identity / sigma[:, None]
    carried = chart.linear_part(list(points.T)) * sigma[:, None]
    covariance = identity * sigma[:, None] ** 2 + carried @ carried.transpose(0, 2, 1)
    return np.asarray(np.linalg.inv(np.linalg.cholesky(covariance)))

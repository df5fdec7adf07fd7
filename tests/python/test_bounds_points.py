import itertools

import numpy as np
import pytest
from coalign import bounds
from coalign._core.refine import covariance_at, parameter_names
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

RANDOM = np.random.default_rng(0)
POINTS = {axes: RANDOM.uniform(10, 90, (14, axes)) for axes in (2, 3)}
RADIANS = np.pi / 180


def turn(angles):
    return Rotation.from_rotvec(np.r_[[0] * (3 - len(angles)), angles], degrees=True).as_matrix()


def land(transform, values, points):
    """Each model, written out again."""
    axes = points.shape[1]
    angles = 1 if axes == 2 else 3
    lifted = np.c_[points, np.ones(len(points))]
    if transform == "translation":
        return points + values
    if transform == "skew":
        matrix = np.eye(axes)
        matrix[~np.eye(axes, dtype=bool)] = values
        return points @ matrix.T
    if transform == "affine":
        return lifted @ values.reshape(axes, -1).T
    if transform == "projective":
        mapped = lifted @ np.r_[values, 1].reshape(3, 3).T
        return mapped[:, :2] / mapped[:, 2:]
    if transform == "polynomial":
        squares = [a * b for a, b in itertools.combinations_with_replacement(points.T, 2)]
        return np.column_stack([np.ones(len(points)), points, *squares]) @ values.reshape(axes, -1).T
    turned = points @ turn(values[:angles])[:axes, :axes].T
    scale = values[angles] if transform == "similarity" else 1
    return turned if transform == "rotation" else scale * turned + values[-axes:]


def some_values(transform, axes):
    bound = bounds.from_points(POINTS[axes], transform)
    spread = {"deg": 40, "px": 9, "": 0.15, "px^-1": 6e-4}
    return bound.parameters + np.random.default_rng(1).uniform(-1, 1, len(bound.names)) * [
        spread[unit] for unit in bound.units
    ]


MODELS = [
    *itertools.product(
        ["translation", "rotation", "skew", "rigid", "similarity", "affine", "polynomial"], [2, 3]
    ),
    ("projective", 2),
]


def whole_problem(transform, count, moving, fixed, sigma, known):
    def residuals(unknowns):
        true = moving if known else unknowns[count:].reshape(moving.shape)
        return np.ravel([(true - moving) / sigma, (land(transform, unknowns[:count], true) - fixed) / sigma])

    return residuals


@pytest.mark.parametrize("known", [True, False])
@pytest.mark.parametrize(("transform", "axes"), MODELS)
def test_fit_and_bound_match_brute_force_over_parameters_and_true_points(transform, axes, known):
    values, points, sigma = some_values(transform, axes), POINTS[axes], np.array([0.3, 0.6, 0.4][:axes])
    noise = np.random.default_rng(2).normal(size=(2, *points.shape)) * sigma
    moving, fixed = points + noise[0] * (not known), land(transform, values, points) + noise[1]
    count, start = len(values), np.r_[values, [] if known else points.ravel()]

    def brute_force(*pairs):
        problem = whole_problem(transform, count, *pairs, sigma, known)
        return least_squares(problem, start, "3-point", x_scale="jac", xtol=1e-13, ftol=1e-13)

    exact = brute_force(points, land(transform, values, points))
    bound = bounds.from_points(points, transform, sigma, known, parameters=values)
    expected = np.linalg.inv(exact.jac.T @ exact.jac)[:count, :count]
    assert np.abs((bound.covariance - expected) / np.outer(bound.std, bound.std)).max() < 1e-4
    fit = bounds.estimate(moving, fixed, transform, sigma, known)
    best = brute_force(moving, fixed)
    assert np.abs((fit.parameters - best.x[:count]) / bound.std).max() < 1e-3
    assert fit.reduced_chi_square == pytest.approx(2 * best.cost / (points.size - count), rel=1e-5)
    assert fit.residuals == pytest.approx(fixed - land(transform, fit.parameters, moving))


def test_closed_forms():
    points = POINTS[2]
    assert bounds.from_points(points, "translation", [1, 2]).covariance == pytest.approx(np.diag([1, 4]) / 14)
    assert bounds.from_points(points, "translation", known=False).std == pytest.approx([(2 / 14) ** 0.5] * 2)
    rotation = bounds.from_points(points, "rotation", parameters=[70])
    assert rotation.std * RADIANS == pytest.approx([np.sum(points**2) ** -0.5])
    assert bounds.from_points(points, "skew").covariance == pytest.approx(
        np.diag(1 / np.sum(points**2, axis=0)[::-1])
    )
    plain, large, unknown = (
        bounds.from_points(points, "similarity", known=known, parameters={"scale": scale}).covariance
        for scale, known in [(1, True), (3, True), (3, False)]
    )
    assert large[0, 0] == pytest.approx(plain[0, 0] / 9)
    assert large[1, 1] == pytest.approx(plain[1, 1])
    assert unknown == pytest.approx(large * (1 + 9))


def test_variance_of_estimates_meets_the_bound():
    values, random = some_values("similarity", 2), np.random.default_rng(3)
    fixed = land("similarity", values, POINTS[2])
    fits = [
        bounds.estimate(
            *random.normal([POINTS[2], fixed], [0.5, 1]), "similarity", [0.5, 1], False
        ).parameters
        for _ in range(200)
    ]
    bound = bounds.from_points(POINTS[2], "similarity", [0.5, 1], False, parameters=values)
    assert np.std(fits, axis=0) == pytest.approx(bound.std, rel=0.15)


@pytest.mark.parametrize("transform", ["translation", "rigid", "similarity", "affine", "projective"])
def test_parameters_are_those_of_a_result(transform):
    values = some_values(transform, 2)
    fit = bounds.estimate(POINTS[2], land(transform, values, POINTS[2]), transform)
    assert list(fit.names) == parameter_names(transform)
    assert covariance_at(fit.matrix, transform, fit.covariance, POINTS[2]) == pytest.approx(
        fit.covariance_at(POINTS[2])
    )
    assert bounds.from_points(POINTS[2], transform, parameters=fit.matrix).parameters == pytest.approx(values)
    assert fit.information @ fit.covariance == pytest.approx(np.eye(len(values)), abs=1e-6)


@pytest.mark.parametrize("angles", [[180], [-179], [0, 180, 0], [100, -100, 90]])
def test_any_turn_is_found(angles):
    points = POINTS[2 if len(angles) == 1 else 3]
    fixed = land("rigid", np.r_[angles, [5] * points.shape[1]], points)
    assert bounds.estimate(points, fixed, "rigid").map_points(points) == pytest.approx(fixed)


@pytest.mark.parametrize(
    ("transform", "degree"), [("similarity", None), ("projective", None), ("polynomial", 9)]
)
def test_map_coordinates_and_high_degrees_lose_nothing(transform, degree):
    points = np.random.default_rng(4).uniform(0, 4000, (300, 2))
    near, far = (bounds.from_points(points + offset, transform, degree=degree) for offset in (0, [5e5, 4e6]))
    assert far.undetermined == ()
    assert far.error_at(points + np.array([5e5, 4e6])) == pytest.approx(near.error_at(points), rel=1e-5)
    assert np.sum(near.error_at(points) ** 2) == pytest.approx(len(near.names))  # the trace of a projection


def test_error_map_is_the_error_at_each_pixel():
    bound = bounds.from_points(POINTS[3], "polynomial")
    errors = bound.error_map((9, 12, 15), spacing=[1, 2, 5], step=3)
    assert errors.shape == (3, 4, 5)
    assert errors[2, 1, 4] == pytest.approx(bound.error_at([12, 6, 30]))


def test_free_directions_are_named():
    line = np.array([[0, 0], [1, 2], [3, 6], [7, 14]])
    bound = bounds.from_points(line, "affine")
    assert bound.free_directions == ("a11 - 0.5 a12", "a21 - 0.5 a22")
    assert bound.undetermined == ("a11", "a12", "a21", "a22")
    assert bound.error_at([[5, 10], [5, 0]]).tolist() == [pytest.approx(0.9, abs=0.1), np.inf]
    assert "undetermined" in str(bound)
    assert bounds.from_points([[0, 0]], "rigid").free_directions == ("angle",)
    assert bounds.from_points([[1, 0, 0], [4, 0, 0]], "rigid").free_directions == ("angle_x",)
    for transform in ("affine", "projective"):
        with pytest.raises(ValueError, match=r"leave free: .11 - 0\.5 .12"):
            bounds.estimate(line, line, transform)


@pytest.mark.parametrize(("count", "k"), [(9, 4), (26, 6)])
def test_selection_is_the_best_subset(count, k):
    random = np.random.default_rng(5)
    points, region = random.uniform(0, 100, (count, 2)), random.uniform(60, 120, (5, 2))
    lifted, targets = (np.c_[p, np.ones(len(p))] for p in (points, region))
    subsets = np.array(list(itertools.combinations(range(count), k)))
    inverses = np.linalg.inv(lifted[subsets].transpose(0, 2, 1) @ lifted[subsets])
    errors = np.sqrt(2 * np.einsum("nij,ij->n", inverses, targets.T @ targets) / 5)
    chosen = bounds.select_points(points, k, region=region)
    assert chosen.indices.tolist() == subsets[errors.argmin()].tolist()
    assert chosen.error == pytest.approx(errors.min())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"points": np.zeros((0, 2))}, "n > 0"),
        ({"points": np.zeros((2, 5))}, r"\(n, 2\) or \(n, 3\)"),
        ({"points": [[0, 0], [1, np.nan]]}, "row 1"),
        ({"sigma": 0}, "positive"),
        ({"sigma": [1, 2, 3]}, "sigma must be"),
        ({"transform": "bendy"}, "choose from"),
        ({"points": POINTS[3], "transform": "projective"}, "two dimensions"),
        ({"degree": 2}, "only a polynomial"),
        ({"transform": "polynomial", "degree": 10**6}, "parameters"),
        ({"parameters": {"angle": 3}}, "no parameter 'angle'"),
        ({"transform": "rigid", "parameters": np.diag([2, 2, 1])}, "not a rigid"),
        ({"transform": "similarity", "parameters": {"scale": 0}}, "singular"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        bounds.from_points(**{"points": POINTS[2], **options})

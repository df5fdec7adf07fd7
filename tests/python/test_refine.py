"""The last step alone, from a start that is a little off."""

import numpy as np
import pytest
from coalign import bounds
from coalign._core.refine import covariance_at, refine
from coalign.geometry import map_points, zoom_by
from scipy import ndimage
from textures import shifted, texture

SIDE = 192
POINTS = np.array([[50, 50], [140, 60], [96, 96], [60, 140], [140, 140]], dtype=float)
RANDOM_WAVES = np.random.default_rng(0)
FREQUENCIES, PHASES = RANDOM_WAVES.normal(0, 0.35, (2, 150)), RANDOM_WAVES.uniform(0, 7, 150)


def scene(matrix=None, side=SIDE):
    """A sum of waves, so that any view of it is exact."""
    places = np.indices((side, side))[::-1].transpose(1, 2, 0).astype(float)
    places = places if matrix is None else map_points(matrix, places)
    return 128 + 3 * np.sin((places @ FREQUENCIES + PHASES).astype(np.float32)).sum(axis=-1)


def pose(degrees=0.0, linear=((1, 0), (0, 1)), shift=(3.3, -2.6), tilt=(0, 0)):
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    matrix = np.eye(3)
    matrix[:2, :2], matrix[2, :2] = np.array([[cosine, -sine], [sine, cosine]]) @ linear, tilt
    return shifted(matrix @ shifted(np.eye(3), -96, -96), 96 + shift[0], 96 + shift[1])


def refined(moving, fixed, truth, transform, off=(0.7, -0.5)):
    return refine(moving, fixed, shifted(truth, *off), transform, 1)


def misses(result, truth, points=POINTS):
    return map_points(result.matrix, points) - map_points(truth, points)


POSES = {
    "translation": pose(),
    "rigid": pose(130),
    "similarity": pose(-40, 1.15 * np.eye(2)),
    "affine": pose(75, [[0.85, 0.05], [0, 0.9]]),
    "projective": pose(10, tilt=(6e-4, -3e-4)),
}
FIXED = scene()


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("transform", POSES)
def test_exact_views_are_recovered(transform, mirrored):
    truth = POSES[transform] @ ([[-1, 0, SIDE - 1], [0, 1, 0], [0, 0, 1]] if mirrored else np.eye(3))
    result = refined(scene(truth), FIXED, truth, transform, off=(1.5, -1))
    assert np.abs(misses(result, truth)).max() < 0.002
    assert (result.evidence, result.misfit) == ("intensity", pytest.approx(0, abs=0.002))
    if transform == "translation":
        assert (result.matrix[:, :2] == truth[:, :2]).all()


def trials(transform, sensor, count, sigma):
    truth, random = POSES[transform], np.random.default_rng(1)
    clean, distances, squares = scene(truth), [], []
    for _ in range(count):
        noise = sigma * random.standard_normal((2, SIDE, SIDE), np.float32)
        result = refined(sensor(clean, random) + noise[0], FIXED + noise[1], truth, transform)
        miss = misses(result, truth)
        precision = np.linalg.inv(covariance_at(result.matrix, transform, result.covariance, POINTS))
        distances.append(np.einsum("ni,nij,nj->n", miss, precision, miss))
        squares.append(np.sum(miss**2, axis=1))
    return np.mean(np.array(distances) < 5.991), np.mean(squares), result.evidence


@pytest.mark.parametrize("transform", POSES)
def test_error_is_near_the_bound_and_inside_the_ellipse(transform):
    covered, square, _ = trials(transform, lambda image, _: image, 120, 5)
    bound = bounds.from_image(FIXED, transform, 5, known=False, parameters=POSES[transform])
    assert 0.89 < covered < 0.995
    assert 0.8 < np.sqrt(square / np.mean(bound.error_at(POINTS) ** 2)) < 1.2


@pytest.mark.parametrize(
    ("sensor", "evidence"),
    [
        (lambda image, _: 255 - image, "intensity"),
        (lambda image, _: 2 * abs(image - 128), "orientation"),
        (lambda image, _: ndimage.gaussian_filter(image, 1.5), "intensity"),
        (lambda image, random: image * random.gamma(8, 1 / 8, image.shape), "intensity"),
    ],
    ids=["reversed", "folded", "blurred", "speckled"],
)
def test_the_ellipse_holds_across_sensors(sensor, evidence):
    covered, square, used = trials("affine", sensor, 30, 3)
    assert covered > 0.88
    assert square < 0.1**2
    assert used == evidence


def test_sharp_images_are_not_pulled_to_whole_pixels():
    frequencies = np.hypot(*np.meshgrid(*[np.fft.fftfreq(256)] * 2))
    spectrum = np.fft.fft2(np.random.default_rng(2).normal(size=(256, 256))) / (frequencies + 0.02)
    fixed = np.fft.ifft2(spectrum).real[:SIDE, :SIDE]
    for fraction in np.arange(10) / 10:
        moving = np.fft.ifft2(ndimage.fourier_shift(spectrum, (-0.3, -fraction))).real[:SIDE, :SIDE]
        truth = shifted(np.eye(3), fraction, 0.3)
        assert np.abs(misses(refined(moving, fixed, truth, "translation"), truth)).max() < 0.003


@pytest.mark.parametrize("factor", [2, 3, 7])
def test_binned_pixels_keep_their_centres(factor):
    fine = texture(0, 96 * factor)
    coarse, truth = fine.reshape(96, factor, 96, factor).mean(axis=(1, 3)), zoom_by(factor, factor)
    assert refined(coarse, fine, truth, "affine").matrix == pytest.approx(truth, abs=0.002)
    back = np.linalg.inv(truth)
    assert refined(fine, coarse, back, "similarity", (0.3, 0.2)).matrix == pytest.approx(back, abs=0.002)


@pytest.mark.parametrize(
    "sensor", [lambda image: image, lambda image: abs(image - 128)], ids=["same", "folded"]
)
@pytest.mark.parametrize("degrees", [0.03, 1, 3])
def test_a_turn_fitted_as_a_shift_is_a_misfit(degrees, sensor):
    truth = pose(degrees)
    noise = np.random.default_rng(3).normal(size=(2, SIDE, SIDE))
    result = refine(sensor(scene(truth)) + noise[0], FIXED + noise[1], pose(), "translation")
    true_misfit = np.radians(degrees) * SIDE / 6**0.5
    assert 0.5 * true_misfit < result.misfit < 1.5 * true_misfit
    assert np.trace(result.covariance) >= result.misfit**2


@pytest.mark.parametrize("apart", [1, 6])
def test_parallax_is_a_misfit(apart):
    moving = np.vstack([scene(pose())[:96], scene(shifted(pose(), apart, 0))[96:]])
    assert apart / 5 < refine(moving, FIXED, pose(), "similarity").misfit < apart


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("gap", [8, 16])
def test_an_edge_that_a_blurred_sensor_lacks_is_no_misfit(seed, gap):
    random = np.random.default_rng(seed)
    radius = np.hypot(*(np.indices((256, 256)) - 128.0))
    brain = (radius < 70) * (100 + 60 * np.sign(ndimage.gaussian_filter(random.normal(size=radius.shape), 4)))
    head = brain + 200 * (abs(radius - 73 - gap) < 3) + random.normal(size=radius.shape)
    assert refine(ndimage.gaussian_filter(brain, 4), head, np.eye(3), "affine").misfit < 1


def test_something_that_has_changed_does_not_pull():
    moving = scene(pose())
    moving[20:70, 30:90] = moving[120:170, 100:160]
    noise = np.random.default_rng(4).normal(size=(SIDE, SIDE))
    result = refined(moving + noise, FIXED, pose(), "affine")
    assert np.abs(misses(result, pose())).max() < 0.01
    assert result.error < 0.01


@pytest.mark.parametrize("sigma", [0, 5])
@pytest.mark.parametrize("transform", ["translation", "affine"])
@pytest.mark.parametrize("degrees", [0, 30])
def test_stripes_leave_their_direction_open(degrees, transform, sigma):
    across = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    flatten = np.diag([0.0, 0, 1])
    flatten[0, :2] = across
    noise = sigma * np.random.default_rng(5).normal(size=(2, SIDE, SIDE))
    result = refined(scene(flatten @ pose()) + noise[0], scene(flatten) + noise[1], pose(), transform)
    variances, directions = np.linalg.eigh(
        covariance_at(result.matrix, transform, result.covariance, POINTS)[2]
    )
    assert variances[1] > 50**2
    assert abs(directions[:, 1] @ across) < 0.02
    assert np.abs(misses(result, pose()) @ across).max() < 0.05


@pytest.mark.parametrize("gap", [np.nan, np.inf])
@pytest.mark.parametrize("share", [0.002, 0.05])
def test_gaps_are_not_features(share, gap):
    holes = np.random.default_rng(6).random((SIDE, SIDE)) < share
    holes[:40] = holes[:, 150:] = True
    result = refined(np.where(holes, gap, scene(pose())), np.where(holes, gap, FIXED), pose(), "translation")
    assert np.abs(misses(result, pose())).max() < min(0.03, 3 * result.error + 1e-3)


@pytest.mark.parametrize(("gain", "offset"), [(1e-20, 0), (1e20, 0), (1, 30000)])
def test_units_do_not_matter(gain, offset):
    result = refined(scene(POSES["rigid"]) * gain + offset, FIXED, POSES["rigid"], "rigid")
    assert np.abs(misses(result, POSES["rigid"])).max() < 0.002


def test_large_images_are_sampled_where_the_detail_is():
    random = np.random.default_rng(7)
    sky = np.zeros((2100, 2100), np.float32)
    for y, x in random.integers(20, 2000, (25, 2)):
        sky[y : y + 24, x : x + 24] += (FIXED[:24, :24] - 128) * np.outer(*[np.hanning(24)] * 2)
    sky_noise = random.standard_normal(sky.shape, np.float32)
    truth = shifted(np.eye(3), 40, 9)
    result = refined(sky[9:, 40:] + sky_noise[9:, :-40], sky + sky_noise[::-1], truth, "affine", off=(5, -4))
    assert np.abs(misses(result, truth, 10 * POINTS)).max() < 0.03


def test_threads_do_not_change_the_answer():
    moving = abs(scene(POSES["affine"]) - 128)
    one, many = (refine(moving, FIXED, POSES["affine"], "affine", threads) for threads in (1, 3))
    assert (one.matrix == many.matrix).all()
    assert (one.covariance == many.covariance).all()


@pytest.mark.parametrize("transform", POSES)
@pytest.mark.parametrize(
    "moving",
    [np.ones((SIDE, SIDE)), np.full((SIDE, SIDE), np.nan), FIXED[:3, :3], FIXED[:1], FIXED[:0]],
    ids=["flat", "masked", "tiny", "row", "empty"],
)
def test_without_evidence_the_start_is_kept_and_doubted(moving, transform):
    result = refine(moving, FIXED, pose(), transform)
    assert result.evidence == "none"
    assert result.matrix == pytest.approx(pose())
    assert np.isfinite(result.covariance).all()
    assert result.error > 1


def test_unrelated_images_get_no_tight_covariance():
    for seed in range(12):
        assert refine(texture(seed, SIDE), texture(seed + 50, SIDE), pose(), "affine").error > 0.7


def test_a_singular_start_is_refused():
    with pytest.raises(ValueError, match="invertible"):
        refine(FIXED, FIXED, np.diag([1.0, 0, 1]), "affine")

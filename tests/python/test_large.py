import tracemalloc

import coalign
import cv2
import numpy as np
import pytest
import rasterio
from coalign.large.views import View
from drawn import UTM, corner_error, north_up, pose, seen_through, texture, write_raster

SCENE = texture(2800, 2800)


@pytest.mark.parametrize(
    ("family", "truth"),
    [
        ("translation", pose(x=37.3, y=-21.6)),
        ("rigid", pose(100, 1, 2700, 200)),
        ("similarity", pose(-10, 0.4, 700, 900)),
        ("projective", pose(5, 0.9, 200, 0) + np.array([[0, 0, 0], [0, 0, 0], [1e-5, -5e-6, 0]])),
    ],
)
def test_overviews_then_patches(family, truth):
    moving = abs(seen_through(SCENE, truth, (2700, 2700)) - 128)
    result = coalign.register(moving, SCENE, transform=family)
    assert result.transform == family
    assert corner_error(result.matrix, truth, moving.shape) < 0.1


def test_patches_correct_what_the_overviews_mislead_about(tmp_path):
    """The stored overviews lie 6 px off, so only the pixels themselves give the answer."""
    scene = np.tile(SCENE.astype(np.uint8), (2, 2))[:3300, :3300]
    paths = [write_raster(tmp_path / name, scene, tiled=True) for name in ("m.tif", "f.tif")]
    with rasterio.open(paths[0], "r+") as file:
        file.build_overviews([2])
        file.write(np.roll(scene, -6, axis=1), 1)
    assert corner_error(coalign.register(*paths).matrix, pose(x=6), scene.shape) < 0.1


def test_what_patches_disagree_by_is_misfit():
    result = coalign.register(seen_through(SCENE, pose(0.1), SCENE.shape), SCENE, transform="translation")
    assert 1 < result.misfit <= result.error < 4  # the turn moves points by 2 px about their mean
    assert np.sqrt(np.trace(result.covariance_at((0, 0)))) > 1


@pytest.mark.parametrize("kind", ["ripples", "swell", "a part that moved"])
def test_the_error_covers_a_scene_that_no_matrix_fits(kind):
    y, x = np.indices(SCENE.shape, dtype=np.float32)
    ripples = cv2.resize(np.random.default_rng(0).normal(0, 1, (70, 70)), SCENE.shape)
    bends = {"ripples": ripples, "swell": 2 * np.sin(y / 110), "a part that moved": 4 * (x < 300)}
    bend = np.float32(bends[kind])
    result = coalign.register(abs(cv2.remap(SCENE, x + bend, y, cv2.INTER_LINEAR) - 128), SCENE)
    points = np.dstack([x, y])[20::41, 20::41]
    misses = result.map_points(points) - points - bend[20::41, 20::41, None] * [1, 0]
    truly = np.sqrt(np.mean(np.sum(misses**2, axis=2)))
    assert 0.5 * truly < result.misfit <= result.error < 2 * truly


def test_many_patches_do_not_average_away_what_sensors_share():
    folded = abs(SCENE - 128)
    one_patch = coalign.register(folded[:256, :256], SCENE[:256, :256])
    assert coalign.register(folded, SCENE).error > 0.7 * one_patch.error


def test_a_small_crop_in_either_order():
    truth = pose(70, 1, 1900, 600)
    crop = 255 - seen_through(SCENE, truth, (200, 200))
    assert corner_error(coalign.register(crop, SCENE).matrix, truth, crop.shape) < 0.1
    assert (
        corner_error(np.linalg.inv(coalign.register(SCENE, crop, threads=1).matrix), truth, crop.shape) < 0.1
    )


def test_a_crop_that_fits_twice_or_nowhere_is_refused():
    scene = SCENE[:2000, :2000].copy()
    scene[1500:1700, 1600:1800] = scene[100:300, 100:300]
    with pytest.raises(coalign.NoMatch, match="ambiguous"):
        coalign.register(scene[120:280, 120:280], scene, transform="rigid")
    with pytest.raises(coalign.NoMatch):
        coalign.register(texture(160, 160, seed=1), scene, transform="rigid")


def test_a_prior_limits_what_is_read(monkeypatch):
    areas, read = [], View.read
    monkeypatch.setattr(View, "read", lambda *where: areas.append(where[1].area) or read(*where))
    result = coalign.register(SCENE[900:1100, 2000:2200], SCENE, prior=coalign.Prior(pose(x=2020, y=880)))
    assert corner_error(result.matrix, pose(x=2000, y=900), (200, 200)) < 0.1
    assert 0 < sum(areas) < SCENE.size / 20


@pytest.mark.parametrize("places", [[(31_000, 20_000)], [(2_000, 3_000), (47_000, 9_000), (25_000, 46_000)]])
def test_a_sparse_giant_takes_little_memory(tmp_path, places):
    profile = {
        "width": 50_000,
        "height": 50_000,
        "count": 1,
        "dtype": "uint16",
        "tiled": True,
        "sparse_ok": True,
    }
    for name, (dx, dy) in (("m.tif", (7, -3)), ("f.tif", (0, 0))):
        with rasterio.open(tmp_path / name, "w", "GTiff", crs=UTM, transform=north_up(), **profile) as file:
            for n, (x, y) in enumerate(places):
                part = 100 * SCENE[10 + dy :, 600 * n + dx :][:512, :512]
                file.write(part.astype(np.uint16), 1, window=((y, y + 512), (x, x + 512)))
    tracemalloc.start()
    try:
        result = coalign.register(tmp_path / "m.tif", tmp_path / "f.tif", transform="translation")
        assert tracemalloc.get_traced_memory()[1] < 200e6
    finally:
        tracemalloc.stop()
    assert result.matrix[:2, 2] == pytest.approx([7, -3], abs=0.1)


def test_a_prior_that_shrinks_an_image_to_a_speck_is_bad_input():
    with pytest.raises(ValueError, match="too unlike in size"):
        coalign.register(
            SCENE[:999, :999], SCENE[:400, :400], prior=coalign.Prior(pose(0, 0.004), shift=np.inf)
        )


@pytest.mark.parametrize("value", [7, np.nan])
def test_a_large_blank_image_is_bad_input(value):
    for shape in ((3000, 3000), (20, 30_000)):
        with pytest.raises(ValueError, match="moving"):
            coalign.register(np.broadcast_to(np.float32(value), shape), SCENE[:300, :300])

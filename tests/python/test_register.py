"""What a file says of its place and its pixels, in the search and in the answer."""

import coalign
import cv2
import numpy as np
import pytest
import rasterio
from coalign import Image
from coalign.estimates import carried
from coalign.geometry import Window, map_points, zoom_by
from drawn import UTM, corner_error, north_up, pose, seen_through, texture, write_raster
from PIL import Image as Pillow
from rasterio.transform import Affine
from rasterio.warp import Resampling, calculate_default_transform, reproject, transform

SCENE = texture(400, 400)


@pytest.fixture
def fixed(tmp_path):
    return write_raster(tmp_path / "fixed.tif", SCENE)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning:rasterio")
@pytest.mark.parametrize("family", ["translation", "affine"])
@pytest.mark.parametrize("crs", [UTM, "EPSG:4326", "EPSG:32634"])
def test_the_shift_on_the_map_in_any_coordinate_system(tmp_path, fixed, crs, family):
    """The ground lies 70 m east and 30 m south of where the moving file says."""
    claimed = north_up(500_000 - 70, 4_000_000 + 30)
    bounds = claimed.c, claimed.f - 4000, claimed.c + 4000, claimed.f
    grid, width, height = calculate_default_transform(
        UTM, crs, 400, 400, *bounds, dst_width=290, dst_height=290
    )
    pixels = np.full((height, width), np.nan, np.float32)
    placed = {"src_transform": claimed, "src_crs": UTM, "dst_transform": grid, "dst_crs": crs}
    reproject(255 - SCENE, pixels, resampling=Resampling.cubic, dst_nodata=np.nan, **placed)
    result = coalign.register(
        write_raster(tmp_path / "moving.tif", pixels, grid, crs), fixed, transform=family
    )
    assert result.shift_metres == pytest.approx((70, -30), abs=1)
    (east,), (north,) = transform(crs, UTM, *np.transpose([rasterio.transform.xy(grid, 60, 200)]))
    expected = (east + 70 - 500_005) / 10, (3_999_995 - north + 30) / 10
    assert result.map_points([200, 60]) == pytest.approx(expected, abs=0.15)


@pytest.mark.parametrize("size", [10 / 3, 30])
def test_a_shift_on_the_map_between_pixel_sizes(tmp_path, fixed, size):
    side = round(3900 / size)
    pixels = cv2.resize(
        SCENE[3:393, 7:397], (side, side), interpolation=cv2.INTER_AREA if size > 10 else cv2.INTER_CUBIC
    )
    moving = write_raster(tmp_path / "m.tif", pixels, north_up(size=size))
    assert coalign.register(moving, fixed, transform="translation").shift_metres == pytest.approx(
        (70, -30), abs=1
    )


def test_georeferencing_finds_an_overlap_too_small_for_a_blind_search(tmp_path, fixed):
    beside = texture(400, 400, seed=1)
    beside[:90, :90] = SCENE[310:, 310:]
    result = coalign.register(write_raster(tmp_path / "m.tif", beside, north_up(503_150, 3_996_900)), fixed)
    assert result.map_points([40, 40]) == pytest.approx([350, 350], abs=0.1)


@pytest.mark.parametrize("claim", [north_up(9e5, 1e6), north_up(size=70), north_up() @ Affine.rotation(90)])
def test_wrong_georeferencing_is_overruled(tmp_path, fixed, claim):
    result = coalign.register(write_raster(tmp_path / "m.tif", SCENE[50:350, 20:320], claim), fixed)
    assert corner_error(result.matrix, pose(x=20, y=50), (300, 300)) < 0.1


def test_a_missing_coordinate_system_is_named_and_not_guessed(tmp_path, fixed):
    assert coalign.register(write_raster(tmp_path / "m.tif", SCENE[9:], crs=None), fixed).shift_metres is None
    with pytest.raises(coalign.NoMatch, match="moving image names no coordinate system"):
        coalign.register(write_raster(tmp_path / "m.tif", texture(200, 200, seed=3), crs=None), fixed)


@pytest.mark.parametrize("name", ["rgb1_fake_nir_epsg3857.tif", "rgb1_palette.tif"])
def test_real_rasters_of_one_ground_agree(shared_data, name):
    folder = shared_data / "formats" / "rasters"
    assert np.hypot(*coalign.register(folder / name, folder / "rgb1.tif").shift_metres) < 150  # half a pixel


@pytest.mark.parametrize("family", ["rigid", "affine"])
def test_oblong_pixels_of_recorded_size(family):
    truth = pose(30, 1, 150, 10) @ zoom_by(1, 3)
    moving = seen_through(SCENE, truth, (80, 240))
    result = coalign.register(Image(moving, pixel_size=(2, 6)), Image(SCENE, pixel_size=2), transform=family)
    assert result.transform == "affine"
    assert corner_error(result.matrix, truth, moving.shape) < 0.15


def test_recorded_sizes_give_a_scale_beyond_the_blind_search():
    coarse = texture(1600, 1600).reshape(200, 8, 200, 8).mean(axis=(1, 3))
    part = texture(1600, 1600)[800:1120, 400:720]
    result = coalign.register(Image(part, pixel_size=1), Image(coarse, pixel_size=8))
    assert corner_error(result.matrix, zoom_by(1 / 8, 1 / 8) @ pose(x=400, y=800), part.shape) < 0.3


def test_matrix_mask_and_output_share_the_upright_grid(tmp_path):
    exif = Pillow.Exif()
    exif[274] = 6
    upright = SCENE[9:209, 5:305].astype(np.uint8)
    Pillow.fromarray(np.rot90(upright)).save(tmp_path / "m.jpg", exif=exif, quality=98)
    result = coalign.register(tmp_path / "m.jpg", SCENE, moving_mask=np.ones(upright.shape, bool))
    assert corner_error(result.matrix, pose(x=5, y=9), upright.shape) < 0.1
    assert abs(result.warp()[9:209, 5:305] - upright.astype(float)).mean() < 2


def test_wrong_pixel_sizes_are_overruled():
    result = coalign.register(Image(SCENE[9:300, 5:300], pixel_size=(9, 20)), Image(SCENE, pixel_size=1))
    assert corner_error(result.matrix, pose(x=5, y=9), (290, 290)) < 0.1


@pytest.mark.parametrize("family", ["translation", "rigid", "similarity", "affine", "projective"])
def test_a_carried_covariance_describes_the_same_points(family):
    noisy = SCENE[9:200, 5:200] + np.random.default_rng(0).normal(0, 9, (191, 195))
    result = coalign.register(noisy, SCENE[:200, :200], transform=family)
    to_moving, to_fixed = Window(9000, 200, 1, 1).matrix(8), Window(-50, 7000, 1, 1).matrix(8)
    moved = carried(result, result.moving_grid.window, to_moving, to_fixed)
    points = np.array([[0, 0], [150, 20], [90, 190]])
    np.testing.assert_allclose(
        moved.map_points(map_points(to_moving, points)), map_points(to_fixed, result.map_points(points))
    )
    np.testing.assert_allclose(
        moved.covariance_at(map_points(to_moving, points)),
        64 * result.covariance_at(points),
        rtol=1e-3,
        atol=1e-6,
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"transform": "bendy"}, "unknown transform"),
        ({"prior": np.eye(3)}, "Prior"),
        ({"threads": 0}, "threads"),
    ],
)
def test_bad_options_are_named(fixed, options, message):
    with pytest.raises(ValueError, match=message):
        coalign.register(fixed, fixed, **options)

import coalign
import nibabel
import numpy as np
import pytest
import rasterio
import SimpleITK
import tifffile
from coalign import Image
from coalign.io import images
from coalign.io.images import load_grey
from coalign.io.rasters.gdal import GdalRaster
from drawn import north_up, texture, write_raster
from PIL import Image as Pillow

SCENE = (100 * texture(200, 700)).astype(np.uint16)
SHIFTS = [(0, 0), (5, 2), (9, 7), (3, 11)]
FRAMES = np.stack([SCENE[y : y + 128, x : x + 140] for x, y in SHIFTS])
COMMON = np.s_[..., 12:, 10:]


def shifts_of(aligned):
    return np.array([result.matrix[:2, 2] for result in aligned.results])


def test_an_array_a_list_and_another_reference():
    aligned = coalign.stack(FRAMES, transform="translation")
    np.testing.assert_allclose(shifts_of(aligned), SHIFTS, atol=0.02)
    np.testing.assert_allclose(aligned.warp()[COMMON], FRAMES[[0] * 4][COMMON], atol=20)
    np.testing.assert_allclose(
        shifts_of(coalign.stack(list(FRAMES), -1)), np.subtract(SHIFTS, (3, 11)), atol=0.05
    )
    np.testing.assert_allclose(shifts_of(coalign.stack(FRAMES, SCENE[:160, :160])), SHIFTS, atol=0.05)


def test_pages_with_channels_are_written_as_pages(tmp_path):
    series = np.stack([FRAMES, np.full_like(FRAMES, 7)], axis=1)
    tifffile.imwrite(
        tmp_path / "in.tif",
        series,
        ome=True,
        metadata={"axes": "TCYX", "PhysicalSizeX": 2, "PhysicalSizeY": 2},
    )
    coalign.stack(Image(tmp_path / "in.tif", band=0)).write(tmp_path / "out.tif", interpolation="nearest")
    written = np.moveaxis(tifffile.imread(tmp_path / "out.tif"), -1, 1)
    np.testing.assert_array_equal(written[COMMON], series[[0] * 4][COMMON])
    np.testing.assert_array_equal(load_grey(Image(tmp_path / "out.tif", page=3, band=0)), written[3, 0])


def test_the_bands_of_a_geotiff_stay_bands(tmp_path):
    path = write_raster(tmp_path / "in.tif", FRAMES, nodata=0)
    with rasterio.open(path, "r+") as file:
        file.descriptions = tuple("bgrn")
    aligned = coalign.stack(path)
    assert aligned.names == [f"band {n}" for n in range(4)]
    aligned.write(tmp_path / "out.tif", interpolation="nearest")
    with rasterio.open(tmp_path / "out.tif") as file:
        assert (file.descriptions, file.nodata, file.transform) == (tuple("bgrn"), 0, north_up())
        np.testing.assert_array_equal(file.read()[COMMON], FRAMES[[0] * 4][COMMON])
    with pytest.raises(ValueError, match="overwrite"):
        aligned.write(path)


def test_the_channels_of_an_array_stay_last():
    warped = coalign.stack(np.moveaxis(FRAMES[:3], 0, -1)).warp(interpolation="nearest")
    np.testing.assert_array_equal(np.moveaxis(warped, -1, 0)[COMMON], FRAMES[[0] * 3][COMMON])


def test_a_series_that_drifts_out_of_sight_is_chained():
    aligned = coalign.stack([SCENE[:, x : x + 200] for x in range(0, 480, 60)], transform="translation")
    np.testing.assert_allclose(shifts_of(aligned), [(x, 0) for x in range(0, 480, 60)], atol=0.05)
    spreads = [np.trace(result.covariance_at((0, 0))) for result in aligned.results]
    assert spreads[-1] > spreads[-2] > spreads[-3]


def test_frames_that_cannot_be_placed_are_named_and_left_out(tmp_path):
    (tmp_path / "in").mkdir()
    frames = {"t1": FRAMES[0], "t2": texture(128, 140, seed=4), "t3": np.zeros((128, 140)), "t10": FRAMES[1]}
    for name, frame in frames.items():
        tifffile.imwrite(tmp_path / "in" / f"{name}.tif", frame.astype(np.uint16))
    (tmp_path / "in" / "t4.tif").write_text("not an image")
    (tmp_path / "in" / "notes.txt").write_text("not a frame")
    aligned = coalign.stack(tmp_path / "in")
    assert list(aligned.unplaced) == [1, 2, 3]
    assert "t4.tif" in aligned.unplaced[3]
    assert [frame.any() for frame in aligned.warp()] == [True, False, False, False, True]
    aligned.write(tmp_path / "out")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["t1.tif", "t10.tif"]
    with pytest.raises(ValueError, match="overwrite"):
        aligned.write(tmp_path / "in")


@pytest.mark.parametrize(
    ("arguments", "message"), [((FRAMES[0],), "needs two"), (([],), "needs two"), ((FRAMES, 4), "0 to 3")]
)
def test_bad_stacks_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        coalign.stack(*arguments)


@pytest.mark.parametrize(
    ("options", "message"), [({"threads": 0}, "threads"), ({"prior": np.eye(3)}, "Prior")]
)
def test_a_bad_option_is_one_error(options, message):
    with pytest.raises(ValueError, match=message):
        coalign.stack(FRAMES, **options)


def test_the_reference_is_decoded_once_and_keeps_its_place(tmp_path, monkeypatch):
    paths = [write_raster(tmp_path / f"{n}.tif", frame) for n, frame in enumerate(FRAMES)]
    opened, start = [], GdalRaster.__init__
    monkeypatch.setattr(GdalRaster, "__init__", lambda *given: opened.append(given[1]) or start(*given))
    results = coalign.stack(paths).results
    assert sorted(opened) == paths
    assert results[1].fixed.path == paths[0]
    assert results[1].shift_metres == pytest.approx((50, -20), abs=0.5)


@pytest.mark.parametrize("name", ["a.npz", "a.nii.gz", "a.dcm", "a.png", "a.gif"])
def test_pages_that_follow_one_another_are_decoded_in_one_pass(tmp_path, monkeypatch, name):
    frames, path = (FRAMES // 100).astype(np.uint8), tmp_path / name
    if name == "a.npz":
        np.savez_compressed(path, frames)
    elif name == "a.nii.gz":
        nibabel.save(nibabel.Nifti1Image(frames.T, np.eye(4)), path)
    elif name == "a.dcm":
        SimpleITK.WriteImage(SimpleITK.GetImageFromArray(frames), str(path))
    else:
        first, *others = map(Pillow.fromarray, frames)
        first.save(path, save_all=True, append_images=others)
    opened, open_file = [], images._open_file
    monkeypatch.setattr(images, "_open_file", lambda *a, **k: opened.append(a) or open_file(*a, **k))
    aligned = coalign.stack(path, transform="translation")
    np.testing.assert_allclose(shifts_of(aligned), SHIFTS, atol=0.05)
    np.testing.assert_array_equal([load_grey(result.moving) for result in aligned.results], frames)
    assert len(opened) == 2
    with pytest.raises(ValueError, match="overwrite"):
        aligned.write(path)


def test_a_file_of_an_array_with_channels_gives_its_bands(tmp_path):
    np.save(tmp_path / "a.npy", np.dstack(list(FRAMES[:3])))
    np.testing.assert_allclose(shifts_of(coalign.stack(tmp_path / "a.npy")), SHIFTS[:3], atol=0.05)

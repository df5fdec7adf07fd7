import csv
import struct
import warnings
import zlib

import cv2
import numpy as np
import pytest
import rasterio
import SimpleITK
import tifffile
from coalign import Image
from coalign.geometry import Window
from coalign.io.images import load_grey, open_grey, open_raster
from coalign.io.rasters import gdal
from drawn import known_result, north_up, texture, write_raster
from PIL import Image as Pillow

GREY = texture(60, 80).astype(np.uint8)
DEEP = (texture(60, 80) * 200).astype(np.uint16)


def planes_of(source):
    with open_raster(source) as raster:
        return raster.read(raster.grid.window, range(raster.bands.count))[0]


def grid_of(source):
    with open_raster(source) as raster:
        return raster.grid


def test_odd_rasters_read_as_expected(shared_data):
    folder = shared_data / "formats" / "rasters"
    for row in csv.DictReader((folder / "expected.csv").read_text().splitlines()):
        with open_grey(folder / row["file"]) as reader:
            grid, bands = reader.grid, reader.raster.bands
            facts = grid.width, grid.height, bands.count, bands.dtype
            assert [str(fact) for fact in facts] == [
                row[key] for key in ("width", "height", "bands", "dtype")
            ]
            if row["crs"]:
                centre = [float(row["centre_longitude"]), float(row["centre_latitude"])]
                assert grid.georeference.to_map(grid.window.centre) == pytest.approx(centre, abs=1e-6)
            if row["valid_share"]:
                assert np.isfinite(reader.read()).mean() == pytest.approx(float(row["valid_share"]), abs=6e-4)
            else:
                with pytest.raises(OSError, match=r"cannot read .*corrupt.tif"):
                    reader.read()


@pytest.mark.parametrize("suffix", [".png", ".tif", ".jp2", ".ppm"])
def test_deep_colour_is_not_cut(tmp_path, suffix):
    planes = np.stack([DEEP, DEEP[::-1], DEEP[:, ::-1]])
    path = tmp_path / f"deep{suffix}"
    cv2.imwrite(str(path), np.moveaxis(planes[::-1], 0, -1), [cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 1000])
    np.testing.assert_array_equal(planes_of(path), planes)


@pytest.mark.parametrize("name", ["a b#1?x=2!y", "zip:a", "s3:\u00e9\u753b", "100%", "-o", "x" * 248])
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_any_file_name_and_any_suffix(tmp_path, monkeypatch, name, suffix):
    monkeypatch.chdir(tmp_path)
    Pillow.fromarray(GREY).save(f"plain{suffix}")
    (tmp_path / f"plain{suffix}").rename(f"{name}.jpg")
    np.testing.assert_array_equal(load_grey(f"{name}.jpg"), GREY)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied_as_opencv_does(tmp_path, orientation):
    exif = Pillow.Exif()
    exif[274] = orientation
    path = tmp_path / "turned.jpg"
    Pillow.fromarray(GREY).save(path, exif=exif)
    (tmp_path / "turned.jpg.aux.xml").write_text("<PAMDataset/>")
    upright = load_grey(path)
    np.testing.assert_allclose(upright, cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), atol=1)
    x, y, _ = (grid_of(path).physical @ [7, 3, 1]).astype(int)
    assert upright[3, 7] == np.asarray(Pillow.open(path))[y, x]


def write_turned(path, pixels, orientation, **options):
    tifffile.imwrite(path, pixels, extratags=[(274, "H", 1, orientation, True)], **options)
    return path


@pytest.mark.parametrize("orientation", range(1, 9))
def test_tiff_orientation_is_applied_as_pillow_does(tmp_path, orientation):
    plain = write_turned(tmp_path / "plain.tif", GREY, orientation, compression="zlib")
    with Pillow.open(plain) as picture:
        upright = np.asarray(picture)
    window = Window(3, 5, 12, 8)
    for options in ({}, {"byteorder": ">"}, {"bigtiff": True}, {"bigtiff": True, "byteorder": ">"}):
        with open_grey(write_turned(tmp_path / "turned.tif", GREY, orientation, **options)) as reader:
            np.testing.assert_array_equal(reader.read(), upright)
            np.testing.assert_array_equal(reader.read(window), upright[window.slices])
    x, y, _ = grid_of(plain).physical @ [7, 3, 1]
    itk = SimpleITK.ReadImage(str(plain))
    assert upright[3, 7] == np.ravel(itk[itk.TransformPhysicalPointToIndex((x, y))])[0]


def test_a_turned_tiff_is_written_upright(tmp_path):
    path = write_turned(tmp_path / "turned.tif", GREY, 6)
    known_result(np.eye(3), path, path).write(tmp_path / "out.tif")
    np.testing.assert_array_equal(load_grey(tmp_path / "out.tif"), np.rot90(GREY, -1))
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "out.tif"), np.rot90(GREY, -1))


def test_maps_and_micrographs_are_taken_as_stored(tmp_path):
    (tmp_path / "map.tfw").write_text("10\n0\n0\n-10\n500000\n4000000\n")
    for name, options in (("map.tif", {}), ("ij.tif", {"imagej": True}), ("ome.tif", {"ome": True})):
        np.testing.assert_array_equal(load_grey(write_turned(tmp_path / name, GREY, 6, **options)), GREY)


def test_a_deep_colour_png_is_turned_too(tmp_path):
    deep = 257 * GREY.astype(np.uint16)
    exif = Pillow.Exif()
    exif[274] = 6
    chunk = b"eXIf" + exif.tobytes().removeprefix(b"Exif\0\0")
    framed = (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)
    png = cv2.imencode(".png", np.dstack([deep] * 3))[1].tobytes()
    (tmp_path / "deep.png").write_bytes(png[:33] + framed + png[33:])
    np.testing.assert_array_equal(load_grey(tmp_path / "deep.png"), np.rot90(deep, -1))


@pytest.mark.parametrize("suffix", [".png", ".tif", ".gif", ".bmp"])
def test_a_palette_gives_its_colours(tmp_path, suffix):
    shuffle = np.random.default_rng(0).permutation(256).astype(np.uint8)
    picture = Pillow.fromarray(shuffle[GREY])
    picture.putpalette(np.repeat(np.argsort(shuffle), 3).astype(np.uint8).tobytes())
    picture.save(tmp_path / f"p{suffix}")
    np.testing.assert_array_equal(load_grey(tmp_path / f"p{suffix}"), GREY)


def test_every_way_to_say_no_data(tmp_path):
    hole = np.zeros(GREY.shape, bool)
    hole[:9, 20:] = True
    alpha = np.where(hole, 0, 255).astype(np.uint8)
    rgba = np.dstack([GREY, GREY, GREY, alpha])
    Pillow.fromarray(rgba).save(tmp_path / "rgba.png")
    Pillow.fromarray(rgba[..., 2:]).save(tmp_path / "la.png")
    Pillow.fromarray(GREY & alpha).save(tmp_path / "key.png", transparency=0)
    Pillow.fromarray(alpha).save(tmp_path / "mask.png")
    with rasterio.open(write_raster(tmp_path / "band.tif", GREY), "r+") as file:
        file.write_mask(~hole)
    sources = [
        *(np.where(hole, value, GREY.astype(np.float32)) for value in (np.nan, -np.inf, -3.4e38)),
        *(tmp_path / name for name in ("rgba.png", "la.png", "key.png", "band.tif")),
        *(Image(GREY, mask=mask) for mask in (~hole, alpha, alpha / 255, tmp_path / "mask.png")),
        rgba,
        np.ma.masked_array(GREY, hole),
        Image(GREY & alpha, nodata=0),
        write_raster(tmp_path / "nodata.tif", np.where(hole, -9999, GREY.astype(np.int16)), nodata=-9999),
    ]
    for source in sources:
        np.testing.assert_array_equal(load_grey(source), np.where(hole, np.nan, GREY))


def test_a_fourth_measured_band_is_not_alpha():
    sparse = np.where(GREY > 150, GREY, 0)
    assert np.isfinite(load_grey(np.dstack([GREY, GREY, GREY, sparse]))).all()


@pytest.mark.parametrize("dtype", ["u1", ">u2", "i4", "u8", "f2", ">f4", "f8", np.longdouble])
def test_types_and_layouts(dtype):
    array = GREY.astype(dtype)
    array.flags.writeable = False
    for view in (
        array,
        array.T,
        array[::-1, ::2],
        np.stack([array] * 3),
        np.dstack([array] * 5),
        array[None, None],
    ):
        expected = view if view.ndim == 2 else GREY
        np.testing.assert_allclose(load_grey(view), expected.astype(float), rtol=1e-6)


@pytest.mark.parametrize(("offset", "gain"), [(1e12, 1), (0, 1e-60), (0, 1e200)])
def test_detail_that_float32_would_lose(offset, gain):
    grey = load_grey(offset + gain * GREY.astype(float))
    assert np.corrcoef(grey.ravel(), GREY.ravel())[0, 1] > 0.999999


def test_a_float32_array_is_not_copied():
    array = texture(40, 40)
    assert np.shares_memory(load_grey(array), array)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (np.zeros((40, 50, 60)), "channel_axis"),
        (np.zeros((3, 50, 3)), "channel_axis"),
        (np.zeros(9), "two axes"),
        (np.zeros((0, 9)), "empty"),
        (np.zeros((9, 9), complex), "complex"),
        (np.full((9, 9), "a"), "real numbers"),
        (None, "two axes"),
        (Image(GREY, band=1), "no band 1"),
        (Image(GREY, page=1), "no page 1"),
        (Image(GREY, mask=GREY.T), "mask is 60 x 80 pixels"),
        (Image(GREY, pixel_size=0), "positive"),
    ],
)
def test_bad_arrays_are_named(source, message):
    with pytest.raises(ValueError, match=message):
        load_grey(source)


def test_numpy_files(tmp_path):
    volume = np.stack([DEEP + n for n in range(20)])
    np.save(tmp_path / "v.npy", volume)
    np.savez(tmp_path / "one.npz", DEEP)
    np.save(tmp_path / "pickled.npy", np.array([[{}]]))
    np.testing.assert_array_equal(load_grey(Image(tmp_path / "v.npy", page=7)), volume[7])
    np.testing.assert_array_equal(load_grey(Image(tmp_path / "v.npy", band=7, channel_axis=0)), volume[7])
    np.testing.assert_array_equal(load_grey(tmp_path / "one.npz"), DEEP)
    with pytest.raises(ValueError, match="cannot read"):
        load_grey(tmp_path / "pickled.npy")


@pytest.mark.parametrize("flavour", ["ome", "ome-channels-first", "imagej"])
def test_microscope_pages_channels_and_pixel_size(tmp_path, flavour):
    series = DEEP + np.arange(6, dtype=np.uint16).reshape(3, 2, 1, 1)
    path = tmp_path / "cells.tif"
    size = {"PhysicalSizeX": 500, "PhysicalSizeXUnit": "nm", "PhysicalSizeY": 0.25}
    if flavour == "imagej":
        tifffile.imwrite(
            path, series, imagej=True, resolution=(2, 4), metadata={"axes": "TCYX", "unit": "um"}
        )
    elif flavour == "ome":
        tifffile.imwrite(path, series, ome=True, metadata={"axes": "TCYX", **size})
    else:
        stored = series.swapaxes(0, 1)
        tifffile.imwrite(path, stored, ome=True, photometric="minisblack", metadata={"axes": "CZYX", **size})
    with pytest.raises(ValueError, match="3 pages"):
        load_grey(path)
    np.testing.assert_array_equal(planes_of(Image(path, page=2)), series[2])
    np.testing.assert_array_equal(load_grey(Image(path, page=1, band=1)), series[1, 1])
    assert grid_of(Image(path, page=0)).pixel_size == pytest.approx((5e-4, 2.5e-4))


def test_a_thumbnail_is_not_a_page(tmp_path):
    with tifffile.TiffWriter(tmp_path / "slide.tif") as file:
        file.write(GREY, metadata=None)
        file.write(GREY[::4, ::4], metadata=None)
    np.testing.assert_array_equal(load_grey(tmp_path / "slide.tif"), GREY)


@pytest.mark.parametrize("suffix", [".nii.gz", ".dcm"])
def test_medical_slices_lie_as_in_itk(tmp_path, suffix):
    itk = pytest.importorskip("SimpleITK")
    pytest.importorskip("nibabel" if suffix != ".dcm" else "pydicom")
    volume = np.stack([GREY.astype(np.int16) - 100 * n for n in range(3 if suffix != ".dcm" else 1)])
    image = itk.GetImageFromArray(volume)
    image.SetSpacing((0.5, 1.25, 3))
    image.SetOrigin((10, -20, 5))
    image.SetDirection((0.8, -0.6, 0, 0.6, 0.8, 0, 0, 0, 1))
    image.SetMetaData("0008|0060", "CT")
    itk.WriteImage(image, tmp_path / f"scan{suffix}")
    source = Image(tmp_path / f"scan{suffix}", page=len(volume) - 1)
    np.testing.assert_array_equal(load_grey(source), volume[-1])
    assert grid_of(source).pixel_size == pytest.approx((0.5, 1.25))
    expected = image.TransformIndexToPhysicalPoint((7, 3, 0))[:2]
    assert (grid_of(source).physical @ [7, 3, 1])[:2] == pytest.approx(expected, abs=1e-4)


def test_a_world_file_names_pixel_centres(tmp_path):
    Pillow.fromarray(GREY).save(tmp_path / "map.png")
    (tmp_path / "map.pgw").write_text("2\n0\n0\n-2\n100\n900\n")
    assert grid_of(tmp_path / "map.png").georeference.to_map([0, 1], None) == pytest.approx([100, 898])


def test_metres_per_pixel_agree_with_utm(tmp_path):
    placed = grid_of(write_raster(tmp_path / "map.tif", GREY, north_up(size=10))).georeference
    np.testing.assert_allclose(placed.metres_per_pixel([0, 0]), np.diag([10, -10]) / 0.9996, atol=1e-4)


@pytest.mark.parametrize("tiled", [False, True])
def test_reduced_windows_are_block_means(tmp_path, monkeypatch, tiled):
    monkeypatch.setattr("coalign.io.grey._CHUNK_SIDE", 64)
    scene = texture(300, 400)
    scene[50, 60] = scene[100:140, 200:240] = np.nan
    with open_grey(write_raster(tmp_path / "map.tif", scene, tiled=tiled)) as reader:
        reduced = reader.read(Window(11, 21, 383, 272), shrink=5)
    blocks = np.ma.masked_invalid(scene[21:291, 11:391]).reshape(54, 5, 76, 5)
    expected = np.where(blocks.count(axis=(1, 3)) > 12, blocks.mean(axis=(1, 3)).filled(np.nan), np.nan)
    np.testing.assert_allclose(reduced, expected, rtol=1e-5)


def test_stored_overviews_are_used(tmp_path):
    path = write_raster(tmp_path / "map.tif", np.full((512, 512), 7, np.uint8), tiled=True)
    with rasterio.open(path, "r+") as file:
        file.build_overviews([2, 4])
    with rasterio.open(path, "r+") as file:
        file.write(np.full((1, 512, 512), 9, np.uint8))
    with open_grey(path) as reader:
        assert (reader.read(shrink=8) == 7).all()
        assert (reader.read() == 9).all()


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".jp2", ".npy", ".bmp", ".webp", ".gif"])
@pytest.mark.parametrize("kept", [0, 0.003, 0.6])
def test_a_cut_off_file_is_an_error_that_names_it(tmp_path, suffix, kept):
    path = tmp_path / f"cut{suffix}"
    noise = np.random.default_rng(0).integers(0, 256, (90, 90), np.uint8)
    np.save(path, noise) if suffix == ".npy" else Pillow.fromarray(noise).save(path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises((ValueError, OSError), match=r"cannot read .*cut\."):
        load_grey(path)


@pytest.mark.parametrize("side", [30_000, 2**31 - 1])
@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".npy"])
def test_a_false_claim_of_size_is_refused_unread(tmp_path, suffix, side):
    path = tmp_path / f"liar{suffix}"
    if suffix == ".npy":
        with path.open("wb") as file:
            np.lib.format.write_array_header_1_0(
                file, {"descr": "<u2", "fortran_order": False, "shape": (side, side)}
            )
    else:
        Pillow.fromarray(GREY).save(path)
    data = bytearray(path.read_bytes())
    if suffix == ".png":
        data[16:24] = struct.pack(">II", side, side)
        data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    elif suffix == ".jpg":
        struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, *[min(side, 65_000)] * 2)
    elif suffix == ".tif":
        for entry in (0, 1):
            struct.pack_into("<I", data, 18 + 12 * entry, side)
    path.write_bytes(data)
    with pytest.raises((ValueError, OSError), match="liar"), open_grey(path) as reader:
        reader.read(shrink=32)


def test_pillows_own_limit_neither_applies_nor_changes(tmp_path, monkeypatch):
    Pillow.fromarray(GREY).save(tmp_path / "large.jpg")
    monkeypatch.setattr(Pillow, "MAX_IMAGE_PIXELS", 100)
    assert load_grey(tmp_path / "large.jpg").shape == GREY.shape
    assert Pillow.MAX_IMAGE_PIXELS == 100


def test_a_false_claim_of_bands_is_refused_unread(tmp_path):
    tifffile.imwrite(tmp_path / "liar.tif", GREY)
    with tifffile.TiffFile(tmp_path / "liar.tif", mode="r+b") as file:
        file.pages[0].tags["SamplesPerPixel"].overwrite(60_000)
    with pytest.raises(ValueError, match="60000 bands"):
        load_grey(tmp_path / "liar.tif")


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".npz"])
def test_a_damaged_header_is_read_or_named(tmp_path, suffix):
    path = tmp_path / f"damaged{suffix}"
    exif = Pillow.Exif()
    exif[274] = 6
    np.savez_compressed(path, GREY) if suffix == ".npz" else Pillow.fromarray(GREY).save(path, exif=exif)
    sound, rng, errors = path.read_bytes(), np.random.default_rng(0), []
    for place in rng.integers(0, 120, 60):
        path.write_bytes(sound[:place] + bytes([rng.choice([0, 127, 255])]) + sound[place + 1 :])
        try:
            with warnings.catch_warnings(action="ignore"), open_grey(path) as reader:
                reader.read(shrink=max(reader.grid.shape) // 1000 + 1)
        except (ValueError, OSError) as error:
            errors.append(str(error))
    assert errors
    assert all("damaged" in error for error in errors)


@pytest.mark.parametrize("options", [{"imagej": True}, {"ome": True, "bigtiff": True, "byteorder": ">"}])
def test_one_channel_of_many_opens_few_directories(tmp_path, monkeypatch, options):
    channels = np.arange(300, dtype=np.uint16)[:, None, None] + GREY[:8, :9]
    tifffile.imwrite(tmp_path / "many.tif", channels, metadata={"axes": "CYX"}, **options)
    np.testing.assert_array_equal(planes_of(tmp_path / "many.tif"), channels)
    opened, open_local = [], gdal.open_local
    monkeypatch.setattr(gdal, "open_local", lambda *given: opened.append(given) or open_local(*given))
    np.testing.assert_array_equal(load_grey(Image(tmp_path / "many.tif", band=277)), channels[277])
    assert len(opened) < 10

"""Whole flights, drawn with known answers."""

import csv
import json
import math
import shutil
import sys
from dataclasses import replace
from itertools import pairwise
from pkgutil import resolve_name
from xml.etree import ElementTree

import av
import coalign
import cv2
import numpy as np
import pytest
import rasterio
from coalign import cli
from coalign.demo.flight import Flight
from coalign.geometry import map_points
from coalign.io.images import load_grey
from coalign.tracking import smoother
from coalign.tracking.follower import Follower
from coalign.tracking.logs import find_telemetry
from PIL import Image
from rasterio.warp import calculate_default_transform, reproject

TIMES = (0, 4, 8, 12, 16)


@pytest.fixture(scope="module")
def flight():
    return Flight.drawn(size=(320, 180), tilt=8)


@pytest.fixture(scope="module")
def folder(flight, tmp_path_factory):
    folder = tmp_path_factory.mktemp("flight")
    flight.write(folder, seconds=3)
    (folder / "photos").mkdir()
    for time in TIMES:
        Image.fromarray(flight.frame(time)).save(folder / "photos" / f"{time}.jpg", quality=90)
    return folder


def metres_off(fix, truth):
    north, east = np.radians([fix.latitude, fix.longitude] - truth) * 6.37e6
    return math.hypot(north, east * math.cos(math.radians(truth[0])))


def assert_right(fixes, flight, times, within=1.5):
    for fix, time in zip(fixes, times, strict=True):
        assert metres_off(fix, flight.truth(time)) < min(within, 1.5 * fix.error_m), fix


def log_of(flight, **changes):
    records = list(flight.records(TIMES[-1], gps_error=3))
    return [replace(records[time], frame=f"{time}.jpg", **changes) for time in TIMES]


@pytest.mark.parametrize("telemetry", [None, False])
def test_every_frame_of_a_video_is_placed(flight, folder, telemetry):
    fixes = list(coalign.track(folder / "flight.mp4", folder / "map.tif", telemetry))
    times = np.arange(30) / 10
    assert [(fix.frame, fix.time) for fix in fixes] == list(enumerate(times))
    assert [fix.status for fix in fixes] == ["matched", *["carried"] * 4] * 6
    assert (fixes[0].telemetry is None) == (telemetry is False)
    assert_right(fixes, flight, times)
    corners = [(0, 0), (319, 179)]
    np.testing.assert_allclose(
        map_points(fixes[17].matrix, corners), map_points(flight.matrix(1.7), corners), atol=5
    )
    np.testing.assert_allclose(
        fixes[17].to_latlon((159.5, 89.5)), (fixes[17].latitude, fixes[17].longitude), atol=1e-7, rtol=0
    )


@pytest.mark.parametrize(
    "spoil",
    [
        lambda record: replace(record, latitude=record.latitude + 50 / 111e3),
        lambda record: replace(record, latitude=record.latitude - 250 / 111e3 * (record.time == 8)),
        lambda record: replace(record, latitude=0, longitude=0) if record.time > 4 else record,
        lambda record: replace(record, heading=270 + 5.4 * record.time, pitch=-90),
        lambda record: replace(record, height=None, absolute_altitude=1400, focal_35mm=None),
        lambda record: replace(record, height=45),
    ],
    ids=["50 m off", "one wild position", "GPS gone", "facing backwards", "no scale", "wrong height"],
)
def test_bad_telemetry_is_corrected(flight, folder, spoil):
    fixes = list(
        coalign.track(folder / "photos", folder / "map.tif", [spoil(record) for record in log_of(flight)])
    )
    assert {fix.status for fix in fixes} == {"matched"}
    assert_right(fixes, flight, TIMES)


@pytest.mark.parametrize("pitch", [-45, None])
def test_an_oblique_camera(flight, folder, pitch):
    oblique = replace(flight, tilt=45, height=60)
    with coalign.Tracker(folder / "map.tif") as tracker:
        fixes = [tracker.update(oblique.frame(r.time), r.time, r) for r in log_of(oblique, pitch=pitch)[:3]]
    assert_right(fixes, oblique, TIMES[:3], within=3)


@pytest.mark.parametrize("heights", [(9, 12), (14, 18)])
def test_the_street_is_preferred_to_roofs_that_fill_most_of_the_view(flight, tmp_path, heights):
    rng = np.random.default_rng(0)
    noise = cv2.GaussianBlur(rng.normal(0, 1, (1024, 1024)), (0, 0), 2)
    texture = np.dstack([np.clip(128 + 300 * noise, 0, 255).astype(np.uint8)] * 3)
    storeys = np.kron(rng.choice([0, *heights], (16, 16), p=[0.25, 0.4, 0.35]), np.ones((64, 64)))
    level = replace(flight, ground=texture, size=(480, 270), tilt=0)
    ground, view = texture.copy(), level.frame(0)
    for height in heights:
        lean = round(0.33 * height / 0.5)
        roofs = storeys == height
        ground = np.where(np.roll(roofs, lean, axis=0)[..., None], np.roll(texture, lean, axis=0), ground)
        nearer = replace(level, height=100 - height)
        shown = replace(nearer, ground=np.dstack([255 * roofs.astype(np.uint8)] * 3)).frame(0) > 128
        view = np.where(shown, nearer.frame(0), view)
    Flight(ground).write_map(tmp_path / "town.tif")
    with coalign.Tracker(tmp_path / "town.tif") as tracker:
        fix = tracker.update(view, telemetry=log_of(level, heading=90)[0])
    assert_right([fix], level, [0], within=1)  # The roofs are 3 m off or more.


def test_over_cloud_the_error_grows_until_the_way_is_found_again(flight, folder):
    times = np.arange(0, 24, 0.2)
    cloudy = (times > 1.5) & (times < 21.9)
    cloud = np.full((180, 320), 230, np.uint8)
    with coalign.Tracker(folder / "map.tif") as tracker:
        fixes = [
            tracker.update(cloud if hidden else flight.frame(t), t)
            for t, hidden in zip(times, cloudy, strict=True)
        ]
    blind = [fix for fix, hidden in zip(fixes, cloudy, strict=True) if hidden]
    assert (blind[0].status, blind[-1].status) == ("carried", "lost")
    assert all(a.error_m < b.error_m for a, b in pairwise(blind[::3]))
    assert_right(blind, flight, times[cloudy], within=math.inf)
    assert_right(fixes[-2:], flight, times[-2:])
    with pytest.raises(ValueError, match="is lost"):
        blind[-1].to_latlon((0, 0))


def test_drifting_cloud_is_not_taken_for_the_ground(flight, folder):
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 1, (180, 700)), (0, 0), 6)
    cloud, times = np.clip(200 + 400 * noise, 0, 255).astype(np.uint8), np.arange(0, 4, 0.2)
    views = [flight.frame(t) if t < 1.5 else cloud[:, round(40 * t) :][:, :320] for t in times]
    with coalign.Tracker(folder / "map.tif") as tracker:
        fixes = [
            tracker.update(view, t, log_of(flight)[0] if t == 0 else None)
            for view, t in zip(views, times, strict=True)
        ]
    assert_right(fixes, flight, times, within=15)


def test_frames_from_before_the_map_begins_are_carried_back(flight, folder):
    ground = flight.ground.copy()
    ground[:, :700] = 0
    Flight(ground).write_map(folder / "east.tif")
    log = log_of(flight, latitude=None)
    fixes = list(coalign.track(folder / "photos", coalign.Image(folder / "east.tif", nodata=0), log))
    assert (fixes[0].status, fixes[-1].status) == ("carried", "matched")
    assert_right(fixes, flight, TIMES, within=10)


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "EPSG:3413"])
def test_any_coordinate_system(flight, folder, tmp_path, crs):
    with rasterio.open(folder / "map.tif") as source:
        transform, width, height = calculate_default_transform(source.crs, crs, *source.shape, *source.bounds)
        profile = {
            "crs": crs,
            "transform": transform,
            "width": width,
            "height": height,
            "count": 1,
            "nodata": 0,
        }
        with rasterio.open(tmp_path / "map.tif", "w", dtype="uint8", **profile) as target:
            reproject(rasterio.band(source, 2), rasterio.band(target, 1), resampling=1)
    with coalign.Tracker(tmp_path / "map.tif") as tracker:
        fix = tracker.update(flight.frame(0), telemetry=log_of(flight)[0])
    assert_right([fix], flight, [0])
    assert fix.error_m < 8


def test_a_turned_video_with_uneven_times(flight, folder, tmp_path):
    times = [0, 0.1, 0.15, 0.35, 0.6]
    with av.open(tmp_path / "a.mp4", "w") as target:
        video = target.add_stream("h264", 20, width=180, height=320)
        video.set_display_rotation(90)
        for time in times:
            frame = av.VideoFrame.from_ndarray(
                np.ascontiguousarray(np.rot90(flight.frame(time), -1)), "rgb24"
            )
            frame.pts = round(20 * time)
            target.mux(video.encode(frame))
        target.mux(video.encode())
    fixes = list(coalign.track(tmp_path / "a.mp4", folder / "map.tif", folder / "flight.srt"))
    assert [(fix.time, fix.size) for fix in fixes] == [(time, (320, 180)) for time in times]
    np.testing.assert_allclose(
        map_points(fixes[0].matrix, (0, 0)), map_points(flight.matrix(0), (0, 0)), atol=6
    )


def test_subtitles_inside_a_video_are_read(folder, tmp_path):
    with (
        av.open(folder / "flight.mp4") as video,
        av.open(folder / "flight.srt") as cues,
        av.open(tmp_path / "a.mkv", "w") as both,
    ):
        streams = [both.add_stream_from_template(source.streams[0]) for source in (video, cues)]
        for source, stream in zip((video, cues), streams, strict=True):
            for packet in filter(lambda packet: packet.size, source.demux()):
                packet.stream = stream
                both.mux(packet)
    records = list(coalign.read_telemetry(tmp_path / "a.mkv"))
    assert len(records) == 4 and records == list(coalign.read_telemetry(folder / "flight.srt"))


def test_a_log_with_a_wrong_clock_is_shifted_onto_the_track(flight, tmp_path):
    slow = replace(flight, speed=8)
    slow.write(tmp_path, seconds=5, rate=2)
    early = [replace(record, time=record.time - 7) for record in slow.records(20, gps_error=1)]
    last = list(coalign.track(tmp_path / "flight.mp4", tmp_path / "map.tif", early))[-1]
    assert metres_off(last.telemetry, replace(slow, tilt=0).truth(last.time)) < 15


def test_fixes_are_released_while_the_flight_goes_on(flight, folder, monkeypatch):
    monkeypatch.setattr(smoother, "_LAG", 2)
    seen, follow = [], Follower.follow
    monkeypatch.setattr(Follower, "follow", lambda *args, **kwargs: seen.append(1) or follow(*args, **kwargs))
    fixes = [(fix, len(seen)) for fix in coalign.track(folder / "flight.mp4", folder / "map.tif")]
    assert max(count - fix.frame for fix, count in fixes) <= 20
    assert_right([fix for fix, _ in fixes], flight, np.arange(30) / 10)


def run(source, map_path, *options):
    return cli.run(["track", str(source), "--map", str(map_path), *map(str, options)])


def rows_of(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_the_command_writes_every_kind_of_file(flight, folder, tmp_path):
    outputs = [word for suffix in ("csv", "geojson", "gpx") for word in ("-o", tmp_path / f"t.{suffix}")]
    extras = ["--plot", tmp_path / "t.png", "--geotiffs", tmp_path / "flat", "--frames", "12"]
    assert run(folder / "flight.mp4", folder / "map.tif", *outputs, *extras) == 0
    rows = rows_of(tmp_path / "t.csv")
    for row, fix in zip(
        rows, coalign.track(folder / "flight.mp4", folder / "map.tif", threads=1), strict=True
    ):
        assert (float(row["latitude"]), row["status"]) == (round(fix.latitude, 8), fix.status)
        np.testing.assert_allclose([float(row[f"h{i}{j}"]) for i in "123" for j in "123"], fix.matrix.flat)

    line, *footprints = json.loads((tmp_path / "t.geojson").read_text())["features"]
    centres = [[float(row["longitude"]), float(row["latitude"])] for row in rows[::5]]
    assert line["geometry"]["coordinates"] == centres
    x, y = (np.array(footprints[0]["geometry"]["coordinates"][0]) - centres[0]).T
    assert (x[:-1] * y[1:] > x[1:] * y[:-1]).all()  # anticlockwise, around the centre
    assert [[r.longitude, r.latitude] for r in coalign.read_telemetry(tmp_path / "t.gpx")] == centres
    assert len(ElementTree.parse(tmp_path / "t.gpx").findall("{*}rte")) == len(footprints) == 6
    assert Image.open(tmp_path / "t.png").width > 500

    with rasterio.open(tmp_path / "flat" / "000012.tif") as flat, rasterio.open(folder / "map.tif") as whole:
        under = np.zeros(flat.shape, np.uint8)
        reproject(
            rasterio.band(whole, 2), under, dst_transform=flat.transform, dst_crs=flat.crs, resampling=1
        )
        shown = np.isfinite(load_grey(flat.name))
        assert 0.5 < shown.mean() < 1
        assert np.corrcoef(flat.read(2)[shown], under[shown])[0, 1] > 0.9


@pytest.mark.parametrize(
    "where", ["coalign.tracking.follower.Follower.follow", "coalign.tracking.export.row_of"]
)
def test_stopping_keeps_the_rows_so_far(folder, tmp_path, monkeypatch, where):
    calls, original = iter(range(99)), resolve_name(where)

    def interrupted(*args, **kwargs):
        if next(calls) == 12:
            raise KeyboardInterrupt
        return original(*args, **kwargs)

    monkeypatch.setattr(where, interrupted)
    assert (
        run(folder / "flight.mp4", folder / "map.tif", "-o", tmp_path / "t.csv", "-o", tmp_path / "t.gpx")
        == 130
    )
    assert [row["frame"] for row in rows_of(tmp_path / "t.csv")][:12] == list(map(str, range(12)))
    assert len(coalign.read_telemetry(tmp_path / "t.gpx")) >= 3


def test_a_map_of_another_place_gives_no_match(folder, tmp_path, capsys):
    Flight.drawn(seed=1).write_map(tmp_path / "other.tif")
    assert run(folder / "photos" / "0.jpg", tmp_path / "other.tif") == 3
    assert capsys.readouterr().out.splitlines()[1] == "0.jpg,,,,inf,lost" + "," * 9


def test_a_broken_photo_is_carried_and_a_log_is_found_inside_the_folder(flight, folder, tmp_path, capsys):
    photos = shutil.copytree(folder / "photos", tmp_path / "photos")
    (photos / "8.jpg").write_bytes(b"\xff\xd8\xff")
    lines = [f"{r.frame},{r.latitude},{r.longitude},{r.height}" for r in log_of(flight)]
    (photos / "Telemetry.csv").write_text("\n".join(["file,lat,lon,alt", *lines, "x.jpg,?,?,?"]))
    assert run(photos, folder / "map.tif", "-o", tmp_path / "t.csv") == 0
    assert [row["status"] for row in rows_of(tmp_path / "t.csv")] == ["matched"] * 2 + ["carried"] + [
        "matched"
    ] * 2
    errors = capsys.readouterr().err
    assert "8.jpg" in errors and "skipped 1 of 6" in errors


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("none.mp4 map.tif", "no such local file"),
        ("flight.srt map.tif", "as a video"),
        ("flight.mp4 photos/0.jpg", "has no georeferencing"),
        ("flight.mp4 map.tif -o t.kml", "must end in .csv"),
        ("flight.mp4 map.tif -o none/t.csv", "does not exist"),
        ("flight.mp4 map.tif --telemetry none.srt", "no such local file"),
        ("photos map.tif --plot photos/0.jpg", "would overwrite"),
        ("photos map.tif --telemetry log.csv -o log.csv", "would overwrite"),
        ("photos map.tif --telemetry flight.srt", "share no clock"),
        ("photos map.tif --telemetry log.kml", "must end in .srt"),
        ("photos map.tif --geotiffs flat --frames 5", "has no frame 5"),
        ("flight.mp4 map.tif --geotiffs flat --frames first", "has no frame first"),
        ("photos map.tif --geotiffs log.csv", "not a folder"),
    ],
)
def test_bad_input_is_named(folder, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(folder)
    (folder / "log.csv").write_text("frame,lat,lon\n0.jpg,45.15,9\n")
    (folder / "log.kml").write_text("<kml/>")
    assert run(*arguments.split()) == 2
    printed = capsys.readouterr()
    assert message in printed.err and not printed.out


def test_a_saved_track_is_not_taken_for_a_log(folder, tmp_path):
    photos = shutil.copytree(folder / "photos", tmp_path / "photos")
    outputs = ["-o", tmp_path / "photos.csv", "-o", photos / "track.gpx"]
    assert run(photos, folder / "map.tif", *outputs) == 0
    first = (tmp_path / "photos.csv").read_text()
    assert run(photos, folder / "map.tif", *outputs, "--geotiffs", tmp_path / "flat", "--frames", "4") == 0
    assert (tmp_path / "photos.csv").read_text() == first
    assert [file.name for file in (tmp_path / "flat").iterdir()] == ["4.tif"]
    (photos / "walk.gpx").write_text("<gpx/>")
    assert find_telemetry(photos) == [photos / "walk.gpx"]


@pytest.mark.parametrize("output", ["log.csv", "photos/0.jpg", "map.tif"])
def test_saving_a_track_overwrites_no_input(folder, monkeypatch, output):
    monkeypatch.chdir(folder)
    (folder / "log.csv").write_text("frame,lat,lon\n0.jpg,45.15,9\n")
    before = (folder / output).read_bytes()
    with pytest.raises(ValueError, match="would overwrite"):
        coalign.save_track(coalign.track("photos/0.jpg", "map.tif", "log.csv"), output)
    assert (folder / output).read_bytes() == before


def test_without_the_extra_a_drawn_flight_says_so_and_writes_nothing(flight, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(ValueError, match=r"coalign\[video\]"):
        flight.write(tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "telemetry", "within"), [("fengyuan", None, 10), ("baviaanskloof", "telemetry.csv", 20)]
)
def test_real_flights(shared_data, tmp_path, name, telemetry, within):
    folder = shared_data / "flights" / name
    truth = rows_of(folder / "truth.csv")[:8]
    for row in truth:
        shutil.copy(folder / "frames" / row["frame"], tmp_path)
    for fix, row in zip(
        coalign.track(tmp_path, folder / "map.tif", telemetry and folder / telemetry), truth, strict=True
    ):
        assert metres_off(fix, np.array([row["latitude"], row["longitude"]], dtype=float)) < within

"""The parts of the tracker, each against an answer that owes nothing to it."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from coalign import Record
from coalign.demo.flight import Flight
from coalign.geometry import map_points, zoom_by
from coalign.io.georeference import Georeference
from coalign.io.writing import write_array
from coalign.telemetry import Telemetry
from coalign.tracking import camera, kalman
from coalign.tracking.forecast import Forecast
from coalign.tracking.frames import Geometry, load_frame
from coalign.tracking.ground import Ground
from coalign.tracking.matching import Match, Search
from coalign.tracking.motion import Flow, link_by_features
from coalign.tracking.placing import radius_95
from coalign.tracking.relief import parallax
from coalign.tracking.timeline import Timeline
from drawn import texture
from PIL import Image
from rasterio.warp import transform


def walk(readings, robust):
    """Filter and smooth a random walk of unit steps, read with a noise of 2."""
    belief, steps = kalman.Belief(np.zeros(1), np.full((1, 1), 100.0)), []
    for reading in readings:
        factors = [
            kalman.Factor("step", lambda before, now: now - before, robust=False),
            kalman.Factor("reading", lambda _, now, z=reading: (now - z) / 2, robust),
        ]
        steps.append(kalman.update(belief, belief.mean, factors, np.full(1, np.inf)))
        belief = steps[-1].belief
    beliefs = [belief]
    for step in steps[:0:-1]:
        beliefs.insert(0, step.smooth(beliefs[0]))
    return np.array([(belief.mean[0], belief.covariance[0, 0]) for belief in beliefs]).T


def test_the_smoother_gives_the_exact_posterior():
    readings = np.random.default_rng(0).normal(0, 3, 12)
    prior = 100.0 + np.minimum.outer(np.arange(1, 13), np.arange(1, 13))
    covariance = np.linalg.inv(np.linalg.inv(prior) + np.eye(12) / 4)
    np.testing.assert_allclose(
        walk(readings, False), [covariance @ readings / 4, np.diag(covariance)], atol=1e-6
    )


def test_a_wild_reading_counts_for_little():
    readings = [0, 0, 0, 500, 0, 0]
    assert abs(walk(readings, True)[0]).max() < 1 < 50 < abs(walk(readings, False)[0]).max()


@pytest.mark.parametrize("ratio", [0.01, 0.4, 0.7, 1])
def test_the_radius_holds_95_percent(ratio):
    errors = np.random.default_rng(0).normal(0, [3 * ratio, 3], (100_000, 2))
    assert np.mean(np.hypot(*errors.T) < radius_95(3 * ratio, 3)) == pytest.approx(0.95, abs=0.004)


@pytest.mark.parametrize(
    ("angles", "centre", "top"),
    [
        ((0, -90, 0), (0, 0), (0, -1)),
        ((90, -90, 0), (0, 0), (1, 0)),
        ((90, -90, 180), (0, 0), (-1, 0)),
        ((90, -45, 0), (100, 0), (1, 0)),
        ((180, -135, 0), (0, -100), (0, 1)),
    ],
)
def test_where_the_camera_points(angles, centre, top):
    state = np.zeros(camera.SIZE)
    state[camera.HEIGHT], state[3:6] = np.log(100), camera.attitude(*angles)
    middle, above = camera.on_ground(state, np.array([[0, 0], [0, -0.01]]))
    np.testing.assert_allclose(middle, centre, atol=1e-6)
    np.testing.assert_allclose((above - middle) / np.linalg.norm(above - middle), top, atol=1e-6)


def open_map(tmp_path, crs="EPSG:4326", step=1e-5, place=(10, 60)):
    (x,), (y,) = transform("EPSG:4326", crs, [place[0]], [place[1]])
    georeference = Georeference(np.array([[step, 0, x], [0, -step, y], [0, 0, 1]]), crs)
    write_array(tmp_path / "map.tif", np.zeros((64, 64), np.uint8), georeference)
    return Ground(tmp_path / "map.tif")


@pytest.mark.parametrize(
    ("crs", "step"), [("EPSG:3857", 1), ("EPSG:4326", 1e-5), ("EPSG:32632", 1), ("EPSG:3413", 1)]
)
def test_the_plane_is_in_ground_metres(tmp_path, crs, step):
    ground = open_map(tmp_path, crs, step)
    local = "+proj=aeqd +lat_0=60 +lon_0=10 +datum=WGS84"
    degrees = np.transpose(transform(local, "EPSG:4326", [0, 100, 0], [0, 0, 100]))
    points = ground.from_degrees(degrees)
    np.testing.assert_allclose(points - points[0], [(0, 0), (100, 0), (0, -100)], atol=0.02)
    np.testing.assert_allclose(ground.to_degrees(points), degrees, atol=1e-10)
    pixels = map_points(ground.to_pixels(points[0]), points)
    np.testing.assert_allclose(pixels, ground.georeference.to_pixels(degrees), atol=0.05)


def test_a_log_is_interpolated_the_short_way_round_and_not_across_gaps(tmp_path):
    ground = open_map(tmp_path, place=(179.999, 60))
    log = [Record(time=t, latitude=60, longitude=179.9999, heading=350, height=10) for t in (-2, -1, 0)]
    log += [Record(time=t, latitude=60, longitude=-179.9997, heading=30, height=20) for t in (1, 60)]
    timeline = Timeline(log, ground)
    between = timeline.at(0.5)
    assert (between.longitude, between.heading, between.height) == pytest.approx((-179.9999, 10, 15))
    assert timeline.at(30) is None and timeline.at(70) is None


def test_a_gimbal_that_flips_its_roll_does_not_spin(tmp_path):
    log = [Record(time=0, heading=10, pitch=-90, roll=0), Record(time=1, heading=-170, pitch=-90, roll=180)]
    between = Timeline(log, open_map(tmp_path)).at(0.5)
    assert (between.heading, between.pitch, between.roll) == pytest.approx((10, -90, 0))


def eastward(start):
    times = range(100)
    return Telemetry(
        Record(timestamp=start + timedelta(seconds=t), latitude=60, longitude=10 + t / 5e3) for t in times
    )


def test_a_local_clock_is_lined_up_with_utc_and_the_course_comes_from_the_track(tmp_path):
    timeline = Timeline(eastward(datetime(2024, 5, 1, 10, tzinfo=UTC)), open_map(tmp_path))
    timeline.set_clock(datetime(2024, 5, 1, 15, 30, 40), duration=20)
    assert (timeline.at(0).longitude, timeline.at(0).course) == pytest.approx((10.008, 90))


def test_a_wrong_clock_is_found_from_the_matches(tmp_path):
    ground = open_map(tmp_path)
    timeline = Timeline(eastward(datetime(2024, 5, 1)), ground)
    shifted = [timeline.resynchronise(t, ground.from_degrees([10 + (t + 37) / 5e3, 60])) for t in range(16)]
    assert sum(shifted) == 1
    assert timeline.at(0).longitude == pytest.approx(10 + 37 / 5e3, abs=5e-5)


@pytest.mark.parametrize(
    ("written", "message"),
    [((-10, 60), "swapped"), ((60, 10), "west"), (np.radians((60, -10)), "radians")],
)
def test_positions_written_another_way_are_mended(tmp_path, written, message):
    with pytest.warns(UserWarning, match=message):
        timeline = Timeline(
            [Record(latitude=written[0], longitude=written[1])], open_map(tmp_path, place=(-10, 60))
        )
    assert (timeline.records[0].latitude, timeline.records[0].longitude) == pytest.approx((60, -10))


@pytest.mark.parametrize("orientation", [1, 3, 6])
def test_a_reduced_photo_keeps_its_upright_pixel_grid(tmp_path, orientation):
    stored = np.zeros((1600, 2400), np.uint8)
    stored[400:440, 800:840] = 255
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(stored).save(tmp_path / "a.jpg", exif=exif, quality=95)
    upright = np.rot90(stored, {1: 0, 3: 2, 6: -1}[orientation])
    for frame in (load_frame(tmp_path / "a.jpg"), load_frame(upright), load_frame(upright.astype(float))):
        mark = np.argwhere(frame.pixels > 128).mean(axis=0)[::-1]
        assert (frame.geometry.height, frame.geometry.width) == upright.shape
        np.testing.assert_allclose(
            map_points(frame.to_original, mark), np.argwhere(upright).mean(axis=0)[::-1]
        )


def test_links_between_frames_follow_the_true_motion():
    flight = Flight.drawn(tilt=20)
    to_view = Geometry(*flight.size).to_view
    frames = [load_frame(flight.frame(time)) for time in np.arange(6) / 10]
    flow = Flow(frames[0])
    followed = [flow.follow(frame) for frame in frames[1:]][-1]
    for link, time, tolerance in (
        (followed, 0.5, 0.002),
        (link_by_features(frames[0], load_frame(flight.frame(2))), 2, 0.006),
    ):
        truth = to_view @ np.linalg.solve(flight.matrix(0), flight.matrix(time)) @ np.linalg.inv(to_view)
        np.testing.assert_allclose(link.earlier, map_points(truth, link.points), atol=tolerance)
    noise = np.random.default_rng(0).integers(0, 255, (270, 480), dtype=np.uint8)
    assert flow.follow(load_frame(noise)) is None
    assert link_by_features(frames[0], load_frame(noise)) is None


def test_motion_follows_the_street_though_roofs_fill_most_of_the_view():
    street, roof = (
        cv2.GaussianBlur(layer, (0, 0), 1.5)
        for layer in np.random.default_rng(0).integers(0, 255, (2, 300, 500), dtype=np.uint8)
    )
    is_roof = np.broadcast_to(np.arange(500) % 125 > 45, street.shape)

    def view(step):
        return load_frame(
            np.where(is_roof, np.roll(roof, 5 * step, axis=0), np.roll(street, 4 * step, axis=0))
        )

    flow = Flow(view(0))
    link = [flow.follow(view(step)) for step in range(1, 6)][-1]
    assert 250 * (link.points - link.earlier)[:, 1] == pytest.approx(20, abs=0.5)


@pytest.mark.parametrize(
    ("confidence", "east", "turn", "credible"),
    [(0.4, 0, 0, True), (0.05, 0, 0, False), (0.85, 30, 0, False), (0.85, 0, 2, False), (0.99, 30, 0, True)],
)
def test_a_doubtful_match_counts_only_where_and_as_it_was_forecast(confidence, east, turn, credible):
    state = np.zeros(camera.SIZE)
    state[camera.HEIGHT] = np.log(100)
    belief = kalman.Belief(state, np.diag([9, 9, *[1e-4] * (camera.SIZE - 2)]))
    seen = state + east * np.eye(camera.SIZE)[0] + turn * np.eye(camera.SIZE)[camera.HEADING.start]
    places = camera.on_ground(seen, camera.GAUSS_POINTS)
    match = Match(camera.GAUSS_POINTS, places, np.eye(8), 1, np.zeros(2), confidence)
    forecast = Forecast(SimpleNamespace(belief=belief), None)
    assert forecast.finds_credible(match, Search(state, 50, 10, 1.2)) == credible


def test_parallax_is_measured_in_moving_pixels_near_and_far():
    scene = texture(320, 320).astype(np.float32)
    moving = np.hstack([scene[52:252, 53:153], scene[40:240, 161:261]])
    fixed = cv2.resize(scene, None, fx=1.25, fy=1.25)
    centres, shifts = parallax(moving, fixed, zoom_by(1.25, 1.25) @ [[1, 0, 50], [0, 1, 50], [0, 0, 1]])
    for side, truth in ((centres[:, 0] < 85, (3, 2)), (centres[:, 0] > 115, (11, -10))):
        assert (np.hypot(*(shifts[side] - truth).T) < 0.7).sum() > max(20, 0.5 * side.sum())

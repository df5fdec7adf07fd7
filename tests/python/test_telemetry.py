import csv
import struct
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from coalign import Record, read_telemetry
from coalign.telemetry import list_photos
from coalign.telemetry.attitude import angles_of, rotation_of
from coalign.telemetry.klv import EG_0104, ST_0601, KlvReader
from coalign.tracking.logs import find_telemetry
from PIL import Image
from scipy.spatial.transform import Rotation


def expected(shared_data, kind):
    folder = shared_data / "formats" / kind
    with (folder / "expected.csv").open() as file:
        return [(read_telemetry(folder / row["file"]), row) for row in csv.DictReader(file)]


def assert_digits(value, text):
    if text == "":
        assert value is None
    else:
        assert value == pytest.approx(float(text), abs=0.51 * 10.0 ** -len(text.partition(".")[2]))


def assert_ends(records, row, count, **fields):
    placed = [record for record in records if record.latitude is not None]
    assert len(placed) == int(row[count]), row["file"]
    for end, record in zip(("first", "last"), placed[:1] + placed[-1:], strict=False):
        for field, column in {"latitude": "latitude", "longitude": "longitude", **fields}.items():
            assert_digits(getattr(record, field), row[f"{end}_{column}"])


def test_real_subtitles(shared_data):
    for records, row in expected(shared_data, "srt"):
        assert len(records) + records.skipped == int(row["records"])
        assert_ends(records, row, "positions", height="height")


def test_real_tracks(shared_data):
    for records, row in expected(shared_data, "gpx"):
        assert_ends(records, row, "points", altitude="elevation")
        assert sum(record.time is not None for record in records) == int(row["timed"])
        if row["last_time"]:
            assert records[-1].timestamp == datetime.fromisoformat(row["last_time"])


def test_real_photos(shared_data):
    for (record,), row in expected(shared_data, "photos"):
        assert record.timestamp == datetime.fromisoformat(row["time"])
        for field in ("latitude", "longitude", "height", "absolute_altitude", "focal_35mm"):
            assert_digits(getattr(record, field), row[field])
        assert (record.heading, record.pitch) == (float(row["gimbal_yaw"]), float(row["gimbal_pitch"]))


def test_real_videos(shared_data):
    for records, row in expected(shared_data, "video"):
        assert_ends(records, row, "positions", absolute_altitude="altitude")
        assert all(-0.1 < record.time < 2 for record in records)


def read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_telemetry(tmp_path / name)


CUES = [
    "<font size='28'>[latitude: -33.5] [longitude: 18.25] [rel_alt: 80.5 abs_alt: 120] </font>",
    "[latitude : -33.5] [longtitude : 18.25] [rel_alt: 80.5]",
    "F/2.8, GPS (18.25, -33.5, 17), D 221.21m, H 80.50m, H.S 3.00m/s",
    "RTK (18.25, -33.5, 15), HOME (1.0, 2.0, -57.98m), H 80.5m",
    "HOME(1.0,2.0) 2017.08.05 14:11:51\nGPS(18.25,-33.5,16) BAROMETER:80.5",
    "GPS(-33.5,18.25,0.0M) BAROMETER:80.5M",
    "GPS(18.25E,33.5S,16) Hb:80.5",
]


@pytest.mark.parametrize("cue", CUES)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_subtitle_dialects(tmp_path, cue, newline):
    text = f"1\n00:00:59,000 --> 00:00:60,000\n{cue}\n\n2\n00:00:60,000 --> 00:01:01,000\n{cue}\n\n"
    records = read(tmp_path, "a.SRT", "\ufeff" + text.replace("\n", newline))
    assert [(r.time, r.latitude, r.longitude, r.altitude) for r in records] == [
        (t, -33.5, 18.25, 80.5) for t in (59, 60)
    ]


@pytest.mark.parametrize("cue", CUES)
def test_a_cut_subtitle_never_gives_a_wrong_value(tmp_path, cue):
    text = f"1\n00:00:01,000 --> 00:00:02,000\n{cue}\n"
    for end in range(len(text)):
        for record in read(tmp_path, "a.srt", text[:end]):
            assert (record.latitude, record.longitude) in ((None, None), (-33.5, 18.25))
            assert record.height in (None, 80.5)


def test_subtitle_camera_and_no_fix(tmp_path):
    cues = [
        "[focal_len : 240] G.PRY (-24.4°, 0.5°, 110.4°)",
        "[latitude: 0.0] [longitude: 0.0]",
        "[focal_len: 162.00]",
    ]
    records = read(tmp_path, "a.srt", "".join(f"{n}\n{cue}\n\n" for n, cue in enumerate(cues)))
    assert (records[0].focal_35mm, records[0].pitch, records[0].roll, records[0].heading) == (
        24,
        -24.4,
        0.5,
        110.4,
    )
    assert (records[1].focal_35mm, records.skipped) == (162, 1)


GPX = """<gpx xmlns="http://www.topografix.com/GPX/1/1"><wpt lat="1" lon="1"/><trk><trkseg>
<trkpt lon="-8.5" lat="47.25"><ele>410</ele><time>2024-05-01T12:00:00+02:00</time></trkpt>
<trkpt lon="oops" lat="47.25"/>
<trkpt lon="-8.6" lat="47.26"><time>2024-05-01T10:00:01.5Z</time></trkpt>
<trkpt lon="-8.7" lat="47"""


def test_a_track_that_is_cut_off_keeps_its_points(tmp_path):
    records = read(tmp_path, "a.gpx", GPX)
    assert [(r.time, r.longitude, r.altitude) for r in records] == [(0, -8.5, 410), (1.5, -8.6, None)]
    assert records.skipped == 2
    with pytest.raises(ValueError, match="not a GPX file"):
        read(tmp_path, "b.gpx", "hello")


@pytest.mark.parametrize(
    "text",
    [
        "time,latitude,longitude,altitude\n0,-33.5,18.25,30.48\n2,-33.5,18.25,30.48\n",
        "My flight\n\nTime (ms);Lon;Lat;Height (ft AGL)\n0;18,25;-33,5;100\n\n2000;18,25;-33,5;100\n",
        "time,lat,lon,alt\n45595.5,-33.5,18.25,30.48\n45595.50002315,-33.5,18.25,30.48\n",
        "timestamp,lat,lng,agl\n1714557600000,-33.5,18.25,30.48\n1714557602000,-33.5,18.25,30.48\n",
        "date,time,lat,lon,alt\n01/02/2024,23:59:59,33.5 S,18.25 E,30.48\n"
        "02/02/2024,00:00:01,S33.5,E18.25,30.48\n",
        "time\tlat\tlon\talt\n0:00\t33°30'S\t18°15'E\t30.48\n0:02.0\t33°30'S\t18°15'E\t30.48\n",
        "time,lat,lon,alt\n5/1/2024 1:00:00 PM,-33.5,18.25,30.48\n5/1/2024 1:00:02 PM,-33.5,18.25,30.48\n",
        "time_ms,lat_deg,lon_deg,alt_ft\n0,-33.5,18.25,100\n2000,-33.5,18.25,100\n",
        "TimeUS,Lat,Lng,Alt [cm]\n0,-33.5,18.25,3048\n2000000,-33.5,18.25,3048\n",
        "t,lat_rad,lon (radians),alt,height_min\n0,-0.584685299,0.318522588,30.48,1\n"
        "2,-0.584685299,0.318522588,30.48,1\n",
        "time,lat,lon,alt\n0,-33.5°,18.25°,30.48\n2,-33° 30' 0\",+18° 15' 0\",30.48\n",
        "time,lat,lon,alt\n20240501T235959Z,-33.5,18.25,30.48\n20240502000001,-33.5,18.25,30.48\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    found = [(r.time, r.latitude, r.longitude, r.height) for r in read(tmp_path, "a.csv", text)]
    np.testing.assert_allclose(found, [(0, -33.5, 18.25, 30.48), (2, -33.5, 18.25, 30.48)])


def test_a_time_of_day_runs_on_past_midnight(tmp_path):
    records = read(tmp_path, "a.csv", "time,lat,lon\n23:59:59,1,2\n00:00:00,1,2\n00:00:01,1,2\n")
    assert [record.time for record in records] == [86399, 86400, 86401]


@pytest.mark.parametrize("place", ["451523330,90032680", "5000000,500000", "4509.140N,00900.196E"])
def test_positions_that_are_not_degrees_are_named(tmp_path, place):
    with pytest.raises(ValueError, match=r"line 2: .* give them in degrees"):
        read(tmp_path, "a.csv", f"lat,lon,alt\n{place},30\n")
    assert read(tmp_path, "b.csv", f"lat,lon,alt\n{place},30\n{place},30\n1,2,30\n")[2].latitude == 1


def test_broken_rows_are_counted_and_a_broken_column_is_named(tmp_path):
    records = read(tmp_path, "a.csv", "lat,lon\n1,2\n0,0\nx,2\n120.5,24.25\n")
    assert ([r.latitude for r in records], records.skipped) == ([1, 24.25], 2)
    with pytest.raises(ValueError, match="line 2: lat is 'x'"):
        read(tmp_path, "b.csv", "lat,lon\nx,2\ny,2\n")


def test_an_aircrafts_pitch_is_not_taken_for_the_cameras(tmp_path):
    assert read(tmp_path, "a.csv", "lat,lon,pitch\n1,2,3\n")[0].pitch is None
    assert read(tmp_path, "b.csv", "lat,lon,pitch\n1,2,-88\n")[0].pitch == -88


@pytest.mark.parametrize(
    ("gimbal", "angles"), [((0, 0, 0), (152.1, None, None)), ((10, -90, 180), (10, -90, 180))]
)
def test_photo_tags(tmp_path, gimbal, angles):
    exif = Image.Exif()
    exif.get_ifd(0x8825).update(
        {1: "S", 2: (33.0, 30.0, 0.0), 3: "W", 4: (70.0, 15.0, 0.0), 5: b"\x01", 6: 12.0}
    )
    exif.get_ifd(0x8769).update({36867: "2024:05:01 12:00:00", 37521: "25", 36881: "+02:00", 41989: 24})
    xmp = 'drone-dji:GimbalYawDegree="{}" drone-dji:GimbalPitchDegree="{}" drone-dji:GimbalRollDegree="{}"'
    xmp = xmp.format(*gimbal) + "<drone-dji:FlightYawDegree>+152.10</drone-dji:FlightYawDegree>"
    Image.new("L", (8, 8)).save(tmp_path / "a.JPG", exif=exif, xmp=xmp.encode())
    (tmp_path / "b.jpg").write_text("not a photo")
    records = read_telemetry(tmp_path)
    (record,) = records
    assert (record.latitude, record.longitude, record.altitude, record.focal_35mm) == (-33.5, -70.25, -12, 24)
    assert (record.heading, record.pitch, record.roll, records.skipped) == (*angles, 1)
    assert record.timestamp == datetime(2024, 5, 1, 10, 0, 0, 250000, UTC)


def local_set(seconds, items):
    items = {2: struct.pack(">Q", round(seconds * 1e6)), **items}
    body = b"".join(bytes([tag, len(value)]) + value for tag, value in items.items()) + b"\x01\x02"
    packet = ST_0601 + bytes([0x81, len(body) + 2]) + body
    words = struct.unpack(f">{(len(packet) + 1) // 2}H", packet + b"\0" * (len(packet) % 2))
    return packet + struct.pack(">H", sum(words) % 65536)


ITEMS = {
    5: struct.pack(">H", 65535 // 4),
    13: struct.pack(">i", -(2**30)),
    14: struct.pack(">i", 2**29),
    15: struct.pack(">H", 65535),
    18: struct.pack(">I", 2**30),
    19: struct.pack(">i", -(2**29)),
    25: struct.pack(">H", 0),
}


def test_klv_values_are_scaled_held_and_forgotten():
    reader = KlvReader()
    (first,) = reader.read(local_set(100, ITEMS), 0)
    found = first.latitude, first.longitude, first.altitude, first.heading, first.pitch
    np.testing.assert_allclose(found, (-45, 45, 19900, 180, -45), atol=0.01)
    assert first.timestamp == datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=100)
    (held,) = reader.read(local_set(101, {}), 1)
    (invalid,) = reader.read(local_set(102, {13: struct.pack(">i", -(2**31))}), 2)
    (stale,) = reader.read(local_set(200, {}), 100)
    assert (held.latitude, invalid.latitude, invalid.heading) == (first.latitude, None, first.heading)
    assert stale.is_blank


def test_every_flipped_klv_bit_is_noticed():
    packet = local_set(100, ITEMS)
    for bit in range(8 * len(packet)):
        damaged = bytearray(packet)
        damaged[bit // 8] ^= 1 << bit % 8
        assert list(KlvReader().read(bytes(damaged), 0)) == [None]


def mutations(sample, count):
    rng = np.random.default_rng(0)
    for _ in range(count):
        data = bytearray(sample)
        for _ in range(rng.integers(1, 6)):
            at = rng.integers(len(data))
            data[at : at + rng.integers(4)] = (
                rng.bytes(rng.integers(4)) if rng.random() < 0.5 else data[at // 2 : at]
            )
        yield bytes(data)


def test_fuzzed_klv_never_raises():
    key = bytes.fromhex("060e2b3401010103")
    items = {
        "0701020102040200": 38.25,
        "0701020102060200": -77.5,
        "0702010101050000": 0,
        "0701100103000000": -30,
    }
    body = b"".join(key + bytes.fromhex(name) + b"\x08" + struct.pack(">d", v) for name, v in items.items())
    packet = EG_0104 + bytes([len(body)]) + body
    assert [(r.latitude, r.longitude, r.pitch) for r in KlvReader().read(packet, 0)] == [(38.25, -77.5, -30)]
    rng = np.random.default_rng(0)
    random_sets = (
        local_set(1, {tag: rng.bytes(rng.choice([0, 2, 4])) for tag in range(5, 26)}) for _ in range(300)
    )
    for data in (*mutations(packet, 1500), *random_sets):
        assert all(r is None or abs(r.latitude or 0) <= 90 for r in KlvReader().read(data, 0))


@pytest.mark.parametrize(
    ("name", "sample"),
    [
        ("a.srt", "".join(f"1\n00:00:01,000 --> 00:00:02,000\n{cue}\n\n" for cue in CUES)),
        ("a.gpx", GPX),
        ("a.csv", "time,lat,lon,alt\n2024-05-01 10:00:00,33.5 S,18.25,30\n1/5/24 10:00,1,2,3\n1e9,1,2,3\n"),
    ],
    ids=["srt", "gpx", "csv"],
)
def test_fuzzed_logs_are_read_or_refused(tmp_path, name, sample):
    read_some = 0
    for data in mutations(sample.encode(), 300):
        try:
            read_some += bool(read(tmp_path, name, data))
        except ValueError as error:
            assert name in str(error)
    assert read_some > 10


def test_angles_agree_with_scipy_and_survive_looking_straight_down():
    for angles in [*np.random.default_rng(0).uniform(-90, 90, (20, 3)), (30, -90, 180)]:
        rotation = Rotation.from_euler("ZYX", angles, degrees=True).as_matrix()
        np.testing.assert_allclose(rotation_of(*angles), rotation, atol=1e-12)
        np.testing.assert_allclose(rotation_of(*angles_of(rotation)), rotation, atol=1e-9)


def test_impossible_values_are_unknown():
    assert Record(latitude=0, longitude=0, fov=0, height=float("nan")).is_blank


def test_files_are_found_in_any_case_and_photos_counted_in_order(tmp_path):
    for name in ("DJI_1.MP4", "dji_1.SRT", "DJI_2.srt", "p10.jpg", "p9.JPG", "._p9.JPG"):
        (tmp_path / name).touch()
    assert find_telemetry(tmp_path / "DJI_1.MP4") == [tmp_path / "dji_1.SRT"]
    assert [photo.name for photo in list_photos(tmp_path)] == ["p9.JPG", "p10.jpg"]

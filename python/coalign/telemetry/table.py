"""Telemetry as a CSV table."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from dateutil import parser as dates

from coalign.io.tables import Row, Table, read_table
from coalign.telemetry.record import Record, Telemetry, clock_or_none

# Units, by the words for them, in seconds, metres and degrees.
_SECONDS = {
    "s sec second": 1,
    "ms msec millisecond": 1e-3,
    "us usec \u00b5s \u03bcs microsecond": 1e-6,
    "ns nanosecond": 1e-9,
    "min minute": 60,
}
_METRES = {"m meter metre": 1, "mm": 1e-3, "cm": 0.01, "km": 1e3, "ft feet": 0.3048}
_DEGREES = {"deg degree": 1, "rad radian": 180 / math.pi}

# The names of each column, the best first.
_LATITUDE = ("latitude", "lat", "gps latitude", "gps lat", "osd latitude", "sensor latitude")
_LONGITUDE = (
    *("longitude", "lon", "lng", "long", "longtitude"),
    *("gps longitude", "gps lon", "osd longitude", "sensor longitude"),
)
_HEIGHT = ("height", "height above takeoff", "relative altitude", "rel alt", "agl", "osd height")
_ABSOLUTE_ALTITUDE = (
    *("absolute altitude", "abs alt", "altitude above sea level", "amsl", "msl", "gps altitude"),
    *("elevation", "ele", "sensor true altitude"),
)
_HEADING = ("gimbal heading", "gimbal yaw", "heading", "yaw", "compass heading", "osd yaw", "flight yaw")
_CAMERA_PITCH = ("gimbal pitch", "camera pitch")
_NUMBERS: dict[str, tuple[Sequence[str], Mapping[str, float]]] = {
    "height": ((*_HEIGHT, "altitude", "alt"), _METRES),
    "absolute_altitude": (_ABSOLUTE_ALTITUDE, _METRES),
    "heading": (_HEADING, _DEGREES),
    "pitch": ((*_CAMERA_PITCH, "pitch"), _DEGREES),
    "roll": (("gimbal roll", "camera roll", "roll"), _DEGREES),
    "course": (("course", "track", "bearing"), _DEGREES),
    "fov": (("fov", "hfov", "horizontal fov"), _DEGREES),
    "focal_35mm": (("focal 35mm", "focal length in 35mm format"), {}),
}
_FRAME = ("frame", "file", "file name", "image", "photo", "source file", "name")
_TIMES = ("time", "seconds", "t", "timestamp", "datetime", "date time original", "utc")
_HEMISPHERE = re.compile(r"([-+\u2212NSEW]?) ?([\d.,\s\u00b0'\"\u2032\u2033:]+?) ?([NSEW]?)", re.IGNORECASE)
_DURATION = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)")
_COMPACT_CLOCK = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)[T _]?(\d\d)(\d\d)(\d\d(?:\.\d+)?Z?)")
_UNIX_TIMES = (3e8, 5e9)  # seconds: 1979 to 2128
_SERIAL_DAYS = (3e4, 8e4)  # the same years, as a spreadsheet counts them
_DAY = 86400  # seconds
_LEVEL_FLIGHT = -20  # degrees: a column of pitches above this is the aircraft's, not the camera's


class _Column(NamedTuple):
    """A column of numbers, and the size of their unit."""

    name: str
    unit: float

    def read(self, row: Row) -> float | None:
        value = row.number(self.name)
        return None if value is None else value * self.unit


def _spellings(names: Sequence[str], units: Mapping[str, float]) -> dict[str, float]:
    """Each name alone and with a unit after it, as in time_ms, and the size of that unit."""
    endings = {
        f" {word}{s}": size for words, size in units.items() for word in words.split() for s in ("", "s")
    }
    return {name + ending: size for name in names for ending, size in {"": 1, **endings}.items()}


def _column(table: Table, names: Sequence[str], units: Mapping[str, float]) -> _Column | None:
    """Find the first of these columns; its unit may also stand in brackets."""
    spellings = _spellings(names, units)
    name = next(filter(table.has, spellings), None)
    if name is None:
        return None
    written = re.sub(r"[\W_]", "", table.heading(name).lower())
    fitting = [spelling for spelling in spellings if written.startswith(spelling.replace(" ", ""))]
    return _Column(name, spellings[max(fitting, key=len, default=name)])


def read_csv(path: Path) -> Telemetry:
    """Read a table that has latitudes and longitudes, skipping rows that cannot be read."""
    table = read_table(path, [tuple(_spellings(names, _DEGREES)) for names in (_LATITUDE, _LONGITUDE)])
    columns = {field: column for field, kind in _NUMBERS.items() if (column := _column(table, *kind))}
    times = [column for name in _TIMES if (column := _column(table, [name], _SECONDS))]
    axes = [column for names in (_LATITUDE, _LONGITUDE) if (column := _column(table, names, _DEGREES))]
    day_first = _day_first(table.rows, [column.name for column in times])
    records: list[Record | None] = []
    errors, off_the_globe = [], None
    for row in table:
        try:
            fields: dict[str, Any] = {field: column.read(row) for field, column in columns.items()}
            for column in reversed(times):
                fields |= _when(row, column, day_first)
            latitude, longitude = (_coordinate(row, axis) for axis in axes)
            if abs(latitude or 0) > 90 >= abs(longitude or 0):
                latitude, longitude = longitude, latitude
            record = Record(frame=row.text(*_FRAME) or None, latitude=latitude, longitude=longitude, **fields)
        except ValueError as error:
            records.append(None)
            errors.append(error)
            continue
        records.append(record)
        if latitude and longitude and record.latitude is None:
            off_the_globe = off_the_globe or row
    if 2 * len(errors) > len(records):
        raise errors[0]
    if off_the_globe and all(record is None or record.latitude is None for record in records):
        place = ", ".join(off_the_globe.text(axis.name) for axis in axes)
        raise ValueError(f"{off_the_globe.where}: {place} is no latitude and longitude; give them in degrees")
    records = _with_true_times(records)
    pitches = [record.pitch for record in records if record and record.pitch is not None]
    if pitches and not _column(table, _CAMERA_PITCH, _DEGREES) and median(pitches) > _LEVEL_FLIGHT:
        records = [record and replace(record, pitch=None, roll=None) for record in records]
    return Telemetry(records)


def _with_true_times(records: list[Record | None]) -> list[Record | None]:
    """Read times that are a spreadsheet's days, or times of day that pass midnight."""
    seconds = [record.time for record in records if record and record.time is not None]
    if seconds and _SERIAL_DAYS[0] < min(seconds) < max(seconds) < min(min(seconds) + 0.5, _SERIAL_DAYS[1]):
        return [record and _from_serial_day(record) for record in records]
    if any(earlier - later > _DAY / 2 and later < _DAY for earlier, later in pairwise(seconds)):
        return [record and _past_midnight(record, seconds[0]) for record in records]
    return records


def _past_midnight(record: Record, start: float) -> Record:
    """Carry a time of day on into the next day."""
    wrapped = record.time is not None and record.time < start - _DAY / 2
    return replace(record, time=(record.time or 0) + _DAY) if wrapped else record


def _from_serial_day(record: Record) -> Record:
    clock = (
        None
        if record.time is None
        else datetime(1899, 12, 30) + timedelta(seconds=round(record.time * _DAY, 3))
    )
    return replace(record, time=None, timestamp=clock)


def _coordinate(row: Row, column: _Column) -> float | None:
    """Read signed degrees, or degrees, minutes and seconds with a hemisphere."""
    found = _HEMISPHERE.fullmatch(row.text(column.name).replace("deg", " "))
    if not found or not (found[1].isalpha() or found[3] or "\u00b0" in found[2]):
        return column.read(row)
    parts = re.findall(r"\d+(?:\.\d+)?", found[2].replace(",", "."))
    size: float = sum(float(part) / 60**place for place, part in enumerate(parts[:3]))
    return -size if set((found[1] + found[3]).upper()) & set("-\u2212SW") else size


def _day_first(rows: list[Row], times: list[str]) -> bool:
    """Choose between 01/02 and 02/01 as the order that makes the log, which is of one flight, shorter."""
    name = next((name for name in ("date", *times) if rows and rows[0].table.has(name)), None)
    cells = [
        row.cells[index] for row in rows if name and (index := row.table.index(name) or 0) < len(row.cells)
    ]
    pairs = [found.groups() for cell in cells if (found := re.match(r"(\d\d?)[-./](\d\d?)[-./]\d", cell))]
    if not pairs:
        return False
    first, second = ([int(part) for part in parts] for parts in zip(*pairs, strict=True))
    return max(first) > 12 or (max(second) <= 12 and len(set(first)) > len(set(second)))


def _when(row: Row, column: _Column, day_first: bool) -> dict[str, Any]:
    """Read a cell as a record's `time` or its `timestamp`."""
    text = row.text(column.name)
    text = f"{row.text('date')} {text}".strip() if ":" in text else text
    if duration := _DURATION.fullmatch(text):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in duration.groups("0"))
        return {"time": 3600 * hours + 60 * minutes + seconds}
    if compact := _COMPACT_CLOCK.fullmatch(text):
        text = "{}-{}-{} {}:{}:{}".format(*compact.groups())
    if ":" in text:
        text = re.sub(r"^(\d{4}):(\d\d):", r"\1-\2-", text)
        try:
            year_first = text[:4].isdigit()
            return {
                "timestamp": clock_or_none(text) or dates.parse(text, dayfirst=day_first and not year_first)
            }
        except (ValueError, OverflowError):
            raise ValueError(
                f"{row.where}: {text!r} is not a time; write it as 2024-10-30T10:05:15"
            ) from None
    number = column.read(row)
    if number is None:
        return {}
    for unit in (1, 1e-3, 1e-6, 1e-9):
        if _UNIX_TIMES[0] < number * unit < _UNIX_TIMES[1]:
            return {"timestamp": datetime.fromtimestamp(0, UTC) + timedelta(seconds=number * unit)}
    return {"time": number}

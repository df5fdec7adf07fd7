"""The frames of a flight, each with its time and its telemetry."""

import os
import warnings
from collections.abc import Collection, Generator, Iterable, Sequence
from dataclasses import fields, replace
from itertools import zip_longest
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from coalign._types import FilePath
from coalign.io.images import AnyImage
from coalign.telemetry import Record, Telemetry, is_photo, list_photos, read_telemetry
from coalign.telemetry.photos import read_photo
from coalign.telemetry.record import seconds_between
from coalign.tracking.frames import BLANK, Frame, load_frame
from coalign.tracking.ground import Ground
from coalign.tracking.logs import find_telemetry
from coalign.tracking.timeline import Timeline
from coalign.tracking.video import Video

TelemetrySource: TypeAlias = FilePath | Sequence[Record] | Literal[False] | None


class Shot(NamedTuple):
    """One frame of a flight."""

    frame: Frame
    name: str | int
    time: float | None
    record: Record | None


class VideoFlight:
    """A video, and the log that was given, lies beside it or is inside it."""

    def __init__(self, path: Path, telemetry: TelemetrySource, ground: Ground) -> None:
        self._video = Video(path)
        self.length = self._video.length
        self.timeline = Timeline(_load(telemetry, [*find_telemetry(path), path]), ground)
        self.timeline.set_clock(
            None if self.timeline.follows_video else self._video.created, self._video.duration
        )
        if self.timeline.records and not self.timeline.is_timed:
            self.timeline = Timeline(_timed_by_number(self.timeline.records, self._video), ground)

    def shots(self, threads: int | None) -> Generator[Shot, None, None]:
        """Decode the frames in turn."""
        for number, (time, frame) in enumerate(self._video.frames(threads)):
            yield Shot(frame, number, time, self.timeline.at(time))


class PhotoFlight:
    """Photos, in the order of their times if all have one and else of their names.

    Where a log and a photo's own tags both give a value, the log's is taken.
    """

    def __init__(self, path: Path, telemetry: TelemetrySource, ground: Ground) -> None:
        photos = [photo for photo in list_photos(path) if photo == path or not ground.is_file(photo)]
        if not photos:
            raise ValueError(f"{path} holds no photos")
        self.length: int | None = len(photos)
        tags = [(telemetry is not False and read_photo(photo)) or Record() for photo in photos]
        tags = Timeline(tags, ground).records
        log = self.timeline = Timeline(_load(telemetry, find_telemetry(path)), ground)
        rows = [log.named(photo.name) for photo in photos]
        if not any(rows) and len(log.records) == len(photos) and not (log.is_timed and _times(tags)):
            rows = list(log.records)
        records = [_merged(row, own) for row, own in zip(rows, tags, strict=True)]
        times = _times(records) or _times(tags)
        self._by_time = not any(rows) and bool(times) and log.is_timed
        if self._by_time:
            log.set_clock(
                min(zip(times, tags, strict=True), key=lambda pair: pair[0])[1].timestamp, max(times)
            )
        elif log.records and not any(rows):
            problem = "no record of the telemetry names one of the photos, and they share no clock"
            if telemetry is not None:
                raise ValueError(f"{problem}; give it a column 'frame' of file names")
            warnings.warn(f"{problem}, so it is ignored", stacklevel=2)
        self._photos = list(zip_longest(photos, times, records))
        self._photos.sort(key=lambda entry: entry[1] or 0)

    def shots(self, threads: int | None) -> Generator[Shot, None, None]:
        """Read the photos in turn. One that cannot be read counts as blank, with a warning."""
        errors = []
        for photo, time, record in self._photos:
            try:
                frame = load_frame(photo)
            except (ValueError, OSError) as error:
                errors.append(error)
                if len(errors) == len(self._photos):
                    raise errors[0] from None
                warnings.warn(str(error), stacklevel=2)
                frame = BLANK
            logged = self.timeline.at(time or 0) if self._by_time else None
            merged = _merged(logged, record)
            yield Shot(frame, photo.name, time, None if merged.is_blank else merged)


def open_flight(source: FilePath, telemetry: TelemetrySource, ground: Ground) -> VideoFlight | PhotoFlight:
    """Open a video, a folder of photos or one photo."""
    path = Path(source)
    if not path.exists():
        raise FileNotFoundError(f"cannot read {path}: there is no such local file or folder")
    return (PhotoFlight if path.is_dir() or is_photo(path) else VideoFlight)(path, telemetry, ground)


def files_of(source: Path, telemetry: TelemetrySource) -> list[FilePath]:
    """List a flight's video or photos and its logs, whether or not those are used."""
    given = [telemetry] if isinstance(telemetry, str | os.PathLike) else []
    return [*list_photos(source), *find_telemetry(source), *given]


def pictures(source: Path, frames: Collection[str | int]) -> Iterable[tuple[str | int, AnyImage]]:
    """Give these frames of a flight as they were taken."""
    if source.is_dir() or is_photo(source):
        return ((photo.name, photo) for photo in list_photos(source) if photo.name in frames)
    return Video(source).pictures(frames)


def _load(telemetry: TelemetrySource, candidates: list[Path]) -> Sequence[Record]:
    """Read the log that was given, or else the first candidate that is one."""
    if telemetry is False:
        return []
    if telemetry is not None and not isinstance(telemetry, str | os.PathLike):
        given = list(telemetry) if isinstance(telemetry, Iterable) else [telemetry]
        if not all(isinstance(record, Record) for record in given):
            raise ValueError("telemetry is a file, a list of coalign.Record, None to look for it, or False")
        return telemetry if isinstance(telemetry, Telemetry) else given
    for path in candidates if telemetry is None else [Path(telemetry)]:
        try:
            records = read_telemetry(path)
        except ValueError as error:
            if telemetry is not None:
                raise
            warnings.warn(f"{error}; it is not used as telemetry", stacklevel=2)
            continue
        if records.skipped:
            total = len(records) + records.skipped
            warnings.warn(
                f"{path}: skipped {records.skipped} of {total} records as broken or blank", stacklevel=2
            )
        if records:
            return records
        if telemetry is not None:
            warnings.warn(f"{path} holds no telemetry; going on without", stacklevel=2)
    return Telemetry()


def _timed_by_number(records: list[Record], video: Video) -> list[Record]:
    """Time records by the frame numbers that they name, or else spread them evenly over the video."""
    if all((record.frame or "").isdecimal() for record in records):
        return [replace(record, time=int(record.frame or 0) / video.rate) for record in records]
    warnings.warn("the telemetry has no times, so it is spread evenly over the video", stacklevel=2)
    return [
        replace(record, time=video.duration * index / len(records)) for index, record in enumerate(records)
    ]


def _merged(first: Record | None, second: Record) -> Record:
    if first is None:
        return second
    given = {
        field.name: value for field in fields(first) if (value := getattr(first, field.name)) is not None
    }
    if "heading" in given and "pitch" in given:
        given.setdefault("roll", None)
    elif "heading" in given and abs(second.roll or 0) > 90:  # That roll went with another heading.
        given["roll"] = None
    return replace(second, **given)


def _times(records: Sequence[Record]) -> list[float]:
    """Seconds since the earliest record; none unless all have a time."""
    times = [record.time for record in records if record.time is not None]
    if len(times) < len(records):
        clocks = [record.timestamp for record in records if record.timestamp is not None]
        times = [seconds_between(clocks[0], clock) for clock in clocks]
    earliest = min(times, default=0)
    return [time - earliest for time in times] if len(times) == len(records) else []

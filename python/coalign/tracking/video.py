"""Decoding a video into frames."""

import warnings
from collections.abc import Collection, Generator, Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from coalign.arguments import thread_count
from coalign.io.video import open_video, start_of
from coalign.telemetry.record import clock_or_none
from coalign.tracking.frames import Frame, Geometry, reduced

if TYPE_CHECKING:
    from av import VideoFrame


_MOST_THREADS = 16  # FFmpeg advises against more


class Video:
    """A video file.

    Attributes
    ----------
    rate, duration : float
        Frames a second, and seconds.
    length : int or None
        The number of frames, roughly.
    created : datetime or None
        When the recording began, if the file says.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        with open_video(path) as container:
            stream = container.streams.video[0]
            self.rate = float(stream.average_rate or stream.guessed_rate or 25)
            self._aspect = float(stream.sample_aspect_ratio or 1)
            self.duration = (container.duration or 0) / 1e6
            self.length = stream.frames or round(self.duration * self.rate) or None
            self.created: datetime | None = clock_or_none(container.metadata.get("creation_time"))

    def frames(self, threads: int | None) -> Generator[tuple[float, Frame], None, None]:
        """Decode each frame, with its time in seconds."""
        for time, frame in self._decoded(threads):
            yield time, _upright(frame, self._aspect)

    def pictures(self, numbers: Collection[object]) -> Iterator[tuple[int, NDArray[Any]]]:
        """Decode the frames that have these numbers, upright, in colour and at full size."""
        chosen = (
            (number, frame) for number, (_, frame) in enumerate(self._decoded(None)) if number in numbers
        )
        for number, frame in islice(chosen, len(numbers)):
            yield number, np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))

    def _decoded(self, threads: int | None) -> Iterator[tuple[float, "VideoFrame"]]:
        """Damaged packets are left out, with a warning."""
        with open_video(self._path) as container:
            from av import InvalidDataError

            stream, start = container.streams.video[0], start_of(container)
            stream.codec_context.thread_type = "AUTO"
            stream.codec_context.thread_count = min(thread_count(threads), _MOST_THREADS)
            time, damaged = -1 / self.rate, 0
            for packet in container.demux(stream):
                try:
                    decoded = packet.decode()
                except InvalidDataError:
                    damaged += 1
                    continue
                for frame in decoded:
                    time = time + 1 / self.rate if frame.time is None else frame.time - start
                    yield time, frame
        if time < 0:
            raise ValueError(f"{self._path} has no frame that can be decoded")
        if damaged:
            warnings.warn(f"{self._path}: {damaged} damaged packets were left out", stacklevel=2)


def _upright(frame: "VideoFrame", aspect: float) -> Frame:
    if frame.format.name in ("yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "nv12"):
        rows = np.asarray(frame.planes[0], dtype=np.uint8).reshape(frame.height, -1)
        grey = rows[:, : frame.width]
    else:
        grey = np.asarray(frame.to_ndarray(format="gray"), dtype=np.uint8)
    turns = round(frame.rotation / 90)
    grey = np.rot90(grey, turns)
    return reduced(grey, Geometry(grey.shape[1], grey.shape[0], 1 / aspect if turns % 2 else aspect))

"""A drawn flight over a drawn map, with known answers."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from coalign._types import FilePath, Floats, Matrix
from coalign.demo.landscape import draw_landscape
from coalign.geometry import map_points
from coalign.io.atomic import replacing, write_text
from coalign.io.georeference import Georeference
from coalign.io.video import require_video
from coalign.io.writing import write_array
from coalign.telemetry import Record

_RESOLUTION = 0.5  # metres a map pixel
_GEOREFERENCE = Georeference(
    np.array([[_RESOLUTION, 0, 5e5], [0, -_RESOLUTION, 5e6], [0, 0, 1]]), "EPSG:32632"
)
_FOCAL_35MM = 24


@dataclass(frozen=True, eq=False)
class Flight:
    """An aircraft that circles over a map, with a camera that looks down.

    Attributes
    ----------
    ground : ndarray of uint8, shape (rows, columns, 3)
        The map, at half a metre a pixel.
    size : (int, int)
        Of the frames.
    height, speed : float
        In metres, and metres a second.
    tilt : float
        Degrees forward from straight down.
    """

    ground: NDArray[np.uint8]
    size: tuple[int, int] = (480, 270)
    height: float = 100
    speed: float = 12
    tilt: float = 0

    @classmethod
    def drawn(cls, seed: int = 0, **settings: Any) -> "Flight":
        """Fly over fields and villages; each seed is another place."""
        colour, _ = draw_landscape(np.random.default_rng(seed))
        return cls(np.clip(colour, 0, 255).astype(np.uint8), **settings)

    def matrix(self, time: float) -> Matrix:
        """Give the truth, from the frame's pixels to the map's."""
        aircraft, heading = self._pose(time)
        ahead, down = np.array([math.sin(heading), -math.cos(heading), 0]), np.array([0, 0, 1])
        axis = down * math.cos(math.radians(self.tilt)) + ahead * math.sin(math.radians(self.tilt))
        right = np.cross(down, ahead)
        rays = np.column_stack(
            [right, np.cross(axis, right), axis * math.hypot(*self.size) * _FOCAL_35MM / 43.27]
        )
        rays[:, 2] -= rays[:, :2] @ (np.array(self.size) - 1) / 2
        matrix = np.vstack([rays[:2] * self.height / _RESOLUTION + np.outer(aircraft, rays[2]), rays[2]])
        return np.asarray(matrix / matrix[2, 2])

    def truth(self, time: float) -> Floats:
        """Give the (latitude, longitude) of the ground at the frame's centre."""
        return _GEOREFERENCE.to_map(map_points(self.matrix(time), (np.array(self.size) - 1) / 2))[::-1]

    def frame(self, time: float) -> NDArray[np.uint8]:
        """Draw what the camera sees: the map's ground, in other tones and with noise."""
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        view = cv2.warpPerspective(
            self.ground, self.matrix(time), self.size, flags=flags, borderValue=(200,) * 3
        )
        toned = cv2.LUT(view[..., ::-1], (245 * np.linspace(0, 1, 256) ** 0.7).astype(np.uint8))
        noise = np.random.default_rng(round(1000 * abs(time))).integers(0, 8, view.shape, dtype=np.uint8)
        return np.asarray(toned + noise, dtype=np.uint8)

    def records(self, seconds: float, gps_error: float = 10) -> Iterator[Record]:
        """Give a reading each second, whose positions are off by `gps_error` metres, root mean square."""
        rng = np.random.default_rng(0)
        for time in range(math.ceil(seconds) + 1):
            logged = self._pose(time)[0] + rng.normal(0, gps_error / math.sqrt(2) / _RESOLUTION, 2)
            longitude, latitude = _GEOREFERENCE.to_map(logged).tolist()
            yield Record(
                time=time, latitude=latitude, longitude=longitude, height=self.height, focal_35mm=_FOCAL_35MM
            )

    def write(self, folder: FilePath, seconds: float = 6, rate: int = 10) -> None:
        """Write `map.tif`, `flight.mp4` and `flight.srt` into a folder that has none of them."""
        require_video("drawing a video")
        paths = [Path(folder, name) for name in ("map.tif", "flight.mp4", "flight.srt")]
        if taken := [path for path in paths if path.exists()]:
            raise FileExistsError(f"{taken[0]} exists already; choose an empty folder")
        Path(folder).mkdir(parents=True, exist_ok=True)
        self.write_map(paths[0])
        self.write_video(paths[1], seconds, rate)
        write_text(paths[2], "".join(map(_cue, self.records(seconds))))

    def write_map(self, path: FilePath) -> None:
        """Write the map as a GeoTIFF."""
        write_array(path, self.ground, _GEOREFERENCE)

    def write_video(self, path: FilePath, seconds: float, rate: int) -> None:
        """Write the frames as H.264."""
        import av

        with replacing(path) as scratch, av.open(str(scratch), "w") as container:
            stream = container.add_stream("h264", rate, options={"preset": "veryfast"})
            stream.codec_context.width, stream.codec_context.height = self.size
            for number in range(round(seconds * rate)):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(self.frame(number / rate), "rgb24")))
            container.mux(stream.encode())

    def _pose(self, time: float) -> tuple[Floats, float]:
        """The map pixel under the aircraft, and its heading in radians."""
        middle = np.array(self.ground.shape[1::-1]) / 2
        radius = 0.5 * middle.min()
        angle = time * self.speed / _RESOLUTION / radius
        return middle + radius * np.array([math.sin(angle), -math.cos(angle)]), angle + math.pi / 2


def _cue(record: Record) -> str:
    second = round(record.time or 0)
    start, end = (f"{s // 3600:02}:{s // 60 % 60:02}:{s % 60:02},000" for s in (second, second + 1))
    return (
        f"{second + 1}\n{start} --> {end}\n[focal_len: {record.focal_35mm:.2f}] "
        f"[latitude: {record.latitude:.6f}] [longitude: {record.longitude:.6f}] "
        f"[rel_alt: {record.height:.1f}]\n\n"
    )

"""Where one frame lies."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from coalign._types import FilePath, Floats, Matrix
from coalign.geometry import Window, as_xy, depth_at, map_points
from coalign.io.atomic import protect_inputs
from coalign.io.georeference import Georeference
from coalign.io.grid import Grid
from coalign.io.images import AnyImage, Image
from coalign.telemetry.record import Record
from coalign.tracking import camera

Status: TypeAlias = Literal["matched", "carried", "lost"]


@dataclass(frozen=True, eq=False)
class Fix:
    """Where one frame lies on the map.

    Attributes
    ----------
    frame : str or int
        A photo's file name, or a video frame's number from 0.
    time : float or None
        Seconds since the first frame.
    latitude, longitude : float or None
        The ground at the frame's centre, in WGS 84 degrees by the map's georeferencing. None only if the
        frame is lost and there is not even a guess.
    error_m : float
        The radius that holds the truth 95 % of the time; infinite where there is no guess.
    status : {"matched", "carried", "lost"}
        Found on the map itself; placed by its neighbours or the telemetry; or not placed to within its width.
    matrix : ndarray of shape (3, 3), or None
        From the frame's pixels to the map's.
    size : (int, int)
        The frame's width and height.
    telemetry : Record or None
        What the log says at this frame.
    """

    frame: str | int
    time: float | None
    latitude: float | None
    longitude: float | None
    error_m: float
    status: Status
    matrix: Matrix | None = field(repr=False)
    size: tuple[int, int] = field(repr=False)
    telemetry: Record | None = field(repr=False)
    georeference: Georeference = field(repr=False)
    map: Image = field(repr=False)
    inputs: Sequence[FilePath] = field(repr=False)
    """The files that the flight was read from, which saving it must not replace."""

    def to_latlon(self, pixels: ArrayLike) -> Floats:
        """Give the (latitude, longitude) of (x, y) pixels of the frame, of shape (..., 2).

        Pixels above the horizon give NaN. Raises ValueError if the frame is lost.
        """
        points, matrix = as_xy(pixels), self.placed_matrix()
        on_ground = depth_at(matrix, points) * depth_at(matrix, self._window.centre) > 0
        places = np.full(points.shape, math.nan)
        if on_ground.any():
            places[on_ground] = self.georeference.to_map(map_points(matrix, points[on_ground]))[:, ::-1]
        return places

    def save_geotiff(self, path: FilePath, image: AnyImage) -> None:
        """Write this frame's `image`, laid flat in the map's coordinate system."""
        from coalign.tracking.geotiff import write_geotiff

        protect_inputs([path], self.map.files)
        write_geotiff(path, image, Grid(*self.size), self.outline(), self.placed_matrix(), self.georeference)

    def outline(self) -> Floats:
        """Give the pixels that bound the frame's ground, clockwise; a view to the horizon is cut short."""
        corners, matrix = self._window.corners, self.placed_matrix()
        depths = depth_at(matrix, corners)
        spare = depths / depths.mean() - 1 / camera.FARTHEST
        points = []
        for this, following in zip(range(4), (1, 2, 3, 0), strict=True):
            if spare[this] >= 0:
                points.append(corners[this])
            if spare[this] * spare[following] < 0:
                share = spare[this] / (spare[this] - spare[following])
                points.append(corners[this] + share * (corners[following] - corners[this]))
        return np.array(points)

    def placed_matrix(self) -> Matrix:
        """Give `matrix`, or raise ValueError if the frame is lost."""
        if self.matrix is None or self.status == "lost":
            raise ValueError(f"frame {self.frame} is lost, so its pixels have no place on the map")
        return self.matrix

    @property
    def _window(self) -> Window:
        return Window(0, 0, *self.size)

"""The map, and the flat ground on which the filter works."""

import math
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike

from coalign._types import Floats, Grey, Matrix
from coalign.geometry import fit_affine, map_points, zoom_by
from coalign.io.georeference import WGS84, Georeference
from coalign.io.images import AnyImage, as_image, open_grey
from coalign.tracking.camera import relative

_CELL = 256  # map pixels over which one affine map stands for the change of projection


class Ground:
    """A georeferenced map over a plane whose axes are metres east and south of the map's centre.

    The plane is a Mercator projection, so north is up everywhere, and `stretch` is 1 at the centre.
    """

    def __init__(self, source: AnyImage) -> None:
        self.reader = open_grey(source, "the map")
        self.map = as_image(source)
        try:
            georeference = self.reader.grid.georeference
            if georeference is None or georeference.crs is None:
                lack = "georeferencing" if georeference is None else "coordinate system (CRS)"
                raise ValueError(
                    f"{self.reader.raster.name} has no {lack}; a flight needs a map such as a GeoTIFF"
                )
            self.georeference = georeference
            self.window = self.reader.grid.window
            self._origin = georeference.to_map(self.window.centre)
            if not abs(self._origin[1]) < 89.9:
                raise ValueError(f"the georeferencing of {self.reader.raster.name} puts it at or past a pole")
        except ValueError:
            self.reader.close()
            raise
        east, north = np.diag(Georeference(np.eye(3), WGS84).metres_per_pixel(self._origin))
        self._units = np.array([east, -north * math.cos(math.radians(self._origin[1]))])
        self.resolution = math.sqrt(abs(np.linalg.det(georeference.metres_per_pixel(self.window.centre))))
        """Metres a map pixel, at the centre."""
        corners = self.from_degrees(georeference.to_map(self.window.lattice(3)))
        self.bounds = np.array([corners.min(axis=0), corners.max(axis=0)])
        self._affine_in = lru_cache(maxsize=64)(self._fit_affine)

    def is_file(self, path: Path) -> bool:
        """Tell whether a file is the map or its mask."""
        return any(map(path.samefile, self.map.files))

    def from_degrees(self, places: ArrayLike) -> Floats:
        """Carry (longitude, latitude), of shape (..., 2), to the plane."""
        longitude, latitude = np.moveaxis(np.asarray(places, dtype=np.float64), -1, 0)
        east = (longitude - self._origin[0] + 180) % 360 - 180
        return np.asarray(
            np.stack([east, _mercator(latitude) - _mercator(self._origin[1])], -1) * self._units
        )

    def to_degrees(self, points: Floats) -> Floats:
        """Undo `from_degrees`."""
        east, north = np.moveaxis(points / self._units, -1, 0)
        latitude = np.degrees(np.arcsin(np.tanh(np.radians(north + _mercator(self._origin[1])))))
        return np.stack([(east + self._origin[0] + 180) % 360 - 180, latitude], axis=-1)

    def stretch(self, latitude: float) -> float:
        """Give the units of the plane that a metre on the ground spans."""
        return math.cos(math.radians(self._origin[1])) / max(math.cos(math.radians(latitude)), 1e-3)

    def distance(self, points: Floats) -> Floats:
        """Give how far points lie outside the map's bounding box."""
        return np.asarray(np.linalg.norm(points - np.clip(points, *self.bounds), axis=-1))

    def to_pixels(self, near: Floats) -> Matrix:
        """Give the affine map from the plane to the map's pixels, good near this point."""
        cell = np.rint(np.clip(near, *self.bounds) / (_CELL * self.resolution))
        return self._affine_in(*cell.tolist())

    def read(self, points: Floats, margin: float, shrink: int) -> tuple[Grey, Matrix]:
        """Read the map within `margin` of the points' bounding box; the matrix takes it to the plane."""
        to_pixels = self.to_pixels(points.mean(axis=0))
        reach = margin * np.linalg.norm(to_pixels[:2, :2], axis=1).max()
        window = self.window.around(map_points(to_pixels, points), reach)
        pixels, to_plane = self.reader.read(window, shrink), relative(to_pixels, window.matrix(shrink))
        x, y = np.linalg.norm(to_plane[:2, :2], axis=0)
        if min(pixels.shape) < 16 or abs(math.log(x / y)) < 0.05:
            return pixels, to_plane
        widen = math.sqrt(x / y)  # A map in degrees has oblong pixels.
        squared = cv2.resize(pixels, None, fx=widen, fy=1 / widen)
        return np.asarray(squared, dtype=np.float32), to_plane @ zoom_by(1 / widen, widen)

    def _fit_affine(self, column: float, row: float) -> Matrix:
        side = _CELL * self.resolution
        square = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
        points = np.clip(np.array([column, row]) * side, *self.bounds) + square * min(side, 1e4)
        degrees = self.to_degrees(points)
        degrees[:, 0] += 360 * np.rint((self._origin[0] - degrees[:, 0]) / 360)  # as the map counts them
        return fit_affine(points, self.georeference.to_pixels(degrees))


def _mercator(latitude: ArrayLike) -> Floats:
    return np.asarray(np.degrees(np.arcsinh(np.tan(np.radians(latitude)))))

"""The answer to a registration, and what can be done with it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from coalign._types import DEFAULT_INTERPOLATION, FilePath, Floats, Interpolation, Matrix
from coalign.geometry import as_xy, invert, map_points
from coalign.io.atomic import protect_inputs
from coalign.io.grid import Grid
from coalign.io.images import AnyImage, Image, as_image, open_on_grid
from coalign.pipeline import Alignment

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ROWS_FIRST = [1, 0, 2]


@dataclass(frozen=True, eq=False, kw_only=True)
class Result(Alignment):
    """Where the moving image lies on the fixed one, and how far to trust that.

    Attributes
    ----------
    matrix : ndarray, shape (3, 3)
        From moving pixels to fixed pixels. It acts on (x, y, 1), with the origin at the first pixel's centre.
    ok : bool
        False if this is only the best guess of a search that was refused.
    confidence : float
        The calibrated chance that the answer is right.
    reason : str
        Why the search was refused; empty when `ok`.
    transform : str
        The family of `matrix`, such as ``"affine"``.
    covariance : ndarray
        Of the family's parameters.
    error : float
        The expected root-mean-square error over the overlap, in fixed pixels.
    misfit : float
        The part of `error` that is there because no transform of the family fits all of the overlap.
    """

    reason: str = ""
    covariance: Floats = field(repr=False)
    misfit: float = 0.0
    moving_grid: Grid = field(repr=False)
    fixed_grid: Grid = field(repr=False)
    moving: Image | None = field(default=None, repr=False)
    fixed: Image | None = field(default=None, repr=False)

    @property
    def shift_metres(self) -> tuple[float, float] | None:
        """Metres (east, north) that the moving image's centre must go from where its georeferencing puts it.

        None unless both images are georeferenced.
        """
        moving, fixed = self.moving_grid.georeference, self.fixed_grid.georeference
        if moving is None or fixed is None or moving.crs is None or fixed.crs is None:
            return None
        centre = self.moving_grid.window.centre
        found = self.map_points(centre)
        try:
            claimed = fixed.to_pixels(moving.to_map(centre, fixed.crs), fixed.crs)
            east, north = fixed.metres_per_pixel(found) @ (found - claimed)
        except ValueError:
            return None
        return (float(east), float(north)) if np.isfinite([east, north]).all() else None

    def covariance_at(self, point: ArrayLike) -> Floats:
        """Give the 2x2 covariance, in fixed pixels, of where a moving (x, y) lands; it takes many too."""
        return super().covariance_at(as_xy(point))

    def map_points(self, points: ArrayLike, *, inverse: bool = False) -> Floats:
        """Carry (x, y) points, of shape (..., 2), from the moving image to the fixed; back if `inverse`."""
        return map_points(self._directed(inverse)[0], as_xy(points))

    def warp(
        self,
        image: AnyImage | None = None,
        *,
        inverse: bool = False,
        interpolation: Interpolation = DEFAULT_INTERPOLATION,
        fill: float | None = None,
        masked: bool = False,
    ) -> NDArray[Any]:
        """Resample the moving image onto the fixed image's grid, keeping its type and channels.

        Parameters
        ----------
        image : path or array_like, optional
            Another image of the moving image's size, such as a channel or labels, to resample in its place.
        inverse : bool
            Go the other way: from the fixed image's grid to the moving image's.
        interpolation : {"auto", "nearest", "linear", "cubic"}
            "auto" is "nearest" for an image of labels and "linear" for any other.
        fill : float, optional
            The value for no data. By default the image's own, else NaN for floats and 0 for integers.
        masked : bool
            Return a masked array, which tells no data from any value. A masked array always gives one.
        """
        from coalign.warping import warp_to_array

        return warp_to_array(
            self._source(image, inverse), *self._directed(inverse), interpolation, fill, masked
        )

    def write(
        self,
        path: FilePath,
        image: AnyImage | None = None,
        *,
        inverse: bool = False,
        interpolation: Interpolation = DEFAULT_INTERPOLATION,
        fill: float | None = None,
    ) -> None:
        """Resample as `warp` does into a file, with the image's metadata and the new grid's georeferencing.

        The suffix chooses the format. A TIFF is written tile by tile, so it may be larger than memory.
        """
        from coalign.warping import warp_to_file

        source = self._source(image, inverse)
        self._protect_inputs(path, source)
        warp_to_file(path, source, *self._directed(inverse), interpolation, fill)

    def write_georeferenced(self, path: FilePath, image: AnyImage | None = None) -> None:
        """Copy the moving image, not resampled, to a GeoTIFF that lies rightly on the fixed image."""
        from coalign.io.writing import copy_georeferenced

        source = self._source(image, inverse=False)
        self._protect_inputs(path, source)
        if self.fixed_grid.georeference is None:
            raise ValueError("the fixed image has no georeferencing to pass on")
        with open_on_grid(source, self.moving_grid) as raster:
            copy_georeferenced(path, raster, self.fixed_grid.georeference.through(self.matrix))

    def save(self, path: FilePath) -> None:
        """Write the transform in the format that the suffix names.

        ``.json`` is what `load` reads; ``.tfm`` is ITK's; ``.points`` is for QGIS; ``.csv`` is
        BigWarp's landmarks; ``.wld``, ``.tfw``, ``.pgw``, ``.jgw`` and ``.j2w`` are world files.
        """
        from coalign.io.transforms import save_transform

        self._protect_inputs(path)
        save_transform(path, self)

    @staticmethod
    def load(path: FilePath) -> "Result":
        """Read a result that `save` wrote as JSON. It holds no images, so pass one to `warp`."""
        from coalign.io.transforms import read_fields

        return Result(**read_fields(path))

    def to_dict(self) -> dict[str, Any]:
        """Give what `save` writes as JSON."""
        from coalign.io.transforms import describe

        return describe(self)

    def to_skimage(self) -> Any:
        """Give a scikit-image transform from moving to fixed: ``warp(moving, r.to_skimage().inverse)``."""
        from skimage.transform import AffineTransform, ProjectiveTransform

        family: Any = ProjectiveTransform if self.transform == "projective" else AffineTransform
        return family(self.matrix.copy())

    def to_scipy(self) -> Matrix:
        """Give the matrix for ``scipy.ndimage.affine_transform``: from fixed (row, column) to moving."""
        rows_first = invert(self.to_napari())
        rows_first[2] = 0, 0, 1
        return rows_first

    def to_napari(self) -> Matrix:
        """Give the ``affine=`` of the moving image's napari layer: from moving (row, column) to fixed."""
        if self.transform == "projective":
            raise ValueError("SciPy and napari cannot apply a projective transform")
        return self.matrix[np.ix_(_ROWS_FIRST, _ROWS_FIRST)]

    def plot(self, path: FilePath | None = None) -> "Figure":
        """Draw both images, the footprint, a checkerboard and a colour overlay; save to `path`, if any."""
        from coalign.plots.alignment import plot_alignment

        self._protect_inputs(path)
        return plot_alignment(
            self._source(None, inverse=False),
            self._source(None, inverse=True),
            self.matrix,
            covariance_at=self.covariance_at if self.ok else None,
            title=f"Confidence {self.confidence:.3f}" if self.ok else f"No match: {self.reason}",
            path=path,
        )

    def checked(self) -> "Result":
        """Return this result if it is `ok`, and raise `NoMatch` if it is not."""
        if not self.ok:
            raise NoMatch(self)
        return self

    def _directed(self, inverse: bool) -> tuple[Matrix, Grid, Grid]:
        if inverse:
            return invert(self.matrix), self.fixed_grid, self.moving_grid
        return self.matrix, self.moving_grid, self.fixed_grid

    def _source(self, image: AnyImage | None, inverse: bool) -> Image:
        if image is not None:
            return as_image(image)
        own = self.fixed if inverse else self.moving
        if own is None:
            raise ValueError(
                "a result read from a file holds no images: it can only resample one passed to it"
            )
        return own

    def _protect_inputs(self, output: FilePath | None, *others: Image) -> None:
        images = [image for image in (self.moving, self.fixed, *others) if image is not None]
        protect_inputs([output], [path for image in images for path in image.files])


class NoMatch(Exception):
    """No alignment could be trusted. The message says why.

    Attributes
    ----------
    best : Result
        The best guess, with ``ok == False``.
    """

    def __init__(self, best: Result) -> None:
        super().__init__(best)
        self.best = best

    def __str__(self) -> str:
        return self.best.reason

"""Reduced windows of an image, and aligning them in the pixels of the whole."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from coalign._types import Grey, Matrix, TransformName
from coalign.ensemble import Ensemble
from coalign.estimates import carried
from coalign.geometry import Prior, Window, invert, map_points, scale_at
from coalign.io.grey import GreyReader
from coalign.pipeline import Alignment, align

LEAST_MATCHED_SIDE = 24
"""Pixels as read, below which a patch or a tile is not worth matching."""


@dataclass(frozen=True, eq=False)
class View:
    """A window of an image, reduced `shrink` times."""

    pixels: Grey
    window: Window
    shrink: int

    @classmethod
    def read(cls, reader: GreyReader, window: Window, shrink: int) -> "View":
        """Read a window."""
        return cls(reader.read(window, shrink), window, shrink)

    @property
    def matrix(self) -> Matrix:
        """From the view's pixels to the image's."""
        return self.window.matrix(self.shrink)

    @property
    def extent(self) -> Window:
        """The view, in its own pixels."""
        return Window(0, 0, self.pixels.shape[1], self.pixels.shape[0])

    @cached_property
    def slopes(self) -> Grey:
        """How much each pixel differs from those to its right and below; 0 beside no data."""
        slopes = np.zeros_like(self.pixels)
        slopes[:, :-1] = np.fmax(abs(np.diff(self.pixels, axis=1)), 0)
        slopes[:-1] += np.fmax(abs(np.diff(self.pixels, axis=0)), 0)
        return slopes

    @cached_property
    def lively_share(self) -> float:
        """The share of the view that has data and is not flat."""
        return np.count_nonzero(self.slopes) / self.slopes.size

    @property
    def is_sparse(self) -> bool:
        """Whether the view is reduced, and nearly all of it is blank."""
        return self.shrink > 1 and self.lively_share < 0.1

    @property
    def is_thin(self) -> bool:
        """Whether the view is a strip."""
        return max(self.window[2:]) > 8 * min(self.window[2:])

    def shows_detail(self, window: Window) -> bool:
        """Tell whether a window of the image has anything to match."""
        return bool(self.slopes[self._part(window).slices].any())

    def _part(self, window: Window) -> Window:
        return self.extent.around(map_points(invert(self.matrix), window.corners))

    def content(self) -> Window:
        """Give the window of the image outside which this view is flat or has no data."""
        columns, rows = (np.flatnonzero(self.slopes.any(axis=axis)) for axis in (0, 1))
        if rows.size == 0:
            return self.window
        corners = map_points(self.matrix, [[columns[0], rows[0]], [columns[-1], rows[-1]]])
        return self.window.around(corners, margin=2 * self.shrink)

    def liveliest(self, cells: list[Window], side: float) -> list[np.ndarray]:
        """Give, for each cell of the image that has any, the centre of the square with the most detail."""
        import cv2

        sample = self.slopes[::3, ::3]
        typical = np.median(sample[sample > 0]) if sample.any() else np.inf
        # Capped, so that one cloud or the edge of a collar does not outweigh even texture.
        box = (int(side / self.shrink) | 1,) * 2
        detail = cv2.blur(np.minimum(self.slopes, typical), box, borderType=cv2.BORDER_CONSTANT)
        centres = []
        for cell in cells:
            if self.shows_detail(cell):
                part = self._part(cell)
                y, x = np.unravel_index(detail[part.slices].argmax(), (part.height, part.width))
                centres.append(map_points(self.matrix, [part.x + x, part.y + y]))
        return centres


@dataclass(frozen=True, eq=False)
class Request:
    """What to search for, in the pixels of the whole images."""

    transform: TransformName
    prior: Prior | None
    prior_centre: np.ndarray
    """The moving point at which the prior's shift is measured."""
    ensemble: Ensemble
    mirror: bool
    threads: int | None
    thorough: bool = True

    def align(self, moving: Grey, fixed: Grey, prior: Prior | None) -> Alignment:
        """Align two arrays, with a prior in their pixels."""
        return align(
            moving,
            fixed,
            transform=self.transform,
            prior=prior,
            ensemble=self.ensemble,
            mirror=self.mirror,
            threads=self.threads,
            thorough=self.thorough,
        )

    def align_views(self, moving: View, fixed: View) -> Alignment:
        """Align two views, and give the answer in the pixels of the whole images."""
        prior = self.prior
        if prior is not None:
            matrix = invert(fixed.matrix) @ prior.matrix @ moving.matrix
            shift = self.slack_at(moving.window.centre) / fixed.shrink
            prior = Prior(matrix, shift, prior.rotation, prior.scale)
        found = self.align(moving.pixels, fixed.pixels, prior)
        return carried(found, moving.extent, moving.matrix, fixed.matrix)

    def slack_at(self, points: np.ndarray) -> float:
        """Tell how far, in fixed pixels, the prior may be off at any of these moving points."""
        if self.prior is None:
            return np.inf
        lever = np.linalg.norm(points - self.prior_centre, axis=-1).max() * self.scale
        swing = abs(self.prior.scale * np.exp(1j * np.radians(min(self.prior.rotation, 180))) - 1)
        return float(self.prior.shift + lever * swing)

    @property
    def scale(self) -> float:
        """The expected number of fixed pixels to a moving one."""
        return (
            1.0 if self.prior is None or self.keeps_scale else scale_at(self.prior.matrix, self.prior_centre)
        )

    @property
    def keeps_scale(self) -> bool:
        """Whether the family has no scale, so that both images must be reduced alike."""
        return self.transform in ("translation", "rigid")


def matched_shrinks(cell: float, scale: float) -> tuple[int, int]:
    """Give the reductions of the moving and the fixed image that bring both to cells of `cell` fixed pixels.

    They are powers of two, as stored overviews are.
    """
    moving, fixed = (2 ** max(round(np.log2(size)), 0) for size in (cell / scale, cell))
    return moving, fixed

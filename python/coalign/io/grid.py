"""An image's size and its place in the world, without its pixels."""

from dataclasses import dataclass, field

import numpy as np

from coalign._types import Matrix
from coalign.geometry import Window
from coalign.io.georeference import Georeference


@dataclass(frozen=True, eq=False)
class Grid:
    """The pixel grid of an image.

    Attributes
    ----------
    width, height : int
    georeference : Georeference or None
    pixel_size : (float, float) or None
        Along x and y, in millimetres, where a microscope or a scanner recorded it.
    physical : ndarray, shape (3, 3)
        From pixels to the physical points that ITK gives the same file.
    """

    width: int
    height: int
    georeference: Georeference | None = None
    pixel_size: tuple[float, float] | None = None
    physical: Matrix = field(default_factory=lambda: np.eye(3))

    def __str__(self) -> str:
        return f"{self.width} x {self.height}"

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return self.height, self.width

    @property
    def window(self) -> Window:
        """The whole image."""
        return Window(0, 0, self.width, self.height)

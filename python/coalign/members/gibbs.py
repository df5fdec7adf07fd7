"""The appearance model as a proposer: it seeks the middle of the moving image in the fixed one."""

import numpy as np

from coalign._core.appearance import DEFAULT_ENERGY, Model
from coalign._types import Grey, Matrix
from coalign.geometry import invert
from coalign.members.views import View, Views

_RADIUS = 0.7  # of the object's ellipse, as a share of the largest that fits


def _grey(view: View) -> Grey:
    return np.where(True if view.mask is None else view.mask, view.pixels, np.nan).astype(np.float32)


def propose(views: Views) -> list[Matrix]:
    """Give the model's best guess, or nothing if there is too little to learn from."""
    y, x = (np.linspace(-1, 1, side) for side in views.moving.pixels.shape)
    mask = np.hypot(x, y[:, None]) < _RADIUS
    try:
        found = Model([_grey(views.moving)], mask.astype(np.float32), DEFAULT_ENERGY).locate(
            _grey(views.fixed), 1
        )
    except ValueError:
        return []
    return [invert(found.matrix)]

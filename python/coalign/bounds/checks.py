"""The arguments that every bound takes."""

import numpy as np
from numpy.typing import ArrayLike

from coalign._types import Floats

DEFAULT_SIGMA = 1.0


def as_points(points: ArrayLike, name: str, axes: int | None = None) -> Floats:
    if np.iscomplexobj(points):
        raise ValueError(f"the {name} are complex numbers")
    array = np.asarray(points, dtype=np.float64)
    allowed = (2, 3) if axes is None else (axes,)
    if array.ndim != 2 or array.shape[1] not in allowed or not len(array):
        shapes = " or ".join(f"(n, {size})" for size in allowed)
        raise ValueError(f"the {name} must have shape {shapes} with n > 0, not {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"row {np.argmin(np.isfinite(array).all(axis=1))} of the {name} is not finite")
    return array


def per_axis(value: ArrayLike, name: str, shape: tuple[int, ...]) -> Floats:
    """Broadcast positive numbers to a shape."""
    array = np.asarray(value, dtype=np.float64)
    if not (np.isfinite(array) & (array > 0)).all():
        raise ValueError(f"{name} must be positive and finite")
    try:
        return np.broadcast_to(array, shape)
    except ValueError:
        wanted = f"one number or fit the shape {shape}" if shape else "one number"
        raise ValueError(f"{name} must be {wanted}, but has shape {array.shape}") from None

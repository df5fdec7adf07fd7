"""Type names that the whole package shares."""

import os
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Matrix: TypeAlias = NDArray[np.float64]
"""3x3, from moving pixels to fixed pixels unless its name says otherwise."""
Grey: TypeAlias = NDArray[np.float32]
"""Rows of grey pixels as the core takes them; NaN is no data."""
FilePath: TypeAlias = str | os.PathLike[str]
ImageSource: TypeAlias = FilePath | ArrayLike
TransformName: TypeAlias = Literal["translation", "rigid", "similarity", "affine", "projective"]
Interpolation: TypeAlias = Literal["auto", "nearest", "linear", "cubic"]
DEFAULT_INTERPOLATION: Interpolation = "auto"
EnergyName: TypeAlias = Literal["contrast", "paper"]

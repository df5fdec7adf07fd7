"""The families of transforms. Each is a matrix of coefficients, a row to an axis, on monomials of a point."""

import itertools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from coalign._types import Floats

Values: TypeAlias = Mapping[str, float] | ArrayLike | None
_Numbers: TypeAlias = NDArray[Any]  # Real, or complex while being differentiated.

AXES = "xyz"
TRANSFORMS = ("translation", "rotation", "skew", "rigid", "similarity", "affine", "projective", "polynomial")
TURNING = ("rotation", "rigid", "similarity")
DEFAULT_DEGREE = 2
MOST_PARAMETERS = 1500
_GENERATORS = np.cross(np.eye(3), np.eye(3)[:, None]).reshape(3, 9)  # Of turns about x, y and z.


@dataclass(frozen=True, eq=False)
class Model:
    """A family of transforms. A projective one has a further row, which divides the others."""

    name: str
    names: tuple[str, ...]
    units: tuple[str, ...]
    identity: Floats
    powers: NDArray[np.int_]
    """The exponents of each monomial, of shape (monomials, axes)."""
    coefficients: Callable[[_Numbers], _Numbers]
    """From parameters, of shape (..., count), to (..., rows, monomials)."""

    def __reduce__(self) -> tuple[Any, ...]:
        degree = int(self.powers.max()) if self.name == "polynomial" else None
        return model_named, (self.name, self.axes, degree)

    @property
    def axes(self) -> int:
        return int(self.powers.shape[1])

    def tangents(self, values: Floats) -> Floats:
        """Differentiate the coefficients by each parameter; a complex step loses no digits."""
        step = 1e-30
        return np.asarray(self.coefficients(values + 1j * step * np.eye(len(values))).imag / step)

    def matrix(self, values: Floats) -> Floats:
        if self.name == "polynomial":
            raise ValueError("a polynomial transform has no matrix")
        rows = self.coefficients(values)
        return np.vstack([rows, np.eye(self.axes + 1)[len(rows) :]])

    def values_near(self, matrix: Floats) -> Floats:
        """Find the parameters of a square homogeneous matrix, which are exact if it is of this family."""
        matrix = matrix / matrix[-1, -1]
        linear, shift = matrix[:-1, :-1], matrix[:-1, -1]
        if self.name in TURNING:
            scale = abs(np.linalg.det(linear)) ** (1 / self.axes)
            angles = np.degrees(_turn_of(linear / scale))
            scales = [scale] * (self.name == "similarity")
            return np.concatenate([angles, scales, [] if self.name == "rotation" else shift])
        target = np.zeros_like(self.coefficients(self.identity))
        for column, power in enumerate(self.powers):
            if power.sum() <= 1:
                target[:, column] = matrix[: len(target), power.argmax() if power.any() else -1]
        return np.tensordot(self.tangents(self.identity), target)

    def values(self, given: Values) -> Floats:
        """Read parameter values given in order, by name (the rest are the identity's), or as a matrix."""
        if given is None:
            return self.identity.copy()
        if isinstance(given, Mapping):
            if unknown := set(given) - set(self.names):
                raise ValueError(
                    f"{self.name} has no parameter {min(unknown)!r}: it has {', '.join(self.names)}"
                )
            given = [given.get(name, usual) for name, usual in zip(self.names, self.identity, strict=True)]
        values = np.atleast_1d(np.array(given, dtype=np.float64))
        if not np.isfinite(values).all():
            raise ValueError("the parameters must be finite")
        if values.shape in ((self.axes, self.axes + 1), (self.axes + 1, self.axes + 1)):
            return self._values_of(np.vstack([values, np.eye(self.axes + 1)[len(values) :]]))
        if values.shape != self.identity.shape:
            raise ValueError(f"give a matrix, or one value for each of {', '.join(self.names)}")
        return values

    def _values_of(self, matrix: Floats) -> Floats:
        if matrix[-1, -1] == 0 or np.linalg.det(matrix) == 0:
            raise ValueError("the matrix is singular")
        family = model_named("affine", self.axes) if self.name == "polynomial" else self
        if not np.allclose(family.matrix(family.values_near(matrix)), matrix / matrix[-1, -1], atol=1e-5):
            raise ValueError(f"the matrix is not a {self.name} transform")
        return self.values_near(matrix)


@lru_cache(maxsize=64)
def model_named(name: str, axes: int, degree: int | None = None) -> Model:
    if name not in TRANSFORMS:
        raise ValueError(f"unknown transform {name!r}: choose from {', '.join(TRANSFORMS)}")
    if name == "polynomial":
        return _polynomial(axes, DEFAULT_DEGREE if degree is None else degree)
    if degree is not None:
        raise ValueError(f"only a polynomial has a degree, and the transform is {name}")
    if name == "projective" and axes != 2:
        raise ValueError("the projective transform is for two dimensions only")
    return _turning(name, axes) if name in TURNING else _entries(name, axes)


def _linear_powers(axes: int) -> NDArray[np.int_]:
    return np.eye(axes + 1, axes, dtype=int)


def _length_unit(power: int) -> str:
    return {0: "", 1: "px"}.get(power, f"px^{power}")


def _free_entries(
    name: str, identity: Floats, powers: NDArray[np.int_], entries: dict[str, tuple[int, int]]
) -> Model:
    """Make the model whose parameters are some of the coefficients themselves."""
    rows, columns = np.array(list(entries.values())).T

    def coefficients(values: _Numbers) -> _Numbers:
        filled = np.zeros((*values.shape[:-1], 1, 1), values.dtype) + identity
        filled[..., rows, columns] = values
        return filled

    lengths = (rows < powers.shape[1]) - powers[columns].sum(axis=1)
    units = tuple(_length_unit(int(power)) for power in lengths)
    return Model(name, tuple(entries), units, identity[rows, columns], powers, coefficients)


def _entries(name: str, axes: int) -> Model:
    cells = list(itertools.product(range(axes + (name == "projective")), range(axes + 1)))
    entries = {
        "translation": {f"t{AXES[i]}": (i, axes) for i in range(axes)},
        "skew": {f"skew_{AXES[i]}{AXES[j]}": (i, j) for i, j in itertools.permutations(range(axes), 2)},
        "affine": {f"a{i + 1}{j + 1}" if j < axes else f"t{AXES[i]}": (i, j) for i, j in cells},
        "projective": {f"h{i + 1}{j + 1}": (i, j) for i, j in cells[:-1]},
    }[name]
    return _free_entries(name, np.eye(cells[-1][0] + 1, axes + 1), _linear_powers(axes), entries)


def _polynomial(axes: int, degree: int) -> Model:
    if not isinstance(degree, int | np.integer) or degree < 1:
        raise ValueError(f"the degree must be a whole number, 1 or more, not {degree!r}")
    if axes * math.comb(degree + axes, axes) > MOST_PARAMETERS:
        raise ValueError(f"a polynomial of degree {degree} has over {MOST_PARAMETERS} parameters")
    terms = [
        "".join(factors)
        for order in range(degree + 1)
        for factors in itertools.combinations_with_replacement(AXES[:axes], order)
    ]
    powers = np.array([[term.count(axis) for axis in AXES[:axes]] for term in terms])
    entries = {f"{AXES[i]}_{term or 1}": (i, j) for i in range(axes) for j, term in enumerate(terms)}
    return _free_entries("polynomial", np.eye(axes, len(terms), 1), powers, entries)


def _turning(name: str, axes: int) -> Model:
    angles = ["angle"] if axes == 2 else [f"angle_{axis}" for axis in AXES]
    scaled, shifted = name == "similarity", name != "rotation"
    units = dict.fromkeys(angles, "deg") | dict.fromkeys(["scale"] * scaled, "")
    units |= {f"t{axis}": "px" for axis in AXES[: axes * shifted]}

    def coefficients(values: _Numbers) -> _Numbers:
        matrix = np.zeros((*values.shape[:-1], axes, axes + 1), values.dtype)
        matrix[..., :axes] = _turn_by(values[..., : len(angles)] * (np.pi / 180))[..., :axes, :axes]
        if scaled:
            matrix *= values[..., len(angles), None, None]
        if shifted:
            matrix[..., axes] = values[..., -axes:]
        return matrix

    identity = np.array([float(parameter == "scale") for parameter in units])
    return Model(name, tuple(units), tuple(units.values()), identity, _linear_powers(axes), coefficients)


def _turn_by(radians: _Numbers) -> _Numbers:
    """Rodrigues' formula. In three dimensions the angles are a rotation vector, which has no gimbal lock."""
    cross = (radians @ _GENERATORS[-radians.shape[-1] :]).reshape(*radians.shape[:-1], 3, 3)
    half = np.sqrt((radians * radians).sum(axis=-1))[..., None, None] / 2
    sinc = np.sinc(half / np.pi)
    return np.asarray(np.eye(3) + sinc * np.cos(half) * cross + sinc**2 / 2 * cross @ cross)


def _turn_of(turn: Floats) -> Floats:
    if len(turn) == 2:
        return np.array([math.atan2(turn[1, 0], turn[0, 0])])
    axis = np.linalg.svd(turn - np.eye(3))[2][-1]
    sine = axis @ (turn - turn.T)[[2, 0, 1], [1, 2, 0]] / 2
    return np.asarray(axis * math.atan2(sine, (np.trace(turn) - 1) / 2))

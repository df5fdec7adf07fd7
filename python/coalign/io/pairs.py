"""The table of pairs that `batch`, `train` and `evaluate` read."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from coalign._types import FilePath, Floats, Matrix
from coalign.geometry import Prior
from coalign.io.tables import Row, Table, read_table
from coalign.scoring import Truth

_IMAGES = [(side, f"{side}_image", f"{side}_file", f"{side}_path") for side in ("moving", "fixed")]
_LANDMARKS = ("moving_x", "moving_y", "fixed_x", "fixed_y")
_BIGWARP = ("name", "active", *_LANDMARKS)


@dataclass(frozen=True, eq=False)
class Pair:
    """Two image files, and what the table knows of them."""

    moving: Path
    fixed: Path
    names: tuple[str, str]
    """The two files as the table writes them."""
    group: str = ""
    truth: Truth | None = None
    prior: Prior | None = None
    landmarks: Path | None = None

    @property
    def files(self) -> list[Path]:
        """Every file that the row names."""
        return [file for file in (self.moving, self.fixed, self.landmarks) if file is not None]


def matrix_columns(prefix: str) -> list[str]:
    """The names of a matrix's nine columns, row by row."""
    return [f"{prefix}{row}{column}" for row in "123" for column in "123"]


def read_matrix(row: Row, prefix: str) -> Matrix | None:
    """The matrix in these columns, if the row gives one; its third row is optional."""
    columns = matrix_columns(prefix)
    values = [row.number(column) for column in columns]
    if values == [None] * 9:
        return None
    count = 6 if values[6:] == [None] * 3 else 9
    matrix = np.eye(3)
    matrix.flat[:count] = np.array(values[:count], dtype=float)
    for index in np.flatnonzero(~np.isfinite(matrix)):
        row.required_number(columns[index])  # raises, and names the cell
    if np.linalg.det(matrix) == 0:
        raise ValueError(f"{row.where}: the matrix {columns[0]} to {columns[count - 1]} has no inverse")
    return matrix


def read_landmarks(path: FilePath) -> Floats:
    """Read rows of moving x, moving y, fixed x, fixed y; of BigWarp's, those that are set and active."""
    table = read_table(path, _LANDMARKS, headless=[_LANDMARKS, _BIGWARP])
    points = [
        [row.required_number(column) for column in _LANDMARKS]
        for row in table
        if row.text("active").lower() != "false" and np.inf not in map(row.number, _LANDMARKS)
    ]
    return np.array(points, dtype=np.float64).reshape(-1, 4)


def _truth(row: Row) -> Truth | None:
    tolerance = row.number("tolerance")
    if tolerance is not None and not 0 < tolerance < np.inf:
        raise ValueError(f"{row.where}: the tolerance must be a positive number of pixels, not {tolerance:g}")
    matrix = read_matrix(row, "a")
    if matrix is not None:
        return Truth(matrix, tolerance)
    if not row.text("landmarks"):
        return None
    landmarks = read_landmarks(row.path("landmarks"))
    try:
        return Truth.from_landmarks(landmarks, tolerance)
    except ValueError as error:
        raise ValueError(f"{row.path('landmarks')}: {error}") from None


def _prior(row: Row) -> Prior | None:
    matrix = read_matrix(row, "prior")
    if matrix is None:
        return None
    limits = {name: row.number(f"prior_{name}") for name in ("shift", "rotation", "scale")}
    try:
        return Prior(matrix, **{name: limit for name, limit in limits.items() if limit is not None})
    except ValueError as error:
        raise ValueError(f"{row.where}: {error}") from None


def read_pair_rows(path: FilePath) -> Table:
    """Read the table and leave its rows unchecked, for a job that goes on past a bad one."""
    table = read_table(path, _IMAGES)
    if not table.rows:
        raise ValueError(f"{path} lists no pairs")
    return table


def parse_pair(row: Row) -> Pair:
    """Check one row, and read any landmarks that it names."""
    names = row.text("moving"), row.text("fixed")
    landmarks = row.path("landmarks") if row.text("landmarks") else None
    return Pair(
        row.path("moving"), row.path("fixed"), names, row.text("group"), _truth(row), _prior(row), landmarks
    )


def read_pairs(path: FilePath, need_truth: bool = False) -> list[Pair]:
    """Read a table of pairs. With `need_truth`, each must have a matrix or landmarks."""
    pairs = []
    for row in read_pair_rows(path):
        pairs.append(parse_pair(row))
        if need_truth and pairs[-1].truth is None:
            raise ValueError(f"{row.where}: no truth; give the columns a11 to a23, or a file of landmarks")
    return pairs


def unrelated_path(pairs_path: FilePath) -> Path:
    """Where the pairs that should be refused are listed."""
    return Path(pairs_path).with_name("unrelated.csv")


def read_unrelated(pairs_path: FilePath) -> list[Pair]:
    """Read the pairs of different places that are listed beside a table, if any are."""
    path = unrelated_path(pairs_path)
    return [parse_pair(row) for row in read_table(path, _IMAGES)] if path.exists() else []

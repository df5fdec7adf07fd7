"""Reads graphs in the text format of the DIMACS challenges."""

import gzip
import re
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from coalign._types import FilePath

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MOST_VERTICES = 100_000_000

_LINES = {
    "p": r"[ \t]+[a-z]+[ \t]+(\d{1,18}[ \t]+\d{1,18})",
    "n": r"[ \t]+(\d{1,18}[ \t]+[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)",
    "e": r"[ \t]+(\d{1,18}[ \t]+\d{1,18})",
}
_FLAGS = re.ASCII | re.IGNORECASE | re.MULTILINE
_ANY_LINE = "|".join(["c.*", *(kind + fields for kind, fields in _LINES.items())])


def read_dimacs(path: FilePath) -> tuple["csr_array", NDArray[Any]]:
    """Read a graph from a DIMACS text file, gzipped if its name ends in ``.gz``.

    Parameters
    ----------
    path : str or path-like
        Lines ``p edge VERTICES EDGES``, ``n VERTEX WEIGHT``, ``e VERTEX VERTEX`` and ``c COMMENT``.

    Returns
    -------
    adjacency : scipy.sparse.csr_array of bool
        Symmetric. Row 0 is the file's vertex 1.
    weights : ndarray
        Integers unless the file has reals; 1 where it gives none.
    """
    opener = gzip.open if Path(path).suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            return _parse(file.read())
    except (ValueError, OverflowError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"{path}: {error}") from None


def _parse(text: str) -> tuple["csr_array", NDArray[Any]]:
    from scipy.sparse import csr_array

    if stray := re.search(rf"^(?![ \t]*+(?:{_ANY_LINE})?[ \t]*$).+", text, _FLAGS):
        number = text.count("\n", 0, stray.start()) + 1
        raise ValueError(f"line {number} is not a DIMACS c, p, n or e line: {stray[0][:40]!r}")
    header, weighted, joined = (
        " ".join(re.findall(rf"^[ \t]*{kind}{fields}", text, _FLAGS)) for kind, fields in _LINES.items()
    )
    if len(header.split()) != 2:
        raise ValueError("there must be one line 'p edge VERTICES EDGES'")
    size, promised = map(int, header.split())
    if size > MOST_VERTICES:
        raise ValueError(f"there are more than {MOST_VERTICES:,} vertices")
    ends = _rows(np.fromstring(joined, np.int64, sep=" "), size).reshape(-1, 2)
    # Some files list each edge in both directions and count it once.
    if len(ends) != promised and len(ends) != 2 * promised:
        raise ValueError(f"the p line promises {promised} edges, but there are {len(ends)}")
    both_ways = np.concatenate([ends, ends[:, ::-1]])
    adjacency = csr_array((np.ones(len(both_ways), bool), tuple(both_ways.T)), shape=(size, size))
    return adjacency, _weights(weighted, size)


def _weights(pairs: str, size: int) -> NDArray[Any]:
    fields = pairs.split()
    rows = _rows(np.array(fields[::2], np.int64), size)
    given = np.array(fields[1::2], np.float64 if re.search("[.eE]", pairs) else np.int64)
    weights = np.ones(size, given.dtype)
    weights[rows] = given
    if len(twice := rows[weights[rows] != given]):
        raise ValueError(f"vertex {twice[0] + 1} has two weights")
    return weights


def _rows(vertices: NDArray[np.int64], size: int) -> NDArray[np.int64]:
    if len(outside := vertices[(vertices < 1) | (vertices > size)]):
        raise ValueError(f"there is no vertex {outside[0]}: they count from 1 to {size}")
    return vertices - 1

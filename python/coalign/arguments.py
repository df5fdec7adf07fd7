"""Checks on what users pass, made before the work and before the core sees it."""

from collections.abc import Sequence
from numbers import Integral, Real
from pathlib import Path

from coalign._types import FilePath

TABLE_SUFFIXES = (".csv", ".txt")
"""Of the tables that are written."""

_LARGEST_INT = 2**31 - 1  # of the core


def whole_number(value: object, name: str, least: int = 1) -> int:
    """Give a count as an int, or raise ValueError."""
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, not {value!r}")
    return min(int(value), _LARGEST_INT)


def real_number(value: object, name: str) -> float:
    """Give one number as a float, or raise ValueError."""
    value = value.item() if getattr(value, "shape", None) == () else value  # type: ignore[attr-defined]
    if not isinstance(value, Real):
        raise ValueError(f"{name} must be one number, not {value!r}")
    return float(value)


def thread_count(threads: int | None) -> int:
    """Convert `threads=` for the core, to which 0 means all cores."""
    return 0 if threads is None else whole_number(threads, "threads")


def check_suffix(path: FilePath, suffixes: Sequence[str]) -> None:
    """Refuse an output that is named as another kind of file, which is often an input in the wrong place."""
    if Path(path).suffix.lower() not in suffixes:
        raise ValueError(f"cannot write {path}: the name must end in {' or '.join(suffixes)}")

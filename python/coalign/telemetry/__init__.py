"""An aircraft's positions and camera angles, from the files that it leaves."""

import os
from collections.abc import Iterable
from pathlib import Path

from coalign._types import FilePath
from coalign.io.frames import natural_order
from coalign.telemetry.record import Record, Telemetry

__all__ = ["Record", "Telemetry", "find_telemetry", "is_photo", "list_photos", "read_telemetry"]

_PHOTOS = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp", ".jp2", ".pgm", ".ppm")
_TABLES = (".csv", ".tsv", ".txt")
_LOGS = (".srt", ".gpx", ".csv")
_LARGEST_LOG = 2**30  # bytes


def read_telemetry(path: FilePath) -> Telemetry:
    """Read an aircraft's log.

    Parameters
    ----------
    path : path
        A DJI ``.srt`` file, a ``.gpx`` track, a ``.csv`` table, a photo, a folder of photos, or a video that
        carries MISB KLV or DJI subtitles.

    Returns
    -------
    sequence of Record
        Its ``skipped`` counts the records that were broken or blank.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    if not path.is_file() and not path.is_dir():
        raise FileNotFoundError(f"cannot read {path}: there is no such local file or folder")
    if path.is_dir() or suffix in _PHOTOS:
        from coalign.telemetry.photos import read_photo

        return Telemetry(map(read_photo, list_photos(path)))
    if suffix not in (*_LOGS, *_TABLES):
        from coalign.telemetry.embedded import read_embedded

        return read_embedded(path)
    if path.stat().st_size > _LARGEST_LOG:
        raise ValueError(f"{path} is over {_LARGEST_LOG >> 30} GB, too large for a log")
    from coalign.telemetry import gpx, srt, table

    return {".srt": srt.read_srt, ".gpx": gpx.read_gpx}.get(suffix, table.read_csv)(path)


def is_photo(path: Path) -> bool:
    """Tell a photo by its name."""
    return path.suffix.lower() in _PHOTOS


def list_photos(path: Path) -> list[Path]:
    """List a folder's photos by name, with 9 before 10; a file stands for itself."""
    if not path.is_dir():
        return [path]
    photos = [file for file in path.iterdir() if is_photo(file) and file.is_file() and file.name[0] != "."]
    return sorted(sorted(photos), key=natural_order)


def find_telemetry(source: Path) -> list[Path]:
    """List the logs that may belong to a video or a folder of photos, the likeliest first.

    They have its name and lie beside it, or are ``telemetry.*`` or the only GPX file inside the folder.
    """
    source = Path(os.path.abspath(source))  # noqa: PTH100 - a link keeps its own name
    found = _logs_named(source.name if source.is_dir() else source.stem, source.parent.iterdir())
    if source.is_dir():
        inside = list(source.iterdir())
        tracks = [file for file in inside if file.suffix.lower() == ".gpx"]
        found += _logs_named("telemetry", inside) + (tracks if len(tracks) == 1 else [])
    return found


def _logs_named(stem: str, files: Iterable[Path]) -> list[Path]:
    by_name = {file.name.lower(): file for file in files}
    return [by_name[name] for suffix in _LOGS if (name := stem.lower() + suffix) in by_name]

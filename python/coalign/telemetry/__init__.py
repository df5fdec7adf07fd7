"""An aircraft's positions and camera angles, from the files that it leaves."""

from pathlib import Path

from coalign._types import FilePath
from coalign.io.frames import natural_order
from coalign.telemetry.record import Record, Telemetry

__all__ = ["Record", "Telemetry", "is_photo", "list_photos", "read_telemetry"]

_PHOTOS = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp", ".jp2", ".pgm", ".ppm")
_TABLES = (".csv", ".tsv", ".txt")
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
    Telemetry
        A sequence of `Record`. Its ``skipped`` counts the records that were broken or blank.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    if not path.is_file() and not path.is_dir():
        raise FileNotFoundError(f"cannot read {path}: there is no such local file or folder")
    if path.is_dir() or suffix in _PHOTOS:
        from coalign.telemetry.photos import read_photo

        return Telemetry(map(read_photo, list_photos(path)))
    if suffix not in (".srt", ".gpx", *_TABLES):
        from coalign.telemetry.embedded import read_embedded

        try:
            return read_embedded(path)
        except ValueError as error:
            raise ValueError(f"{error} (a log that is not a video must end in .srt, .gpx or .csv)") from error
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

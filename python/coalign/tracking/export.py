"""A track as CSV, GeoJSON, GPX or a picture."""

import json
import os
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from coalign._types import FilePath, Floats
from coalign.arguments import check_suffix
from coalign.io.atomic import check_writable, protect_inputs, replacing, write_text
from coalign.io.pairs import matrix_columns
from coalign.io.tables import Cell, appending, write_table
from coalign.plots import FIGURE_SUFFIXES
from coalign.tracking.fix import Fix

HEADINGS = ("frame", "time", "latitude", "longitude", "error_m", "status", *matrix_columns("h"))
_CREATOR = "coalign"
_DECIMALS = 8  # of a degree: a millimetre
_SPACING = 0.45  # seconds between the frames of a video that are drawn


def save_track(fixes: Iterable[Fix], *paths: FilePath) -> None:
    """Write a track, as it comes, to one or more files. If it stops early, they keep what came before.

    Parameters
    ----------
    fixes : iterable of Fix
    *paths : path
        ``.csv`` gets a row for each frame. ``.geojson`` and ``.gpx`` get the track and the footprints, and
        ``.png``, ``.jpg``, ``.pdf`` and ``.svg`` a plot on the map; of a video, these show two frames
        a second.
    """
    if not paths or isinstance(fixes, str | os.PathLike):
        raise ValueError('give the fixes and then one or more files: save_track(fixes, "track.csv")')
    with writing_track(paths) as write:
        consume(fixes, write)


def is_saved_track(path: Path) -> bool:
    """Tell whether `save_track` wrote this CSV or GPX file."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = file.read(512)
    return tuple(re.findall(r"\w+", head.partition("\n")[0])[: len(HEADINGS)]) == HEADINGS or (
        f'creator="{_CREATOR}"' in head
    )


def consume(fixes: Iterable[Fix], take: Callable[[Fix], None]) -> None:
    """Take each fix. A Ctrl-C here is passed to the tracker, which then gives what it holds back."""
    try:
        for fix in fixes:
            take(fix)
    except KeyboardInterrupt as interrupt:
        if isinstance(fixes, Generator):
            for fix in chain([fixes.throw(interrupt)], fixes):
                take(fix)
        raise


@contextmanager
def writing_track(paths: Sequence[FilePath]) -> Iterator[Callable[[Fix], None]]:
    """Check the paths, and give a function that takes each fix. No file is touched before the first."""
    protect_inputs(paths, [])
    files = [Path(path) for path in paths]
    for file in files:
        check_suffix(file, (".csv", *_WRITERS))
        check_writable(file)
    whole = [file for file in files if file.suffix.lower() in _WRITERS]
    appenders: list[Callable[[Sequence[Cell]], None]] = []
    drawn: list[Fix] = []

    def write(fix: Fix) -> None:
        if not drawn:
            protect_inputs(files, fix.inputs)
            for table in set(files) - set(whole):
                write_table(table, HEADINGS, [])
                appenders.append(opened.enter_context(appending(table)))
        for append in appenders:
            append(row_of(fix))
        if not drawn or (whole and not _is_soon_after(fix, drawn[-1])):
            drawn.append(fix)

    with ExitStack() as opened:
        try:
            yield write
        finally:
            for file in whole if drawn else ():
                _WRITERS[file.suffix.lower()](drawn, file)


def row_of(fix: Fix) -> list[Cell]:
    """Give a fix's cells, under `HEADINGS`."""
    measures = ((fix.time, 6), (fix.latitude, _DECIMALS), (fix.longitude, _DECIMALS), (fix.error_m, 2))
    matrix = [None] * 9 if fix.matrix is None else [float(f"{value:.10g}") for value in fix.matrix.flat]
    return [fix.frame, *(value and round(value, digits) for value, digits in measures), fix.status, *matrix]


def _is_soon_after(fix: Fix, last: Fix) -> bool:
    if isinstance(fix.frame, str) or fix.status == "matched" or fix.time is None or last.time is None:
        return False
    return 0 <= fix.time - last.time < _SPACING


def _legs(fixes: Sequence[Fix]) -> list[list[Fix]]:
    """The runs of frames that are not lost."""
    legs: list[list[Fix]] = [[]]
    for fix in fixes:
        if fix.status == "lost":
            legs.append([])
        else:
            legs[-1].append(fix)
    return [leg for leg in legs if leg]


def _footprint(fix: Fix) -> Floats:
    """A closed anticlockwise ring of (longitude, latitude)."""
    ring = fix.to_latlon(fix.outline())[::-1, ::-1]
    return np.vstack([ring, ring[:1]]).round(_DECIMALS)


def _write_geojson(fixes: Sequence[Fix], path: Path) -> None:
    def feature(kind: str, coordinates: object, properties: object) -> dict[str, object]:
        return {
            "type": "Feature",
            "geometry": {"type": kind, "coordinates": coordinates},
            "properties": properties,
        }

    features = []
    for leg in _legs(fixes):
        rows = [dict(zip(HEADINGS[:6], row_of(fix), strict=False)) for fix in leg]
        line = [[row["longitude"], row["latitude"]] for row in rows]
        kind, coordinates = ("LineString", line) if len(line) > 1 else ("Point", line[0])
        features.append(feature(kind, coordinates, {"kind": "track"}))
        for fix, row in zip(leg, rows, strict=True):
            features.append(feature("Polygon", [_footprint(fix).tolist()], {"kind": "footprint", **row}))
    write_text(path, json.dumps({"type": "FeatureCollection", "features": features}, allow_nan=False) + "\n")


def _write_gpx(fixes: Sequence[Fix], path: Path) -> None:
    """Footprints are routes, so that a reader of tracks sees the flight alone."""
    add = ElementTree.SubElement

    def add_point(
        parent: ElementTree.Element, tag: str, longitude: object, latitude: object
    ) -> ElementTree.Element:
        return add(parent, tag, lat=f"{latitude:.{_DECIMALS}f}", lon=f"{longitude:.{_DECIMALS}f}")

    root = ElementTree.Element(
        "gpx", version="1.1", creator=_CREATOR, xmlns="http://www.topografix.com/GPX/1/1"
    )
    track = ElementTree.Element("trk")
    for leg in _legs(fixes):
        segment = add(track, "trkseg")
        for fix in leg:
            name = "".join(filter(str.isprintable, str(fix.frame)))
            point = add_point(segment, "trkpt", fix.longitude, fix.latitude)
            add(point, "name").text = name
            add(point, "desc").text = f"{fix.status}, within {fix.error_m:.1f} m"
            route = add(root, "rte")
            add(route, "name").text = f"footprint of {name}"
            for corner in _footprint(fix):
                add_point(route, "rtept", *corner)
    root.append(track)
    with replacing(path) as scratch:
        ElementTree.ElementTree(root).write(scratch, encoding="utf-8", xml_declaration=True)


def _write_plot(fixes: Sequence[Fix], path: Path) -> None:
    from coalign.plots.figures import save_figure
    from coalign.tracking.plots import plot_track

    save_figure(plot_track(fixes), path)


_WRITERS = {".geojson": _write_geojson, ".json": _write_geojson, ".gpx": _write_gpx}
_WRITERS |= dict.fromkeys(FIGURE_SUFFIXES, _write_plot)

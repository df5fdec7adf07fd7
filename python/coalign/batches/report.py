"""A batch as one HTML page that needs no other file and runs no script."""

import base64
import math
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Executor
from html import escape
from importlib.resources import files

import cv2
import numpy as np
from numpy.typing import NDArray

from coalign._types import FilePath, Matrix
from coalign.batches.outcomes import Outcome
from coalign.executors import completed
from coalign.geometry import invert, map_points
from coalign.io.atomic import replacing
from coalign.io.pairs import Pair
from coalign.plots.overlays import Overlay, Preview, filled

_WORST_FIRST = ("failed", "refused", "matched")
_MOST_PICTURED = 200  # of the refused pairs, and of the matched; each adds about 100 kB
_SIDE = 320  # pixels
_FOOTPRINT = (255, 210, 31)

_HEAD = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>coalign: {title}</title>
<style>{style}</style>
<h1>{title}</h1>
<p>The worst pairs come first. {note}</p>
{filters}
<main>
"""


def _figure(picture: NDArray[np.uint8], caption: str) -> str:
    jpeg = cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 75])[1]
    source = f"data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}"
    return f'<figure><img alt="{caption}" src="{source}"><figcaption>{caption}</figcaption></figure>'


def _pictures(job: tuple[int, Pair, Matrix]) -> str:
    _, pair, matrix = job
    moving, fixed = Preview.read(pair.moving, _SIDE), Preview.read(pair.fixed, _SIDE)
    footprint = map_points(matrix, moving.window.corners)
    overlay = Overlay.of(pair.moving, pair.fixed, matrix, footprint, _SIDE)
    outline = map_points(invert(fixed.to_image), footprint).clip(-1e6, 1e6).round().astype(np.int32)
    marked = filled(fixed.pixels)
    cv2.polylines(marked, [outline], True, _FOOTPRINT, 2, cv2.LINE_AA)
    figures = (
        _figure(filled(moving.pixels), "Moving"),
        _figure(marked, "Fixed, with the footprint"),
        _figure(filled(overlay.checkerboard()), "Checkerboard"),
        _figure(filled(overlay.blend()), "Moving magenta, fixed green"),
    )
    return f"<div>{''.join(figures)}</div>"


def _rank(outcome: Outcome) -> tuple[float, ...]:
    """Within a status: furthest from a known truth, then least sure, then least exact."""
    beyond = (outcome.true_error or 0) / (outcome.tolerance or math.inf)
    confidence = round(outcome.confidence or 0, 2)
    return _WORST_FIRST.index(outcome.status), -max(beyond, 1), confidence, -(outcome.error or 0)


def _article(outcome: Outcome, pictures: str) -> str:
    measures = (
        ("confidence {:.3f}", outcome.confidence),
        ("expected error {:.2f} px", outcome.error),
        ("{:.2f} px from the truth", outcome.true_error),
    )
    facts = [outcome.reason, *(form.format(value) for form, value in measures if value is not None)]
    facts += [
        outcome.group,
        "the pictures show the best guess" if outcome.guess is not None and pictures else "",
    ]
    return (
        f'<article class="{outcome.status}"><h2>{escape(outcome.moving)} \u2192 {escape(outcome.fixed)}</h2>'
        f"<p><b>{outcome.status}</b> {escape(' · '.join(filter(None, facts)))}</p>{pictures}</article>\n"
    )


def write_report(
    path: FilePath,
    title: str,
    entries: Sequence[Pair | Outcome],
    outcomes: Sequence[Outcome],
    executor: Executor | None,
    progress: bool,
) -> None:
    """List every pair, worst first, with pictures of the worst of each status."""
    order = sorted(range(len(outcomes)), key=lambda index: _rank(outcomes[index]))
    counts: Counter[str] = Counter()
    jobs = []
    for index in order:
        entry, outcome = entries[index], outcomes[index]
        matrix = outcome.guess if outcome.matrix is None else outcome.matrix
        counts[outcome.status] += 1
        if isinstance(entry, Pair) and matrix is not None and counts[outcome.status] <= _MOST_PICTURED:
            jobs.append((index, entry, matrix))
    pictures = {}
    for (index, _, _), future in completed(
        _pictures, jobs, executor=executor, label="report", progress=progress
    ):
        error = future.exception()
        pictures[index] = f"<p>No pictures: {escape(str(error))}</p>" if error else future.result()

    filters = "".join(
        f'<input type="checkbox" id="{status}" checked>'
        f'<label for="{status}">{counts[status]} {status}</label>'
        for status in _WORST_FIRST
    )
    limited = len(jobs) < counts["refused"] + counts["matched"]
    note = f"The first {_MOST_PICTURED} of each kind have pictures." if limited else ""
    style = files("coalign.batches").joinpath("report.css").read_text(encoding="utf-8")
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", errors="replace") as page:
        page.write(_HEAD.format(title=escape(title), style=style, note=note, filters=filters))
        page.writelines(_article(outcomes[index], pictures.get(index, "")) for index in order)
        page.write("</main>\n</html>\n")

"""Looking for a small piece of one image in every part of the other."""

from dataclasses import replace
from functools import partial
from threading import Lock

import numpy as np

from coalign.executors import completed, open_executor
from coalign.geometry import Prior, Window, invert, map_points
from coalign.io.grey import GreyReader
from coalign.large.views import LEAST_MATCHED_SIDE, Request, View, matched_shrinks
from coalign.pipeline import Alignment

_PIECE_SIDE = 160  # pixels as read
_TILE_PIECES = 7
"""The side of a tile, in sides of the piece."""
_MOST_TILES = 2000
_SCALES = (1.12, 2.0)
"""By how much the pixels may differ in size, in the first pass and in the second."""
_MOST_TILES_AT_ANY_SCALE = 16
_SURE = 0.9
_RIVAL = 100
"""A match elsewhere is a rival unless it is this many times as doubtful as the best."""

Found = tuple[Alignment, tuple[View, View]]


def scan(
    moving: GreyReader, fixed: GreyReader, overviews: tuple[View, View], request: Request
) -> Found | None:
    """Give the best match of a piece, and the views it was found on; None if there is nothing to match."""
    units = request.scale, 1.0
    small = int(overviews[0].window.area * units[0] ** 2 > overviews[1].window.area)
    readers = moving, fixed
    window = _piece_of(overviews[small])
    if window is None:
        return None
    cell = min(np.sqrt(window.area) / _PIECE_SIDE, min(window.width, window.height) / 48) * units[small]
    shrinks = matched_shrinks(cell, request.scale)
    piece = View.read(readers[small], window, shrinks[small])
    length = max(window.width, window.height) * units[small] / units[1 - small]
    tiles = _tiles(overviews[1 - small], length, shrinks[1 - small])
    if tiles is None:
        return None
    lock = Lock()

    def views_with(tile: Window) -> tuple[View, View]:
        with lock:
            part = View.read(readers[1 - small], tile, shrinks[1 - small])
        return (part, piece) if small else (piece, part)

    def match_in(search: Request, tile: Window) -> Alignment:
        return replace(search, thorough=False, threads=1).align_views(*views_with(tile))

    best = None
    for search in _passes(request, len(tiles)):
        with open_executor(workers=request.threads) as executor:
            jobs = completed(partial(match_in, search), tiles, executor=executor, label="tiles")
            # A ValueError says that the tile is blank.
            matches = [
                (job.result(), tile) for tile, job in jobs if not isinstance(job.exception(), ValueError)
            ]
        if matches:
            matches.sort(key=lambda match: (-match[0].confidence, match[1]))
            best = _judged([match for match, _ in matches], piece, small), views_with(matches[0][1])
            if best[0].ok:
                break
    return best


def _piece_of(overview: View) -> Window | None:
    """Take the whole of a compact image, and the liveliest part of a thin or a mostly blank one."""
    whole = overview.window
    if not overview.is_thin and not overview.is_sparse:
        return whole
    side = min(4 * min(whole.width, whole.height), 512)
    centres = overview.liveliest([whole], side)
    return whole.around(centres, side / 2) if centres else None


def _tiles(overview: View, length: float, shrink: int) -> list[Window] | None:
    """Cover what is not blank with tiles that overlap by `length`; None if they are too small or too many."""
    whole, step = overview.window, int((_TILE_PIECES - 1) * length)
    if length < LEAST_MATCHED_SIDE or whole.area * overview.lively_share > _MOST_TILES * step**2:
        return None
    tiles = (whole.around(cell.corners, length / 2) for cell in whole.tiles(step, step))
    return [
        tile for tile in tiles if min(tile[2:]) >= LEAST_MATCHED_SIDE * shrink and overview.shows_detail(tile)
    ]


def _passes(request: Request, tiles: int) -> list[Request]:
    if request.prior is not None:
        return [request]
    scales = _SCALES[: 1 if request.keeps_scale or tiles > _MOST_TILES_AT_ANY_SCALE else 2]
    return [replace(request, prior=Prior(np.eye(3), np.inf, 180, scale)) for scale in scales]


def _judged(matches: list[Alignment], piece: View, small: int) -> Alignment:
    """Judge the best match, given that every tile was a chance to be wrong."""

    def landing(match: Alignment) -> np.ndarray:
        return map_points(invert(match.matrix) if small else match.matrix, piece.window.corners)

    def discounted(match: Alignment) -> float:
        return match.confidence / (match.confidence + len(matches) * (1 - match.confidence))

    best = replace(matches[0], confidence=discounted(matches[0]))
    most_doubt = _RIVAL * max(1 - matches[0].confidence, 1e-5)
    sure = (match for match in matches if match.ok and discounted(match) >= _SURE)
    places = [landing(match) for match in sure if 1 - match.confidence <= most_doubt]
    if not (best.ok and places):
        reason = (
            "no part of the larger image matches the smaller beyond doubt; give a prior, or crop the larger"
        )
        return replace(best, ok=False, reason=reason)
    if np.ptp(places, axis=0).max() > 0.1 * np.ptp(places[0], axis=0).max():
        reason = "the match is ambiguous, as the smaller image fits in several places; give a prior"
        return replace(best, ok=False, confidence=min(best.confidence, 0.5), reason=reason)
    return best

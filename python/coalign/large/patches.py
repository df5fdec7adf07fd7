"""Sharpening a coarse answer on patches, ever finer and ever further from where it was found."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from coalign._core.parameters import jacobian, stepped
from coalign._types import Floats
from coalign.geometry import Prior, Window, invert, map_points, parameters_for, scale_at
from coalign.io.grey import GreyReader
from coalign.large.views import LEAST_MATCHED_SIDE, Request, View, matched_shrinks
from coalign.pipeline import Alignment

_PATCHES = 25
_FEWEST_PATCHES = 6
_PATCH_SIDE = 256  # pixels as read
_ONE_PATCH_SIDE = 1500
"""An overlap no larger than this is read whole."""
_STRIDE = 16
"""The most by which one round refines the pixels."""
_GROWTH = 6
"""The most by which one round widens the region."""
_REACHES = (16, 96)
"""How far a patch is sought, in pixels as read, beyond the doubt that the covariance gives."""
_OUTLIER = 4  # times the median residual


def sharpen(
    found: Alignment,
    moving: GreyReader,
    fixed: GreyReader,
    overview: View,
    seen: tuple[View, View],
    request: Request,
) -> Alignment:
    """Improve an answer that was found on the views `seen`; `overview` shows all of the moving image."""

    def overlap_with(source: Window, target: Window) -> Window:
        return source.covered_by(invert(found.matrix), target)

    region = overlap_with(seen[0].window, seen[1].window)
    overlap = overlap_with(overview.window, fixed.grid.window)
    scale = 1.0 if request.keeps_scale else scale_at(found.matrix, region.centre)
    cell, finest = max(seen[0].shrink * scale, seen[1].shrink), max(scale, 1)
    if max(overlap.width, overlap.height) * scale / finest <= _ONE_PATCH_SIDE:
        if cell < 1.5 * finest and overlap.area < 1.2 * region.area:
            return found
        whole = _match(found, moving, fixed, overlap, matched_shrinks(finest, scale), request)
        return found if whole is None else replace(whole, confidence=found.confidence)

    seen_misfit = found.misfit  # the views cover what lies between the patches
    local = replace(request, transform="affine") if request.transform == "projective" else request
    while True:
        wider = overlap.around(region.centre + _GROWTH * (region.corners - region.centre))
        if wider.area > 1.5 * region.area:
            cells = cell, cell
        elif cell > 1.5 * finest:
            cells = max(cell / _STRIDE, finest), max(cell / np.sqrt(_STRIDE), finest)
        else:
            return found
        # The second try is for sensors that agree only on coarser detail, and for a start that is far off.
        for finer, reach in zip(cells, _REACHES, strict=True):
            shrinks = matched_shrinks(finer, scale)
            patches = _patches(overview, wider, shrinks[0])
            matches = _match_patches(
                partial(_match, found, moving, fixed, shrinks=shrinks, request=local, reach=reach), patches
            )
            better = _fit(found, matches, wider, finer, seen_misfit) if matches else None
            # The misfit is the scene's, so finding more of it does not make a fit worse.
            bar = max(_error_over(found, wider), cell / 2)
            if better is not None and better.error < np.hypot(bar, better.misfit):
                break
        else:
            return replace(found, error=max(found.error, _error_over(found, overlap)))
        found, region, cell = better, wider, finer
        overlap = overlap_with(overview.window, fixed.grid.window)


def _patches(overview: View, region: Window, shrink: int) -> list[Window]:
    """Spread patches over a region, each where its cell has the most detail."""
    columns = int(np.clip(round(np.sqrt(_PATCHES * region.width / max(region.height, 1))), 1, _PATCHES))
    size = (max(-(-region.width // columns), 1), max(-(-region.height // (_PATCHES // columns)), 1))
    side = min(_PATCH_SIDE * shrink, max(size))
    centres = overview.liveliest(list(region.tiles(*size)), side)
    return [region.around([centre], side / 2) for centre in centres]


def _match_patches(
    match: Callable[[Window], Alignment | None], patches: list[Window]
) -> list[tuple[Window, Alignment]]:
    """Match every patch, or give none as soon as too few can match."""
    needed = max(_FEWEST_PATCHES, len(patches) / 3)
    matches = []
    for done, patch in enumerate(patches, 1):
        if (found := match(patch)) is not None:
            matches.append((patch, found))
        if len(matches) + len(patches) - done < needed:
            return []
    return matches


def _match(
    found: Alignment,
    moving: GreyReader,
    fixed: GreyReader,
    patch: Window,
    shrinks: tuple[int, int],
    request: Request,
    reach: int = _REACHES[0],
) -> Alignment | None:
    """Align one window of the moving image, near where `found` puts it."""
    doubt = np.sqrt(np.trace(found.covariance_at(patch.centre)))
    slack = min(4 * doubt + reach * shrinks[1], _PATCH_SIDE * shrinks[1])
    target = fixed.grid.window.covered_by(found.matrix, patch, slack)
    if min(patch[2:]) < LEAST_MATCHED_SIDE * shrinks[0] or min(target[2:]) < LEAST_MATCHED_SIDE * shrinks[1]:
        return None
    views = View.read(moving, patch, shrinks[0]), View.read(fixed, target, shrinks[1])
    prior = Prior(found.matrix, slack, rotation=2, scale=1.03)
    near = replace(request, prior=prior, prior_centre=patch.centre, mirror=False, thorough=False)
    try:
        match = near.align_views(*views)
    except ValueError:  # the patch is flat, or has no data
        return None
    return match if match.ok else None


def _fit(
    start: Alignment,
    matches: list[tuple[Window, Alignment]],
    region: Window,
    cell: float,
    least_misfit: float,
) -> Alignment:
    """Fit the family to the patches."""
    # Four points a patch carry its turn and scale, which a single row of patches needs.
    points = np.array([(patch.centre + patch.corners) / 2 for patch, _ in matches])
    targets = np.array([map_points(match.matrix, at) for at, (_, match) in zip(points, matches, strict=True)])
    noise = np.array([match.covariance_at(at) for at, (_, match) in zip(points, matches, strict=True)])
    declared = np.trace(noise, axis1=2, axis2=3).mean(axis=1)
    own_variance = np.median(declared) / 2
    matrix, excess = start.matrix, cell**2
    kept = np.ones(len(matches), bool)
    for _ in range(6):
        slopes = jacobian(matrix, start.transform, points[kept].reshape(-1, 2))
        # The four points of a patch are one measurement, so each has a quarter of its weight.
        spreads = 4 * (noise[kept] + (excess + own_variance / 4 + 1e-8) * np.eye(2))
        whitening = np.linalg.inv(np.linalg.cholesky(spreads))
        whitened = (whitening @ slopes.reshape(-1, 4, 2, slopes.shape[1])).reshape(slopes.shape)
        misses = whitening @ (targets - map_points(matrix, points))[kept, ..., None]
        solver = parameters_for(np.eye(len(whitened)), whitened)
        matrix = stepped(matrix, start.transform, solver @ misses.ravel())
        squares = ((targets - map_points(matrix, points)) ** 2).sum(axis=2).mean(axis=1)
        kept = squares <= _OUTLIER**2 * np.median(squares)
        excess = max(squares[kept].mean() / 2 - own_variance, 0)
    shifts = parameters_for(np.tile(np.eye(2), (len(slopes) // 2, 1)), slopes)
    misfit, shared = _unaveraged(squares, declared, np.square([match.misfit for _, match in matches]), kept)
    misfit = max(misfit, least_misfit**2)
    covariance: Floats = solver @ solver.T + (misfit + shared) / 2 * shifts @ shifts.T
    fitted = replace(start, matrix=matrix, covariance=covariance, misfit=float(np.sqrt(misfit)))
    return replace(fitted, error=_error_over(fitted, region))


def _unaveraged(missed: Floats, declared: Floats, bent: Floats, kept: np.ndarray) -> tuple[float, float]:
    """Give the misfit, and the error that all patches share: more patches reduce neither.

    All are squared distances. Each patch has `missed` the fit, and `declared` an error, of which `bent` is
    the misfit within it.
    """
    noise = np.maximum(declared - bent, 0)
    # What patches declare and do not show among themselves, such as an offset between sensors, is shared.
    surplus = missed[kept].mean() - np.median(noise[kept])
    misfit = bent[kept].mean() + max(surplus, 0)
    if len(strays := (missed - noise)[~kept]) > 1:  # one may be a false match; several are a part that moved
        misfit += max(np.median(strays), 0) * len(strays) / len(missed)
    return float(misfit), float(max(-surplus, 0))


def _error_over(found: Alignment, region: Window) -> float:
    return float(np.sqrt(np.trace(found.covariance_at(region.lattice(5)), axis1=1, axis2=2).mean()))

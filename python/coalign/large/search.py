"""Choosing what the core sees of two images."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from coalign.geometry import Window, invert
from coalign.io.grey import GreyReader
from coalign.large.views import Request, View
from coalign.pipeline import Alignment

_WHOLE_AREA = 2600**2
_WHOLE_SIDE = 4096
"""An image within this area and this side goes to the core as it is."""
_OVERVIEW_SIDE = 1500
_LEAST_SIDE = 16
_UNLIKE = 3
"""From this ratio of sides, the smaller image may be a part of the larger that only a scan finds."""
_LOST = 10
"""From this ratio on, at a known scale, only a scan is tried, as it bounds the memory."""


def search(moving: GreyReader, fixed: GreyReader, request: Request) -> Alignment:
    """Align two images of any size; a refusal comes with the best guess."""
    wholes = moving.grid.window, fixed.grid.window
    views = seen = _overviews(moving, fixed, _within_reach(*wholes, request), request)
    found = _align_overviews(views, wholes, request)
    if found is None or (not found.ok and _needs_scan(*views, request)):
        from coalign.large.scan import scan

        scanned = scan(moving, fixed, views, request)
        if scanned is not None and (
            found is None or scanned[0].ok or scanned[0].confidence > found.confidence
        ):
            found, seen = scanned
    if found is None:
        raise ValueError(_why_unsearchable(*views, request))
    if not found.ok or (seen is views and all(view.shrink == 1 for view in views)):
        return found
    from coalign.large.patches import sharpen

    return sharpen(found, moving, fixed, views[0], seen, request)


def _align_overviews(
    views: tuple[View, View], wholes: tuple[Window, Window], request: Request
) -> Alignment | None:
    """Align the views, unless one has been reduced to nothing or is lost in the other."""
    if (request.prior is not None or request.keeps_scale) and _size_ratio(*views, request) > _LOST:
        return None
    intact = [view.shrink == 1 and view.window == whole for view, whole in zip(views, wholes, strict=True)]
    if all(intact):
        return request.align(views[0].pixels, views[1].pixels, request.prior)
    thin = any(
        not kept and min(view.pixels.shape) < _LEAST_SIDE for view, kept in zip(views, intact, strict=True)
    )
    return None if thin or any(view.is_sparse for view in views) else request.align_views(*views)


def _why_unsearchable(moving: View, fixed: View, request: Request) -> str:
    for role, view in (("moving", moving), ("fixed", fixed)):
        if view.lively_share == 0:
            return f"the {role} image is flat, or has no data"
    sizes = [f"{view.window.width} x {view.window.height}" for view in (moving, fixed)]
    return (
        f"a moving image of {sizes[0]} pixels and a fixed image of {sizes[1]} are too thin or too unlike in "
        f"size to be searched at a scale of {request.scale:.3g}: crop the larger, or give a narrower prior"
    )


def _within_reach(moving: Window, fixed: Window, request: Request) -> tuple[Window, Window]:
    """Give the parts of the two images that the prior lets overlap, where that leaves out much."""
    prior = request.prior
    if prior is None or not np.isfinite(prior.shift):
        return moving, fixed
    slack = request.slack_at(moving.corners)
    source = _footprint(invert(prior.matrix), fixed, moving, slack * prior.scale / request.scale)
    return source, _footprint(prior.matrix, source, fixed, request.slack_at(source.corners))


def _footprint(matrix: np.ndarray, source: Window, target: Window, margin: float) -> Window:
    part = target.covered_by(matrix, source, margin)
    return part if min(part.width, part.height) >= _LEAST_SIDE and part.area < target.area / 2 else target


def _overviews(
    moving: GreyReader, fixed: GreyReader, windows: tuple[Window, Window], request: Request
) -> tuple[View, View]:
    """Read both windows, reduced if they are large, and again more closely while most of one is blank."""
    shrinks = [_shrink_for(window) for window in windows]
    if request.keeps_scale:
        shrinks = [max(shrinks)] * 2
    shrinks = [
        min(shrink, window.width, window.height) for shrink, window in zip(shrinks, windows, strict=True)
    ]
    if shrinks == [1, 1]:
        return View.read(moving, windows[0], 1), View.read(fixed, windows[1], 1)
    if request.threads == 1:
        first, second = map(View.read, (moving, fixed), windows, shrinks)
    else:
        with ThreadPoolExecutor(1) as helper:
            reading = helper.submit(View.read, fixed, windows[1], shrinks[1])
            try:
                first, second = View.read(moving, windows[0], shrinks[0]), reading.result()
            except BaseException:
                fixed.cancel()
                raise
    contents = first.content(), second.content()
    if any(
        view.shrink > 1 and part.area < view.window.area / 4
        for view, part in zip((first, second), contents, strict=True)
    ):
        return _overviews(moving, fixed, contents, request)
    return first, second


def _shrink_for(window: Window) -> int:
    longest = max(window.width, window.height)
    if window.area <= _WHOLE_AREA and longest <= _WHOLE_SIDE:
        return 1
    return int(2 ** np.ceil(np.log2(max(np.sqrt(window.area) / _OVERVIEW_SIDE, longest / _WHOLE_SIDE))))


def _size_ratio(moving: View, fixed: View, request: Request) -> float:
    """Give the larger footprint's side over the smaller's, at the expected scale."""
    ratio = float(np.sqrt(moving.window.area / fixed.window.area)) * request.scale
    return max(ratio, 1 / ratio)


def _needs_scan(moving: View, fixed: View, request: Request) -> bool:
    """Tell whether the two views may have hidden a match that a closer look at a part would find."""
    reduced = max(moving.shrink, fixed.shrink) > 1
    if _size_ratio(moving, fixed, request) >= _UNLIKE:
        return reduced or request.prior is None
    return reduced and (moving.is_thin or fixed.is_thin)

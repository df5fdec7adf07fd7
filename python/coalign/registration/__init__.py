"""Registering two images, from wherever they are stored."""

from dataclasses import replace

import numpy as np

from coalign._core.pipeline import DEFAULT_TRANSFORM
from coalign._core.refine import parameter_names
from coalign._types import ImageSource, TransformName
from coalign.ensemble import AnyEnsemble, as_ensemble
from coalign.estimates import carried
from coalign.geometry import Prior, check_prior, invert
from coalign.io.grey import GreyReader
from coalign.io.images import AnyImage, as_image, open_grey
from coalign.large.search import search
from coalign.large.views import Request
from coalign.pipeline import Alignment
from coalign.registration.hints import Hint, hints, unused_georeferencing
from coalign.result import Result

_WIDEST_SCALE = 1e6


def register(
    moving: AnyImage,
    fixed: AnyImage,
    *,
    transform: TransformName = DEFAULT_TRANSFORM,
    prior: Prior | None = None,
    moving_mask: ImageSource | None = None,
    fixed_mask: ImageSource | None = None,
    ensemble: AnyEnsemble = None,
    mirror: bool = False,
    threads: int | None = None,
    check: bool = True,
) -> Result:
    """Find where `moving` lies on `fixed`, at any rotation, scale and shift.

    Parameters
    ----------
    moving, fixed : path, array_like or Image
        Grey or with channels, of any real type. NaN, masked values, alpha 0 and a file's no-data value
        are left out.
    transform : {"translation", "rigid", "similarity", "affine", "projective"}
    prior : Prior, optional
        A guess, and how far off it may be. Without one, georeferencing or recorded pixel sizes are tried
        first, and then everything.
    moving_mask, fixed_mask : path or array_like, optional
        True or non-zero where the image is to be used.
    ensemble : Ensemble or path, optional
        A trained ensemble, in place of the one that comes with coalign.
    mirror : bool
        Search mirror images too.
    threads : int, optional
        By default, one for each core. The answer does not depend on it.
    check : bool
        If false, return the best guess with ``ok == False`` in place of raising `NoMatch`.

    Raises
    ------
    NoMatch
        If no answer can be trusted.
    ValueError, OSError
        If an image cannot be read, or is empty, flat or wholly masked.
    """
    parameter_names(str(transform))  # rejects an unknown name before anything is read
    check_prior(prior)
    ensemble = as_ensemble(ensemble)
    images = as_image(moving, moving_mask), as_image(fixed, fixed_mask)
    with (
        open_grey(images[0], "the moving image") as source,
        open_grey(images[1], "the fixed image") as target,
    ):
        request = Request(transform, prior, source.grid.window.centre, ensemble, mirror, threads)
        if not 1 / _WIDEST_SCALE < request.scale < _WIDEST_SCALE:
            raise ValueError(f"the prior has a scale of {request.scale:g} at the moving image's centre")
        found = _follow_hints(source, target, request) if prior is None else search(source, target, request)
    if not found.ok and prior is None and (remark := unused_georeferencing(source.grid, target.grid)):
        found = replace(found, reason=f"{found.reason}; {remark}")
    result = Result(
        **vars(found), moving_grid=source.grid, fixed_grid=target.grid, moving=images[0], fixed=images[1]
    )
    return result.checked() if check else result


def _follow_hints(moving: GreyReader, fixed: GreyReader, request: Request) -> Alignment:
    *informed, blind = hints(moving.grid, fixed.grid, request.transform)
    for hint in informed:
        try:
            found = _follow(hint, moving, fixed, request)
        except (
            ValueError
        ):  # the part that the hint points to is blank; the blind search names any other fault
            continue
        if found.ok:
            return found
    return _follow(blind, moving, fixed, request)


def _follow(hint: Hint, moving: GreyReader, fixed: GreyReader, request: Request) -> Alignment:
    if hint.moving_stretch is None and hint.fixed_stretch is None:
        return search(moving, fixed, replace(request, prior=hint.prior))
    from coalign.registration.stretched import stretched

    stretches = hint.moving_stretch, hint.fixed_stretch
    moving, fixed = (
        reader if stretch is None else stretched(reader, stretch)
        for reader, stretch in zip((moving, fixed), stretches, strict=True)
    )
    found = search(moving, fixed, replace(request, prior=hint.prior, prior_centre=moving.grid.window.centre))
    to_moving, to_fixed = (np.eye(3) if stretch is None else invert(stretch) for stretch in stretches)
    family: TransformName = "projective" if request.transform == "projective" else "affine"
    return carried(found, moving.grid.window, to_moving, to_fixed, family)

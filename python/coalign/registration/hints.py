"""What georeferencing and recorded pixel sizes suggest about a pair."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from coalign._types import Floats, Matrix, TransformName
from coalign.geometry import Prior, as_matrix, fit_affine, invert, scale_at
from coalign.io.georeference import Georeference
from coalign.io.grid import Grid

_PLACE_SLACK = 0.15
"""How far off georeferencing is first taken to be, as a share of the overlap's side."""
_SIZE_SLACK = 1.15
_SQUARE_ENOUGH = 1.02
_LATTICE = 9
_UNSCALED = ("translation", "rigid")


@dataclass(frozen=True, eq=False)
class Hint:
    """A way to search: the maps through which to see the images, if any, and a prior between what is seen."""

    prior: Prior | None
    moving_stretch: Matrix | None = None
    fixed_stretch: Matrix | None = None


def hints(moving: Grid, fixed: Grid, transform: TransformName) -> Iterator[Hint]:
    """Yield the narrowest search first. Metadata may be wrong, so the last assumes nothing."""
    if (claim := _claimed_matrix(moving, fixed)) is not None:
        yield from _by_georeferencing(claim, moving, fixed, transform)
    elif moving.pixel_size or fixed.pixel_size:
        yield from _by_pixel_size(moving, fixed, transform)
    yield Hint(None)


def unused_georeferencing(moving: Grid, fixed: Grid) -> str | None:
    """Say why the two images' georeferencing cannot be compared, if that is so."""
    if (
        moving.georeference
        and fixed.georeference
        and (not moving.georeference.crs) != (not fixed.georeference.crs)
    ):
        lacking = "fixed" if moving.georeference.crs else "moving"
        return f"the {lacking} image names no coordinate system (CRS), so georeferencing was not used"
    return None


def _by_georeferencing(claim: Matrix, moving: Grid, fixed: Grid, transform: TransformName) -> Iterator[Hint]:
    overlap_side = np.sqrt(fixed.window.covered_by(claim, moving.window).area)
    moving_stretch = fixed_stretch = None
    if not _belongs(claim, transform, moving):
        # The family is meant on the map, so the finer image is seen along the axes of the other's grid.
        linear, scale = claim[:2, :2], scale_at(claim, moving.window.centre)
        kept_scale = 1 if transform in _UNSCALED else scale
        if scale <= 1:
            moving_stretch = _stretch(linear / kept_scale, moving)
            claim = claim @ invert(moving_stretch)
        else:
            fixed_stretch = _stretch(invert(linear) * kept_scale, fixed)
            claim = fixed_stretch @ claim
            overlap_side *= kept_scale / scale
    if overlap_side:
        near = Prior(claim, shift=max(_PLACE_SLACK * overlap_side, Prior(claim).shift))
        yield Hint(near, moving_stretch, fixed_stretch)
    yield Hint(Prior(claim, shift=np.inf), moving_stretch, fixed_stretch)


def _by_pixel_size(moving: Grid, fixed: Grid, transform: TransformName) -> Iterator[Hint]:
    sizes = [np.array(grid.pixel_size or (1.0, 1.0)) for grid in (moving, fixed)]
    units = [size.min() for size in sizes]
    comparable = moving.pixel_size is not None and fixed.pixel_size is not None
    if comparable and transform in _UNSCALED:
        units = [max(units)] * 2
    slack = _SQUARE_ENOUGH if transform in ("affine", "projective") else 1 + 1e-6
    stretches = [
        _stretch(np.diag(size / unit), grid) if np.maximum(size / unit, unit / size).max() > slack else None
        for size, unit, grid in zip(sizes, units, (moving, fixed), strict=True)
    ]
    scale = units[0] / units[1]
    if comparable and not 0.5 < scale < 2:
        yield Hint(Prior(np.diag([scale, scale, 1]), np.inf, 180, _SIZE_SLACK), *stretches)
    if any(stretch is not None for stretch in stretches):
        yield Hint(None, *stretches)


def _stretch(linear: Floats, grid: Grid) -> Matrix:
    """Add to a linear map the shift that keeps the whole image in view."""
    corner = (grid.window.corners @ linear.T).min(axis=0)
    return as_matrix(np.column_stack([linear, -0.5 - corner]))


def _belongs(matrix: Matrix, transform: TransformName, grid: Grid) -> bool:
    """Tell whether the family holds this affine matrix, to within a hundredth of a pixel over the image."""
    if transform in ("affine", "projective"):
        return True
    left, stretches, right = np.linalg.svd(matrix[:2, :2])
    nearest = {"translation": np.eye(2), "rigid": left @ right, "similarity": stretches.mean() * left @ right}
    return bool(abs(nearest[transform] - matrix[:2, :2]).max() * max(grid.shape) < 0.01)


def _claimed_matrix(moving: Grid, fixed: Grid) -> Matrix | None:
    """Give the affine matrix that georeferencing claims, fitted where the images overlap."""
    source, target = moving.georeference, fixed.georeference
    if source is None or target is None or unused_georeferencing(moving, fixed):
        return None
    # Sampling both images finds the overlap, however small one is beside the other.
    forward, backward = _matches(moving, source, target), _matches(fixed, target, source)[:, ::-1]
    matches = np.concatenate([forward, backward])
    shared = matches[moving.window.holds(matches[:, 0]) & fixed.window.holds(matches[:, 1])]
    for fitted in (shared, forward, backward):
        design = np.column_stack([fitted[:, 0], np.ones(len(fitted))])
        if len(fitted) >= _LATTICE and np.linalg.matrix_rank(design, tol=1) == 3:
            matrix = fit_affine(fitted[:, 0], fitted[:, 1])
            return matrix if 1e-4 < scale_at(matrix, np.zeros(2)) < 1e4 else None
    return None


def _matches(grid: Grid, source: Georeference, target: Georeference) -> Floats:
    """Pair points of one image with the pixels that the other gives the same places; shape (n, 2, 2)."""
    points = grid.window.lattice(_LATTICE)
    try:
        matches = np.stack([points, target.to_pixels(source.to_map(points, target.crs), target.crs)], axis=1)
    except ValueError:  # the image reaches beyond where the other's coordinate system is defined
        return np.empty((0, 2, 2))
    return matches[np.isfinite(matches).all(axis=(1, 2))]

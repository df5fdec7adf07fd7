"""Bounds from the pixels themselves (§2.2 of the paper), and jointly with an intensity filter (§2.3)."""

import itertools

import numpy as np
from numpy.typing import ArrayLike

from coalign._core.pipeline import DEFAULT_TRANSFORM
from coalign._types import Floats, ImageSource
from coalign.bounds.bound import Bound
from coalign.bounds.checks import DEFAULT_SIGMA
from coalign.bounds.models import MOST_PARAMETERS, Values
from coalign.bounds.scene import Scene
from coalign.bounds.view import View
from coalign.io.images import AnyImage

_BOX_SIDE = {2: 160, 3: 32}  # Small enough for the cache.


def from_image(
    image: AnyImage,
    transform: str = DEFAULT_TRANSFORM,
    sigma: float = DEFAULT_SIGMA,
    known: bool = True,
    *,
    parameters: Values = None,
    degree: int | None = None,
    mask: ImageSource | None = None,
    spacing: ArrayLike | None = None,
    moving_shape: tuple[int, ...] | None = None,
    intensity_filter: ArrayLike | None = None,
) -> Bound:
    """Bound the accuracy of registering a noisy, transformed copy of an image to that image.

    Parameters
    ----------
    image : path or array_like
        The scene, as the fixed image shows it: [y, x] or [z, y, x]. Its own noise counts as detail, so give
        the cleanest copy there is. A first or last axis of up to 4 entries is taken for colour.
    transform : str
        translation, rotation, skew, rigid, similarity, affine, projective (2-D only) or polynomial.
    sigma : float
        The standard deviation of the noise, in the image's own units.
    known : bool
        Whether the fixed image is free of noise. If not, it is as noisy as the moving one.
    parameters : mapping or array_like, optional
        Where to evaluate the bound: values by name, values in order, or a matrix. By default, the identity.
    degree : int, optional
        Of a polynomial; 2 by default.
    mask : path or array_like, optional
        Non-zero where the image is to be used.
    spacing : float or array_like, optional
        The size of a pixel along (x, y) or (x, y, z), which becomes the unit of all coordinates. By default
        1, or a NIfTI volume's own in millimetres.
    moving_shape : tuple of int, optional
        Of the moving image, if it differs. Only the overlap counts.
    intensity_filter : array_like, optional
        A kernel with odd sides by which the moving image is convolved; one row of taps serves every axis.
        All its taps are estimated too, and follow the geometric parameters under names such as ``h[-1,0]``,
        by their (x, y) offsets.

    Examples
    --------
    >>> stripes = np.tile(np.sin(np.arange(64) / 2), (64, 1))
    >>> from_image(stripes, "translation").undetermined
    ('ty',)
    """
    view = View.of(Scene(image, mask, spacing), transform, degree, parameters, moving_shape, sigma, known)
    kernel = None if intensity_filter is None else _as_kernel(intensity_filter, len(view.shape))
    side = _BOX_SIDE[len(view.shape)]
    boxes = (
        (np.array(low), np.minimum(np.add(low, side), view.shape))
        for low in itertools.product(*(range(0, size, side) for size in view.shape))
    )
    taps = {} if kernel is None else _named_taps(kernel)
    return Bound(view.information(boxes, kernel), taps, view.lattice)


def _as_kernel(taps: ArrayLike, axes: int) -> Floats:
    kernel = np.asarray(taps, dtype=np.float64)
    if kernel.size ** (axes if kernel.ndim == 1 else 1) > MOST_PARAMETERS:
        raise ValueError(f"the intensity filter has over {MOST_PARAMETERS} taps")
    if kernel.ndim == 1:
        kernel = np.prod(np.meshgrid(*[kernel] * axes), axis=0)
    if kernel.ndim != axes or not all(side % 2 for side in kernel.shape) or not np.isfinite(kernel).all():
        raise ValueError(
            f"the intensity filter must be finite, with {axes} axes of odd length, not {kernel.shape}"
        )
    return kernel


def _named_taps(kernel: Floats) -> dict[str, float]:
    offsets = np.indices(kernel.shape).reshape(kernel.ndim, -1).T - np.array(kernel.shape) // 2
    names = (f"h[{','.join(map(str, offset[::-1]))}]" for offset in offsets)
    return dict(zip(names, kernel.ravel().tolist(), strict=True))

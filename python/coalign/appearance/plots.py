"""The paper's figures."""

from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from coalign._core import appearance as core
from coalign._types import FilePath, Floats, Grey, Matrix
from coalign.appearance.masks import Mask
from coalign.geometry import invert, map_points
from coalign.io.images import AnyImage
from coalign.plots.figures import finished, new_figure
from coalign.plots.overlays import Preview
from coalign.plots.panels import PANEL_PIXELS, add_panels, show

if TYPE_CHECKING:
    from coalign.appearance.location import Location

_INFORMATION_BINS = 32
_IDENTITY = np.eye(3)


def plot_location(
    image: AnyImage, prototype: AnyImage, location: "Location", path: FilePath | None
) -> Figure:
    """Figures 4 and 7: the outline on the prototype, on the image, and on the image once aligned."""
    figure, panels = _panels("Prototype", "Image, with the prototype's outline", "Image, aligned")
    figure.suptitle(f"Confidence {location.confidence:.2f}" if location.ok else location.reason.capitalize())
    moving, fixed = Preview.read(image, PANEL_PIXELS), Preview.read(prototype, PANEL_PIXELS)
    previews = fixed, moving, moving.laid_on(fixed, location.matrix)
    for axes, preview in zip(panels, previews, strict=True):
        show(axes, preview)
        _outline(axes, location.prototype_mask, location.matrix if preview is moving else _IDENTITY)
    return finished(figure, path)


def plot_model(model: core.Model, prototype: Grey, mask: Mask, path: FilePath | None) -> Figure:
    """Figures 1 and 2."""
    families, neighbours = model.families(), model.neighbours()
    figure, panels = _panels(
        "Prototype",
        f"Interaction energies of {len(families):,} families",
        f"The {len(neighbours)} characteristic neighbours",
        "Pixel-wise energy",
    )
    show(panels[0], Preview.read(prototype, PANEL_PIXELS))
    _outline(panels[0], mask)
    reach = int(families[:, :2].max())
    extent = (-reach - 0.5, reach + 0.5, reach + 0.5, -reach - 0.5)
    # Energies fall steeply with the offset; on a linear scale only the nearest would show.
    drawn = panels[1].imshow(
        np.ma.masked_less_equal(_by_offset(families, reach), 0), extent=extent, norm="log"
    )
    drawn.set_clim(families[:, 2].max() / 1000, families[:, 2].max())
    figure.colorbar(drawn, shrink=0.7)
    panels[2].imshow(_by_offset(neighbours, reach) > 0, extent=extent, cmap="gray")
    figure.colorbar(panels[3].imshow(model.pixel_energies()), shrink=0.7)
    return finished(figure, path)


def plot_search(model: core.Model, prototype: Grey, mask: Mask, image: Grey, path: FilePath | None) -> Figure:
    """Figures 3 and 6."""
    figure, panels = _panels(
        "Energy of each translation", "Start (blue) and end of the search", "Along the search"
    )
    energies, step = model.translation_map(image, 0)
    bottom, right = (np.array(energies.shape) - 0.5) * step
    figure.colorbar(panels[0].imshow(energies, extent=(-step / 2, right, bottom, -step / 2)), shrink=0.7)

    matrices = model.search_path(image)
    show(panels[1], Preview.read(image, PANEL_PIXELS))
    _outline(panels[1], mask, matrices[0], "deepskyblue")
    _outline(panels[1], mask, matrices[-1])

    aligned = (
        cv2.warpPerspective(image, matrix, mask.shape[::-1], borderValue=np.nan) for matrix in matrices
    )
    plain, normalised = np.transpose([mutual_information(prototype[mask], each[mask]) for each in aligned])
    curves = {
        "Energy": model.energies(image, matrices),
        "Mutual information": plain,
        "Normalised": normalised,
    }
    for name, values in curves.items():
        low, high = np.min(values), np.max(values)
        panels[2].plot((values - low) / (high - low or 1), ".-", label=f"{name}, {low:.3f} to {high:.3f}")
    panels[2].set(xlabel="Step", ylabel="Share of each curve's range")
    panels[2].xaxis.set_major_locator(MaxNLocator(integer=True))
    panels[2].legend(fontsize=8)
    return finished(figure, path)


def plot_shape(share: Floats, common_area: float, path: FilePath | None) -> Figure:
    """Figures 8 and 13."""
    figure, (axes,) = _panels(f"Average shape; common area {100 * common_area:.1f} %")
    figure.colorbar(axes.imshow(share, cmap="gray", vmin=0, vmax=1), label="Share of the masks", shrink=0.7)
    _outline(axes, share == 1)
    return finished(figure, path)


def mutual_information(first: Any, second: Any) -> tuple[float, float]:
    """In bits, and normalised as the sum of the two entropies over the joint one."""
    known = np.isfinite(first) & np.isfinite(second)
    counts = np.histogram2d(first[known], second[known], _INFORMATION_BINS)[0]
    shares = [part[part > 0] / max(known.sum(), 1) for part in (counts.sum(0), counts.sum(1), counts)]
    *own, joint = (float(-share @ np.log2(share)) for share in shares)
    return sum(own) - joint, sum(own) / joint if joint else 1.0


def _by_offset(families: Floats, reach: int) -> Floats:
    """Energies by (dy, dx), each at its offset and at the opposite one."""
    table = np.zeros((2 * reach + 1, 2 * reach + 1))
    dx, dy = families[:, :2].astype(int).T
    table[reach + dy, reach + dx] = table[reach - dy, reach - dx] = families[:, 2]
    return table


def _panels(*captions: str) -> tuple[Figure, list[Axes]]:
    figure = new_figure(0.6 + 3.6 * len(captions), 3.7)
    return figure, add_panels(figure, captions)


def _outline(axes: Axes, mask: Mask, to_mask: Matrix = _IDENTITY, colour: str = "gold") -> None:
    axes.autoscale(False)
    for contour in cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        points = map_points(invert(to_mask), contour.reshape(-1, 2))
        axes.fill(*points.T, fill=False, color=colour, linewidth=1.5)

"""The picture of one result."""

import math
import textwrap
from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse, Polygon

from coalign._types import FilePath, Floats, Matrix
from coalign.geometry import map_points
from coalign.io.images import AnyImage
from coalign.plots.figures import finished, new_figure
from coalign.plots.overlays import Overlay, Preview
from coalign.plots.panels import PANEL_PIXELS, add_panels, show

_CAPTIONS = ("Moving", "Fixed, with the footprint", "Checkerboard", "Moving magenta, fixed green")
_TITLE_LINE = 140  # characters
_HIGHLIGHT = "#ffd21f"
_CHI_SQUARED_95 = 5.991  # in two dimensions
_ELLIPSE_SHARE = 0.08  # of the panel, at most, for the widest enlarged ellipse's radius


def _draw_ellipses(
    axes: Axes, overlay: Overlay, matrix: Matrix, moving: Preview, covariance_at: Callable[[Floats], Floats]
) -> str:
    """Draw where nine moving points may truly lie, and return the caption."""
    shares = np.array([(x, y) for x in (0.15, 0.5, 0.85) for y in (0.15, 0.5, 0.85)])
    points = shares * (moving.window.width, moving.window.height) - 0.5
    covariances = np.array([covariance_at(point) for point in points])
    if not np.isfinite(covariances).all() or not covariances.any():
        return ""
    variances, directions = np.linalg.eigh(covariances)
    radii = np.sqrt(_CHI_SQUARED_95 * np.maximum(variances, 0))
    room = max(1, _ELLIPSE_SHARE * max(overlay.window.width, overlay.window.height) / radii.max())
    decade = 10 ** math.floor(math.log10(room))
    zoom = max(step * decade for step in (1, 2, 5) if step * decade <= room)
    for centre, (minor, major), direction in zip(map_points(matrix, points), radii, directions, strict=True):
        angle = math.degrees(math.atan2(direction[1, 1], direction[0, 1]))
        for colour, width in (("black", 2.8), (_HIGHLIGHT, 1.4)):
            size = 2 * zoom * major, 2 * zoom * minor
            axes.add_artist(Ellipse(centre, *size, angle=angle, fill=False, color=colour, linewidth=width))
    return "\n95 % error ellipses" + (f", enlarged {zoom:g} times" if zoom > 1 else "")


def plot_alignment(
    moving: AnyImage | Preview,
    fixed: AnyImage | Preview,
    matrix: Matrix,
    *,
    covariance_at: Callable[[Floats], Floats] | None = None,
    title: str = "",
    path: FilePath | None = None,
) -> Figure:
    """Draw both images, the footprint, a checkerboard, and a colour overlay with error ellipses."""
    previews = Preview.read(moving, PANEL_PIXELS), Preview.read(fixed, PANEL_PIXELS)
    corners = previews[0].window.corners
    footprint = map_points(matrix, corners)
    overlay = Overlay.of(moving, fixed, matrix, footprint, PANEL_PIXELS)
    figure = new_figure(13, 4.1 if title else 3.7)
    figure.suptitle(textwrap.fill(title, _TITLE_LINE), parse_math=False)
    panels = add_panels(figure, _CAPTIONS)
    mixes = Preview(overlay.checkerboard(), overlay.window), Preview(overlay.blend(), overlay.window)
    for axes, preview in zip(panels, (*previews, *mixes), strict=True):
        show(axes, preview)
    for axes, outline in ((panels[0], corners), (panels[1], footprint)):
        axes.autoscale(False)
        clip = axes is panels[1]
        axes.add_artist(Polygon(outline, fill=False, color=_HIGHLIGHT, linewidth=2, clip_on=clip, zorder=3))
        # A dot on the first pixel shows which way up the footprint lies.
        axes.plot(*outline[0], "o", color=_HIGHLIGHT, markeredgecolor="black", clip_on=clip, zorder=4)
    ellipses = _draw_ellipses(panels[3], overlay, matrix, previews[0], covariance_at) if covariance_at else ""
    panels[3].title.set_text(panels[3].get_title() + ellipses)
    return finished(figure, path)

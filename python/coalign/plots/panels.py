"""Images side by side in a figure."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from coalign.plots.overlays import Preview, filled

PANEL_PIXELS = 900
"""The longest side of a preview that is worth showing."""


def add_panels(figure: Figure, captions: Sequence[str]) -> list[Axes]:
    """Add a row of axes, one under each caption."""
    panels = list(figure.subplots(1, len(captions), squeeze=False)[0])
    for axes, caption in zip(panels, captions, strict=True):
        axes.title.set(text=caption, fontsize=10)
        axes.tick_params(labelsize=7, length=2, colors="0.4")
    return panels


def show(axes: Axes, preview: Preview) -> None:
    """Draw a preview on axes that count the whole image's pixels."""
    (left, top), (right, bottom) = preview.window.corners[[0, 2]]
    axes.imshow(filled(preview.pixels), extent=(left, right, bottom, top))

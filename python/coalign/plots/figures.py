"""Making and saving Matplotlib figures."""

import io

from matplotlib.figure import Figure

from coalign._types import FilePath
from coalign.arguments import check_suffix
from coalign.io.atomic import replacing
from coalign.plots import FIGURE_SUFFIXES


class _NotebookFigure(Figure):
    """Shows itself in a notebook that has not loaded pyplot."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()


def new_figure(width: float, height: float) -> Figure:
    """Make a figure of this size in inches."""
    return _NotebookFigure(figsize=(width, height), dpi=110, layout="constrained")


def save_figure(figure: Figure, path: FilePath) -> None:
    """Write a figure atomically, in the format that the suffix names."""
    check_suffix(path, FIGURE_SUFFIXES)
    with replacing(path) as scratch:
        figure.savefig(scratch)


def finished(figure: Figure, path: FilePath | None) -> Figure:
    """Save a figure if there is a path, and hand it on."""
    if path is not None:
        save_figure(figure, path)
    return figure

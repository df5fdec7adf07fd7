"""A picture of a bound."""

import numpy as np

from coalign._types import FilePath, Floats
from coalign.bounds.bound import Bound
from coalign.plots.figures import new_figure, save_figure

_SAMPLES = 128  # Along each axis.


def plot_error(bound: Bound, marks: Floats | None, path: FilePath) -> None:
    """Draw the error over the data's extent, or over a volume's middle slice, and mark some points."""
    low, high = bound.extent
    margin = 0.02 * (high - low).max() or 1
    x, y = np.linspace(low[:2] - margin, high[:2] + margin, _SAMPLES).T
    errors = bound.error_at(np.stack(np.broadcast_arrays(x, y[:, None], *(low + high)[2:] / 2), axis=-1))
    if not np.isfinite(errors).all():
        raise ValueError(
            f"there is no error to draw, as the data cannot fix: {'; '.join(bound.free_directions)}"
        )
    figure = new_figure(5.5, 4.4)
    axes = figure.subplots()
    shown = axes.imshow(errors, extent=(x[0], x[-1], y[-1], y[0]), vmin=0)
    figure.colorbar(shown, label=f"least error ({bound.unit})")
    if marks is not None:
        axes.plot(marks[:, 0], marks[:, 1], "o", color="white", markeredgecolor="black")
    axes.set(xlabel="x", ylabel="y")
    save_figure(figure, path)

"""The picture of an evaluation."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from coalign._types import FilePath
from coalign.batches.scores import Score
from coalign.plots.figures import new_figure, save_figure

_COLOURS = {"solved": "#2a7fb8", "imprecise": "#f0b429", "wrong": "#c0392b", "refused": "#cfd4d9"}
_MOST_CURVES = 8  # members; more could not be told apart
_MOST_BARS = 40
_ERROR_RANGE = (0.01, 1000)  # fixed pixels


def _draw_verdicts(axes: Axes, scores: Sequence[Score]) -> None:
    left = np.zeros(len(scores))
    for kind, colour in _COLOURS.items():
        shares = np.array([100 * getattr(score, kind) for score in scores])
        axes.barh(range(len(scores)), shares, left=left, color=colour, label=kind)
        left += shares
    axes.set_yticks(
        range(len(scores)), [f"{score.name} ({score.pairs})" for score in scores], parse_math=False
    )
    axes.set(xlim=(0, 100), xlabel="% of pairs")
    axes.invert_yaxis()
    axes.legend(ncols=4, loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False, columnspacing=1)


def _draw_errors(axes: Axes, overall: Score, members: Sequence[Score]) -> None:
    errors = np.geomspace(*_ERROR_RANGE, 400)
    for score in (overall, *members[:_MOST_CURVES]):
        answers = np.sort([trial.error for trial in score.trials if trial.accepted])
        within = 100 * np.searchsorted(answers, errors, side="right") / score.pairs
        if score is overall:
            axes.plot(errors, within, color="black", linewidth=2.2, label="ensemble, accepted", zorder=3)
        else:
            axes.plot(errors, within, linewidth=1.1, label=score.name.replace("$", r"\$"))
    axes.set(xscale="log", xlim=_ERROR_RANGE, ylim=(0, 101))
    axes.set(xlabel="error, fixed pixels", ylabel="% of pairs within that error")
    axes.grid(alpha=0.3)
    axes.legend(fontsize=8, loc="lower right")


def plot_scores(
    overall: Score, groups: Sequence[Score], members: Sequence[Score], path: FilePath | None
) -> Figure:
    """Draw the verdicts by group, worst first, and the errors of the ensemble and its best members."""
    bars = [*sorted(groups, key=lambda score: score.solved)[:_MOST_BARS], overall]
    figure = new_figure(11, max(3.8, 1.2 + 0.26 * len(bars)))
    verdicts, errors = figure.subplots(1, 2)
    _draw_verdicts(verdicts, bars)
    _draw_errors(errors, overall, members)
    if path is not None:
        save_figure(figure, path)
    return figure

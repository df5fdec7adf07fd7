"""Holding an ensemble's answers against known ones."""

import math
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

from coalign._core.pipeline import DEFAULT_TRANSFORM
from coalign._types import FilePath, TransformName
from coalign.arguments import TABLE_SUFFIXES
from coalign.batches.outcomes import Outcome, Settings, check_any_tried
from coalign.batches.run import check_outputs, run_pairs
from coalign.batches.scores import Evaluation, Score, Trial
from coalign.ensemble import AnyEnsemble
from coalign.executors import completed
from coalign.io.images import load_grey
from coalign.io.pairs import Pair, read_pairs, read_unrelated, unrelated_path
from coalign.pipeline import member_guesses
from coalign.plots import FIGURE_SUFFIXES


def evaluate(
    pairs: FilePath,
    *,
    ensemble: AnyEnsemble = None,
    members: bool = False,
    transform: TransformName = DEFAULT_TRANSFORM,
    mirror: bool = False,
    output: FilePath | None = None,
    plot: FilePath | None = None,
    executor: Executor | None = None,
    progress: bool = True,
) -> Evaluation:
    """Score an ensemble on pairs whose answers are known.

    Parameters
    ----------
    pairs : path
        A CSV file with ``moving``, ``fixed``, and either ``a11`` to ``a23`` or ``landmarks``. Any pairs in a
        file ``unrelated.csv`` beside it should be refused.
    ensemble, transform, mirror
        As for `register`.
    members : bool
        Also score each member's best guess.
    output, executor, progress
        As for `batch`.
    plot : path, optional
        A picture of the scores to write.

    Returns
    -------
    Evaluation
    """
    related = read_pairs(pairs, need_truth=True)
    unrelated = [replace(pair, group="unrelated", truth=None) for pair in read_unrelated(pairs)]
    check_outputs(
        [(output, TABLE_SUFFIXES), (plot, FIGURE_SUFFIXES)],
        [pairs, unrelated_path(pairs), ensemble],
        related + unrelated,
    )
    settings = Settings.of(transform, ensemble, mirror)
    outcomes = run_pairs(related + unrelated, settings, output, executor, progress)
    outcomes, refusals = outcomes[: len(related)], outcomes[len(related) :]
    check_any_tried(pairs, outcomes)

    trials = [_trial(outcome, outcome.status == "matched", outcome.true_error) for outcome in outcomes]
    grouped: dict[str, list[Trial]] = {}
    for trial in trials:
        grouped.setdefault(trial.group, []).append(trial)
    groups = [Score.of(name or "no group", grouped[name]) for name in sorted(grouped) if any(grouped)]
    scores = _score_members(related, outcomes, settings, executor, progress) if members else []
    evaluation = Evaluation(Score.of("all", trials), groups, scores, outcomes, refusals)
    if plot is not None:
        evaluation.plot(plot)
    return evaluation


def _trial(outcome: Outcome, accepted: bool, error: float | None) -> Trial:
    return Trial(outcome.group, accepted, math.inf if error is None else error, outcome.tolerance or 0)


def _member_errors(settings: Settings, pair: Pair) -> dict[str, float | None]:
    assert pair.truth is not None
    moving, fixed = load_grey(pair.moving), load_grey(pair.fixed)
    guesses = member_guesses(
        moving, fixed, transform=settings.transform, prior=pair.prior, ensemble=settings.ensemble, threads=1
    )
    return {
        name: None if guess is None else pair.truth.error(guess, moving.shape, fixed.shape)
        for name, guess in guesses.items()
    }


def _score_members(
    pairs: Sequence[Pair],
    outcomes: Sequence[Outcome],
    settings: Settings,
    executor: Executor | None,
    progress: bool,
) -> list[Score]:
    """Score each member on every pair, best member first."""
    usable = [pair for pair, outcome in zip(pairs, outcomes, strict=True) if outcome.status != "failed"]
    jobs = completed(
        partial(_member_errors, settings), usable, executor=executor, label="members", progress=progress
    )
    errors = {pair: future.result() for pair, future in jobs}
    scores = []
    for name in {name for by_member in errors.values() for name in by_member}:
        found = (errors.get(pair, {}).get(name) for pair in pairs)
        trials = [_trial(outcome, e is not None, e) for outcome, e in zip(outcomes, found, strict=True)]
        scores.append(Score.of(name, trials))
    return sorted(scores, key=lambda score: (-score.solved, score.name))

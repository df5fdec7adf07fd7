"""From the features of votes on pairs that boosting did not see, to a confidence and its thresholds."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from coalign._types import Floats
from coalign.ensemble import Judge, Stage
from coalign.training.records import MATRIX_SIZE, Record

_RIDGE = 0.5
_LOYALTY = 30.0  # the ridge that holds an adapted calibration near the one it started from
_MISLABELLED = 0.003  # the chance that a truth is bad, or that "unrelated" images do overlap
_LEAST_CONFIDENCE = 0.85
# Acceptance clears this quantile of unrelated pairs by this much in log-odds. Their maximum would not do,
# since a few of them overlap after all.
_UNRELATED_QUANTILE = 0.99
_CLEARANCE = 1.25
_CLEARANCE_IF_ADAPTED = 0.4
_BEYOND_DOUBT = 2.0  # log-odds above acceptance
_FALSE_BEYOND = 4  # tolerances
_SPREAD_PER_QUARTILES = 1 / 1.349  # of a normal distribution


def judge_statistics(records: Sequence[Record], proposers: Sequence[str]) -> tuple[Judge, ...]:
    """How each judge scores the first judge's favourite among the false hypotheses of a case."""
    names = records[0].judges
    best = []
    for record in records:
        false = [record.hypotheses[name][record.misses[name] > _FALSE_BEYOND] for name in proposers]
        scores = np.vstack(false)[:, MATRIX_SIZE:]
        if scores.size:
            best.append(scores[scores[:, 0].argmax()])
    if not best:
        return tuple(Judge(name, 0.0, 1.0) for name in names)
    low, centres, high = np.percentile(best, [25, 50, 75], axis=0)
    spreads = np.maximum((high - low) * _SPREAD_PER_QUARTILES, np.std(best, axis=0) / 4)
    return tuple(map(Judge, names, centres.tolist(), np.where(spreads > 0, spreads, 1).tolist()))


def calibrate(
    proposer: str,
    features: Floats,
    right: NDArray[np.bool_],
    unrelated: NDArray[np.bool_],
    start: Stage | None,
    counts: Floats,
) -> Stage:
    """Fit one stage, in which each row counts as `counts` says, and the `unrelated` ones set the bar.

    With a `start`, stay near it, and accept no more readily than it does.
    """
    intercept, coefficients = _logistic(features, right, counts, start)
    accept, clearance = math.log(_LEAST_CONFIDENCE / (1 - _LEAST_CONFIDENCE)), _CLEARANCE
    if start is not None:
        accept, clearance = start.accept, _CLEARANCE_IF_ADAPTED
    if unrelated.any():
        false = features[unrelated] @ coefficients + intercept
        accept = max(accept, float(np.quantile(false, _UNRELATED_QUANTILE)) + clearance)
    return Stage(proposer, intercept, coefficients.tolist(), accept, accept + _BEYOND_DOUBT)


def _logistic(
    features: Floats, right: NDArray[np.bool_], counts: Floats, start: Stage | None
) -> tuple[float, Floats]:
    """No coefficient is negative: one that is would exploit a quirk of these sensors."""
    middle = features.mean(axis=0) if len(features) else np.zeros(features.shape[1])
    design = np.column_stack([np.ones(len(features)), features - middle]) * np.where(right, 1, -1)[:, None]
    prior = np.zeros(design.shape[1])
    if start is not None:
        prior = np.array([start.intercept + middle @ start.coefficients, *start.coefficients])
    ridge = np.full(len(prior), _RIDGE if start is None else _LOYALTY)
    ridge[0] /= 10 if start is None else 1

    def loss(weights: Floats, noise: float) -> tuple[float, Floats]:
        chance = expit(design @ weights)
        likelihood = noise + (1 - 2 * noise) * chance
        slope = design.T @ (counts * (1 - 2 * noise) * chance * (1 - chance) / likelihood)
        pull = ridge * (weights - prior)
        return pull @ (weights - prior) / 2 - counts @ np.log(likelihood), pull - slope

    bounds = [(None, None)] + [(0, None)] * features.shape[1]
    weights = prior
    for noise in (1e-12, _MISLABELLED):  # the first problem is convex, and starts the second
        weights = minimize(loss, weights, (noise,), "L-BFGS-B", jac=True, bounds=bounds).x
    return float(weights[0] - middle @ weights[1:]), weights[1:]

"""From records to an ensemble: choose the stages, boost the members, calibrate on held-out votes."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from coalign._core import boosting as core
from coalign.ensemble import Ensemble, Judge, Member, Stage
from coalign.members import pools
from coalign.scoring import Verdict
from coalign.training.calibration import calibrate, judge_statistics
from coalign.training.records import MATRIX_SIZE, Record

FOLDS = 5
_DIGITS = 5
_UNRELATED_PER_RELATED = 0.5
_OVERLAP_AFTER_ALL = 5  # spreads above some judge's centre, and half that above the first's


def boost(records: Sequence[Record], proposers: Sequence[str], members: int, dimensions: int) -> Ensemble:
    """An ensemble that can vote, and has no calibration yet."""
    examples = [(r.findings(proposers), r.truth.matrix if r.truth else None, r.tolerance) for r in records]
    chosen, threshold = core.boost(examples, members, dimensions)
    return Ensemble(dimensions, tuple(Member(*member) for member in chosen), threshold, (), ())


def folds_of(records: Sequence[Record]) -> list[int]:
    """Deal the cases into folds, keeping together those that share a moving image."""
    images: dict[object, int] = {}
    return [images.setdefault(record.case.pair.moving, len(images)) % FOLDS for record in records]


def fit(
    records: Sequence[Record],
    pool: Sequence[str],
    members: int,
    dimensions: int,
    start: Ensemble | None = None,
) -> Ensemble:
    """Train an ensemble, or adapt `start`, whose proposers must be in the pool."""
    judges = judge_statistics(records, pool) if start is None else start.judges
    records = without_overlaps(records, judges, start)
    stages = _stages(records, pool, boost(records, pool, members, dimensions), start)
    ensemble = boost(records, stages, members, dimensions)
    voters = _held_out_voters(records, stages, members, ensemble)
    if start is not None and not _clearly_better(records, stages, voters, start):
        ensemble, voters = start, [start] * len(records)
    cores = {id(voter): replace(voter, judges=judges).to_core() for voter in voters}
    fitted = [
        _calibrated(records, stages[:count], [cores[id(voter)] for voter in voters], len(judges), start)
        for count in range(1, len(stages) + 1)
    ]
    return _rounded(replace(ensemble, judges=judges, stages=tuple(fitted)))


def without_overlaps(
    records: Sequence[Record], judges: Sequence[Judge], start: Ensemble | None
) -> list[Record]:
    """Drop made-up unrelated pairs that match after all: adjacent tiles, video frames, symmetric scenes."""
    columns = [MATRIX_SIZE + records[0].judges.index(judge.name) for judge in judges]
    _, centres, spreads = zip(*judges, strict=True)

    def overlaps(record: Record) -> bool:
        if start is not None:
            return core.replay(start.to_core(), record.findings(start.proposers))[2]
        scores = (np.vstack(list(record.hypotheses.values()))[:, columns] - centres) / spreads
        return bool((scores[scores[:, 0] > _OVERLAP_AFTER_ALL / 2] > _OVERLAP_AFTER_ALL).any())

    dropped = {r.case.pair for r in records if r.case.kind in ("mismatched", "mirrored") and overlaps(r)}
    return [record for record in records if record.case.pair not in dropped]


def _stages(
    records: Sequence[Record], pool: Sequence[str], boosted: Ensemble, start: Ensemble | None
) -> list[str]:
    """The default's proposers; then others, in the order of the further cases that each finds per second."""
    finds = {name: {i for i, r in enumerate(records) if (r.misses[name] <= 1).any()} for name in pool}
    stages = [name for name in pools()["default"] if name in pool]
    wanted = {member.proposer for member in boosted.members} | set(start.proposers if start else ())
    cost = {name: float(np.median([r.seconds.get(name, 0) for r in records])) + 1e-3 for name in pool}
    while True:
        found = set().union(*(finds[name] for name in stages))
        useful = [name for name in pool if name not in stages and (name in wanted or finds[name] - found)]
        if not useful:
            return stages
        stages.append(max(useful, key=lambda name: (len(finds[name] - found) + 0.5) / cost[name]))


def _held_out_voters(
    records: Sequence[Record], stages: Sequence[str], members: int, whole: Ensemble
) -> list[Ensemble]:
    """For each record, an ensemble boosted without it."""
    folds = folds_of(records)
    voters = {}
    for fold in set(folds):
        others = [record for record, own in zip(records, folds, strict=True) if own != fold]
        learnable = any((record.misses[name] <= 1).any() for record in others for name in stages)
        voters[fold] = (
            boost(others, stages, members, whole.dimensions) if learnable else replace(whole, members=())
        )
    return [voters[fold] for fold in folds]


def _voted(record: Record, stages: Sequence[str], voter: core.Ensemble) -> tuple[Verdict, list[float]]:
    matrix, features, _ = core.vote(voter, record.findings(stages)) or (None, [], None)
    return record.outcome(matrix), features


def _clearly_better(
    records: Sequence[Record], stages: Sequence[str], voters: Sequence[Ensemble], start: Ensemble
) -> bool:
    """A sign test of new members against those of `start`, on the table's own pairs."""
    changes = [
        (_voted(record, stages, voter.to_core())[0] == "solved")
        - (_voted(record, stages, start.to_core())[0] == "solved")
        for record, voter in zip(records, voters, strict=True)
        if record.truth and record.case.kind == "given"
    ]
    return sum(changes) > 1.5 * math.sqrt(np.count_nonzero(changes))


def _calibrated(
    records: Sequence[Record],
    stages: Sequence[str],
    voters: Sequence[core.Ensemble],
    judges: int,
    start: Ensemble | None,
) -> Stage:
    related = sum(record.truth is not None for record in records)
    # However many unrelated cases training makes up, they must not say how often users meet one.
    unrelated_count = min(1, _UNRELATED_PER_RELATED * related / max(1, len(records) - related))
    rows, right, unrelated, counts = [], [], [], []
    for record, voter in zip(records, voters, strict=True):
        outcome, features = _voted(record, stages, voter)
        if outcome in ("solved", "wrong"):
            rows.append(features)
            right.append(outcome == "solved")
            # A mirror image often does half match: it teaches what to distrust, but sets no bar.
            unrelated.append(record.truth is None and record.case.kind != "mirrored")
            counts.append(1 if record.truth else unrelated_count)
    before = None
    if start is not None:
        before = {stage.proposer: stage for stage in start.stages}.get(stages[-1], start.stages[-1])
    table = np.reshape(rows, (-1, core.VOTE_FEATURES + judges))
    return calibrate(
        stages[-1], table, np.array(right, bool), np.array(unrelated, bool), before, np.array(counts)
    )


def _rounded(ensemble: Ensemble) -> Ensemble:
    """Fewer digits make the file easier to read."""

    def short(value: object) -> object:
        if isinstance(value, list | tuple):
            return [short(entry) for entry in value]
        return float(f"{value:.{_DIGITS}g}") if isinstance(value, float) else value

    parts = {
        name: tuple(part._make(map(short, part)) for part in getattr(ensemble, name))
        for name in ("members", "judges", "stages")
    }
    return replace(ensemble, threshold=round(ensemble.threshold, _DIGITS), **parts)  # type: ignore[arg-type]

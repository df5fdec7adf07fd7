"""Running coalign and its peers over the reference pairs, side by side."""

import argparse
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import coalign
import cv2
import numpy as np
from coalign._types import Matrix
from coalign.batches.scores import Score, Trial
from coalign.executors import progress_bar
from coalign.io.pairs import Pair
from coalign.scoring import verdict
from common import DATA
from peers import Bytes

Method = Callable[[Bytes, Bytes, Pair], Matrix | None]


def options(description: str | None, whole: bool = False) -> argparse.ArgumentParser:
    """The arguments that choose the pairs; if `whole`, only the split."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("split", nargs="?", default="validation", help="a folder of the reference pairs")
    if not whole:
        parser.add_argument("--every", type=int, default=1, metavar="N", help="use only every N-th pair")
    return parser


def table_of(split: str) -> Path:
    """The table of pairs of a split."""
    return DATA / "pairs" / split / "pairs.csv"


def loaded(pairs: Sequence[Pair], progress: bool = True) -> Iterator[tuple[Bytes, Bytes, Pair]]:
    """Each pair's pixels."""
    for pair in progress_bar(pairs, label="pairs", show=progress):
        moving, fixed = (cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in (pair.moving, pair.fixed))
        yield moving, fixed, pair


def ours(moving: Bytes, fixed: Bytes, pair: Pair, threads: int = 1) -> Matrix | None:
    """coalign, with its defaults."""
    result = coalign.register(moving, fixed, prior=pair.prior, threads=threads, check=False)
    return result.matrix if result.ok else None


@dataclass
class Record:
    """One method's answers and times."""

    trials: list[Trial] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)

    def solved(self, group: str | None = None) -> str:
        """The share solved in a group, or its mean over the groups."""
        trials = [trial for trial in self.trials if group in (None, trial.group)]
        return f"{100 * Score.of('', trials).solved:.1f} %"

    def count(self, kind: str, group: str | None = None) -> int:
        """The number of pairs with this verdict."""
        return sum(verdict(*trial[1:]) == kind for trial in self.trials if group in (None, trial.group))

    @property
    def median(self) -> float:
        """Milliseconds a pair."""
        return 1000 * float(np.median(self.seconds))

    @property
    def mean(self) -> float:
        """Milliseconds a pair."""
        return 1000 * float(np.mean(self.seconds))


def compare(
    methods: Mapping[str, Method], pairs: Sequence[Pair], clock: Callable[[], float] = time.process_time
) -> dict[str, Record]:
    """Give each pair to each method in turn. Any answer for a pair with no truth is wrong."""
    records = {name: Record() for name in methods}
    for moving, fixed, pair in loaded(pairs):
        for name, method in methods.items():
            if pair is pairs[0]:
                method(moving, fixed, pair)  # imports are not timed
            start = clock()
            matrix = method(moving, fixed, pair)
            records[name].seconds.append(clock() - start)
            error, tolerance = math.inf, 0.0
            if matrix is not None and pair.truth is not None:
                error = pair.truth.error(matrix, moving.shape, fixed.shape)
                tolerance = pair.truth.tolerance_for(fixed.shape)
            records[name].trials.append(Trial(pair.group, matrix is not None, error, tolerance))
    return records

"""The pairs and the single scenes that examples are made from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from coalign._core import network
from coalign._core import pipeline as core
from coalign._types import Floats, Grey, Matrix
from coalign.io.images import load_grey
from coalign.io.pairs import Pair
from coalign.pipeline import options_for
from coalign.training.records import MATRIX_SIZE
from numpy.random import Generator
from sensors import drawn_scene

_DRAWN_SCENES = 60
_SAME_POSE = 1.5  # tolerances
_CREDIBLE = 6  # evidence
_USUAL_EVIDENCE = 13
_SCENE_WEIGHT = 0.25


@dataclass(frozen=True, eq=False)
class Source:
    """Two cleaned images of one place; for a single scene, the same image twice."""

    images: tuple[Grey, Grey]
    truth: Matrix
    group: str
    evidence: float = _USUAL_EVIDENCE

    @property
    def single(self) -> bool:
        """Whether only a simulated sensor can make a pair of it."""
        return self.images[0] is self.images[1]


def from_pair(pair: Pair) -> Source:
    """Load a pair, and polish its truth, as every pose that the network meets has been."""
    assert pair.truth is not None
    truth = pair.truth.matrix
    moving, fixed = network.cleaned(load_grey(pair.moving), load_grey(pair.fixed), truth)
    options = options_for("affine", None, lambda *_: [truth], threads=1)
    rows = np.vstack(core.survey(moving, fixed, ["truth", "orientation"], options).rows())
    tolerance = pair.truth.tolerance_for(fixed.shape)
    errors = pair.truth.errors(rows[:, :MATRIX_SIZE], moving.shape, fixed.shape) / tolerance
    evidence = np.where(errors < _SAME_POSE, rows[:, MATRIX_SIZE], 0)
    best = evidence.argmax()
    if evidence[best] > _CREDIBLE:
        truth = rows[best, :MATRIX_SIZE].reshape(3, 3)
    return Source((moving, fixed), truth, pair.group, evidence[best])


def single_scenes(paths: Sequence[Path], random: Generator) -> list[Source]:
    """Images with no partner, grouped by folder, and drawn ones."""
    scenes = [(load_grey(path), str(path.parent)) for path in paths]
    scenes += [(drawn_scene(random), "drawn") for _ in range(_DRAWN_SCENES)]
    return [Source((image, image), np.eye(3), group) for image, group in scenes]


def chances_of(sources: Sequence[Source]) -> Floats:
    """Small groups, and those in which true poses have little evidence, are drawn more often."""
    sizes = Counter(source.group for source in sources)
    evidence = {group: np.median([s.evidence for s in sources if s.group == group]) for group in sizes}
    weights = np.array(
        [
            (_SCENE_WEIGHT if s.single else np.clip(_USUAL_EVIDENCE / (evidence[s.group] + 1e-3), 0.5, 2))
            / sizes[s.group] ** 0.6
            for s in sources
        ]
    )
    return np.asarray(weights / weights.sum())

"""What training learns from: the table's pairs, and more that it makes of their images."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from coalign._types import Grey, Matrix, TransformName
from coalign.geometry import Prior, map_points
from coalign.io.images import load_grey
from coalign.io.pairs import Pair
from coalign.scoring import Truth
from coalign.training.rewarp import REWARPS, about, rewarped

Kind: TypeAlias = Literal["given", "mismatched", "mirrored", "prior", "rewarped"]

_LEAST_UNRELATED = 120
_UNRELATED_PER_PAIR = 1.25
_LEAST_VARIED = 20
_VARIED_SHARE = 1 / 3
_MIRROR_EVERY = 6
_PRIOR_LIMITS = np.array([0.08, 5, 0.05])  # a share of the fixed image's width, degrees, log scale


@dataclass(frozen=True, eq=False)
class Case:
    """A recipe for two images. The pair has no truth if they are unrelated."""

    pair: Pair
    kind: Kind
    transform: TransformName
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Scene:
    """A case's images, and what is known of them."""

    moving: Grey
    fixed: Grey
    truth: Truth | None
    prior: Prior | None
    transform: TransformName


def make_cases(pairs: Sequence[Pair], unrelated: Sequence[Pair], transform: TransformName) -> list[Case]:
    """Add mismatched pairs, and searches unlike the table's, so that the calibration holds for those too."""
    given = [
        Case(pair, "given", transform) for pair in (*pairs, *(replace(p, truth=None) for p in unrelated))
    ]
    wanted = max(_LEAST_UNRELATED, round(_UNRELATED_PER_PAIR * len(pairs))) - len(unrelated)
    others = zip(range(wanted), _mismatches(pairs, unrelated), strict=False)
    cases = given + [Case(pair, "mismatched", transform) for _, pair in others]
    if any(pair.prior for pair in pairs):
        return cases
    related, apart = cases[: len(pairs)], cases[len(pairs) :]
    varied: list[tuple[Kind, list[Case], float]] = [("prior", related, 1), ("prior", apart, 1)]
    if transform in ("affine", "projective"):
        varied += [("rewarped", related, 1.5), ("rewarped", apart, 1.25)]
    random = np.random.default_rng(0)
    for kind, sources, factor in varied:
        count = round(factor * max(min(_LEAST_VARIED, len(sources)), _VARIED_SHARE * len(sources)))
        chosen = np.resize(random.permutation(len(sources)), count)
        cases += [replace(sources[index], kind=kind, seed=seed) for seed, index in enumerate(chosen)]
    return cases + [Case(replace(pair, truth=None), "mirrored", transform) for pair in pairs[::_MIRROR_EVERY]]


def _mismatches(pairs: Sequence[Pair], unrelated: Sequence[Pair]) -> Iterator[Pair]:
    """Each moving image with other pairs' fixed ones, far apart in the table, of its own group first."""
    taken = {(pair.moving, pair.fixed) for pair in (*pairs, *unrelated)}
    groups: dict[str, list[Pair]] = {}
    for pair in pairs:
        groups.setdefault(pair.group, []).append(pair)
    covered = {pair.group for pair in unrelated}
    by_need = sorted(groups.values(), key=lambda group: group[0].group in covered)
    for sets in (by_need, [list(pairs)]):
        for turn in range(max(map(len, sets))):
            for group in sets:
                for index, pair in enumerate(group):
                    other = group[(index + len(group) // 2 + turn) % len(group)]
                    if pair.moving != other.fixed and (pair.moving, other.fixed) not in taken:
                        taken.add((pair.moving, other.fixed))
                        yield replace(pair, fixed=other.fixed, truth=None)


def load(case: Case) -> Scene:
    """Read a case's images, and vary them as its kind says."""
    pair = case.pair
    moving, fixed = load_grey(pair.moving), load_grey(pair.fixed)
    random = np.random.default_rng(case.seed)
    if case.kind == "rewarped":
        name = REWARPS[case.seed % len(REWARPS)]
        moving, fixed, truth = rewarped(name, moving, fixed, pair.truth, random)
        return Scene(moving, fixed, truth, None, "projective" if name == "tilt" else case.transform)
    if case.kind == "mirrored":  # a scene of the very same kind
        moving = np.ascontiguousarray(moving[:, ::-1])
    prior = _drawn_prior(moving, fixed, pair.truth, random) if case.kind == "prior" else pair.prior
    return Scene(moving, fixed, pair.truth, prior, case.transform)


def _drawn_prior(moving: Grey, fixed: Grey, truth: Truth | None, random: np.random.Generator) -> Prior:
    """A guess that is off by less than it claims, with limits from half the usual to three times those."""
    centre = np.array(moving.shape[::-1]) / 2
    pose: Matrix
    if truth is None:
        scale = math.sqrt(fixed.size / moving.size) * random.uniform(0.7, 1)
        pose = about(centre, np.array(fixed.shape[::-1]) / 2, random.uniform(0, 360), scale)
    else:
        pose = truth.matrix
    limits = _PRIOR_LIMITS * math.exp(random.uniform(-0.7, 1.1)) * [math.sqrt(fixed.size), 1, 1]
    off = limits[[0, 0, 1, 2]] * random.uniform(-0.65, 0.65, 4)
    middle = map_points(pose, centre)
    guess = about(middle, middle + off[:2], off[2], math.exp(off[3])) @ pose
    return Prior(guess, limits[0], limits[1], math.exp(limits[2]))

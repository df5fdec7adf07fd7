"""Training an ensemble on pairs whose alignment is known."""

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import replace

from coalign._core import boosting as core
from coalign._core.pipeline import DEFAULT_TRANSFORM
from coalign._types import FilePath, TransformName
from coalign.arguments import whole_number
from coalign.ensemble import Ensemble
from coalign.io.pairs import read_pairs, read_unrelated
from coalign.members import Proposer, expand
from coalign.training.cache import open_cache
from coalign.training.cases import make_cases
from coalign.training.fitting import fit
from coalign.training.gather import gather

_LEAST_PAIRS = 2


def train(
    pairs: FilePath,
    pool: Iterable[str | Proposer] | str | Proposer | None = None,
    members: int = core.MEMBERS,
    executor: Executor | None = None,
    *,
    transform: TransformName = DEFAULT_TRANSFORM,
    dimensions: int = core.DIMENSIONS,
    adapt: bool = True,
    cache: FilePath | bool = True,
    progress: bool = True,
) -> Ensemble:
    """Boost an ensemble for your own sensors.

    Parameters
    ----------
    pairs : str or path
        A CSV file of pairs, each with its true matrix or a file of landmarks. Any ``unrelated.csv`` beside it
        lists pairs that should be refused.
    pool : iterable of str or callable, optional
        The proposers to choose from: "default", "dense", "paper", "all", any one's name, or a function of the
        moving and the fixed grey array that returns a matrix, a list of them or None.
    members : int
        How many rounds of AdaBoost to run.
    executor : concurrent.futures.Executor, optional
        Runs the proposers; by default, threads on all cores.
    transform : str
        The transform that you will register with.
    dimensions : {6, 2}
        2 votes on the shift alone, and needs a prior for every pair.
    adapt : bool
        Start from the default ensemble, and depart from it only as far as your pairs justify. That needs its
        proposers in the pool, and at least its number of members.
    cache : bool or str or path
        The folder that keeps what the proposers find; by default ``~/.cache/coalign``.
    progress : bool
        Show a bar on standard error.

    Returns
    -------
    Ensemble
    """
    if whole_number(members, "members") > core.MOST_MEMBERS:
        raise ValueError(f"an ensemble has 1 to {core.MOST_MEMBERS} members, not {members}")
    if dimensions not in (2, 6):
        raise ValueError(f"the space of the vote has 2 or 6 dimensions, not {dimensions}")
    pool = "default" if pool is None else pool
    names, own = expand([pool] if isinstance(pool, str) or callable(pool) else pool)
    known = read_pairs(pairs, need_truth=True)
    if len({pair.moving for pair in known}) < _LEAST_PAIRS:
        raise ValueError(
            f"{pairs} has too few pairs: training needs {_LEAST_PAIRS}, and about 20 to be of use"
        )
    if dimensions == 2 and not all(pair.prior for pair in known):
        raise ValueError(
            f"two dimensions need a prior for every pair: give {pairs} the columns prior11 to prior23"
        )

    with open_cache(cache) as store:
        records = gather(
            make_cases(known, read_unrelated(pairs), transform), names, own, store, executor, progress
        )
    start = Ensemble.default() if adapt else None
    if start is not None and not (set(start.proposers) <= set(names) and len(start.members) <= members):
        start = None
    ensemble = fit(records, names, members, dimensions, start and replace(start, dimensions=dimensions))
    return replace(ensemble, own={name: own[name] for name in ensemble.proposers if name in own})

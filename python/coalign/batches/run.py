"""Registering every pair of a table."""

from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import BrokenExecutor, Executor
from functools import partial
from pathlib import Path

from coalign._core.pipeline import DEFAULT_TRANSFORM
from coalign._types import FilePath, TransformName
from coalign.arguments import TABLE_SUFFIXES, check_suffix
from coalign.batches.journal import Journal, Key
from coalign.batches.outcomes import Outcome, Settings, failure, register_pair
from coalign.ensemble import AnyEnsemble, Ensemble
from coalign.executors import completed
from coalign.io.atomic import check_writable, protect_inputs
from coalign.io.pairs import Pair, parse_pair, read_pair_rows
from coalign.io.tables import Row

_REPORT_SUFFIXES = (".html", ".htm")


def batch(
    pairs: FilePath,
    output: FilePath | None = None,
    *,
    transform: TransformName = DEFAULT_TRANSFORM,
    ensemble: AnyEnsemble = None,
    mirror: bool = False,
    report: FilePath | None = None,
    executor: Executor | None = None,
    progress: bool = True,
) -> list[Outcome]:
    """Register every pair of a table. A pair that is refused or unreadable gets a row that says why.

    Parameters
    ----------
    pairs : path
        A CSV file with the columns ``moving`` and ``fixed``; ``prior11`` to ``prior23`` may give a guess.
    output : path, optional
        A CSV file that gets each row as it is finished. A rerun does only what is missing or has changed.
    transform, ensemble, mirror
        As for `register`.
    report : path, optional
        An HTML page to write, with pictures, and the worst pairs first.
    executor : concurrent.futures.Executor, optional
        By default, threads on all cores.
    progress : bool
        Show a bar on standard error.

    Returns
    -------
    list of Outcome
        In the table's order.
    """
    entries = [_entry(row) for row in read_pair_rows(pairs)]
    check_outputs([(output, TABLE_SUFFIXES), (report, _REPORT_SUFFIXES)], [pairs, ensemble], entries)
    outcomes = run_pairs(entries, Settings.of(transform, ensemble, mirror), output, executor, progress)
    if report is not None:
        from coalign.batches.report import write_report

        write_report(report, Path(pairs).name, entries, outcomes, executor, progress)
    return outcomes


def _entry(row: Row) -> Pair | Outcome:
    try:
        return parse_pair(row)
    except (ValueError, OSError) as error:
        fitting = Row(row.table, row.line, row.cells[: len(row.table.headings)])
        return failure((fitting.text("moving"), fitting.text("fixed")), fitting.text("group"), error)


def check_outputs(
    outputs: Sequence[tuple[FilePath | None, Sequence[str]]],
    inputs: Iterable[AnyEnsemble],
    entries: Iterable[Pair | Outcome],
) -> None:
    """Refuse, before the work, an output that would replace an input, lacks its suffix or has no folder."""
    files = [source for source in inputs if not isinstance(source, Ensemble)]
    files += [file for entry in entries if isinstance(entry, Pair) for file in entry.files]
    protect_inputs([output for output, _ in outputs], files)
    for output, suffixes in outputs:
        if output is not None:
            check_suffix(output, suffixes)
            check_writable(output)


def _keys(entries: Iterable[Pair | Outcome]) -> list[Key]:
    seen: Counter[tuple[str, str]] = Counter()
    keys = []
    for entry in entries:
        names = entry.names if isinstance(entry, Pair) else (entry.moving, entry.fixed)
        keys.append((*names, seen[names]))
        seen[names] += 1
    return keys


def run_pairs(
    entries: Sequence[Pair | Outcome],
    settings: Settings,
    output: FilePath | None,
    executor: Executor | None,
    progress: bool,
) -> list[Outcome]:
    """Register the pairs that `output` does not hold yet. An entry that is an outcome is only recorded."""
    keys = _keys(entries)
    journal = Journal(output, settings)
    with journal.recording(keys):
        missing = {}
        for key, entry in zip(keys, entries, strict=True):
            if isinstance(entry, Outcome):
                journal.add(key, entry)
            elif journal.is_done(key, inputs := journal.inputs(entry)):
                journal.regroup(key, entry.group)
            else:
                missing[entry] = key, inputs
        work = partial(register_pair, settings)
        for pair, future in completed(work, missing, executor=executor, progress=progress):
            if future.cancelled() or isinstance(future.exception(), BrokenExecutor):
                raise OSError(
                    "the workers stopped before the batch was done; a rerun goes on from its output"
                )
            error = future.exception()
            key, inputs = missing[pair]
            journal.add(key, failure(pair.names, pair.group, error) if error else future.result(), inputs)
    return [journal[key] for key in keys]

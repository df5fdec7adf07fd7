"""Every feature through Python, C++ and the command line, on drawn inputs of three sizes, beside its peer."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from coalign.executors import progress_bar
from common import COMMAND, Usage, embedded, print_table, run, seconds
from jobs import FEATURES, Job

SIZES = ("small", "usual", "large")
PATIENCE = 0.5  # seconds that the repeats of one call may take
MOST_REPEATS = 25
HEADINGS = ("Feature", "Input", "Python", "C++", "Command", "Its peak MB", "Peer", "Peer's time", "Speed-up")


def call_seconds(function: Callable[[], object]) -> float:
    """The median processor time of a quick call, or the time of one slow call."""
    first = seconds(function, 1)
    if first > 4 * PATIENCE:  # what it loads the first time is lost in this
        return first
    second = seconds(function, 1)
    repeats = min(int(PATIENCE / max(second, 1e-6)), MOST_REPEATS)
    return seconds(function, repeats) if repeats > 2 else second


def command_usage(job: Job) -> Usage:
    """The quickest of three runs, or one slow run."""
    runs: list[Usage] = []
    while len(runs) < 3 and sum(usage.wall for usage in runs) < 3 * PATIENCE:
        job.reset()
        runs.append(run(*COMMAND, *job.command))
    return min(runs)


def shown(time: float | None) -> str:
    if time is None:
        return ""
    unit, size = next(
        pair for pair in (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)) if time >= pair[1]
    )
    return f"{time / size:.{int(time < 10 * size)}f} {unit}"


def measure(job: Job) -> list[str]:
    """The speed-up is that of Python over the peer, or of the command if there is only that."""
    python = job.python and call_seconds(job.python)
    cpp = float(subprocess.check_output([embedded("time_features"), *map(str, job.cpp)])) if job.cpp else None
    command = command_usage(job) if job.command else None
    cells = [job.input, shown(python), shown(cpp)]
    cells += [shown(command.wall), f"{command.megabytes:.0f}"] if command else ["", ""]
    if job.peer is None:
        return [*cells, "", "", ""]
    theirs = (job.peer.timer or call_seconds)(job.peer.work) / job.peer.share
    return [*cells, job.peer.name, shown(theirs), f"{theirs / (python or command.wall):.2f}x"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=FEATURES, action="append", help="may be repeated")
    parser.add_argument("--size", choices=SIZES, action="append", help="may be repeated")
    arguments = parser.parse_args()
    chosen = [
        (name, size)
        for name in arguments.only or FEATURES
        for label, size in zip(SIZES, FEATURES[name].sizes, strict=False)
        if label in (arguments.size or SIZES)
    ]
    rows, failures, previous = [], [], None
    for name, size in progress_bar(chosen, label="jobs"):
        try:
            with tempfile.TemporaryDirectory() as folder:
                cells = measure(FEATURES[name].job(size, Path(folder)))
        except Exception as error:  # the other rows have taken minutes
            failures.append(f"{name} failed at size {size}: {error!r}")
            continue
        rows.append(["" if name == previous else name, *cells])
        previous = name
    print_table(HEADINGS, rows)
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()

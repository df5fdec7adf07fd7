"""What every benchmark needs: the data, a clock and a table."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("COALIGN_DATA", ROOT.parent / "shared" / "data")).resolve()
COMMAND = [sys.executable, "-c", "from coalign.cli import main; main()"]
"""The command line, started as its installed script starts it."""
# A child's peak memory starts from its parent's, so a small process in between starts it.
_MEASURE = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, text=True)
wall, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
megabytes = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(json.dumps([wall, used.ru_utime + used.ru_stime, megabytes, done.stdout]))
sys.exit(done.returncode)
"""


def seconds(
    function: Callable[[], object], repeats: int = 5, clock: Callable[[], float] = time.process_time
) -> float:
    """The median time of a call; by default processor time, which other work disturbs least."""
    times = []
    for _ in range(repeats):
        start = clock()
        function()
        times.append(clock() - start)
    return statistics.median(times)


class Usage(NamedTuple):
    """What a program took, in seconds and at its peak, and what it printed."""

    wall: float
    processor: float
    megabytes: float
    output: str


def run(*command: object) -> Usage:
    """Run a program in this folder, start-up included. Status 3, a refusal, counts as an answer."""
    measured = [sys.executable, "-c", _MEASURE, *map(str, command)]
    installed = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # pip compiles what it installs
    done = subprocess.run(
        measured, capture_output=True, text=True, check=False, cwd=ROOT / "bench", env=installed
    )
    if done.returncode not in (0, 3):
        raise RuntimeError(done.stderr)
    return Usage(*json.loads(done.stdout))


@cache
def embedded(program: str) -> Path:
    """Compile one of the programs in embedded/, with the C++ library."""
    folder = ROOT / "build-bench"
    settings = ["-DCMAKE_BUILD_TYPE=Release", f"-DPython_EXECUTABLE={sys.executable}", "--no-warn-unused-cli"]
    for step in (
        ["-S", ROOT / "bench" / "embedded", "-B", folder, *settings],
        ["--build", folder, "--config", "Release", "--target", program],
    ):
        subprocess.run(["cmake", *step], stdout=subprocess.DEVNULL, check=True)
    return folder / program


def added_megabytes(setup: str, work: str) -> float:
    """The peak memory that some Python code adds to a new process, after `setup`. Linux only."""
    # getrusage would start from the peak of this process.
    read = "int(open('/proc/self/status').read().split('{}:')[1].split()[0])"
    lines = [setup, f"before = {read.format('VmRSS')}", work, f"print({read.format('VmHWM')} - before)"]
    return int(subprocess.check_output([sys.executable, "-c", "\n".join(lines)], cwd=ROOT / "bench")) / 1024


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, and an empty line."""
    for row in (headings, ["-"] * len(headings), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)

"""A whole table of pairs on one core and on two, and the memory of a long batch. It needs two idle cores."""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

import coalign
from coalign.io.pairs import read_pairs
from common import COMMAND, added_megabytes, print_table, run, seconds
from inputs import drawn_table
from trials import options, table_of

ROUNDS = 3


def cores(table: Path, folder: Path) -> None:
    output = folder / "results.csv"

    def in_python(workers: int) -> float:
        with ThreadPoolExecutor(workers) as executor:
            work = partial(coalign.batch, table, output, executor=executor, progress=False)
            return seconds(work, 1, time.perf_counter)

    def as_command(workers: int) -> float:
        return run(*COMMAND, "batch", table, "-o", output, "--workers", workers).wall

    rows = []
    for name, timed in (("Python", in_python), ("Command, with start-up", as_command)):
        times: dict[int, list[float]] = {1: [], 2: []}
        for workers in [1, 2] * ROUNDS:
            output.unlink(missing_ok=True)
            times[workers].append(timed(workers))
        one, two = map(median, times.values())
        rows.append([name, f"{one:.2f} s", f"{two:.2f} s", f"{one / two:.2f}x"])
    print_table(
        [f"A batch of {len(read_pairs(table))}, wall time", "One core", "Two cores", "Speed-up"], rows
    )


def memory(folder: Path) -> None:
    rows = []
    for count in (200, 2000):
        paths = (
            str(drawn_table(folder / str(count), count, side=192, places=10)),
            str(folder / f"{count}.csv"),
        )
        rows.append([count, f"{added_megabytes('from coalign import batch', f'batch{paths!r}'):.0f} MB"])
    print_table(["Pairs in a batch", "Peak memory above the imports"], rows)


def main() -> None:
    parser = options(__doc__, whole=True)
    parser.add_argument("--only", choices=["cores", "memory"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.only != "memory":
            cores(table_of(arguments.split), Path(folder))
        if arguments.only != "cores" and sys.platform == "linux":
            memory(Path(folder))


if __name__ == "__main__":
    main()

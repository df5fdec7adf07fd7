import csv
import gc
import multiprocessing
import shutil
import signal
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import coalign
import cv2
import numpy as np
import pytest
from coalign import cli
from coalign.io.tables import write_table
from pitfalls import T

GOOD = [(f"thermal-{index}.png", f"photo-{index}.png") for index in range(3)]
UNRELATED = ("thermal-0.png", "photo-1.png")


class Counting(ThreadPoolExecutor):
    jobs = 0

    def submit(self, *arguments):
        self.jobs += 1
        return super().submit(*arguments)


@pytest.fixture(autouse=True)
def folder(drawn_pairs, tmp_path, monkeypatch):
    shutil.copytree(drawn_pairs.parent, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def listing(rows):
    write_table("list.csv", ["moving", "fixed"], rows)
    return "list.csv"


def results():
    with Path("out.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def jobs_run(table="pairs.csv", **options):
    with Counting(2) as executor:
        coalign.batch(table, "out.csv", executor=executor, **options)
    return executor.jobs


def test_a_bad_pair_becomes_a_row_and_the_batch_goes_on(capsys):
    Path("junk.png").write_bytes(Path("photo-0.png").read_bytes()[:200])
    rows = [
        ("=absent.png", "photo-0.png"),
        GOOD[0],
        ("junk.png", "photo-0.png"),
        UNRELATED,
        ("", "a"),
        GOOD[1],
    ]
    assert cli.run(["batch", listing([*rows, ("a", "b", "c")]), "-o", "out.csv"]) == 0
    assert "2 matched, 1 refused, 4 failed" in capsys.readouterr().out
    absent, good, junk, refused, blank, _, long = results()
    assert (absent["moving"], absent["status"], absent["ok"]) == ("'=absent.png", "failed", "false")
    assert "no such" in absent["reason"]
    assert "junk.png" in junk["reason"]
    assert "line 6: moving is empty" in blank["reason"]
    assert "3 cells" in long["reason"]
    assert (refused["status"], refused["a11"]) == ("refused", "")
    assert refused["reason"]
    assert refused["guess11"]
    matrix = [[float(good[f"a{row}{column}"]) for column in "123"] for row in "123"]
    assert matrix == coalign.register(*GOOD[0]).matrix.tolist()


def test_a_batch_of_which_nothing_can_be_read_is_bad_input(capsys):
    assert cli.run(["batch", listing([("a", "b")]), "-o", "out.csv"]) == 2
    assert "no such" in capsys.readouterr().err


def test_a_prior_in_the_table_is_used():
    lattice = np.outer(*[np.sin(np.pi * np.arange(128) / 8)] * 2)
    np.save("lattice.npy", lattice)
    headings = [
        "moving",
        "fixed",
        *(f"prior{row}{column}" for row in "12" for column in "123"),
        "prior_shift",
    ]
    write_table("list.csv", headings, [["lattice.npy"] * 2 + [1, 0, 15, 0, 1, 1, 3], ["lattice.npy"] * 2])
    guided, free = coalign.batch("list.csv", transform="translation")
    np.testing.assert_allclose(guided.matrix[:2, 2], [16, 0], atol=0.1)
    assert free.status == "refused"


def test_a_rerun_does_only_what_is_missing():
    assert jobs_run() == 3
    whole = Path("out.csv").read_text()
    assert jobs_run() == 0
    header, first, second, third = whole.splitlines(keepends=True)
    for kept, missing in ((third + first, 1), (second + third[:-9], 2), (first + second[:8], 2), ("", 3)):
        Path("out.csv").write_text(header + kept)
        assert jobs_run() == missing
        assert Path("out.csv").read_text() == whole


def test_a_rerun_redoes_what_has_changed_and_what_failed():
    table = listing([*GOOD[:2], ("late.png", "photo-2.png"), GOOD[0]])
    assert jobs_run(table) == 4
    shutil.copy("thermal-2.png", "late.png")
    shutil.copy("photo-2.png", "photo-1.png")
    assert jobs_run(table) == 2
    assert [row["status"] for row in results()] == ["matched", "refused", "matched", "matched"]
    assert jobs_run(table, transform="similarity") == 4


def test_finished_rows_outlive_their_images_and_their_table():
    jobs_run(listing(GOOD[:2]))
    Path(GOOD[1][0]).unlink()
    assert jobs_run(listing(GOOD[1:])) == 1
    assert [(row["moving"], row["status"]) for row in results()] == [
        (GOOD[i][0], "matched") for i in (1, 2, 0)
    ]


def test_results_that_a_spreadsheet_saved_again_still_count():
    jobs_run()
    rows = [list(results()[0]), *(list(row.values()) for row in results())]
    lines = (";".join(cell if "png" in cell else cell.replace(".", ",") for cell in row) for row in rows)
    Path("out.csv").write_text("\r\n".join(lines), encoding="utf-8-sig", newline="")
    assert jobs_run() == 0
    assert [list(row.values()) for row in results()] == rows[1:]


@pytest.mark.parametrize(
    "options",
    [
        {"output": "pairs.csv"},
        {"output": "unrelated.csv"},
        {"output": "photo-1.png"},
        {"report": "thermal-2.png"},
        {"output": "out.csv", "report": "out.csv"},
        {"output": "out.csv", "report": "absent/page.html"},
        {"output": "out.csv", "transform": "bendy"},
        {"output": "out.csv", "ensemble": "absent.json"},
    ],
)
def test_a_bad_call_changes_no_file(options):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises((ValueError, OSError)):
        coalign.batch("pairs.csv", **options)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_column_added_to_the_results_is_not_lost():
    jobs_run(listing(GOOD[:1]))
    Path("out.csv").write_text(Path("out.csv").read_text().replace("\n", ",notes\n"))
    with pytest.raises(ValueError, match="'notes'"):
        jobs_run()


def test_results_of_the_first_format_are_kept():
    shutil.copy(Path(__file__).parent / "samples" / "results-v1.csv", "out.csv")
    old = results()
    jobs_run(listing(GOOD[:1]))
    assert results()[1:] == old


def test_processes_give_what_threads_give():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        apart = coalign.batch("pairs.csv", executor=executor, ensemble=coalign.Ensemble.default())
    np.testing.assert_array_equal(
        [row.matrix for row in apart], [row.matrix for row in coalign.batch("pairs.csv")]
    )


def wait_for_rows(count):
    deadline = time.monotonic() + 120
    while not (Path("out.csv").exists() and len(results()) >= count):
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(("stop", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_a_stopped_batch_keeps_its_rows(stop, status):
    command = [
        sys.executable,
        "-m",
        "coalign",
        "batch",
        listing(GOOD * 300),
        "-o",
        "out.csv",
        "--workers",
        "1",
    ]
    # A shell starts background jobs, perhaps these tests, deaf to Ctrl-C.
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        wait_for_rows(3)
        process.send_signal(getattr(signal, stop))
        assert process.wait(30) == status
    done = len(results())
    assert done < 300
    assert jobs_run(listing((GOOD * 300)[: done + 2])) == 2


def test_a_dask_cluster_survives_a_killed_worker():
    distributed = pytest.importorskip("distributed")
    local = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with distributed.LocalCluster(n_workers=0, **local) as cluster, ThreadPoolExecutor(1) as aside:
        start = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            cluster.scheduler_address,
            "--nthreads=1",
        ]
        start += ["--no-nanny", "--no-dashboard", "--host=127.0.0.1", "--dashboard-address=127.0.0.1:0"]
        workers = [subprocess.Popen(start)]
        try:
            arguments = [
                "batch",
                listing(GOOD * 12),
                "-o",
                "out.csv",
                "--scheduler",
                cluster.scheduler_address,
            ]
            running = aside.submit(cli.run, arguments)
            wait_for_rows(2)
            workers[0].kill()
            assert len(results()) < 36
            workers.append(subprocess.Popen(start))
            assert running.result(120) == 0
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    expected = [str(row.matrix[0, 2]) for row in coalign.batch("pairs.csv")]
    assert [row["a13"] for row in results()] == expected * 12


def test_a_pair_leaves_only_its_row_in_memory():
    cv2.imwrite("small.png", T[:96, :96].astype(np.uint8))

    def peak(count):
        table = listing([("small.png", "small.png")] * count)
        gc.collect()
        tracemalloc.start()
        with ThreadPoolExecutor(1) as executor:
            outcomes = coalign.batch(table, executor=executor, transform="translation")
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert {outcome.status for outcome in outcomes} == {"matched"}
        return most

    few = min(peak(2), peak(2))
    assert (peak(202) - few) / 200 < 96 * 96 * 0.8  # less than the bytes of one image


@pytest.mark.parametrize(
    ("job", "option"),
    [("batch", "report"), ("batch", "output"), ("evaluate", "plot"), ("evaluate", "output")],
)
def test_an_output_of_another_kind_is_refused_before_the_work(tmp_path, monkeypatch, job, option):
    table = coalign.demo.write_pairs(tmp_path / "drawn", 2)
    (tmp_path / "mine.xlsx").write_text("mine")
    monkeypatch.delattr("coalign.batches.run.register_pair")
    with pytest.raises(ValueError, match="must end in"):
        getattr(coalign, job)(table, **{option: tmp_path / "mine.xlsx"})
    assert (tmp_path / "mine.xlsx").read_text() == "mine"

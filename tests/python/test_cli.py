import csv
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import rasterio
from coalign import cli
from drawn import known_result, north_up, pose, texture, write_raster

SCENE = texture(200, 200).astype(np.uint8)
MOVING, FIXED = SCENE[3:163, 7:187], SCENE[:170, :190]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    other = texture(160, 180, seed=1).astype(np.uint8)
    for name, image in {"m": MOVING, "f": FIXED, "other": other, "flat": 0 * FIXED}.items():
        cv2.imwrite(f"{name}.png", image)
    known_result(pose(x=7, y=3), MOVING, FIXED).save("known.json")
    Path("points.csv").write_text("x,y\n1,2\n")
    Path("pairs.csv").write_text("moving,fixed\nm.png,f.png\n")


@pytest.fixture
def run(capsys):
    def run(line, status=0):
        found = cli.run(line.split())
        printed = capsys.readouterr()
        assert found == status, printed
        return printed

    return run


def modules_after(line):
    script = f"import sys; from coalign import cli; cli.run({line.split()}); print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_start_up_loads_only_what_is_needed():
    assert "numpy" not in modules_after("--help")
    assert not {"cv2", "scipy", "rasterio", "matplotlib", "tqdm"} & modules_after("register m.png f.png")


def test_every_command_has_help(run):
    for name in cli.root.list_commands(None):
        assert f"coalign {name}" in run(f"{name} --help").out


def test_register_writes_everything(run):
    printed = run(
        "register m.png f.png -o out.png --save-transform t.json --save-transform t.tfm --plot p.png"
    )
    assert "+7.00, +3.00 px" in printed.out
    np.testing.assert_allclose(cv2.imread("out.png", -1)[3:163, 7:187], MOVING, atol=1)
    assert json.loads(Path("t.json").read_text()) == json.loads(run("register m.png f.png --json").out)
    assert Path("t.tfm").read_text().startswith("#Insight")
    assert cv2.imread("p.png").std() > 10


def test_a_refusal_writes_no_answer(run):
    printed = run("register other.png f.png -o out.png --save-transform t.json --json", status=3)
    assert json.loads(printed.out)["ok"] is False
    assert printed.err.startswith("coalign: no match: ")
    assert not {"out.png", "t.json"} & {path.name for path in Path().iterdir()}
    Path("refused.json").write_text(printed.out)
    run("apply refused.json other.png -o out.png", status=3)


def test_search_options(run):
    cv2.imwrite("bands.png", np.dstack([MOVING, cv2.imread("other.png", -1), MOVING[::-1]]))
    assert "+7.00" in run("register bands.png f.png --moving-band 2 --prior known.json --transform rigid").out
    assert "flip" in run("register bands.png f.png --moving-band 0 --mirror").out
    run("register bands.png f.png --moving-band 1 --max-shift 20", status=3)


def test_georeferencing_is_reported_and_corrected(run):
    write_raster("m.tif", MOVING)
    write_raster("f.tif", FIXED)
    assert "+70.0" in run("register m.tif f.tif -o out.tif --no-resample --transform translation").out
    with rasterio.open("out.tif") as file:
        assert file.transform.almost_equals(north_up(500_070, 3_999_970), precision=0.1)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("register m.png", "FIXED"),
        ("regster m.png f.png", "regster"),
        ("register absent.png f.png", "absent.png"),
        ("register . f.png", "not a regular file"),
        ("register known.json f.png", "known.json"),
        ("register flat.png f.png", "flat"),
        ("register m.png f.png --fixed-mask flat.png", "fixed"),
        ("register m.png f.png --transform bendy", "bendy"),
        ("register m.png f.png -o ./f.png", "overwrite"),
        ("register m.png f.png -o a.png --plot a.png", "same path"),
        ("register m.png f.png -o nowhere/a.png", "does not exist"),
        ("register m.png f.png -o a.xyz", "must end in"),
        ("register m.png f.png --transform projective --save-transform a.tfm", "projective"),
        ("apply known.json f.png -o a.png", "190 x 170"),
        ("apply known.json m.png", "-o"),
        ("apply known.json m.png -o m.png", "overwrite"),
        ("apply known.json m.png -o a.tif --no-resample", "no georeferencing"),
        ("apply m.png m.png -o a.png", "coalign result"),
        ("stack m.png", "needs two"),
        ("stack m.png f.png -o a.png", "need a .tif"),
        ("stack m.png f.png -o f.png", "overwrite"),
        ("register m.png f.png --prior absent.json", "absent.json: no such file"),
        ("register m.png f.png --plto p.png", "see coalign register --help"),
        ("locate absent.png f.png", "absent.png: no such file"),
        ("locate f.png f.png --mask f.png -o known.json", "not a folder"),
        # An output named as another kind of file is often an input that a shell's pattern put there.
        ("stack --save-transforms other.png m.png f.png", "must end in .csv"),
        ("locate --save-model other.png f.png f.png --mask f.png", "must end in .npz"),
        ("apply known.json points.csv -o other.png", "must end in .csv"),
        ("batch pairs.csv -o results.xlsx", "must end in .csv"),
        ("batch pairs.csv -o results.csv --report points.csv", "must end in .html"),
        ("train pairs.csv -o points.csv", "must end in .json"),
        ("evaluate pairs.csv --plot scores.xyz", "must end in .png"),
        ("register m.png f.png -o a.png --plot p.pgf", "must end in .png"),
        ("bounds f.png --plot nowhere/p.png", "does not exist"),
        ("demo -o known.json", "must end in .png"),
    ],
)
def test_bad_input_is_one_line_and_changes_nothing(run, line, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    printed = run(line, status=2)
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert message in printed.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.skipif(os.name != "posix", reason="it needs POSIX permissions")
def test_a_replaced_file_keeps_its_permissions_and_a_read_only_one_stays(run, monkeypatch):
    Path("other.png").chmod(0o600)
    run("apply known.json m.png -o other.png")
    assert Path("other.png").stat().st_mode & 0o777 == 0o600
    Path("flat.png").chmod(0o444)
    monkeypatch.setattr(os, "access", lambda path, _: bool(Path(path).stat().st_mode & 0o200))  # even as root
    assert "read-only" in run("apply known.json m.png -o flat.png", status=2).err
    assert not cv2.imread("flat.png").any()


@pytest.mark.skipif(os.name != "posix", reason="Windows ends a process without a signal")
def test_kill_stops_a_job_as_ctrl_c_does():
    line = [sys.executable, "-m", "coalign", "locate", "f.png", *["m.png"] * 2000, "--mask", "f.png"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as job:
        job.stdout.readline()
        job.send_signal(signal.SIGTERM)
        assert job.communicate()[1].endswith("coalign: interrupted\n")
    assert job.returncode == 130


def test_apply_to_images_both_ways(run):
    run("apply known.json m.png -o there.png --labels --fill 9")
    run("apply known.json there.png -o back.png --inverse")
    assert cv2.imread("there.png", -1)[0, 0] == 9
    np.testing.assert_array_equal(cv2.imread("back.png", -1), MOVING)


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("name,x,y,z\n=a,1,2.5,-4\n", "name,x,y,z\n'=a,8.0,5.5,-4\n"),
        ("Cells\n\nY (px);X (px)\n2,5;1\n", "Y (px),X (px)\n5.5,8.0\n"),
        ("index,axis-0,axis-1\n0,2.5,1\n", "index,axis-0,axis-1\n0,5.5,8.0\n"),
        ("1 2.5\n", "x,y\n8.0,5.5\n"),
        ("x,y\n", "x,y\n"),
    ],
)
def test_apply_to_points(run, table, expected):
    Path("points.csv").write_text(table)
    assert run("apply known.json points.csv").out == expected
    run("apply known.json points.csv -o there.csv")
    run("apply known.json there.csv -o back.csv --inverse")
    assert run("apply known.json back.csv").out == expected


def test_points_of_three_unnamed_axes_are_not_guessed(run):
    Path("points.csv").write_text("index,axis-0,axis-1,axis-2\n0,1,2,3\n")
    assert "three axes" in run("apply known.json points.csv", status=2).err


def test_stack_names_what_it_cannot_place_and_keeps_the_rest(run):
    printed = run("stack m.png other.png f.png --reference 2 -o out.tif", status=3)
    rows = list(csv.DictReader(printed.out.splitlines()))
    assert [row["ok"] for row in rows] == ["true", "false", "true"]
    assert float(rows[0]["a13"]) == pytest.approx(7, abs=0.05)
    assert "other.png is not placed" in printed.err
    assert [page.any() for page in cv2.imreadmulti("out.tif")[1]] == [True, False, True]

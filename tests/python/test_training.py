import shutil
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import coalign
import cv2
import numpy as np
import pytest
from coalign import cli
from coalign.io.pairs import matrix_columns, read_pairs
from coalign.io.tables import write_table
from coalign.pipeline import align
from coalign.training import calibration, cases, rewarp
from textures import miss, shifted, texture, view

SIDE = 96
calls = []


def pair(seed):
    fixed = texture(seed, SIDE + 32)
    shift = np.random.default_rng(seed).uniform(-12, 12, 2)
    moving, truth = view(fixed, SIDE, shift=shift)
    return moving, fixed, truth


def best_shift(moving, fixed):
    calls.append(1)
    if np.greater(moving.shape, fixed.shape).any():
        return None
    scores = cv2.matchTemplate(np.nan_to_num(fixed), np.nan_to_num(moving), cv2.TM_CCOEFF_NORMED)
    return shifted(np.eye(3), *cv2.minMaxLoc(scores)[3])


def write(folder, seeds, priors=False):
    rows = []
    for index, seed in enumerate(seeds):
        moving, fixed, truth = pair(seed)
        for name, image in ((f"m{index}.png", moving), (f"f{index}.png", fixed)):
            cv2.imwrite(str(folder / name), image.clip(0, 255).astype(np.uint8))
        rows.append([f"m{index}.png", f"f{index}.png", 2, *truth[:2].ravel(), *[1, 0, 16, 0, 1, 16] * priors])
    columns = [
        "moving",
        "fixed",
        "tolerance",
        *matrix_columns("a")[:6],
        *matrix_columns("prior")[:6] * priors,
    ]
    write_table(folder / "pairs.csv", columns, rows)
    return folder / "pairs.csv"


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return write(tmp_path_factory.mktemp("pairs"), range(8))


@pytest.fixture(scope="module")
def trained(table):
    return coalign.train(table, best_shift, 3, cache=table.parent)


def accepts_only_related_pairs(ensemble, **options):
    moving, fixed, truth = pair(100)
    found = align(moving, fixed, ensemble=ensemble, **options)
    right = found.ok and miss(found.matrix, truth, moving, fixed) < 0.3
    return right and not any(
        align(pair(101 + i)[0], fixed, ensemble=ensemble, **options).ok for i in range(3)
    )


def test_a_users_function_becomes_a_member(trained, tmp_path):
    assert trained.proposers == ["best_shift"] and 1 <= len(trained.members) <= 3
    trained.save(tmp_path / "mine.json")
    loaded = coalign.Ensemble.load(tmp_path / "mine.json", [best_shift])
    assert loaded == trained and accepts_only_related_pairs(loaded)


def test_retraining_repeats_no_work_but_on_a_changed_file(table, trained, tmp_path):
    calls.clear()
    assert coalign.train(table, best_shift, 3, cache=table.parent) == trained
    assert len(calls) == 1  # which checks that the function has not changed
    (table.parent / "m3.png").touch()
    calls.clear()
    coalign.train(table, best_shift, 3, cache=table.parent)
    assert 8 <= len(calls) < 30


def test_an_interrupted_run_resumes(table, trained, tmp_path):
    limit, done = [60], []

    def tiring(moving, fixed):
        if len(done) == limit[0]:
            raise KeyboardInterrupt
        done.append(1)
        return best_shift(moving, fixed)

    with ThreadPoolExecutor(1) as one, pytest.raises(KeyboardInterrupt):
        coalign.train(table, tiring, 3, one, cache=tmp_path)
    limit[0] = None
    resumed = coalign.train(table, tiring, 3, cache=tmp_path)
    assert len(done) <= len(cases.make_cases(read_pairs(table), [], "affine")) + 2
    assert resumed.stages[0][1:] == trained.stages[0][1:]


def test_the_papers_proposers_train_in_two_dimensions_on_processes(tmp_path):
    pool = ["phase-gaussian1", "corner300-intensity-vod-vote"]
    with ProcessPoolExecutor(1, get_context("spawn")) as processes:
        ensemble = coalign.train(
            write(tmp_path, range(5), True), pool, 4, processes, dimensions=2, cache=False
        )
    assert ensemble.dimensions == 2 and set(ensemble.proposers) <= set(pool)
    assert accepts_only_related_pairs(ensemble, prior=coalign.Prior(shifted(np.eye(3), 16, 16)))


def test_the_command_adapts_the_default_even_to_frames_of_one_scene(tmp_path, capsys):
    output = tmp_path / "mine.json"
    arguments = ["train", write(tmp_path, [0, 0, 0], True), "-o", output, "--cache", tmp_path]
    assert cli.run(list(map(str, arguments))) == 0
    assert "Stages:" in capsys.readouterr().out
    adapted = coalign.Ensemble.load(output)
    assert adapted.members == coalign.Ensemble.default().members
    assert accepts_only_related_pairs(adapted)


def test_bad_input_is_named_and_nothing_is_overwritten(table, tmp_path, capsys):
    for options, message in (
        ({"members": 201}, "1 to 200"),
        ({"members": 2.5}, "whole number"),
        ({"dimensions": 2}, "prior11"),
        ({"pool": "x"}, "'x'"),
    ):
        with pytest.raises(ValueError, match=message):
            coalign.train(table, **options)
    with pytest.raises(ValueError, match="no proposer came near"):
        coalign.train(table, [lambda moving, fixed: None], cache=False, transform="translation")
    copy = shutil.copytree(table.parent, tmp_path / "copy")
    assert cli.run(["train", str(copy / "pairs.csv"), "-o", str(copy / "m1.png")]) == 2
    assert "must end in .json" in capsys.readouterr().err
    (copy / "m0.png").write_text("not an image")
    with pytest.raises((ValueError, OSError), match=r"m0\.png"):
        coalign.train(copy / "pairs.csv", "sift", cache=False)


@pytest.mark.parametrize("name", rewarp.REWARPS)
@pytest.mark.parametrize("seed", range(3))
def test_a_rewarped_pairs_truth_carries_one_image_onto_the_other(name, seed):
    fixed = texture(seed)
    moving, truth = view(fixed, 180, degrees=20)
    random = np.random.default_rng(seed)
    moving, fixed, truth = rewarp.rewarped(name, moving, fixed, coalign.scoring.Truth(truth), random)
    warped = cv2.warpPerspective(moving, truth.matrix, fixed.shape[::-1], borderValue=np.nan)
    both = np.isfinite(warped + fixed)
    assert both.sum() > 1000 and np.corrcoef(warped[both], fixed[both])[0, 1] > (
        0.4 if name == "noise" else 0.98
    )


def test_the_calibration_recovers_known_odds_and_tails():
    random = np.random.default_rng(0)
    features = random.normal(size=(20000, 3))
    right = random.random(20000) < 1 / (1 + np.exp(1 - features @ [2, 0.5, -0.3]))
    stage = calibration.calibrate("any", features, right, ~right, None, np.ones(len(right)))
    assert [stage.intercept, *stage.coefficients] == pytest.approx([-1, 2, 0.5, 0], abs=0.08)
    false = features[~right] @ stage.coefficients + stage.intercept
    assert 0 < np.mean(false >= stage.accept) < 0.002

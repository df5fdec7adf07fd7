"""What holds for the public names as a whole."""

import ast
import pickle
from pathlib import Path

import coalign
import numpy as np
import pytest
from coalign import Prior, bounds, solvers
from drawn import known_result, texture

IMAGE = texture(96, 96)
POINTS = np.random.default_rng(0).uniform(0, 100, (12, 2))


def test_type_checkers_see_the_names_that_load_lazily():
    tree = ast.parse(Path(coalign.__file__).read_text(encoding="utf-8"))
    declared = {node.asname for node in ast.walk(tree) if isinstance(node, ast.alias)} - {None}
    assert declared == set(coalign.__all__)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: coalign.register(IMAGE, IMAGE, threads=2.5), "threads must be a whole number"),
        (lambda: coalign.register(IMAGE, IMAGE, transform=None), "unknown transform"),
        (lambda: coalign.register(IMAGE, IMAGE, prior=np.eye(3)), "coalign.Prior"),
        (lambda: Prior(np.eye(3), shift=(4, 5)), "shift must be one number"),
        (lambda: Prior(np.eye(3), rotation=None), "rotation must be one number"),
        (lambda: Prior(known_result(np.eye(3), IMAGE, IMAGE)), "not a Result"),
        (lambda: solvers.max_weight_clique([[0]], time_limit="1"), "time limit must be one number"),
        (lambda: coalign.AppearanceModel.learn(IMAGE, IMAGE > 0).translation_map(IMAGE, 2.5), "step"),
        (lambda: coalign.save_track("track.csv", []), "the fixes and then"),
        (lambda: coalign.save_track([]), "one or more files"),
        (lambda: coalign.demo.scene(size=100.5), "whole number"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_numpy_numbers_and_huge_counts_are_taken():
    prior = Prior(np.eye(3), shift=np.float32(9), rotation=np.array(3), scale=np.int64(2))
    assert (prior.shift, prior.rotation, prior.scale) == (9, 3, 2)
    for threads in (np.int64(2), 10**12):
        assert coalign.register(IMAGE, IMAGE, threads=threads).ok


@pytest.mark.parametrize(("transform", "degree"), [("rigid", None), ("projective", None), ("polynomial", 3)])
def test_a_fit_can_be_sent_to_another_process(transform, degree):
    fit = bounds.estimate(POINTS, POINTS + 3, transform, degree=degree)
    copy = pickle.loads(pickle.dumps(fit))
    assert copy.names == fit.names
    np.testing.assert_allclose(copy.map_points(POINTS), POINTS + 3, atol=1e-6)


def test_any_result_loads_a_saved_one(tmp_path):
    known_result(np.diag([2.0, 2, 1]), IMAGE, IMAGE).save(tmp_path / "t.json")
    assert coalign.Location.load(tmp_path / "t.json").matrix[0, 0] == 2

import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from coalign import Ensemble, Prior, _core
from coalign.members import Proposers
from coalign.pipeline import align, member_guesses, options_for
from coalign.training.rewarp import about
from skimage import data
from textures import miss, shifted, texture, view

FIXED = texture(0)
MOVING, TRUTH = view(FIXED, side=200, degrees=130, scale=0.85)
OTHER = texture(1)
DEFAULT = Ensemble.default()


def flip(image):
    return np.array([[-1, 0, image.shape[1] - 1], [0, 1, 0], [0, 0, 1]])


def test_an_easy_pair_stops_after_the_first_stage():
    found = pickle.loads(pickle.dumps(align(255 - MOVING, FIXED)))
    assert found.ok and found.reason == "" and found.confidence > 0.99
    assert miss(found.matrix, TRUTH, MOVING, FIXED) < 0.2
    assert found.proposers == (DEFAULT.proposers[0],)
    assert found.covariance_at((3, 4)).shape == (2, 2)


def test_and_does_not_import_opencv():
    script = (
        "import sys, numpy as np; from coalign.pipeline import align\n"
        "a = np.random.default_rng(0).random((50, 50), np.float32).repeat(4, 0).repeat(4, 1)\n"
        "assert align(a[5:, 9:], a).ok and not {'cv2', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_unrelated_images_are_refused_after_every_stage():
    found = align(OTHER, FIXED)
    assert not found.ok and found.confidence < 0.5 and "nothing in common" in found.reason
    assert list(found.proposers) == DEFAULT.proposers
    assert np.isfinite(found.matrix).all() and np.isfinite(found.covariance).all()
    assert len(align(OTHER, FIXED, thorough=False).proposers) == 1


def test_the_compiled_default_is_the_stored_one():
    for moving in (MOVING, OTHER):
        options = options_for("affine", None, Proposers(moving, FIXED, "affine", None), 1)
        compiled, loaded = _core.pipeline.register(moving, FIXED, options), align(moving, FIXED, threads=3)
        assert compiled.confidence == loaded.confidence
        assert np.array_equal(compiled.matrix, loaded.matrix)


def test_a_mirror_image_is_named_or_on_request_found():
    mirrored, truth = MOVING[:, ::-1], TRUTH @ flip(MOVING)
    assert "mirror=True" in align(mirrored, FIXED).reason
    for options in ({"mirror": True}, {"prior": Prior(shifted(truth, 9, 5))}):
        found = align(mirrored, FIXED, **options)
        assert found.ok and miss(found.matrix, truth, MOVING, FIXED) < 0.2
    assert miss(align(MOVING, FIXED, mirror=True).matrix, TRUTH, MOVING, FIXED) < 0.2


def test_left_and_right_of_a_nearly_symmetric_scene_are_not_confused():
    scene = FIXED + FIXED[:, ::-1] + 0.7 * (OTHER - OTHER.mean())
    moving, truth = view(scene, side=200, degrees=20)
    assert miss(align(moving, scene).matrix, truth, moving, scene) < 0.2
    refused = align(moving[:, ::-1], scene)
    assert not refused.ok and refused.confidence < 0.1 and "mirror=True" in refused.reason
    assert len(refused.proposers) == 1  # the mirrored pose fitted beyond doubt, until it met the true one


@pytest.mark.parametrize("asymmetry", [1.2, 1.35, 1.5, "coarse"])
def test_a_faintly_symmetric_scene_does_not_match_its_mirror_image(asymmetry):
    scene = FIXED + FIXED[:, ::-1]
    if asymmetry == "coarse":
        scene += 2 * cv2.GaussianBlur(OTHER, (0, 0), 5) - cv2.GaussianBlur(scene, (0, 0), 3)
    else:
        scene += asymmetry * (OTHER - OTHER.mean())
    refused = align(view(scene, side=200, degrees=20)[0][:, ::-1], scene)
    assert not refused.ok and "mirror=True" in refused.reason


def test_a_symmetric_scene_is_ambiguous_only_if_mirrors_are_searched():
    scene = FIXED + FIXED[:, ::-1]
    moving, _ = view(scene, side=200, degrees=20)
    assert align(moving, scene).ok
    assert "ambiguous" in align(moving, scene, mirror=True).reason


def oblique(scene, side, distortion, turns):
    """A view through a distortion between two turns about the centre, and its true matrix."""
    origin, middle = np.zeros(2), np.array(scene.shape[::-1]) / 2
    to_view = (
        about(origin, np.full(2, side / 2), turns[0], 1) @ distortion @ about(middle, origin, turns[1], 1)
    )
    view = cv2.warpPerspective(scene, to_view, (side, side), flags=cv2.INTER_CUBIC, borderValue=np.nan)
    return view, np.linalg.inv(to_view)


@pytest.mark.parametrize(("seed", "side"), [(0, 600), (7, 400), (11, 600)])
def test_a_steep_view_is_fitted_all_over_or_not_at_all(seed, side):
    scene = cv2.resize(texture(seed, side=side), (400, 400), interpolation=cv2.INTER_AREA)
    tilt = np.array([[1, 0, 0], [0, 0.87, 0], [0, 0.5 / 400, 1]])
    moving, truth = oblique(scene, 300, tilt, np.random.default_rng(seed).uniform(0, 360, 2))
    found = align(moving, scene, transform="projective")
    assert found.ok and miss(found.matrix, truth, moving, scene) < 0.3
    flat = align(moving, scene, transform="affine")
    assert not flat.ok and "wider transform" in flat.reason
    assert flat.error > 0.8 * miss(flat.matrix, truth, moving, scene)


@pytest.mark.parametrize("degrees", [75, 90, 105])
def test_a_stretched_wall_is_never_matched_a_few_bricks_off(degrees):
    wall = data.brick().astype(np.float32)
    moving, truth = oblique(wall, 384, np.diag([1.08, 0.92, 1]), (2 * degrees, degrees))
    found = align(moving, wall)
    assert miss(found.matrix, truth, moving, wall) < 0.3 and (found.ok or "ambiguous" in found.reason)


@pytest.mark.parametrize("degrees", [0, 20, 30])
def test_a_stretched_chessboard_is_ambiguous(degrees):
    board = data.checkerboard().astype(np.float32)
    moving, _ = oblique(board, 160, np.diag([1.12, 0.88, 1]), (2 * degrees, degrees))
    assert "ambiguous" in align(moving, board).reason


def test_a_repeating_scene_is_ambiguous_until_a_prior_leaves_one_answer():
    tiles = np.tile(FIXED[:64, :64], (4, 4))
    moving, truth = view(tiles, side=200, shift=(23, -3))
    refused = align(moving, tiles)
    assert not refused.ok and refused.confidence <= 0.5 and "ambiguous" in refused.reason
    found = align(moving, tiles, prior=Prior(shifted(truth, 5, 5), shift=15))
    assert found.ok and miss(found.matrix, truth, moving, tiles) < 0.2


def test_a_refusal_says_when_the_search_was_too_narrow():
    assert "rotation of 130" in align(MOVING, FIXED, transform="translation").reason
    assert "60 px from the prior" in align(MOVING, FIXED, prior=Prior(shifted(TRUTH, 60, 0), shift=10)).reason


def test_with_no_hypothesis_the_best_guess_is_the_prior():
    silent = replace(DEFAULT, members=(), stages=(DEFAULT.stages[-1]._replace(proposer="silent"),))
    silent = replace(silent, own={"silent": lambda moving, fixed: None})
    found = align(MOVING, FIXED, prior=Prior(TRUTH), ensemble=silent)
    assert not found.ok and found.confidence == 0 and found.error > 100
    assert np.allclose(found.matrix, TRUTH)
    assert member_guesses(MOVING, FIXED, ensemble=silent) == {"silent": None}


def test_an_error_in_a_users_proposer_reaches_the_user():
    broken = replace(DEFAULT, members=(), stages=(DEFAULT.stages[-1]._replace(proposer="broken"),))
    with pytest.raises(ZeroDivisionError):
        align(MOVING, FIXED, ensemble=replace(broken, own={"broken": lambda moving, fixed: 1 / 0}))


def test_every_proposer_gives_its_own_guess():
    guesses = member_guesses(MOVING, FIXED)
    assert list(guesses) == DEFAULT.proposers
    assert all(miss(guesses[name], TRUTH, MOVING, FIXED) < 0.2 for name in (DEFAULT.proposers[0], "sift"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threads": 0}, "threads"),
        ({"transform": "bendy"}, "unknown transform"),
        ({"ensemble": Path(__file__)}, "cannot read the ensemble"),
        ({"ensemble": 3}, "an Ensemble or"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        align(MOVING, FIXED, **options)

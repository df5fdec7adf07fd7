"""The network that judges doubtful poses, and the scripts that train it."""

import importlib
from pathlib import Path

import coalign
import cv2
import numpy as np
import pytest
from coalign._core import network
from coalign.io.images import load_grey
from coalign.io.pairs import read_pairs
from numpy.lib.stride_tricks import sliding_window_view

ROOT = Path(__file__).parents[2]
STORED = (ROOT / "cpp/src/members/network/weights.inc").read_text()


def overlay(seed, side=200):
    """Two drawn sensors' views of one place, on one grid."""
    scene = coalign.demo.scene(seed=seed)
    moving, fixed = load_grey(scene.moving), load_grey(scene.fixed)
    laid = cv2.warpPerspective(moving, scene.matrix, fixed.shape[::-1], borderValue=np.nan)
    return [cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA) for image in (laid, fixed)]


def plain_network(source):
    """The stored weights as two functions, of cues and of two images' traits, in NumPy."""
    stored = iter(int(number) / 1024 for number in "".join(source.splitlines()[1:]).split(","))

    def layer(inputs, outputs, side=1, stride=1, dilation=1, least=0):
        weights = np.fromiter(stored, float, side * side * inputs * outputs).reshape(side, side, inputs, -1)
        biases = np.fromiter(stored, float, outputs)
        margin, span = (side - 1) // 2 * dilation, (side - 1) * dilation + 1

        def apply(cells):
            padded = np.pad(cells, [(margin, margin), (margin, margin), (0, 0)])
            taps = sliding_window_view(padded, (span, span), (0, 1))[
                ::stride, ::stride, :, ::dilation, ::dilation
            ]
            return np.maximum(np.einsum("yxiab,abio->yxo", taps, weights, optimize=True) + biases, least)

        return apply

    stem = layer(5, 16, 4, 2), layer(16, 48, 4, 2)
    residuals = [layer(48, 48, 3, dilation=step) for step in (1, 2, 4, 1)]
    projection = layer(48, 32, least=-np.inf)
    head = layer(64, 32), layer(32, 32, 3), layer(32, 1, least=-np.inf)
    assert next(stored, None) is None

    def describe(cues):
        cells = stem[1](stem[0](cues))
        for residual in residuals:
            cells = cells + residual(cells)
        return projection(cells)

    return describe, lambda a, b: head[2](head[1](head[0](np.dstack([a * b, a + b]))))[..., 0]


def cues_of(image):
    return network.cues_of(image).reshape(*image.shape, -1)


@pytest.mark.parametrize("shape", [(64, 92), (13, 75)])
def test_the_core_computes_what_numpy_does(shape):
    images = [image[60:, 20:][: shape[0], : shape[1]] for image in overlay(0)]
    describe, compare = plain_network(STORED)
    first, second = (describe(cues_of(image)) for image in images)
    known = [cues_of(image)[1::4, 1::4, 2][: len(first), : first.shape[1]] > 0 for image in images]
    pooled = []
    for shift in ((0, 0), network.DECOY_SHIFT):
        odds = compare(first, np.roll(second, shift, (0, 1)))[known[0] & np.roll(known[1], shift, (0, 1))]
        pooled.append(odds.sum() / np.sqrt(odds.size + 1) * 4 / network.PIXELS_ACROSS)
    assert network.opinion(*images) == pytest.approx(pooled[0] - network.DECOY_SHARE * pooled[1], abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_it_tells_true_overlays_of_scenes_that_it_never_saw(seed):
    moving, fixed = overlay(seed)
    assert network.opinion(moving, fixed) > 1 and network.opinion(-moving, fixed) > 1
    assert network.opinion(moving, overlay(seed + 1)[1]) < 0
    assert network.opinion(np.roll(moving, 12, 1), fixed) < 0


def test_cues_ignore_gain_and_offset_and_are_zero_without_data():
    image = overlay(1)[0]
    cues = cues_of(image)
    np.testing.assert_allclose(cues_of(40 * image + 300), cues, atol=2e-3)
    assert np.isnan(image).any() and not cues[np.isnan(image)].any() and np.abs(cues).max() <= 1


def test_images_without_data_get_no_opinion_and_unlike_sizes_an_error():
    image = overlay(0)[1]
    assert network.opinion(np.full_like(image, np.nan), image) == 0
    with pytest.raises(ValueError, match="one size"):
        network.opinion(image, image[1:])


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts/network")
    return importlib.import_module


@pytest.fixture
def examples(script, tmp_path):
    sources = map(script("sources").from_pair, read_pairs(coalign.demo.write_pairs(tmp_path, count=3)))
    return list(script("examples").examples_from(list(sources), 14, np.random.default_rng(0)))


def test_training_examples_are_aligned_just_when_they_say_so(examples):
    def agreement(example):
        first, second = (cues_of(image)[..., :2] for image in example.pixels.astype(np.float32))
        return np.vdot(first, second) / (np.linalg.norm(first) * np.linalg.norm(second))

    true, false = ([agreement(e) for e in examples if e.true == kind] for kind in (True, False))
    assert min(len(true), len(false)) > 5 and np.median(true) > max(false)


def test_training_learns_and_exports_what_it_learned(script, examples):
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    fitting, model = script("fitting"), script("model").Network()
    batches = fitting.Batches(examples, np.random.default_rng(0))
    batch = batches.draw()
    before = fitting.losses(model, *batch)
    list(fitting.fit(model, batches, None, 40, 5e-3))
    assert (fitting.losses(model, *batch) < before).all()

    cues = batch[0][:2]
    traits = model.describe(cues)[1]
    describe, compare = plain_network(model.as_source())
    exported = compare(*map(describe, cues.permute(0, 2, 3, 1).numpy()))
    np.testing.assert_allclose(exported, model.compare(*traits.chunk(2))[0].detach(), atol=0.1)

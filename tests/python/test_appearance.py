import csv
import io
import json
import pickle
from pathlib import Path

import coalign
import cv2
import numpy as np
import pytest
from coalign import AppearanceModel, cli
from coalign.appearance.plots import mutual_information
from coalign.geometry import as_matrix, map_points
from coalign.members import Proposers
from skimage.metrics import normalized_mutual_information

SIZE = 200


def grain(seed, along, across, shape=(SIZE, SIZE)):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=shape), (0, 0), along, sigmaY=across)
    return noise / noise.std()


def shape_mask():
    y, x = np.mgrid[:SIZE, :SIZE] - SIZE / 2
    angle = np.arctan2(y, x)
    return np.hypot(x, y) < 44 + 11 * np.cos(3 * angle) + 8 * np.sin(2 * angle)


MASK = shape_mask()


def as_bytes(field):
    return np.uint8(np.clip(128 + 35 * field, 0, 255))


def individual(seed):
    """Streaks on speckle, with the same histogram."""
    return as_bytes(np.where(MASK, grain(seed, 4, 1.2), grain(seed + 100, 0.9, 0.9)))


def moved(image, degrees, scale=1.1):
    """The image, its mask, and the true matrix back to the prototype."""
    matrix = cv2.getRotationMatrix2D((100, 100), degrees, scale)
    matrix[:, 2] += 14, -7
    toned = np.uint8(np.rint(255 * (image / 255) ** 1.5))
    warped = cv2.warpAffine(toned, matrix, (230, 190), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    return warped, cv2.warpAffine(MASK * 1.0, matrix, (230, 190)) > 0.5, np.linalg.inv(as_matrix(matrix))


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


def miss(found, truth):
    points = np.argwhere(MASK)[:, ::-1]
    return np.hypot(*(map_points(found.matrix @ np.linalg.inv(truth), points) - points).T).max()


@pytest.fixture(scope="module")
def model():
    return AppearanceModel.learn(individual(0), MASK)


@pytest.mark.parametrize(("degrees", "scale"), [(10, 1.1), (130, 0.75), (-85, 1.3)])
def test_another_individual_is_found_at_any_rotation(model, degrees, scale):
    image, mask, _ = moved(individual(1), degrees, scale)
    found = model.locate(image)
    assert isinstance(found, coalign.Result) and not found.identical
    assert overlap(found.mask(), mask) > 0.85
    assert found.warp().shape == MASK.shape


@pytest.mark.parametrize("degrees", [-20, 100, 175])
def test_the_same_object_is_aligned_on_its_pixels_whatever_the_ground(model, degrees):
    image, _, truth = moved(np.where(MASK, individual(0), as_bytes(grain(7, 3, 3))), degrees)
    found = model.locate(image)
    assert found.identical and miss(found, truth) < 0.2 and found.error < 0.2


def test_a_patch_with_no_outline_is_found_by_its_pixels():
    ground = as_bytes(grain(3, 2, 2))
    image, _, truth = moved(ground, 140)
    assert miss(AppearanceModel.learn(ground, MASK).locate(image), truth) < 0.2


def test_one_of_several_objects_is_accepted(model):
    found = model.locate(np.hstack([individual(seed) for seed in (1, 2, 3)]))
    assert max(overlap(part, MASK) for part in np.hsplit(found.mask(), 3)) > 0.85


def test_a_large_prototype_serves_for_a_small_image_and_the_reverse(model):
    def enlarged(image):
        return cv2.resize(np.uint8(image), None, fx=6, fy=6)

    image, mask, _ = moved(individual(1), 30)
    assert overlap(model.locate(enlarged(image)).mask(), enlarged(mask) > 0) > 0.85
    large = AppearanceModel.learn(enlarged(individual(0)), enlarged(MASK))
    assert overlap(large.locate(image).mask(), mask) > 0.85


def test_gaps_and_units_do_not_matter(model):
    image, mask, _ = moved(individual(2), 40)
    image = image * 1e-6 - 3e-4
    image[:25], image[90:96, 100:120], image[150, 7] = np.nan, np.nan, np.inf
    assert overlap(model.locate(image).mask(), mask) > 0.85


@pytest.mark.parametrize(
    "image",
    [
        grain(5, 0.9, 0.9),
        grain(5, 4, 1.2),
        grain(5, 6, 6),
        np.zeros((99, 99)),
        grain(5, 1, 1, (16, 900)),
        np.eye(16),
    ],
    ids=["ground", "the object's texture everywhere", "clouds", "flat", "strip", "tiny"],
)
def test_an_absent_object_is_refused(model, image):
    with pytest.raises(coalign.NoMatch, match="no such object") as refusal:
        model.locate(image)
    assert not refusal.value.best.ok and np.isfinite(refusal.value.best.matrix).all()


def test_a_mask_of_the_whole_frame_does_not_match_any_frame_of_its_size():
    whole = AppearanceModel.learn(grain(1, 2, 2), np.ones((SIZE, SIZE)))
    assert not whole.locate(grain(2, 2, 2), check=False).ok
    assert whole.locate(np.rot90(grain(1, 2, 2))).identical


@pytest.mark.parametrize("energy", ["contrast", "paper"])
def test_an_object_far_larger_than_the_image_has_a_finite_energy(energy):
    learnt = AppearanceModel.learn(individual(0), MASK, energy=energy)
    assert np.isfinite(learnt.energy(individual(1), np.diag([1e-4, 1e-4, 1])))
    assert np.isfinite(learnt.energy(grain(1, 1, 1, (16, 90_000)), np.diag([0.02, 0.02, 1])))


def test_a_cutout_with_no_ground_is_a_prototype():
    image, mask, _ = moved(individual(1), 30)
    cutout = AppearanceModel.learn(np.where(MASK, individual(0), np.nan), MASK)
    assert overlap(cutout.locate(image).mask(), mask) > 0.85


def test_threads_do_not_change_the_answer(model):
    one, three = (model.locate(individual(4), threads=threads) for threads in (1, 3))
    assert np.array_equal(one.matrix, three.matrix) and one.confidence == three.confidence


def test_the_default_energy_peaks_at_the_truth_where_the_papers_prefers_a_flat_patch(model):
    image, _, truth = moved(individual(1), 25)
    assert model.energy(image, truth) > model.energy(image, as_matrix([[1, 0, 9], [0, 1, 0]]) @ truth)
    ramp = np.tile(np.arange(SIZE), (SIZE, 1))
    assert model.energy(individual(0)) > model.energy(ramp)
    paper = AppearanceModel.learn(individual(0), MASK, energy="paper")
    assert paper.energy(individual(0)) < paper.energy(ramp)
    assert paper.energy(individual(1) ** 2.0) == pytest.approx(paper.energy(individual(1)), rel=1e-3)


def test_the_papers_search_climbs_and_is_trusted_only_when_right():
    small, mask = individual(0)[::2, ::2], MASK[::2, ::2]
    paper = AppearanceModel.learn(small, mask, energy="paper")
    found = paper.locate(small, check=False)
    assert paper.energy(small, found.matrix) >= 0.99 * paper.translation_map(small, 4).max()
    assert not found.ok or overlap(found.mask(), mask) > 0.5


def test_the_translation_map_peaks_on_the_object(model):
    energies = model.translation_map(np.roll(individual(1), (10, -20), axis=(0, 1)), step=10)
    assert np.unravel_index(energies.argmax(), energies.shape) == (11, 8)


def test_several_examples_give_a_model_between_them():
    streaks, blobs = individual(0), np.where(MASK, as_bytes(grain(9, 2.5, 2.5)), individual(0))
    alone, both = (AppearanceModel.learn(examples, MASK) for examples in (streaks, [streaks, blobs]))
    assert both.energy(blobs) > alone.energy(blobs) and both.energy(streaks) < alone.energy(streaks)
    outvoted = AppearanceModel.learn([streaks] * 3, [MASK, MASK, ~MASK])
    assert outvoted.energy(blobs) == pytest.approx(alone.energy(blobs), abs=1e-4)


@pytest.mark.parametrize(
    ("prototype", "mask", "message"),
    [
        (individual(0), MASK * 0, "mask is empty"),
        (individual(0), MASK[1:], "mask is 200 x 199 pixels, but the prototype is 200 x 200"),
        (individual(0), np.eye(SIZE), "covers only 200 pixels"),
        (individual(0), np.eye(SIZE) + np.eye(SIZE)[::-1] * (np.arange(SIZE) < 60), "too thin"),
        (np.where(MASK, 9, individual(0)), MASK, "no texture"),
        (np.where(MASK, np.nan, individual(0)), MASK, "0 pixels with data"),
        ([individual(0), individual(1)[1:]], MASK, "200 x 199"),
        ([], MASK, "no prototype"),
    ],
)
def test_bad_examples_are_named(prototype, mask, message):
    with pytest.raises(ValueError, match=message):
        AppearanceModel.learn(prototype, mask)


def test_bad_arguments_are_named(model):
    with pytest.raises(ValueError, match="unknown energy"):
        AppearanceModel.learn(individual(0), MASK, energy="gibs")
    with pytest.raises(ValueError, match="no pixel with data"):
        model.locate(np.full((50, 50), np.nan))
    with pytest.raises(ValueError, match="needs 16 each way"):
        model.locate(np.eye(9))
    with pytest.raises(ValueError, match="invertible"):
        model.energy(individual(0), np.zeros((2, 3)))


def test_a_mask_saved_as_jpeg_is_the_same_mask(model, tmp_path):
    cv2.imwrite(str(tmp_path / "mask.jpg"), MASK * np.uint8(255))
    learnt = AppearanceModel.learn(individual(0), tmp_path / "mask.jpg")
    assert learnt.energy(individual(1)) == model.energy(individual(1))


def test_a_model_survives_saving_and_pickling(model, tmp_path):
    model.save(tmp_path / "streaks.model")
    for copy in (AppearanceModel.load(tmp_path / "streaks.model"), pickle.loads(pickle.dumps(model))):
        assert copy.energy(individual(1)) == model.energy(individual(1))


def test_version_1_opens():
    stored = AppearanceModel.load(Path(__file__).parent / "samples" / "appearance-v1.npz")
    assert overlap(stored.locate(individual(1)[::2, ::2]).mask(), MASK[::2, ::2]) > 0.8


def test_damaged_and_newer_models_are_named(model, tmp_path):
    path = tmp_path / "model.npz"
    model.save(path)
    whole, entries = path.read_bytes(), dict(np.load(path))
    for damaged in (whole[:900], whole[:900] + bytes(50) + whole[950:], b"", b"{}"):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="as an appearance model"):
            AppearanceModel.load(path)
    np.savez(path, **entries | {"version": 2})
    with pytest.raises(ValueError, match="newer coalign"):
        AppearanceModel.load(path)


def test_the_average_shape_of_two_masks(model, tmp_path):
    found = model.locate(individual(0))
    left = MASK & (np.arange(SIZE) < 100)
    shape = coalign.average_shape([MASK, left], [found, found])
    assert np.array_equal(shape.share, MASK / 2 + left / 2)
    assert shape.common_area == left.sum() / MASK.sum()
    assert np.array_equal(shape.plot(tmp_path / "shape.png").axes[0].images[0].get_array(), shape.share)
    with pytest.raises(ValueError, match="one mask"):
        coalign.average_shape([MASK], [found, found])


def test_the_plots_show_the_model_and_the_search(model):
    interactions = model.plot().axes[1].images[0].get_array()
    assert interactions[50, 54] > 5 * interactions[54, 50]  # the streaks run along x
    energy, *informations = model.plot_search(moved(individual(1), 20)[0]).axes[2].lines
    assert len(informations) == 2 and energy.get_ydata()[-1] > energy.get_ydata()[0]


def test_mutual_information_matches_a_closed_form_and_scikit_image():
    first = np.random.default_rng(0).integers(32, size=4000)
    second = (first + np.random.default_rng(1).integers(3, size=4000)) % 32
    plain, normalised = mutual_information(first, second)
    assert plain == pytest.approx(np.log2(32 / 3), abs=0.03)
    assert normalised == pytest.approx(normalized_mutual_information(first, second, bins=32))


def test_the_pool_member_proposes_the_pose():
    fixed = as_bytes(grain(3, 2, 2))
    moving, _, truth = moved(fixed, 60)
    (pose,) = Proposers(np.float32(moving), np.float32(fixed), "affine", None)("gibbs")
    assert np.allclose(
        map_points(pose, [(80, 70), (150, 120)]), map_points(truth, [(80, 70), (150, 120)]), atol=0.5
    )


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pictures = {
        "prototype": individual(0),
        "mask": MASK * np.uint8(255),
        "other": moved(individual(1), 30)[0],
    }
    for name, pixels in (pictures | {"ground": as_bytes(grain(5, 1, 1))}).items():
        cv2.imwrite(f"{name}.png", pixels)


def test_the_command_tries_every_image_and_writes_what_it_found(files, capsys):
    images = ["ground.png", "other.png", "prototype.png"]
    assert cli.run(["locate", "prototype.png", *images, "--mask", "mask.png", "-o", "out"]) == 3
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert [(row["image"], row["status"]) for row in rows] == list(
        zip(images, ["refused", "similar", "identical"], strict=True)
    )
    assert overlap(cv2.imread("out/other-mask.png", 0) > 0, moved(individual(1), 30)[1]) > 0.85
    assert coalign.Result.load("out/other.json").matrix[0, 2] == pytest.approx(float(rows[1]["a13"]))
    assert not list(Path("out").glob("ground*"))


def test_the_command_saves_a_model_plots_and_outlives_a_bad_file(files, capsys):
    assert (
        cli.run(["locate", "prototype.png", "other.png", "--mask", "mask.png", "--save-model", "m.npz"]) == 0
    )
    capsys.readouterr()
    assert cli.run(["locate", "m.npz", "absent.png", "other.png", "--json", "-o", "out", "--plots"]) == 2
    printed = capsys.readouterr()
    assert [json.loads(line)["ok"] for line in printed.out.splitlines()] == [False, True]
    assert "absent.png" in printed.err and cv2.imread("out/other-plot.png").std() > 20


def test_the_command_takes_a_page_of_a_volume(files, capsys):
    cv2.imwritemulti("pages.tif", [as_bytes(grain(7, 1, 1)), cv2.imread("prototype.png", 0), individual(1)])
    line = ["locate", "pages.tif", "pages.tif", "--mask", "mask.png", "--prototype-page", "1", "--page"]
    for page, status in enumerate(["refused", "identical", "similar"]):
        cli.run([*line, str(page)])
        assert f"pages.tif,{status}," in capsys.readouterr().out


def test_no_input_is_overwritten(files, capsys):
    Path("mask.png").rename("prototype-mask.png")
    assert (
        cli.run(["locate", "prototype.png", "prototype.png", "--mask", "prototype-mask.png", "-o", "."]) == 2
    )
    assert "would overwrite" in capsys.readouterr().err
    learnt = AppearanceModel.learn("prototype.png", "prototype-mask.png")
    for write in (learnt.save, learnt.plot, learnt.locate("other.png").write):
        with pytest.raises(ValueError, match="would overwrite"):
            write("prototype.png")


@pytest.mark.parametrize(("name", "least"), [("kidney", 0.7), ("starfish", 0.6), ("zebra", 0.6)])
def test_real_individuals(shared_data, name, least):
    prototype, *others = sorted((shared_data / "objects" / name).glob("??.*"))
    masks = {
        path: cv2.imread(str(path.with_name(f"{path.stem}-mask.png")), 0) > 0 for path in (prototype, *others)
    }
    real = AppearanceModel.learn(prototype, masks[prototype])
    assert np.mean([overlap(real.locate(path, check=False).mask(), masks[path]) for path in others]) > least
    assert not real.locate(shared_data / "objects" / "lung" / "01.png", check=False).ok

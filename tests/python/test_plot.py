import cv2
import numpy as np
import pytest
from coalign import cli
from coalign.geometry import zoom_by
from coalign.plots.alignment import plot_alignment
from coalign.plots.overlays import Overlay
from matplotlib.patches import Ellipse, Polygon
from pitfalls import BASE, T, cut, shift


def test_an_overlay_is_grey_only_where_the_images_line_up():
    fixed = np.pad(cv2.resize(T, None, fx=2, fy=2), ((300, 2000), (900, 0)), constant_values=128)
    truth = shift(900, 300) @ zoom_by(2, 2)

    def fringes(matrix):
        blend = Overlay.of(T, fixed, matrix, np.array([[1000, 400], [1700, 900]]), 200).blend()
        return np.nanmean(abs(blend[..., 0] - blend[..., 1]))

    nearby = [shift(x, y) @ truth for x, y in ((0.5, 0), (-0.5, 0), (0, 0.5), (0, -0.5))]
    assert fringes(truth) < min(map(fringes, nearby))


def test_the_footprint_and_the_ellipses_are_true_to_the_result():
    covariance = np.array([[200.0, 150], [150, 200]])
    figure = plot_alignment(*cut(), BASE, covariance_at=lambda _: covariance)
    (footprint,) = figure.axes[1].findobj(lambda artist: type(artist) is Polygon)
    assert footprint.get_xy()[[0, 2]].tolist() == [[6.5, -3.5], [262.5, 252.5]]
    ellipse = figure.axes[3].findobj(Ellipse)[0]
    assert (ellipse.width, ellipse.height) == pytest.approx(2 * np.sqrt(5.991 * np.array([350, 50])))
    assert ellipse.angle % 180 == pytest.approx(45)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("moving", [T[:1], np.full((9, 9), np.nan), np.ones((9, 9))])
def test_a_hopeless_guess_can_still_be_drawn(moving, tmp_path):
    plot_alignment(moving, T, shift(1e5, 0), title=r"$\nonsense$", path=tmp_path / "plot.png")
    assert cv2.imread(str(tmp_path / "plot.png")).std() > 10


def test_the_demo_finds_its_truth_and_writes_a_picture(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert cli.run(["demo"]) == 0
    assert "0.0" in capsys.readouterr().out.split("from the truth")[0].splitlines()[-1]
    assert cv2.imread("coalign-demo.png").std() > 10

"""Redraw Figures 2 to 4 of Yetik and Nehorai, with Monte Carlo variances (dots) beside the bounds (lines).

    python examples/bounds_figures.py FOLDER [VOLUME]

Given a volume, such as a NIfTI head, it also prints the bound on registering that rigidly.
"""

import argparse
from pathlib import Path

import numpy as np
from coalign import bounds
from coalign._types import Floats
from coalign.geometry import map_points
from coalign.plots.figures import new_figure, save_figure
from matplotlib.figure import Figure
from scipy import ndimage

RANDOM = np.random.default_rng(0)
SIDE = 48
BLUR = np.ones((3, 3)) / 9


def grid(side: int) -> Floats:
    """Points from 1 to `side` each way. A grid centred on the origin would make Figure 2 flat."""
    return 1.0 + np.indices((side, side)).reshape(2, -1).T


def similarity(angle: float, scale: float = 1, tx: float = 0, ty: float = 0) -> Floats:
    cosine, sine = scale * np.cos(np.radians(angle)), scale * np.sin(np.radians(angle))
    return np.array([[cosine, -sine, tx], [sine, cosine, ty], [0, 0, 1]])


def simulated(points: Floats, transform: str, angle: float, sigma: Floats | float, trials: int) -> Floats:
    """The covariance of many fits to noisy points."""
    matches = RANDOM.normal(map_points(similarity(angle), points), sigma, (trials, *points.shape))
    return np.atleast_2d(
        np.cov([bounds.estimate(points, each, transform, sigma).parameters for each in matches], rowvar=False)
    )


def figure_2(trials: int) -> Figure:
    figure = new_figure(5, 3.5)
    axes = figure.subplots()
    angles, tried = np.linspace(-170, 170, 69), np.linspace(-160, 160, 9)
    for variance in (1, 2, 3):
        sigma = np.sqrt([1, variance])
        least = [
            bounds.from_points(grid(5), "rotation", sigma, parameters=[a]).covariance[0, 0] for a in angles
        ]
        (line,) = axes.plot(angles, least, label=f"variances 1 and {variance}")
        axes.plot(
            tried,
            [simulated(grid(5), "rotation", a, sigma, trials)[0, 0] for a in tried],
            ".",
            c=line.get_c(),
        )
    axes.set(xlabel="angle (degrees)", ylabel="variance of the angle (degrees²)")
    axes.legend()
    return figure


def figure_3(trials: int) -> Figure:
    figure = new_figure(11, 3.2)
    panels = figure.subplots(1, 3)
    sides = np.arange(2, 9)
    for transform, plots in [
        ("affine", [(panels[0], [(0, 0), (1, 1), (2, 2)]), (panels[1], [(0, 1), (0, 2), (1, 2)])]),
        ("rotation", [(panels[2], [(0, 0)])]),
    ]:
        least = [bounds.from_points(grid(side), transform, parameters=similarity(60)) for side in sides]
        found = np.array([simulated(grid(side), transform, 60, 1.0, trials) for side in sides])
        for axes, entries in plots:
            for i, j in entries:
                label = ", ".join(dict.fromkeys([least[0].names[i], least[0].names[j]]))
                (line,) = axes.plot(sides**2, [bound.covariance[i, j] for bound in least], label=label)
                axes.plot(sides**2, found[:, i, j], ".", c=line.get_c())
            variances = entries[0] == (0, 0)
            axes.set(xlabel="points", title=transform, ylabel="variance" if variances else "covariance")
            axes.set_yscale("log" if variances else "linear")
            axes.legend()
    return figure


def view(scene: Floats, values: Floats) -> Floats:
    """The moving image: the scene under a similarity and, if `values` go on, a 3x3 filter."""
    places = map_points(similarity(*values[:4]), np.indices(scene.shape)[::-1].transpose(1, 2, 0))
    warped = ndimage.map_coordinates(scene, [places[..., 1], places[..., 0]], mode="nearest")
    return ndimage.convolve(warped, values[4:].reshape(3, 3)).ravel() if len(values) > 4 else warped.ravel()


def fitted(scene: Floats, truth: Floats, trials: int) -> Floats:
    """Least-squares fits to noisy views, which are maximum likelihood; each starts from the truth."""
    steps = 1e-5 * np.eye(len(truth))
    solver = np.linalg.pinv(
        np.column_stack([view(scene, truth + s) - view(scene, truth - s) for s in steps]) / 2e-5
    )
    fits = []
    for image in RANDOM.normal(view(scene, truth), 1, (trials, scene.size)):
        first = truth + solver @ (image - view(scene, truth))
        fits.append(first + solver @ (image - view(scene, first)))
    return np.array(fits)


def figure_4(trials: int) -> Figure:
    figure = new_figure(8, 9)
    panels = figure.subplots(4, 2)
    angles, centre = np.linspace(0, 360, 25), np.full(2, (SIDE - 1) / 2)
    window = np.outer(
        *[np.hanning(SIDE) ** 2] * 2
    )  # The scene fades out, so that every view holds all of it.
    poses = np.array([[a, 1, *(centre - map_points(similarity(a), centre))] for a in angles])
    for column, (name, width) in zip(panels.T, [("smooth", 2.5), ("detailed", 1.3)], strict=True):
        scene = ndimage.gaussian_filter(RANDOM.normal(size=(SIDE, SIDE)), width)
        scene *= 60 * window / scene.std()
        column[0].imshow(scene, cmap="gray")
        column[0].set_title(name)
        for taps, label in [(None, "geometry alone"), (BLUR, "with a filter")]:
            least = [
                bounds.from_image(scene, "similarity", parameters=p, intensity_filter=taps) for p in poses
            ]
            found = np.array(
                [fitted(scene, bound.parameters, trials).var(axis=0, ddof=1) for bound in least[::4]]
            )
            for i, axes in enumerate(column[1:]):
                (line,) = axes.semilogy(angles, [bound.std[i] ** 2 for bound in least], label=label)
                axes.plot(angles[::4], found[:, i], ".", c=line.get_c())
                axes.set(xlabel="angle (degrees)", ylabel=f"variance of {least[0].names[i]}")
    panels[1, 0].legend()
    return figure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("volume", type=Path, nargs="?")
    parser.add_argument("--trials", type=int, default=300)
    parser.add_argument("--sigma", type=float, default=0.05, help="the volume's noise, in its own units")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for number, draw in enumerate((figure_2, figure_3, figure_4), start=2):
        save_figure(draw(arguments.trials), arguments.folder / f"figure-{number}.png")
    if arguments.volume is not None:
        print(bounds.from_image(arguments.volume, "rigid", arguments.sigma, known=False))

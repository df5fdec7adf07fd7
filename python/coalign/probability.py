"""The boosted classifier over every shift that a prior allows (Barbu and Ionasec, equation 5)."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.ndimage import distance_transform_edt
from scipy.special import expit

from coalign._core import boosting
from coalign._core.pipeline import survey
from coalign._types import FilePath, Floats
from coalign.ensemble import AnyEnsemble, Ensemble, as_ensemble
from coalign.geometry import Prior, map_points
from coalign.io.images import AnyImage, load_grey
from coalign.members import Proposers
from coalign.pipeline import options_for

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CELLS = 401


@dataclass(frozen=True, eq=False)
class ProbabilityMap:
    """The vote for each shift from the prior, taken at the middle of the overlap, in fixed pixels.

    Attributes
    ----------
    probability : ndarray, shape (n, n)
        A row for each shift in y, and a column for each in x. It is the boosted classifier's own figure, and
        not the calibrated ``confidence``.
    shifts : ndarray, shape (n,)
        The shift of each row, and of each column.
    point : ndarray, shape (2,)
        The (x, y) shift that lies furthest inside the region of highest probability.
    voted : ndarray, shape (2,)
        The same shift as the vote finds it, with no map.
    """

    probability: Floats
    shifts: Floats
    point: Floats
    voted: Floats

    def plot(self, path: FilePath | None = None) -> "Figure":
        """Draw the map with its point, and save it if a path is given."""
        from coalign.plots.figures import finished, new_figure

        figure = new_figure(5.4, 4)
        axes = figure.subplots()
        reach = self.shifts[-1]
        image = axes.imshow(self.probability, extent=(-reach, reach, reach, -reach), vmin=0, vmax=1)
        axes.plot(*self.point, "r+")
        axes.set(xlabel="shift in x (px)", ylabel="shift in y (px)")
        figure.colorbar(image, label="probability")
        return finished(figure, path)


def probability_map(
    moving: AnyImage,
    fixed: AnyImage,
    prior: Prior,
    *,
    ensemble: AnyEnsemble = None,
    threads: int | None = None,
) -> ProbabilityMap:
    """Run every proposer, and map the vote over the shifts that a prior allows.

    Parameters
    ----------
    moving, fixed : path or array_like
    prior : Prior
        Gives the rotation and the scale, near enough, and the map's reach.
    ensemble : Ensemble or path, optional
    threads : int, optional
    """
    if not isinstance(prior, Prior):
        raise ValueError("a probability map needs a coalign.Prior")
    chosen = as_ensemble(ensemble)
    images = load_grey(moving), load_grey(fixed)
    options = options_for("affine", prior, Proposers(*images, "affine", prior, chosen.own), threads)
    reach = min(max(prior.shift, 1), math.hypot(*images[1].shape))
    return map_of(chosen, survey(*images, chosen.proposers, options), prior, reach)


def map_of(ensemble: Ensemble, findings: boosting.Findings, prior: Prior, reach: float) -> ProbabilityMap:
    """Paint the members' discs. Where nothing was proposed, the map is flat and both points are zero."""
    voters = replace(ensemble, dimensions=2).to_core()
    centres, radii, weights, owners, middle = boosting.ballots(voters, findings)
    origin = map_points(prior.matrix, middle)
    shifts = np.linspace(-reach, reach, _CELLS)
    held: dict[int, Floats] = {}
    for centre, radius, weight, owner in zip(centres, radii, weights, owners, strict=True):
        x, y = centre - origin
        inside = np.hypot(shifts - x, shifts[:, None] - y) <= radius
        held[owner] = np.maximum(held.get(owner, 0), weight * inside)
    votes = sum(held.values(), np.zeros((_CELLS, _CELLS)))
    depth = distance_transform_edt(np.pad(votes == votes.max(), 1))[1:-1, 1:-1]
    row, column = np.unravel_index(depth.argmax(), depth.shape)
    vote = boosting.vote(voters, findings)
    voted = map_points(vote[2], middle) - origin if vote else np.zeros(2)
    return ProbabilityMap(expit(2 * (votes - ensemble.threshold)), shifts, shifts[[column, row]], voted)

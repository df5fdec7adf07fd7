"""The logged and the corrected track, on the map."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.collections import EllipseCollection
from matplotlib.figure import Figure

from coalign.geometry import map_points
from coalign.io.images import open_grey
from coalign.plots.figures import new_figure
from coalign.tracking.fix import Fix

_MAP_SIDE = 1400  # pixels drawn, at most
_COLOURS = {"matched": "#00e5ff", "carried": "#ffd60a", "lost": "#ff453a"}
_GPS_COLOUR = "#ff6ec7"


def plot_track(fixes: Sequence[Fix]) -> Figure:
    """Draw the frames' centres with their error circles, and the aircraft's logged positions."""
    georeference = fixes[0].georeference
    shown = [
        (fix, map_points(fix.matrix, (np.array(fix.size) - 1) / 2)) for fix in fixes if fix.matrix is not None
    ]
    centres = np.reshape([centre for _, centre in shown], (-1, 2))
    logged = [
        (log.longitude, log.latitude) for fix in fixes if (log := fix.telemetry) and log.latitude is not None
    ]
    gps = georeference.to_pixels(np.array(logged, dtype=float)) if logged else np.empty((0, 2))
    outlines = [map_points(fix.placed_matrix(), fix.outline()) for fix, _ in shown if fix.status != "lost"]
    with open_grey(fixes[0].map) as reader:
        window = reader.grid.window
        if outlines and (part := window.around(np.vstack([*outlines, gps]), margin=20)).area > 400:
            window = part
        shrink = min(math.ceil(max(window[2:]) / _MAP_SIDE), *window[2:])
        backdrop = reader.read(window, shrink)
    east, south = np.linalg.norm(georeference.metres_per_pixel(window.centre), axis=0)

    figure = new_figure(7, float(np.clip(7 * window.height * south / (window.width * east), 3, 9)) + 0.7)
    axes = figure.add_subplot()
    (left, top), _, (right, bottom), _ = window.corners
    known = backdrop[np.isfinite(backdrop)]
    dark, bright = np.percentile(known, [1, 99]) if known.size else (0, 1)
    # The map is dimmed, so that the tracks stand out.
    axes.imshow(backdrop, cmap="gray", vmin=dark, vmax=2 * bright - dark, extent=(left, right, bottom, top))
    if len(gps):
        axes.plot(
            *gps.T, ".-", color=_GPS_COLOUR, linewidth=0.8, markersize=3, label="aircraft, by telemetry"
        )
    statuses = np.array([fix.status for fix, _ in shown])
    axes.plot(*np.where((statuses == "lost")[:, None], np.nan, centres).T, color="white", linewidth=0.8)
    errors = np.array([fix.error_m for fix, _ in shown])
    for status, colour in _COLOURS.items():
        chosen = statuses == status
        if chosen.any():
            axes.plot(*centres[chosen].T, ".", color=colour, markersize=4, label=f"frame centre, {status}")
        if chosen.any() and status != "lost":
            sizes = 2 * errors[chosen] / east, 2 * errors[chosen] / south
            circles = EllipseCollection(
                *sizes, 0, units="xy", offsets=centres[chosen], offset_transform=axes.transData
            )
            circles.set(facecolor="none", edgecolor=colour, linewidth=0.5)
            axes.add_collection(circles)
    axes.set(xlim=(left, right), ylim=(bottom, top), aspect=south / east, xticks=[], yticks=[])
    axes.set_xlabel(f"{window.width * east:,.0f} m across; circles hold the truth 95 % of the time")
    if shown or logged:
        figure.legend(
            loc="outside upper center", ncols=4, fontsize="small", facecolor="0.25", labelcolor="white"
        )
    return figure

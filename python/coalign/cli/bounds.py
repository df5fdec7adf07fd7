"""`coalign bounds`."""

import json
from pathlib import Path
from typing import Any

import click
import numpy as np

from coalign import bounds
from coalign._core.pipeline import DEFAULT_TRANSFORM
from coalign._types import Floats
from coalign.bounds.checks import DEFAULT_SIGMA
from coalign.bounds.models import AXES, DEFAULT_DEGREE, TRANSFORMS
from coalign.bounds.selection import DEFAULT_PATCH_SIZE
from coalign.cli.options import FIGURE, FILE
from coalign.io.atomic import protect_inputs
from coalign.io.points import POINT_SUFFIXES
from coalign.io.tables import read_table


def _numbers(_context: click.Context, _option: click.Parameter, text: str | None) -> Floats | None:
    try:
        return None if text is None else np.array(text.split(","), dtype=float).squeeze()
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a number, or numbers parted by commas") from None


def _settings(_context: click.Context, _option: click.Parameter, texts: list[str]) -> dict[str, float]:
    try:
        return {name.strip(): float(value) for name, value in (text.split("=") for text in texts)}
    except ValueError:
        raise click.BadParameter("write it as NAME=NUMBER, such as angle=30") from None


@click.command()
@click.argument("source", metavar="IMAGE_OR_POINTS", type=FILE)
@click.option("--transform", type=click.Choice(TRANSFORMS), default=DEFAULT_TRANSFORM, show_default=True)
@click.option("--degree", type=int, help=f"Of a polynomial.  [default: {DEFAULT_DEGREE}]")
@click.option(
    "--sigma",
    default=f"{DEFAULT_SIGMA:g}",
    show_default=True,
    callback=_numbers,
    metavar="S",
    help="The noise: in grey levels for an image, or for points a distance, or SX,SY.",
)
@click.option("--unknown", is_flag=True, help="The reference image or points are as noisy as the others.")
@click.option(
    "--at",
    multiple=True,
    callback=_settings,
    metavar="NAME=NUMBER",
    help="Evaluate at this value of a parameter. May be repeated.",
)
@click.option("--mask", type=FILE, help="Non-zero where the image is to be used.")
@click.option(
    "--spacing",
    callback=_numbers,
    metavar="X,Y[,Z]",
    help="The size of a pixel.  [default: a NIfTI volume's own, else 1]",
)
@click.option(
    "--blur",
    type=click.IntRange(1, 31),
    metavar="N",
    help="Estimate an intensity filter too, at a box blur N pixels wide.",
)
@click.option("--select", type=click.IntRange(1), metavar="K", help="Choose the best K landmarks or patches.")
@click.option(
    "--patch-size", type=int, metavar="N", help=f"With --select on an image.  [default: {DEFAULT_PATCH_SIZE}]"
)
@click.option("--plot", type=FIGURE, help="Draw the error over the image or the points.")
@click.option("--json", "as_json", is_flag=True, help="Print the bound as JSON.")
def command(
    source: Path,
    transform: str,
    degree: int | None,
    sigma: Floats,
    unknown: bool,
    at: dict[str, float],
    select: int | None,
    plot: Path | None,
    as_json: bool,
    **for_images: Any,
) -> None:
    """Print the least error with which an image, a volume or landmarks could be registered.

    Landmarks are a table with columns x, y and perhaps z. If it has moving_x, moving_y, fixed_x and fixed_y
    instead, the transform is fitted to them first.
    """
    protect_inputs([plot], [source, for_images["mask"]])
    common: dict[str, Any] = {"transform": transform, "degree": degree, "sigma": sigma, "known": not unknown}
    given = {name: value for name, value in for_images.items() if value is not None}
    if source.suffix.lower() not in POINT_SUFFIXES:
        found = _of_image(source, select, parameters=at, **common, **given)
    elif given:
        raise click.UsageError(f"--{min(given).replace('_', '-')} is for images, and {source} is a table")
    else:
        found = _of_table(source, select, at, **common)
    bound, selection = (found.bound, found) if isinstance(found, bounds.Selection) else (found, None)
    if plot is not None:
        from coalign.bounds.plots import plot_error

        plot_error(bound, None if selection is None else selection.points, plot)
    click.echo(json.dumps(_record(bound, selection)) if as_json else _report(bound, selection))


def _of_image(
    path: Path, select: int | None, blur: int | None = None, patch_size: int | None = None, **options: Any
) -> bounds.Bound | bounds.Selection:
    if select is not None:
        if blur is not None:
            raise click.UsageError("--select cannot be combined with --blur")
        if patch_size is not None:
            options["size"] = patch_size
        return bounds.select_patches(path, select, **options)
    if patch_size is not None:
        raise click.UsageError("--patch-size needs --select")
    return bounds.from_image(
        path, intensity_filter=None if blur is None else np.full(blur, 1 / blur), **options
    )


def _of_table(
    path: Path, select: int | None, at: dict[str, float], **options: Any
) -> bounds.Bound | bounds.Selection:
    table = read_table(path, [("x", "moving_x"), ("y", "moving_y")], headless=[("x", "y"), ("x", "y", "z")])
    axes = AXES if table.has("z", "moving_z") else AXES[:2]
    columns = ["x", "y", "z" if table.has("z") else "moving_z"][: len(axes)]
    points = np.array(table.numbers(*columns)).reshape(-1, len(axes))
    if select is not None:
        return bounds.select_points(points, select, parameters=at, **options)
    if table.has("fixed_x") and not at:
        return bounds.estimate(points, table.numbers(*(f"fixed_{axis}" for axis in axes)), **options)
    return bounds.from_points(points, parameters=at, **options)


def _report(bound: bounds.Bound, selection: bounds.Selection | None) -> str:
    lines = [str(bound)]
    if np.isfinite(bound.error):
        lines.append(f"error: {bound.error:.4g} {bound.unit} or more, root mean square")
    if isinstance(bound, bounds.Estimate) and np.isfinite(bound.reduced_chi_square):
        lines.append(
            f"reduced chi-square: {bound.reduced_chi_square:.3g} (near 1 if the model and sigma are right)"
        )
    if selection is not None:
        for index, point in zip(selection.indices, selection.points, strict=True):
            lines.append(f"chosen: number {index + 1}, at {', '.join(f'{x:.10g}' for x in point)}")
    return "\n".join(lines)


def _record(bound: bounds.Bound, selection: bounds.Selection | None) -> dict[str, object]:
    def listed(values: Floats | float) -> object:
        """JSON has no infinity, so what the data do not fix is null."""
        return np.where(np.isfinite(values), np.asarray(values, dtype=object), np.array(None)).tolist()

    record = {name: getattr(bound, name) for name in ("names", "units", "undetermined", "free_directions")}
    record |= {name: listed(getattr(bound, name)) for name in ("parameters", "std", "covariance", "error")}
    if isinstance(bound, bounds.Estimate):
        record["reduced_chi_square"] = listed(bound.reduced_chi_square)
    if selection is not None:
        record["chosen"] = {"indices": selection.indices.tolist(), "points": selection.points.tolist()}
    return record

"""`coalign register`."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from coalign._types import Interpolation
from coalign.cli import options
from coalign.cli.options import FIGURE, FILE, Command
from coalign.geometry import Prior, linear_part, scale_at
from coalign.io.atomic import check_writable, protect_inputs
from coalign.io.images import Image
from coalign.io.transforms import check_transform_format
from coalign.io.writing import image_format
from coalign.registration import register
from coalign.registration.hints import unused_georeferencing
from coalign.result import Result

_READING = ("mask", "band", "page", "nodata")


def _reading_options(role: str) -> Callable[[Command], Command]:
    def declare(command: Command) -> Command:
        click.option(f"--{role}-nodata", type=float, metavar="VALUE", help="The value that is no data.")(
            command
        )
        options.index_option(f"--{role}-page", "The page, slice or frame")(command)
        options.index_option(f"--{role}-band", "The one band or channel to compare")(command)
        return click.option(f"--{role}-mask", type=FILE, help="Non-zero where the image is to be used.")(
            command
        )

    return declare


@click.command()
@click.argument("moving", type=FILE)
@click.argument("fixed", type=FILE)
@click.option("-o", "--output", type=FILE, help="Write MOVING, resampled onto the grid of FIXED.")
@click.option("--no-resample", is_flag=True, help="With -o: keep the pixels, and correct the georeferencing.")
@options.interpolation_option
@click.option(
    "--save-transform",
    "transform_files",
    type=FILE,
    multiple=True,
    help="Write .json, .tfm (ITK), .points (QGIS), .csv (BigWarp) or a world file. May be repeated.",
)
@click.option("--plot", type=FIGURE, help="Draw the result, or the best guess of a refusal.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@options.transform_option
@click.option("--prior", "prior_file", type=FILE, help="An earlier result's .json, to search near.")
@click.option(
    "--max-shift",
    type=click.FloatRange(0),
    metavar="PIXELS",
    help="Search only this far from --prior, or from where the images lie, with little turn or zoom.",
)
@options.mirror_option
@_reading_options("moving")
@_reading_options("fixed")
@options.ensemble_option
@options.threads_option
def command(
    output: Path | None,
    no_resample: bool,
    interpolation: Interpolation,
    transform_files: tuple[Path, ...],
    plot: Path | None,
    as_json: bool,
    prior_file: Path | None,
    max_shift: float | None,
    **search: Any,
) -> None:
    """Find where MOVING lies on FIXED, at any rotation, scale and shift.

    The matrix maps moving (x, y) pixels to fixed pixels. If no answer can be trusted, the exit status is 3
    and only --plot and --json are written.
    """
    moving, fixed = (
        Image(search.pop(role), **{name: search.pop(f"{role}_{name}") for name in _READING})
        for role in ("moving", "fixed")
    )
    outputs = [path for path in (output, plot, *transform_files) if path is not None]
    protect_inputs(outputs, [*moving.files, *fixed.files, prior_file, search["ensemble"]])
    for path in outputs:
        check_writable(path)
    for path in transform_files:
        check_transform_format(path, search["transform"])
    if output is not None:
        image_format(output)
    elif no_resample:
        raise click.UsageError("--no-resample needs -o")

    result = register(moving, fixed, prior=_prior(prior_file, max_shift), check=False, **search)
    if as_json or result.ok:
        click.echo(json.dumps(result.to_dict()) if as_json else _summary(result))
    if result.ok:
        for path in transform_files:
            result.save(path)
        if output is not None and no_resample:
            result.write_georeferenced(output)
        elif output is not None:
            result.write(output, interpolation=interpolation)
    if plot is not None:
        result.plot(plot)
    result.checked()


def _prior(file: Path | None, max_shift: float | None) -> Prior | None:
    if file is None and max_shift is None:
        return None
    matrix = [[1, 0, 0], [0, 1, 0]] if file is None else Result.load(file).matrix
    return Prior(matrix) if max_shift is None else Prior(matrix, shift=max_shift)


def _summary(result: Result) -> str:
    centre = result.moving_grid.window.centre
    (a, b), (c, d) = linear_part(result.matrix, centre)
    mirrored = a * d < b * c
    angle = math.degrees(math.atan2(c + b, a - d) if mirrored else math.atan2(c - b, a + d))
    x, y = result.map_points(centre) - centre
    rows = ["".join(f"{value + 0:15.7g}" for value in row) for row in result.matrix]
    lines = {
        "confidence": f"{result.confidence:.3f}",
        "error": f"{result.error:.2g} px expected, of which misfit {result.misfit:.2g} px",
        "rotation": f"{angle:.2f} degrees clockwise"
        + (", after a flip from top to bottom" if mirrored else ""),
        "scale": f"{scale_at(result.matrix, centre):.4f}",
        "shift": f"{x:+.2f}, {y:+.2f} px at the centre",
    }
    if metres := result.shift_metres:
        lines["on the map"] = f"{metres[0]:+.2f} m east, {metres[1]:+.2f} m north of its georeferencing"
    elif remark := unused_georeferencing(result.moving_grid, result.fixed_grid):
        lines["on the map"] = remark
    lines["matrix"] = f"\n{'':12}".join(rows)
    return "\n".join(f"{name:12}{text}" for name, text in lines.items())

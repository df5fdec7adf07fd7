"""`coalign apply`."""

from pathlib import Path

import click

from coalign._types import Interpolation
from coalign.cli import options
from coalign.cli.options import FILE
from coalign.io.atomic import protect_inputs
from coalign.io.images import Image
from coalign.io.points import POINT_SUFFIXES, carry_points
from coalign.io.tables import format_rows, write_table
from coalign.result import Result


@click.command()
@click.argument("transform", type=FILE)
@click.argument("source", metavar="IMAGE_OR_POINTS", type=FILE)
@click.option("-o", "--output", type=FILE, help="The file to write. Points are printed without it.")
@click.option("--inverse", is_flag=True, help="Go from the fixed image to the moving one.")
@click.option("--labels", is_flag=True, help="The values are labels: the same as --interpolation nearest.")
@options.interpolation_option
@click.option("--fill", type=float, metavar="VALUE", help="The value for no data.")
@click.option("--no-resample", is_flag=True, help="Keep the pixels, and correct the georeferencing.")
@options.index_option("--page", "The page, slice or frame")
def command(
    transform: Path,
    source: Path,
    output: Path | None,
    inverse: bool,
    labels: bool,
    interpolation: Interpolation,
    fill: float | None,
    no_resample: bool,
    page: int | None,
) -> None:
    """Carry an image or a table of points through TRANSFORM, a .json from `register --save-transform`.

    An image must have the size of the moving image, or with --inverse of the fixed one. A table (.csv, .tsv,
    .txt) has pixels in its columns x and y; its other columns are kept.
    """
    protect_inputs([output], [transform, source])
    result = Result.load(transform).checked()
    if source.suffix.lower() in POINT_SUFFIXES:
        headings, rows = carry_points(source, lambda points: result.map_points(points, inverse=inverse))
        if output is None:
            click.echo(format_rows([headings, *rows]), nl=False)
        else:
            write_table(options.TABLE.convert(output, None, None), headings, rows)
    elif output is None:
        raise click.UsageError("an image needs -o, the file to write")
    elif no_resample:
        if inverse:
            raise click.UsageError("--no-resample corrects the moving image, so it cannot go with --inverse")
        result.write_georeferenced(output, Image(source, page=page))
    else:
        interpolation = "nearest" if labels else interpolation
        result.write(
            output, Image(source, page=page), inverse=inverse, interpolation=interpolation, fill=fill
        )

"""`coalign stack`."""

from pathlib import Path
from typing import Any

import click
import numpy as np

from coalign._types import Interpolation
from coalign.cli import NO_MATCH, options
from coalign.cli.options import FILE, TABLE
from coalign.geometry import Prior
from coalign.io.atomic import check_writable, protect_inputs
from coalign.io.frames import list_frames
from coalign.io.images import Image
from coalign.io.pairs import matrix_columns
from coalign.io.tables import Cell, format_rows, write_table
from coalign.io.writing import TIFF_SUFFIXES, image_format
from coalign.stacking import Stack, stack

_HEADINGS = ("frame", "ok", "confidence", "error", *matrix_columns("a"), "reason")


@click.command()
@click.argument("frames", type=FILE, nargs=-1, required=True)
@click.option("-o", "--output", type=FILE, help="Write the aligned frames to one TIFF, or into a folder.")
@click.option(
    "--save-transforms", "table", type=TABLE, help="Write the table to this CSV, and do not print it."
)
@click.option(
    "--reference", default="0", metavar="N|FILE", help="A frame's index, or an image.  [default: 0]"
)
@options.index_option("--band", "The one band or channel of each frame to compare")
@options.index_option("--page", "Align the bands of this page")
@click.option("--mask", type=FILE, help="Non-zero where every frame is to be used.")
@options.transform_option
@click.option(
    "--max-shift", type=click.FloatRange(0), metavar="PIXELS", help="The most that any frame has moved."
)
@options.interpolation_option
@options.ensemble_option
@options.threads_option
def command(
    frames: tuple[Path, ...],
    output: Path | None,
    table: Path | None,
    reference: str,
    band: int | None,
    page: int | None,
    mask: Path | None,
    max_shift: float | None,
    interpolation: Interpolation,
    **search: Any,
) -> None:
    """Align FRAMES to a reference: several files, a folder, the pages of one file, or else its bands.

    Each frame's matrix is printed as CSV. A frame that cannot be placed is named and left blank, and the exit
    status is then 3.
    """
    images = [Image(path, band=band, page=page, mask=mask) for path in frames]
    series = images if len(images) > 1 else images[0]
    index = int(reference) if reference.removeprefix("-").isdecimal() else None
    listed = list_frames(series)
    inputs = {file for image in listed.images for file in image.files}
    protect_inputs([output, table], [*inputs, reference if index is None else None, search["ensemble"]])
    if output is not None and output.suffix and not output.is_dir():
        check_writable(output)
        if image_format(output) not in TIFF_SUFFIXES and listed.whole is None:
            raise ValueError(f"cannot write {output}: several frames need a .tif, or a folder")

    prior = None if max_shift is None else Prior(np.eye(3), shift=max_shift)
    aligned = stack(series, Image(reference) if index is None else index, prior=prior, **search)
    rows = [_row(aligned, frame) for frame in range(len(aligned.names))]
    if table is None:
        click.echo(format_rows([_HEADINGS, *rows]), nl=False)
    else:
        write_table(table, _HEADINGS, rows)
    for frame, reason in aligned.unplaced.items():
        click.echo(f"coalign: {aligned.names[frame]} is not placed: {reason}", err=True)
    if output is not None and any(aligned.results):
        aligned.write(output, interpolation=interpolation)
    if aligned.unplaced:
        click.get_current_context().exit(NO_MATCH)


def _row(aligned: Stack, frame: int) -> list[Cell]:
    name, result = aligned.names[frame], aligned.results[frame]
    if result is None:
        return [name, False, *[None] * (len(_HEADINGS) - 3), aligned.unplaced[frame]]
    return [
        name,
        True,
        round(result.confidence, 4),
        round(result.error, 4),
        *result.matrix.ravel().tolist(),
        "",
    ]

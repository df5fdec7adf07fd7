"""`coalign locate`."""

import json
from pathlib import Path
from typing import get_args

import click
import numpy as np

from coalign._core.appearance import DEFAULT_ENERGY
from coalign._types import EnergyName
from coalign.appearance import AppearanceModel, Location
from coalign.appearance.storage import is_model
from coalign.cli import BAD_INPUT, NO_MATCH, message_of, options
from coalign.cli.options import FILE, Output
from coalign.executors import core_count, open_executor, progress_bar
from coalign.io.atomic import protect_inputs
from coalign.io.images import Image
from coalign.io.pairs import matrix_columns
from coalign.io.tables import format_rows
from coalign.io.writing import write_array

_HEADINGS = ("image", "status", "confidence", *matrix_columns("a")[:6], "reason")
_MASK, _TRANSFORM, _PLOT = "-mask.png", ".json", "-plot.png"


@click.command()
@click.argument("prototype", type=FILE)
@click.argument("images", metavar="IMAGE...", type=FILE, nargs=-1, required=True)
@click.option("--mask", type=FILE, help="Non-zero where PROTOTYPE shows the object.")
@click.option(
    "--example",
    "examples",
    type=FILE,
    multiple=True,
    help="Another example, aligned with PROTOTYPE. May be repeated.",
)
@click.option(
    "-o",
    "--output",
    type=FILE,
    metavar="FOLDER",
    help=f"Write NAME{_MASK} and NAME{_TRANSFORM} for each object found.",
)
@click.option(
    "--plots", is_flag=True, help=f"With -o: also draw NAME{_PLOT}, even of a refusal's best guess."
)
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each image.")
@click.option(
    "--save-model",
    type=Output(".npz"),
    help="Write the model, which can then stand for PROTOTYPE and --mask.",
)
@options.index_option("--page", "The page, slice or frame of each IMAGE")
@options.index_option("--prototype-page", "That of PROTOTYPE and the examples")
@click.option("--energy", type=click.Choice(get_args(EnergyName)), help=f"[default: {DEFAULT_ENERGY}]")
@options.threads_option
@click.pass_context
def command(
    context: click.Context,
    prototype: Path,
    images: tuple[Path, ...],
    mask: Path | None,
    examples: tuple[Path, ...],
    output: Path | None,
    plots: bool,
    as_json: bool,
    save_model: Path | None,
    page: int | None,
    prototype_page: int | None,
    energy: EnergyName | None,
    threads: int | None,
) -> None:
    """Find an object like that of PROTOTYPE in each IMAGE, and print a row of CSV for each.

    The matrix maps the image's (x, y) pixels to the prototype's. Every image is tried: the exit status is 2
    if any could not be read, and else 3 if the object was not found in all.
    """
    if plots and output is None:
        raise click.UsageError("--plots needs -o")
    stems = _stems(images)
    endings = (_MASK, _TRANSFORM, _PLOT) if plots else (_MASK, _TRANSFORM)
    written = [output / f"{stem}{ending}" for stem in stems for ending in endings] if output else []
    protect_inputs([*written, save_model], [prototype, mask, *examples, *images])
    model = _model(prototype, mask, examples, prototype_page, energy)
    if output is not None:
        options.make_folder(output)
    if save_model is not None:
        model.save(save_model)

    cores = threads or core_count()
    status = 0
    if not as_json:
        click.echo(format_rows([_HEADINGS]), nl=False)

    def attempt(image: Path) -> Location | str:
        try:
            return model.locate(Image(image, page=page), threads=max(1, cores // len(images)), check=False)
        except (ValueError, OSError) as error:
            return message_of(error)

    with open_executor(workers=cores) as executor:
        outcomes = progress_bar(executor.map(attempt, images), total=len(images), label="images")
        for found, image, stem in zip(outcomes, images, stems, strict=True):
            click.echo(_json_line(image, found) if as_json else _row(image, found), nl=False)
            if isinstance(found, str):
                status = BAD_INPUT
                named = found if str(image) in found else f"{image}: {found}"
                click.echo(f"coalign: error: {named}", err=True)
                continue
            if not found.ok:
                status = status or NO_MATCH
                click.echo(f"coalign: no match: {image}: {found.reason}", err=True)
            if output is not None:
                _write(found, output, stem, plots)
    context.exit(status)


def _model(
    prototype: Path,
    mask: Path | None,
    examples: tuple[Path, ...],
    page: int | None,
    energy: EnergyName | None,
) -> AppearanceModel:
    if is_model(prototype) or (
        mask is None and (prototype.suffix.lower() == ".npz" or not prototype.exists())
    ):
        if mask or examples or energy or page is not None:
            raise click.UsageError("a saved model takes no --mask, --example, --prototype-page or --energy")
        return AppearanceModel.load(prototype)
    if mask is None:
        raise click.UsageError(f"--mask is needed, as {prototype} is not a saved model")
    pictures = [Image(path, page=page) for path in (prototype, *examples)]
    return AppearanceModel.learn(pictures, mask, energy=energy or DEFAULT_ENERGY)


def _stems(images: tuple[Path, ...]) -> list[str]:
    """The images' names; all are numbered if two are the same, in any letter case."""
    clash = len({image.stem.casefold() for image in images}) < len(images)
    return [f"{number}-{image.stem}" if clash else image.stem for number, image in enumerate(images, 1)]


def _row(image: Path, found: Location | str) -> str:
    cells: list[str | float | None]
    if isinstance(found, str):
        cells = ["failed", *[None] * 7, found]
    else:
        status = "identical" if found.identical else "similar" if found.ok else "refused"
        matrix = [float(f"{value:.7g}") if found.ok else None for value in found.matrix[:2].flat]
        cells = [status, round(found.confidence, 3), *matrix, found.reason]
    return format_rows([[str(image), *cells]])


def _json_line(image: Path, found: Location | str) -> str:
    fields = {"ok": False, "reason": found} if isinstance(found, str) else found.to_dict()
    return json.dumps({"image": str(image), **fields}) + "\n"


def _write(found: Location, folder: Path, stem: str, plots: bool) -> None:
    if found.ok:
        write_array(folder / f"{stem}{_MASK}", found.mask() * np.uint8(255))
        found.save(folder / f"{stem}{_TRANSFORM}")
    if plots:
        found.plot(folder / f"{stem}{_PLOT}")

"""`coalign track`."""

from collections import Counter
from pathlib import Path

import click

from coalign._types import FilePath
from coalign.cli import NO_MATCH
from coalign.cli.options import FIGURE, FILE, ensemble_option, make_folder, threads_option
from coalign.executors import progress_bar
from coalign.io.atomic import protect_inputs
from coalign.io.tables import format_rows
from coalign.telemetry import is_photo, list_photos
from coalign.tracking.export import HEADINGS, consume, row_of, writing_track
from coalign.tracking.fix import Fix
from coalign.tracking.flight import files_of, pictures
from coalign.tracking.track import track


@click.command()
@click.argument("source", metavar="VIDEO_OR_FOLDER", type=FILE)
@click.option("--map", "map_path", required=True, type=FILE, help="A georeferenced raster.")
@click.option(
    "--telemetry", type=FILE, help="SRT, GPX or CSV. By default it is found beside or inside the input."
)
@click.option("--no-telemetry", is_flag=True, help="Use the pictures alone.")
@click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    type=FILE,
    help="A .csv, .geojson or .gpx file; may be repeated. By default, CSV goes to standard output.",
)
@click.option("--plot", type=FIGURE, help="Draw the logged and the corrected track on the map.")
@click.option("--geotiffs", metavar="FOLDER", type=FILE, help="Write frames here, laid flat on the map.")
@click.option(
    "--frames",
    metavar="LIST",
    help="The frames for --geotiffs: names or numbers, with commas. By default, those that are matched.",
)
@click.option("--smooth/--no-smooth", default=True, help="Whether later frames improve earlier ones.")
@ensemble_option
@threads_option
@click.pass_context
def command(
    context: click.Context,
    source: Path,
    map_path: Path,
    telemetry: Path | None,
    no_telemetry: bool,
    outputs: tuple[Path, ...],
    plot: Path | None,
    geotiffs: Path | None,
    frames: str | None,
    smooth: bool,
    ensemble: Path | None,
    threads: int | None,
) -> None:
    """Place each frame of a video, or each photo of a folder, on a map.

    Exits with 3 if no frame is found on the map. Ctrl-C keeps the rows so far.
    """
    if telemetry and no_telemetry:
        raise click.UsageError("give --telemetry or --no-telemetry, not both")
    if frames and not geotiffs:
        raise click.UsageError("--frames chooses the frames for --geotiffs FOLDER")
    if geotiffs and geotiffs.resolve() == source.resolve():
        raise click.UsageError("--geotiffs takes a folder, other than that of the photos")
    paths = [*outputs, *filter(None, [plot])]
    counts: Counter[str] = Counter()
    chosen: list[Fix] = []

    def take(fix: Fix) -> None:
        write(fix)
        if not outputs:
            click.echo(format_rows([row_of(fix)] if counts else [HEADINGS, row_of(fix)]), nl=False)
        counts[fix.status] += 1
        if geotiffs and (str(fix.frame) in wanted if wanted else fix.status == "matched"):
            chosen.append(fix)

    with writing_track(paths) as write:
        fixes = track(
            source,
            map_path,
            False if no_telemetry else telemetry,
            smooth=smooth,
            ensemble=ensemble,
            threads=threads,
        )
        inputs = [*files_of(source, telemetry), map_path, ensemble]
        protect_inputs(paths, inputs)
        wanted = _frames_named(frames or "", source)
        if geotiffs:
            make_folder(geotiffs)
        consume(fixes, take)
    summary = ", ".join(f"{counts[status]} {status}" for status in ("matched", "carried", "lost"))
    click.echo(f"coalign: {counts.total()} frame{'s' * (counts.total() != 1)}: {summary}", err=True)
    if geotiffs:
        _write_geotiffs(source, chosen, geotiffs, [*inputs, *paths])
        if missing := wanted - {str(fix.frame) for fix in chosen if fix.status != "lost"}:
            raise ValueError(f"no GeoTIFF of {', '.join(sorted(missing))}: lost, or not a frame of {source}")
    if not counts["matched"]:
        click.echo("coalign: no match: no frame was found on the map", err=True)
        context.exit(NO_MATCH)


def _frames_named(listed: str, source: Path) -> set[str]:
    """Read --frames as the track names them, and refuse a wrong name before the flight and not after."""
    names = {name.strip() for name in listed.split(",")} - {""}
    if source.is_dir() or is_photo(source):
        photos = list_photos(source)
        known = {name.lower(): photo.name for photo in photos for name in (photo.stem, photo.name)}
    else:
        known = {name: str(int(name)) for name in names if name.isdecimal()}
    if unknown := sorted(name for name in names if name.lower() not in known):
        raise ValueError(f"{source} has no frame {unknown[0]}: name a photo, or a video's frame by number")
    return {known[name.lower()] for name in names}


def _write_geotiffs(source: Path, fixes: list[Fix], folder: Path, inputs: list[FilePath | None]) -> None:
    placed = {fix.frame: fix for fix in fixes if fix.status != "lost"}
    paths = {
        name: folder / f"{Path(name).stem if isinstance(name, str) else f'{name:06}'}.tif" for name in placed
    }
    protect_inputs(paths.values(), inputs)
    for name, picture in progress_bar(pictures(source, placed.keys()), total=len(placed), label="GeoTIFFs"):
        placed[name].save_geotiff(paths[name], picture)

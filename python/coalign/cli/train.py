"""`coalign train`."""

from pathlib import Path

import click

from coalign._core.boosting import DIMENSIONS, MEMBERS
from coalign._types import TransformName
from coalign.cli import options
from coalign.cli.options import FILE, Output
from coalign.executors import open_executor
from coalign.io.atomic import protect_inputs
from coalign.io.pairs import read_pairs, read_unrelated, unrelated_path
from coalign.training import train


@click.command()
@click.argument("pairs", type=FILE)
@click.option("-o", "--output", required=True, type=Output(".json"), help="The ensemble to write.")
@click.option(
    "--pool",
    multiple=True,
    metavar="NAME",
    help="Proposers to choose from: default, dense, paper, all or one's name. May be repeated.",
)
@click.option("--members", default=MEMBERS, show_default=True, help="Rounds of AdaBoost.")
@options.transform_option
@click.option(
    "--dimensions",
    default=DIMENSIONS,
    show_default=True,
    help="2 votes on the shift alone, and needs priors.",
)
@click.option("--from-scratch", is_flag=True, help="Do not start from the default ensemble.")
@click.option(
    "--cache",
    type=FILE,
    metavar="FOLDER",
    help="The folder that keeps what the proposers find.  [default: ~/.cache/coalign]",
)
@options.cluster_options
def command(
    pairs: Path,
    output: Path,
    pool: tuple[str, ...],
    members: int,
    transform: TransformName,
    dimensions: int,
    from_scratch: bool,
    cache: Path | None,
    scheduler: str | None,
    workers: int | None,
) -> None:
    """Train an ensemble on PAIRS, a CSV file of images with their true matrices or landmarks.

    An interrupted run resumes where it stopped.
    """
    listed = [*read_pairs(pairs), *read_unrelated(pairs)]
    images = [path for pair in listed for path in pair.files]
    protect_inputs([output], [pairs, unrelated_path(pairs), *images])
    with open_executor(scheduler, workers) as executor:
        ensemble = train(
            pairs,
            pool or None,
            members,
            executor,
            transform=transform,
            dimensions=dimensions,
            adapt=not from_scratch,
            cache=cache or True,
        )
    ensemble.save(output)
    click.echo(ensemble)

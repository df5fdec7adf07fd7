"""`coalign batch`."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from coalign.batches.outcomes import check_any_tried
from coalign.batches.run import batch
from coalign.cli import options
from coalign.cli.options import FILE, TABLE
from coalign.executors import open_executor


@click.command()
@click.argument("pairs", type=FILE)
@click.option("-o", "--output", type=TABLE, required=True, help="The CSV file of results.")
@click.option("--report", type=FILE, help="Write an HTML page with pictures, worst pairs first.")
@options.transform_option
@options.mirror_option
@options.ensemble_option
@options.cluster_options
def command(pairs: Path, output: Path, scheduler: str | None, workers: int | None, **settings: Any) -> None:
    """Register every pair in PAIRS, a CSV file with the columns moving and fixed.

    A pair that is refused or unreadable gets a row that says why. Run the command again to resume.
    """
    with open_executor(scheduler, workers) as executor:
        outcomes = batch(pairs, output, executor=executor, **settings)
    check_any_tried(pairs, outcomes)
    counts = Counter(outcome.status for outcome in outcomes)
    click.echo(
        f"{counts['matched']} matched, {counts['refused']} refused, {counts['failed']} failed; see {output}"
    )

"""`coalign evaluate`."""

import json
from pathlib import Path
from typing import Any

import click

from coalign.batches.evaluation import evaluate
from coalign.cli import options
from coalign.cli.options import FIGURE, FILE, TABLE
from coalign.executors import open_executor


@click.command()
@click.argument("pairs", type=FILE)
@options.ensemble_option
@click.option("--members", is_flag=True, help="Also score each member's best guess.")
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
@click.option("--plot", type=FIGURE, help="Draw the scores.")
@click.option("-o", "--output", type=TABLE, help="Keep each pair's row in this CSV file, and resume from it.")
@options.transform_option
@options.mirror_option
@options.cluster_options
def command(pairs: Path, as_json: bool, scheduler: str | None, workers: int | None, **settings: Any) -> None:
    """Score an ensemble on PAIRS, a CSV file of images with their true matrices or landmarks.

    Any pairs in a file unrelated.csv beside it should be refused.
    """
    with open_executor(scheduler, workers) as executor:
        evaluation = evaluate(pairs, executor=executor, **settings)
    click.echo(json.dumps(evaluation.to_dict()) if as_json else evaluation)

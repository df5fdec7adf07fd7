"""Options that several commands share."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from coalign._core.pipeline import DEFAULT_TRANSFORM
from coalign._types import DEFAULT_INTERPOLATION, Interpolation, TransformName
from coalign.arguments import TABLE_SUFFIXES, check_suffix
from coalign.io.atomic import check_writable
from coalign.plots import FIGURE_SUFFIXES

Command = TypeVar("Command", bound=Callable[..., Any])

FILE = click.Path(readable=False, path_type=Path)
"""A path that the library checks, so that both interfaces give the same messages."""


class Output(click.Path):
    """A file to write, whose name and folder are checked before any work."""

    def __init__(self, *suffixes: str) -> None:
        super().__init__(readable=False)
        self._suffixes = suffixes

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        check_suffix(value, self._suffixes)
        check_writable(value)
        return Path(value)


FIGURE = Output(*FIGURE_SUFFIXES)
TABLE = Output(*TABLE_SUFFIXES)

transform_option = click.option(
    "--transform", type=click.Choice(get_args(TransformName)), default=DEFAULT_TRANSFORM, show_default=True
)
ensemble_option = click.option(
    "--ensemble", type=FILE, metavar="FILE", help="An ensemble from `coalign train`."
)
mirror_option = click.option("--mirror", is_flag=True, help="Search mirror images too.")
threads_option = click.option("--threads", type=click.IntRange(1), metavar="N", help="[default: all cores]")
interpolation_option = click.option(
    "--interpolation",
    type=click.Choice(get_args(Interpolation)),
    default=DEFAULT_INTERPOLATION,
    help="[default: nearest for labels, else linear]",
)


def index_option(name: str, meaning: str) -> Callable[[Command], Command]:
    """Declare the choice of a band or a page."""
    return click.option(name, type=click.IntRange(0), metavar="N", help=f"{meaning}, counted from 0.")


def cluster_options(command: Command) -> Command:
    """Add `--scheduler` and `--workers`, the arguments of `coalign.executors.open_executor`."""
    workers = click.option(
        "--workers", type=click.IntRange(1), metavar="N", help="Pairs at a time.  [default: all cores]"
    )
    scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler.")
    return scheduler(workers(command))


def make_folder(folder: Path) -> None:
    """Make a folder for outputs if need be, and see that it can be written in."""
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"cannot write into {folder}: it is a file, and not a folder")
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise PermissionError(f"cannot write into {folder}: the folder is read-only")

"""The `coalign` command. Each subcommand is the `command` of one module, loaded only when it is run."""

import os
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

import click

import coalign

BAD_INPUT = 2
NO_MATCH = 3
INTERRUPTED = 130

# Each name is a module of this package; the summary stands here so that --help imports none of them.
_COMMANDS: dict[str, str] = {
    "demo": "Align a drawn pair, and write a picture.",
    "register": "Align one image to another.",
    "batch": "Align every pair of a table.",
    "evaluate": "Score an ensemble on pairs with known answers.",
    "train": "Train an ensemble for your own sensors.",
    "apply": "Carry other images or points through a saved transform.",
    "stack": "Align a time series, or the bands of one file.",
    "bounds": "Say how accurate any registration could be.",
    "track": "Place a drone's video or photos on a map.",
    "locate": "Find an object like a prototype in other images.",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"coalign.cli.{cmd_name}").command
        command.name = cmd_name
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))


@click.group(
    cls=_LazyGroup,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="Exit status: 0 done, 2 bad usage or input, 3 no match, 130 interrupted.",
)
@click.version_option(coalign.__version__, prog_name="coalign")
@click.pass_context
def root(context: click.Context) -> None:
    """Align images from different sensors, with no starting guess."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


def run(arguments: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit status; a failure is one line on standard error."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
            return int(root.main(arguments, prog_name="coalign", standalone_mode=False) or 0)
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        hint = f"; see {context.command_path} --help" if context else ""
        return _fail(f"error: {error.format_message().rstrip('.')}{hint}", BAD_INPUT)
    except click.Abort:
        return _fail("interrupted", INTERRUPTED)
    except (ValueError, OSError, ImportError) as error:
        return _fail(f"error: {message_of(error)}", BAD_INPUT)
    except MemoryError:
        return _fail("error: there is not enough memory for this input", BAD_INPUT)
    except coalign.NoMatch as error:
        return _fail(f"no match: {error}", NO_MATCH)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the command line and exit."""
    # Starting a pool of BLAS threads takes longer than any of the small products done here.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # `kill`, `timeout` and job schedulers then stop a job as Ctrl-C does, which keeps its finished work.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(run(arguments))


def message_of(error: Exception) -> str:
    """Give an error's text; that of the operating system, without its number."""
    if isinstance(error, OSError) and error.strerror and error.filename:
        return f"{error.filename}: {error.strerror.lower()}"
    return str(error)


def _say(message: str) -> None:
    click.echo(f"coalign: {' '.join(message.split())}", err=True)


def _fail(message: str, status: int) -> int:
    _say(message)
    return status

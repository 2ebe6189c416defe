"""The `passerby` command. Commands import the library when they run, so that help is instant.

Whatever is global to the process is set here, and never in the library.
"""

import atexit
import gc
import io
import logging
import os
import sys
import warnings
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from passerby import __version__
from passerby.addresses import without_secrets
from passerby.cli.blur import blur
from passerby.cli.count import count
from passerby.cli.detect import detect
from passerby.cli.evaluate import evaluate
from passerby.cli.explain import explain
from passerby.cli.find import find
from passerby.cli.grid import grid
from passerby.cli.serve import serve
from passerby.cli.signals import end_as_on_ctrl_c
from passerby.cli.train import train
from passerby.errors import InputError
from passerby.progress import LOGGER, note


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as error:
            if hasattr(error, "message"):  # a usage error, which quotes the words at fault
                error.message = without_secrets(str(error.message))
            raise


class _StandardError(logging.Handler):
    """Looks up `sys.stderr` for each message, since a progress bar replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            print(self.format(record), file=sys.stderr, flush=True)
        except OSError:  # the terminal has been closed, and the files must still be finished
            self.handleError(record)


app = typer.Typer(
    cls=_Commands, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)
for command in (detect, count, find, blur, grid, serve, evaluate, train, explain):
    app.command()(command)


@app.callback(invoke_without_command=True)
def _root(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    """Find pedestrians in pictures and video, fast, on an ordinary CPU."""
    if version:
        print(__version__)
        raise typer.Exit


def main() -> None:
    _set_up_process()
    try:
        app()
    except InputError as error:
        note(f"error: {error}")
        sys.exit(1)
    except OSError as error:
        note(f"error: {os.fspath(error.filename) + ': ' if error.filename else ''}{error.strerror or error}")
        sys.exit(1)
    except MemoryError:
        note("error: out of memory; a larger --min-height needs less")
        sys.exit(1)


def _set_up_process() -> None:
    # Searching the libraries' objects for cycles, while importing and again at exit, is a fifth of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    end_as_on_ctrl_c()
    warnings.filterwarnings("ignore", module="PIL")  # about large pictures and odd metadata that it reads anyway
    LOGGER.addHandler(_StandardError())
    LOGGER.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name may lie outside the console's encoding

"""The `passerby` command. Commands import the library when they run, so that help is instant."""

import atexit
import gc
import os
import signal
import sys
import warnings
from typing import Annotated

import typer

from passerby import __version__
from passerby.cli.count import count
from passerby.cli.detect import detect
from passerby.cli.evaluate import evaluate
from passerby.cli.explain import explain
from passerby.cli.grid import grid
from passerby.cli.train import train
from passerby.errors import InputError
from passerby.progress import note

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (detect, count, grid, evaluate, train, explain):
    app.command()(command)


@app.callback(invoke_without_command=True)
def _root(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    """Find pedestrians in pictures and video, fast, on an ordinary CPU."""
    if version:
        print(__version__)
        raise typer.Exit


def main() -> None:
    # Searching the libraries' objects for cycles, while importing and again at exit, is a fifth of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a service being stopped closes its files, as on Ctrl-C
    warnings.filterwarnings("ignore", module="PIL")  # about large pictures and odd metadata that it reads anyway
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

"""Progress bars and notes, on standard error so that standard output stays clean."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

SECONDS_BETWEEN_LOG_LINES = 30


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """The items, behind a bar on a terminal, or with a line now and then in a log."""
    if not sys.stderr.isatty():
        due = time.monotonic() + SECONDS_BETWEEN_LOG_LINES
        for done, item in enumerate(items):
            if time.monotonic() > due:
                due = time.monotonic() + SECONDS_BETWEEN_LOG_LINES
                note(f"{description}: {done}" + (f" of {total}" if total else ""))
            yield item
        return

    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        yield from bar.track(items, total=total, description=escape(description))

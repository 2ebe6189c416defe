"""What the library has to say while it works. It all goes through the logger named "passerby"."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from passerby.addresses import without_secrets

Item = TypeVar("Item")

LOGGER = logging.getLogger("passerby")
SECONDS_BETWEEN_LOG_LINES = 30


def note(message: str) -> None:
    """Warn of something that bears on the result."""
    LOGGER.warning(without_secrets(message))


def inform(message: str) -> None:
    """Tell how the work is going."""
    LOGGER.info(without_secrets(message))


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """The items, with a line of progress now and then, or behind a bar on a terminal if progress is logged at all."""
    if not (LOGGER.isEnabledFor(logging.INFO) and sys.stderr.isatty()):
        due = time.monotonic() + SECONDS_BETWEEN_LOG_LINES
        for done, item in enumerate(items):
            if time.monotonic() > due:
                due = time.monotonic() + SECONDS_BETWEEN_LOG_LINES
                inform(f"{description}: {done}" + (f" of {total}" if total else ""))
            yield item
        return

    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        yield from bar.track(items, total=total, description=escape(description))

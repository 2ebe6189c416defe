"""The error that a user's mistake raises, and ways to raise it. Any other exception is a bug."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

from passerby.addresses import without_secrets


class InputError(ValueError):
    """A file, array or setting cannot be used. The message is one line that names the cause, and holds no password."""

    def __init__(self, message: str) -> None:
        super().__init__(without_secrets(message))


class OutputError(InputError):
    """An output cannot be written, so there is no use in going on to other sources."""


@contextmanager
def blaming(place: object, *expected: type[Exception], raises: type[InputError] = InputError) -> Iterator[None]:
    """Report a failure to use `place` as one line that names it.

    That covers `InputError`, the system's errors, nesting that is too deep, and the `expected` errors of a library that
    is called inside. All else passes through, so that a bug is never taken for bad input.
    """
    blamed: tuple[type[Exception], ...] = (InputError, OSError, RecursionError, *expected)
    try:
        yield
    except blamed as error:
        # The system's and FFmpeg's errors repeat the address, so a traceback must not show them.
        cause = error if without_secrets(str(place)) == str(place) else None
        raise raises(f"{place}: {_reason(error)}") from cause


def _reason(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "nested deeper than the limit, which is Python's on recursion"
    if isinstance(error, KeyError):
        return f"the key {error} is missing"
    return " ".join((getattr(error, "strerror", None) or str(error) or type(error).__name__).split())


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a library that comes with an extra, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(f"this needs {module}: run pip install '.[{extra}]' in passerby's folder") from error

"""CSV in which users' text stays text."""

import csv
import io
from collections.abc import Iterable

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def as_text(name: str) -> str:
    """With a leading ' if a spreadsheet would take it for a formula."""
    return "'" + name if name.startswith(FORMULA_STARTS) else name


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()

"""Every record that went into an output, kept in its hidden database, so that a later run can go on from there."""

import json
import os
import time
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from passerby.outputs.ownership import Output
from passerby.outputs.records import Record

RECORDS_PER_ENTRY = 256
SECONDS_PER_ENTRY = 1.0
SETTINGS = b""  # in the place of a location


@dataclass
class Attempt:
    """What the latest try at one source gave. entries: the rows of the journal that hold its records."""

    name: str
    entries: list[int] = field(default_factory=list)
    frames: int = 0
    finished: bool = False


class Journal:
    """It only ever grows, a whole entry at a time, so no interruption can damage it.

    settings: those of the run that it tells of, or None if there is none.
    attempts: by the source's location, as they were at the last `load`.
    """

    def __init__(self, output: Output) -> None:
        self._output = output
        self.settings: dict[str, Any] | None = None
        self.attempts: dict[str, Attempt] = {}
        self._source: tuple[str, str] | None = None
        self._records: list[Record] = []
        self._is_first_entry, self._entry_due = True, 0.0

    def load(self) -> None:
        self.flush()
        self.settings, self.attempts, self._source = None, {}, None
        if not self._output.has_journal:
            return
        for row, location, name, first, finished, frames in self._output.execute(
            "SELECT rowid, location, name, first, finished, frames FROM journal ORDER BY rowid"
        ):
            if location == SETTINGS:
                self.settings = self._content(row)
                continue
            if first:
                self.attempts[os.fsdecode(location)] = Attempt(os.fsdecode(name))
            attempt = self.attempts[os.fsdecode(location)]
            attempt.entries.append(row)
            attempt.frames, attempt.finished = attempt.frames + frames, bool(finished)

    def restart(self, settings: dict[str, Any]) -> None:
        self._output.drop_journal()
        self._output.execute(
            "CREATE TABLE journal (location BLOB, name BLOB, first INT, finished INT, frames INT, content BLOB)"
        )
        self._insert(SETTINGS, b"", False, False, 0, settings)
        self.settings, self.attempts = settings, {}

    def add(self, location: str, record: Record) -> None:
        """A source's first record takes the place of all from an earlier attempt."""
        if self._source is None or self._source[0] != location:
            self.flush()
            self._source, self._is_first_entry = (location, record["source"]), True
            self._entry_due = time.monotonic() + SECONDS_PER_ENTRY
        self._records.append(record)
        if len(self._records) >= RECORDS_PER_ENTRY or time.monotonic() > self._entry_due:
            self.flush()

    def flush(self, *, finished: bool = False) -> None:
        """finished: the source that was last added to is whole."""
        if self._source and (self._records or finished):
            location, name = map(os.fsencode, self._source)
            self._insert(location, name, self._is_first_entry, finished, len(self._records), self._records)
            self._records, self._is_first_entry = [], False
            self._entry_due = time.monotonic() + SECONDS_PER_ENTRY

    def records(self, attempt: Attempt) -> Iterator[Record]:
        for row in attempt.entries:
            yield from self._content(row)

    def _insert(self, location: bytes, name: bytes, first: bool, finished: bool, frames: int, content: object) -> None:
        packed = zlib.compress(json.dumps(content).encode(), level=1)
        self._output.execute(
            "INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?)", (location, name, first, finished, frames, packed)
        )

    def _content(self, row: int) -> Any:
        ((packed,),) = self._output.execute("SELECT content FROM journal WHERE rowid = ?", [row])
        return json.loads(zlib.decompress(packed))

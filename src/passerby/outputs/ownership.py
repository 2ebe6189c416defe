"""Which files passerby may replace: those that it wrote, as long as nobody has changed them.

Each output has a hidden SQLite file, with a receipt for every file written. Holding it open locks out other runs.
"""

import glob
import itertools
import os
import re
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from enum import Enum, StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from passerby.errors import OutputError, blaming
from passerby.files import RECEIPTS_SUFFIX, receipts_of, replacing
from passerby.progress import note

LOCK_WAIT_SECONDS = 0.5  # a run that was killed just now may still be letting go
CHUNK_BYTES = 2**20
STANDARD_STREAMS = ("/dev/stdout", "/dev/stderr", "/dev/fd/")
# An exclusive write-ahead log needs no shared memory, so it works on network drives. Small pages keep commits cheap.
SET_UP = """
    PRAGMA locking_mode = EXCLUSIVE; PRAGMA page_size = 1024; PRAGMA journal_mode = WAL;
    PRAGMA synchronous = OFF; PRAGMA wal_autocheckpoint = 16;
    BEGIN EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS receipts (file BLOB, state TEXT, size INT, crc INT, PRIMARY KEY (file, state, size, crc))
        WITHOUT ROWID;
    COMMIT;
"""


class State(StrEnum):
    WHOLE = "whole"
    GROWING = "growing"  # the receipt covers only the file's start
    LIVE = "live"  # from a camera: it cannot be made again, so it is never replaced


class Receipt(NamedTuple):
    state: State
    size: int = 0
    crc: int = 0


class _Promise(NamedTuple):
    """version: the file's, when it was promised. is_new: a killed run had not promised it already."""

    version: tuple[int, int] | None
    is_new: bool


class Standing(Enum):
    """The value is the reason for not replacing the file."""

    FREE = "there is nothing to lose"
    OURS = "passerby wrote it"
    LIVE = "it holds what a live source showed"
    EDITED = "it has been changed since passerby wrote it"
    FOREIGN = "passerby has no receipt for it"


def is_folder(output: Path) -> bool:
    """Whether an output that may be either is meant as a folder."""
    return not output.suffix or output.is_dir()


class Output:
    """A file or folder that the user named, claimed until `close`. Claiming it changes nothing that it holds.

    name: as the user gave it.
    path: with links resolved.
    is_stream: whether it is a pipe or device, which can only be added to.
    """

    def __init__(self, name: Path, *, overwrite: bool = False, folder: bool = False) -> None:
        if re.match(r"\w\w+:/", name.as_posix()):
            raise OutputError(f"{name}: an output is a file or a folder, not an address")
        self.name, self.overwrite, self.is_folder = name, overwrite, folder
        self.is_stream = str(name).startswith(STANDARD_STREAMS) or (
            name.exists() and not (name.is_file() or name.is_dir())
        )
        self.path = name if self.is_stream else Path(os.path.realpath(name))
        if self.path.is_dir() and not folder:
            raise OutputError(f"{name}: it is a folder")
        self._database_path = self.path / RECEIPTS_SUFFIX if folder else receipts_of(self.path)
        self._is_new = not self._database_path.exists()
        self._new_folders = [parent for parent in self._database_path.parents if not parent.exists()]
        self._promised: dict[Path, _Promise] = {}
        self._drafts = itertools.count()
        with self.writing():
            self._database_path.parent.mkdir(parents=True, exist_ok=True)
            self._database = self._locked_database()
            for draft in glob.glob(f"{glob.escape(str(self._database_path))}-draft-*"):
                os.unlink(draft)

    def writing(self) -> AbstractContextManager[None]:
        return blaming(self.name, sqlite3.DatabaseError, raises=OutputError)

    def execute(self, statement: str, values: Sequence[object] = ()) -> list[Any]:
        """The database is also there for the journal of the run that writes this output."""
        with self.writing():
            return self._database.execute(statement, values).fetchall()

    @property
    def has_journal(self) -> bool:
        return bool(self.execute("SELECT 1 FROM sqlite_master WHERE name = 'journal'"))

    def drop_journal(self) -> None:
        if self.has_journal:
            self.execute("DROP TABLE journal")
            self.execute("VACUUM")

    def standing(self, file: Path | None = None) -> Standing:
        """Of the output, or of a file within it."""
        file = file or self.path
        if self.is_stream or not file.is_file():
            return Standing.FREE
        size = file.stat().st_size
        rows = self.execute("SELECT state, size, crc FROM receipts WHERE file = ?", [self._key(file)])
        if not (size or self.is_folder):  # but an empty label file says that a picture shows nobody
            return Standing.FREE
        for receipt in map(Receipt._make, rows):
            if receipt.state == State.LIVE:
                return Standing.LIVE
            fits = size == receipt.size or (receipt.state == State.GROWING and size > receipt.size)
            if fits and _crc(file, receipt.size) == receipt.crc:
                return Standing.OURS
        return Standing.EDITED if rows else Standing.FOREIGN

    def check(self, *, live: bool = False) -> None:
        """Raise unless the file may be replaced or, for a live source, added to or set aside."""
        if not self.overwrite:
            standing = self.standing()
            if standing not in (Standing.FREE, Standing.OURS) and not (live and standing is Standing.LIVE):
                raise _refusal(self.name, standing)

    def may_replace(self, file: Path) -> bool:
        """For a file within the folder. One that was corrected is left as it is, and someone else's is an error."""
        standing = Standing.FREE if self.overwrite else self.standing(file)
        if standing is Standing.FOREIGN:
            raise _refusal(self.name / file.relative_to(self.path), standing)
        if standing in (Standing.EDITED, Standing.LIVE):
            note(f"{self.name / file.relative_to(self.path)}: {standing.value}, so it stays as it is")
            return False
        return True

    def has_receipt(self, file: Path) -> bool:
        return bool(self.execute("SELECT 1 FROM receipts WHERE file = ?", [self._key(file)]))

    def set_aside(self, file: Path | None = None) -> None:
        """Make way for a live source's file, by giving an earlier one a number: out.mp4 becomes out.1.mp4."""
        file = file or self.path
        if not self.overwrite and (file.is_dir() or self.standing(file) is not Standing.FREE):
            names = (file.with_suffix(f".{number}{file.suffix}") for number in itertools.count(1))
            with self.writing():
                kept = file.rename(next(name for name in names if not os.path.lexists(name)))
            note(f"The earlier {file.name} is kept as {kept.name}.")

    def draft(self) -> Path:
        """A name under which to write the output's next version."""
        return Path(f"{self._database_path}-draft-{next(self._drafts)}")

    @contextmanager
    def becoming(self, receipt: Receipt, file: Path | None = None) -> Iterator[None]:
        """Around the step that gives a file new content. If that is cut short, either content counts as ours."""
        row = self._key(file or self.path), *receipt
        self.execute("INSERT OR IGNORE INTO receipts VALUES (?, ?, ?, ?)", row)
        with self.writing():
            yield
        self.execute("DELETE FROM receipts WHERE file = ? AND (state, size, crc) != (?, ?, ?)", row)

    def vouch(self, receipt: Receipt, file: Path | None = None) -> None:
        with self.becoming(receipt, file):
            pass

    def write(self, file: Path, content: bytes) -> None:
        with self.becoming(Receipt(State.WHOLE, len(content), zlib.crc32(content)), file), replacing(file) as draft:
            draft.write_bytes(content)

    def promise(self, file: Path | None = None) -> None:
        """For a file that another process or library is about to write. Whatever it holds is ours, until `seal`."""
        file = file or self.path
        row = self._key(file), State.GROWING
        with self.writing():
            added = self._database.execute("INSERT OR IGNORE INTO receipts VALUES (?, ?, 0, 0)", row).rowcount
        self._promised[file] = _Promise(_version(file), is_new=added > 0)

    def seal(self, file: Path | None = None) -> None:
        """Take a receipt for a promised file, as it now is."""
        file = file or self.path
        if (promise := self._promised.pop(file)).version != _version(file) and file.is_file():
            self.vouch(whole_receipt(file), file)
        elif promise.is_new:  # it was not written after all
            self.execute(
                "DELETE FROM receipts WHERE file = ? AND state = ? AND size = 0", [self._key(file), State.GROWING]
            )

    def leave_promises_open(self) -> None:
        """For files that may still be written after `close`."""
        self._promised.clear()

    def close(self) -> None:
        """If nothing was ever written, no trace is left."""
        with closing(self._database):
            for file in list(self._promised):
                self.seal(file)
            unused = not (self.execute("SELECT 1 FROM receipts LIMIT 1") or self.has_journal)
        if unused and self._is_new and not self.is_stream:
            self._remove_traces()

    def _remove_traces(self) -> None:
        with suppress(OSError):
            self._database_path.unlink()
            for folder in self._new_folders:
                folder.rmdir()

    def _locked_database(self) -> sqlite3.Connection:
        location = ":memory:" if self.is_stream else self._database_path
        database = sqlite3.connect(location, LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            database.executescript(SET_UP)
        except sqlite3.DatabaseError as error:
            database.close()
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise OutputError("another run is writing to it") from None
            if error.sqlite_errorcode in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
                raise OutputError(f"its receipts are damaged; delete {self._database_path}") from None
            raise
        return database

    def _key(self, file: Path) -> bytes:
        return os.fsencode(file.relative_to(self.path).as_posix())


@contextmanager
def whole_file(name: Path, *, overwrite: bool) -> Iterator[Path]:
    """For an output that is written in one go. It refuses at once what may not be replaced."""
    with closing(Output(name, overwrite=overwrite)) as output:
        output.check()
        output.promise()
        yield output.path


def whole_receipt(file: Path) -> Receipt:
    size = file.stat().st_size
    return Receipt(State.WHOLE, size, _crc(file, size))


def _refusal(name: Path, standing: Standing) -> OutputError:
    return OutputError(f"{name}: {standing.value}; choose another name, or replace it with --overwrite")


def _version(file: Path) -> tuple[int, int] | None:
    return (file.stat().st_ino, file.stat().st_mtime_ns) if file.is_file() else None


def _crc(file: Path, size: int) -> int:
    """Of the file's first `size` bytes."""
    crc = 0
    with file.open("rb") as content:
        for start in range(0, size, CHUNK_BYTES):
            crc = zlib.crc32(content.read(min(CHUNK_BYTES, size - start)), crc)
    return crc

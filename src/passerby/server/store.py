"""Writing the SQLite file. One thread does it, so that a slow or full disk holds up no camera."""

import sqlite3
import threading
import time
from collections.abc import Hashable, Iterable
from contextlib import ExitStack, closing
from importlib.resources import files
from pathlib import Path

from filelock import FileLock, Timeout

from passerby.errors import InputError, blaming
from passerby.progress import note
from passerby.server.records import MoreHeat, Record, Row, Watched
from passerby.server.trouble import Trouble
from passerby.watching.heat import Heat

VERSION = 1
APPLICATION_ID = int.from_bytes(b"PsBy")
MOST_WAITING_ROWS = 200_000  # about 60 MB of memory, while the disk is full
RETRY_SECONDS = 2.0
DISK_ERRORS = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)


class Store:
    """Rows are committed as soon as they are put. Those that cannot be wait in memory, and are tried again."""

    def __init__(self, path: Path) -> None:
        self.path, self.trouble = path, Trouble("The database", "it can be written again")
        self._changed, self._closing = threading.Condition(), threading.Event()
        self._waiting: dict[Hashable, Row] = {}
        self._last_id = self._lost = 0
        self._connection: sqlite3.Connection | None = None
        self._lock = FileLock(f"{path.resolve()}.lock", timeout=0, thread_local=False)
        with blaming(path, sqlite3.Error), ExitStack() as on_failure:
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire()
            except Timeout:
                raise InputError("another passerby is using it") from None
            on_failure.callback(self._lock.release)
            self._open_unless_full()
            on_failure.pop_all()
        self.thread = threading.Thread(target=self._keep_writing, name="store", daemon=True)
        self.thread.start()

    def new_id(self) -> int:
        """Ids follow the clock's microseconds, so that even one that was sent out but never stored is not reused."""
        with self._changed:
            self._last_id = max(self._last_id + 1, time.time_ns() // 1000)
            return self._last_id

    def put(self, rows: Iterable[Row]) -> None:
        with self._changed:
            for row in rows:
                self._queue(row)
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closing.set()
            self._changed.notify()
        self.thread.join()
        if unsaved := len(self._waiting) + self._lost:
            note(f"{self.path}: {unsaved} rows could not be stored")
        if self._connection:
            self._connection.close()
        self._lock.release()

    def _open_unless_full(self) -> None:
        try:
            self._connection = _open(self.path)
            self._last_id = self._connection.execute("SELECT coalesce(max(id), 0) FROM events").fetchone()[0]
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF not in DISK_ERRORS:
                raise
            self._report(error)

    def _queue(self, row: Row) -> None:
        key = row.id if isinstance(row, Record) else row[:-1]
        earlier = self._waiting.get(key)
        if earlier is None and len(self._waiting) >= MOST_WAITING_ROWS:
            self._lost += 1
        elif isinstance(row, MoreHeat) and isinstance(earlier, MoreHeat):
            self._waiting[key] = row._replace(heat=earlier.heat + row.heat)
        else:
            self._waiting[key] = row

    def _keep_writing(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._closing.is_set())
                rows, self._waiting, is_last = self._waiting, {}, self._closing.is_set()
            try:
                self._commit(rows.values())
                self.trouble.clear()
            except (sqlite3.Error, InputError) as error:
                self._report(error)
                with self._changed:
                    newer, self._waiting = self._waiting, rows
                    for row in newer.values():
                        self._queue(row)
                self._closing.wait(RETRY_SECONDS)
            if is_last:
                return

    def _report(self, error: Exception) -> None:
        fate = "newer events are being lost" if self._lost else "events wait in memory"
        is_disk = getattr(error, "sqlite_errorcode", 0) & 0xFF in DISK_ERRORS
        cause = f"the disk is full or failing ({error})" if is_disk else error
        self.trouble.report(f"{cause}. Watching goes on, and {fate} until it can be written.")

    def _commit(self, rows: Iterable[Row]) -> None:
        self._connection = self._connection or _open(self.path)
        with self._connection as connection:
            for row in rows:
                _write(connection, row)


def _open(path: Path) -> sqlite3.Connection:
    with ExitStack() as on_failure:
        connection = on_failure.enter_context(closing(sqlite3.connect(path, check_same_thread=False)))
        application, version = (
            connection.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version")
        )
        is_new = not connection.execute("SELECT 1 FROM sqlite_master").fetchone()
        if not is_new and application != APPLICATION_ID:
            raise InputError("it is another program's database")
        if version > VERSION:
            raise InputError(f"its schema is version {version}, and this passerby knows {VERSION}; upgrade passerby")
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = FULL")  # so that a commit also outlasts a power cut
        connection.execute(f"PRAGMA journal_size_limit = {2**23}")
        if is_new:
            schema = files("passerby.server").joinpath("schema.sql").read_text()
            marks = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION};"
            connection.executescript(f"BEGIN; {schema} {marks} COMMIT;")
        on_failure.pop_all()
        return connection


def _write(connection: sqlite3.Connection, row: Row) -> None:
    if isinstance(row, Record):
        connection.execute(
            "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?)"
            " ON CONFLICT (id) DO UPDATE SET seconds = excluded.seconds, people = excluded.people",
            row,
        )
    elif isinstance(row, Watched):
        connection.execute("INSERT OR REPLACE INTO watched VALUES (?, ?, ?, ?)", row)
    else:
        key = row.camera, row.day.isoformat()
        stored = connection.execute("SELECT seconds FROM heat WHERE camera = ? AND day = ?", key).fetchone()
        heat = row.heat + Heat.from_bytes(stored[0]) if stored else row.heat
        connection.execute("INSERT OR REPLACE INTO heat VALUES (?, ?, ?)", (*key, heat.to_bytes()))

"""What the writers of all result formats have in common."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar, Protocol

from passerby.outputs.growing_file import GrowingFile, encoded
from passerby.outputs.ownership import Output
from passerby.outputs.records import Record


class Writer(Protocol):
    """Takes records one at a time. An earlier file stays in place until `publish`; from then on, this one is valid."""

    def write(self, record: Record) -> None: ...

    def publish(self) -> None: ...

    def close(self) -> None: ...


class LineWriter(ABC):
    """For formats in which each record adds lines at the end.

    LIVE_START: if set, a live run adds to an earlier file that starts so.
    """

    HEADER: ClassVar[str] = ""
    LIVE_START: ClassVar[str | None] = None

    def __init__(self, output: Output, *, live: bool) -> None:
        extend = live and not output.overwrite and self._continues(output.path)
        if live and not extend:
            output.set_aside()
        self._file, self._header = GrowingFile(output, live=live, extend=extend), "" if extend else self.HEADER

    @abstractmethod
    def text(self, record: Record) -> str:
        """The record's lines."""

    def write(self, record: Record) -> None:
        self._file.append(encoded(self._header + self.text(record)))
        self._header = ""

    def publish(self) -> None:
        self._file.publish()

    def close(self) -> None:
        self._file.close()

    def _continues(self, path: Path) -> bool:
        if self.LIVE_START is None or not path.is_file():
            return False
        with path.open("rb") as file:
            return file.read(len(self.LIVE_START)) == encoded(self.LIVE_START)

"""A CSV file that grows over many runs."""

import csv
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import cache
from pathlib import Path

from passerby.errors import OutputError, blaming
from passerby.outputs.growing_file import GrowingFile, encoded
from passerby.outputs.ownership import Output
from passerby.outputs.spreadsheet import as_text, csv_text
from passerby.sources.frame import Frame
from passerby.sources.kinds import is_live

Row = Mapping[str, object]
IDENTIFYING_COLUMNS = 2  # the first ones tell which kind of log a file is


class LogFile:
    """Earlier rows stay, except those of the recordings that are being counted again. Each row names its `source`.

    Making one claims the file, and refuses one that may not be changed. Nothing is written until `add`.
    """

    def __init__(self, name: Path, columns: Sequence[str], first: Frame, *, overwrite: bool) -> None:
        self._columns, self._live = [*columns, "source"], first.live
        self._source_text = cache(_source_text)
        self._counted_again = set() if first.live else set(map(self._source_text, first.recordings or [first.source]))
        self._file: GrowingFile | None = None
        self._output = Output(name, overwrite=overwrite)
        try:
            self._earlier_columns = [] if overwrite or self._output.is_stream else self._columns_of_earlier_log()
            if not (first.live and self._earlier_columns):  # merely adding rows destroys nothing
                self._output.check(live=first.live)
        except BaseException:
            self._output.close()
            raise

    @property
    def started(self) -> bool:
        return self._file is not None

    def add(self, rows: Sequence[Row], provisional: Row | None = None) -> None:
        """The `provisional` row follows the others for now, and makes way for the next ones."""
        file = self._file or self._start()
        if rows or provisional:
            file.append(self._text(rows), self._text([provisional] if provisional else []))

    def close(self) -> None:
        with closing(self._output):
            if self._file:
                self._file.close()

    def _start(self) -> GrowingFile:
        if self._live and set(self._columns) <= set(self._earlier_columns):
            self._columns = self._earlier_columns
            self._file = GrowingFile(self._output, live=True, extend=True)
            return self._file
        if self._live and not self._earlier_columns:
            self._output.set_aside()
        if any(self._rows_to_keep()):
            self._columns += [column for column in self._earlier_columns if column not in self._columns]
        self._file = GrowingFile(self._output, live=self._live)
        self._file.append(encoded(csv_text([self._columns])))
        for row in self._rows_to_keep():
            self._file.append(encoded(csv_text([map(row.get, self._columns)])))
        self._file.publish()
        return self._file

    def _text(self, rows: Sequence[Row]) -> bytes:
        named = ({**row, "source": self._source_text(str(row["source"]))} for row in rows)
        return encoded(csv_text(map(row.get, self._columns) for row in named))

    def _columns_of_earlier_log(self) -> list[str]:
        header = next(self._earlier_lines(), [])
        return header if header[:IDENTIFYING_COLUMNS] == self._columns[:IDENTIFYING_COLUMNS] else []

    def _rows_to_keep(self) -> Iterator[Row]:
        if self._earlier_columns:
            lines = self._earlier_lines()
            next(lines)
            rows = (dict(zip(self._earlier_columns, line, strict=False)) for line in lines if line)
            yield from (row for row in rows if row.get("source") not in self._counted_again)

    def _earlier_lines(self) -> Iterator[list[str]]:
        if self._output.path.is_file():
            with (
                blaming(self._output.name, csv.Error, raises=OutputError),
                self._output.path.open(encoding="utf-8-sig", errors="backslashreplace", newline="") as file,
            ):
                yield from csv.reader(file)


def _source_text(source: str) -> str:
    """A file's whole path, so that a later run knows it from any folder and by any spelling."""
    return encoded(as_text(source if is_live(source) else os.path.realpath(source))).decode()

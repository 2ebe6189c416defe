"""What a run has finished, kept beside its output so that an interrupted run can go on."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from passerby.errors import InputError, blaming
from passerby.outputs.results import Record
from passerby.sources.opening import is_still


class Journal:
    """JSON Lines: the run's settings, then records, with {"done": source} after each whole source.

    It only ever grows, so no interruption can damage what it holds.
    """

    def __init__(self, output: Path, settings: dict[str, Any], resume: bool) -> None:
        self.path = output.absolute().with_name(f".{output.absolute().name}.journal")
        self.finished: dict[str, tuple[int, int]] = {}  # each source's first byte and number of records
        header, inherited = json.dumps(settings).encode() + b"\n", resume and self.path.exists()
        with blaming(output):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self.path.open("r+b" if inherited else "w+b")
            if inherited and self._file.readline() not in (header, b""):
                self._file.close()
                raise InputError("the interrupted run had other settings; use those, or leave out --resume")
            self._file.seek(0)
            self._file.write(header)
            if resume and not inherited and output.suffix.lower() == ".jsonl" and output.exists():
                self._adopt(output)
            self._index(len(header))

    def add(self, entry: Record) -> None:
        self._file.write(json.dumps(entry).encode() + b"\n")

    def mark_done(self, source: str) -> None:
        self.add({"done": source})
        self._file.flush()

    def replay(self, source: str) -> Iterator[Record]:
        start, count = self.finished[source]
        with self.path.open("rb") as file:
            file.seek(start)
            for _ in range(count):
                yield json.loads(file.readline())

    def close(self, *, complete: bool) -> None:
        self._file.close()
        if complete:
            self.path.unlink()

    def _adopt(self, output: Path) -> None:
        """Without a journal, JSON Lines results say what is done, except whether their last video was whole."""
        source = None
        with output.open("rb") as lines:
            for record in (json.loads(line) for line in lines if line.endswith(b"\n")):
                if source not in (None, record["source"]):
                    self.mark_done(source)
                source = record["source"]
                self.add(record)
        if source and is_still(source):
            self.mark_done(source)

    def _index(self, position: int) -> None:
        self._file.seek(position)
        start, count = position, 0
        for line in self._file:
            if not line.endswith(b"\n"):
                break
            entry = json.loads(line)
            if "done" in entry:
                self.finished[entry["done"]] = start, count
            else:
                start, count = (position, 1) if entry["frame"] == 0 else (start, count + 1)
            position += len(line)
        self._file.truncate(self._file.seek(position))

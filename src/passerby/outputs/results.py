"""Result files, whose format goes by their suffix."""

import os
import pkgutil
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from passerby.counting.counter import Event
from passerby.errors import InputError
from passerby.outputs.formats.writer import Writer
from passerby.outputs.ownership import Output, is_folder
from passerby.outputs.records import to_record
from passerby.outputs.tree import Leaf, leaves_of
from passerby.sources.frame import Frame
from passerby.watching.observation import Observation
from passerby.watching.watcher import Watcher

# Each suffix's module and writer. They are imported on use, since their readers need libraries that detection does not.
FILE_FORMATS = {
    ".jsonl": "json_lines:JsonLinesWriter",
    ".csv": "csv_rows:CsvWriter",
    ".json": "coco:CocoWriter",
    ".txt": "mot:MotWriter",
}


def refuse_unfit_format(name: Path, source_count: int) -> None:
    if is_folder(name):
        return
    if name.suffix.lower() not in FILE_FORMATS:
        raise InputError(f"{name}: results go into .jsonl, .csv, .json (COCO), .txt (MOT) or a folder (YOLO)")
    if name.suffix.lower() == ".txt" and source_count > 1:
        raise InputError(f"{name}: MOT text holds one video, and there are {source_count} sources")


def writer_for(output: Output, sources: Sequence[Leaf], *, live: bool = False) -> Callable[[], Writer]:
    """What starts the writing, once there is something to write. A folder's labels are checked at once."""
    if output.is_folder:
        from passerby.outputs.formats.yolo import YoloWriter

        labels = YoloWriter(output, sources, live=live)
        return lambda: labels
    writer = pkgutil.resolve_name(f"passerby.outputs.formats.{FILE_FORMATS[output.name.suffix.lower()]}")
    return partial(writer, output, live=live)


class ResultFile:
    """A sink for every frame's people: .jsonl, .csv, .json (COCO), .txt (MOT) or a folder (YOLO).

    overwrite: replace even a file that passerby did not write.
    """

    def __init__(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        self._name, self._overwrite = Path(path), overwrite
        self._output: Output | None = None
        self._writer: Writer | None = None
        refuse_unfit_format(self._name, 1)

    def prepare(self, watcher: Watcher, first: Frame) -> None:
        sources = leaves_of(first)
        refuse_unfit_format(self._name, len(sources))
        self._output = Output(self._name, overwrite=self._overwrite, folder=is_folder(self._name))
        self._output.check(live=first.live)
        self._start = writer_for(self._output, sources, live=first.live)

    def add(self, seen: Observation) -> None:
        if self._writer is None:
            assert self._output
            self._output.drop_journal()
            self._writer = self._start()
        self._writer.write(to_record(seen))
        self._writer.publish()

    def close(self, last_events: Sequence[Event]) -> None:
        if self._output:
            with closing(self._output):
                if self._writer:
                    self._writer.close()

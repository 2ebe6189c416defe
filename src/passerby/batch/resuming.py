"""A run's result file, which a later run can complete or add to."""

import itertools
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import Any

from passerby.batch.journal import Attempt, Journal
from passerby.batch.plan import Task, locations_of
from passerby.errors import InputError, blaming
from passerby.outputs.formats.writer import Writer
from passerby.outputs.ownership import Output, Standing
from passerby.outputs.records import Record
from passerby.outputs.results import refuse_unfit_format, writer_for

RECORD_KEYS = {"source", "frame", "time", "width", "height", "people"}


class ResumableResults:
    """The output is left alone until there is a record for it.

    On resuming, it is first written again with all that is to stay, and new records follow. So it never lacks what an
    earlier run finished. Only at the end is it put in the order of one clean run.

    start: makes the writer, for records other than those of frames.
    """

    def __init__(
        self,
        output: Output,
        tasks: Sequence[Task],
        settings: dict[str, Any],
        *,
        resume: bool,
        start: Callable[[], Writer] | None = None,
    ) -> None:
        self._output, self._tasks, self._settings = output, tasks, json.loads(json.dumps(settings))
        self._journal = Journal(output)
        self._writer: Writer | None = None
        self._written: list[str] = []  # the locations whose records are in the file, in order
        self._locations = {task.name: task.location for task in tasks}
        self._is_own_journal = start is None and output.name.suffix.lower() == ".jsonl"
        self._resumed = resume and self._take_up_earlier_run()
        if not self._resumed:
            output.check()
        self._names = {location: name for name, location in self._locations.items()}
        if start is None:
            refuse_unfit_format(output.name, len(self._names.keys() | self._journal.attempts.keys()))
        self._start = start or writer_for(output, [task.leaf for task in tasks])

    def is_finished(self, task: Task) -> bool:
        attempt = self._journal.attempts.get(self._locations[task.name])
        return attempt is not None and attempt.finished

    def replay(self, task: Task) -> Iterator[Record]:
        return self._records_of(self._locations[task.name])

    def add(self, record: Record) -> None:
        if self._writer is None:
            if not self._resumed:
                self._journal.restart(self._settings)
            attempts = self._journal.attempts
            self._rewrite([place for place in self._order() if attempts[place].finished or place not in self._names])
        assert self._writer
        location = self._locations[record["source"]]
        if self._written[-1:] != [location]:
            self._written.append(location)
        self._writer.write(record)
        self._writer.publish()
        self._journal.add(location, record)

    def finish_source(self) -> None:
        self._journal.flush(finished=True)

    def put_in_order(self) -> None:
        self._journal.flush()
        if self._resumed and not self._output.is_folder:
            self._journal.load()
            if self._written != self._order():
                self._rewrite(self._order())
                assert self._writer
                self._writer.publish()

    def close(self) -> None:
        if self._writer:
            with closing(self._writer):
                self._journal.flush()

    def _order(self) -> list[str]:
        """Results stay even if their source has gone since, or was not named this time. They come first."""
        attempts = self._journal.attempts
        return [place for place in attempts if place not in self._names] + [
            place for place in self._names if place in attempts
        ]

    def _rewrite(self, locations: list[str]) -> None:
        if self._writer:
            self._writer.close()
        self._writer, self._written = self._start(), locations
        if not self._output.is_folder:  # there, each source's files are still in place
            for record in itertools.chain.from_iterable(map(self._records_of, locations)):
                self._writer.write(record)

    def _records_of(self, location: str) -> Iterator[Record]:
        attempt = self._journal.attempts[location]
        name = {"source": self._names.get(location, attempt.name)}
        return (record | name for record in self._journal.records(attempt))

    def _take_up_earlier_run(self) -> bool:
        """Whether there was one."""
        output, journal = self._output, self._journal
        if not (output.is_folder or output.path.is_file()):
            return False
        journal.load()
        if journal.settings not in (None, self._settings):
            assert journal.settings
            changed = ", ".join(key for key, value in self._settings.items() if journal.settings.get(key) != value)
            raise InputError(
                f"{output.name}: the earlier run had other settings ({changed}); use those, or leave out --resume"
            )
        standing = output.standing()
        if self._is_own_journal and standing not in (Standing.FREE, Standing.LIVE):
            if standing is not Standing.OURS or journal.settings is None:
                self._adopt_json_lines()
        elif journal.settings is not None:
            output.check()
        elif standing is not Standing.FREE:
            raise InputError(
                f"{output.name}: there is no journal of the run that wrote it, so --resume cannot add to it"
            )
        self._follow_moved_sources()
        return journal.settings is not None

    def _follow_moved_sources(self) -> None:
        """A source with its old name in another place is the same one, if the working folder was moved or copied."""
        for earlier, attempt in self._journal.attempts.items():
            location = self._locations.get(attempt.name)
            if location is None or location in self._journal.attempts:
                continue
            if os.path.exists(earlier) and os.path.getsize(earlier) != os.path.getsize(location):
                raise InputError(f"{self._output.name}: its {attempt.name} is another file, {earlier}")
            self._locations[attempt.name] = earlier

    def _adopt_json_lines(self) -> None:
        """JSON Lines are their own journal, so even those that were edited or came from elsewhere lose nothing."""
        # All of it is read once before the journal is given up.
        stills = {record["source"]: record["time"] is None for record in self._json_lines()}
        locations, last = locations_of(dict.fromkeys(stills, False)), next(reversed(stills), None)
        known: dict[str, tuple[str, Attempt]] = {
            each.name: (place, each) for place, each in self._journal.attempts.items()
        }
        self._journal.restart(self._settings)
        for name, records in itertools.groupby(self._json_lines(), lambda record: record["source"]):
            location, attempt = known.get(name) or (locations[name], None)
            for record in records:
                self._journal.add(location, record)
            if stills[name] and not os.path.isdir(location):
                whole = True
            elif attempt:
                whole = attempt.finished and attempt.frames == record["frame"] + 1
            else:  # nothing says whether the last video was read to its end
                whole = name != last
            self._journal.flush(finished=whole)
        self._journal.load()

    def _json_lines(self) -> Iterator[Record]:
        with blaming(self._output.name), self._output.path.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    record = json.loads(line)
                except ValueError:
                    if not line.strip() or (line.startswith(b'{"source"') and not line.endswith(b"\n")):  # cut short
                        continue
                    record = None
                if not (
                    isinstance(record, dict) and record.keys() >= RECORD_KEYS and isinstance(record["source"], str)
                ):
                    raise InputError(f"line {number} is no result of passerby's, so --resume cannot add to it")
                yield record

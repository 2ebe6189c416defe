"""The search of one recording, wherever that happens."""

import base64
import bisect
import io
import threading
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from pathlib import Path

import av
import numpy as np
from PIL import Image

from passerby.batch.job import Ending, Item, failure
from passerby.batch.plan import Task
from passerby.counting.shapes import Zone
from passerby.detector import Detector
from passerby.errors import InputError, blaming
from passerby.finding.skimming import Entry, skim
from passerby.finding.vigil import Vigil
from passerby.outputs.clips import MARGIN_SECONDS
from passerby.outputs.drawing import colour_of, outline
from passerby.outputs.records import Record
from passerby.scene import available_cores
from passerby.sources.frame import Frame
from passerby.sources.opening import refuse_unusable_rate
from passerby.sources.reel import Reel
from passerby.sources.stored import frames_in, video_file_of
from passerby.sources.video import note_missing_timing
from passerby.sources.wall_clock import WallClock, iso_text, starting_at
from passerby.watching.observation import Observation
from passerby.watching.sightings import Sighting

PROGRESS_SECONDS = 60.0
MOST_THREADS = 8
THUMBNAIL_SIDE = 480


@dataclass(frozen=True)
class Search:
    """The work of `find`. Its records are sightings, and for each minute and at the end `{"searched": seconds}`.

    thumbnails: whether a sighting gets a `thumbnail`, a JPEG in Base64.
    threads: how many glance at key frames.
    """

    detector: Detector
    zones: tuple[Zone, ...] = ()
    ignore: tuple[Zone, ...] = ()
    fps: float | None = None
    start: datetime | str | None = None
    timezone: tzinfo | None = None
    thumbnails: bool = False
    threads: int = field(default_factory=lambda: min(available_cores(), MOST_THREADS))

    def __post_init__(self) -> None:
        refuse_unusable_rate(self.fps)

    def on_one_thread(self) -> "Search":
        return replace(self, detector=self.detector.with_settings(threads=1), threads=1)

    def attempt(self, task: Task, stop: threading.Event) -> Generator[Item, None, None]:
        vigil = Vigil(self.detector, self.zones, self.ignore)
        recording, progress_due = _Recording(self, task), PROGRESS_SECONDS
        ending: Item | None = Ending.FINISHED
        try:
            with closing(recording.frames(vigil)) as frames:
                for frame in frames:
                    if stop.is_set():
                        ending = None
                        break
                    with blaming(task.name):
                        ended = vigil.add(frame) if frame else []
                    yield from map(recording.record_of, ended + vigil.finish(recording.searched))
                    if recording.searched >= progress_due:
                        progress_due = (recording.searched // PROGRESS_SECONDS + 1) * PROGRESS_SECONDS
                        yield recording.progress()
        except InputError as error:
            ending = failure(task, error)
        yield from map(recording.record_of, vigil.finish())
        if recording.searched:
            yield recording.progress()
        if ending:
            yield ending


class _Recording:
    """searched: the seconds of it that have been dealt with."""

    def __init__(self, search: Search, task: Task) -> None:
        self._search, self._task, self.searched = search, task, 0.0
        self._clock = None if search.start is None else starting_at(search.start, search.timezone)
        self._entries: list[Entry] = []

    def frames(self, vigil: Vigil) -> Generator[Frame | None, None, None]:
        """Those that the vigil needs, and None now and then while it needs none."""
        for frame in self._skimmed(vigil):
            if frame:
                self.searched = max(self.searched, (frame.time or 0.0) + frame.period)
            elif not vigil.is_watching:
                self.searched = max(self.searched, vigil.seen_until)
            yield frame

    def progress(self) -> Record:
        return {"source": self._task.name, "searched": round(self.searched, 3)}

    def record_of(self, sighting: Sighting) -> Record:
        start, end = round(sighting.start, 3), round(min(sighting.end, self.searched), 3)
        record: Record = {"source": self._task.name, "start": start, "end": end, "people": sighting.people}
        record["best"] = round(sighting.best.time or 0.0, 3)
        if self._clock:
            record |= {"wall_start": iso_text(self._clock.at(start)), "wall_end": iso_text(self._clock.at(end))}
        if self._entries:
            following = bisect.bisect(self._entries, start - MARGIN_SECONDS, lo=1, key=lambda entry: entry.time)
            record["key_time"] = self._entries[following - 1].key_time
        if self._search.thumbnails:
            record["thumbnail"] = _thumbnail(sighting.best)
        return record

    def _skimmed(self, vigil: Vigil) -> Iterator[Frame | None]:
        search, path = self._search, Path(self._task.location)
        if not (video := video_file_of(path)):
            for frame in frames_in(path, search.fps):
                self._set_clock(frame.clock.origin if frame.clock else None)
                yield frame
            return
        with blaming(video, av.FFmpegError), ExitStack() as cleanup:
            reel = Reel(video, search.fps, cleanup)
            self._set_clock(reel.created)
            if not search.fps:
                note_missing_timing(reel.container, reel.decoder, self._task.name)
            for item in skim(reel, vigil, search.threads):
                if isinstance(item, Entry):
                    self._entries.append(item)
                yield None if isinstance(item, Entry) else item
            reel.packets.check_whole()

    def _set_clock(self, created: float | None) -> None:
        if self._clock is None and created is not None:
            self._clock = WallClock(created, self._search.timezone)


def _thumbnail(best: Observation) -> str:
    picture, jpeg = Image.fromarray(best.frame.pixels), io.BytesIO()
    picture.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    canvas = np.array(picture)
    for xyxy in best.people.xyxy * (picture.width / best.frame.width):
        outline(canvas, xyxy, colour_of(None), 2)
    Image.fromarray(canvas).save(jpeg, "JPEG", quality=80)
    return base64.b64encode(jpeg.getvalue()).decode()

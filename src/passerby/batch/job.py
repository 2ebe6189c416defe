"""What is done to one source: detect, ignore, track, count and draw."""

from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from passerby.batch.plan import Task
from passerby.counting.shapes import Zone
from passerby.detections import Detections
from passerby.detector import Detector
from passerby.errors import InputError
from passerby.outputs.drawing import draw, save_picture
from passerby.outputs.results import Record, to_record
from passerby.progress import note
from passerby.sources.frame import Frame
from passerby.sources.opening import frames

if TYPE_CHECKING:
    from passerby.outputs.video_writer import VideoWriter

Watcher = Callable[[Frame, Detections], object]
Painter = Callable[[np.ndarray, Detections, float], None]


class _Drawing:
    """A picture for a still source, and otherwise a video, which its first frame opens."""

    def __init__(self, path: Path, paint: Painter | None) -> None:
        self._path, self._paint = path, paint
        self._video: VideoWriter | None = None

    def add(self, frame: Frame, people: Detections) -> None:
        canvas = draw(frame.pixels, people)
        if frame.time is None:
            save_picture(canvas, self._path)
            return
        from passerby.outputs.video_writer import VideoWriter

        if self._paint:
            self._paint(canvas, people, frame.time)
        self._video = self._video or VideoWriter(self._path, frame.width, frame.height)
        self._video.write(canvas, frame.time)

    def close(self) -> None:
        if self._video:
            self._video.close()


@dataclass(frozen=True)
class Job:
    """The settings that every source is run with. It pickles, to go to other processes and machines."""

    detector: Detector
    ignore: tuple[Zone, ...] = ()
    track: bool = False
    fps: float | None = None
    timeout: float = 10.0

    def run(
        self, task: Task, watch: Watcher | None = None, paint: Painter | None = None
    ) -> Generator[Record, None, None]:
        """A record for each frame, as it is done. `watch` sees each frame first, and `paint` adds to its drawing."""
        cv2.setNumThreads(1)  # its spinning threads would take cores from the decoder and from other workers
        find, dropped = self._finder(task), 0
        with ExitStack() as cleanup:
            cleanup.callback(lambda: note(f"{task.name}: dropped {dropped} frames to keep up") if dropped else None)
            drawing = cleanup.enter_context(closing(_Drawing(task.drawing, paint))) if task.drawing else None
            for frame in cleanup.enter_context(closing(frames(task.location, fps=self.fps, timeout=self.timeout))):
                frame, dropped = replace(frame, source=task.name), frame.dropped
                if frame.time is None and not task.still and (self.track or drawing):
                    raise InputError(f"{task.name}: a folder of frames has no timing; give its frame rate with --fps")
                people = find(frame)
                if watch:
                    watch(frame, people)
                if drawing:
                    drawing.add(frame, people)
                yield to_record(frame, people)

    def _finder(self, task: Task) -> Callable[[Frame], Detections]:
        if not self.track or task.still:
            return lambda frame: self._detect(self.detector, frame)
        from passerby.tracking.tracker import LOWEST_USEFUL_SCORE, Tracker

        eager = self.detector.with_settings(threshold=min(LOWEST_USEFUL_SCORE, self.detector.threshold))
        tracker = Tracker(self.detector.threshold)
        return lambda frame: tracker.update(self._detect(eager, frame), frame.time)

    def _detect(self, detector: Detector, frame: Frame) -> Detections:
        people = detector.detect(frame)
        for zone in self.ignore:
            people = zone.without(people)
        return people

"""Sinks that draw each observation into a picture or a video."""

import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import cv2

from passerby.counting.counter import Event
from passerby.detections import scaled
from passerby.errors import InputError
from passerby.outputs.drawing import draw, save_picture
from passerby.outputs.overlay import Overlay
from passerby.outputs.ownership import Output, Receipt, State, is_folder
from passerby.outputs.tree import Leaf, leaves_of, places
from passerby.sources.frame import Frame
from passerby.sources.pictures import HEIF_SUFFIXES, PICTURE_SUFFIXES
from passerby.watching.observation import Observation
from passerby.watching.watcher import Watcher

if TYPE_CHECKING:
    from passerby.outputs.video_writer import VideoWriter

DRAWN_VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv")


def drawing_paths(draw: Path, sources: Sequence[Leaf]) -> list[Path]:
    """A file for each source. `draw` is a folder, or the file of the only one."""
    if is_folder(draw):
        return places(draw, sources, [_drawn_suffix(leaf) for leaf in sources])
    if len(sources) > 1:
        raise InputError(
            f"{draw}: there are {len(sources)} sources, so --draw needs a folder (or --fps, to join frames)"
        )
    for leaf in sources:
        if draw.suffix.lower() not in (PICTURE_SUFFIXES - HEIF_SUFFIXES if leaf.still else DRAWN_VIDEO_SUFFIXES):
            raise InputError(f"{draw}: draw {leaf.name} into a {'.jpg or .png' if leaf.still else '.mp4'} file")
    return [draw] * len(sources)


def _drawn_suffix(leaf: Leaf) -> str:
    if not leaf.still:
        return ".mp4"
    return leaf.stem.suffix if leaf.stem.suffix.lower() in PICTURE_SUFFIXES - HEIF_SUFFIXES else ".jpg"


class DrawnFile:
    """Draws into `path`, whatever is there: whoever makes one must have claimed that file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._video: VideoWriter | None = None

    def prepare(self, watcher: Watcher, first: Frame) -> None:
        self._is_video = self._path.suffix.lower() not in PICTURE_SUFFIXES
        if self._is_video and first.time is None:
            raise InputError(f"{first.source}: it has no timing; a folder of frames needs its frame rate (--fps)")
        self._size = watcher.size or (first.width, first.height)
        self._overlay = Overlay(watcher) if watcher.places else None

    def add(self, seen: Observation) -> None:
        frame, pixels, time = seen.frame, seen.frame.pixels, seen.time or 0.0
        people = scaled(seen.people, (self._size[0] / frame.width, self._size[1] / frame.height))
        canvas = draw(pixels if pixels.shape[1::-1] == self._size else cv2.resize(pixels, self._size), people)
        if self._overlay:
            self._overlay.draw(canvas, people, time)
        if not self._is_video:
            save_picture(canvas, self._path)
            return
        from passerby.outputs.video_writer import VideoWriter

        self._video = self._video or VideoWriter(self._path, *self._size)
        self._video.write(canvas, time)

    def close(self, last_events: Sequence[Event]) -> None:
        if self._video:
            self._video.close()


class Drawing:
    """A sink that draws people, lines, zones and totals into an .mp4, .mov or .mkv, or for a still into a picture.

    overwrite: replace even a file that passerby did not write.
    """

    def __init__(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        self._name, self._overwrite = Path(path), overwrite
        self._output: Output | None = None
        self._started = False

    def prepare(self, watcher: Watcher, first: Frame) -> None:
        (name,) = drawing_paths(self._name, leaves_of(first)[:1])
        self._output = Output(name, overwrite=self._overwrite)
        self._output.check(live=first.live)
        self._file = DrawnFile(self._output.path)
        self._file.prepare(watcher, first)

    def add(self, seen: Observation) -> None:
        assert self._output
        if not self._started:
            self._started = True
            if seen.frame.live:
                self._output.set_aside()
                self._output.vouch(Receipt(State.LIVE))
            else:
                self._output.promise()
        self._file.add(seen)

    def close(self, last_events: Sequence[Event]) -> None:
        if self._output:
            with closing(self._output):
                if self._started:
                    self._file.close(last_events)

"""Cameras and streams: a thread keeps reading, so that the newest frame is always the next."""

import sys
import threading
import time
from collections.abc import Iterator
from dataclasses import replace

import av
from av.container import InputContainer

from passerby.errors import InputError, blaming
from passerby.progress import note
from passerby.sources.frame import Frame
from passerby.sources.video import decode

FIRST_WAIT, LONGEST_WAIT = 0.25, 8.0  # seconds between attempts to reconnect


def live_frames(source: str, name: str, timeout: float) -> Iterator[Frame]:
    """`name` is the source without its secrets. A source that cannot be opened the first time is an error."""
    try:
        with blaming(name, av.FFmpegError):
            container = _connect(source, timeout)
            if container.duration:  # a file on a web server: it has an end, and can wait for us
                with container:
                    yield from decode(container, name, threads="AUTO")
                return
            if not container.streams.video:
                raise InputError("it holds no video")
    except InputError as error:
        raise InputError(str(error)) from None  # FFmpeg's own error holds the address
    reader = _Reader(container, source, name, timeout)
    reader.start()
    try:
        while True:
            yield reader.newest()
    finally:
        reader.stopping.set()
        reader.join(1)


def _connect(source: str, timeout: float) -> InputContainer:
    if "://" in source:
        return av.open(source, options={"rtsp_transport": "tcp", "analyzeduration": "500000"}, timeout=timeout)
    if sys.platform == "darwin":
        return av.open(source, format="avfoundation", options={"framerate": "30"}, timeout=timeout)
    if sys.platform == "win32":
        return av.open(source, format="vfwcap", timeout=timeout)
    return av.open(f"/dev/video{source}" if source.isdecimal() else source, format="v4l2", timeout=timeout)


class _Reader(threading.Thread):
    def __init__(self, container: InputContainer, source: str, name: str, timeout: float) -> None:
        super().__init__(daemon=True)
        self._first_container, self._source, self._public_name, self._timeout = container, source, name, timeout
        self._changed, self.stopping = threading.Condition(), threading.Event()
        self._waiting: Frame | None = None
        self._count = self._dropped = 0
        self._began, self._time = time.monotonic(), 0.0

    def newest(self) -> Frame:
        with self._changed:
            while self._waiting is None:
                self._changed.wait(0.5)
            frame, self._waiting = self._waiting, None
            return frame

    def run(self) -> None:
        container: InputContainer | None = self._first_container
        wait = FIRST_WAIT
        while not self.stopping.is_set():
            count, reason = self._count, "the stream ended"
            try:
                with (
                    blaming("it failed", av.FFmpegError),
                    container or _connect(self._source, self._timeout) as connected,
                ):
                    self._read(connected)
            except InputError as error:
                reason = str(error)
            container, wait = None, FIRST_WAIT if self._count > count else min(2 * wait, LONGEST_WAIT)
            if not self.stopping.is_set():
                note(f"{self._public_name}: {reason}; reconnecting in {wait:g} s")
                self.stopping.wait(wait)

    def _read(self, container: InputContainer) -> None:
        # A new connection's clock starts again, so it is set going from the time that has really passed.
        offset = max(self._time + 1e-3, time.monotonic() - self._began) if self._count else 0.0
        for frame in decode(container, self._public_name, threads="SLICE"):  # frame threads would add lag
            if self.stopping.is_set():
                return
            with self._changed:
                self._dropped += self._waiting is not None
                self._time = max(self._time, round(offset + (frame.time or 0), 6))
                self._waiting = replace(frame, index=self._count, time=self._time, dropped=self._dropped)
                self._count += 1
                self._changed.notify()

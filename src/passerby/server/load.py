"""Sharing the cores fairly among cameras, and measuring how well one keeps up."""

import threading
import time
from collections import deque

RECENT_SECONDS = 10
OVERLOADED, RECOVERED = 0.05, 0.01  # shares of the recent frames that were dropped


class Turns:
    """A semaphore that serves strictly in order. With Python's own, a busy camera can jump the queue for ever."""

    def __init__(self, at_once: int) -> None:
        self._free, self._lock = at_once, threading.Lock()
        self._queue: deque[threading.Lock] = deque()

    def __enter__(self) -> None:
        with self._lock:
            if self._free:
                self._free -= 1
                return
            ticket = threading.Lock()
            ticket.acquire()
            self._queue.append(ticket)
        ticket.acquire()

    def __exit__(self, *error: object) -> None:
        with self._lock:
            if self._queue:
                self._queue.popleft().release()
            else:
                self._free += 1


class Load:
    """Add to `frames` and `dropped`, and call `measure` once a second."""

    def __init__(self) -> None:
        self.frames = self.dropped = 0
        self.fps = self.dropping = 0.0
        self.overloaded = False
        self._samples = deque([(time.monotonic(), 0, 0)], maxlen=RECENT_SECONDS + 1)

    def measure(self) -> None:
        self._samples.append((time.monotonic(), self.frames, self.dropped))
        seconds, frames, dropped = (new - old for old, new in zip(self._samples[0], self._samples[-1], strict=True))
        self.fps, self.dropping = frames / max(seconds, 1), dropped / max(frames + dropped, 1)
        self.overloaded = self.dropping > (RECOVERED if self.overloaded else OVERLOADED)

"""Ctrl-C, a service being stopped and a closed terminal all end a command in the same tidy way."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

# A shell or a supervisor may pass on a signal that the process has also had itself, so a prompt repeat means nothing.
REPEAT_SECONDS = 1.0


def end_as_on_ctrl_c() -> None:
    for name in ("SIGTERM", "SIGHUP", "SIGQUIT"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, signal.default_int_handler)


@contextmanager
def stopping_between_frames() -> Iterator[threading.Event]:
    """An event that an interrupt sets. The interrupt itself waits for the block's end, unless the user insists."""
    stop, first_asked = threading.Event(), 0.0

    def ask_to_stop(number: int, stack: FrameType | None) -> None:
        nonlocal first_asked
        if not first_asked:
            first_asked = time.monotonic()
            stop.set()
        elif time.monotonic() > first_asked + REPEAT_SECONDS:
            raise KeyboardInterrupt

    interrupts = [number for number in signal.Signals if signal.getsignal(number) is signal.default_int_handler]
    for number in interrupts:
        signal.signal(number, ask_to_stop)
    try:
        yield stop
    finally:
        for number in interrupts:
            signal.signal(number, signal.default_int_handler)
    if stop.is_set():
        raise KeyboardInterrupt

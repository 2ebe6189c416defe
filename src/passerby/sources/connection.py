"""Connecting to a camera or stream, and receiving its packets as they arrive."""

import errno
import os
import queue
import sys
import threading
import time
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from passerby.addresses import is_address
from passerby.errors import InputError
from passerby.sources.live_clock import Arrival

MOST_QUEUED_PACKETS = 1000  # half a minute of video; beyond it the sender has to wait
ENCRYPTED_SCHEMES = ("https:", "rtsps:", "rtmps:")
ENDLESS_SIZES = (2**31 - 1, 2**32 - 1)  # what cameras declare as the length of a stream

Received = tuple["av.Packet[Any]", Arrival]


@dataclass(frozen=True)
class Camera:
    """source: an address, a device or a camera's number.
    ca_file: the certificates to trust. By default they are the system's.
    name: what frames and messages call it. By default that is its address, without any password.
    patience: the seconds that a frame may wait for a busy consumer before the one ahead of it is dropped.
    threads: how many decode it. By default that depends on the cores.
    """

    source: str
    timeout: float
    ca_file: str | Path | None = None
    name: str | None = None
    patience: float = 0.0
    threads: int | None = None

    def connect(self) -> InputContainer:
        if is_address(self.source):
            return self._connect_over_network()
        if sys.platform == "darwin":
            return av.open(self.source, format="avfoundation", options={"framerate": "30"}, timeout=self.timeout)
        if sys.platform == "win32":
            return av.open(self.source, format="vfwcap", timeout=self.timeout)
        device = f"/dev/video{self.source}" if self.source.isdecimal() else self.source
        return av.open(device, format="v4l2", timeout=self.timeout)

    def _connect_over_network(self) -> InputContainer:
        options = self._network_options()
        try:
            return av.open(self.source, options=options, timeout=self.timeout)
        except av.InvalidDataError:
            if "ca_file" not in options or not self.source.startswith("https:"):
                raise
            from passerby.sources.secure_playlists import open_playlist

            return open_playlist(self.source, options["ca_file"], self.timeout)
        except OSError as error:
            if error.errno == errno.EIO and self.source.lower().startswith(ENCRYPTED_SCHEMES):  # FFmpeg says no more
                raise InputError(
                    "no secure connection; if it has its own certificate, give that with --ca-file"
                ) from None
            raise

    def _network_options(self) -> dict[str, str]:
        import ssl

        if self.ca_file and not os.path.isfile(self.ca_file):
            raise InputError(f"there is no certificate file {self.ca_file}")
        # Frames that FFmpeg reads ahead, to learn about the stream, lose their arrival time.
        options = {"rtsp_transport": "tcp", "analyzeduration": "500000", "fpsprobesize": "0"}
        # PyAV's FFmpeg looks for certificates only where the system that built it keeps them.
        if trusted := self.ca_file or ssl.get_default_verify_paths().cafile:
            options["ca_file"] = os.fspath(trusted)
        return options


def is_stored(container: InputContainer) -> bool:
    """Whether it is a file on a server, which has an end and can wait for us."""
    size = container.size or 0
    has_size = size > 0 and size not in ENDLESS_SIZES and container.format.name not in ("hls", "mpjpeg")
    return bool(container.duration) or has_size


def received(container: InputContainer, stream: av.VideoStream) -> Generator[Received, None, None]:
    """A thread of their own takes the packets in, so that no decoding delays their arrival.

    Close this before the container.
    """
    waiting: queue.Queue[Received | BaseException | None] = queue.Queue(MOST_QUEUED_PACKETS)
    closed = threading.Event()

    def receive() -> None:
        try:
            asked = time.monotonic()
            for packet in container.demux(stream):
                if closed.is_set():
                    break
                if packet.size:
                    now = time.monotonic()
                    waiting.put((packet, Arrival(now, now - asked)))
                asked = time.monotonic()
        except BaseException as error:
            waiting.put(error)
        waiting.put(None)

    threading.Thread(target=receive, daemon=True).start()
    try:
        while item := waiting.get():
            if isinstance(item, BaseException):
                raise item
            yield item
    finally:
        closed.set()
        while item:
            item = waiting.get()

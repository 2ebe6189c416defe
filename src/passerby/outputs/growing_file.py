"""A text file that is valid at every moment, whether the process is killed or the disk fills up."""

import io
import os
import shutil
import time
import zlib
from contextlib import suppress

from passerby.files import write_all
from passerby.outputs.ownership import Output, Receipt, State, whole_receipt

SECONDS_BETWEEN_RECEIPTS = 1.0


def encoded(text: str) -> bytes:
    """A file's name may hold bytes that are no UTF-8. They are spelt out, so that the text stays valid."""
    return text.encode("utf-8", "backslashreplace")


class GrowingFile:
    """It starts as a draft, and takes the output's place with `publish`. Nothing is buffered.

    live: whether its content comes from a camera.
    extend: add to the output as it is, with no draft.
    size: its length without the tail.
    """

    def __init__(self, output: Output, *, live: bool = False, extend: bool = False) -> None:
        self._output, self._live, self._tail = output, live, b""
        self._draft = None if extend or output.is_stream else output.draft()
        self._start, self._is_patched = Receipt(State.GROWING), False
        self._receipt_due = 0.0
        with output.writing():
            self._file = io.FileIO(self._draft or output.path, "a" if output.is_stream else "r+" if extend else "w+")
            self.size = self._file.seek(0, os.SEEK_END) if extend else 0
        if extend:
            output.vouch(self._receipt())
            if self.size and self.read(self.size - 1, 1) != b"\n":
                self.append(b"\n")

    @property
    def is_published(self) -> bool:
        return self._draft is None

    def append(self, content: bytes, tail: bytes = b"") -> None:
        """All of it is written, or none. The `tail` follows it for now, and makes way for the next content."""
        with self._output.writing():
            if self._output.is_stream:
                write_all(self._file, content)
                return
            try:
                self._end_with(content + tail)
            except OSError:
                self._end_with(self._tail)
                self._file.truncate()
                raise
        self.size, self._tail = self.size + len(content), tail
        if not self._is_patched:
            self._start = Receipt(State.GROWING, self.size, zlib.crc32(content, self._start.crc))
            if self.is_published and not self._live and time.monotonic() > self._receipt_due:
                self._receipt_due = time.monotonic() + SECONDS_BETWEEN_RECEIPTS
                self._output.vouch(self._start)

    def allow_patches(self) -> None:
        """What is appended from now on may be changed with `patch`."""
        self._is_patched = True

    def patch(self, offset: int, content: bytes) -> None:
        with self._output.writing():
            self._file.seek(offset)
            write_all(self._file, content)

    def read(self, offset: int, length: int) -> bytes:
        with self._output.writing():
            self._file.seek(offset)
            return self._file.read(length)

    def publish(self) -> None:
        if self._draft:
            with self._output.becoming(self._receipt()):
                self._file.close()  # Windows renames no open file
                with suppress(OSError):  # there may be no earlier file, or no modes on this disk
                    shutil.copymode(self._output.path, self._draft)
                self._draft.replace(self._output.path)
                self._draft, self._file = None, io.FileIO(self._output.path, "r+")

    def abandon(self) -> None:
        """Close it, because another version takes its place."""
        self._file.close()
        if self._draft:
            with suppress(OSError):
                self._draft.unlink()

    def close(self) -> None:
        if self._file.closed:
            return
        self.abandon()
        if self.is_published and not (self._live or self._output.is_stream):
            if self._is_patched:
                self._output.vouch(whole_receipt(self._output.path))
            else:
                size, crc = self.size + len(self._tail), zlib.crc32(self._tail, self._start.crc)
                self._output.vouch(Receipt(State.WHOLE, size, crc))

    def _receipt(self) -> Receipt:
        return Receipt(State.LIVE) if self._live else self._start

    def _end_with(self, content: bytes) -> None:
        self._file.seek(self.size)
        write_all(self._file, content)
        if len(content) < len(self._tail):
            self._file.truncate()

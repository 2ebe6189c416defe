"""Reading and writing files within limits and without loss."""

import io
import json
import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from passerby.errors import InputError, blaming
from passerby.progress import note

MOST_TEXT_BYTES = 512 * 2**20  # COCO's largest annotation file takes 450 MB
RECEIPTS_SUFFIX = ".passerby"


def read_bytes(path: Path, limit: int = MOST_TEXT_BYTES) -> bytes:
    if path.stat().st_size > limit:
        raise InputError(f"larger than the limit of {limit >> 20} MB")
    return path.read_bytes()


def read_text(path: Path) -> str:
    return decoded(read_bytes(path))


def decoded(content: bytes) -> str:
    """UTF-8, or the UTF-16 that PowerShell writes. Remarks in Latin-1 are garbled, which harms no number."""
    return content.decode(json.detect_encoding(content), errors="replace")


def natural_order(path: Path) -> list[tuple[str, int]]:
    """A sort key that puts frame2 before frame10."""
    return [(text, int(digits or -1)) for text, digits in re.findall(r"(\D*)(\d*)", path.as_posix())]


def files_under(folder: Path, suffixes: frozenset[str] | set[str]) -> list[Path]:
    """The files with these lower-case suffixes, at any depth, in natural order, without hidden ones."""
    paths = walk(folder, lambda error: note(str(error))) if folder.is_dir() else []
    return [path for path in paths if path.suffix.lower() in suffixes and not is_hidden(path.name)]


def walk(root: Path, unreadable: Callable[[InputError], object]) -> list[Path]:
    """Everything under a folder, in natural order. A hidden folder is listed, but not entered.

    Links are followed, after the real folders, and no folder is entered twice.
    """
    found, waiting = [], deque([root])
    entered = {
        _identity(parent) for parent in root.resolve().parents
    }  # a link that leads up would take in the siblings
    while waiting:
        folder = waiting.popleft()
        try:
            with blaming(folder):
                if (identity := _identity(folder)) in entered:
                    continue
                entered.add(identity)
                entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except InputError as error:
            unreadable(error)
            continue
        for entry in entries:
            if RECEIPTS_SUFFIX in entry.name and is_hidden(entry.name):
                continue
            if is_hidden(entry.name) or not (os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()):
                found.append(folder / entry.name)
            elif entry.is_symlink():
                waiting.append(folder / entry.name)
            else:
                waiting.appendleft(folder / entry.name)
    return sorted(found, key=lambda path: (natural_order(path), path))


def is_hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX"))


def receipts_of(output: Path) -> Path:
    """The hidden file, beside an output, in which passerby notes what it wrote."""
    return output.with_name(f".{output.name}{RECEIPTS_SUFFIX}")


def write_all(file: io.RawIOBase, content: bytes) -> None:
    """An unbuffered file takes only what fits, and reports a full disk at the next try."""
    while content:
        content = content[file.write(content) :]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, which takes the place of `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def refuse_overwriting(outputs: Iterable[Path | None], inputs: Iterable[str | Path | None]) -> None:
    """Raise if an output is one of the inputs, under any name or link, or is named twice."""
    named = [path for path in outputs if path]
    if len(set(map(os.path.abspath, named))) < len(named):
        raise InputError("two outputs name the same file")
    if existing := {_identity(path): path for path in named if os.path.isfile(path)}:
        for path in inputs:
            if path and os.path.isfile(path) and _identity(path) in existing:
                raise InputError(f"{existing[_identity(path)]}: it is also an input, and will not be overwritten")


def _identity(path: str | Path) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_dev, status.st_ino

"""Reading and writing files within limits and without loss."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from passerby.errors import InputError

MOST_TEXT_BYTES = 512 * 2**20  # COCO's largest annotation file takes 450 MB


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
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        found += [Path(parent, name) for name in names if name[0] != "." and Path(name).suffix.lower() in suffixes]
    return sorted(found, key=lambda path: (natural_order(path), path))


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

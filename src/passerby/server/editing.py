"""Saving a place that was drawn on the page into `cameras.toml`, with all else in the file left as it is."""

import os
import shutil
import tomllib
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit import items
from tomlkit.exceptions import TOMLKitError

from passerby.errors import InputError, OutputError, blaming
from passerby.files import replacing
from passerby.server.config import CameraConfig, Name, PlaceKind, Points, Table, checked, read_toml_text


class Edit(Table):
    """Draws, moves, renames or, without points, removes one place. `was` is its name so far, unless it is new."""

    kind: PlaceKind
    name: Name
    points: Points | None = None
    was: Name | None = None


def save_edit(path: Path, camera: str, size: tuple[int, int], edit: Edit) -> CameraConfig:
    """The camera as the file now has it. `size` is that of the frame that the points are given for.

    The file is read afresh, so that what was typed into it since the start is kept.
    """
    with blaming(path.name, tomllib.TOMLDecodeError, TOMLKitError):
        text = read_toml_text(path)
        expected, document = tomllib.loads(text), tomlkit.parse(text)
        before = checked(expected, path.parent).cameras.get(camera)
    if before is None or before.size not in (None, size):
        raise InputError(f"this camera has been changed in {path.name}; restart passerby first")
    if edit.points and edit.name != edit.was and edit.name in getattr(before, edit.kind):
        raise InputError(f"the name {edit.name!r} is taken")
    _apply(expected["cameras"][camera], size, edit)
    after = checked(expected, path.parent).cameras[camera]
    with blaming(path.name, tomllib.TOMLDecodeError, TOMLKitError, raises=OutputError):
        table: Any = document["cameras"][camera]
        with _closing_comments_kept_last(table):
            _apply(table, size, edit)
        changed = document.as_string()
        if "\r\n" in text:
            changed = changed.replace("\r\n", "\n").replace("\n", "\r\n")
        if _without_empty_tables(tomllib.loads(changed)) != _without_empty_tables(expected):
            raise InputError("its layout cannot be kept; give the camera a table of its own")
        _replace(path.resolve(), changed)
    return after


def _apply(camera: MutableMapping[str, Any], size: tuple[int, int], edit: Edit) -> None:
    camera.setdefault("size", list(size))
    if edit.points is not None:
        points = [[round(x), round(y)] for x, y in edit.points]
        if edit.kind in camera:
            camera[edit.kind][edit.name] = points
        elif isinstance(camera, items.Table):
            camera.append(tomlkit.key([edit.kind, edit.name]), points)
        elif type(camera) is dict:
            camera[edit.kind] = {edit.name: points}
        else:  # it is inline, or scattered over the file
            camera[edit.kind] = tomlkit.inline_table().append(edit.name, points)
    gone = edit.name if edit.points is None else edit.was if edit.was != edit.name else None
    if gone and gone in camera.get(edit.kind, ()):
        del camera[edit.kind][gone]


@contextmanager
def _closing_comments_kept_last(camera: object) -> Iterator[None]:
    """They head the next table, but TOML Kit takes them for this one's, and would add keys below them."""
    if not isinstance(camera, items.Table):
        yield
        return
    body, closing = _last_table(camera).value.body, list[items.Item]()
    while body and body[-1][0] is None:
        closing.insert(0, body.pop()[1])
    yield
    _last_table(camera).value.body.extend((None, item) for item in closing)


def _last_table(table: items.Table) -> items.Table:
    key, last = table.value.body[-1] if table.value.body else (None, None)
    return _last_table(last) if key and isinstance(last, items.Table) and not key.is_dotted() else table


def _without_empty_tables(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: _without_empty_tables(item) for key, item in value.items() if item != {}}


def _replace(path: Path, text: str) -> None:
    """It may hold passwords, so it keeps its owner and is never more readable than it was."""
    if not os.access(path, os.W_OK):
        raise InputError("it is read-only")
    with replacing(path) as draft:
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        with suppress(OSError, AttributeError):  # only root may give a file away, and Windows has no owners
            os.chown(draft, path.stat().st_uid, path.stat().st_gid)
        shutil.copymode(path, draft)

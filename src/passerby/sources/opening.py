"""What a user's SOURCE is, and its frames."""

import math
import os
import re
from collections.abc import Generator, Iterator
from dataclasses import replace
from pathlib import Path

from passerby.errors import InputError
from passerby.files import files_under
from passerby.sources.frame import Frame
from passerby.sources.kinds import VIDEO_SUFFIXES
from passerby.sources.pictures import PICTURE_SUFFIXES, picture_size, read_reduced
from passerby.sources.seq import seq_frames
from passerby.sources.sequence import is_sequence, read_sequence

ADDRESS = re.compile(r"[a-z][a-z0-9+]+://", re.IGNORECASE)


def is_live(source: str) -> bool:
    """Whether it is a stream's address, or a camera's number or device."""
    is_camera = source.startswith("/dev/video") or (source.isdecimal() and not Path(source).exists())
    return is_camera or bool(ADDRESS.match(source))


def is_still(source: str) -> bool:
    return Path(source).suffix.lower() not in VIDEO_SUFFIXES and not is_live(source) and not Path(source).is_dir()


def public_name(source: str) -> str:
    """The source without the user, password and query that an address may hold."""
    if not (scheme := ADDRESS.match(source)):
        return source
    # Passwords hold any character, so all before the last @ goes. Some cameras take them in the path.
    rest = source[scheme.end() :]
    place, at, after = rest.rpartition("@")
    if at and re.search(r"^[^:]*(:\d+)?/.*=", place):  # or the @ is in the query, and what follows it is secret
        return f"{scheme[0]}hidden"
    return scheme[0] + re.split(r"[?#]|(?<=[/&;_])(?:user|pass|pwd|token)\w*=", after, flags=re.IGNORECASE)[0]


def expand(source: str, *, folders_are_clips: bool = False) -> list[str]:
    """A folder's pictures, videos and MOTChallenge sequences, in order. Anything else stands for itself."""
    folder = Path(source)
    if not is_live(source) and not os.path.exists(source):
        raise InputError(f"{source}: no such file or folder")
    if is_live(source) or not folder.is_dir() or is_sequence(folder):
        return [source]
    files = files_under(folder, PICTURE_SUFFIXES | VIDEO_SUFFIXES)
    if not files:
        raise InputError(f"{source}: it holds no pictures or videos")
    clips = {parent: _clip_of(parent, folder) for parent in {path.parent for path in files}}

    def source_of(path: Path) -> Path:
        return clips[path.parent] or (path.parent if folders_are_clips and is_still(path.name) else path)

    return list(dict.fromkeys(str(source_of(path)) for path in files))


def _clip_of(parent: Path, root: Path) -> Path | None:
    return next((path for path in (parent, parent.parent) if path.is_relative_to(root) and is_sequence(path)), None)


def frames(
    source: str | Path | int, *, fps: float | None = None, timeout: float = 10.0
) -> Generator[Frame, None, None]:
    """The frames of a video, a `.seq`, a folder of frames, a stream, a camera or one picture.

    Files drop nothing. A live source gives its newest frame, and reconnects after `timeout` seconds of silence.
    fps: the frame rate of a folder; for a video it overrides the timestamps.
    """
    if fps is not None and not (math.isfinite(fps) and fps > 0):
        raise InputError(f"the frame rate must be above 0, not {fps}")
    source = str(source)
    if is_live(source):
        from passerby.sources.live import live_frames

        yield from live_frames(source, public_name(source), timeout)
        return
    for frame in _stored_frames(Path(source)):
        timed = fps is not None and not is_still(source)
        yield replace(frame, source=source, time=frame.index / fps if fps and timed else frame.time)


def _stored_frames(path: Path) -> Iterator[Frame]:
    if path.is_dir():
        sequence = read_sequence(path)
        if sequence.video:
            yield from _stored_frames(sequence.video)
        elif not sequence.pictures:
            raise InputError(f"{path}: it holds no pictures")
        for index, picture in enumerate(sequence.pictures):
            yield _picture_frame(picture, index, index / sequence.fps if sequence.fps else None)
    elif path.suffix.lower() == ".seq":
        yield from seq_frames(path)
    elif path.suffix.lower() in VIDEO_SUFFIXES:
        from passerby.sources.video import video_frames

        yield from video_frames(path)
    else:
        yield _picture_frame(path, 0, None)


def _picture_frame(path: Path, index: int, time: float | None) -> Frame:
    return Frame(str(path), index, time, *picture_size(path), lambda scale: read_reduced(path, lambda *_: scale)[0])

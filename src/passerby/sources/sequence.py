"""Folders of frames, plain or in the MOTChallenge layout."""

import configparser
import math
from dataclasses import dataclass
from pathlib import Path

from passerby.errors import InputError, blaming
from passerby.files import files_under, read_text
from passerby.sources.kinds import VIDEO_SUFFIXES
from passerby.sources.pictures import PICTURE_SUFFIXES


@dataclass(frozen=True)
class Sequence:
    """A folder of frames, or the video that stands in for them."""

    pictures: list[Path]
    video: Path | None
    fps: float | None
    length: int | None


def is_sequence(path: Path) -> bool:
    """Whether it is a folder in the MOTChallenge layout."""
    return (path / "seqinfo.ini").is_file() or (path / "img1").is_dir()


def read_sequence(folder: Path) -> Sequence:
    info_file = folder / "seqinfo.ini"
    with blaming(info_file, configparser.Error, ValueError):
        parser = configparser.ConfigParser(interpolation=None)
        parser.read_file(read_text(info_file).splitlines() if info_file.is_file() else [], info_file.name)
        fps = parser.getfloat("Sequence", "frameRate", fallback=None)
        length = parser.getint("Sequence", "seqLength", fallback=None)
        home = folder / parser.get("Sequence", "imDir", fallback="img1") if is_sequence(folder) else folder
        if fps is not None and not 0 <= fps < math.inf:
            raise InputError(f"its frameRate must be above 0, not {fps}")
    pictures = files_under(home, PICTURE_SUFFIXES)
    videos = files_under(folder, VIDEO_SUFFIXES) if is_sequence(folder) and not pictures else []
    return Sequence(pictures, videos[0] if videos else None, fps, length)

"""What kind of thing a source is. A file's suffix is a hint, and its content decides."""

import os
from contextlib import suppress
from pathlib import Path

from passerby.addresses import is_address
from passerby.errors import InputError
from passerby.sources.pictures import HEIF_SUFFIXES, PICTURE_SUFFIXES, picture_size
from passerby.sources.seq import is_seq

# A file with one of these claims to be video, so that it is an error, and not passed over, if it is none.
VIDEO_SUFFIXES = frozenset(
    ".mp4 .m4v .mov .mkv .webm .avi .mpg .mpeg .ts .mts .m2ts .wmv .flv .3gp .ogv .asf .mxf .vob .y4m .dav .seq "
    ".264 .h264 .265 .h265 .hevc .mjpeg .mjpg".split()
)
# Labels and notes. There may be one for each picture, too many to look into.
TEXT_SUFFIXES = frozenset(".txt .json .jsonl .csv .xml .yaml .yml .ini .md .names .log".split())
COMMON_PICTURE_STARTS = (b"\xff\xd8\xff", b"\x89PNG")


def is_live(source: str) -> bool:
    """Whether it is an address, or a camera's number or device."""
    if is_address(source) or source.startswith(("/dev/video", "/dev/v4l/")):
        return True
    if os.path.islink(source):
        return os.path.realpath(source).startswith("/dev/video")
    return source.isdecimal() and not os.path.exists(source)


def is_video(path: Path) -> bool:
    """Whether a file is to be read as video."""
    suffix = path.suffix.lower()
    if suffix in VIDEO_SUFFIXES or path.is_fifo():
        return True
    if suffix in TEXT_SUFFIXES or (suffix in PICTURE_SUFFIXES and _is_picture(path)):
        return False
    from passerby.sources.video import holds_video

    return path.is_file() and (is_seq(path) or holds_video(path))


def is_still(source: str) -> bool:
    """Whether it is to be read as one picture."""
    return not (is_live(source) or os.path.isdir(source) or is_video(Path(source)))


def _is_picture(path: Path) -> bool:
    with suppress(OSError, InputError), path.open("rb", buffering=0) as file:
        return (
            path.suffix.lower() in HEIF_SUFFIXES
            or file.read(4).startswith(COMMON_PICTURE_STARTS)
            or bool(picture_size(path))
        )
    return False

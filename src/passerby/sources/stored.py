"""The frames of one file or folder, whatever its kind."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from passerby.errors import InputError
from passerby.sources.frame import Frame
from passerby.sources.kinds import is_video
from passerby.sources.pictures import open_picture, picture_size
from passerby.sources.seq import is_seq, seq_frames
from passerby.sources.sequence import read_sequence


def frames_in(path: Path, fps: float | None) -> Iterator[Frame]:
    """fps: overrides the file's own timing."""
    if path.is_dir():
        yield from _folder_frames(path, fps)
    elif not is_video(path):
        yield _picture_frame(path)
    elif path.suffix.lower() == ".seq" or is_seq(path):
        yield from seq_frames(path, fps)
    else:
        from passerby.sources.video import video_frames

        yield from video_frames(path, fps)


def video_file_of(path: Path) -> Path | None:
    """The file from which FFmpeg reads this source, if there is one that can be opened more than once."""
    file = read_sequence(path).video if path.is_dir() else path
    return file if file and file.is_file() and not (file.suffix.lower() == ".seq" or is_seq(file)) else None


def _picture_frame(path: Path) -> Frame:
    return Frame(str(path), 0, None, *picture_size(path), lambda scale: open_picture(path)[0](scale))


def _folder_frames(folder: Path, fps: float | None) -> Iterator[Frame]:
    sequence = read_sequence(folder)
    if sequence.video:
        yield from frames_in(sequence.video, fps)
    elif not sequence.pictures:
        raise InputError(f"{folder}: it holds no pictures")
    fps = fps or sequence.fps
    for index, picture in enumerate(sequence.pictures):
        frame = replace(_picture_frame(picture), index=index)
        yield replace(frame, time=index / fps, period=1 / fps) if fps else frame

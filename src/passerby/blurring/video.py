"""A video's blurred copy. The video is read twice: to find people, and to hide them."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from av.container import InputContainer, OutputContainer

from passerby.blurring.finder import Finder, Looks
from passerby.blurring.smearing import smear
from passerby.blurring.sound import Sound
from passerby.blurring.threads import in_order
from passerby.errors import InputError, OutputError
from passerby.outputs.encoder import USUAL_COLOURS, Colours, Encoder
from passerby.outputs.video_writer import FORMATS
from passerby.progress import inform, track
from passerby.sources.decoder import Decoder, video_stream
from passerby.sources.display import EXACT
from passerby.sources.frame import Frame
from passerby.sources.opening import frames
from passerby.sources.seq import is_seq
from passerby.sources.sequence import read_sequence
from passerby.sources.video import creation_time_of

ENCODING = {"crf": "18"}  # the copy replaces the original, so it should look the same
INDEX_FIRST = {"movflags": "+faststart"}  # so that it plays while it downloads


class _Start(NamedTuple):
    """origin: the second, on the original's clock, at which sound or picture first starts.
    delay: of the first frame after that.
    """

    origin: float = 0.0
    delay: float = 0.0
    colours: Colours = USUAL_COLOURS


def blur_video(source: str, draft: Path, name: Path, finder: Finder, fps: float | None) -> list[np.ndarray]:
    """Writes the draft of the copy that will have this name, and gives each frame's regions."""
    if os.path.isdir(source):  # a sequence's folder may hold a video in place of frames
        source = str(read_sequence(Path(source)).video or source)
    with closing(frames(source, fps=fps)) as first_pass:
        looks = finder.look_through(track(first_pass, f"Searching {source}"))
    regions = finder.in_frames(looks)
    with (
        closing(frames(source, fps=fps)) as second_pass,
        closing(in_order(partial(_blurred, source, looks.size), zip_longest(second_pass, regions))) as blurred,
    ):
        try:
            _write(source, track(blurred, f"Blurring {source}", len(regions)), looks, draft, name.suffix)
        except OSError as error:  # the source has just been read without one
            raise OutputError(f"{name}: {error.strerror}") from error
        except av.FFmpegError as error:
            raise InputError(f"{source}: it cannot be stored in {name}: {error.strerror}") from error
    return regions


def _write(source: str, pictures: Iterator[np.ndarray], looks: Looks, path: Path, suffix: str) -> None:
    """A new file of these frames, the source's sound and its time of recording. Nothing else is carried over."""
    form = FORMATS[suffix.lower()][0]
    with ExitStack() as stack:
        copy = stack.enter_context(
            av.open(path, "w", form, container_options={} if form == "matroska" else INDEX_FIRST)
        )
        is_container = not (os.path.isdir(source) or is_seq(Path(source)))
        start = _start_of(source) if is_container else _Start()
        encoder = Encoder(copy, *looks.size, ENCODING, start.colours, looks.fps)
        sound = _carry_over(stack.enter_context(av.open(Path(source))), copy, start) if is_container else None
        for number, pixels in enumerate(pictures):
            time = start.delay + looks.times[number]
            if sound:
                sound.write_until(time)
            copy.mux(encoder.packets(encoder.frame(pixels, time)))
        copy.mux(encoder.packets(None))
        if sound:
            sound.finish()


def _blurred(source: str, size: tuple[int, int], pair: tuple[Frame | None, np.ndarray | None]) -> np.ndarray:
    frame, regions = pair
    if frame is None or regions is None:
        raise InputError(f"{source}: it changed while it was being blurred")
    pixels = frame.render(EXACT)
    pixels = pixels.copy() if pixels.shape[1::-1] == size else cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    smear(pixels, regions)
    return pixels


def _start_of(source: str) -> _Start:
    with av.open(Path(source)) as original:
        decoder = Decoder(original, live=False)
        first = next(each for packet in original.demux(decoder.stream) for each in decoder.decode(packet))
        sounds = [
            float(each.start_time * each.time_base)
            for each in original.streams.audio
            if each.start_time is not None and each.time_base
        ]
        stamp = first.stamp or 0.0
        origin = min([stamp, *(max(0.0, each) for each in sounds)])
        return _Start(origin, stamp - origin, Colours.of(first.picture))


def _carry_over(original: InputContainer, copy: OutputContainer, start: _Start) -> Sound:
    if (created := creation_time_of(original)) is not None:
        copy.metadata["creation_time"] = datetime.fromtimestamp(created, UTC).isoformat()
    if others := [
        each.type for each in original.streams if each.type != "audio" and each is not video_stream(original)
    ]:
        inform(f"{original.name}: its other streams are left out ({', '.join(others)})")
    return Sound(original, copy, start.origin)

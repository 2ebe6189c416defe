"""Frames of a video file or stream, through PyAV."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import cast

import av
import cv2
import numpy as np
from av.container import InputContainer
from PIL import Image

from passerby.errors import InputError, blaming
from passerby.scene import MOST_DIRECT_REDUCTION, available_cores
from passerby.sources.frame import Frame

# A file that ends this many seconds before the end that it declares was cut off.
MOST_MISSING_SECONDS = 0.5
FALLBACK_FPS = 25
LEAST_WHOLE_SCALE = 1 / 3  # a frame that is needed smaller than this is shrunk before its colours are converted
MOST_DECODING_THREADS = 8


def video_frames(path: Path) -> Iterator[Frame]:
    """Every frame. A file that was cut off gives the frames before the cut, and then an error."""
    # An absolute path keeps FFmpeg from taking a name with a colon for a protocol.
    with blaming(path, av.FFmpegError), av.open(str(path.absolute())) as container:
        frame = None
        for frame in decode(container, str(path), threads="AUTO"):
            yield frame
        if frame is None:
            raise InputError("it holds no frames")


def decode(container: InputContainer, source: str, threads: str) -> Iterator[Frame]:
    if not container.streams.video:
        raise InputError("it holds no video")
    stream = container.streams.video[0]
    most_pixels = 2 * (Image.MAX_IMAGE_PIXELS or math.inf)  # Pillow's limit for pictures
    if stream.width * stream.height > most_pixels:
        raise InputError(f"its frames exceed the limit of {most_pixels} pixels")
    stream.thread_type = threads
    stream.thread_count = min(available_cores() + 3, MOST_DECODING_THREADS)  # the spare ones decode during detection
    period = 1 / float(stream.guessed_rate or FALLBACK_FPS)
    start, time = None, -period
    for index, decoded in enumerate(_whole_frames(container)):
        if decoded.time is None:
            time += period
        else:
            start = decoded.time if start is None else start
            time = round(decoded.time - start, 6)
        turns = round(decoded.rotation / 90) % 4
        size = (decoded.height, decoded.width) if turns % 2 else (decoded.width, decoded.height)
        yield Frame(source, index, time, *size, partial(_render, decoded, turns))


def _whole_frames(container: InputContainer) -> Iterator[av.VideoFrame]:
    """FFmpeg ends a cut-off file as quietly as a whole one, so what was read is compared with what was declared."""
    stream = container.streams.video[0]
    packets, end, damaged = 0, 0.0, False
    for packet in container.demux():
        if packet.pts is not None and packet.time_base:
            end = max(end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        if packet.stream is not stream:
            continue
        packets += packet.size > 0
        try:
            yield from stream.decode(packet)
        except av.InvalidDataError:
            damaged = True
    counted_all = 0 < stream.frames <= packets
    declared_end = (container.duration or 0) / av.time_base
    if stream.frames and stream.duration and stream.time_base:
        declared_end = float(stream.duration * stream.time_base)
    if container.format.name == "avi" and stream.time_base:  # only its count of frames still tells of the whole
        declared_end = float(stream.frames * stream.time_base)
    if not counted_all and end < declared_end - MOST_MISSING_SECONDS:
        raise InputError(f"cut off at {end:.1f} s of {declared_end:.1f} s")
    if damaged:
        raise InputError("cut off or damaged: some frames could not be decoded")


def _render(decoded: av.VideoFrame, turns: int, scale: float) -> np.ndarray:
    if scale < LEAST_WHOLE_SCALE and decoded.format.name in ("yuv420p", "yuvj420p"):
        decoded = _shrunk(decoded, scale)
    pixels = decoded.to_ndarray(format="rgb24", threads=1)
    return np.ascontiguousarray(np.rot90(pixels, turns))


def _shrunk(decoded: av.VideoFrame, scale: float) -> av.VideoFrame:
    """Shrinking the planes first spares converting the colour of every pixel, which costs more than detection."""
    width, height = (2 * math.ceil(side * scale / 2) for side in (decoded.width, decoded.height))
    small = av.VideoFrame(width, height, decoded.format.name)
    small.colorspace, small.color_range = decoded.colorspace, decoded.color_range
    for source, target in zip(_planes(decoded), _planes(small), strict=True):
        rows, columns = target.shape
        if len(source) > MOST_DIRECT_REDUCTION * rows and columns == width:
            source = cv2.resize(source, (2 * columns, 2 * rows))
        target[:] = cv2.resize(source, (columns, rows))
    return small


def _planes(decoded: av.VideoFrame) -> list[np.ndarray]:
    return [
        np.frombuffer(cast(memoryview, plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]
        for plane in decoded.planes
    ]

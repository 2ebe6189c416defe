"""Norpix `.seq` video, the format of the Caltech Pedestrian dataset."""

import itertools
import math
import os
import struct
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

import cv2
import numpy as np

from passerby.errors import InputError, blaming
from passerby.sources.frame import Frame
from passerby.sources.pictures import read_picture

MAGIC = 0xFEED
HEADER = struct.Struct("<I544x2I8x3I4xId432x")
RAW_CHANNELS = {100: 1, 101: 1, 200: 3}
COMPRESSED_FORMATS = {1, 2, 102, 103, 201}
BAYER_FORMATS = {101, 103}


class Header(NamedTuple):
    magic: int
    width: int
    height: int
    raw_bytes: int
    image_format: int
    frame_count: int  # 0 if unknown
    raw_stride: int
    fps: float


def is_seq(path: Path) -> bool:
    """Whether a file starts as one does."""
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return int.from_bytes(file.read(4), "little") == MAGIC


def seq_frames(path: Path, fps: float | None) -> Iterator[Frame]:
    with blaming(path), path.open("rb") as file:
        header = _read_header(file)
        read = _raw_records if header.image_format in RAW_CHANNELS else _compressed_records
        records = itertools.islice(read(file, header, path.stat().st_size), header.frame_count or None)
        index, fps = -1, fps or header.fps
        for index, record in enumerate(records):
            render = partial(_decode, record, header, f"{path}, frame {index}")
            yield Frame(str(path), index, index / fps, header.width, header.height, render, period=1 / fps)
        if index < 0:
            raise InputError("it holds no frames")


def _read_header(file: BinaryIO) -> Header:
    header = Header(*HEADER.unpack(file.read(HEADER.size).ljust(HEADER.size, b"\0")))
    if header.magic != MAGIC:
        raise InputError("not a Norpix .seq file")
    if header.image_format not in COMPRESSED_FORMATS | RAW_CHANNELS.keys():
        raise InputError(f"unknown image format {header.image_format}")
    if not (header.width and header.height and math.isfinite(header.fps) and header.fps > 1e-6):
        raise InputError("its header gives no frame size or rate")
    return header


def _raw_records(file: BinaryIO, header: Header, file_size: int) -> Iterator[bytes]:
    length = header.width * header.height * RAW_CHANNELS[header.image_format]
    if header.raw_stride < length:
        raise InputError("its header gives frames that overlap")
    for start in range(HEADER.size, file_size, header.raw_stride):
        yield _read_at(file, start, length, file_size)


def _compressed_records(file: BinaryIO, header: Header, file_size: int) -> Iterator[bytes]:
    start, trailer = HEADER.size, 0
    while start + 4 <= file_size and (length := int.from_bytes(_read_at(file, start, 4, file_size), "little")):
        yield _read_at(file, start + 4, length - 4, file_size)
        if not trailer:
            # Writers follow a frame with 8 or 16 bytes, and the header does not say which.
            trailer = 8 if any(file.read(12)[8:]) else 16
        start += length + trailer


def _read_at(file: BinaryIO, start: int, length: int, file_size: int) -> bytes:
    if not 0 < length <= file_size - start:
        raise InputError(f"cut off or damaged at byte {start}")
    file.seek(start)
    return file.read(length)


def _decode(record: bytes, header: Header, place: str, scale: float) -> np.ndarray:
    with blaming(place):
        if header.image_format in RAW_CHANNELS:
            pixels = read_picture(np.frombuffer(record, np.uint8).reshape(header.height, header.width, -1)[:, :, ::-1])
        else:
            pixels = read_picture(record)
        if header.image_format in BAYER_FORMATS:
            return cv2.cvtColor(np.ascontiguousarray(pixels[:, :, 0]), cv2.COLOR_BayerBGGR2RGB)
        return pixels

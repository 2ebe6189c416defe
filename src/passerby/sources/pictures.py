"""Any picture that users bring, as upright 8-bit RGB."""

import io
import math
import os
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from passerby.addresses import is_address
from passerby.errors import InputError, blaming, import_extra

HEIF_SUFFIXES = frozenset({".heic", ".heif"})
HEIF_STARTS = tuple(b"ftyp" + brand for brand in b"heic heix heim heis hevc hevx hevm hevs mif1 msf1".split())
PICTURE_SUFFIXES = HEIF_SUFFIXES | set(".jpg .jpeg .jpe .jfif .png .webp .avif .bmp .gif .tif .tiff .ppm .pgm".split())
# Up to this size a JPEG is decoded in full, so that its path and its pixels give the very same boxes.
MOST_PIXELS_IN_FULL = 3_000_000
SIDEWAYS_ORIENTATIONS = (5, 6, 7, 8)
# Deep grey that fills less than this share of its range, as raw thermal does, is stretched.
NARROW_BAND = 1 / 3
STUCK_PERCENT = 0.1  # of a sensor's pixels, at either end of the range

FileLike = str | os.PathLike[str] | BinaryIO
PictureLike = FileLike | bytes | Image.Image | np.ndarray
Render = Callable[[float], np.ndarray]
"""Gives the upright RGB pixels, reduced by at most the given scale."""

WHAT_TO_PASS = "pass a path, a file's bytes, a PIL image, or an array shaped (height, width) or (height, width, 3 or 4)"


def read_picture(picture: PictureLike) -> np.ndarray:
    """A path, a file's bytes, an open file, a PIL image or an array as (height, width, 3) uint8, turned upright."""
    return open_picture(picture)[0](1.0)


def open_picture(picture: PictureLike) -> tuple[Render, tuple[int, int]]:
    """What gives its pixels, reduced if that saves decoding time, and its full upright width and height."""
    if isinstance(picture, bytes | bytearray | memoryview):
        picture = io.BytesIO(picture)
    if isinstance(picture, str | os.PathLike) or hasattr(picture, "read"):
        file = PictureFile(cast(FileLike, picture))
        return file.render, file.size
    if isinstance(picture, Image.Image):
        with blaming("the PIL image", Exception):
            picture = ImageOps.exif_transpose(picture)
        pixels = _from_image(picture)
    else:
        pixels = _from_array(picture)
    return lambda scale: pixels, (pixels.shape[1], pixels.shape[0])


def picture_size(path: Path) -> tuple[int, int]:
    """The upright width and height, from the header alone."""
    with closing(PictureFile(path)) as file:
        return file.size


class PictureFile:
    """An encoded picture whose header has been read. `size` is its upright width and height."""

    def __init__(self, file: FileLike) -> None:
        self._name = os.fspath(file) if isinstance(file, str | os.PathLike) else "the picture's bytes"
        if not isinstance(file, str | os.PathLike) and not file.seekable():
            file = io.BytesIO(file.read())
        self._file = file
        self._whole: np.ndarray | None = None
        with self._decoding():
            self._unread: Image.Image | None = open_image(file)
            self.size = _upright_size(self._unread)

    def render(self, scale: float) -> np.ndarray:
        """The upright pixels, reduced by at most `scale` if that saves decoding time."""
        if self._whole is not None:
            return self._whole
        with self._decoding(), self._unread or open_image(self._file) as image:
            self._unread = None
            if image.width * image.height > MOST_PIXELS_IN_FULL and scale < 1:
                image.draft(None, (math.ceil(image.width * scale), math.ceil(image.height * scale)))
            if _orientation(image) != 1:
                ImageOps.exif_transpose(image, in_place=True)
            image.load()
        with blaming(self._name):
            pixels = _from_image(image)
        self._whole = pixels if pixels.shape[1::-1] == self.size else None
        return pixels

    def close(self) -> None:
        if self._unread:
            with self._unread:  # unlike its `close`, this leaves a caller's file open
                self._unread = None

    def _decoding(self) -> AbstractContextManager[None]:
        """Pillow raises all kinds of error on a damaged file, so nothing but its calls belongs in here."""
        return blaming(self._name, Exception)


def most_pixels() -> int | None:
    """Pillow's limit for a picture, which is also ours for a video's frame."""
    return Image.MAX_IMAGE_PIXELS and 2 * Image.MAX_IMAGE_PIXELS


def refuse_too_many_pixels(width: int, height: int) -> None:
    if (limit := most_pixels()) and width * height > limit:
        raise InputError(f"{width} x {height} exceeds the limit of {limit} pixels")


def open_image(file: FileLike) -> Image.Image:
    if isinstance(file, str) and is_address(file):
        raise InputError("a picture must be a file; frames() reads an address")
    try:
        return Image.open(file)
    except UnidentifiedImageError:
        with open(file, "rb") if isinstance(file, str | os.PathLike) else nullcontext(file) as content:
            content.seek(0)
            if (start := content.read(12))[4:] not in HEIF_STARTS:
                raise InputError("not a picture" if start else "the file is empty") from None
            content.seek(0)
    # Registering this reader with Pillow would change what the rest of the program opens.
    image: Image.Image = import_extra("pillow_heif", "heic").HeifImageFile(file)
    refuse_too_many_pixels(*image.size)
    return image


def _orientation(image: Image.Image) -> object:
    # A PNG's own method would decode the whole picture to look for a tag after the pixels.
    return Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)


def _upright_size(image: Image.Image) -> tuple[int, int]:
    # Pillow reports a TIFF's size as already turned.
    sideways = image.format != "TIFF" and _orientation(image) in SIDEWAYS_ORIENTATIONS
    return image.size[::-1] if sideways else image.size


def _from_image(image: Image.Image) -> np.ndarray:
    # Pillow's own conversion would clip deep grey to white.
    if image.mode == "RGB" or image.mode.startswith(("I", "F")):
        return _from_array(np.asarray(image))
    return _from_array(np.asarray(image.convert("RGBA" if image.mode == "P" else "RGB")))


def _from_array(array: object) -> np.ndarray:
    if not isinstance(array, np.ndarray):
        hint = " (did reading the picture fail?)" if array is None else ""
        raise InputError(f"got {'None' if array is None else type(array).__name__}{hint}: {WHAT_TO_PASS}")
    planes = array[:, :, None] if array.ndim == 2 else array
    if planes.ndim != 3 or planes.shape[2] not in (1, 3, 4) or not planes.size:
        raise InputError(f"got an array shaped {array.shape}: {WHAT_TO_PASS}, with channels last")
    pixels = _to_8_bits(planes[:, :, :3])
    return np.ascontiguousarray(pixels if pixels.shape[2] == 3 else pixels.repeat(3, axis=2))


def _to_8_bits(values: np.ndarray) -> np.ndarray:
    if values.dtype == np.uint8:
        return values
    if values.dtype.kind not in "uif" or not np.isfinite(values).all():
        raise InputError(f"got {values.dtype} values that are not all numbers: pass uint8, or floats in 0..1")
    lowest, highest = values.min(), values.max()
    white: float = 2 ** max(8, int(highest).bit_length()) - 1  # cameras fill 10, 12 or 14 of their 16 bits
    if values.dtype.kind == "f":
        white = 1 if highest < 2 else 255  # resampling overshoots 1 a little
    black = 0.0
    is_deep_grey = values.shape[2] == 1 and highest >= (2 if values.dtype.kind == "f" else 256)
    if is_deep_grey and (band := _narrow_band(values, white)):
        black, white = band
    elif lowest < -white / 4 or highest > 2 * white:
        raise InputError(f"got values from {lowest:g} to {highest:g}: pass uint8, or floats in 0..1")
    scaled: np.ndarray = (values.astype(np.float32) - np.float32(black)) * np.float32(255 / (white - black))
    return scaled.round().clip(0, 255).astype(np.uint8)


def _narrow_band(values: np.ndarray, white: float) -> tuple[float, float] | None:
    """The lowest and highest value, stuck pixels aside, if they lie close together."""
    low, high = np.percentile(values[::2, ::2], (STUCK_PERCENT, 100 - STUCK_PERCENT))
    if low == high:  # a small warm figure on an even background
        low, high = float(values.min()), float(values.max())
    margin = (high - low) / 2
    band = values[(values >= low - margin) & (values <= high + margin)]
    low, high = float(band.min()), float(band.max())
    return (low, high) if 0 < high - low < NARROW_BAND * white else None

"""Any picture that users bring, as upright 8-bit RGB."""

import math
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from passerby.errors import InputError, blaming, import_extra

HEIF_SUFFIXES = frozenset({".heic", ".heif"})
PICTURE_SUFFIXES = HEIF_SUFFIXES | set(".jpg .jpeg .jpe .jfif .png .webp .avif .bmp .gif .tif .tiff .ppm .pgm".split())
# Up to this size a JPEG is decoded in full, so that its path and its pixels give the very same boxes.
MOST_PIXELS_IN_FULL = 3_000_000
SIDEWAYS_ORIENTATIONS = (5, 6, 7, 8)

PictureLike = str | os.PathLike[str] | Image.Image | np.ndarray
NeededScale = Callable[[int, int], float]
"""From a picture's width and height to how far it may be reduced."""

WHAT_TO_PASS = "pass a path, a PIL image, or an array shaped (height, width), (height, width, 3) or (height, width, 4)"


def read_picture(picture: PictureLike) -> np.ndarray:
    """A path, a PIL image or an array as (height, width, 3) uint8, turned upright."""
    return read_reduced(picture, lambda width, height: 1.0)[0]


def read_reduced(picture: PictureLike, needed_scale: NeededScale) -> tuple[np.ndarray, tuple[int, int]]:
    """The pixels, reduced if that saves decoding time, and the upright picture's full width and height."""
    if isinstance(picture, str | os.PathLike):
        with blaming(os.fspath(picture), Exception), _open(Path(picture)) as image:
            size = _upright_size(image)
            scale = needed_scale(*size)
            if image.width * image.height > MOST_PIXELS_IN_FULL and scale < 1:
                image.draft(None, (math.ceil(image.width * scale), math.ceil(image.height * scale)))
            if _orientation(image) != 1:
                ImageOps.exif_transpose(image, in_place=True)
            return _from_image(image), size
    pixels = _from_image(ImageOps.exif_transpose(picture)) if isinstance(picture, Image.Image) else _from_array(picture)
    return pixels, (pixels.shape[1], pixels.shape[0])


def picture_size(path: Path) -> tuple[int, int]:
    """The upright width and height, from the header alone."""
    with blaming(path, Exception), _open(path) as image:
        return _upright_size(image)


def _open(path: Path) -> Image.Image:
    if path.suffix.lower() in HEIF_SUFFIXES:
        import_extra("pillow_heif", "heic").register_heif_opener()
    try:
        return Image.open(path)
    except UnidentifiedImageError:
        raise InputError("not a picture" if path.stat().st_size else "the file is empty") from None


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
    white = 2 ** max(8, int(highest).bit_length()) - 1  # cameras fill 10, 12 or 14 of their 16 bits
    if values.dtype.kind == "f":
        white = 1 if highest < 2 else 255  # resampling overshoots 1 a little
    if lowest < -white / 4 or highest > 2 * white:
        raise InputError(f"got values from {lowest:g} to {highest:g}: pass uint8, or floats in 0..1")
    scaled: np.ndarray = (values.astype(np.float32) * np.float32(255 / white)).round().clip(0, 255).astype(np.uint8)
    return scaled

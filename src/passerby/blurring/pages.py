"""A picture file as bare pixels: every page, upright, with its depth and transparency, and none of its tags."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageOps, TiffImagePlugin

from passerby.errors import InputError, blaming, import_extra
from passerby.sources.pictures import HEIF_SUFFIXES, open_image, read_picture

MOST_PIXELS_IN_ALL = 500_000_000  # of a file's pages together, which are all held in memory
ANIMATED_FORMATS, PAGED_FORMATS = ("GIF", "PNG", "WEBP", "AVIF"), ("TIFF", "HEIF")
DEEP_FORMATS = ("PNG", "TIFF", "PPM")
OPAQUE_FORMATS = ("JPEG", "PPM", "BMP")
NEW_SUBFILE_TYPE, REDUCED_OR_MASK = 254, 0b101  # TIFF 6.0, section 8
QUALITY = 95
SETTINGS: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": QUALITY},
    "WEBP": {"quality": QUALITY},
    "AVIF": {"quality": 90},
    "TIFF": {"compression": "tiff_adobe_deflate"},
}


@dataclass
class Pages:
    """arrays: each (height, width) or (height, width, channels): grey or RGB, and perhaps alpha.
    milliseconds: how long each is shown, if they are an animation.
    """

    arrays: list[np.ndarray]
    milliseconds: list[float]
    loop: int | None
    icc_profile: bytes | None
    dpi: tuple[float, float] | None


def has_alpha(pixels: np.ndarray) -> bool:
    return pixels.ndim == 3 and pixels.shape[2] in (2, 4)


def is_see_through(pixels: np.ndarray) -> bool:
    return has_alpha(pixels) and bool(pixels[:, :, -1].min() < np.iinfo(pixels.dtype).max)


def without_alpha(pixels: np.ndarray) -> np.ndarray:
    """8-bit RGB, with whatever lies under transparent pixels."""
    return read_picture(pixels[:, :, :-1] if has_alpha(pixels) else pixels)


def flattened(pixels: np.ndarray, background: int) -> np.ndarray:
    """8-bit RGB, as it looks on this grey."""
    if not has_alpha(pixels):
        return without_alpha(pixels)
    opacity = (pixels[:, :, -1] / np.float32(np.iinfo(pixels.dtype).max)).astype(np.float32)
    colours = without_alpha(pixels)
    return cv2.blendLinear(colours, np.full_like(colours, background), opacity, 1 - opacity)


def read_pages(path: Path) -> Pages:
    """A JPEG's further pictures, and a TIFF's reduced ones, are previews and are left out."""
    arrays, milliseconds = [], []
    with blaming(path, Exception), open_image(path) as image:  # Pillow raises all kinds of error on a damaged file
        loop, dpi = image.info.get("loop"), image.info.get("dpi")
        profile = None if image.mode in ("CMYK", "LAB") else image.info.get("icc_profile")
        is_deep = image.format in DEEP_FORMATS and ";16" in str(getattr(image, "tile", ""))  # in its raw mode
        count = getattr(image, "n_frames", 1) if image.format in ANIMATED_FORMATS + PAGED_FORMATS else 1
        first, total = 1 if image.info.get("default_image") else 0, 0  # an APNG's stand-in is a preview too
        for number in range(first, count):
            image.seek(number)
            if count > 1 and _is_preview(image):
                continue
            if (total := total + image.width * image.height) > MOST_PIXELS_IN_ALL:
                raise InputError(f"its pages together exceed the limit of {MOST_PIXELS_IN_ALL} pixels")
            arrays.append(_array(ImageOps.exif_transpose(image)))
            milliseconds.append(image.info.get("duration") or 0)
        if not arrays:
            raise InputError("it holds only previews")
        if is_deep and len(arrays) == 1:
            arrays = [_deepened(arrays[0], path)]
        is_animated = image.format in ANIMATED_FORMATS and len(arrays) > 1
    return Pages(arrays, milliseconds if is_animated else [], loop, profile, dpi)


def _is_preview(image: Image.Image) -> bool:
    return isinstance(image, TiffImagePlugin.TiffImageFile) and bool(
        image.tag_v2.get(NEW_SUBFILE_TYPE, 0) & REDUCED_OR_MASK
    )


def _array(image: Image.Image) -> np.ndarray:
    if image.mode.startswith(("I", "F")):
        pixels = np.array(image)
        fits_16_bits = pixels.dtype.kind != "f" and pixels.min() >= 0 and pixels.max() < 2**16
        return pixels.astype(np.uint16) if fits_16_bits else pixels
    colours = "L" if image.mode in ("1", "L", "LA") else "RGB"
    return np.array(image.convert(colours + "A" * image.has_transparency_data))


def _deepened(pixels: np.ndarray, path: Path) -> np.ndarray:
    """Pillow reads only the upper 8 bits of deep colour, and OpenCV all 16."""
    if pixels.ndim == 2:
        return pixels
    flags = cv2.IMREAD_UNCHANGED if has_alpha(pixels) else cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR
    deep = cv2.imdecode(np.fromfile(path, np.uint8), flags)
    if deep is None or deep.dtype != np.uint16 or deep.shape != pixels.shape or deep.shape[2] < 3:
        return pixels
    rgb = _red_and_blue_swapped(deep)
    return rgb if np.abs((rgb >> 8).astype(np.int16) - pixels).max() <= 1 else pixels


def _red_and_blue_swapped(pixels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(pixels, cv2.COLOR_BGRA2RGBA if has_alpha(pixels) else cv2.COLOR_BGR2RGB)


def encoded(pages: Pages, suffix: str) -> bytes:
    """In the format of this suffix, with as much of their depth and transparency as that holds."""
    form = "HEIF" if suffix.lower() in HEIF_SUFFIXES else Image.registered_extensions()[suffix.lower()]
    if pages.arrays[1:] and form not in (ANIMATED_FORMATS if pages.milliseconds else PAGED_FORMATS):
        fitting = ".gif, .png or .webp" if pages.milliseconds else ".tif"
        raise InputError(f"it holds {len(pages.arrays)} pictures, so its copy must be a {fitting} file")
    arrays = [_fitted(pixels, form) for pixels in pages.arrays]
    if arrays[0].ndim == 3 and arrays[0].dtype == np.uint16:
        return cv2.imencode(suffix, _red_and_blue_swapped(arrays[0]))[1].tobytes()
    first, *others = map(Image.fromarray, arrays)
    settings = SETTINGS.get(form, {}) | {"icc_profile": pages.icc_profile, "dpi": pages.dpi}
    if others:
        settings |= {"save_all": True, "append_images": others}
    if pages.milliseconds:
        loop = pages.loop if form == "GIF" or pages.loop is not None else 1
        settings |= {
            "duration": pages.milliseconds,
            "loop": loop,
            "disposal": 2 if form == "GIF" and any(map(has_alpha, arrays)) else None,
        }
    content = io.BytesIO()
    if form == "HEIF":
        heif = import_extra("pillow_heif", "heic").HeifFile()
        for image in (first, *others):
            heif.add_from_pillow(image).info["icc_profile"] = pages.icc_profile
        heif.save(content, quality=80)
    else:
        first.save(content, form, **{key: value for key, value in settings.items() if value is not None})
    return content.getvalue()


def _fitted(pixels: np.ndarray, form: str) -> np.ndarray:
    # Pillow chooses a far better palette for a GIF without alpha.
    if has_alpha(pixels) and (form in OPAQUE_FORMATS or (form == "GIF" and not is_see_through(pixels))):
        return flattened(pixels, 255)
    if pixels.dtype == np.uint8 or form == "TIFF" or (pixels.dtype == np.uint16 and form in DEEP_FORMATS):
        return pixels
    return np.asarray(pixels >> 8, np.uint8) if pixels.ndim == 3 else without_alpha(pixels)

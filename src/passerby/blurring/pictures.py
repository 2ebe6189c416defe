"""A picture's blurred copy."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from passerby.blurring.finder import Finder
from passerby.blurring.pages import Pages, encoded, flattened, is_see_through, read_pages, without_alpha
from passerby.blurring.smearing import smear
from passerby.errors import blaming
from passerby.sources.frame import Frame

MID_GREY = 128  # what is drawn in transparency alone shows on this, whether in black or in white
UNTIMED_MILLISECONDS = 100  # as browsers show such a frame


def blur_picture(source: str, suffix: str, finder: Finder) -> tuple[bytes, list[np.ndarray]]:
    """The copy in the format of this suffix, and each page's regions."""
    pages = read_pages(Path(source))
    with blaming(source, ValueError):  # a size that the format cannot hold
        regions = [_in_page(pixels, finder) for pixels in pages.arrays]
        if pages.milliseconds:
            tracked = finder.in_frames(finder.look_through(_frames(pages, source)))
            regions = [np.vstack(both) for both in zip(regions, tracked, strict=True)]
        for pixels, hidden in zip(pages.arrays, regions, strict=True):
            smear(pixels, hidden)
        return encoded(pages, suffix), regions


def _in_page(pixels: np.ndarray, finder: Finder) -> np.ndarray:
    views = [without_alpha(pixels)]
    if is_see_through(pixels):
        views.append(flattened(pixels, MID_GREY))
    return np.vstack([finder.in_picture(view) for view in views])


def _frames(pages: Pages, source: str) -> Iterator[Frame]:
    time = 0.0
    for index, (pixels, milliseconds) in enumerate(zip(pages.arrays, pages.milliseconds, strict=True)):
        seconds = (milliseconds or UNTIMED_MILLISECONDS) / 1000
        yield Frame(source, index, time, pixels.shape[1], len(pixels), partial(_shown, pixels), period=seconds)
        time += seconds


def _shown(pixels: np.ndarray, scale: float) -> np.ndarray:
    return flattened(pixels, MID_GREY)

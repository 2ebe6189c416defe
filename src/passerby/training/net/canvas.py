"""A training crop in the making: pieces of pictures and cut-out people, with labels that follow them."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from passerby import boxes
from passerby.training.corpus import Example

BEYOND_THE_EDGE = 128  # the grey of whatever lies outside a picture
# Whoever is less than this is an ignore region: learning such scraps teaches the network to see people everywhere.
SHORTEST_TARGET, SHORTEST_SQUAT_TARGET = 13, 17  # pixels along the longer side
NARROWEST_TARGET, LEAST_SHOWN = 0.17, 0.42  # the shorter side over the longer; the share that is inside its tile
FAINTEST_TARGET = 4.5  # the standard deviation of the pixels in its box
SQUARENESS = 0.25  # how far a person's outline is from the ellipse inside their box, toward the box itself


class Tile(NamedTuple):
    """A view of a picture.

    centre: the point of the picture that is in the tile's middle.
    warp: (2, 2) from the picture's pixels to the tile's.
    size: the tile's width and height.
    """

    example: Example
    centre: np.ndarray
    warp: np.ndarray
    size: np.ndarray


@dataclass
class Canvas:
    pixels: np.ndarray
    people: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))
    ignored: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))

    def place(self, tile: Tile, corner: np.ndarray, *, smooth: bool) -> None:
        """smooth: average the pixels of a reduced picture. Otherwise they are sampled, as detection mostly does."""
        example, centre, warp, size = tile
        (left, top), (right, bottom) = corner, corner + size
        detail = 2 if smooth else 1
        view = _warped(example.pixels, centre, detail * warp, detail * size, (BEYOND_THE_EDGE,) * 3)
        self.pixels[top:bottom, left:right] = cv2.resize(view, size.tolist()) if smooth else view

        labels = np.vstack([example.people, example.ignored])
        centres = (boxes.centres(labels) - centre) @ warp.T + size / 2
        whole = boxes.from_centres(centres, warped_sizes(boxes.sizes(labels), warp))
        shown = boxes.clipped(whole, *size)
        share = boxes.areas(shown) / np.maximum(boxes.areas(whole), 1e-9)
        taught = (np.arange(len(shown)) < len(example.people)) & (share > LEAST_SHOWN) & _large_enough(shown)
        shown += np.tile(corner, 2)
        self.people = np.vstack([self.people, shown[taught]])
        self.ignored = np.vstack([self.ignored, shown[~taught & (share > 0.08)]])

    def paste(self, cutout: np.ndarray, centre: np.ndarray, warp: np.ndarray, *, person: bool = True) -> None:
        """Put someone in front. Those behind keep their whole boxes unless nearly hidden.

        cutout: RGBA, trimmed to the person.
        person: if not, it is a thing, and gets no label.
        """
        own_size = np.array(cutout.shape[1::-1])
        size = np.ceil(np.abs(warp) @ own_size).astype(int)
        figure = cv2.resize(_warped(cutout, own_size / 2, 2 * warp, 2 * size, (0, 0, 0, 0)), size.tolist())
        left, top = corner = (centre - size / 2).astype(int)
        x1, y1, x2, y2 = boxes.clipped(np.hstack([corner, corner + size]), *self.pixels.shape[1::-1])
        if x1 == x2 or y1 == y2:
            return
        part = figure[y1 - top : y2 - top, x1 - left : x2 - left]
        outline = boxes.from_xywh(np.array([cv2.boundingRect((part[:, :, 3] > 127).astype(np.uint8))], float))
        if part[:, :, 3].sum() < 0.5 * figure[:, :, 3].sum() or not _large_enough(outline)[0]:
            return
        opacity = part[:, :, 3].astype(np.float32) / 255
        region = self.pixels[y1:y2, x1:x2]
        region[:] = cv2.blendLinear(part[:, :, :3], region, opacity, 1 - opacity)
        outline += (x1, y1, x1, y1)
        hidden = boxes.shares_inside(self.people, outline)[:, 0] > 0.8
        self.ignored = np.vstack([self.ignored, self.people[hidden]])
        self.people = np.vstack([self.people[~hidden], outline[: int(person)]])

    def shade(self, cutout: np.ndarray, centre: np.ndarray, warp: np.ndarray, darkness: float) -> None:
        """Cast a shadow of the cut-out's shape, which is nobody."""
        size = np.array(self.pixels.shape[1::-1])
        at_middle = np.array(cutout.shape[1::-1]) / 2 + np.linalg.solve(warp, size / 2 - centre)
        shadow = cv2.cvtColor(_warped(cutout[:, :, 3].copy(), at_middle, warp, size, (0,)), cv2.COLOR_GRAY2RGB)
        self.pixels = cv2.subtract(self.pixels, cv2.multiply(self.pixels, shadow, scale=darkness / 255))

    def ignore_invisible(self) -> None:
        """Stop asking for those whom darkness or fog has wiped out."""
        patches = (self.pixels[top:bottom, left:right] for left, top, right, bottom in self.people.astype(int))
        visible = np.array([cv2.meanStdDev(patch)[1].max() >= FAINTEST_TARGET for patch in patches], bool)
        self.people, self.ignored = self.people[visible], np.vstack([self.ignored, self.people[~visible]])


def rotation(degrees: float) -> np.ndarray:
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.array([[cosine, -sine], [sine, cosine]])


def warped_sizes(sizes: np.ndarray, warp: np.ndarray) -> np.ndarray:
    """The sizes of people's boxes after a warp. The box around a turned box would be too loose."""
    around_ellipse, around_box = np.sqrt(sizes**2 @ (warp**2).T), sizes @ np.abs(warp).T
    return np.asarray((1 - SQUARENESS) * around_ellipse + SQUARENESS * around_box)


def _warped(
    pixels: np.ndarray, centre: np.ndarray, warp: np.ndarray, size: np.ndarray, beyond: tuple[int, ...]
) -> np.ndarray:
    shift = (size - 1) / 2 - warp @ (centre - 0.5)  # OpenCV counts from the middle of the first pixel
    return cv2.warpAffine(pixels, np.column_stack([warp, shift]), size.tolist(), borderValue=beyond)


def _large_enough(xyxy: np.ndarray) -> np.ndarray:
    shorter, longer = np.sort(boxes.sizes(xyxy)).T
    least = np.where(longer > 1.5 * shorter, SHORTEST_TARGET, SHORTEST_SQUAT_TARGET)
    return np.asarray((longer >= least) & (shorter >= NARROWEST_TARGET * longer))

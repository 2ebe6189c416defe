"""What changed in a camera's view, judged on thumbnails."""

import math

import cv2
import numpy as np

from passerby import boxes
from passerby.sources.frame import Frame
from passerby.watching.panning import Panning

THUMBNAIL_SIDE = 144  # of a square with its area; the smallest people looked for cover a few of its pixels
LEAST_CHANGE, MOST_NOISE = 5.0, 25.0  # grey levels
NOISE_MULTIPLE = 5.5
LEAST_BLOB = 15  # pixels in the box around it, which is 3 x 3 for a single one
SILHOUETTE_CONTRAST = 28  # grey levels; most soft shadows have less
NEIGHBOURS, GAPS = np.ones((3, 3), np.uint8), np.ones((5, 3), np.uint8)
UPHEAVAL = 0.5  # when this share changes at once, the light has, and the background is learnt afresh
BACKGROUND_SECONDS = 6.0  # in about this long, whatever is left in view becomes background
BODY = (0.4, 0.74)  # of a box's width and height: the part that seldom shows background
LEAST_NOVELTY = 0.4  # the share of a box's contrast that the background must fail to explain


class Changes:
    """Boxes are in pixels of a frame of this `size`, whatever the frames' own."""

    def __init__(self, size: tuple[int, int]) -> None:
        scale = min(1, THUMBNAIL_SIDE / math.sqrt(size[0] * size[1]))
        self._shape = max(1, round(size[0] * scale)), max(1, round(size[1] * scale))
        self._to_thumbnail = np.tile(np.divide(self._shape, size), 2)
        self._panning = Panning()
        self._grey: np.ndarray = np.empty(0)
        self._time: float | None = None
        self._unseen: np.ndarray | None = None

    def update(self, frame: Frame, time: float, people: np.ndarray) -> None:
        """people: the boxes of those who are tracked. They never become background."""
        pixels = frame.render(max(self._shape[0] / frame.width, self._shape[1] / frame.height))
        colours = cv2.blur(cv2.resize(pixels, self._shape), (3, 3))
        before = self._grey
        self._colours, self._grey = colours, cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY)
        if self._time is None:
            self._reference, self._background, self._time = colours, self._grey.astype(np.float32), time
            before = self._grey
        difference = cv2.cvtColor(cv2.absdiff(colours, self._reference), cv2.COLOR_RGB2GRAY)
        self._changed = cv2.compare(difference, _least_change(before, self._grey), cv2.CMP_GT)  # type: ignore[call-overload]
        # A pixel is compared with itself when it last changed, so that even the slowest movement adds up.
        self._reference = cv2.copyTo(colours, self._changed, self._reference)
        self._share = cv2.countNonZero(self._changed) / self._changed.size
        self._panning.update(self._grey, time, self._share)
        if time > self._time:
            self._learn_background(time - self._time, people)
        self._time = time

    @property
    def camera_moves(self) -> bool:
        return self._panning.moves

    def blobs(self) -> np.ndarray:
        """The boxes around what changed since the last update."""
        if not self._share:
            return np.empty((0, 4))
        return self._boxes_around(cv2.dilate(self._changed, NEIGHBOURS))

    def silhouettes(self) -> np.ndarray:
        """The boxes around what stands out from the background."""
        if self.camera_moves:
            return np.empty((0, 4))
        difference = cv2.absdiff(self._grey, cv2.convertScaleAbs(self._background))
        standing_out = cv2.threshold(difference, SILHOUETTE_CONTRAST, 255, cv2.THRESH_BINARY)[1]
        return self._boxes_around(cv2.morphologyEx(standing_out, cv2.MORPH_CLOSE, GAPS))

    def _boxes_around(self, mask: np.ndarray) -> np.ndarray:
        outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        xywh = np.array([cv2.boundingRect(outline) for outline in outlines]).reshape(-1, 4)
        return np.asarray(boxes.from_xywh(xywh[xywh[:, 2] * xywh[:, 3] >= LEAST_BLOB]) / self._to_thumbnail)

    def shares_changed(self, xyxy: np.ndarray) -> np.ndarray:
        """How much of each box changed since the last update."""
        return np.array([cv2.mean(self._changed[cells])[0] / 255 for cells in self._cells(xyxy)])

    def novel(self, xyxy: np.ndarray) -> np.ndarray:
        """Which boxes show something else than the background, in whatever light."""
        return np.array([_differs(self._grey[cells], self._background[cells]) for cells in self._cells(xyxy)], bool)

    def colours(self, xyxy: np.ndarray) -> np.ndarray:
        """(n, 9) the mean colours of the upper, middle and lower part of whoever is in each box."""
        bodies = self._cells(boxes.from_centres(boxes.centres(xyxy), boxes.sizes(xyxy) * BODY))
        bands = [cv2.resize(self._colours[cells], (1, 3), interpolation=cv2.INTER_AREA) for cells in bodies]
        return np.array(bands, float).reshape(-1, 9)

    def _learn_background(self, seconds: float, people: np.ndarray) -> None:
        free = np.ones_like(self._grey)
        for cells in [] if self.camera_moves else self._cells(people):
            free[cells] = 0
        afresh = self._share > UPHEAVAL or self._panning.jolted
        # After a long step, whoever has just arrived must still stand out.
        rate = 1.0 if afresh else min(seconds, 1.0) / BACKGROUND_SECONDS
        cv2.accumulateWeighted(self._grey, self._background, rate, free if afresh else free & ~self._changed)
        # What lies behind those who were there from the start is learnt as soon as they uncover it.
        if self._unseen is not None:
            cv2.accumulateWeighted(self._grey, self._background, 1.0, free & self._unseen)
        self._unseen = 1 - free if afresh or self._unseen is None else self._unseen & (1 - free)

    def _cells(self, xyxy: np.ndarray) -> list[tuple[slice, slice]]:
        """At least one pixel of the thumbnail for each box."""
        inside = boxes.clipped(xyxy * self._to_thumbnail, self._shape[0] - 1, self._shape[1] - 1).astype(int)
        return [np.s_[top : bottom + 1, left : right + 1] for left, top, right, bottom in inside.tolist()]


def _least_change(before: np.ndarray, after: np.ndarray) -> float:
    """The median step from one frame to the next tells how noisy the sensor is."""
    steps = np.sort(cv2.absdiff(before[::6, ::6], after[::6, ::6]), axis=None)
    return max(LEAST_CHANGE, min(NOISE_MULTIPLE * (int(steps[len(steps) // 2]) + 0.5), MOST_NOISE))


def _differs(patch: np.ndarray, background: np.ndarray) -> bool:
    """Whether more is left than noise once the background's brightness and contrast are fitted to the patch."""
    now, before = (each.ravel() - np.float32(cv2.mean(each)[0]) for each in (patch, background))
    variation = float(now @ now)
    unexplained = variation - max(0, float(now @ before)) ** 2 / (float(before @ before) + len(now))
    return unexplained > max(LEAST_NOVELTY**2 * variation, (LEAST_CHANGE / 2) ** 2 * len(now))

"""A search that would rather raise a false alarm than miss someone."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from passerby import boxes
from passerby.detections import Detections
from passerby.detector import Detector
from passerby.model_file import Model
from passerby.net.calibration import log_odds
from passerby.pipeline import Pipeline

METHOD, THRESHOLD = "net-large", 0.25
# A false alarm costs as much as its box covers, so the threshold falls to this share for boxes that cover little.
SMALL_LENIENCE, LARGE_SHARE = 0.4, 0.05
FAINT_SHARE = 0.2  # of the threshold: fainter boxes do not even lead a track on
FINE_DETAIL, FINE_HEIGHT = 1.7, 48  # the second look finds people of this many pixels, however large the picture
BRIGHTENED = (255 * np.linspace(0, 1, 256) ** 0.55).astype(np.uint8)  # for that look, since shadows hide people
TURNED_DETAIL, TURNED_SIDE = 0.5, 960
TURNED_THRESHOLD = 0.65  # turned furniture passes for people, so this look must be surer
RIVAL_OVERLAP = 0.3  # low, since a turned box often takes in a whole group
TIE = 0.4  # log-odds so near each other leave it open which way up someone is
TURNS = (cv2.ROTATE_90_COUNTERCLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_CLOCKWISE)


class Search:
    """Looks at a picture as it is, more finely in a bright mirror, and turned. Safe to share between threads."""

    def __init__(
        self,
        method: str | Path | Model | Pipeline = METHOD,
        min_height: float | None = None,
        threshold: float = THRESHOLD,
    ) -> None:
        detector = Detector(method, min_height=min_height, threshold=threshold, threads=1)
        self.threshold = threshold
        self._plain = detector.with_settings(threshold=FAINT_SHARE * threshold)
        reach = detector.pipeline.reach.finer(FINE_DETAIL)
        fine = replace(detector.pipeline, reach=replace(reach, tallest=min(reach.tallest, FINE_HEIGHT)))
        self._fine = Detector(fine, min_height=min_height, threshold=self._plain.threshold, threads=1)
        self._turned = detector.with_settings(threshold=max(threshold, TURNED_THRESHOLD), detail=TURNED_DETAIL)

    def upright(self, pixels: np.ndarray) -> Detections:
        """All candidates, however faint. Most people get two boxes."""
        in_mirror = self._fine.detect(cv2.LUT(cv2.flip(pixels, 1), BRIGHTENED))
        mirrored_back = Detections(boxes.mirrored(in_mirror.xyxy, pixels.shape[1]), in_mirror.scores)
        return Detections.concatenate([self._plain.detect(pixels), mirrored_back])

    def turned(self, pixels: np.ndarray, upright: Detections) -> Detections:
        """Those who look as much like a person in a turned picture: they lie, or are seen from above."""
        scale = 1.0 if self._turned.min_height else min(1, TURNED_SIDE / max(pixels.shape))
        size = [max(1, round(scale * side)) for side in pixels.shape[1::-1]]
        small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
        found = Detections.concatenate(self._look_turned(small, quarters) for quarters in (1, 2, 3))
        found = Detections(found.xyxy / scale, found.scores)
        return found[log_odds(found.scores) + TIE > log_odds(best_scores_at(found.xyxy, upright, RIVAL_OVERLAP))]

    def believes(self, candidates: Detections, size: tuple[int, int]) -> np.ndarray:
        """Which of them are hidden on their own evidence."""
        largeness = np.sqrt(boxes.areas(candidates.xyxy) / (LARGE_SHARE * size[0] * size[1]))
        return np.asarray(candidates.scores >= self.threshold * largeness.clip(SMALL_LENIENCE, 1))

    def _look_turned(self, pixels: np.ndarray, quarters: int) -> Detections:
        turned = cv2.rotate(pixels, TURNS[quarters - 1])
        found, (height, width) = self._turned.detect(turned), turned.shape[:2]
        xyxy = found.xyxy
        for _ in range(quarters):  # a quarter turn back is a swap of x and y, and a mirror
            xyxy, height, width = boxes.mirrored(xyxy[:, [1, 0, 3, 2]], height), width, height
        return Detections(xyxy, found.scores)


def best_scores_at(xyxy: np.ndarray, others: Detections, overlap: float) -> np.ndarray:
    """For each box, the best score among the others that overlap it so much, or 0."""
    return np.asarray(((boxes.overlaps(xyxy, others.xyxy) > overlap) * others.scores).max(axis=1, initial=0))

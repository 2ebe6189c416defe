"""Trails, lines, zones and running totals, drawn over frames."""

from collections import deque

import cv2
import numpy as np

from passerby import boxes
from passerby.detections import Detections
from passerby.outputs.drawing import colour_of, stroke_width, write_label
from passerby.tracking.tracker import LOST_SECONDS
from passerby.watching.watcher import Watcher

LINE_COLOUR, ZONE_COLOUR = (255, 220, 0), (0, 200, 255)
MOST_TRAIL_POINTS = 6000


class Overlay:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        self._steps: deque[tuple[float, int, list[int]]] = deque(maxlen=MOST_TRAIL_POINTS)

    def draw(self, canvas: np.ndarray, people: Detections, time: float) -> None:
        width = stroke_width(canvas)
        for person, foot in zip(people, boxes.feet(people.xyxy).astype(int).tolist(), strict=True):
            self._steps.append((time, person.track_id or 0, foot))
        while self._steps and self._steps[0][0] < time - LOST_SECONDS:
            self._steps.popleft()
        trails: dict[int, list[list[int]]] = {}
        for _, track_id, foot in self._steps:
            trails.setdefault(track_id, []).append(foot)
        for track_id, trail in trails.items():
            cv2.polylines(canvas, [np.array(trail)], False, colour_of(track_id), width, cv2.LINE_AA)

        totals = self._watcher.totals()
        for zone, stays in zip(self._watcher.zones, totals["zones"], strict=True):
            cv2.polylines(canvas, [np.array(zone.corners, np.int32)], True, ZONE_COLOUR, width, cv2.LINE_AA)
            label = _titled(zone.name, f"{stays['occupancy']} inside, {stays['visits']} visits")
            write_label(canvas, label, zone.corners[0], ZONE_COLOUR)
        for line, crossings in zip(self._watcher.lines, totals["lines"], strict=True):
            ends = np.array([line.start, line.end])
            middle = ends.mean(axis=0)
            tip = middle + np.multiply(line.inward, 20 * width)
            cv2.polylines(canvas, [ends.astype(np.int32)], False, LINE_COLOUR, width, cv2.LINE_AA)
            arrow = np.array([middle, tip], int).tolist()
            cv2.arrowedLine(canvas, arrow[0], arrow[1], LINE_COLOUR, width, cv2.LINE_AA, tipLength=0.3)
            write_label(canvas, "in", tip.tolist(), LINE_COLOUR)
            label = _titled(line.name, f"in {crossings['in']}  out {crossings['out']}")
            write_label(canvas, label, line.start, LINE_COLOUR)


def _titled(name: str | None, text: str) -> str:
    return f"{name}: {text}" if name else text

"""Where people walked and stood, drawn over the camera's view."""

import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from passerby.counting.counter import Event
from passerby.errors import InputError
from passerby.outputs.drawing import save_picture, stroke_width, write_label
from passerby.outputs.ownership import Output, Receipt, State
from passerby.sources.frame import Frame
from passerby.watching.heat import Heat
from passerby.watching.observation import Observation
from passerby.watching.watcher import Watcher

SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")
SPREAD_CELLS = 1.5  # the deviation of the blur that joins footsteps into paths
ONE_PASS_SECONDS = 0.1  # about what someone who walks by leaves at a spot
LEAST_TOP_SECONDS = 2.0  # so that one walker's path does not look like a place where people stand
MOST_OPACITY = 0.75
COOLEST_COLOUR = 30  # of the 256; those below it are too dark to see
SETTLING_SECONDS = 2.0
SECONDS_BETWEEN_SAVES = 60.0  # of a live source


def draw_heat(pixels: np.ndarray, heat: Heat) -> np.ndarray:
    """A copy of an RGB picture with the heat over it, and a key.

    The scale is logarithmic, so that a path still shows beside a place where someone stood for an hour.
    """
    kernel = cv2.getGaussianKernel(2 * round(3 * SPREAD_CELLS) + 1, SPREAD_CELLS)
    kernel = kernel / kernel.max()  # so that a spot's value is the seconds spent about it
    nearby = cv2.sepFilter2D(heat.seconds, -1, kernel, kernel, borderType=cv2.BORDER_CONSTANT)
    top = max(float(nearby.max()), LEAST_TOP_SECONDS)
    passes = cv2.resize((nearby / ONE_PASS_SECONDS).astype(np.float32), pixels.shape[1::-1])
    colours = _colours(np.log1p(passes) / np.log1p(top / ONE_PASS_SECONDS))
    opacity = MOST_OPACITY * np.minimum(passes, 1)
    canvas = cv2.blendLinear(colours, np.ascontiguousarray(pixels), opacity, 1 - opacity)
    _draw_key(canvas, top)
    return canvas


def _colours(levels: np.ndarray) -> np.ndarray:
    """From blue at 0 to red at 1."""
    steps = (COOLEST_COLOUR + (255 - COOLEST_COLOUR) * levels.clip(0, 1)).astype(np.uint8)
    return np.asarray(cv2.cvtColor(cv2.applyColorMap(steps, cv2.COLORMAP_TURBO), cv2.COLOR_BGR2RGB))


def _draw_key(canvas: np.ndarray, top: float) -> None:
    """In the top left corner, where people's feet seldom are."""
    bar = canvas[: 6 * stroke_width(canvas), : max(1, canvas.shape[1] // 4)]
    bar[:] = _colours(np.linspace(0, 1, bar.shape[1])[None])
    most = f"{top:.0f} s" if top < 120 else f"{top / 60:.0f} min" if top < 7200 else f"{top / 3600:.0f} h"
    write_label(canvas, f"up to {most}", (bar.shape[1], 0), (255, 255, 255))


class HeatMap:
    """A sink that draws where people walked and stood into a picture, over the frame that had the fewest in it.

    overwrite: replace even a file that passerby did not write.
    """

    def __init__(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        self._name, self._overwrite = Path(path), overwrite
        if self._name.suffix.lower() not in SUFFIXES:
            raise InputError(f"{path}: a heat map goes into a .png, .jpg or .webp file")
        self._heat = Heat()
        self._output: Output | None = None
        self._emptiest: Observation | None = None
        self._is_saved, self._save_due = False, SECONDS_BETWEEN_SAVES

    def prepare(self, watcher: Watcher, first: Frame) -> None:
        self._output = Output(self._name, overwrite=self._overwrite)
        self._output.check(live=first.live)

    def add(self, seen: Observation) -> None:
        self._heat.add(seen)
        if self._emptiest is None or _unfitness(seen) < _unfitness(self._emptiest):
            self._emptiest = seen
        if seen.frame.live and (seen.time or 0) > self._save_due:
            self._save_due = (seen.time or 0) + SECONDS_BETWEEN_SAVES
            self._save()

    def close(self, last_events: Sequence[Event]) -> None:
        if self._output:
            with closing(self._output):
                self._save()

    def _save(self) -> None:
        if self._output is None or self._emptiest is None:
            return
        output, frame = self._output, self._emptiest.frame
        if frame.live and not self._is_saved:
            output.set_aside()
        output.promise()
        save_picture(draw_heat(frame.pixels, self._heat), output.path)
        output.seal()
        if frame.live:
            output.vouch(Receipt(State.LIVE))
        self._is_saved = True


def _unfitness(seen: Observation) -> tuple[int, bool]:
    """As a backdrop. A source's very start may be black, or still grey from a missing key frame."""
    return len(seen.people) + len(seen.hidden), (seen.time or 0) < SETTLING_SECONDS

"""From the proposer's scores to ones that users can set a threshold on."""

from dataclasses import dataclass

import numpy as np

from passerby import boxes
from passerby.detections import Detections
from passerby.scene import Scene


def log_odds(scores: np.ndarray) -> np.ndarray:
    inside = scores.clip(1e-6, 1 - 1e-6)
    return np.asarray(np.log(inside / (1 - inside)))


def probability(logits: np.ndarray) -> np.ndarray:
    return np.asarray(1 / (1 + np.exp(-logits.clip(-50, 50))))


@dataclass(frozen=True)
class Calibration:
    """Makes each score the probability that its box is on a person, by a line in log-odds (Platt 1999)."""

    slope: float
    offset: float

    def __call__(self, scene: Scene, found: Detections) -> Detections:
        return Detections(found.xyxy, probability(self.slope * log_odds(found.scores) + self.offset))


@dataclass(frozen=True)
class GlimpseDiscount:
    """Lowers the scores of people of whom little is seen, of whom the proposer is too sure.

    sliver: a box with less width over height holds only a slice of someone.
    well_seen: someone under this many times `min_height` loses score, by that shortfall to this `power`.
    """

    sliver: float
    well_seen: float
    power: float

    def __call__(self, scene: Scene, candidates: Detections) -> Detections:
        widths, heights = boxes.sizes(candidates.xyxy).T
        whole = np.minimum(1, widths / heights / self.sliver)
        resolved = np.minimum(1, heights / (self.well_seen * scene.min_height)) ** self.power
        return Detections(candidates.xyxy, candidates.scores * whole * resolved)

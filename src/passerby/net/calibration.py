"""The network is too sure of people whom it sees little of. The constants were chosen on validation pictures."""

import numpy as np

from passerby import boxes
from passerby.detections import Detections
from passerby.scene import Scene

SLIVER_ASPECT = 0.26  # a narrower box holds only a slice of someone
WELL_SEEN = 4  # times `min_height`
SIZE_POWER = 0.12


def discount_glimpses(scene: Scene, candidates: Detections) -> Detections:
    """Lower the scores of slivers, and slightly those of people with few pixels."""
    widths, heights = boxes.sizes(candidates.xyxy).T
    whole = np.minimum(1, widths / heights / SLIVER_ASPECT)
    resolved = np.minimum(1, heights / (WELL_SEEN * scene.min_height)) ** SIZE_POWER
    return Detections(candidates.xyxy, candidates.scores * whole * resolved)

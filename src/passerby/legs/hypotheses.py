"""Hypothesis boxes (section 3.1): where a person stands if a segment is the edge of a leg."""

from dataclasses import dataclass

import numpy as np

from passerby import boxes
from passerby.detections import Detections
from passerby.legs.segments import ScaleSpace, Segments
from passerby.scene import Scene

HEIGHT_IN_LEGS = (4, 2)  # Table 2: if the segment is a lower leg, and if it is an entire leg
NARROW_ASPECT, WIDE_ASPECT = 0.25, 0.5  # Table 2
WIDE_BELOW = 60  # degrees; stated for entire legs, and used here for lower legs too
NARROW_EDGES = (0.2, 0.45, 0.55, 0.8)  # Figure 3: the four edges of two legs, as shares of the box's width
# Derived: a striding foot touches its box's side, and a leg is as wide as in Figure 3, an eighth of the wide box.
WIDE_EDGES = (0.0, 0.125)
SHORTEST_SHARE = 0.9  # of `min_height`
MOST_OUTSIDE = 0.15  # of a box may lie above the picture
KNEE_BALANCE = 2.0  # a thigh and a lower leg differ in length by less than this factor
KNEE_EDGES = (-1 / 32, 1 / 32)  # in heights: the front and the back of a leg seen from the side


def hypothesis_boxes(segments: Segments) -> np.ndarray:
    """Eight narrow boxes for each steep segment, and four wide ones for each skew one."""
    ends, lengths, narrow = segments.ends, segments.lengths, segments.angles >= WIDE_BELOW
    foot, hip = np.hsplit(np.where(ends[:, 1:2] > ends[:, 3:], ends, ends[:, [2, 3, 0, 1]]), 2)
    middle, strides_left = (foot[:, 0] + hip[:, 0]) / 2, foot[:, 0] < hip[:, 0]
    found = []
    for legs in HEIGHT_IN_LEGS:
        found += [_standing(middle, foot[:, 1], legs * lengths, NARROW_ASPECT, edge)[narrow] for edge in NARROW_EDGES]
        shares = [np.where(strides_left, edge, 1 - edge) for edge in WIDE_EDGES]
        found += [_standing(foot[:, 0], foot[:, 1], legs * lengths, WIDE_ASPECT, share)[~narrow] for share in shares]
    return np.concatenate(found)


def _standing(
    x: np.ndarray, ground: np.ndarray, heights: np.ndarray, aspect: float, share: float | np.ndarray
) -> np.ndarray:
    """Boxes that stand on `ground`, with `x` at this share of their width."""
    left = x - share * aspect * heights
    return np.column_stack([left, ground - heights, left + aspect * heights, ground])


def knee_boxes(segments: Segments) -> tuple[np.ndarray, Segments]:
    """The paper's future work: two boxes, not sixteen, for each polyline like a bent leg; and the other segments.

    A knee says that the whole is an entire leg, which fixes the height; and the thigh leads up to the body's middle.
    """
    first = np.flatnonzero(segments.bent)
    start, knee, end = segments.ends[first, :2], segments.ends[first, 2:], segments.ends[first + 1, 2:]
    lengths = segments.lengths[first], segments.lengths[first + 1]
    descends = (knee[:, 1] - start[:, 1]) * (end[:, 1] - knee[:, 1]) > 0
    leg = descends & (np.maximum(*lengths) < KNEE_BALANCE * np.minimum(*lengths))
    hip_x, ground = np.where(start[:, 1] < end[:, 1], start[:, 0], end[:, 0]), np.maximum(start[:, 1], end[:, 1])
    heights = HEIGHT_IN_LEGS[1] * (lengths[0] + lengths[1])
    found = [_standing(hip_x + edge * heights, ground, heights, WIDE_ASPECT, 0.5)[leg] for edge in KNEE_EDGES]
    others = np.ones(len(segments.ends), bool)
    others[first[leg]] = others[first[leg] + 1] = False
    return np.concatenate(found), segments.where(others)


@dataclass(frozen=True)
class LegProposer:
    """Proposes the hypothesis boxes that could be people of `min_height` or more.

    aspect: if set, every box gets this width over height in place of the paper's.
    knees: whether bent polylines give `knee_boxes`.
    """

    segments: ScaleSpace
    aspect: float | None = None
    knees: bool = False

    def __call__(self, scene: Scene) -> Detections:
        segments = self.segments(scene)
        bent, segments = knee_boxes(segments) if self.knees else (np.empty((0, 4)), segments)
        xyxy = np.concatenate([bent, hypothesis_boxes(segments)])
        heights = boxes.heights(xyxy)
        xyxy = xyxy[(heights >= SHORTEST_SHARE * scene.min_height) & (xyxy[:, 1] > -MOST_OUTSIDE * heights)]
        return Detections(xyxy if self.aspect is None else boxes.with_aspect(xyxy, self.aspect), np.ones(len(xyxy)))

"""From people's boxes to the parts of a picture that are hidden."""

import numpy as np

from passerby import boxes

# Boxes often cut off hair, a hand or a foot. The margin is a share of the shorter side, plus a share of the longer.
MARGIN_OF_SHORTER, MARGIN_OF_LONGER = 0.1, np.array([0.02, 0.06, 0.02, 0.01])  # most above, where the head is
AT_EDGE = 0.02  # of a box's longer side: so near to the picture's edge, the person may go on beyond it
# How far down a box the head may reach, by its width over its height. Only a slender box is of someone standing.
ASPECTS, HEAD_DEPTHS = (0.35, 0.6, 0.8), (0.32, 0.5, 1.0)
CUT_WIDENING = 1.35  # a box without feet is nearer to being all head, so it is taken to be this much wider


def whole_people(xyxy: np.ndarray) -> np.ndarray:
    sizes = boxes.sizes(xyxy)
    margins = MARGIN_OF_SHORTER * sizes.min(axis=1, keepdims=True) + MARGIN_OF_LONGER * sizes.max(axis=1, keepdims=True)
    return np.asarray(xyxy + margins * boxes.OUTWARD)


def heads_of(xyxy: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Wherever each head can be: the top of someone who stands, and all of someone close up, seated or bent."""
    near = AT_EDGE * boxes.longer_sides(xyxy)
    cut_at_side = (xyxy[:, 0] < near) | (xyxy[:, 2] > size[0] - near)
    cut_above, cut_below = xyxy[:, 1] < near, xyxy[:, 3] > size[1] - near
    aspects = boxes.widths(xyxy) / np.maximum(boxes.heights(xyxy), 1)
    depths = np.interp(np.where(cut_below, CUT_WIDENING * aspects, aspects), ASPECTS, HEAD_DEPTHS)
    depths[cut_at_side | (cut_above & cut_below)] = 1  # this may be a slice of a face
    regions = whole_people(xyxy)
    regions[:, 3] = np.where(depths < 1, xyxy[:, 1] + depths * boxes.heights(xyxy), regions[:, 3])
    return regions


def regions_of(xyxy: np.ndarray, size: tuple[int, int], *, heads: bool) -> np.ndarray:
    return heads_of(xyxy, size) if heads else whole_people(xyxy)

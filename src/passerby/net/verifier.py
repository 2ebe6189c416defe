"""The second network, which looks at single boxes in the source's own detail."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from passerby import boxes
from passerby.detections import Detections
from passerby.net.calibration import log_odds, probability
from passerby.net.crops import cut, decode_in_crop, surroundings
from passerby.net.runtime import Graph
from passerby.scene import Scene

MOST_ENLARGEMENT = 1.5  # a crop that would need more is worth decoding the source again for
FAINT, CLEAR = 0.1, 0.6  # the least score of each kind
MOST_FURTHER_LOOKS = 24


@dataclass(frozen=True)
class NetworkVerifier:
    """Rescores and corrects the most doubtful boxes. Scores are probabilities, before and after.

    side: of its crops, in pixels.
    most: how many boxes it looks at.
    baffled: when faint boxes outnumber clear ones by more than this, the view is one that the proposer does badly on,
        and the verifier looks at two more for each of the excess.
    doubtful: it looks at no box with a score outside this range.
    weights: the new log-odds are the first times the old, plus the second times its own, plus the third.
    twice: it looks again at each corrected box, mirrored, and takes the mean of both answers.
    """

    graph: Graph
    side: int
    most: int
    doubtful: tuple[float, float]
    weights: tuple[float, float, float]
    twice: bool = False
    baffled: float = math.inf

    def __call__(self, scene: Scene, found: Detections) -> Detections:
        chosen = self.choose(found)
        if not len(chosen):
            return found
        judged, xyxy, scores = self.judge(scene, found[chosen]), found.xyxy.copy(), found.scores.copy()
        xyxy[chosen], scores[chosen] = judged.xyxy, judged.scores
        return Detections(xyxy, scores)

    def judge(self, scene: Scene, found: Detections) -> Detections:
        """Every one of these boxes, corrected and rescored."""
        corrected, opinions = self.examine(scene, found.xyxy)
        old, own, offset = self.weights
        return Detections(corrected, probability(old * log_odds(found.scores) + own * opinions + offset))

    def choose(self, found: Detections) -> np.ndarray:
        """The numbers of the boxes to look at."""
        (doubtful,) = ((found.scores >= self.doubtful[0]) & (found.scores <= self.doubtful[1])).nonzero()
        nearest_to_even = np.abs(found.scores[doubtful] - 0.5).argsort(kind="stable")
        clear = np.count_nonzero(found.scores >= CLEAR)
        excess = np.count_nonzero(found.scores >= FAINT) - 2 * clear - self.baffled
        most = self.most + int(min(max(2 * excess, 0), MOST_FURTHER_LOOKS))
        return np.asarray(doubtful[nearest_to_even[:most]])

    def examine(self, scene: Scene, xyxy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The corrected boxes, and the log-odds of a person in each."""
        corrected, opinions = self._look(scene, xyxy, mirrored=False)
        if not self.twice:
            return corrected, opinions
        corrected_again, second_opinions = self._look(scene, corrected, mirrored=True)
        return (corrected + corrected_again) / 2, (opinions + second_opinions) / 2

    def _look(self, scene: Scene, xyxy: np.ndarray, *, mirrored: bool) -> tuple[np.ndarray, np.ndarray]:
        regions = surroundings(boxes.clipped(xyxy, scene.width, scene.height))
        sizes = boxes.sizes(regions)
        finer = scene.finer(self.side / sizes.max(axis=1).min() / MOST_ENLARGEMENT)
        crops = cut(finer.pixels, regions * (finer.width / scene.width), self.side)
        rows = crops.reshape(-1, self.side, 3)  # OpenCV reorders pixels ten times as fast as NumPy
        rows = cv2.cvtColor(rows, cv2.COLOR_BGR2RGB) if finer.bgr else rows
        rows = cv2.flip(rows, 1) if mirrored else rows
        answers = self.graph(rows.reshape(crops.shape), scene.threads)[:, 0, 0].astype(float)
        if mirrored:
            answers[:, 0] *= -1
        centres, shares = decode_in_crop(answers[:, :4])
        return boxes.from_centres(regions[:, :2] + centres * sizes, shares * sizes), answers[:, 4]

"""What each of the two networks is taught."""

import math
from abc import ABC, abstractmethod
from concurrent.futures import Executor
from functools import partial

import numpy as np
import torch

from passerby import boxes
from passerby.detections import Detections
from passerby.merging import Merge
from passerby.net.crops import cut, surroundings
from passerby.net.decoding import STRIDE
from passerby.net.levels import USUAL_BRIGHTNESS, USUAL_CONTRAST, levelled
from passerby.net.looking import look
from passerby.net.runtime import Graph
from passerby.net.verifier import NetworkVerifier
from passerby.scene import Scene
from passerby.training.corpus import Example
from passerby.training.net.canvas import Canvas
from passerby.training.net.learner import Batch
from passerby.training.net.loss import proposer_loss, verifier_loss
from passerby.training.net.mistakes import find_mistakes
from passerby.training.net.mosaics import Mosaics, log_uniform

# Mosaics, height and width: equal work, and room for people of every size that one pass is asked to find.
BATCH_SHAPES = ((24, 160, 224), (24, 192, 192), (18, 256, 192), (15, 224, 256), (12, 352, 224))
SMALLEST_PROPOSED, SMALLEST_VERIFIED = 19, 26  # pixels
# The proposer is too small for as much variety as the verifier gets: it would lose ordinary people.
PROPOSER_VARIETY, VERIFIER_VARIETY = 0.55, 0.9

CROPS_PER_BATCH, CROPS_PER_MOSAIC = 128, 10
MOSAIC_SIDE = 352
PROPOSER_SCALES = (0.4, 1.1)  # as in detection, the verifier mostly has more detail than the proposer had
LEAST_OVERLAP = 0.3  # a box that fits a person worse is background
BOXES_REVIEWED, FAINTEST_REVIEWED = 4, 0.2  # in each picture
JITTER = 0.04  # of a box's size


class Course(ABC):
    """Batches of mosaics, in which the places where the network last erred are shown more often."""

    def __init__(self, examples: list[Example], seed: int, smallest: float, variety: float) -> None:
        self._examples, self._seed, self.mosaics = examples, seed, Mosaics(examples, smallest, variety)

    @abstractmethod
    def batch(self, step: int) -> Batch:
        """The same for the same step, so that a resumed run carries on as if never stopped."""

    @abstractmethod
    def loss(self, outputs: torch.Tensor, *targets: torch.Tensor) -> torch.Tensor: ...

    @abstractmethod
    def see(self, learnt: Graph, scene: Scene, scale: float) -> Detections:
        """What the network finds in a picture at this scale."""

    def review(self, learnt: bytes, step: int, pool: Executor) -> None:
        """Look for mistakes again. `learnt` is the graph of the network so far."""
        random = np.random.default_rng([self._seed, step])
        self.mosaics.mistakes = find_mistakes(partial(self.see, Graph(learnt)), self._examples, random, pool)

    def state_dict(self) -> dict[str, torch.Tensor]:
        return {"mistakes": torch.from_numpy(self.mosaics.mistakes)}

    def load_state_dict(self, state: dict[str, torch.Tensor]) -> None:
        self.mosaics.mistakes = state["mistakes"].numpy()


class ProposerCourse(Course):
    """Whole mosaics."""

    def __init__(self, examples: list[Example], seed: int) -> None:
        super().__init__(examples, seed, SMALLEST_PROPOSED, PROPOSER_VARIETY)

    def batch(self, step: int) -> Batch:
        random = np.random.default_rng([self._seed, step])
        count, height, width = BATCH_SHAPES[step % len(BATCH_SHAPES)]
        canvases = [self.mosaics.make(width, height, random) for _ in range(count)]
        # Detection levels a whole picture, which may leave its dark corners dark.
        levels = random.uniform(0.5, 1.1, (count, 2)) * (USUAL_CONTRAST, USUAL_BRIGHTNESS)
        pixels = np.stack([levelled(canvas.pixels, *each) for canvas, each in zip(canvases, levels, strict=True)])
        people = [np.insert(canvas.people, 0, number, axis=1) for number, canvas in enumerate(canvases)]
        ignored = np.zeros((count, height // STRIDE, width // STRIDE), bool)
        for cells, canvas in zip(ignored, canvases, strict=True):
            for left, top, right, bottom in canvas.ignored / STRIDE:
                cells[int(top) : math.ceil(bottom), int(left) : math.ceil(right)] = True
        return pixels, np.vstack(people, dtype=np.float32), ignored

    def loss(self, outputs: torch.Tensor, *targets: torch.Tensor) -> torch.Tensor:
        return proposer_loss(outputs, *targets)

    def see(self, learnt: Graph, scene: Scene, scale: float) -> Detections:
        return look(learnt, scene, scale)


class VerifierCourse(Course):
    """Crops around the proposer's own boxes, most of all the doubtful and the wrong ones."""

    def __init__(self, examples: list[Example], seed: int, proposer: bytes, side: int) -> None:
        super().__init__(examples, seed, SMALLEST_VERIFIED, VERIFIER_VARIETY)
        self._proposer, self._side = Graph(proposer), side

    def batch(self, step: int) -> Batch:
        random = np.random.default_rng([self._seed, step])
        lessons: list[Batch] = []
        while sum(len(crops) for crops, _, _ in lessons) < CROPS_PER_BATCH:
            lessons.append(self._lesson(self.mosaics.make(MOSAIC_SIDE, MOSAIC_SIDE, random), random))
        return tuple(np.concatenate(parts)[:CROPS_PER_BATCH] for parts in zip(*lessons, strict=True))

    def loss(self, outputs: torch.Tensor, *targets: torch.Tensor) -> torch.Tensor:
        return verifier_loss(outputs, *targets)

    def see(self, learnt: Graph, scene: Scene, scale: float) -> Detections:
        found = Merge(most=BOXES_REVIEWED)(look(self._proposer, scene, scale))
        # Alone, as it is trained: the proposer's score has no weight.
        return NetworkVerifier(learnt, self._side, BOXES_REVIEWED, (FAINTEST_REVIEWED, 1), (0, 1, 0))(scene, found)

    def _lesson(self, canvas: Canvas, random: np.random.Generator) -> Batch:
        found = Merge(0.5)(look(self._proposer, Scene(canvas.pixels, 1), log_uniform(*PROPOSER_SCALES, random)))
        # People count as faint proposals too, or those whom the proposer misses would never be shown.
        xyxy = np.vstack([boxes.clipped(found.xyxy, MOSAIC_SIDE, MOSAIC_SIDE), canvas.people])
        scores = np.hstack([found.scores, np.full(len(canvas.people), 0.01)])
        xyxy += np.tile(boxes.sizes(xyxy), 2) * random.normal(0, JITTER, xyxy.shape)

        people = np.vstack([canvas.people, [0, 0, 1, 1]])  # the last stands for nobody
        overlaps = boxes.overlaps(xyxy, people)
        fit = overlaps.max(axis=1)
        unknown = (boxes.shares_inside(xyxy, canvas.ignored).max(axis=1, initial=0) > 0.5) & (fit < 0.5)
        interest = np.where(fit > 0.5, np.sqrt(scores) * (1 - scores), scores)
        ranks = np.argsort(random.exponential(size=len(xyxy)) / interest)
        chosen = ranks[~unknown[ranks]][:CROPS_PER_MOSAIC]

        regions = surroundings(xyxy[chosen])
        corners, sizes = np.tile(regions[:, :2], 2), np.tile(boxes.sizes(regions), 2)
        in_crop = ((people[overlaps[chosen].argmax(axis=1)] - corners) / sizes).astype(np.float32)
        return cut(canvas.pixels, regions, self._side), in_crop, fit[chosen] > LEAST_OVERLAP

"""Every detector is the leg paper's framework: propose boxes, verify them, merge overlaps."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from passerby.detections import Detections
from passerby.merging import Merge
from passerby.scene import USUAL_SHARE_OF_SIDE, Scene

Proposer = Callable[[Scene], Detections]
"""Gives candidate boxes, in the scene's pixels."""

Verifier = Callable[[Scene, Detections], Detections]
"""Drops, moves or rescores candidates."""

Merger = Callable[[Detections], Detections]


@dataclass(frozen=True)
class Reach:
    """How short a person a pipeline looks for by default, and how much detail that takes.

    share_of_side: the default `min_height`, as a share of the side of a square with the picture's area.
    share_of_height: the default is also no more than this share of the picture's height.
    shortest: no `min_height` is lower than this, which bounds how far a picture is enlarged.
    person_pixels: the shortest person needs this many; a large JPEG is decoded no finer than that.
    closer: under the default `min_height`, it looks up to this many times as finely where it sees small people.
    tallest: the default is no more than this, since a large picture costs more to decode than to search.
    """

    share_of_side: float = USUAL_SHARE_OF_SIDE
    share_of_height: float = 1.0
    shortest: float = 24.0
    person_pixels: float = 96.0
    closer: float = 1.0
    tallest: float = math.inf

    def min_height(self, width: int, height: int, wanted: float | None = None) -> float:
        default = min(self.share_of_side * math.sqrt(width * height), self.share_of_height * height, self.tallest)
        return max(wanted or default, self.shortest)

    def closest_height(self, width: int, height: int, wanted: float | None = None) -> float:
        """The shortest person whom it looks for anywhere."""
        return self.min_height(width, height, wanted or self.min_height(width, height) / self.closer)

    def finer(self, factor: float) -> "Reach":
        return replace(
            self,
            share_of_side=self.share_of_side / factor,
            share_of_height=self.share_of_height / factor,
            tallest=self.tallest / factor,
        )


@dataclass(frozen=True)
class Pipeline:
    """An arrangement of parts. Give it to `Detector`, or call it on a `Scene`.

    threshold: the score below which a `Detector` drops boxes unless told otherwise.
    finishers: verifiers that follow the merge, and so see each person once.
    """

    proposer: Proposer
    verifiers: Sequence[Verifier] = ()
    merger: Merger = field(default_factory=Merge)
    threshold: float = 0.0
    reach: Reach = field(default_factory=Reach)
    finishers: Sequence[Verifier] = ()

    def __call__(self, scene: Scene) -> Detections:
        candidates = _verified(scene, self.proposer(scene), self.verifiers)
        return _verified(scene, self.merger(candidates), self.finishers)


@dataclass(frozen=True)
class MergeAgain:
    """A merger as a finisher, for boxes that a correction has brought together."""

    merger: Merger

    def __call__(self, scene: Scene, found: Detections) -> Detections:
        return self.merger(found)


def _verified(scene: Scene, found: Detections, verifiers: Sequence[Verifier]) -> Detections:
    for verifier in verifiers:
        if len(found):
            found = verifier(scene, found)
    return found

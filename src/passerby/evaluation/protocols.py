"""Which boxes count, and how they are reshaped, under each published protocol."""

import math
from dataclasses import dataclass, replace

import numpy as np

from passerby import boxes
from passerby.datasets.dataset import Mark, Sample
from passerby.datasets.formats import mot
from passerby.datasets.regions import ADDED_REGION
from passerby.detections import Detections
from passerby.errors import InputError

REFERENCES = tuple(10 ** (-2 + step / 4) for step in range(9))  # false positives per image
TYPICAL_ASPECT_TOLERANCE = 0.1
UNOCCLUDED = (math.inf, math.inf)
# Corners are stored, so a height of exactly 50 may come back as 49.999999999999993.
HEIGHT_DECIMALS = 9
PAIRING_OVERLAP = 0.5


@dataclass(frozen=True)
class Protocol:
    """heights, visibility: a target's ranges; people outside them become ignore regions.
    tallest_included: whether the range of heights is closed at its top.
    border: a target must lie inside this box.
    typical: if set, a target's aspect must, or must not, be near 0.41.
    aspect: targets and detections get this width over height; None leaves them as they are.
    expansion: detections count if their height is within this factor of the targets' range.
    """

    name: str
    heights: tuple[float, float] = (50, math.inf)
    visibility: tuple[float, float] = (0.65, math.inf)
    tallest_included: bool = False
    border: tuple[float, float, float, float] | None = None
    typical: bool | None = None
    aspect: float | None = boxes.PEDESTRIAN_ASPECT
    expansion: float = 1.25
    overlap: float = 0.5
    most_detections: int | None = None
    references: tuple[float, ...] = REFERENCES

    def truth(self, sample: Sample) -> tuple[np.ndarray, np.ndarray]:
        """A picture's targets and its ignore regions."""
        xyxy, heights = sample.xyxy, boxes.heights(sample.xyxy).round(HEIGHT_DECIMALS)
        if not len(xyxy):
            return xyxy, xyxy
        counts = ~sample.ignored & (heights >= self.heights[0])
        counts &= heights <= self.heights[1] if self.tallest_included else heights < self.heights[1]
        counts &= (sample.visibility >= self.visibility[0]) & (sample.visibility <= self.visibility[1])
        if self.border:
            counts &= (xyxy[:, :2] >= self.border[:2]).all(axis=1) & (xyxy[:, 2:] <= self.border[2:]).all(axis=1)
        if self.typical is not None:
            deviation = abs(boxes.widths(xyxy) / np.maximum(heights, 1e-9) - boxes.PEDESTRIAN_ASPECT)
            counts &= deviation < TYPICAL_ASPECT_TOLERANCE if self.typical else deviation > TYPICAL_ASPECT_TOLERANCE
        return self._reshaped(xyxy[counts]), xyxy[~counts]

    def counted(self, found: Detections) -> Detections:
        """The detections that count, reshaped, best first."""
        order = np.argsort(-found.scores, kind="stable")[: self.most_detections]
        heights = boxes.heights(found.xyxy[order]).round(HEIGHT_DECIMALS)
        order = order[(heights >= self.heights[0] / self.expansion) & (heights < self.heights[1] * self.expansion)]
        return Detections(self._reshaped(found.xyxy[order]), found.scores[order])

    def excused(self, sample: Sample, found: np.ndarray) -> np.ndarray:
        """A mask of the boxes that are set aside before matching."""
        return np.zeros(len(found), bool)

    def _reshaped(self, xyxy: np.ndarray) -> np.ndarray:
        return xyxy if self.aspect is None else boxes.with_aspect(xyxy, self.aspect)


@dataclass(frozen=True)
class MotProtocol(Protocol):
    """The detection benchmark of the MOTChallenge devkit, in which a distractor excuses one detection, not any number.

    distractors: the classes that are no mistake to detect.
    """

    heights: tuple[float, float] = (0, math.inf)
    aspect: float | None = None
    distractors: tuple[str, ...] = mot.DISTRACTORS

    def truth(self, sample: Sample) -> tuple[np.ndarray, np.ndarray]:
        targets = [mark for mark in sample.marks if mark.is_person and not self._is_excuse(mark)]
        return _boxes_of(targets), _boxes_of([mark for mark in sample.marks if mark.kind == ADDED_REGION])

    def excused(self, sample: Sample, found: np.ndarray) -> np.ndarray:
        """Those that the best one-to-one pairing with every labelled thing gives to a distractor or a hidden one."""
        from scipy.optimize import linear_sum_assignment

        marks = [mark for mark in sample.marks if mark.kind != ADDED_REGION]
        overlaps = boxes.overlaps(found, _boxes_of(marks))
        possible = overlaps >= PAIRING_OVERLAP
        # The devkit makes as many pairs as it can, and then the closest; so a pair is worth more than all overlaps.
        rows, columns = linear_sum_assignment(np.where(possible, overlaps + len(found), 0), maximize=True)
        excused = np.zeros(len(found), bool)
        excused[rows] = possible[rows, columns] & np.array([self._is_excuse(marks[at]) for at in columns], bool)
        return excused

    def _is_excuse(self, mark: Mark) -> bool:
        is_distractor = mark.ignored if mark.is_person else mark.kind in self.distractors
        return is_distractor or mark.visibility < self.visibility[0]


def _boxes_of(marks: list[Mark]) -> np.ndarray:
    return np.array([mark.xyxy for mark in marks], float).reshape(-1, 4)


INRIA = Protocol("inria")
_CALTECH = Protocol("caltech:reasonable", border=(5, 5, 635, 475))
_CITYPERSONS = Protocol(
    "citypersons:reasonable",
    tallest_included=True,
    aspect=None,
    most_detections=1000,
    references=tuple(round(reference, 4) for reference in REFERENCES),
)

PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        INRIA,
        replace(INRIA, name="inria:own-width", aspect=None),
        replace(INRIA, name="inria:all", heights=(0, math.inf)),
        _CALTECH,
        replace(_CALTECH, name="caltech:all", heights=(20, math.inf), visibility=(0.2, math.inf)),
        replace(_CALTECH, name="caltech:scale=large", heights=(100, math.inf), visibility=UNOCCLUDED),
        replace(_CALTECH, name="caltech:scale=near", heights=(80, math.inf), visibility=UNOCCLUDED),
        replace(_CALTECH, name="caltech:scale=medium", heights=(30, 80), visibility=UNOCCLUDED),
        replace(_CALTECH, name="caltech:scale=far", heights=(20, 30), visibility=UNOCCLUDED),
        replace(_CALTECH, name="caltech:occ=none", visibility=UNOCCLUDED),
        replace(_CALTECH, name="caltech:occ=partial", visibility=(0.65, 1)),
        replace(_CALTECH, name="caltech:occ=heavy", visibility=(0.2, 0.65)),
        replace(_CALTECH, name="caltech:ar=all", visibility=UNOCCLUDED),
        replace(_CALTECH, name="caltech:ar=typical", visibility=UNOCCLUDED, typical=True),
        replace(_CALTECH, name="caltech:ar=atypical", visibility=UNOCCLUDED, typical=False),
        *(replace(_CALTECH, name=f"caltech:overlap={percent}", overlap=percent / 100) for percent in (25, 50, 75)),
        *(replace(_CALTECH, name=f"caltech:expand={percent}", expansion=percent / 100) for percent in (100, 125, 150)),
        _CITYPERSONS,
        replace(_CITYPERSONS, name="citypersons:small", heights=(50, 75)),
        replace(_CITYPERSONS, name="citypersons:heavy", visibility=(0.2, 0.65)),
        replace(_CITYPERSONS, name="citypersons:all", heights=(20, math.inf), visibility=(0.2, math.inf)),
        MotProtocol("mot16", visibility=(0.5, math.inf)),
        MotProtocol("mot17", visibility=(0.5, math.inf)),
        MotProtocol("mot20", visibility=(0.25, math.inf), distractors=mot.MOT20_DISTRACTORS),
    )
}


def find_protocol(name: str | Protocol | None, family: str) -> Protocol:
    """By its full name, its family's name, or its name within the dataset's own `family`, in any case."""
    if isinstance(name, Protocol):
        return name
    wanted = (name or family).lower()
    for candidate in (wanted, f"{wanted}:reasonable", f"{family}:{wanted}"):
        if candidate in PROTOCOLS:
            return PROTOCOLS[candidate]
    raise InputError(f"there is no protocol {name!r}; choose from {', '.join(PROTOCOLS)}")

"""The one type that every detector gives and everything else takes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from passerby.errors import InputError


class Person(NamedTuple):
    """One row of `Detections`."""

    xyxy: np.ndarray
    score: float
    track_id: int | None


@dataclass(frozen=True, eq=False)
class Detections:
    """Boxes and scores as parallel arrays. `Detections()` is the empty value.

    xyxy: (n, 4) left, top, right and bottom, in pixels of the upright picture.
    scores: (n,). A `Detector` gives them in 0..1, falling.
    track_ids: (n,) integers after tracking, otherwise None.
    """

    xyxy: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))
    scores: np.ndarray = field(default_factory=lambda: np.empty(0))
    track_ids: np.ndarray | None = None

    def __post_init__(self) -> None:
        xyxy, scores = np.asarray(self.xyxy, np.float64), np.asarray(self.scores, np.float64)
        xyxy = xyxy if xyxy.size else xyxy.reshape(0, 4)
        if scores.ndim != 1 or xyxy.shape != (len(scores), 4):
            raise InputError(f"pass (n, 4) boxes and (n,) scores, not shapes {xyxy.shape} and {scores.shape}")
        object.__setattr__(self, "xyxy", xyxy)
        object.__setattr__(self, "scores", scores)
        if self.track_ids is not None:
            if np.shape(self.track_ids) != scores.shape:
                raise InputError(f"pass one track id for each of the {len(scores)} boxes")
            object.__setattr__(self, "track_ids", np.asarray(self.track_ids, np.int64))

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, index: int | np.integer | slice | list[int] | np.ndarray) -> "Detections":
        """The rows picked by a number, a slice, a list of numbers or a mask."""
        rows = [int(index)] if isinstance(index, int | np.integer) else index
        return Detections(self.xyxy[rows], self.scores[rows], None if self.track_ids is None else self.track_ids[rows])

    def __iter__(self) -> Iterator[Person]:
        track_ids = [None] * len(self) if self.track_ids is None else self.track_ids.tolist()
        return map(Person, self.xyxy, self.scores.tolist(), track_ids)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Detections):
            return NotImplemented
        return all(np.array_equal(value, vars(other)[name]) for name, value in vars(self).items())

    def best_first(self) -> "Detections":
        """Sorted by falling score. Equal scores keep their order."""
        return self[(-self.scores).argsort(kind="stable")]

    @staticmethod
    def concatenate(parts: Iterable["Detections"]) -> "Detections":
        """All the boxes and scores of `parts`, in order."""
        parts = [Detections(), *parts]
        return Detections(np.vstack([part.xyxy for part in parts]), np.hstack([part.scores for part in parts]))

    def to_supervision(self) -> Any:
        """The same people as a `supervision.Detections`, with class 0 named "person"."""
        import supervision

        return supervision.Detections(
            xyxy=self.xyxy.astype(np.float32),
            confidence=self.scores.astype(np.float32),
            class_id=np.zeros(len(self), int),
            tracker_id=self.track_ids,
            data={"class_name": np.full(len(self), "person")},
        )


def scaled(people: Detections, factors: tuple[float, float]) -> Detections:
    """The people in a frame whose width and height are multiplied by these."""
    return people if factors == (1, 1) else replace(people, xyxy=people.xyxy * np.tile(factors, 2))

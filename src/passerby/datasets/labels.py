"""Labels as a format's reader finds them, and the one step that decides which of them are people."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from passerby.datasets.dataset import Box, Mark, Sample, box_fields
from passerby.datasets.names import plain, some
from passerby.errors import InputError, blaming

Shape = TypeVar("Shape")

# Some tools number the instances of a class: person1, person-2.
PERSON = re.compile(r"(persons?|people|pedestrians?|humans?)([-_ ]?\d+)?")
MOST_CLASSES_SHOWN = 20


@dataclass(frozen=True)
class Labels:
    """samples: with their `marks`, and no boxes yet.
    classes: the names that the dataset lists, by number.
    people: the classes that the format takes for people; by default those that are named so.
    regions: the classes that the format takes for ignore regions.
    least_visibility: people who are less visible are ignore regions.
    """

    layout: str
    samples: Sequence[Sample]
    split: str | None = None
    protocol: str = "inria"
    classes: Mapping[int | str, str] = field(default_factory=dict)
    people: Collection[str] | None = None
    regions: Collection[str] = ()
    least_visibility: float = 0.0

    def count_classes(self) -> Counter[str]:
        return Counter(mark.kind for sample in self.samples for mark in sample.marks)


def means_people(name: str) -> bool:
    return bool(PERSON.fullmatch(plain(name)))


def choose_people(labels: Labels, wanted: Sequence[str | int] | None) -> frozenset[str]:
    """The classes that are people: those `wanted`, by name or number, or else by the format or their names."""
    used = labels.count_classes()
    known = list(dict.fromkeys([*(kind for kind, _ in used.most_common()), *labels.classes.values()]))
    listing = some((f"{kind} ({used[kind]})" for kind in known), MOST_CLASSES_SHOWN)
    if not wanted:
        people = frozenset(filter(means_people, known) if labels.people is None else labels.people)
        if known and not people:
            raise InputError(f"no class is named person or pedestrian; name one with --people. It has {listing}")
        return people
    chosen = set()
    for name in map(str, wanted):
        named = [kind for kind in known if plain(kind) == plain(name)]
        named = named or [kind for number, kind in labels.classes.items() if str(number) == name]
        if not named and not means_people(name):  # a set of pictures without people need not list them
            raise InputError(f"it has no class {name!r}, only {listing}")
        chosen.update(named)
    return frozenset(chosen)


def with_boxes(sample: Sample, labels: Labels, people: Collection[str]) -> Sample:
    """The sample with the boxes of its people and ignore regions."""
    marks = [mark._replace(is_person=True) if mark.kind in people else mark for mark in sample.marks]
    rows = []
    for mark in marks:
        if mark.is_person or mark.kind in labels.regions:
            if mark.fault:
                raise InputError(mark.fault)
            ignored = mark.ignored or not mark.is_person or mark.visibility < labels.least_visibility
            rows.append([*mark.xyxy, ignored, mark.visibility])
    with blaming(sample.name):
        xyxy, ignored_rows, visibility = box_fields(rows)
    return replace(sample, xyxy=xyxy, ignored=ignored_rows, visibility=visibility, marks=marks)


def marked(kind: str, box_of: Callable[[Shape], Box], shape: Shape, place: object, *, ignored: bool = False) -> Mark:
    """A mark with the shape's box, or else with the reason that it has none: a flawed car spoils no dataset."""
    try:
        return Mark(kind, box_of(shape), ignored)
    except InputError as error:
        return Mark(kind, fault=f"{place}: {error}")


def box_around(points: Iterable[Sequence[float]]) -> Box:
    if not (points := list(points)):
        raise InputError("a shape has no points")
    xs, ys = [point[0] for point in points], [point[1] for point in points]
    return min(xs), min(ys), max(xs), max(ys)


def join_groups(shapes: Iterable[tuple[Mark, Hashable | None, bool]]) -> list[Mark]:
    """One mark for each object, from shapes with their group, if any, and whether each is a plain box.

    Tools group the parts of an object that is cut in two, and group a box with its outline or keypoints.
    """
    marks, groups = [], defaultdict(list)
    for mark, group, is_box in shapes:
        if group is None:
            marks.append(mark)
        else:
            groups[mark.kind, group].append((mark, is_box))
    for members in groups.values():
        parts = [mark for mark, _ in members if not mark.fault]
        if whole := [mark for mark, is_box in members if is_box]:
            marks += whole
        elif parts:
            corners = (corner for part in parts for corner in (part.xyxy[:2], part.xyxy[2:]))
            marks.append(parts[0]._replace(xyxy=box_around(corners)))
        else:
            marks.append(members[0][0])
    return marks

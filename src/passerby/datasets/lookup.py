"""Finding the sample that a result is for."""

import os
from collections import defaultdict
from collections.abc import Sequence
from enum import Enum, auto
from pathlib import PureWindowsPath

from passerby.datasets.dataset import Dataset, Sample
from passerby.datasets.names import NameIndex, PictureName, plain
from passerby.datasets.split_names import of_different_splits
from passerby.errors import InputError
from passerby.outputs.formats.entries import Entry


class Elsewhere(Enum):
    UNSCORED = auto()  # the dataset has the picture or frame, but it is no sample
    UNKNOWN = auto()


Place = int | Elsewhere


class Lookup:
    """A picture goes by its name, and a frame by its sequence and number."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset, samples = dataset, dataset.samples
        self._pictures = NameIndex([*map(_full_name, samples), *map(os.path.abspath, dataset.other_pictures)])
        self._ids = {sample.image_id: place for place, sample in enumerate(samples) if sample.image_id is not None}
        self._frames = {(sample.sequence, sample.frame): place for place, sample in enumerate(samples)}
        self.sequences = list(dict.fromkeys(sample.sequence for sample in samples if sample.sequence))
        self._sequences = {plain(name): name for name in self.sequences}
        self._videos = defaultdict(set)
        for path, sequence in {(sample.path, sample.sequence) for sample in samples if sample.in_video}:
            if path:
                self._videos[plain(path.stem)].add(sequence)
        self._numbered = defaultdict(list)
        for place, name in enumerate(self._pictures.names):
            if name.stem.isdecimal():
                self._numbered[name.stem.lstrip("0")].append(place)

    def places(self, entries: Sequence[Entry]) -> list[Place]:
        """A place for each entry. No sample gets two."""
        if entries and not any(entry.source for entry in entries):
            return self._places_of_ids([entry.image_id for entry in entries])
        places = [self._place_of(entry.source, entry.frame) for entry in entries]
        claims = defaultdict(list)
        for number, place in enumerate(places):
            if isinstance(place, int):
                claims[place].append(number)
        for place, numbers in claims.items():
            if len(numbers) > 1:
                best = numbers[self._best_claim(place, [entries[number].source for number in numbers])]
                for number in numbers:
                    places[number] = place if number == best else Elsewhere.UNKNOWN
        if all(entry.image_id is not None for entry in entries) and Elsewhere.UNKNOWN in places:
            return min(places, self._places_of_ids([entry.image_id for entry in entries]), key=_count_unknown)
        return places

    def sequence(self, source: str) -> str | None:
        """The sequence of a video or folder: named like it, or like the folder that holds it."""
        path = PureWindowsPath(plain(source))  # takes either kind of slash
        for name in (f"{path.parent.name}/{path.stem}", path.name, path.stem, path.parent.name):
            if name in self._sequences:
                return self._sequences[name]
        by_video = self._videos.get(path.stem, set())
        return next(iter(by_video)) if len(by_video) == 1 and not path.parent.name else None

    def _place_of(self, source: str, frame: int) -> Place:
        name = PictureName.parse(source)
        is_frame = not name.suffix and not (frame == 0 and source in self._pictures)
        if not is_frame or (sequence := self.sequence(source)) is None:
            return self._place_of_picture(source) if name.suffix or frame == 0 else Elsewhere.UNKNOWN
        # Every frame of a MOTChallenge sequence is a sample; other layouts take only some.
        unscored = frame >= 0 and self._dataset.layout != "mot"
        return self._frames.get((sequence, frame), Elsewhere.UNSCORED if unscored else Elsewhere.UNKNOWN)

    def _place_of_picture(self, source: str) -> Place:
        place = self._pictures.find(source)
        if place is None:
            return Elsewhere.UNKNOWN
        if place >= len(self._dataset):
            return Elsewhere.UNSCORED
        return Elsewhere.UNKNOWN if self._lies_apart(PictureName.parse(source), place) else place

    def _lies_apart(self, name: PictureName, place: int) -> bool:
        """Sequences, and often splits, number their pictures alike."""
        sequence = self._dataset.samples[place].sequence
        if sequence and len(name.folders) > 1 and name.folders[-1] == "img1":
            return name.folders[-2] != plain(sequence)
        return of_different_splits(reversed(name.folders[-2:]), reversed(self._pictures.names[place].folders[-2:]))

    def _best_claim(self, place: int, sources: list[str]) -> int:
        fits = [PictureName.parse(source).fit(self._pictures.names[place]) for source in sources]
        first, second = sorted(range(len(sources)), key=fits.__getitem__, reverse=True)[:2]
        if fits[first] == fits[second]:
            sample = self._dataset.samples[place].name
            raise InputError(f"it has results for {sample} twice, as {sources[first]} and as {sources[second]}")
        return first

    def _places_of_ids(self, keys: Sequence[int | str | None]) -> list[Place]:
        """By the dataset's image ids; or else, as Ultralytics numbers pictures, by their names: 139 is 000139.jpg."""
        by_id: list[Place] = [
            self._ids.get(key, Elsewhere.UNKNOWN) if key is not None else Elsewhere.UNKNOWN for key in keys
        ]
        if Elsewhere.UNKNOWN not in by_id:
            return by_id
        by_name = [
            self._place_of_number(key) if isinstance(key, int) else self._place_of_picture(str(key)) for key in keys
        ]
        return min(by_id, by_name, key=_count_unknown)

    def _place_of_number(self, number: int) -> Place:
        places = self._numbered.get(str(number).lstrip("0"), [])
        scored = [place for place in places if place < len(self._dataset)]
        if len(scored) > 1:
            raise InputError(f"the image_id {number} could be any of {len(scored)} pictures")
        return scored[0] if scored else Elsewhere.UNSCORED if places else Elsewhere.UNKNOWN


def _full_name(sample: Sample) -> str:
    return os.path.abspath(sample.path) if sample.path and not sample.in_video else sample.name


def _count_unknown(places: list[Place]) -> int:
    return places.count(Elsewhere.UNKNOWN)

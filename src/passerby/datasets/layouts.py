"""Recognising a dataset by its layout."""

import re
from pathlib import Path

from passerby.datasets.caltech import read_caltech
from passerby.datasets.coco import read_coco, read_coco_file
from passerby.datasets.dataset import Dataset, Sample
from passerby.datasets.folder import Folder
from passerby.datasets.mot import read_mot
from passerby.datasets.pascal import read_pascal
from passerby.datasets.voc import read_voc
from passerby.datasets.yolo import read_yolo
from passerby.errors import InputError
from passerby.sources.kinds import VIDEO_SUFFIXES
from passerby.sources.opening import frames

# Formats with a sure sign come first: any text file beside a picture could be YOLO's.
READERS = (read_caltech, read_mot, read_pascal, read_voc, read_coco, read_yolo)
SPLIT = re.compile(r"(train|val|valid|test)\d*", re.IGNORECASE)
SECONDS_BETWEEN_SAMPLES = 0.2  # of an unlabelled video; nearer frames teach nothing new


def open_dataset(source: str | Path | Dataset) -> Dataset:
    """A dataset's folder or COCO JSON file. A plain folder of pictures, or a video, opens without labels."""
    if isinstance(source, Dataset):
        return source
    path = Path(source)
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.suffix.lower() in VIDEO_SUFFIXES and path.is_file():
        return _read_video(path)
    if path.is_file():
        if path.suffix.lower() != ".json":
            raise InputError(f"{path}: pass a dataset's folder (unpack an archive first) or a COCO JSON file")
        return read_coco_file(path)
    folder = Folder(path)
    for reader in READERS:
        if (dataset := reader(folder)) is not None:
            _refuse_mixed_splits(dataset, path)
            return dataset
    if not folder.pictures:
        raise InputError(f"{path}: no pictures, and no Caltech, MOTChallenge, PASCAL, VOC, COCO or YOLO labels")
    return Dataset(path, "pictures", [Sample(picture.name, picture) for picture in folder.pictures])


def _refuse_mixed_splits(dataset: Dataset, root: Path) -> None:
    """Scoring on training pictures, or training on test pictures, is never what was meant."""
    folders = {sample.path.absolute().parent for sample in dataset.samples if sample.path}
    parts = (part for folder in folders for part in folder.parts[len(root.absolute().parts) :])
    if len(splits := sorted(set(filter(SPLIT.fullmatch, parts)))) > 1 and dataset.layout != "coco":
        raise InputError(f"{root}: it holds the splits {' and '.join(splits)}; pass the folder of one")


def _read_video(path: Path) -> Dataset:
    samples, due = [], 0.0
    for frame in frames(path):
        if frame.time is not None and frame.time >= due:
            due = frame.time + SECONDS_BETWEEN_SAMPLES - 1e-6
            samples.append(Sample(f"{path.stem}/{frame.index + 1:06d}", path, frame=frame.index, in_video=True))
    return Dataset(path, "video", samples)

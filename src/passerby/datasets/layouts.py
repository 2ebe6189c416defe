"""Recognising a dataset by its layout."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from passerby.datasets.dataset import Dataset, Sample
from passerby.datasets.folder import Folder
from passerby.datasets.formats import (
    caltech,
    coco,
    crowdhuman,
    cvat,
    kitti,
    labelme,
    mot,
    pascal,
    voc,
    widerperson,
    yolo,
)
from passerby.datasets.formats.yolo_yaml import pictures_by_split
from passerby.datasets.labels import Labels, choose_people, with_boxes
from passerby.datasets.names import some
from passerby.datasets.splits import choose, home_of_list, is_list, of_one_split
from passerby.datasets.unknown import unknown_labels
from passerby.errors import InputError
from passerby.parsing.class_lists import YAML_SUFFIXES
from passerby.sources.kinds import is_video
from passerby.sources.opening import frames

# Formats with a sure sign come first: any text file beside a picture could be YOLO's.
READERS = {
    "Caltech": caltech.read_caltech,
    "MOTChallenge": mot.read_mot,
    "CrowdHuman": crowdhuman.read_crowdhuman,
    "PASCAL": pascal.read_pascal,
    "CVAT": cvat.read_cvat,
    "VOC": voc.read_voc,
    "COCO": coco.read_coco,
    "LabelMe": labelme.read_labelme,
    "KITTI": kitti.read_kitti,
    "WiderPerson": widerperson.read_widerperson,
    "YOLO": yolo.read_yolo,
}
KNOWN_FORMATS = f"passerby reads {', '.join(READERS)}"
LABEL_FILE_SUFFIXES = (".json", ".xml", ".odgt", ".vbb", ".txt", *YAML_SUFFIXES)
SECONDS_BETWEEN_SAMPLES = 0.2  # of an unlabelled video; nearer frames teach nothing new


def open_dataset(
    source: str | Path | Dataset,
    *,
    split: str | None = None,
    people: str | int | Sequence[str | int] | None = None,
    yaml_split: str = "val",
) -> Dataset:
    """A dataset's folder, label file, `data.yaml` or list of pictures. Plain pictures, or a video, open without labels.

    split: which one to read, where it has several.
    people: the classes that are people, by name or number, where their names do not say so.
    yaml_split: the split of a `data.yaml` to read if none is asked for.
    """
    if isinstance(source, Dataset):
        if split is not None or people is not None:
            raise InputError("this dataset is already open; give `split` and `people` to open_dataset")
        return source
    path = Path(source)
    if not os.path.exists(path):
        raise InputError(f"{source}: no such file or folder")
    if path.is_file() and path.suffix.lower() not in LABEL_FILE_SUFFIXES and is_video(path):
        return _read_video(path)
    try:
        folder = _folder_of(path, split)
        is_yaml = path.suffix.lower() in YAML_SUFFIXES and path.is_file()
        labels = _read_yaml(path, folder, yaml_split) if is_yaml else _read_labels(folder)
        return _dataset(path, folder, labels, [people] if isinstance(people, str | int) else people)
    except InputError as error:
        # An error about one of its files already says where.
        where = str(error).startswith((str(path), os.path.abspath(path)))
        raise InputError(str(error) if where else f"{path}: {error}") from error


def _folder_of(path: Path, split: str | None) -> Folder:
    if path.is_dir():
        return Folder(path, split)
    if is_list(path):
        return Folder(home_of_list(path), path.stem)
    if path.suffix.lower() not in LABEL_FILE_SUFFIXES:
        raise InputError(f"pass a dataset's folder (unpack an archive first) or its label file; {KNOWN_FORMATS}")
    # COCO keeps annotations/ beside the picture folders, and MOTChallenge gt/.
    home = Path(os.path.abspath(path)).parent
    return Folder(home.parent if home.name.lower() in ("annotations", "gt") else home, split, only=path)


def _read_yaml(path: Path, folder: Folder, usual_split: str) -> Labels:
    if not (splits := pictures_by_split(path)):
        split, pictures = of_one_split(folder, folder.pictures)
        return yolo.read_labels(pictures, folder, split, path)
    # Roboflow names all three splits, even those that an export lacks.
    wanted = folder.split or (usual_split if splits.get(usual_split) else None)
    if not any(splits.values()):
        raise InputError(f"the pictures of its splits ({some(splits)}) are not where it says")
    split, pictures = choose(splits, [], wanted)
    return yolo.read_labels(pictures, folder, split, path)


def _read_labels(folder: Folder) -> Labels:
    for reader in READERS.values():
        if (labels := reader(folder)) is not None:
            return labels
    lack = "" if folder.pictures else "no pictures, which YOLO labels need, and "
    if unread := [folder.only] if folder.only else unknown_labels(folder):
        advice = ". If it is COCO with scores, pass the file itself" if unread[0].suffix == ".json" else ""
        raise InputError(f"{lack}cannot read the labels in {some(unread)}; {KNOWN_FORMATS}{advice}")
    if not folder.pictures:
        texts = folder.files(".json", ".xml")
        raise InputError(f"{lack}no other labels{f' in {some(texts)}' if texts else ''}; {KNOWN_FORMATS}")
    split, pictures = of_one_split(folder, folder.pictures) if folder.split else (None, folder.pictures)
    return Labels("pictures", [Sample(picture.name, picture) for picture in pictures], split)


def _dataset(path: Path, folder: Folder, labels: Labels, wanted: Sequence[str | int] | None) -> Dataset:
    people = choose_people(labels, wanted)
    samples = [with_boxes(sample, labels, people) for sample in labels.samples]
    uses = Counter(os.path.abspath(sample.path) for sample in samples if sample.path and not sample.in_video)
    for picture, count in uses.items():
        if count > 1:
            names = [sample.name for sample in samples if sample.path and os.path.abspath(sample.path) == picture]
            raise InputError(f"{count} entries of its labels ({some(names)}) lead to the one picture {picture}")
    counts = labels.count_classes().most_common()
    others = {kind: count for kind, count in counts if kind not in people and kind not in labels.regions}
    unused = [picture for picture in folder.pictures if os.path.abspath(picture) not in uses]
    return Dataset(path, labels.layout, samples, labels.protocol, labels.classes, people, others, labels.split, unused)


def _read_video(path: Path) -> Dataset:
    samples, due = [], 0.0
    for frame in frames(path):
        if frame.time is not None and frame.time >= due:
            due = frame.time + SECONDS_BETWEEN_SAMPLES - 1e-6
            name = f"{path.stem}/{frame.index + 1:06d}"
            samples.append(Sample(name, path, sequence=path.stem, frame=frame.index, in_video=True))
    return Dataset(path, "video", samples)

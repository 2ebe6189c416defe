"""KITTI's object labels: a text file for each picture, as in `label_2/` beside `image_2/`.

A row has the class, truncation, occlusion, viewing angle, left, top, right, bottom, and seven numbers for 3D.
"""

import re
from pathlib import Path

from passerby.datasets.dataset import Mark, Sample
from passerby.datasets.folder import Folder
from passerby.datasets.labels import Labels
from passerby.datasets.splits import of_one_split
from passerby.errors import InputError, blaming
from passerby.files import read_text
from passerby.parsing.tables import to_number

# CVAT adds a score, and allows spaces in a class's name.
ROW = re.compile(r"\s*([^\W\d]\S*(?: [^\W\d]\S*)*)((?:[ \t]+[-+.\d]\S*){14,15})[ \t]*(?:[\r\n]|$)")
# The benchmark's own evaluator counts neither for nor against a detector on these.
REGIONS = ("DontCare", "dontcare", "Person_sitting", "person_sitting")
CLASSES = ("Car", "Van", "Truck", "Pedestrian", "Person_sitting", "Cyclist", "Tram", "Misc", "DontCare")


def read_kitti(folder: Folder) -> Labels | None:
    if not (files := folder.files_of_pictures(".txt", lambda path: ROW.match(folder.opening(path)))):
        return None
    split, files = of_one_split(folder, files)
    samples = [_read_sample(path, folder) for path in files]
    is_the_benchmark = all(mark.kind in CLASSES for sample in samples for mark in sample.marks)
    return Labels("kitti", samples, split, people=["Pedestrian"] if is_the_benchmark else None, regions=REGIONS)


def _read_sample(path: Path, folder: Folder) -> Sample:
    with blaming(path):
        lines = read_text(path).splitlines()
    marks = []
    for number, line in enumerate(lines, start=1):
        if line.strip():
            with blaming(f"{path}, line {number}"):
                marks.append(_mark(line))
    return folder.sample(path, marks)


def _mark(line: str) -> Mark:
    if not (row := ROW.match(line)):
        raise InputError(f"expected a class and 14 numbers, found {line[:60]!r}")
    left, top, right, bottom = (to_number(text, "a corner") for text in row[2].split()[3:7])
    return Mark(row[1], (left, top, right, bottom))

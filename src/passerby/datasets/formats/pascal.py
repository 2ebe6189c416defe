"""PASCAL Annotation 1.00 text, as in INRIA Person and Penn-Fudan."""

import re
from pathlib import Path

from passerby.datasets.dataset import Mark, Sample
from passerby.datasets.folder import Folder
from passerby.datasets.labels import Labels
from passerby.datasets.splits import of_one_split
from passerby.errors import InputError, blaming
from passerby.files import read_text

NUMBER = r"\s*(-?\d+(?:\.\d+)?)\s*"
POINT = rf"\({NUMBER},{NUMBER}\)"
SIGNATURE = re.compile(r".{0,200}PASCAL Annotation", re.DOTALL)
ORIGIN = re.compile(rf"Top left pixel co-ordinates\s*:\s*{POINT}")
FILE_NAME = re.compile(r'Image filename\s*:\s*"([^"\n]+)"')
OBJECT_COUNT = re.compile(r"Objects with ground truth\s*:\s*(\d{1,9})")
BOX = re.compile(rf'Bounding box for object \d+ "([^"]*)"[^:]*:\s*{POINT}\s*-\s*{POINT}')


def read_pascal(folder: Folder) -> Labels | None:
    if not (files := folder.files_of_pictures(".txt", lambda path: SIGNATURE.match(folder.opening(path)))):
        return None
    split, files = of_one_split(folder, files)
    samples = [_read_sample(path, folder) for path in files]
    # Such as PASperson, PASpersonWalking and PASpersonStanding.
    people = {mark.kind for sample in samples for mark in sample.marks if "person" in mark.kind.lower()}
    return Labels("pascal", samples, split, people=people or None)


def _read_sample(path: Path, folder: Folder) -> Sample:
    with blaming(path):
        text = read_text(path)
        name, origin, count = FILE_NAME.search(text), ORIGIN.search(text), OBJECT_COUNT.search(text)
        if not name:
            raise InputError("no 'Image filename' line")
        left, top = map(float, origin.groups()) if origin else (1, 1)  # the format's usual origin
        marks = []
        for number, line in enumerate(text.splitlines(), start=1):
            if not line.lstrip().startswith("Bounding box"):
                continue
            if not (box := BOX.match(line.lstrip())):
                raise InputError(f"line {number}: expected (Xmin, Ymin) - (Xmax, Ymax)")
            x1, y1, x2, y2 = map(float, box.groups()[1:])
            marks.append(Mark(box[1], (x1 - left, y1 - top, x2 - left, y2 - top)))
        if count and int(count[1]) != len(marks):
            raise InputError(f"it declares {count[1]} objects but holds {len(marks)}")
        return folder.sample(path, marks, name[1])

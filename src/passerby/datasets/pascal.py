"""PASCAL Annotation 1.00 text, as in INRIA Person and Penn-Fudan."""

import math
import re
from pathlib import Path

from passerby.datasets.dataset import Dataset, Sample, box_fields
from passerby.datasets.folder import Folder
from passerby.errors import InputError, blaming
from passerby.files import read_text

NUMBER = r"\s*(-?\d+(?:\.\d+)?)\s*"
POINT = rf"\({NUMBER},{NUMBER}\)"
ORIGIN = re.compile(rf"Top left pixel co-ordinates\s*:\s*{POINT}")
FILE_NAME = re.compile(r'Image filename\s*:\s*"([^"\n]+)"')
OBJECT_COUNT = re.compile(r"Objects with ground truth\s*:\s*(\d+)")
BOX = re.compile(rf'Bounding box for object \d+ "([^"]*)"[^:]*:\s*{POINT}\s*-\s*{POINT}')


def read_pascal(folder: Folder) -> Dataset | None:
    texts = folder.files(".txt")
    signed = set(filter(_has_signature, texts))
    homes = {path.parent for path in signed}
    files = [path for path in texts if path in signed or (path.parent in homes and folder.picture(path.name, path))]
    return Dataset(folder.path, "pascal", [_read_sample(path, folder) for path in files]) if files else None


def _has_signature(path: Path) -> bool:
    with blaming(path), path.open("rb") as file:
        return b"PASCAL Annotation" in file.read(200)


def _read_sample(path: Path, folder: Folder) -> Sample:
    with blaming(path):
        text = read_text(path)
        name, origin, count = FILE_NAME.search(text), ORIGIN.search(text), OBJECT_COUNT.search(text)
        if not name:
            raise InputError("no 'Image filename' line")
        left, top = map(float, origin.groups()) if origin else (1, 1)  # the format's usual origin
        rows, objects = [], 0
        for number, line in enumerate(text.splitlines(), start=1):
            if not line.lstrip().startswith("Bounding box"):
                continue
            if not (box := BOX.match(line.lstrip())):
                raise InputError(f"line {number}: expected (Xmin, Ymin) - (Xmax, Ymax)")
            objects += 1
            x1, y1, x2, y2 = map(float, box.groups()[1:])
            if "person" in box[1].lower():
                rows.append([x1 - left, y1 - top, x2 - left, y2 - top, False, math.inf])
        if count and int(count[1]) != objects:
            raise InputError(f"it declares {count[1]} objects but holds {objects}")
        picture = folder.picture(path.name, path) or folder.picture(name[1], path)
        return Sample(picture.name if picture else path.stem + Path(name[1]).suffix, picture, *box_fields(rows))

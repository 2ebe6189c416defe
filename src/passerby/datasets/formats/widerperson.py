"""WiderPerson: `Annotations/NAME.jpg.txt`, with the number of objects and then a class and two corners for each."""

import re
from pathlib import Path

from passerby.datasets.dataset import Mark, Sample
from passerby.datasets.folder import Folder
from passerby.datasets.labels import Labels
from passerby.datasets.names import PictureName
from passerby.datasets.splits import of_one_split
from passerby.errors import InputError
from passerby.parsing.tables import number_rows

CLASSES = {1: "pedestrians", 2: "riders", 3: "partially-visible persons", 4: "ignore regions", 5: "crowd"}
START = re.compile(r"\s*(0\s*$|\d+[ \t]*[\r\n]\s*\d([ \t]+\S+){4}[ \t]*([\r\n]|$))")


def read_widerperson(folder: Folder) -> Labels | None:
    """Pedestrians are the targets. Finding a rider or someone partly visible is no mistake, so all else is ignored."""

    def is_label_file(path: Path) -> bool:
        return bool(PictureName.parse(path.stem).suffix and START.match(folder.opening(path)))

    if not (files := folder.files_of_pictures(".txt", is_label_file)):
        return None
    split, files = of_one_split(folder, files)
    samples = [_read_sample(path, folder) for path in files]
    return Labels("widerperson", samples, split, classes=dict(CLASSES.items()), regions=CLASSES.values())


def _read_sample(path: Path, folder: Folder) -> Sample:
    count, *rows = [*number_rows(path, 1)] or [[]]
    if count != [len(rows)]:
        raise InputError(f"{path}: its first line must be the number of objects, which is {len(rows)}")
    marks = []
    for row in rows:
        if len(row) != 5 or row[0] not in CLASSES:
            raise InputError(f"{path}: expected a class from 1 to 5 and four corners, found {row[:8]}")
        number, left, top, right, bottom = row
        marks.append(Mark(CLASSES[int(number)], (left, top, right, bottom)))
    return folder.sample(path, marks)

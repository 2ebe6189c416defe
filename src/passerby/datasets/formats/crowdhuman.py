"""CrowdHuman's `.odgt`: a line of JSON for each picture."""

import msgspec

from passerby.datasets.dataset import Mark, Sample
from passerby.datasets.folder import Folder
from passerby.datasets.labels import Labels
from passerby.datasets.splits import one_document
from passerby.parsing.documents import read_json_lines

REGIONS = ("mask",)  # crowds, reflections and likenesses


class Extra(msgspec.Struct):
    ignore: int = 0


class Body(msgspec.Struct):
    """fbox: x, y, width and height of the whole body, seen or not, which is what the benchmark scores."""

    tag: str
    fbox: tuple[float, float, float, float]
    extra: Extra = msgspec.field(default_factory=Extra)


class Picture(msgspec.Struct):
    name: str | int = msgspec.field(name="ID")
    gtboxes: list[Body]


def read_crowdhuman(folder: Folder) -> Labels | None:
    if not (files := folder.label_files(".odgt")):
        return None
    split, path = one_document(folder, files)
    samples = []
    for picture in read_json_lines(path, Picture):
        name, marks = str(picture.name), list(map(_mark, picture.gtboxes))
        found = folder.picture(name, path)
        samples.append(Sample(found.name if found else name, found, marks=marks))
    return Labels("crowdhuman", samples, split, people=["person"], regions=REGIONS)


def _mark(body: Body) -> Mark:
    left, top, width, height = body.fbox
    return Mark(body.tag, (left, top, left + width, top + height), bool(body.extra.ignore))

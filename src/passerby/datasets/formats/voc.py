"""PASCAL VOC XML, and the XML of MIT's LabelMe, which has the same frame but outlines in place of boxes."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element

from passerby.datasets.dataset import Box, Sample
from passerby.datasets.folder import Folder
from passerby.datasets.labels import Labels, box_around, marked
from passerby.datasets.splits import listed_pictures, of_one_split
from passerby.errors import InputError, blaming
from passerby.parsing.documents import read_xml
from passerby.parsing.tables import to_number

MOST_BYTES = 16 * 2**20
ROOT = re.compile(r"<annotation[\s/>]")
CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read_voc(folder: Folder) -> Labels | None:
    if not (files := folder.files_of_pictures(".xml", lambda path: ROOT.search(folder.opening(path)))):
        return None
    split, files = of_one_split(folder, files)
    samples = [_read_sample(path, folder) for path in files]
    # CVAT lists a picture with nobody in it, but writes no file for it.
    labelled = {sample.path for sample in samples}
    samples += [Sample(path.name, path) for path in listed_pictures(folder, split) if path not in labelled]
    return Labels("voc", samples, split)


def _read_sample(path: Path, folder: Folder) -> Sample:
    with blaming(path):
        root = read_xml(path, MOST_BYTES)
        if root.tag != "annotation":
            raise InputError(f"expected <annotation>, found <{root.tag}>")
        marks = [
            marked(_class_of(thing), _box, thing, path, ignored=_says_yes(thing, "difficult"))
            for thing in root.findall("object")
            if not _says_yes(thing, "deleted")
        ]
        return folder.sample(path, marks, root.findtext("filename", "").strip())


def _class_of(thing: Element) -> str:
    if not (name := thing.findtext("name", "").strip()):
        raise InputError("an <object> has no <name>")
    return name


def _says_yes(thing: Element, tag: str) -> bool:
    return thing.findtext(tag, "").strip().lower() in ("1", "true", "yes")


def _box(thing: Element) -> Box:
    if thing.find("bndbox") is None and (points := thing.findall("polygon/pt")):
        return box_around([to_number(point.findtext(axis), f"a point's <{axis}>") for axis in "xy"] for point in points)
    # LabelMe keeps a mask's box under <segm>. VOC counts pixels from 1.
    place, origin = (
        ("segm/box", 0) if thing.find("bndbox") is None and thing.find("segm") is not None else ("bndbox", 1)
    )
    left, top, right, bottom = (to_number(thing.findtext(f"{place}/{tag}"), f"<{tag}>") - origin for tag in CORNERS)
    return box_around([(left, top), (right, bottom)])

"""LabelMe: a JSON file of shapes for each picture."""

import base64
import io
import math
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
from PIL import Image

from passerby.datasets.dataset import Box, Sample
from passerby.datasets.folder import Folder
from passerby.datasets.labels import Labels, box_around, join_groups, marked
from passerby.datasets.splits import of_one_split
from passerby.errors import InputError, blaming
from passerby.files import read_text
from passerby.parsing.documents import checked, read_json
from passerby.sources.pictures import read_picture

# The points of a mask are the corners of its box.
AREAS = ("polygon", "rectangle", "oriented_rectangle", "rotation", "mask")
REGIONS = ("__ignore__",)


class Shape(msgspec.Struct):
    """difficult: added by X-AnyLabeling, which writes this format."""

    label: str
    points: list[tuple[float, float]]
    shape_type: str | None = None
    group_id: int | str | None = None
    difficult: bool | None = None


class LabelFile(msgspec.Struct):
    shapes: list[Shape]
    image_path: str | None = msgspec.field(default=None, name="imagePath")
    image_data: str | None = msgspec.field(default=None, name="imageData")


def read_labelme(folder: Folder) -> Labels | None:
    if not (files := folder.files_of_pictures(".json", _is_label_file)):
        return None
    split, files = of_one_split(folder, files)
    return Labels("labelme", [_read_sample(path, folder) for path in files], split, regions=REGIONS)


def _is_label_file(path: Path) -> bool:
    with blaming(path):
        text = read_text(path)  # whole, since an embedded picture may come first
    return '"shapes"' in text and '"imagePath"' in text


def _read_sample(path: Path, folder: Folder) -> Sample:
    with blaming(path):
        content = checked(read_json(path), LabelFile)
        marks = join_groups(
            (
                marked(shape.label.strip(), _box, shape, path, ignored=bool(shape.difficult)),
                shape.group_id,
                shape.shape_type == "rectangle",
            )
            for shape in content.shapes
        )
        sample = folder.sample(path, marks, content.image_path or "")
    if content.image_data and not sample.path:
        return replace(sample, embedded=partial(_embedded_picture, path))
    return sample


def _embedded_picture(path: Path) -> np.ndarray:
    with blaming(path, ValueError, Image.DecompressionBombError):
        encoded = base64.b64decode(checked(read_json(path), LabelFile).image_data or "")
        return read_picture(Image.open(io.BytesIO(encoded)))


def _box(shape: Shape) -> Box:
    if shape.shape_type == "circle" and len(shape.points) == 2:
        (x, y), radius = shape.points[0], math.dist(*shape.points)
        return x - radius, y - radius, x + radius, y + radius
    if (shape.shape_type or "polygon") not in AREAS or len(shape.points) < 2:
        raise InputError(
            f"a {shape.label} is marked by a {shape.shape_type} of {len(shape.points)} points, not an area"
        )
    return box_around(shape.points)

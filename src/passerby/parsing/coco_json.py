"""The parts of COCO JSON that matter for boxes."""

import math
import re
from typing import Annotated, Any

import msgspec

from passerby.errors import InputError
from passerby.parsing.class_lists import Name
from passerby.parsing.documents import checked

Id = int | float | str
Side = Annotated[int, msgspec.Meta(gt=0, lt=2**31)]


class Image(msgspec.Struct):
    """im_name: CityPersons' word for `file_name`.
    frame: its place in the video `file_name`, in results of ours.
    """

    id: Id
    file_name: str | None = None
    im_name: str | None = None
    coco_url: str | None = None
    # Tools fill these with all sorts, which must not spoil a dataset that does not need them.
    width: Any = None
    height: Any = None
    frame: Any = 0

    @property
    def size(self) -> tuple[int, int] | None:
        try:
            return checked((self.width, self.height), tuple[Side, Side])
        except InputError:
            return None

    @property
    def name(self) -> str:
        if not (name := self.im_name or self.file_name or self.coco_url):
            raise InputError(f"the image with id {self.id!r} has no 'file_name'")
        return name


class Category(msgspec.Struct):
    id: Id
    name: Name
    supercategory: Any = None


class Annotation(msgspec.Struct, gc=False):
    """A labelled object, or with a score, a result. Ultralytics adds `file_name` to its results."""

    image_id: Id
    category_id: Id | None = None
    bbox: list[float] | None = None
    iscrowd: bool | float | None = None
    ignore: bool | float | None = None
    vis_ratio: float | None = None
    score: float | None = None
    track_id: Any = None
    file_name: str | None = None

    def xyxy(self) -> tuple[float, float, float, float]:
        if self.bbox is None:
            raise InputError("the key 'bbox' is missing")
        if len(self.bbox) != 4 or not all(map(math.isfinite, self.bbox)) or min(self.bbox[2:]) < 0:
            raise InputError(f"'bbox' must be x, y, width and height, not {self.bbox[:8]}")
        left, top, width, height = self.bbox
        return left, top, left + width, top + height


class Document(msgspec.Struct):
    images: list[Image]
    annotations: list[Annotation]
    categories: list[Category]


def plain_id(value: Id) -> int | str:
    """1, 1.0 and "1" are the same id. "01" stays text, since it may be a file's name."""
    text = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
    return int(text) if re.fullmatch(r"0|-?[1-9][0-9]{0,30}", text) else text

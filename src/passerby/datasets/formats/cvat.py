"""CVAT XML 1.1: "for images", with shapes under each <image>, and "for video", with shapes under each <track>."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from xml.etree.ElementTree import Element

from passerby.datasets.dataset import Box, Mark, Sample
from passerby.datasets.folder import Folder
from passerby.datasets.labels import Labels, box_around, join_groups, marked
from passerby.datasets.splits import choose, one_document
from passerby.errors import InputError, blaming
from passerby.parsing.documents import read_xml
from passerby.parsing.mot_rows import MOST_FRAMES
from passerby.parsing.tables import to_number

MOST_BYTES = 256 * 2**20
ROOT = re.compile(r"<annotations[\s>]")
FRAME_NAME = re.compile(r"frame_(\d{1,9})(\.\w+)?")
IGNORE_ATTRIBUTES = ("ignore", "ignored", "iscrowd", "is_crowd", "difficult")

Drawn = tuple[Element, Element]
"""A shape, after the element that has its label and group: its track, or itself."""


def read_cvat(folder: Folder) -> Labels | None:
    if not (files := [path for path in folder.label_files(".xml") if ROOT.search(folder.opening(path))]):
        return None
    split, path = one_document(folder, files) if len(files) > 1 else (None, files[0])
    wanted = None if split else folder.split
    with blaming(path):
        root = read_xml(path, MOST_BYTES)
        if root.find("image") is None:
            subset, samples = _read_tracks(root, path, folder, wanted)
        else:
            subset, images = _of_one_subset(root.findall("image"), wanted)
            samples = [_read_image(image, path, folder) for image in images]
    names = [name.text.strip() for name in root.iterfind("meta/*/labels/label/name") if name.text]
    return Labels("cvat", samples, split or subset, classes=dict(enumerate(names)))


def _of_one_subset(elements: list[Element], wanted: str | None) -> tuple[str | None, list[Element]]:
    """A project's export holds all its subsets."""
    subsets = defaultdict(list)
    for element in elements:
        if subset := element.get("subset") or element.findtext("subset"):
            subsets[subset].append(element)
    return choose(subsets, elements, wanted)


def _read_image(image: Element, path: Path, folder: Folder) -> Sample:
    if not (name := image.get("name")):
        raise InputError("an <image> has no name")
    marks = _marks(((shape, shape) for shape in image), f"{path}: {name}")
    picture = folder.picture(name, path, image.get("subset", ""))
    if not picture and (numbered := FRAME_NAME.fullmatch(name)) and (video := _only_video(folder)):
        return Sample(name, video, sequence=video.stem, frame=int(numbered[1]), in_video=True, marks=marks)
    return Sample(name, picture, marks=marks)


def _read_tracks(root: Element, path: Path, folder: Folder, wanted: str | None) -> tuple[str | None, list[Sample]]:
    """CVAT writes out every frame of a track, so nothing is left to interpolate."""
    tasks = root.findall("meta/task") or root.findall("meta/job") or root.findall("meta/project/tasks/task")
    if len(tasks) > 1:
        raise InputError(f"it holds {len(tasks)} videos; export each task alone, or the project as 'CVAT for images'")
    split, _ = _of_one_subset(tasks, wanted)
    task = tasks[0] if tasks else Element("task")
    drawn: dict[int, list[Drawn]] = defaultdict(list)
    for track in root.findall("track"):
        for shape in track:
            drawn[int(to_number(shape.get("frame"), f"the frame of a <{shape.tag}>"))].append((track, shape))
    frames = _frames(task, drawn)
    video = _only_video(folder)
    sequence = video.stem if video else task.findtext("name") or path.stem
    pictures = [folder.picture(f"frame_{frame:06d}", path) for frame in frames]
    if not any(pictures) and len(folder.pictures) == len(frames) and not video:  # a task made of pictures
        pictures = [*sorted(folder.pictures, key=Path.as_posix)]
    return split, [
        Sample(
            picture.name if picture else f"frame_{frame:06d}",
            picture or video,
            sequence=sequence,
            frame=frame,
            in_video=bool(video and not picture),
            marks=_marks(drawn.get(frame, ()), f"{path}: frame {frame}"),
        )
        for frame, picture in zip(frames, pictures, strict=True)
    ]


def _frames(task: Element, drawn: dict[int, list[Drawn]]) -> range:
    """The frames that were annotated, including those where nobody is."""
    start = int(to_number(task.findtext("start_frame") or "0", "<start_frame>"))
    filtered = re.search(r"step\s*=\s*([1-9]\d{0,8})", task.findtext("frame_filter", ""))
    step = int(filtered[1]) if filtered else 1
    if size := task.findtext("size"):
        stop = start + step * int(to_number(size, "<size>"))
    else:
        stop = max(drawn, default=-1) + 1
    if not 0 <= start <= stop <= MOST_FRAMES:
        raise InputError(f"frames must count from 0 to at most {MOST_FRAMES}")
    frames = range(start, stop, step)
    for frame, shapes in drawn.items():
        if frame not in frames and any(map(_is_there, (shape for _, shape in shapes))):
            raise InputError(f"a shape lies on frame {frame}, which is not among the task's {len(frames)} frames")
    return frames


def _only_video(folder: Folder) -> Path | None:
    return folder.videos[0] if len(folder.videos) == 1 else None


def _is_there(shape: Element) -> bool:
    """A track ends with a shape that is marked as outside. A tag describes the whole picture."""
    return shape.tag != "tag" and shape.get("outside") != "1"


def _marks(drawn: Iterable[Drawn], place: str) -> list[Mark]:
    return join_groups(
        (
            marked(owner.get("label", "").strip(), _box, shape, place, ignored=_is_flagged(shape)),
            None if owner.get("group_id") == "0" else owner.get("group_id"),
            shape.tag == "box",
        )
        for owner, shape in drawn
        if _is_there(shape)
    )


def _is_flagged(shape: Element) -> bool:
    return any(
        attribute.get("name", "").lower() in IGNORE_ATTRIBUTES and (attribute.text or "").lower() in ("1", "true")
        for attribute in shape.findall("attribute")
    )


def _box(shape: Element) -> Box:
    def numbers(*names: str) -> list[float]:
        return [to_number(shape.get(name), f"'{name}' of a <{shape.tag}>") for name in names]

    angle = math.radians(to_number(shape.get("rotation", "0"), "'rotation'"))  # about the shape's centre
    cosine, sine = abs(math.cos(angle)), abs(math.sin(angle))
    if shape.tag == "box":
        left, top, right, bottom = numbers("xtl", "ytl", "xbr", "ybr")
        width, height = abs(right - left), abs(bottom - top)
        if not angle:
            return box_around([(left, top), (right, bottom)])
        x, y = (left + right) / 2, (top + bottom) / 2
        across, down = (width * cosine + height * sine) / 2, (width * sine + height * cosine) / 2
    elif shape.tag == "ellipse":
        x, y, rx, ry = numbers("cx", "cy", "rx", "ry")
        across, down = math.hypot(rx * cosine, ry * sine), math.hypot(rx * sine, ry * cosine)
    elif shape.tag == "mask":
        left, top, width, height = numbers("left", "top", "width", "height")
        return left, top, left + width, top + height
    elif shape.tag == "polygon":
        points = (point.partition(",")[::2] for point in shape.get("points", "").strip("; ").split(";"))
        return box_around([to_number(text, "a polygon's point") for text in point] for point in points)
    else:
        raise InputError(f"a person is marked by a <{shape.tag}>, which gives no box")
    return x - across, y - down, x + across, y + down

"""A pipeline's steps on one picture, side by side."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from passerby.detections import Detections
from passerby.detector import Detector
from passerby.evaluation.plots import plain
from passerby.explanation.cascades import cascade_panels
from passerby.legs.hypotheses import LegProposer
from passerby.legs.segments import Canny, Segments
from passerby.pipeline import MergeAgain, Verifier
from passerby.scene import Scene
from passerby.sources.pictures import PictureLike

Panel = tuple[str, Callable[[Axes], object]]
COLUMNS = 4
MOST_BOXES_DRAWN = 400


def explanation(picture: PictureLike, detector: Detector) -> Figure:
    scene = detector.scene(picture)[0]
    panels = [*_segment_panels(scene, detector), *cascade_panels(scene, detector), *_box_panels(scene, detector)]
    rows = math.ceil(len(panels) / COLUMNS)
    columns = math.ceil(len(panels) / rows)
    panel_height = 0.6 + 4.4 * np.clip(scene.height / scene.width, 0.6, 1.5)
    figure = Figure((4.4 * columns, rows * panel_height), layout="constrained")
    figure.suptitle(plain(detector.name))
    for number, (title, paint) in enumerate(panels, start=1):
        axes = figure.add_subplot(rows, columns, number, title=title, xticks=[], yticks=[])
        paint(axes)
    return figure


def _backdrop(axes: Axes, scene: Scene) -> None:
    axes.imshow(scene.resized(min(1, 900 / max(scene.width, scene.height))), extent=(0, scene.width, scene.height, 0))
    axes.autoscale(False)


def draw_segments(axes: Axes, scene: Scene, segments: Segments) -> None:
    _backdrop(axes, scene)
    axes.add_collection(LineCollection(list(segments.ends.reshape(-1, 2, 2)), colors="yellow", linewidths=0.8))


def draw_boxes(axes: Axes, scene: Scene, found: Detections) -> None:
    _backdrop(axes, scene)
    shown = found.xyxy[:: math.ceil(len(found) / MOST_BOXES_DRAWN) or 1]
    corners = list(shown[:, [[0, 1], [2, 1], [2, 3], [0, 3]]])
    stroke = 1.6 if len(found) <= 40 else 0.4
    axes.add_collection(PolyCollection(corners, facecolors="none", edgecolors="lime", linewidths=stroke))


def _segment_panels(scene: Scene, detector: Detector) -> Iterator[Panel]:
    if isinstance(proposer := detector.pipeline.proposer, LegProposer):
        edges = getattr(proposer.segments.finder, "edges", Canny())(proposer.segments.levels(scene)[0])[0]
        yield "Edges", lambda axes: axes.imshow(edges, cmap="gray_r")
        segments = proposer.segments(scene)
        yield f"{len(segments.ends)} vertical segments", partial(draw_segments, scene=scene, segments=segments)


def _box_panels(scene: Scene, detector: Detector) -> Iterator[Panel]:
    pipeline = detector.pipeline
    found = pipeline.proposer(scene)
    yield f"{len(found)} hypotheses", partial(draw_boxes, scene=scene, found=found)
    parts: list[Verifier] = [*pipeline.verifiers, MergeAgain(pipeline.merger), *pipeline.finishers]
    for part in parts:
        found = part(scene, found) if len(found) else found
        if not isinstance(part, MergeAgain):
            name = getattr(part, "__name__", type(part).__name__)
            yield f"{len(found)} survivors of {name}", partial(draw_boxes, scene=scene, found=found)
    found = found[found.scores >= detector.threshold]
    yield f"Result: {len(found)} at threshold {detector.threshold:.2f}", partial(draw_boxes, scene=scene, found=found)

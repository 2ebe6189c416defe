"""Find pedestrians in pictures and video, fast, on an ordinary CPU."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from passerby.blurring.blurrer import Blurrer as Blurrer
    from passerby.counting.counter import Counter as Counter
    from passerby.counting.shapes import Line as Line
    from passerby.counting.shapes import Zone as Zone
    from passerby.datasets.layouts import open_dataset as open_dataset
    from passerby.detections import Detections as Detections
    from passerby.detector import Detector as Detector
    from passerby.errors import InputError as InputError
    from passerby.evaluation.scoring import evaluate as evaluate
    from passerby.finding.find import Finding as Finding
    from passerby.finding.find import find as find
    from passerby.merging import Merge as Merge
    from passerby.outputs.drawing import draw as draw
    from passerby.outputs.drawn_file import Drawing as Drawing
    from passerby.outputs.heat_map import HeatMap as HeatMap
    from passerby.outputs.logs import EventLog as EventLog
    from passerby.outputs.logs import TotalsLog as TotalsLog
    from passerby.outputs.results import ResultFile as ResultFile
    from passerby.pipeline import Pipeline as Pipeline
    from passerby.scene import Scene as Scene
    from passerby.sources.opening import frames as frames
    from passerby.sources.pictures import read_picture as read_picture
    from passerby.tracking.tracker import Tracker as Tracker
    from passerby.training.recipes import train as train
    from passerby.watching.observation import Observation as Observation
    from passerby.watching.watcher import Watcher as Watcher

__version__ = "0.1.0"

# Imported on first use, so that no program waits for a library that it does not need.
_HOMES = {
    "Blurrer": "blurring.blurrer",
    "Counter": "counting.counter",
    "Detections": "detections",
    "Detector": "detector",
    "Drawing": "outputs.drawn_file",
    "EventLog": "outputs.logs",
    "Finding": "finding.find",
    "HeatMap": "outputs.heat_map",
    "InputError": "errors",
    "Line": "counting.shapes",
    "Merge": "merging",
    "Observation": "watching.observation",
    "Pipeline": "pipeline",
    "ResultFile": "outputs.results",
    "Scene": "scene",
    "TotalsLog": "outputs.logs",
    "Tracker": "tracking.tracker",
    "Watcher": "watching.watcher",
    "Zone": "counting.shapes",
    "draw": "outputs.drawing",
    "evaluate": "evaluation.scoring",
    "find": "finding.find",
    "frames": "sources.opening",
    "open_dataset": "datasets.layouts",
    "read_picture": "sources.pictures",
    "train": "training.recipes",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'passerby' has no attribute {name!r}")
    return getattr(importlib.import_module(f"passerby.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

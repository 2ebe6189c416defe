"""One picture's or frame's results as plain data, which every result format is written from."""

from typing import Any

from passerby.sources.wall_clock import iso_text
from passerby.watching.observation import Observation

Record = dict[str, Any]
"""A line of JSON Lines."""


def to_record(seen: Observation) -> Record:
    frame, people = seen.frame, seen.people
    rows = [
        {"box": box, "score": score}
        for box, score in zip(people.xyxy.round(2).tolist(), people.scores.round(6).tolist(), strict=True)
    ]
    if people.track_ids is not None:
        rows = [row | {"track_id": track_id} for row, track_id in zip(rows, people.track_ids.tolist(), strict=True)]
    record = {
        "source": frame.source,
        "frame": frame.index,
        "time": frame.time,
        "width": frame.width,
        "height": frame.height,
        "people": rows,
    }
    if wall_time := frame.wall_time:
        record["wall_time"] = iso_text(wall_time)
    return record


def xywh(person: Record) -> list[float]:
    left, top, right, bottom = person["box"]
    return [left, top, round(right - left, 2), round(bottom - top, 2)]


def foot(person: Record) -> list[float]:
    """The middle of the box's bottom edge."""
    left, _, right, bottom = person["box"]
    return [round((left + right) / 2, 2), bottom]

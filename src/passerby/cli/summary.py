"""What `detect` and `count` say at their end."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from passerby.detector import Detector
    from passerby.outputs.records import Record
    from passerby.sources.frame import Frame
    from passerby.watching.observation import Observation


class Findings:
    """The people in all the records of a run."""

    def __init__(self, detector: "Detector") -> None:
        self._detector = detector
        self.frames = self._people = self._frames_with_people = 0
        self._heights: set[int] = set()
        self._closest_heights: set[int] = set()

    def add(self, record: "Record") -> None:
        self.frames += 1
        self._people += len(record["people"])
        self._frames_with_people += bool(record["people"])
        reach, wanted = self._detector.pipeline.reach, self._detector.min_height
        self._heights.add(round(reach.min_height(record["width"], record["height"], wanted)))
        self._closest_heights.add(round(reach.closest_height(record["width"], record["height"], wanted)))

    def summary(self, stills: bool, passed_over: str, written: Sequence[Path]) -> str:
        everywhere, closest = _range(self._heights), _range(self._closest_heights)
        closer = f" ({closest} where it saw small people)" if closest != everywhere else ""
        found = f"Found {self._found(stills)}, looking down to a height of {everywhere} pixels{closer}."
        wrote = f"Wrote {' and '.join(map(str, written))}." if written else ""
        return " ".join(filter(None, [found, passed_over, wrote]))

    def _found(self, stills: bool) -> str:
        frames = f"{self.frames} {'picture' if stills else 'frame'}{'s' * (self.frames != 1)}"
        if stills:
            return f"{self._people} {'person' if self._people == 1 else 'people'} in {frames}"
        if self._people >= self.frames:
            return f"{self._people / self.frames:.1f} people a frame in {frames}"
        return f"people in {self._frames_with_people} of {frames}" if self._people else f"nobody in {frames}"


def _range(numbers: set[int]) -> str:
    return f"{min(numbers)} to {max(numbers)}" if len(numbers) > 1 else str(min(numbers))


class Span:
    """The time that a count covers."""

    def __init__(self) -> None:
        self.frames, self._unseen = 0, 0.0

    def add(self, seen: "Observation") -> None:
        if not self.frames:
            self._source, self._start = seen.frame.source, seen.wall_time
        self._last: Frame = seen.frame
        self.frames, self._unseen = self.frames + 1, self._unseen + seen.unseen

    def figures(self) -> dict[str, Any]:
        from passerby.sources.wall_clock import iso_text

        figures = {"source": self._source, "frames": self.frames, "seconds": self._last.time}
        figures |= {"unseen_seconds": round(self._unseen, 3), "recordings": len(self._last.recordings)}
        return figures | {
            "wall_start": iso_text(self._start) or None,
            "wall_end": iso_text(self._last.wall_time) or None,
        }


def count_summary(result: dict[str, Any], passed_over: str) -> str:
    span = [f"{result['frames']} frames", f"{result['seconds']:.1f} s"]
    if result["unseen_seconds"]:
        span.append(f"of which {result['unseen_seconds']:.1f} s unseen")
    if result["recordings"] > 1:
        span.append(f"in {result['recordings']} recordings")
    if result["wall_start"]:
        span.append(f"from {result['wall_start']}")
    rows = [", ".join(span)]
    for number, line in enumerate(result["lines"], 1):
        rows.append(f"Line {line.get('name', number)}: {line['in']} in, {line['out']} out")
    for number, zone in enumerate(result["zones"], 1):
        visits = f"{zone['visits']} visits of {zone['mean_dwell']:.1f} s on average"
        rows.append(f"Zone {zone.get('name', number)}: {visits}, at most {zone['peak_occupancy']} at once")
    return "\n".join(filter(None, [*rows, passed_over]))

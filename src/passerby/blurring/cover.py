"""Where people are in the frames in which they were not found: in gaps, before their first box and after their last."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from passerby import boxes
from passerby.blurring.following import PACE_SECONDS, Look, Step, followed, velocity_at_end

DRIFT = 0.1  # body heights a second, by which a guess widens
MOST_DRIFT = 0.15  # body heights
# Each side of a track's box also covers the frames this long before and after. A box may well leave out the head.
HEAD_ECHO_SECONDS = 0.5
ECHO_SECONDS = (0.07, HEAD_ECHO_SECONDS, 0.07, 0.07)
SUDDEN_GROWTH = 0.15  # of a box's height; after less, the old head is still within the new one's region


class Guesses(NamedTuple):
    """Boxes in the frames of these numbers, and by how many pixels each may be off."""

    frames: np.ndarray
    xyxy: np.ndarray
    doubts: np.ndarray


def cover(looks: Sequence[Look], times: np.ndarray, threshold: float) -> Guesses:
    """Everywhere that someone may be, in order of frames.

    times: all frames', also of those not looked at.
    threshold: the search's.
    """
    parts = [_believed(look) for look in looks]
    for track, reach in followed(looks, times, threshold):
        parts += [_beyond(track[::-1], -reach, times), *_along(track, times), _beyond(track, reach, times)]
    frames, xyxy, doubts = (np.concatenate(column) for column in zip(*parts, strict=True))
    order = frames.argsort(kind="stable")
    return Guesses(frames[order], xyxy[order], doubts[order])


def _believed(look: Look) -> Guesses:
    xyxy = look.candidates.xyxy[look.believed]
    return Guesses(np.full(len(xyxy), look.frame), xyxy, np.zeros(len(xyxy)))


def _along(steps: list[Step], times: np.ndarray) -> Iterator[Guesses]:
    """From the first step to the last, straight across each gap."""
    step_times, corners = np.array([step.time for step in steps]), np.array([step.xyxy for step in steps])
    frames = _frames_between(times, step_times[0], step_times[-1])
    after = step_times.searchsorted(times[frames])
    unseen = np.minimum(step_times[after] - times[frames], np.abs(times[frames] - step_times[after - 1]))
    xyxy = np.column_stack([np.interp(times[frames], step_times, column) for column in corners.T])
    yield Guesses(frames, _with_echoes(xyxy, times[frames]), _doubts(xyxy, unseen))
    yield _shorter_selves(frames, xyxy, times[frames])


def _shorter_selves(frames: np.ndarray, xyxy: np.ndarray, times: np.ndarray) -> Guesses:
    """A box that suddenly grows may have taken in someone behind, as a child's does. Its own head is still lower."""
    lowest_tops = np.array([xyxy[around, 1].max() for around in _spans(times, HEAD_ECHO_SECONDS)])
    growth = (lowest_tops - xyxy[:, 1]) / np.maximum(boxes.heights(xyxy), 1)
    shorter, has_grown = xyxy.copy(), (growth > SUDDEN_GROWTH) & (growth < 1)
    shorter[:, 1] = lowest_tops
    return Guesses(frames[has_grown], shorter[has_grown], np.zeros(has_grown.sum()))


def _beyond(steps: list[Step], reach: float, times: np.ndarray) -> Guesses:
    """Straight on from the last step."""
    end = steps[-1]
    frames = _frames_between(times, *sorted((end.time, end.time + reach)))
    elapsed = times[frames] - end.time
    xyxy = end.xyxy + elapsed[:, None] * velocity_at_end(steps)
    return Guesses(frames, xyxy, _doubts(xyxy, np.abs(elapsed)))


def _with_echoes(xyxy: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Each box, grown to hold those of the frames around it, once they are moved along the person's course."""
    centres = boxes.centres(xyxy)
    course = np.tile([centres[around].mean(axis=0) for around in _spans(times, PACE_SECONDS / 2)], 2)
    outward = ((xyxy - course) * boxes.OUTWARD).T
    grown = [
        [side[around].max() for around in _spans(times, seconds)]
        for side, seconds in zip(outward, ECHO_SECONDS, strict=True)
    ]
    return np.asarray(course + np.transpose(grown) * boxes.OUTWARD)


def _spans(times: np.ndarray, seconds: float) -> Iterator[slice]:
    """For each of the times, those within so many seconds."""
    return map(
        slice, times.searchsorted(times - seconds).tolist(), times.searchsorted(times + seconds, "right").tolist()
    )


def _frames_between(times: np.ndarray, first: float, last: float) -> np.ndarray:
    return np.arange(times.searchsorted(first), times.searchsorted(last, "right"))


def _doubts(xyxy: np.ndarray, seconds_unseen: np.ndarray) -> np.ndarray:
    return np.asarray(np.minimum(DRIFT * seconds_unseen, MOST_DRIFT) * boxes.heights(xyxy))

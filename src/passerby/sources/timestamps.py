"""From a source's timestamps, which may stick, shuffle, restart or leap, to steps that only go forward."""

from collections import deque
from statistics import median_low

STEPS_REMEMBERED = 9
MOST_SHUFFLED_FRAMES = 4  # a timestamp that is further behind than this belongs to a clock that has started again
SHORTEST_STEP = 1e-5


class Pace:
    """The usual seconds between frames: what the source declares, until its frames show otherwise."""

    def __init__(self, declared: float) -> None:
        self.period = declared
        self._steps = deque([declared], maxlen=STEPS_REMEMBERED)

    def add(self, step: float) -> None:
        self._steps.append(step)
        self.period = median_low(self._steps)


class Timestamps:
    def __init__(self, period: float) -> None:
        self.pace = Pace(period)
        self._previous: float | None = None  # the last frame's timestamp
        self._reached: float | None = None  # what that should have been

    def step(self, stamp: float | None, longest: float) -> float:
        """The seconds from the previous frame to this one. A step beyond `longest` is taken for a leap of the clock."""
        period, previous, self._previous = self.pace.period, self._previous, stamp
        if self._reached is None:
            self._reached = stamp
            return period
        if stamp is None or stamp == previous:
            self._reached += period
            return period
        step = stamp - self._reached
        if -MOST_SHUFFLED_FRAMES * period < step < SHORTEST_STEP:  # half steps let the timestamps catch up
            self._reached += period / 2
            return period / 2
        self._reached = stamp
        if not 0 < step <= longest:
            return period
        self.pace.add(step)
        return step

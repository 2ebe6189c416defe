"""The time of a live source's frames: their timestamps, held to the time that really passes.

Timestamps space frames evenly, also when the network delivers them in bursts, but their rate may be wrong and they may
pause or leap. Arrival times are always true, but uneven. So timestamps give each step, and arrival corrects the sum.
"""

import time
from typing import NamedTuple

from passerby.sources.timestamps import Pace, Timestamps

TOLERANCE = 0.25  # seconds that a frame's time may be from its arrival, unless it was held up on the way
SEGMENTED_TOLERANCE = 30.0  # segments are fetched whenever their playlist is next read
LONGEST_UNEXPLAINED_STEP = 2.0  # seconds by which a timestamp may outrun the wait for its frame
REAL_WAIT = 0.01  # a frame that takes less had already arrived
STEADY_FRAMES = 5  # so many in a row that had to be waited for show that none is queued behind them
OPENING_SECONDS = 3.0  # what a server sends at once on connecting was filmed earlier
BACKLOG_LEAK = 1.05
SHORTEST_STEP = 0.001
MOST_CLOCK_SLIP = 0.1  # more between the computer's two clocks means that it was set, or slept


class Arrival(NamedTuple):
    """at: by `time.monotonic`. wait: how long the network kept us waiting for this frame."""

    at: float
    wait: float


class LiveClock:
    """One for all the connections to a source.

    backlog: the seconds by which the latest frame may have been held up, as in a burst; 0 while frames come steadily.
    """

    def __init__(self) -> None:
        self.time, self.backlog = 0.0, 0.0
        self._began: float | None = None
        self._opening_ends = 0.0
        self._wall_ahead = time.time() - time.monotonic()

    def connect(self, period: float, *, segmented: bool) -> None:
        self.pace, self._timestamps, self._segmented = Pace(period), Timestamps(period), segmented
        self.backlog, self._was_steady = 0.0, False
        self._waits_in_a_row, self._just_connected = 0, True

    @property
    def origin(self) -> float:
        """The POSIX time at second 0."""
        if abs((ahead := time.time() - time.monotonic()) - self._wall_ahead) > MOST_CLOCK_SLIP:
            self._wall_ahead = ahead
        return (self._began or 0.0) + self._wall_ahead

    def advance(self, stamp: float | None, arrival: Arrival) -> None:
        """Move `time` on to the next frame."""
        longest = arrival.wait + self.backlog + max(LONGEST_UNEXPLAINED_STEP, 2 * self.pace.period)
        step, before = self._timestamps.step(stamp, longest), self.time
        if self._began is None:
            self._began, self._opening_ends = arrival.at, arrival.at + OPENING_SECONDS
        elif self._just_connected:
            self.time = max(before + step, arrival.at - self._began)
        else:
            self.time = before + max(self._corrected(step, arrival, arrival.at - self._began), SHORTEST_STEP)
            self.pace.add(self.time - before)
            if arrival.at < self._opening_ends and not self._was_steady:
                self._began = min(self._began, arrival.at - self.time)
        self._just_connected = False

    def _corrected(self, step: float, arrival: Arrival, elapsed: float) -> float:
        late = arrival.wait - step
        waited = min(step / 2, REAL_WAIT) < arrival.wait and late < TOLERANCE and not self._segmented
        self._waits_in_a_row = self._waits_in_a_row + 1 if waited else 0
        behind = elapsed - (self.time + step)
        if self._waits_in_a_row >= STEADY_FRAMES:
            self.backlog, self._was_steady = 0.0, True
            if behind < -TOLERANCE:
                return max(step + behind + TOLERANCE, min(step, arrival.wait) / 2)
        else:  # frames that come early add to the backlog, and so does a silence, which a burst may follow
            self.backlog = max(self.backlog + step - BACKLOG_LEAK * arrival.wait, late, 0.0)
        return step + max(0.0, behind - self.backlog - (SEGMENTED_TOLERANCE if self._segmented else TOLERANCE))

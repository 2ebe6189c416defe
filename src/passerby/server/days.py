"""The days and hours of the users' clock. Moments are POSIX milliseconds."""

import time
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo

from passerby.sources.wall_clock import WallClock

HOUR = 3_600_000


def now() -> int:
    return round(1000 * time.time())


@dataclass(frozen=True)
class Calendar:
    """zone: None stands for this computer's."""

    zone: tzinfo | None = None

    def at(self, moment: int) -> datetime:
        return WallClock(0, self.zone).at(moment / 1000)

    def today(self) -> date:
        return self.at(now()).date()

    def midnight(self, day: date, days_later: int = 0) -> int:
        day += timedelta(days_later)
        return round(1000 * datetime(day.year, day.month, day.day, tzinfo=self.zone).timestamp())

    def hour_edges(self, day: date) -> list[int]:
        """When daylight saving changes, a day has 23 or 25 hours."""
        end = self.midnight(day, 1)
        return [*range(self.midnight(day), end, HOUR), end]

"""The day, week or month that a chart, heat map or download covers."""

from dataclasses import dataclass
from datetime import date, timedelta

from passerby.errors import InputError
from passerby.server.days import Calendar
from passerby.sources.wall_clock import EARLIEST_YEAR, LATEST_YEAR

MOST_DAYS = 366


@dataclass(frozen=True)
class Period:
    """So many days, up to and including the last. One day is divided into hours."""

    calendar: Calendar
    last: date
    days: int

    @classmethod
    def parse(cls, calendar: Calendar, last: str | None, days: str | None) -> "Period":
        try:
            period = cls(calendar, date.fromisoformat(last) if last else calendar.today(), int(days or 1))
            if EARLIEST_YEAR < period.last.year < LATEST_YEAR and 1 <= period.days <= MOST_DAYS:
                return period
        except ValueError:
            pass
        raise InputError(f"`day` must be a date such as 2026-03-29, and `days` a number from 1 to {MOST_DAYS}")

    @property
    def first(self) -> date:
        return self.last - timedelta(self.days - 1)

    @property
    def has_today(self) -> bool:
        return self.first <= self.calendar.today() <= self.last

    @property
    def title(self) -> str:
        if self.days > 1:
            return f"{self.first.day} {self.first:%b} to {self.last.day} {self.last:%b %Y}"
        return "Today" if self.has_today else f"{self.last:%a} {self.last.day} {self.last:%b %Y}"

    def edges(self, *, hourly: bool = False) -> list[int]:
        days = [self.first + timedelta(number) for number in range(self.days)]
        if hourly or self.days == 1:
            return sorted({edge for day in days for edge in self.calendar.hour_edges(day)})
        return [*map(self.calendar.midnight, days), self.calendar.midnight(self.last, 1)]

    def shifted(self, periods: int) -> date:
        """The last day of an earlier or later period, which is never after today."""
        return min(self.last + timedelta(periods * self.days), self.calendar.today())

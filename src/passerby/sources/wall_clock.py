"""The time of day at each second of a source, and the clock's own hours and days."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from passerby.errors import InputError

EARLIEST_YEAR, LATEST_YEAR = 1971, 2999  # a camera whose clock was never set claims 1904 or 1970
FIRST_MONDAY = 4 * 86_400_000  # milliseconds after the epoch; intervals count from there, so that weeks start on Monday


@dataclass(frozen=True)
class WallClock:
    """origin: the POSIX time at the source's second 0.
    zone: None stands for this computer's.
    """

    origin: float
    zone: tzinfo | None = None

    def at(self, seconds: float) -> datetime:
        """Its offset is a fixed one, because Python subtracts times of one named zone as if there were no DST."""
        moment = datetime.fromtimestamp(round(self.origin + seconds, 3), UTC).astimezone(self.zone)
        return moment.astimezone(timezone(moment.utcoffset() or timedelta()))

    def interval_around(self, now: int, step: int) -> tuple[int, int]:
        """The start and end of the clock's interval of length `step` that holds `now`. All are POSIX milliseconds.

        A day in which daylight saving changes has 23 or 25 hours, and an hour that is repeated is two intervals.
        """
        start = now - (now + self._offset(now) - FIRST_MONDAY) % step
        return self._aligned(start, now, step), self._aligned(start + step, now, step)

    def _aligned(self, edge: int, now: int, step: int) -> int:
        """An edge that was reckoned with the offset of `now`, corrected for a change of offset between the two."""
        change = self._offset(edge) - self._offset(now)
        moved = edge - change
        if change % step == 0 or (moved > now) != (edge > now):
            return edge
        was_skipped = self._offset(moved) != self._offset(edge)
        return max(edge, moved) if was_skipped else moved

    def _offset(self, milliseconds: int) -> int:
        return (self.at(milliseconds / 1000 - self.origin).utcoffset() or timedelta()) // timedelta(milliseconds=1)


def starting_at(start: datetime | str, zone: tzinfo | None) -> WallClock:
    """A start without an offset is in `zone`. One with an offset keeps it, unless that is just this computer's."""
    try:
        moment = datetime.fromisoformat(start.strip()) if isinstance(start, str) else start
    except ValueError:
        raise InputError(f"the start must be a date and time such as 2026-03-29T08:30, not {start!r}") from None
    if not EARLIEST_YEAR <= moment.year <= LATEST_YEAR:
        raise InputError(f"the start must lie in the years {EARLIEST_YEAR} to {LATEST_YEAR}")
    if moment.tzinfo is None:
        clock = WallClock(moment.replace(tzinfo=zone).timestamp(), zone)
        if abs((clock.at(0).replace(tzinfo=None) - moment).total_seconds()) > 1:
            raise InputError(f"there was no {moment}, as the clocks went forward; give the start with its offset")
        return clock
    is_local = moment.tzinfo.utcoffset(None) == moment.astimezone().utcoffset()  # a named zone has no one offset
    return WallClock(moment.timestamp(), zone or (None if is_local else moment.tzinfo))


def zone_named(name: str | tzinfo | None) -> tzinfo | None:
    if not isinstance(name, str):
        return name
    from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"{name!r} is no time zone; name one such as Europe/Berlin") from None


def iso_text(moment: datetime | None) -> str:
    return moment.isoformat(timespec="milliseconds") if moment else ""

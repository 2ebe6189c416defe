from datetime import datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

from hypothesis import given
from hypothesis import strategies as st

from passerby import Detections, Observation
from passerby.counting.counter import Event
from passerby.sources.frame import Frame
from passerby.sources.wall_clock import WallClock, starting_at
from passerby.watching.intervals import Intervals

BERLIN = ZoneInfo("Europe/Berlin")


def tally(length, moments, period, clock=None, until=None):
    """Someone goes in at each frame. `moments` are each frame's time, and the seconds unseen before it."""
    intervals, ended = Intervals(length), []
    for number, (time, unseen) in enumerate(moments):
        frame = Frame("a", number, time, 9, 9, None, period=period, clock=clock)
        if number == 0:
            intervals.begin(frame)
        ended += intervals.add(Observation(frame, Detections(), Detections(), (Event(time, "in", 0, 1),), (), unseen))
    return ended + intervals.finish([], until)


def test_days_have_23_and_25_hours_when_the_clocks_change():
    for start, hours in (("2026-03-28T12:00", 23), ("2026-10-24T12:00", 25)):
        days = tally(86400, [(3600 * hour, 0) for hour in range(42)], 3600, starting_at(start, BERLIN))
        assert [(day.seen / 3_600_000, day.counts[0, "in"]) for day in days] == [
            (12, 12),
            (hours, hours),
            (30 - hours,) * 2,
        ]


def test_a_camera_that_is_down_gives_rows_that_saw_nothing():
    moments = [(time, 20 * (time == 35)) for time in [*range(15), *range(35, 40)]]
    assert [row.seen for row in tally(10, moments, 1)] == [10_000, 5000, 0, 5000]
    assert [row.seen for row in tally(10, [(0, 0)], 1, WallClock(1000), until=1025)] == [1000, 0, 0]


def test_a_break_of_years_is_one_row():
    years = datetime(2026, 1, 1, tzinfo=BERLIN).timestamp()
    assert [row.seen for row in tally(60, [(0, 0), (years, years - 1)], 1)] == [1000, 0, 1000]


@given(
    st.sampled_from([60, 777, 3600, 7200, 21600, 86400]),
    st.sampled_from(["2026-03-28T22:10:07", "2026-10-24T22:10:07"]),
    st.lists(st.tuples(st.integers(1, 4000), st.integers(0, 4000)), min_size=1, max_size=12),
)
def test_intervals_join_up_and_account_for_everything(length, start, steps):
    moments = [(0, 0)]
    for watched, unseen in steps:
        moments.append((moments[-1][0] + watched + unseen, unseen))
    rows = tally(length, moments, 0, starting_at(start, BERLIN))
    assert all(first.end == second.start for first, second in pairwise(rows))
    assert all(0 <= row.seen <= row.end - row.start for row in rows)
    assert sum(row.seen for row in rows) == 1000 * sum(watched for watched, _ in steps)
    assert sum(row.counts[0, "in"] for row in rows) == len(moments)

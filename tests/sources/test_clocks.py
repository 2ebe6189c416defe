"""The clocks by themselves, on made-up timestamps and arrivals."""

from datetime import UTC, datetime
from itertools import accumulate, pairwise
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passerby import InputError
from passerby.sources.live_clock import Arrival, LiveClock
from passerby.sources.timestamps import Timestamps
from passerby.sources.wall_clock import WallClock, starting_at

HOUR, DAY = 3_600_000, 86_400_000
EVEN = np.arange(300) / 10


@given(st.lists(st.none() | st.floats(-1e6, 1e6) | st.sampled_from([0, 0.1, 0.2])))
def test_steps_only_go_forward(stamps):
    timestamps = Timestamps(0.1)
    assert all(0 < timestamps.step(stamp, longest=60) <= 60 for stamp in stamps)


@pytest.mark.parametrize(
    "stamps",
    [[0, 3, 1, 2, 4, 5, 6, 7, 8, 9], [5] * 10, [0, 1, None, None, 4, 5, None, 7, 8, 9], [0, 0, 2, 2, 4, 4, 6, 6, 8, 9]],
    ids=["shuffled", "stuck", "missing", "coarse"],
)
def test_ten_frames_take_nine_periods(stamps):
    timestamps = Timestamps(1)
    assert sum([timestamps.step(stamp, longest=60) for stamp in stamps][1:]) == pytest.approx(9)


def live(stamps, arrivals, period=0.1, segmented=False):
    """Each frame's time, and how long after its arrival it may be dropped."""
    clock, results = LiveClock(), []
    clock.connect(period, segmented=segmented)
    for stamp, (before, at) in zip(stamps, pairwise([arrivals[0], *arrivals]), strict=True):
        clock.advance(stamp, Arrival(1000 + at, at - before))
        results.append((clock.time, clock.backlog))
    return np.transpose(results)


@pytest.mark.parametrize("leap", [-40, -3600, 40, 3600])
def test_a_leap_of_the_timestamps_changes_nothing(leap):
    jitter = np.random.default_rng(0).uniform(0, 0.03, 300)
    assert live(EVEN + leap * (EVEN > 10), EVEN + jitter)[0] == pytest.approx(EVEN)


@pytest.mark.parametrize("speed", [0.2, 0.9, 1.1, 5])
def test_timestamps_of_the_wrong_rate_are_held_to_arrival(speed):
    times, _ = live(speed * EVEN, EVEN, period=speed / 10)
    assert times[-1] - times[100] == pytest.approx(19.9, abs=0.01)
    assert np.diff(times[100:]) == pytest.approx(0.1)


@pytest.mark.parametrize("timestamps_run_on", [True, False])
def test_a_silence_is_time_that_passed(timestamps_run_on):
    arrivals = EVEN + 8 * (EVEN > 10)
    times, backlogs = live(arrivals if timestamps_run_on else EVEN, arrivals)
    assert times[110:] == pytest.approx(arrivals[110:], abs=0.26)
    assert backlogs[-1] == 0


def test_frames_that_were_held_up_keep_their_times():
    assert live(EVEN, np.where((EVEN > 10) & (EVEN < 14), 14, EVEN))[0] == pytest.approx(EVEN)


@pytest.mark.parametrize("segmented", [True, False])
def test_bursts_are_evenly_timed_and_none_is_dropped_by_a_consumer_that_keeps_up(segmented):
    arrivals = np.maximum(np.floor(EVEN / 2), 2) * 2  # three segments at first, and then one every two seconds
    times, backlogs = live(EVEN, arrivals, segmented=segmented)
    assert times == pytest.approx(EVEN)
    taken = list(accumulate(arrivals, lambda free, arrival: max(free + 0.09, arrival)))
    assert (taken[:-1] <= (arrivals + backlogs)[1:]).all()


@pytest.mark.parametrize(
    ("zone", "moment", "length", "start", "end"),
    [
        ("Europe/Berlin", "2026-03-29T01:00+01:00", DAY, "2026-03-29T00:00+01:00", "2026-03-30T00:00+02:00"),
        ("Europe/Berlin", "2026-03-29T23:30+02:00", DAY, "2026-03-29T00:00+01:00", "2026-03-30T00:00+02:00"),
        ("Europe/Berlin", "2026-10-25T00:30+02:00", DAY, "2026-10-25T00:00+02:00", "2026-10-26T00:00+01:00"),
        ("Europe/Berlin", "2026-10-25T23:30+01:00", DAY, "2026-10-25T00:00+02:00", "2026-10-26T00:00+01:00"),
        ("Europe/Berlin", "2026-10-25T02:30+02:00", HOUR, "2026-10-25T02:00+02:00", "2026-10-25T02:00+01:00"),
        ("Europe/Berlin", "2026-10-25T02:30+01:00", HOUR, "2026-10-25T02:00+01:00", "2026-10-25T03:00+01:00"),
        ("Europe/Berlin", "2026-03-29T01:30+01:00", 2 * HOUR, "2026-03-29T00:00+01:00", "2026-03-29T03:00+02:00"),
        ("Europe/Berlin", "2026-03-29T03:30+02:00", 2 * HOUR, "2026-03-29T03:00+02:00", "2026-03-29T04:00+02:00"),
        ("Asia/Kathmandu", "2026-01-01T10:10+05:45", HOUR, "2026-01-01T10:00+05:45", "2026-01-01T11:00+05:45"),
        ("America/Santiago", "2026-09-05T12:00-04:00", DAY, "2026-09-05T00:00-04:00", "2026-09-06T01:00-03:00"),
        ("UTC", "2026-01-01T10:10Z", 7 * DAY, "2025-12-29T00:00Z", "2026-01-05T00:00Z"),
    ],
)
def test_intervals_fall_on_the_clock(zone, moment, length, start, end):
    now, *expected = (round(1000 * datetime.fromisoformat(text).timestamp()) for text in (moment, start, end))
    assert list(WallClock(0, ZoneInfo(zone)).interval_around(now, length)) == expected


@pytest.mark.usefixtures("berlin")
@pytest.mark.parametrize(
    ("start", "an_hour_later"),
    [
        ("2026-03-29T01:30", "2026-03-29T03:30:00+02:00"),
        ("2026-03-29T01:30+01:00", "2026-03-29T03:30:00+02:00"),
        ("2026-03-29T01:30-05:00", "2026-03-29T02:30:00-05:00"),
        (datetime(2026, 3, 29, 0, 30, tzinfo=UTC), "2026-03-29T01:30:00+00:00"),
        (datetime(2026, 11, 1, 1, 30, tzinfo=ZoneInfo("America/New_York")), "2026-11-01T01:30:00-05:00"),
    ],
)
def test_a_start_keeps_its_zone(start, an_hour_later):
    clock = starting_at(start, None)
    assert clock.at(3600).isoformat() == an_hour_later
    assert (clock.at(3600) - clock.at(0)).total_seconds() == 3600


@pytest.mark.usefixtures("berlin")
def test_a_start_that_the_clocks_skipped_is_refused():
    with pytest.raises(InputError, match="clocks went forward"):
        starting_at("2026-03-29T02:30", None)

import csv
import io
import os
import shutil
import time
from datetime import date, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from server.serving import filmed, query

from passerby import Detections, InputError, Observation
from passerby.server.chart import chart_of
from passerby.server.config import CameraConfig, SnapshotsConfig
from passerby.server.days import HOUR, Calendar
from passerby.server.downloads import counts_csv, events_csv
from passerby.server.history import History
from passerby.server.periods import Period
from passerby.server.records import Record, Watched
from passerby.server.snapshots import Snapshots
from passerby.server.store import Store

BERLIN = Calendar(ZoneInfo("Europe/Berlin"))
SAMPLE = Path(__file__).parents[1] / "stored" / "cameras-version-1.sqlite"


def moment(text):
    return round(1000 * datetime.fromisoformat(text).timestamp())


def history_of(path, rows, camera="door"):
    store = Store(path)
    store.put(rows)
    store.close()
    return History(path, camera)


def rows_of(text):
    return list(csv.DictReader(io.StringIO("".join(text).removeprefix("\ufeff"))))


def test_a_version_1_file_opens_whole_and_takes_more(tmp_path):
    path = Path(shutil.copy(SAMPLE, tmp_path))
    history = history_of(path, [Record(1, "door", moment("2026-03-29T09:00+02:00"), "in", "gate")])
    day = Period(BERLIN, date(2026, 3, 29), 1)
    (bucket,) = history.buckets([day.edges()[0], day.edges()[-1]])
    assert bucket.counts == {("gate", "in"): 3, ("gate", "out"): 1, ("mat", "visit"): 3, ("", "sighting"): 1}
    start = moment("2026-03-29T08:30+02:00")
    assert bucket.watched == {place: [(start, start + 4000)] for place in ("", "gate", "mat")}
    assert [(seen.people, round(seen.seconds)) for seen in history.sightings(start + HOUR, 9)] == [(3, 4)]
    assert 9 < history.heat(day.first, day.last).seconds.sum() < 12  # three people, for nearly four seconds


@pytest.mark.parametrize(
    ("change", "reason"), [("user_version = 2", "version 2.*upgrade"), ("application_id = 7", "another program's")]
)
def test_a_newer_or_foreign_database_is_refused_untouched(tmp_path, change, reason):
    path = Path(shutil.copy(SAMPLE, tmp_path))
    query(path, f"PRAGMA {change}")
    before = path.read_bytes()
    with pytest.raises(InputError, match=reason):
        Store(path)
    assert path.read_bytes() == before


def test_a_file_that_is_no_database_or_is_in_use_is_refused(tmp_path):
    (tmp_path / "notes").write_text("Dear diary, " * 20)
    with pytest.raises(InputError, match="not a database"):
        Store(tmp_path / "notes")
    store = Store(tmp_path / "a.sqlite")
    with pytest.raises(InputError, match="another passerby"):
        Store(tmp_path / "a.sqlite")
    store.close()


def test_a_row_that_grows_is_counted_once_and_a_deleted_one_not_at_all(tmp_path):
    visit = Record(1, "door", 1000, "visit", "mat", 0.0)
    history_of(tmp_path / "a.sqlite", [visit, visit._replace(id=2)])
    history = history_of(tmp_path / "a.sqlite", [visit._replace(seconds=5.0)])
    assert history.buckets([0, HOUR])[0].counts == {("mat", "visit"): 2}
    query(history.path, "DELETE FROM events WHERE seconds = 0")
    assert history.buckets([0, HOUR])[0].counts == {("mat", "visit"): 1}


@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [("Europe/Berlin", "2025-03-30", 23), ("Europe/Berlin", "2025-10-26", 25), ("Asia/Kathmandu", "2025-06-01", 24)],
)
def test_hours_are_the_local_clocks(tmp_path, zone, day, hours):
    calendar = Calendar(ZoneInfo(zone))
    midnight = round(1000 * datetime.fromisoformat(day).replace(tzinfo=calendar.zone).timestamp())
    each_minute = [Record(n + 61, "door", midnight + 60_000 * n, "in", "gate") for n in range(-60, 26 * 60)]
    buckets = history_of(tmp_path / "a.sqlite", each_minute).buckets(Period.parse(calendar, day, "1").edges())
    assert [bucket.counts["gate", "in"] for bucket in buckets] == [60] * hours


def test_time_unseen_differs_from_zero_also_before_a_line_was_drawn(tmp_path):
    start = moment("2025-06-01T00:00+02:00")
    rows = [
        Watched("=door", "", start, start + 4 * HOUR),
        Watched("=door", "@gate", start + HOUR, start + 2 * HOUR + HOUR // 4),
        Watched("=door", "@gate", start + 2 * HOUR, start + 2 * HOUR + HOUR // 2),  # the clock was set back
        Record(1, "=door", start + 2 * HOUR, "in", "@gate"),
    ]
    history, day = history_of(tmp_path / "a.sqlite", rows, "=door"), Period(BERLIN, date(2025, 6, 1), 1)
    columns = chart_of("@gate", ("in",), history.buckets(day.edges()), BERLIN).columns[:3]
    assert [(column.counts, column.gaps) for column in columns] == [
        (None, [(0, 1)]),
        ({"in": 0}, []),
        ({"in": 1}, [(0.5, 0.5)]),
    ]
    hours = rows_of(counts_csv(history, day, CameraConfig(source="0")))
    inwards = [(row["count"], row["seen_seconds"]) for row in hours if (row["place"], row["event"]) == ("'@gate", "in")]
    assert inwards[:4] == [("", "0.0"), ("0", "3600.0"), ("1", "1800.0"), ("", "0.0")]
    (event,) = rows_of(events_csv(history, day))
    assert (event["time"], event["camera"], event["place"]) == ("2025-06-01T02:00:00.000+02:00", "'=door", "'@gate")


def test_a_download_in_batches_has_each_event_once(tmp_path):
    rows = [Record(number, "door", 1000 + number // 7000, "in", "gate") for number in range(12_000)]
    batches = history_of(tmp_path / "a.sqlite", rows).records(0, HOUR)
    assert [row for batch in batches for row in batch] == rows


def test_snapshots_are_held_to_their_age_and_size_and_other_files_are_left(tmp_path):
    for name in ("1.jpg", "holiday.jpg"):
        (tmp_path / name).write_bytes(b"old")
        os.utime(tmp_path / name, (0, time.time() - 2 * 86_400))
    Snapshots(tmp_path, SnapshotsConfig(days=1)).close()
    assert [path.name for path in tmp_path.iterdir()] == ["holiday.jpg"]
    (frame,) = filmed([np.random.default_rng(0).integers(0, 255, (120, 160, 3), np.uint8)], 0)
    snapshots = Snapshots(tmp_path, SnapshotsConfig(megabytes=0.05))
    for sighting in (*range(10, 20), 19):
        snapshots.take(sighting, Observation(frame, Detections(), Detections()))
    snapshots.close()
    fitting = 50_000 // snapshots.path(19).stat().st_size
    assert sorted(int(path.stem) for path in tmp_path.glob("1*")) == list(range(20 - fitting, 20))

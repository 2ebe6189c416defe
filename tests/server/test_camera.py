"""Cameras that are handed their frames, and so need no real time."""

import itertools
import threading
import time
from contextlib import contextmanager
from datetime import datetime

import numpy as np
import pytest
from server.serving import DOOR, DOOR_TOTALS, detector, filmed, query, stored_totals, write_config
from support import grey_frames, wait_until, walking_frames, write_video

from passerby import frames
from passerby.demo import Walker, street
from passerby.server.config import read_config
from passerby.server.editing import Edit
from passerby.server.feed import Feed, paced
from passerby.server.load import Turns
from passerby.server.service import Service

NOON = datetime.fromisoformat("2025-06-01T12:00+00:00").timestamp()


@contextmanager
def door(folder, clip, text=DOOR):
    path = write_config(folder, 'timezone = "UTC"\n' + text, clip)
    with Service(read_config(path), path, detector()) as service:
        yield service, service.cameras["door"]


def show(camera, pictures, origin=NOON, start=0.0):
    for frame in filmed(pictures, origin, start):
        camera.add(frame)


def test_an_outage_is_time_unseen_and_counting_goes_on(tmp_path, clip):
    with door(tmp_path, clip) as (_, camera):
        show(camera, walking_frames(10))
        show(camera, walking_frames(10), start=100)
    assert stored_totals(tmp_path) == {kind: 2 * count for kind, count in DOOR_TOTALS.items()}
    spans = query(tmp_path / "cameras.sqlite", "SELECT start, stop FROM watched WHERE place = 'gate'")
    assert (np.array(spans) / 1000 - NOON).tolist() == [[0, 4], [100, 104]]
    assert not list(tmp_path.rglob("*.jpg"))


def test_todays_counts_start_again_at_midnight_and_outlast_a_restart(tmp_path, clip):
    with door(tmp_path, clip) as (_, camera):
        show(camera, walking_frames(10))
        show(camera, walking_frames(10), start=86_400)
        assert camera.status().lines == {"gate": {"in": 2, "out": 1}}
    with door(tmp_path, clip) as (_, camera):
        show(camera, walking_frames(10), start=86_500)
        assert (camera.status().lines, camera.status().sightings) == ({"gate": {"in": 4, "out": 2}}, 2)
    assert query(tmp_path / "cameras.sqlite", "SELECT day FROM heat") == [("2025-06-01",), ("2025-06-02",)]


def test_an_edit_applies_at_once_and_whoever_stands_in_a_zone_makes_one_visit(tmp_path, clip):
    standing = [street([Walker(160, 200, 110)], (320, 240))[0]] * 10
    with door(tmp_path, clip) as (service, camera):
        show(camera, standing)
        service.edit(camera, Edit(kind="zones", name="hall", points=[[0, 0], [320, 0], [320, 240], [0, 240]]))
        show(camera, standing, start=1)
        assert camera.status().zones == {name: {"visits": 1, "occupancy": 1} for name in ("mat", "hall")}
        service.edit(camera, Edit(kind="zones", name="hall"))
        show(camera, standing * 3, start=2)
    rows = query(tmp_path / "cameras.sqlite", "SELECT place, seconds FROM events ORDER BY place")
    assert rows == [(place, pytest.approx(s, abs=0.25)) for place, s in (("", 5), ("hall", 1), ("mat", 5))]
    watched = query(tmp_path / "cameras.sqlite", "SELECT place, stop - start FROM watched")
    assert dict(watched) == {"": 5000, "gate": 5000, "mat": 5000, "hall": 1000}


def test_an_ignored_area_hides_people_and_a_place_outside_the_frame_is_named(tmp_path, clip):
    text = DOOR + "lines.far = [[900, 0], [900, 9]]\nignore.all = [[0, 0], [320, 0], [320, 240], [0, 240]]"
    with door(tmp_path, clip, text) as (_, camera):
        show(camera, walking_frames(10)[:8])
        assert (camera.status().state, camera.status().person) == ("live", False)
        assert "lines.far" in camera.status().warning
    assert stored_totals(tmp_path) == {}


def test_a_file_is_dropped_from_evenly_when_its_reader_is_slow_and_says_so(tmp_path, clip, monkeypatch, caplog):
    class Clock:
        now = 0.0

        def wait(self, seconds):
            self.now += max(0, seconds)

    clock, shown, dropped = Clock(), [], 0
    with monkeypatch.context() as patch, door(tmp_path, clip) as (_, camera):
        patch.setattr(time, "monotonic", lambda: clock.now)
        for frame in paced(frames(write_video(tmp_path / "grey.mp4", grey_frames(60))), clock):
            camera.add(frame, frame.dropped - dropped)
            shown.append(frame.index)
            clock.now, dropped = clock.now + 0.301, frame.dropped
        camera.tick(save=False)
        assert set(np.diff(shown[2:-1])) == {3}
        assert (camera.status().overloaded, camera.status().dropped) == (True, 60 - len(shown))
    assert "door: dropping frames" in caplog.text


def test_a_broadcast_that_has_become_a_recording_is_not_counted_again(tmp_path, clip, monkeypatch):
    stop, openings = threading.Event(), [filmed(walking_frames(10), NOON), frames(clip), frames(clip)]

    def next_opening(feed):
        if len(openings) == 1:
            stop.set()
        return openings.pop(0)

    monkeypatch.setattr(Feed, "_frames", next_opening)
    with door(tmp_path, clip) as (_, camera):
        Feed(camera, Turns(1), stop).run()
        assert (camera.status().state, camera.status().reason) == ("down", "the stream ended")
    assert stored_totals(tmp_path) == DOOR_TOTALS


def test_turns_are_taken_in_order_even_by_the_greedy():
    turns, order = Turns(1), []

    def work(name):
        for _ in range(20):
            with turns:
                order.append(name)
                others = 2 if len(order) < 58 else 0
                wait_until(lambda: len(turns._queue) >= others)  # noqa: B023

    threads = [threading.Thread(target=work, args=(name,)) for name in "abc"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert order == list(itertools.islice(itertools.cycle(order[:3]), 60))

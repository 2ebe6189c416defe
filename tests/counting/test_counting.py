import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import standing

from passerby import Counter, Detections, InputError, Line, Tracker, Zone

SIZE, MIDDLE = (640, 480), Line((320, 100), (320, 400))


def count(path, lines=(), zones=(), fps=10):
    tracker, counter, events = Tracker(), Counter(lines, zones), []
    for index, place in enumerate(path):
        events += counter.update(tracker.update(standing(*np.atleast_1d(place)), index / fps), index / fps, SIZE)
    return events + counter.finish(), counter.totals()


@pytest.mark.parametrize("fps", [7, 30])
def test_directions_and_swapped_ends(fps):
    there_and_back_and_there = 320 - 100 * np.cos(np.linspace(0, 3 * np.pi, 9 * fps))
    totals = count(there_and_back_and_there, [MIDDLE, Line(MIDDLE.end, MIDDLE.start)], fps=fps)[1]
    assert totals["lines"] == [{"in": 2, "out": 1}, {"in": 1, "out": 2}]


@pytest.mark.parametrize(
    "path",
    [
        320 + 7 * np.sin(np.arange(60)),
        [*range(250, 320, 5), *(320 + 7 * np.sin(np.arange(30))), *range(320, 250, -5)],
        [(x, 440) for x in range(250, 400, 5)],
    ],
    ids=["dithers", "dithers and goes back", "passes beyond the end"],
)
def test_no_count(path):
    assert count(path, [MIDDLE])[0] == []


@pytest.mark.parametrize(("pause", "expected"), [(0, [("in", 4.0)]), (15, [])], ids=["walking", "standing"])
def test_someone_who_vanishes_just_past_the_line_counts_only_if_they_were_walking(pause, expected):
    counter, path = Counter([MIDDLE]), [*range(230, 325, 5), *[324] * (1 + pause)]
    seen = [Detections(standing(x).xyxy, [0.9], [1]) for x in path] + [Detections()] * 100
    events = [event for index, people in enumerate(seen) for event in counter.update(people, index / 10, SIZE)]
    assert [(event.kind, event.time) for event in events] == expected


def test_the_margin_is_narrower_up_and_down_the_picture():
    lines = [Line((0, 300), (640, 300))]
    assert count([(300, 300 + 6 * np.sin(step)) for step in range(60)], lines)[0] == []
    assert count([(300, y) for y in range(280, 309)], lines)[1]["lines"] == [{"in": 0, "out": 1}]


def test_lines_near_the_frames_edge():
    assert count(range(80, -6, -5), [Line((10, 0), (10, 480))])[1]["lines"] == [{"in": 0, "out": 1}]
    assert count([(300, y) for y in range(420, 510, 5)], [Line((640, 470), (0, 470))])[1]["lines"] == [
        {"in": 1, "out": 0}
    ]


def test_a_zones_dwell_time():
    events, totals = count(range(100, 400, 5), zones=[Zone([(200, 0), (300, 0), (300, 480), (200, 480)])])
    # Leaving takes two more frames, to clear the margin.
    assert [(event.kind, event.time) for event in events] == [("enter", 2.0), ("exit", 4.2)]
    assert totals["zones"] == [
        {"occupancy": 0, "peak_occupancy": 1, "visits": 1, "mean_dwell": 2.2, "longest_dwell": 2.2}
    ]


@pytest.mark.parametrize("fps", [7, 30])
def test_legs_that_are_hidden_for_a_moment_cross_no_line(fps):
    tracker, counter = Tracker(), Counter([Line((0, 285), (640, 285))])
    for time in np.arange(0, 4, 1 / fps):
        x, bottom = 100 + 80 * time, 265 if 2 < time < 2.6 else 300
        people = tracker.update(Detections([[x - 20, 200, x + 20, bottom]], [0.9]), time)
        assert counter.update(people, time, SIZE) == []
        assert people.track_ids.tolist() == [1]


@pytest.mark.parametrize("fps", [7, 30])
def test_someone_who_crosses_behind_a_companion_is_counted(fps):
    tracker, counter = Tracker(), Counter([MIDDLE])
    for time in np.arange(0, 7, 1 / fps):
        x = 100 + 60 * time - 3 * time**2  # they slow down, so no straight prediction finds the hidden one
        people = [standing(x, 300)] + ([] if 1.5 < time < 6 else [standing(x + 15, 288)])
        counter.update(tracker.update(Detections.concatenate(people), time), time, SIZE)
    assert counter.totals()["lines"] == [{"in": 2, "out": 0}]


def test_someone_who_vanishes_just_past_the_line_as_the_clip_ends_is_counted():
    counter = Counter([MIDDLE])
    seen = [Detections(standing(x).xyxy, [0.9], [1]) for x in range(230, 326, 5)] + [Detections()] * 5
    assert not any(counter.update(people, index / 10, SIZE) for index, people in enumerate(seen))
    assert [(event.kind, event.time) for event in counter.finish()] == [("in", 2.4)]
    assert counter.finish() == []


def test_a_step_across_a_zone_between_two_frames_is_a_visit():
    counter = Counter(zones=[Zone([(310, 0), (320, 0), (320, 480), (310, 480)])])
    seen = [Detections(standing(x).xyxy, [0.9], [1]) for x in (250, 295, 345, 390)]
    events = [event for index, people in enumerate(seen) for event in counter.update(people, index / 2, SIZE)]
    # A fifth of a step that takes half a second.
    assert [(event.kind, event.dwell) for event in events] == [("enter", None), ("exit", pytest.approx(0.1))]
    assert counter.totals()["zones"][0]["peak_occupancy"] == 1


@given(st.lists(st.tuples(st.floats(0.01, 3), st.dictionaries(st.integers(1, 3), st.integers(200, 440))), max_size=30))
def test_events_come_in_order_of_time_and_every_visit_ends(steps):
    counter, time, events = Counter([MIDDLE], [Zone([(280, 0), (360, 0), (360, 480), (280, 480)])]), 0, []
    for seconds, places in steps:
        time += seconds
        people = Detections.concatenate(map(standing, places.values()))
        events += counter.update(Detections(people.xyxy, people.scores, list(places)), time, SIZE)
    events += counter.finish()
    assert events == sorted(events, key=lambda event: event.time)
    dwells = [event.dwell for event in events if event.kind == "exit"]
    assert len(dwells) == sum(event.kind == "enter" for event in events)
    assert min(dwells, default=0) >= 0


POINTS = st.tuples(st.integers(-50, 150), st.integers(-50, 150))


@given(st.lists(POINTS, min_size=3, max_size=6), POINTS, POINTS)
def test_the_share_of_a_path_inside_a_zone(corners, start, end):
    start = start[0] + 0.37, start[1] + 0.21  # off the edges, where inside is a matter of rounding
    samples = np.linspace(start, end, 2001)
    x, y = samples.T
    inside = np.zeros(len(samples), bool)
    for (x1, y1), (x2, y2) in zip(corners, corners[1:] + corners[:1], strict=True):
        if y1 != y2:
            inside ^= ((y1 > y) != (y2 > y)) & (x < x1 + (x2 - x1) * (y - y1) / (y2 - y1))
    assert Zone(corners).share_inside(start, end) == pytest.approx(inside.mean(), abs=0.01)


def test_two_places_cannot_share_a_name():
    with pytest.raises(InputError, match="line_2"):
        Counter([Line((0, 0), (1, 1), "line_2"), MIDDLE])

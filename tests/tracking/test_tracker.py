import numpy as np
import pytest
from support import standing

from passerby import Detections, Tracker
from passerby.tracking.cues import Cues


def test_a_doubtful_box_brings_a_hidden_person_back():
    tracker = Tracker()
    seen = [standing(100 + 8 * step, score=0.9 if step < 10 else 0.2) for step in range(15)]
    seen[10:14] = [Detections()] * 4
    assert [tracker.update(people, step / 10) for step, people in enumerate(seen)][-1].track_ids.tolist() == [1]


@pytest.mark.parametrize("fps", [7, 30])
def test_ids_last_through_passing_hiding_and_doubt(fps):
    tracker, ids = Tracker(), {300: set(), 310: set()}
    for time in np.arange(0, 4, 1 / fps):
        hidden, score = 1.7 < time < 2.4, 0.2 if 3 < time < 3.5 else 0.9
        people = [standing(100 + 110 * time, 300, score)] + ([] if hidden else [standing(540 - 110 * time, 310)])
        tracked = tracker.update(Detections.concatenate(people), time)
        assert len(tracked) == len(people)
        for person in tracked:
            ids[person.xyxy[3]].add(person.track_id)
    assert ids == {300: {1}, 310: {2}}


def test_a_flicker_or_a_doubtful_box_gets_no_id():
    tracker = Tracker()
    seen = [Detections(), standing(100), Detections(), *[standing(400, score=0.3)] * 5]
    assert not any(len(tracker.update(people, index / 10)) for index, people in enumerate(seen))


def test_someone_out_of_sight_is_expected_to_walk_on():
    tracker = Tracker()
    for step in range(25):
        tracker.update(standing(100 + 8 * step) if step < 20 else Detections(), step / 10)
        assert tracker.hidden.track_ids.tolist() == ([] if step < 20 else [1])
    assert tracker.hidden.xyxy == pytest.approx(standing(100 + 8 * 24).xyxy, abs=3)


def test_colours_tell_who_is_who_after_a_meeting():
    def ids_after(colours):
        tracker = Tracker()
        for step in range(20):
            cues = Cues(np.zeros(2, bool), np.array([[200.0, 0, 0], [0, 0, 200.0]]))
            tracker.update(Detections.concatenate([standing(280), standing(320)]), step / 10, cues)
        after = Detections.concatenate([standing(296), standing(304)])
        return tracker.update(after, 3.0, Cues(np.zeros(2, bool), np.array(colours, float))).track_ids.tolist()

    assert ids_after([[200, 0, 0], [0, 0, 200]]) == [1, 2]
    assert ids_after([[0, 0, 200], [200, 0, 0]]) == [2, 1]

import numpy as np
import pytest
from support import standing

from passerby import Detections, Observation, Zone
from passerby.sources.frame import Frame
from passerby.watching.heat import Heat
from passerby.watching.sightings import Sightings


def observed(people_at, seconds, fps=10):
    for index in range(seconds * fps):
        frame = Frame("camera", index, index / fps, 640, 480, None, period=1 / fps)
        yield Observation(frame, Detections.concatenate(people_at(index / fps)), Detections())


def sighted(observations, zones=()):
    sightings = Sightings(zones)
    return [each for seen in observations for each in sightings.add(seen)] + sightings.finish()


def spans(sightings):
    return [(round(each.start, 3), round(each.end, 3), each.people) for each in sightings]


def test_a_short_absence_is_bridged_and_a_long_one_ends_the_sighting():
    def people_at(time):
        return [standing(100)] * (1 <= time < 3 or 4.5 <= time < 6 or time >= 9) + [standing(300)] * (5 <= time < 6)

    assert spans(sighted(observed(people_at, 12))) == [(0.9, 6, 2), (8.9, 12, 1)]


def test_a_flicker_is_no_sighting_and_a_stray_box_no_person():
    def people_at(time):
        return [standing(100)] * (time == 1 or 5 <= time < 8) + [standing(300)] * (time in (5, 6, 6.1))

    assert spans(sighted(observed(people_at, 9))) == [(4.9, 8, 1)]


def test_one_frame_of_a_slow_camera_is_a_sighting():
    assert spans(sighted(observed(lambda time: [standing(100)] * (time == 2), 9, fps=1))) == [(2, 3, 1)]


def test_only_feet_in_a_zone_count_and_the_best_moment_is_the_surest():
    def people_at(time):
        return [standing(100 * time, score=0.9 if time == 2.5 else 0.6), standing(250, y=400)]

    (sighting,) = sighted(observed(people_at, 6), [Zone([(195, 280), (395, 280), (395, 320), (195, 320)])])
    assert spans([sighting]) == [(1.9, 4, 1)]
    assert (sighting.best.time, sighting.best.people) == (2.5, standing(250))


def test_heat_is_the_time_spent_at_each_foot_point_and_survives_storing():
    heat = Heat()
    for seen in observed(lambda time: [standing(320, 240)] + [standing(100, 480)] * (time < 1), 3):
        heat.add(seen)
    twice = Heat.from_bytes(heat.to_bytes()) + heat
    assert np.argwhere(twice.seconds).tolist() == [[48, 64], [95, 20]]
    assert twice.seconds[twice.seconds > 0] == pytest.approx([6, 2])

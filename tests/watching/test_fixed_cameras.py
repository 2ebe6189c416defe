"""What a watcher gains from time, on drawn scenes and on real clips."""

import itertools
from dataclasses import replace

import cv2
import numpy as np
import pytest
from support import walking_frames

import passerby
from passerby import Detections, Detector, Line, Pipeline, Watcher, boxes
from passerby.demo import Walker, street
from passerby.pipeline import Reach
from passerby.sources.frame import Frame

SIZE = (320, 240)
EMPTY, _ = street([], SIZE)
STANDING, (STANDING_BOX,) = street([Walker(160, 210, 110, 1)], SIZE)
RED = (255, 0, 0)


def filmed(picture_at, seconds, fps=10, noise=3):
    grain = np.random.default_rng(0).normal(0, noise, (7, SIZE[1], SIZE[0], 1)).astype(np.int16)
    for index in range(round(seconds * fps)):

        def render(scale, index=index):
            return (picture_at(index / fps) + grain[index % 7]).clip(0, 255).astype(np.uint8)

        yield Frame("camera", index, index / fps, *SIZE, render, period=1 / fps)


def watch(frames, detector=None):
    return list(Watcher(detector).run(frames))


def ids(watched):
    return {track_id for seen in watched for track_id in seen.people.track_ids.tolist()}


def with_red_block(left, picture=EMPTY):
    return cv2.rectangle(picture.copy(), (round(left), 120), (round(left) + 30, 200), RED, cv2.FILLED)


def red_detector(score, min_height=None):
    """Takes whatever is red for a person, as surely as `score()` says."""

    def propose(scene):
        red = (scene.rgb[:, :, 0] > 100) & (scene.rgb[:, :, 1:].max(axis=2) < 20)
        xywh = np.array([cv2.boundingRect(red.astype(np.uint8))], float)
        return Detections(boxes.from_xywh(xywh), [score()]) if red.sum() > 100 else Detections()

    return Detector(Pipeline(propose, threshold=0.68, reach=Reach(shortest=12)), min_height=min_height, threads=1)


@pytest.mark.parametrize("noise", [0, 3, 10])
def test_an_empty_view_is_searched_only_now_and_then(noise):
    watched = watch(filmed(lambda time: EMPTY, 10, noise=noise))
    assert [seen.time for seen in watched if seen.looked] == [0, 4, 8]


def test_someone_who_steps_into_a_quiet_view_is_found_at_once():
    watched = watch(filmed(lambda time: STANDING if time >= 5 else EMPTY, 6, fps=25))
    assert 5 <= next(seen.time for seen in watched if len(seen.people)) <= 5.2


@pytest.mark.parametrize("arrival", [0, 3])
def test_someone_who_stands_still_for_ten_minutes_stays_tracked(arrival):
    watched = watch(filmed(lambda time: STANDING if arrival <= time < 600 else EMPTY, 606, fps=1))
    assert all(seen.people.track_ids.tolist() == [1] for seen in watched[arrival + 1 : 600])
    assert boxes.overlaps(watched[599].people.xyxy, STANDING_BOX[None]) > 0.6
    assert not any(len(seen.people) for seen in watched[600:])


def test_someone_who_sits_down_stays_tracked_though_the_detector_loses_them():
    clock = [0.0]

    def picture_at(time):
        clock[0] = time
        return with_red_block(min(time, 3) * 40) if 1 <= time < 600 else EMPTY

    watched = watch(filmed(picture_at, 603, fps=2), red_detector(lambda: 0.9 if clock[0] < 4 else 0.0))
    assert all(seen.people.track_ids.tolist() == [1] for seen in watched if 2 <= seen.time < 600)
    assert not len(watched[-1].people)


def test_a_sofa_that_sometimes_scores_well_is_nobody_whatever_the_light():
    scores, sofa = itertools.cycle([0.7, 0.6, 0.5, 0.9, 0.9, 0.9, 0.5, 0.6]), with_red_block(100)
    frames = filmed(lambda time: (sofa * (0.6 if time % 20 < 10 else 1)).astype(np.uint8), 60, fps=5)
    assert not ids(watch(frames, red_detector(lambda: next(scores))))


def test_a_faint_box_is_believed_if_it_travels_and_not_if_it_sways():
    faint = red_detector(lambda: 0.4)
    assert ids(watch(filmed(lambda time: with_red_block(-40 + 70 * time), 4), faint)) == {1}
    assert not ids(watch(filmed(lambda time: with_red_block(100 + 15 * np.sin(5 * time)), 4), faint))


def test_a_steady_walker_has_a_true_box_in_every_frame_though_most_are_skipped():
    watched = watch(filmed(lambda time: with_red_block(20 + 50 * time), 4, fps=30), red_detector(lambda: 0.9))[30:]
    assert [seen.people.xyxy[0, 0] for seen in watched] == pytest.approx(
        [20 + 50 * seen.time for seen in watched], abs=3
    )
    assert sum(seen.looked for seen in watched) < len(watched) / 3


def test_a_tiny_figure_that_appears_and_stays_is_a_clocks_digit():
    digit = cv2.rectangle(EMPTY.copy(), (20, 20), (31, 31), RED, cv2.FILLED)
    detector = red_detector(lambda: 0.9, min_height=12)
    assert len(detector.detect(digit)) == 1
    assert not ids(watch(filmed(lambda time: digit if time % 2 >= 1 else EMPTY, 8), detector))


@pytest.mark.parametrize("method", ["net-large", "shf", "hog"])
def test_every_kind_of_method_can_search_only_what_moved(method):
    walk = walking_frames(10)
    watched = watch(filmed(lambda time: walk[round(10 * time)], 2), Detector(method, min_height=64, threads=1))
    assert all(len(seen.people) >= 1 for seen in watched[5:])


def test_a_recording_after_a_break_is_watched_as_by_a_new_watcher():
    walk = walking_frames(10)
    earlier = list(filmed(lambda time: walk[20 + round(10 * time)], 2))
    later = [replace(frame, source="later", time=frame.time + 60) for frame in filmed(lambda t: walk[round(10 * t)], 2)]
    joined, alone = watch(earlier + later), watch(later)
    assert [seen.people.xyxy.tolist() for seen in joined[20:]] == [seen.people.xyxy.tolist() for seen in alone]
    assert min(ids(joined[20:])) > max(ids(joined[:20]))


def test_rain_lamps_and_infra_red_raise_nobody():
    def picture_at(time):
        picture = (EMPTY * (0.25 if time < 1 else 1)).astype(np.uint8)
        if time >= 2:
            picture = cv2.cvtColor(255 - picture[:, :, 2], cv2.COLOR_GRAY2RGB)
        for x, y in np.random.default_rng(round(10 * time)).integers(0, 320, (40, 2)).tolist() if time >= 3 else []:
            cv2.line(picture, (x, y), (x + 4, y + 25), (230, 230, 230), 2)
        return picture

    assert not ids(watch(filmed(picture_at, 6)))


def test_a_moving_camera_has_every_frame_searched_and_believes_no_faint_box():
    wide = with_red_block(300, street([], (640, 240))[0])

    def panned(time):
        return wide[:, round(40 * time) :][:, :320]

    watched = watch(filmed(panned, 5), red_detector(lambda: 0.4))
    assert all(seen.looked for seen in watched)
    assert not ids(watched)
    assert ids(watch(filmed(panned, 5), red_detector(lambda: 0.7))) == {1}


@pytest.mark.parametrize(
    ("clip", "line", "expected", "tolerance"),
    [("door", Line((0, 208), (496, 208)), 10, 1), ("crossing", Line((320, 0), (320, 360)), 26, 4)],
)
def test_counts_on_real_clips(data, clip, line, expected, tolerance):
    watcher = Watcher(lines=[line])
    for _ in watcher.run(passerby.frames(data / f"cameras/clips/{clip}.mp4")):
        pass
    (totals,) = watcher.totals()["lines"]
    assert totals["in"] + totals["out"] == pytest.approx(expected, abs=tolerance)


def test_the_porch_thief_is_one_track_even_bent_double(data):
    watched = watch(passerby.frames(data / "cameras/clips/porch.mp4"))
    assert ids(watched) == {1}
    assert np.mean([len(seen.people) for seen in watched if 2 <= seen.time <= 11]) >= 0.95

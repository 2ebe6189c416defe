"""Regions, tracks and the smear, on boxes that are given."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passerby import Detections, boxes
from passerby.blurring.cover import cover
from passerby.blurring.following import Look
from passerby.blurring.regions import heads_of, whole_people
from passerby.blurring.smearing import smear

SIZE = (640, 480)


def holds(regions, box):
    return len(regions) > 0 and boxes.shares_inside(np.array([box], float), regions).max() > 0.999


def test_the_head_of_someone_standing_is_hidden_and_their_legs_are_not():
    region = heads_of(np.array([[300.0, 100, 380, 300]]), SIZE)
    assert holds(region, [300, 90, 380, 150])
    assert region[0, 3] < 200


@pytest.mark.parametrize(
    "box",
    [[200, 200, 360, 380], [100, 300, 400, 400], [200, 150, 420, 480], [0, 100, 60, 400], [200, 0, 400, 480]],
    ids=["bent", "lying", "portrait", "slice at the side", "fills the height"],
)
def test_where_the_head_could_be_anywhere_all_is_hidden(box):
    assert holds(heads_of(np.array([box], float), SIZE), box)


def missed(place, score, fps=10, seconds=8):
    """The times at which a person is left in view. Both arguments are functions of time; a score of 0 is no box."""
    times = np.arange(fps * seconds) / fps
    found = [Detections([place(time)], [score(time)]) if score(time) else Detections() for time in times]
    guesses = cover([Look(frame, each, each.scores >= 0.25) for frame, each in enumerate(found)], times, 0.25)
    regions = whole_people(guesses.xyxy)
    return [time for frame, time in enumerate(times) if not holds(regions[guesses.frames == frame], place(time))]


def walking(time):
    return [20 + 70 * time, 200, 60 + 70 * time, 300]


@pytest.mark.parametrize("fps", [4, 30])
def test_a_walker_is_covered_before_the_first_box_through_a_gap_and_after_the_last(fps):
    assert missed(walking, lambda time: 0.9 * (1.2 <= time <= 3 or 4.8 <= time <= 6.8), fps) == []


def test_cover_ends_a_second_and_a_half_from_the_track():
    left = missed(walking, lambda time: 0.9 * (time >= 4))
    assert (left[0], left[-1]) == (0, pytest.approx(2.4, abs=0.11))


def test_faint_boxes_lead_a_track_back_to_the_start():
    assert missed(walking, lambda time: 0.9 if time > 6 else 0.07) == []


def test_someone_who_is_only_ever_glimpsed_is_covered_between_the_glimpses():
    assert missed(walking, lambda time: 0.35 * (round(10 * time) % 2)) == []


def test_someone_still_is_covered_through_a_long_gap():
    assert missed(lambda time: [100, 200, 170, 300], lambda time: 0.9 * (time < 1 or time > 9), seconds=10) == []


def test_a_child_keeps_her_head_while_her_box_takes_in_the_adult_behind():
    times, child, both = np.arange(60) / 30, [300, 200, 340, 300], [298, 130, 345, 300]
    found = [Detections([both if 0.8 < time < 1.2 else child], [0.9]) for time in times]
    guesses = cover([Look(frame, each, each.scores > 0) for frame, each in enumerate(found)], times, 0.25)
    regions = heads_of(guesses.xyxy, SIZE)
    assert all(holds(regions[guesses.frames == frame], [310, 200, 330, 225]) for frame in range(60))


@given(
    st.tuples(st.integers(1, 700), st.integers(1, 700), st.sampled_from([(), (2,), (3,), (4,)])),
    st.sampled_from([np.uint8, np.uint16, np.int32, np.float32]),
    st.lists(st.tuples(*[st.integers(-50, 600)] * 2, *[st.integers(0, 300)] * 2), max_size=4),
)
def test_noise_is_smooth_within_the_regions_and_untouched_elsewhere(shape, dtype, xywh):
    original = np.random.default_rng(0).integers(0, 256, shape[:2] + shape[2], np.uint8).astype(dtype)
    pixels, regions = original.copy(), boxes.from_xywh(np.array(xywh, int).reshape(-1, 4))
    smear(pixels, regions)
    outside = np.ones(shape[:2], bool)
    for left, top, right, bottom in regions.clip(0):
        outside[top:bottom, left:right] = False
        if min((patch := pixels[top:bottom, left:right]).shape[:2]) >= 16:
            assert np.abs(np.diff(patch.astype(float), axis=0)).mean() < 4  # it is 85 in the noise
            assert 100 < patch.mean() < 155
    assert np.array_equal(pixels[outside], original[outside])


def test_faces_of_the_same_colours_give_the_same_smear_even_under_small_false_alarms():
    """So nothing, sharpening included, can tell which one it was."""
    regions = np.array([[21, 21, 139, 139], [40, 40, 60, 60], [70, 50, 90, 90]], float)
    smeared = []
    for seed in (1, 2):
        pattern = np.random.default_rng(seed).integers(-80, 80, (2, 2, 3))
        features = cv2.resize(np.uint8(132 + np.vstack([pattern, -pattern])), (60, 60), interpolation=cv2.INTER_NEAREST)
        pixels = np.full((160, 160, 3), 132, np.uint8)
        pixels[21:139, 21:139] = np.tile(features, (2, 2, 1))[1:-1, 1:-1]
        smear(pixels, regions)
        smeared.append(pixels)
    assert np.array_equal(*smeared)

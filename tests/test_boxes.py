import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passerby import Detections, InputError, Merge, boxes, merging

box = st.tuples(*[st.integers(0, 12)] * 2, *[st.integers(1, 12)] * 2).map(
    lambda b: (b[0], b[1], b[0] + b[2], b[1] + b[3])
)


def pixels_of(b):
    return {(x, y) for x in range(b[0], b[2]) for y in range(b[1], b[3])}


def counted_overlap(a, b):
    return len(pixels_of(a) & pixels_of(b)) / len(pixels_of(a) | pixels_of(b))


@given(box, box)
def test_overlaps_equal_counted_pixels(a, b):
    first, second = np.array([a], float), np.array([b], float)
    assert boxes.overlaps(first, second).item() == pytest.approx(counted_overlap(a, b))
    assert boxes.shares_inside(first, second).item() == pytest.approx(
        len(pixels_of(a) & pixels_of(b)) / len(pixels_of(a))
    )


def test_with_aspect_keeps_centre_and_height():
    assert boxes.with_aspect(np.array([[0.0, 0, 100, 100]]), 0.4).tolist() == [[30, 0, 70, 100]]


@given(st.lists(st.tuples(box, st.sampled_from([-1.0, 0.0, 0.3, 0.9])), max_size=12))
def test_merge_equals_plain_greedy_suppression(rows):
    kept = []
    for b, score in sorted(rows, key=lambda row: -row[1]):
        if all(counted_overlap(b, other) <= 0.437 for other, _ in kept):
            kept.append((b, score))
    merged = Merge(0.437)(Detections([b for b, _ in rows], [score for _, score in rows]))
    assert merged == Detections([b for b, _ in kept], [score for _, score in kept])


def test_merge_votes_and_drops_nested_boxes():
    found = Detections([[0, 0, 10, 20], [1, 0, 11, 20], [2, 10, 6, 19], [50, 0, 60, 20]], [0.75, 0.25, 0.2, 0.1])
    merged = Merge(0.5, vote=0.5, nested=0.8)(found)
    assert merged.xyxy == pytest.approx(np.array([[0.25, 0, 10.25, 20], [50, 0, 60, 20]]))
    assert merged.scores.tolist() == [0.75, 0.1]


def test_a_box_short_of_its_quorum_loses_score():
    found = Detections([[0, 0, 10, 20]] * 8 + [[50, 0, 60, 20]], [0.5] * 8 + [0.25])
    assert Merge(vote=0.7, quorum=4)(found).scores == pytest.approx([0.5, 0.25 * (1 / 16) ** 0.25])
    assert Merge(vote=0.7, quorum=4)(found[8]).scores == pytest.approx([0.125])


def test_merge_gives_the_best_first_even_after_a_quorum():
    found = Detections([[50, 0, 60, 20]] + [[0, 0, 10, 20]] * 8, [0.6] + [0.5] * 8)
    assert Merge(vote=0.7, quorum=4, most=1)(found) == Detections([[0, 0, 10, 20]], [0.5])


@pytest.mark.parametrize("merge", [Merge(0.5, vote=0.7, quorum=3), Merge(0.3, nested=0.7)])
def test_merging_half_by_half_gives_what_merging_at_once_does(merge, monkeypatch):
    random = np.random.default_rng(0)
    centres = random.uniform(0, 3000, (500, 2)).repeat(6, axis=0) + random.normal(0, 4, (3000, 2))
    found = Detections(boxes.from_centres(centres, random.uniform((15, 40), (25, 60), (3000, 2))), random.random(3000))
    monkeypatch.setattr(merging, "MOST_AT_ONCE", 3000)
    at_once = merge(found)
    monkeypatch.setattr(merging, "MOST_AT_ONCE", 100)
    in_halves = merge(found)
    assert in_halves.xyxy == pytest.approx(at_once.xyxy)
    assert in_halves.scores == pytest.approx(at_once.scores)


@given(box)
def test_mirrored_boxes_cover_the_flipped_pixels(b):
    (flipped,) = boxes.mirrored(np.array([b]), 30).tolist()
    assert pixels_of(flipped) == {(29 - x, y) for x, y in pixels_of(b)}


def test_detections_index_iterate_and_may_be_empty():
    people = Detections([[0, 0, 1, 2], [3, 3, 4, 6]], [0.2, 0.9], np.array([7, 8]))
    assert [(person.score, person.track_id) for person in people.best_first()] == [(0.9, 8), (0.2, 7)]
    assert people[-1] == people[people.scores > 0.5] == people[1:]
    assert (len(Detections()), list(Detections()), Detections().xyxy.shape) == (0, [], (0, 4))
    with pytest.raises(InputError, match="shapes"):
        Detections([[0, 0, 1, 2]], [0.1, 0.2])


def test_to_supervision():
    converted = Detections([[0, 0, 1, 2]], [0.5], np.array([7])).to_supervision()
    assert (converted.xyxy.tolist(), converted.confidence[0], converted.tracker_id[0]) == ([[0, 0, 1, 2]], 0.5, 7)
    assert len(Detections().to_supervision()) == 0

import itertools

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passerby import Detections, Scene
from passerby.legs.agreement import Agreement
from passerby.legs.hypotheses import hypothesis_boxes, knee_boxes
from passerby.legs.kosecka_zhang import KoseckaZhang
from passerby.legs.polylines import LiPolylines, dominant_points, linearity_test, split
from passerby.legs.segments import ScaleSpace, Segments, lsd
from passerby.legs.symmetry import GreyHistogram, Symmetry, hog, lbp, sift


def as_set(xyxy):
    return set(map(tuple, np.round(xyxy, 6).tolist()))


def filled(corners):
    return cv2.fillPoly(np.full((200, 200, 3), 200, np.uint8), [np.array(corners)], (30, 30, 30), cv2.LINE_AA)


@pytest.mark.parametrize("ends", [[100, 360, 100, 400], [100, 400, 100, 360]])
def test_eight_narrow_boxes_by_table_2_and_figure_3(ends):
    lower_leg = {(left, 240, left + 40, 400) for left in (92, 82, 78, 68)}
    entire_leg = {(left, 320, left + 20, 400) for left in (96, 91, 89, 84)}
    assert as_set(hypothesis_boxes(Segments.straight(np.array([ends], float)))) == lower_leg | entire_leg


def test_four_wide_boxes_below_60_degrees():
    # 50 long at 53 degrees, with the foot on the left at (100, 400).
    expected = np.array(
        [(100, 200, 200, 400), (87.5, 200, 187.5, 400), (100, 300, 150, 400), (93.75, 300, 143.75, 400)]
    )
    assert as_set(hypothesis_boxes(Segments.straight(np.array([[100.0, 400, 130, 360]])))) == as_set(expected)
    mirrored = expected[:, [2, 1, 0, 3]] * (-1, 1, -1, 1)
    assert as_set(hypothesis_boxes(Segments.straight(np.array([[-100.0, 400, -130, 360]])))) == as_set(mirrored)
    assert [
        len(hypothesis_boxes(Segments.straight(np.array([[0, 0, 1, np.tan(np.radians(angle))]])))) for angle in (59, 61)
    ] == [4, 8]


def test_a_knee_gives_two_boxes_under_the_hip():
    segments = Segments(
        np.array([[100.0, 300, 114, 348], [114, 348, 100, 396], [0, 0, 0, 30]]), np.array([True, False, False])
    )
    found, others = knee_boxes(segments)
    assert as_set(found) == {(43.75, 196, 143.75, 396), (56.25, 196, 156.25, 396)}
    assert others.ends.tolist() == [[0, 0, 0, 30]]


@pytest.mark.parametrize("finder", [KoseckaZhang(), LiPolylines(), lsd], ids=["kosecka", "li", "lsd"])
def test_each_finder_gives_a_bars_steep_sides_only(finder):
    segments = ScaleSpace(finder, reduction=100, shortest=20)(
        Scene(filled([(60, 40), (120, 40), (140, 160), (80, 160)]), min_height=64)
    )
    x, y = segments.ends.reshape(-1, 2).T
    assert np.minimum(abs(x - 60 - (y - 40) / 6), abs(x - 121 - (y - 40) / 6)).max() < 2.5
    assert segments.lengths.sum() == pytest.approx(2 * 122, rel=0.08)


def along(*corners):
    """A point for each pixel of a polyline, as `dominant_points` takes them."""
    steps = [np.linspace(a, b, round(np.hypot(*np.subtract(b, a))), False) for a, b in itertools.pairwise(corners)]
    return np.vstack([*steps, corners[-1]])


@pytest.mark.parametrize(
    ("points", "pieces"),
    [
        (along((0, 0), (1, 30), (0, 60)), 1),
        (along((0, 0), (10, 30), (0, 60)), 2),
        (along((0, 0), (10, 20), (-10, 40), (0, 60)), 0),
        (along((0, 0), (0, 60))[::2].copy(), 0),
    ],
    ids=["straight", "bent", "zigzag", "dotted"],
)
def test_the_linearity_test_counts_pieces(points, pieces):
    assert linearity_test(points, *dominant_points(points), 1.5) == pieces


def test_a_component_is_split_at_its_third_point_or_else_halved():
    for points, cut in ((along((0, 0), (10, 20), (0, 60)), 20), (along((0, 0), (0, 60)), 30)):
        upper, lower = sorted((part[:, 1] for part in split(points, *dominant_points(points), 1.5)), key=min)
        assert len(upper) + len(lower) == len(points)
        assert cut - 1.5 < upper.max() < lower.min() < cut + 1.5


def test_li_finds_a_bent_edge_as_a_two_piece_polyline():
    ends, bent = LiPolylines()(filled([(-5, -5), (80, -5), (110, 100), (80, 205), (-5, 205)])[:, :, 0].copy(), 20)
    assert bent.tolist() == [True, False]
    assert ends[0, 2:] == pytest.approx((110, 100), abs=4)


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), min_size=2, max_size=25))
def test_dominant_points_equal_an_exhaustive_search(points):
    points = np.array(points, float)
    v1, v2, v3 = points[list(dominant_points(points))]
    assert np.linalg.norm(v1 - v2) == pytest.approx(
        max(np.linalg.norm(a - b) for a, b in itertools.product(points, points))
    )
    assert np.linalg.norm(v3 - v1) + np.linalg.norm(v3 - v2) == pytest.approx(
        max(np.linalg.norm(p - v1) + np.linalg.norm(p - v2) for p in points)
    )


def symmetry(descriptor, grey):
    return Symmetry(descriptor)(Scene(np.dstack([grey] * 3), 24), Detections([[0, 0, 32, 64]], [1])).scores.item()


def test_grey_symmetry_is_the_cosine_of_the_histograms():
    grey = np.zeros((64, 32), np.uint8)
    grey[:32, 16:] = 200
    assert symmetry(GreyHistogram(), grey) == pytest.approx(0.5**0.5)


@pytest.mark.parametrize("descriptor", [GreyHistogram(), hog, lbp, sift], ids=["grey", "hog", "lbp", "sift"])
def test_a_mirror_image_is_symmetric_and_stripes_are_not(descriptor):
    half, stripes = (
        np.random.default_rng(0).integers(256, size=(64, 16), dtype=np.uint8),
        np.indices((64, 16))[0].astype(np.uint8) % 4 * 20,
    )
    assert symmetry(descriptor, np.hstack([half, half[:, ::-1]])) == pytest.approx(1)
    assert symmetry(descriptor, np.hstack([half, stripes])) < 0.8


def test_boxes_that_agree_are_pooled_and_come_first():
    candidates = Detections([[300, 0, 340, 100], [100, 0, 140, 100], [101, 0, 141, 100]], [1, 1, 1])
    assert Agreement()(Scene(np.zeros((400, 400, 3), np.uint8), 50), candidates).xyxy[:, 0].tolist() == [100.5, 300]

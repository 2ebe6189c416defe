import cv2
import numpy as np
import pytest
from support import cli, finds_exactly

from passerby import Detector, boxes
from passerby.demo import Walker, street
from passerby.net import looking
from passerby.net.levels import levelled

networks = pytest.mark.parametrize("method", ["net", "net-large"])


def tiled(pixels, truth, rows, columns):
    height, width = pixels.shape[:2]
    corners = [[column * width, row * height] * 2 for row in range(rows) for column in range(columns)]
    return np.tile(pixels, (rows, columns, 1)), np.vstack([truth + corner for corner in np.array(corners)])


def recall(people, truth):
    return (boxes.overlaps(truth, people.xyxy).max(axis=1, initial=0) >= 0.5).mean()


def test_tiny_people_in_a_large_frame_and_on_a_tiles_seam():
    small, truth = street([Walker(48, 85, 30, 0), Walker(120, 80, 26, 1)], (160, 100))
    pixels = cv2.copyMakeBorder(small, 900, 80, 2000, 400, cv2.BORDER_REPLICATE)
    assert finds_exactly(Detector(min_height=22).detect(pixels), truth + np.array([2000, 900] * 2), overlap=0.5)


def test_tiles_give_what_the_whole_picture_does(scene, monkeypatch):
    whole = Detector(min_height=24).detect(scene[0])
    monkeypatch.setattr(looking, "TILE", 256)
    assert finds_exactly(Detector(min_height=24).detect(scene[0]), whole.xyxy, overlap=0.9)


@networks
@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda pixels: pixels[:, :, 1], id="grey"),
        pytest.param(lambda pixels: pixels // 8, id="dark"),
        pytest.param(lambda pixels: pixels // 6 + 170, id="fog"),
        pytest.param(lambda pixels: 255 - pixels[:, :, 1], id="infra-red"),
    ],
)
def test_people_in_any_light(method, change, scene):
    assert finds_exactly(Detector(method).detect(change(scene[0])), scene[1])


@networks
def test_someone_who_lies_down(method):
    pixels, truth = street([Walker(300, 400, 200)])
    assert finds_exactly(Detector(method).detect(pixels.transpose(1, 0, 2)), truth[:, [1, 0, 3, 2]])


@networks
def test_a_plain_person_scores_over_four_fifths(method, scene):
    assert Detector(method).detect(scene[0]).scores.min() > 0.8


def test_someone_cut_off_by_the_frame(scene):
    assert boxes.overlaps(Detector().detect(scene[0][:340]).xyxy, boxes.clipped(scene[1][:1], 640, 340)).max() > 0.6


@networks
def test_small_people_are_found_by_default_and_a_large_one_beside_them(method):
    far, small = tiled(*street([Walker(80, 190, 60, 0), Walker(230, 200, 66, 1)], (320, 240)), 4, 4)
    near, large = street([Walker(300, 940, 900, 1)], (640, 960))
    detector = Detector(method)
    people = detector.detect(np.hstack([near, far]))
    assert detector.pipeline.reach.min_height(1920, 960) > 60
    assert recall(people, small + np.array([640, 0] * 2)) > 0.9
    assert recall(people, large) == 1


def test_nothing_caps_the_number_of_people():
    pixels, truth = tiled(*street([Walker(25, 78, 60, 0), Walker(70, 80, 62, 1)], (96, 88)), 22, 24)
    people = Detector(min_height=32).detect(pixels)
    assert len(people) == pytest.approx(len(truth), rel=0.03)
    assert len(truth) > 1000


def test_levelling_stretches_only_what_lacks_contrast():
    halves = np.repeat(np.array([10, 34], np.uint8), 48).reshape(8, 4, 3)
    # A deviation of 12 takes a gain of 4, and the mean of 22 moves to a quarter of its distance from 128.
    assert np.unique(levelled(halves)) == pytest.approx([101.5 - 48, 101.5 + 48], abs=0.5)
    assert np.array_equal(levelled(halves * 7), halves * 7)


def test_detecting_leaves_no_telemetry_in_the_users_home(photo, tmp_path):
    (home := tmp_path / "home").mkdir()
    cli("detect", photo, env={"HOME": str(home)})
    assert list(home.iterdir()) == []


def test_levelling_lifts_the_shadows_beside_a_lamp():
    night = np.full((32, 10, 3), 16, np.uint8)
    night[:, 0] = 255
    assert np.array_equal(levelled(night), night)
    assert np.unique(levelled(night, brightness=100)).tolist() == [63, 255]  # 255 times the square root of 16 / 255

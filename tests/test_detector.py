import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import FrozenInstanceError

import cv2
import numpy as np
import pytest
from PIL import Image
from support import finds_exactly

from passerby import Detections, Detector, InputError, Pipeline, boxes, evaluate
from passerby.demo import Walker, street
from passerby.methods import METHODS

every_method = pytest.mark.parametrize("method", METHODS)
best_methods = pytest.mark.parametrize("method", ["net", "net-large", "shf", "legs"])


@best_methods
def test_finds_the_drawn_people_and_nothing_else(method, scene):
    assert finds_exactly(Detector(method).detect(scene[0]), scene[1])


@pytest.mark.parametrize("method", ["hog", "hog-cascade", "shf-paper"])
def test_the_papers_methods_rank_a_drawn_person_first(method, scene):
    assert boxes.overlaps(Detector(method, threshold=0.0).detect(scene[0]).xyxy[:1], scene[1]).max() > 0.5


@every_method
def test_a_threshold_only_removes_boxes(method, scene):
    everyone = Detector(method, min_height=100, threshold=0.0).detect(scene[0])
    assert (np.diff(everyone.scores) <= 0).all()
    assert 0 <= everyone.scores[-1] <= everyone.scores[0] <= 1
    for threshold in everyone.scores[[0, len(everyone) // 2]]:
        assert (
            Detector(method, min_height=100, threshold=threshold).detect(scene[0])
            == everyone[everyone.scores >= threshold]
        )


@every_method
def test_threads_and_pickling_change_nothing(method, scene):
    expected = Detector(method, threshold=0.0, threads=1).detect(scene[0])
    detector = pickle.loads(pickle.dumps(Detector(method, threshold=0.0, threads=3)))
    with ThreadPoolExecutor(8) as pool:
        assert all(found == expected for found in pool.map(detector.detect, [scene[0]] * 8))


@every_method
@pytest.mark.parametrize("shape", [(1, 1), (2, 5), (20, 20), (2000, 16), (16, 2000), (480, 640)])
def test_tiny_and_blank_pictures_hold_nobody(method, shape):
    assert len(Detector(method).detect(np.full((*shape, 3), 130, np.uint8))) == 0


@best_methods
def test_every_form_of_a_picture_gives_the_same_people(method, scene, photo):
    detector, pixels = Detector(method), scene[0]
    expected = detector.detect(pixels.copy())
    arrays = [pixels, np.asfortranarray(pixels), pixels / 255, np.dstack([pixels, pixels[:, :, 0]])]
    forms = [*arrays, photo, str(photo), Image.open(photo)]
    assert all(detector.detect(form) == expected for form in forms)
    assert detector.detect(pixels[:, :, ::-1], bgr=True) == detector.detect(photo, bgr=True) == expected


@best_methods
@pytest.mark.parametrize("min_height", [None, 24, 200])
def test_someone_who_fills_the_frame_is_found(method, min_height):
    pixels, truth = street([Walker(300, 705, 690, 1)], (600, 720))
    assert finds_exactly(Detector(method, min_height=min_height).detect(pixels)[:1], truth)


def test_min_height_drops_short_people(scene):
    assert finds_exactly(Detector("shf", min_height=225).detect(scene[0])[:1], scene[1][:1])
    assert boxes.heights(Detector(min_height=225).detect(scene[0]).xyxy).min() >= 150


@pytest.mark.parametrize("method", ["net", "shf"])
def test_a_large_jpeg_gives_boxes_in_its_full_size(method, scene, tmp_path):
    Image.fromarray(cv2.resize(scene[0], (2560, 1920))).save(tmp_path / "large.jpg")
    assert finds_exactly(Detector(method).detect(tmp_path / "large.jpg"), 4 * scene[1])


def test_a_users_own_functions_make_a_pipeline(scene):
    def propose(scene):
        return Detections([[0, 0, 50, 100], [1, 0, 51, 100], [600, 400, 700, 500]], [1, 1, 1])

    def verify(scene, found):
        return Detections(found.xyxy, [0.4, 0.5, 0.9])

    people = Detector(Pipeline(propose, [verify])).detect(scene[0])
    assert people == Detections([[600, 400, 640, 480], [1, 0, 51, 100]], [0.9, 0.5])


def test_finishers_follow_the_merge(scene):
    def propose(scene):
        return Detections([[0, 0, 50, 100], [1, 0, 51, 100]], [0.8, 0.9])

    def count(scene, found):
        return Detections(found.xyxy, np.full(len(found), len(found) / 10))

    assert Detector(Pipeline(propose, finishers=[count])).detect(scene[0]) == Detections([[1, 0, 51, 100]], [0.1])


@best_methods
def test_a_lone_hit_just_above_the_threshold_is_kept_with_its_score(method):
    pixels, truth = street([Walker(300, 400, 200)])
    best = Detector(method, threshold=0.0).detect(pixels)[0]
    assert finds_exactly(best, truth)
    assert Detector(method, threshold=np.nextafter(best.scores[0], 0)).detect(pixels) == best


def test_detail_divides_only_the_default_min_height(scene):
    assert Detector("shf").with_settings(detail=2).scene(scene[0])[0].min_height == pytest.approx(34.64, abs=0.01)
    assert Detector("shf", min_height=50).with_settings(detail=2).scene(scene[0])[0].min_height == 50


@pytest.mark.parametrize(
    "settings",
    [
        {"threshold": 50},
        {"min_height": 0},
        {"min_height": np.nan},
        {"threads": 0},
        {"method": "yolo"},
        {"providers": ["Abacus"]},
    ],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(InputError):
        Detector(**settings)


def test_a_detector_is_immutable():
    with pytest.raises(FrozenInstanceError):
        Detector().threshold = 0.1


@pytest.mark.parametrize(
    ("method", "unwanted"),
    [("net", "numba torch scipy av onnx"), ("shf", "onnxruntime torch"), ("legs", "onnxruntime torch")],
)
def test_a_method_imports_only_what_it_runs(method, unwanted, photo):
    program = f"import sys, passerby; passerby.Detector({method!r}).detect(sys.argv[1]); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", program, photo], text=True).split()
    assert not set(imported) & set(unwanted.split())


@pytest.mark.parametrize(
    ("method", "published"),
    [("shf", 0.161), ("legs", 0.171), ("shf-paper", 0.371), ("hog", 0.342), ("hog-cascade", 0.295)],
)
def test_shipped_models_keep_their_miss_rate_on_inria(method, published, data):
    assert evaluate(data / "inria/Test", method).miss_rate < published + 0.005  # processors round differently


def test_net_keeps_its_miss_rate_on_inria_with_the_unlabelled_people_ignored(data):
    assert evaluate(data / "inria/Test", ignore=data / "inria/test-unlabelled.json").miss_rate < 0.055

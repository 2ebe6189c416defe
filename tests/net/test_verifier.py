import io
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from passerby import Detections, Detector, Scene, boxes
from passerby.net.crops import cut
from passerby.net.verifier import NetworkVerifier


@pytest.fixture(scope="module")
def verifier():
    return next(part for part in Detector().pipeline.finishers if isinstance(part, NetworkVerifier))


@pytest.mark.parametrize("twice", [False, True])
def test_it_believes_a_person_mends_the_box_and_doubts_the_rest(twice, verifier, scene):
    verifier = replace(verifier, twice=twice)
    person = scene[1][:1]
    astray = person + np.tile(boxes.sizes(person) * (0.2, 0.1), 2)
    found = verifier(Scene(scene[0], 40), Detections(np.vstack([astray, [10, 10, 60, 130]]), [0.5, 0.5]))
    assert found.scores[0] > 0.8 > 0.2 > found.scores[1]
    assert boxes.overlaps(astray, person) < 0.6 < 0.75 < boxes.overlaps(found.xyxy[:1], person)


def test_it_looks_at_the_most_doubtful_boxes(verifier):
    found = Detections(np.tile([0, 0, 1, 1], (5, 1)), [0.99, 0.7, 0.45, 0.2, 0.001])
    assert replace(verifier, most=2, doubtful=(0.01, 1)).choose(found).tolist() == [2, 1]
    assert replace(verifier, most=9, doubtful=(0.01, 0.9)).choose(found).tolist() == [2, 1, 3]


@pytest.mark.parametrize(("faint", "clear", "looks"), [(9, 0, 3), (14, 0, 11), (14, 4, 3), (200, 0, 27)])
def test_it_looks_at_more_where_nearly_every_box_is_faint(faint, clear, looks, verifier):
    found = Detections(np.tile([0, 0, 1, 1], (faint + clear, 1)), [0.3] * faint + [0.9] * clear)
    assert len(replace(verifier, most=3, baffled=10).choose(found)) == looks


@pytest.mark.parametrize("reduction", [1, 4])
def test_a_crop_is_its_region(reduction):
    blocks = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)
    pixels = blocks.repeat(reduction, axis=0).repeat(reduction, axis=1)
    assert np.array_equal(cut(pixels, reduction * np.array([[3.0, 5, 19, 21]]), 16)[0], blocks[5:21, 3:19])


class Pipe(io.BytesIO):
    def seekable(self):
        return False


@pytest.mark.parametrize("opened", [bytes, Pipe])
def test_a_part_can_have_a_reduced_pictures_full_detail(opened, scene):
    Image.fromarray(cv2.resize(scene[0], (4000, 3000))).save(file := io.BytesIO(), "JPEG")
    reduced, _ = Detector().scene(opened(file.getvalue()))
    assert reduced.finer(1) is reduced
    assert [reduced.finer(zoom).width for zoom in (1, 1.5, 3, 50)] == [1000, 2000, 4000, 4000]
    assert np.array_equal(reduced.finer(4).rgb, Image.open(file))

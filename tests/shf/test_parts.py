import numpy as np
import pytest

from passerby import Detections, Scene
from passerby.shf.cascade import Trees
from passerby.shf.classifier import Classifier, fixed_aspect
from passerby.shf.features import PackedShfs
from passerby.shf.parts import LastLook
from passerby.shf.search import Window


@pytest.mark.parametrize("threads", [1, 3])
def test_a_last_look_corrects_each_box_and_averages_its_own_two_scores(threads):
    # Every window sums to log(1/3), which is a score of 0.25 and is below the floor.
    trees = Trees(*(np.array(part, np.float32) for part in ([[0]], [[-np.log(3)] * 2], [0], [0])), False)
    shfs = PackedShfs(np.zeros((1, 2, 2), np.uint8), np.zeros(1, np.int8))
    look = LastLook(Classifier(Window(28, 56, 44.0, 4), trees, shfs, fixed_aspect(0.25)))
    found = Detections([[10, 10, 30, 50], [100, 20, 140, 100]], [0.4, 1.0])
    again = look(Scene(np.zeros((120, 160, 3), np.uint8), 40, threads=threads), found)
    assert again.scores == pytest.approx([0.625, 0.325])
    assert again.xyxy == pytest.approx(np.array([[110, 20, 130, 100], [15, 10, 25, 50]]), abs=1e-4)

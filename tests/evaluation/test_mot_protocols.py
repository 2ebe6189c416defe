import numpy as np
import pytest
from labelled import LAYOUTS, write

from passerby import Detections, InputError, evaluate
from passerby.evaluation.curves import Curve

# Each is 40x100, and stands alone: its left edge, class and visibility.
THINGS = [(0, 1, 1), (100, 1, 0.5), (200, 1, 0.3), (300, 7, 1), (400, 6, 1), (500, 3, 1), (600, 3, 0.1)]


@pytest.fixture
def sequence(tmp_path):
    rows = [f"1,{left},{left + 1},1,40,100,{int(kind == 1)},{kind},{visible}" for left, kind, visible in THINGS]
    return write(tmp_path, {"gt/gt.txt": "\n".join(rows)})


def counts(sequence, boxes, protocol):
    found = Detections(boxes, np.linspace(0.9, 0.1, len(boxes)))
    summary = evaluate(sequence, detections=[found], protocol=protocol).summary()
    return [summary[key] for key in ("targets", "true_positives", "false_positives")]


@pytest.mark.parametrize(
    ("protocol", "expected"), [(None, [1, 1, 3]), ("mot16", [2, 2, 2]), ("MOT17", [2, 2, 2]), ("mot20", [3, 3, 1])]
)
def test_who_counts(sequence, protocol, expected):
    assert counts(sequence, [[left, 0, left + 40, 100] for left, _, _ in THINGS], protocol) == expected


def test_a_distractor_excuses_one_box_that_fits_it(sequence):
    on_it, again, inside_it = [300, 0, 340, 100], [301, 0, 341, 100], [310, 10, 320, 40]
    assert counts(sequence, [on_it, again, inside_it], "mot17") == [2, 0, 2]


def test_the_devkits_average_precision():
    # Recall reaches 0.25 at a precision of 1, and 0.5 at 2/3; the five points beyond count as 0.
    curve = Curve.pool(np.array([3.0, 2, 1]), np.array([True, False, True]), targets=4, trials=1)
    assert curve.eleven_point_precision() == pytest.approx((3 * 1 + 3 * 2 / 3) / 11)


def test_the_targets_of_a_real_sequence(data):
    truth = np.loadtxt(data / "mot/MOT16-09/gt/gt.txt", delimiter=",")
    result = evaluate(data / "mot/MOT16-09", detections=[Detections()] * 525, protocol="mot16")
    assert result.curve.targets == ((truth[:, 7] == 1) & (truth[:, 8] >= 0.5)).sum()


def test_other_layouts_are_refused(tmp_path):
    with pytest.raises(InputError, match="MOTChallenge layout"):
        evaluate(write(tmp_path, LAYOUTS["voc"]), detections=[Detections()], protocol="mot17")

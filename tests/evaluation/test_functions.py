import numpy as np
import pytest
import supervision
from labelled import BOX, LAYOUTS, write

from passerby import Detections, InputError, evaluate, open_dataset

ELSEWHERE = [60, 100, 90, 190]


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return open_dataset(write(tmp_path_factory.mktemp("voc"), LAYOUTS["voc"]))


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (Detections([BOX], [0.9]), [1, 0]),
        (([BOX], [0.9]), [1, 0]),
        ((np.array([BOX, ELSEWHERE]), np.array([[0.9], [-3]])), [1, 1]),
        ([[*BOX, 0.9], [*ELSEWHERE, 0.5]], [1, 1]),
        (np.array([[*BOX, 0.9]], np.float32), [1, 0]),
        ([], [0, 0]),
        (((), ()), [0, 0]),
        (supervision.Detections.empty(), [0, 0]),
        (
            supervision.Detections(
                np.array([BOX, ELSEWHERE]), confidence=np.ones(2), data={"class_name": np.array(["person", "car"])}
            ),
            [1, 0],
        ),
    ],
)
def test_a_function_is_scored_by_what_it_returns(dataset, value, expected):
    def my_detector(pixels):
        assert (pixels.shape, pixels.dtype, pixels.flags.writeable) == ((200, 100, 3), np.uint8, True)
        return value

    summary = evaluate(dataset, my_detector).summary()
    assert [summary[key] for key in ("method", "true_positives", "false_positives")] == ["my_detector", *expected]


@pytest.mark.parametrize(
    "value", [None, [BOX], {"boxes": []}, [[*BOX, 0.9, 0]], [[*BOX, np.nan]], [[40, 20, 10, 100, 1]]]
)
def test_anything_else_is_an_error_that_names_the_picture(dataset, value):
    with pytest.raises(InputError, match=r"the detections for a\.jpg"):
        evaluate(dataset, lambda pixels: value)


def test_the_functions_own_error_passes_through(dataset):
    with pytest.raises(FileNotFoundError):
        evaluate(dataset, lambda pixels: np.load("no such weights.npy"))

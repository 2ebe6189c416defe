from pathlib import Path

import numpy as np
import pytest
from support import cli, json_lines, write_streets

from passerby import Detections, evaluate
from passerby.datasets.dataset import Dataset, Sample, box_fields
from passerby.evaluation.curves import Curve
from passerby.evaluation.matching import DISCARDED, FALSE_POSITIVE, match
from passerby.evaluation.windows import WindowEvaluation


def column(x, height=100):
    return [x, 0, x + 41, height]


def test_matching_rules():
    targets, ignored = np.array([column(0), column(0), column(300)], float), np.array([[290, 0, 600, 200]], float)
    found = np.array([column(0), column(0), column(0), column(300), column(300), column(500), column(100)], float)
    assert match(found, targets, ignored, 0.5).tolist() == [
        1,
        0,
        FALSE_POSITIVE,
        2,
        DISCARDED,
        DISCARDED,
        FALSE_POSITIVE,
    ]


def test_figures_worked_out_by_hand():
    people = Sample(
        "a",
        None,
        *box_fields([[*column(100 * index), 0, np.inf] for index in range(4)] + [[*column(900, 30), 0, np.inf]]),
    )
    found = Detections([column(0), column(600), column(100), column(700), column(800, 39)], [0.9, 0.8, 0.7, 0.6, 0.95])
    dataset = Dataset(Path(), "coco", [people] + [Sample("b", None)] * 4)
    result = evaluate(dataset, detections=[found] + [Detections()] * 4, threshold=0.7)
    # One false positive is 0.2 a picture, which lies above six of the nine references.
    assert result.miss_rate == pytest.approx((0.75**6 * 0.5**3) ** (1 / 9))
    assert result.ap50 == pytest.approx(0.25 * 1 + 0.25 * 2 / 3)
    assert [result.summary()[key] for key in ("targets", "true_positives", "false_positives")] == [4, 2, 1]
    assert evaluate(dataset, detections=[Detections()] * 5).miss_rate == 1


def test_per_window_rates_weigh_the_classes_alike():
    curve = Curve.pool(np.array([3.0, 2, 2, 2, 0]), np.array([True, True, True, False, True]), targets=4, trials=100)
    summary = WindowEvaluation(curve, threshold=1).summary()
    assert [summary[key] for key in ("detection_rate", "precision", "accuracy")] == pytest.approx(
        [0.75, 0.75 / 0.76, 0.87]
    )


def test_the_report_stands_alone_and_keeps_names_as_text(tmp_path):
    streets, results = write_streets(tmp_path / "streets", 2), tmp_path / "<script>$x^$.jsonl"
    results.write_text('{"source": "0.jpg", "people": [{"box": [140, 10, 180, 100], "score": 0.9}]}')
    options = ["--report", tmp_path / "report.html", "--plot", tmp_path / "curves.pdf", "--json"]
    rows = json_lines(cli("evaluate", streets, "--method", "net", "--detections", results, *options).stdout)
    page = (tmp_path / "report.html").read_text()
    assert [row["miss_rate"] for row in rows] == [0, 1]
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert page.count("src=") == page.count('src="data:image/') >= 6
    assert (tmp_path / "curves.pdf").read_bytes().startswith(b"%PDF")

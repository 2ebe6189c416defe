import json

import pytest
from labelled import BOX, coco, voc, write
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from support import cli, json_lines, write_streets

from passerby import Detections, evaluate


@pytest.fixture
def arguments(tmp_path):
    truth = coco()
    crowd, child = {"bbox": [200, 0, 100, 100], "iscrowd": 1}, {"bbox": [400, 0, 10, 30]}
    truth["annotations"] += [truth["annotations"][1] | changes for changes in (crowd, child)]
    boxes = [(7, [10, 20, 30, 80]), (7, [220, 0, 30, 80]), (7, [500, 0, 5, 10]), (1, [0, 0, 9, 9]), (1, [9, 9, 9, 9])]
    results = [{"image_id": 5, "category_id": kind, "bbox": box, "score": 0.5} for kind, box in boxes]
    write(tmp_path, {"t.json": truth, "r.json": [*results, results[0] | {"image_id": 6}]})
    return ["evaluate", tmp_path / "t.json", "--detections", tmp_path / "r.json", "--allow-unmatched"]


def test_every_box_is_accounted_for(arguments):
    (row,) = json_lines(cli(*arguments, "--json").stdout)
    assert row["labels"] == {
        "layout": "coco",
        "split": None,
        "people": {"person": 3},
        "other_classes": {"car": 1},
        "left_out": {"ignore_regions": 1, "outside_protocol": 1, "pictures": 0},
    }
    assert row["detections"] == {
        "scored": 1,
        "pictures": 1,
        "categories": [7],
        "left_out": {
            "outside_protocol": 1,
            "on_ignore_regions": 1,
            "of_other_categories": 2,
            "on_unscored_pictures": 0,
            "on_unknown_pictures": 1,
        },
    }


def test_the_table_says_it_in_words(arguments):
    *_, labels, detections = cli(*arguments).stdout.splitlines()
    assert "people are person (3)" in labels
    assert "car (1)" in labels
    assert "of other categories (2)" in detections


def test_pictures_without_a_label_file_are_named(tmp_path, caplog):
    evaluate(
        write(tmp_path, {"a.jpg": None, "a.xml": voc("person"), "b.jpg": None}), detections=[Detections([BOX], [1])]
    )
    assert "1 pictures have no labels, and are not scored: b.jpg" in caplog.text


def test_cocos_own_scorer_takes_the_saved_results(tmp_path):
    path = write_streets(tmp_path, 2) / "truth.json"
    truth = json.loads(path.read_text()) | {"info": {}, "categories": [{"id": 4, "name": "person"}]}
    for image in truth["images"]:
        image["id"] += 70
    for number, entry in enumerate(truth["annotations"], start=1):
        entry |= {"id": number, "image_id": entry["image_id"] + 70, "category_id": 4, "iscrowd": 0, "area": 1}
    path.write_text(json.dumps(truth))
    assert "--overwrite" in cli("evaluate", tmp_path, "--output", path, status=1).stderr
    cli("evaluate", tmp_path, "--output", tmp_path / "results.json")
    labels = COCO(path)
    scorer = COCOeval(labels, labels.loadRes(str(tmp_path / "results.json")), "bbox")
    scorer.evaluate()
    scorer.accumulate()
    scorer.summarize()
    assert scorer.stats[1] == pytest.approx(1)  # AP at an overlap of 0.5

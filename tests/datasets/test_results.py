"""Results reach the right picture and class, or the error says why not."""

import json
import shutil
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from labelled import BOX, LAYOUTS, OTHER_ROW, PERSON_ROW, coco, voc, write
from support import cli, write_streets

from passerby import InputError, evaluate, open_dataset

CAR_AND_PERSON = LAYOUTS["yolo with a list"]
ONE_PICTURE = {"t.json": coco()}
HEADER = "source,x1,y1,x2,y2,score\n"


def lines(*sources, frame=0):
    people = [{"box": BOX, "score": 0.9}]
    return "".join(json.dumps({"source": source, "frame": frame, "people": people}) + "\n" for source in sources)


def listed(image_id, person, *others):
    """A COCO list with BOX as the category `person`, and another box for each of the `others`."""
    boxes = {person: [10, 20, 30, 80]} | {category: [60, 100, 20, 90] for category in others}
    return [
        {"image_id": image_id, "category_id": category, "bbox": box, "score": 0.9} for category, box in boxes.items()
    ]


@pytest.fixture
def boxes_read(tmp_path):
    """A function from a dataset's files and a result's, to the boxes that each picture is given."""

    def read(dataset, results, encode=str.encode, **options):
        path = write(tmp_path / "out", results, encode) / next(iter(results)).split("/")[0]
        evaluation = evaluate(write(tmp_path / "set", dataset), detections=path, **options)
        return [found.xyxy.round(6).tolist() for found in evaluation.detections]

    return read


@pytest.fixture(scope="module")
def streets(tmp_path_factory):
    return write_streets(tmp_path_factory.mktemp("streets"), 3)


@pytest.fixture(scope="module")
def sequence(tmp_path_factory, clip):
    files = {"seqinfo.ini": "[Sequence]\nseqLength=40\n", "gt/gt.txt": "1,1,11,111,40,90,1\n"}
    folder = write(tmp_path_factory.mktemp("mot") / "walk", files)
    shutil.copy(clip, folder / "video.mp4")
    return folder


@pytest.mark.parametrize(("source", "name"), [("streets", "r.csv"), ("sequence", "r.txt"), ("sequence", "yolo")])
def test_what_detect_writes_is_scored_as_the_detector_is(source, name, request, tmp_path):
    folder = request.getfixturevalue(source)
    cli("detect", folder, "--threshold", 0, "--output", tmp_path / name)
    direct, read = evaluate(folder, "net"), evaluate(folder, detections=tmp_path / name)
    assert read.curve.recall[-1] == 1
    for ours, theirs in zip(direct.detections, read.detections, strict=True):
        assert theirs.xyxy == pytest.approx(ours.xyxy, abs=0.011)


def test_yolo_labels_open_as_a_dataset(streets, tmp_path):
    shutil.copytree(streets / "images", tmp_path / "images")
    cli("detect", tmp_path / "images", "--output", tmp_path / "labels")
    assert evaluate(tmp_path, "net").average_precision(0.99) == 1


@pytest.mark.parametrize(
    ("pictures", "source", "place"),
    [
        (["a.png", "b.png"], "C:\\Users\\me\\B.JPG", 1),
        (["a.png", "caf\u00e9.png"], "/Users/me/cafe\u0301.png", 1),
        (["x/a.png", "y/a.png"], "/elsewhere/y/a.png", 1),
        (["old/a.png", "a.png"], "a.png", 1),
        (["a.jpg", "a.png"], "a.png", 1),
        (["a.png", "A.png"], "A.png", 1),
        (["2024.01.png", "2024.01.05.png"], "2024.01.05", 1),
    ],
)
def test_a_picture_is_found_by_another_spelling(pictures, source, place, boxes_read):
    assert boxes_read({"t.json": coco(pictures=pictures)}, {"r.jsonl": lines(source)}).index([BOX]) == place


def test_a_frame_is_found_by_its_own_picture(boxes_read):
    dataset = {"s/img1/000001.jpg": None, "s/img1/000002.jpg": None, "s/gt/gt.txt": "1,1,11,21,30,80"}
    assert boxes_read(dataset, {"r.jsonl": lines("s/000002.jpg")}) == [[], [BOX]]


@pytest.mark.parametrize("image_id", [5, 5.0, "5", "a", "a.png"])
def test_a_coco_list_goes_by_id_or_name(image_id, boxes_read):
    assert boxes_read(ONE_PICTURE, {"r.json": listed(image_id, 7, 1)}) == [[BOX]]


def test_ultralytics_numbers_a_picture_by_its_name(boxes_read):
    dataset = {"000007.png": None, "000139.png": None, "000139.txt": f"0 {PERSON_ROW}"}
    assert boxes_read(dataset, {"r.json": listed(139, 1, 3)}) == [[], [BOX]]


def test_a_file_name_comes_before_an_id_of_another_numbering(boxes_read):
    results = [listed(5, 7)[0] | {"file_name": "5.png"}]
    assert boxes_read({"t.json": coco(pictures=["a.png", "5.png"])}, {"r.json": results}) == [[], [BOX]]


@pytest.mark.parametrize(
    ("dataset", "results"),
    [
        (CAR_AND_PERSON, {"r.json": listed("a", 2, 1)}),
        (CAR_AND_PERSON, {"r.json": listed("a", 1, 0)}),
        (LAYOUTS["yolo"], {"r.json": listed("a", 0, 1, 56)}),
        (CAR_AND_PERSON, {"r/a.txt": f"0 {OTHER_ROW} 0.8\n1 {PERSON_ROW} 0.9"}),
        (CAR_AND_PERSON, {"r/labels/a.txt": f"0 {PERSON_ROW} 0.9\n1 {OTHER_ROW} 1", "r/classes.txt": "person\nbus"}),
        (ONE_PICTURE | {"a.png": None}, {"r/a.txt": f"0 {OTHER_ROW} 0.8 4\n1 {PERSON_ROW} 0.9 5"}),
        (
            {"t.json": coco() | {"images": [{"id": 5, "file_name": "a.png", "width": 100, "height": 200}]}},
            {"r/a.txt": f"1 {PERSON_ROW} 1"},
        ),
        (ONE_PICTURE, {"r.json": coco(score=0.9) | {"annotations": listed(5, 7, 1)}}),
        (LAYOUTS["mot"], {"r/s_1.txt": f"0 {PERSON_ROW} 0.9\n2 {OTHER_ROW} 0.9"}),
        (LAYOUTS["mot"], {"r.txt": "1,1,11,21,30,80,0.9,0,-1\n1,2,1,1,9,9,0.9,2,-1"}),
    ],
)
def test_only_the_category_of_people_is_scored(dataset, results, boxes_read):
    assert boxes_read(dataset, results) == [[BOX]]


@pytest.mark.parametrize(
    ("dataset", "results", "category"),
    [
        (CAR_AND_PERSON | {"classes.txt": "car\nperson\nbus"}, {"r.json": listed("a", 2, 1)}, 2),
        (CAR_AND_PERSON, {"r/a.txt": f"0 {PERSON_ROW} 0.9"}, 0),
        (CAR_AND_PERSON, {"r.json": listed("a", 1, 3, 18)}, 1),
        (ONE_PICTURE, {"r.json": listed(5, 1)}, 1),
        ({"a.xml": voc("person", "dog")}, {"r.json": listed("a", 15, 1)}, 15),
    ],
)
def test_a_category_in_doubt_is_refused_until_it_is_named(dataset, results, category, boxes_read):
    with pytest.raises(InputError, match=r"cannot tell which of its categories is people.*--category"):
        boxes_read(dataset, results)
    assert boxes_read(dataset, results, category=category) == [[BOX]]


@pytest.mark.parametrize(
    ("results", "message"),
    [
        ({"r.json": listed(5, 7) + listed(8, 7) + listed(9, 7)}, "2 of the 3 pictures .* image_id 8, image_id 9"),
        ({"r.jsonl": lines("x/a.png", "y/a.png")}, "1 of the 2 pictures .* y/a.png"),
    ],
)
def test_results_for_unknown_pictures_are_counted_in_an_error(results, message, boxes_read):
    dataset = {"t.json": coco(pictures=["x/a.png"])}
    with pytest.raises(InputError, match=message):
        boxes_read(dataset, results)
    assert boxes_read(dataset, results, allow_unmatched=True) == [[BOX]]


def test_results_for_another_split_are_left_out_and_told_of(boxes_read, caplog):
    dataset = {"val/a.png": None, "train/a.png": None, "instances_val.json": coco()}
    assert boxes_read(dataset, {"r.jsonl": lines("train/a.png", "val/a.png")}) == [[BOX]]
    assert "1 pictures are of another split" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("r.json", lines("\u00e9.png"), "utf-16"),
        ("r.txt", lines("\u00e9.png"), "utf-8"),
        ("r.csv", "sep=;\r\nSource;x1;y1;x2;y2;score\r\n\u00e9.png;10,0;20;40;100;0,9\r\n;;;;;\r\n", "utf-8-sig"),
        ("r.txt", HEADER.replace(",", "\t") + "\u00e9.png\t10\t20\t40\t100\t0.9", "utf-16"),
        ("r.csv", "note," + HEADER + "caf\u00e9,b.png,10,20,40,100,0.9", "cp1252"),
    ],
)
def test_results_as_shells_and_spreadsheets_save_them(name, content, encoding, boxes_read):
    dataset = {"t.json": coco(pictures=["\u00e9.png", "b.png"])}
    assert [BOX] in boxes_read(dataset, {name: content}, lambda text: text.encode(encoding))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("r.json", listed(99, 7), "match none"),
        ("r.jsonl", lines("other.jpg"), "match none"),
        ("r.jsonl", lines("a.mp4"), "match none"),
        ("r.jsonl", lines("train/a.png"), "match none"),
        ("r.jsonl", "", "match none"),
        ("r.txt", "1,-1,1,2,3,4,0.5", "match none"),
        ("r.jsonl", lines("a.png", "a.png"), "results for a.png twice"),
        ("r.csv", HEADER + "a.png,1,2,3,4,1\n\u00e9.png,1,2,3,4,1", "save the file as UTF-8"),
        ("r.csv", HEADER + "a.png,1,5,2,3,4,1", "line 2: it has more cells"),
        ("r.json", '[{"image_id": 5, "bbox": [1, 2, 3, 4]}]', "result 0: the key 'score'"),
        ("r.jsonl", lines("a.png") + '{"sou', r"r\.jsonl, line 2"),
        ("r/a.txt", f"1 {PERSON_ROW} 0.9\n1 {PERSON_ROW}", "a row has no score"),
        ("r/a.txt", f"1 0.95 {PERSON_ROW}", "the score before the box"),
        ("r/a.jpg", "", "it holds no results"),
    ],
)
def test_unusable_results_are_an_error_and_never_a_score(name, content, message, boxes_read):
    with pytest.raises(InputError, match=message):
        boxes_read(ONE_PICTURE | {"val/a.png": None}, {name: content}, lambda text: text.encode("cp1252"))


@pytest.mark.parametrize(
    ("results", "message"),
    [
        ({"r.txt": "0,-1,1,2,3,4,0.5"}, "count from 1"),
        ({"r.txt": "1,-1,1,2,3,4,0.5\n2,-1,1,2,3,4,0.5"}, "1 of the 2 pictures"),
        ({"r.jsonl": lines("other/img1/000001.jpg")}, "match none"),
    ],
)
def test_results_beyond_a_sequence_are_an_error(results, message, boxes_read):
    with pytest.raises(InputError, match=message):
        boxes_read(LAYOUTS["mot"], results)


JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.sampled_from(["walk", "", [1, 2, 3, 4]]),
    lambda values: (
        st.lists(values, max_size=2)
        | st.dictionaries(st.sampled_from("source people frame box score image_id bbox category_id".split()), values)
    ),
    max_leaves=8,
)


@given(
    st.binary(max_size=40)
    | st.text("0123456789,,,-e. \n", max_size=60).map(str.encode)
    | JSON.map(lambda value: json.dumps(value).encode()),
    st.sampled_from(["r.txt", "r.csv", "r.json", "r.jsonl", "r/walk_1.txt"]),
)
def test_any_bytes_give_results_or_a_clear_error(sequence, content, name):
    path = write(sequence.parent, {name: ""}, lambda _: content) / name.split("/")[0]
    with suppress(InputError):
        assert all(
            np.isfinite(found.xyxy).all() for found in evaluate(open_dataset(sequence), detections=path).detections
        )

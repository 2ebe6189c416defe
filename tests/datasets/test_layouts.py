"""What holds for every format: one reading however the file was saved, and an error that names the cause."""

import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from labelled import BOX, LAYOUTS, PASCAL, PERSON_ROW, coco, cvat, cvat_image, kitti, labelme, people_in, voc, write

from passerby import InputError, open_dataset

AS_SAVED = {
    "clean": str.encode,
    "windows": lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "blank lines": lambda text: (text.replace("\n", "\n\n") + "  \n").encode(),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("saved", AS_SAVED)
def test_each_layout_gives_the_same_box(layout, saved, tmp_path):
    dataset = open_dataset(write(tmp_path, LAYOUTS[layout], AS_SAVED[saved]))
    (sample,) = dataset.samples
    assert sample.xyxy == pytest.approx(np.array([BOX]))
    assert not sample.ignored.any()
    assert next(dataset.pictures()).shape == (200, 100, 3)


@pytest.mark.parametrize(
    ("layout", "name"),
    [
        ("coco", "annotations/instances_val.json"),
        ("cvat", "annotations.xml"),
        ("crowdhuman", "annotation_val.odgt"),
        ("labelme", "a.json"),
        ("mot", "s/gt/gt.txt"),
        ("yolo with names", "data.yaml"),
    ],
)
def test_a_label_file_opens_as_its_folder_does(layout, name, tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, LAYOUTS[layout]))
    assert people_in(name) == people_in(".") == [[BOX]]
    assert open_dataset(name).samples[0].path.exists()


def test_pascal_in_latin_1(tmp_path):
    assert people_in(write(tmp_path, LAYOUTS["inria"], lambda text: text.encode("latin-1"))) == [[BOX]]


def test_results_in_the_folder_are_not_taken_for_the_truth(tmp_path):
    assert open_dataset(write(tmp_path, LAYOUTS["yolo"] | {"results.json": coco(score=0.9)})).layout == "yolo"


def test_labels_find_a_picture_whose_accents_are_decomposed(tmp_path):
    composed, decomposed = "caf\u00e9", "cafe\u0301"
    for number, labels in enumerate(
        [{"t.json": coco(pictures=[f"{composed}.PNG"])}, {f"{composed}.txt": "0 " + PERSON_ROW}]
    ):
        (sample,) = open_dataset(write(tmp_path / str(number), labels | {f"{decomposed}.png": None})).samples
        assert (sample.path.stem, len(sample.xyxy)) == (decomposed, 1)


def test_labels_find_their_picture_among_many_of_its_name(tmp_path):
    files = {f"{camera}/{name}": content for camera in range(20) for name, content in LAYOUTS["voc"].items()}
    samples = open_dataset(write(tmp_path, files)).samples
    assert [sample.path.parts[-3] for sample in samples] == list(map(str, range(20)))


def test_labels_do_not_take_the_picture_of_another_split(tmp_path):
    files = {"training/label_2/a.txt": kitti("Pedestrian"), "testing/image_2/a.png": None}
    assert open_dataset(write(tmp_path, files)).samples[0].path is None


def test_pictures_with_other_files_open_without_labels(tmp_path):
    others = {
        "README.txt": "1 2 3 4 labels of a.png",
        "names.csv": "1.png\n2.png\n3.png\n4.png\n",
        "settings.json": {"size": [1, 2, 3, 4], "backup": "Dropbox"},
        "labels.jsonl": '\n{"0123456789abcdef":[[1,2,3,4,0.9]]}',
        "out.jsonl": '{"source": "a.png", "frame": 0, "people": [{"box": [1, 2, 3, 4], "score": 1}]}',
    }
    dataset = open_dataset(write(tmp_path, {"a.png": None} | others))
    assert (len(dataset), dataset.labelled) == (1, False)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("_annotations.csv", "filename,width,height,class,xmin,ymin,xmax,ymax\na.png,100,200,person,10,20,40,100"),
        ("export.json", [{"image": "a.png", "annotations": [{"coordinates": {"x": 1, "y": 2, "width": 3}}]}]),
        ("via.json", '{"a":{"filename":"a.png","regions":[{"shape":{"x":1,"y":2,"width":3,"height":4}}]}}'),
        ("labelTxt/a.txt", "10 20 40 20 40 100 10 100 person 0"),
        ("all.txt", "a.png 10,20,40,100,0"),
        ("default.tfrecord", "\x01"),
        ("SegmentationClass/a.png", None),
    ],
)
def test_labels_of_an_unknown_format_are_refused_by_name(name, content, tmp_path):
    with pytest.raises(InputError, match=f"cannot read the labels in .*{name.split('/')[0]}"):
        open_dataset(write(tmp_path, {"a.png": None, name: content}))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"gt/gt.txt": "1,1,1,1,5,5\n2,1,x,1,5,5"}, r"gt\.txt, line 2"),
        ({"gt/gt.txt": "1,1,,1,5,5,1,1"}, r"gt\.txt, line 1"),
        ({"gt/gt.txt": "0,1,1,1,5,5"}, "count from 1"),
        ({"gt/gt.txt": "1,1,1,1,5,5,1,0,1\n1,2,1,1,5,5,1,2,1"}, "class 0 among others"),
        ({"a.json": coco(bbox=[1, 2, 3])}, r"a\.json: annotations\[1\]: 'bbox'"),
        ({"a.json": coco(bbox=None)}, "the key 'bbox' is missing"),
        ({"a.json": coco(bbox="wide")}, r"annotations\[0\]\.bbox"),
        ({"a.json": coco(), "b.json": coco()}, "name one of"),
        ({"x/a.png": None, "a.json": coco(pictures=["x/a.png", "y/a.png"])}, "lead to the one picture"),
        ({"a.json": "[" * 100_000}, r"a\.json"),
        ({"a.xml": "<annotation><object>"}, r"a\.xml.*line 1"),
        ({"a.xml": voc("person").replace("41.0", "wide")}, r"a\.xml: <xmax> must be a number"),
        ({"a.xml": cvat(cvat_image('<polyline label="person" points="1,2;3,4"/>'))}, "a.png: .*<polyline>"),
        ({"a.json": labelme(("person", "point", [[1, 2]]))}, r"a\.json: a person is marked by a point"),
        ({"a.png": None, "a.json": labelme(), "b.png": None, "b.json": ""}, r"b\.json: not valid JSON"),
        ({"a.txt": kitti("Pedestrian") + "Car 0 0"}, r"a\.txt, line 2"),
        ({"a.jpg.txt": "2\n1 10 20 40 100"}, "number of objects, which is 1"),
        ({"a.odgt": '{"ID": "a", "gtboxes": []}\n{"ID": "b"}'}, r"a\.odgt, line 2: .*gtboxes"),
        ({"a.png": None, "a.txt": "0 25 60 30 80"}, "fractions"),
        ({"a.png": None, "a.txt": "", "b.txt": f"0 {PERSON_ROW}"}, r"no picture for .*b\.txt"),
        ({"a.txt": PASCAL.format("?", 2, 3, 4, o=0, folder="")}, r"a\.txt: line 6"),
        ({"notes.txt": "hello"}, "no pictures"),
    ],
)
def test_a_malformed_file_is_named_with_its_line_or_key(files, message, tmp_path):
    with pytest.raises(InputError, match=message):
        open_dataset(write(tmp_path, files))


@pytest.mark.parametrize("layout", LAYOUTS)
@given(
    at=st.floats(0, 1),
    junk=st.binary(max_size=4)
    | st.sampled_from(["", "-1", "0", "1e999", "9" * 30, "null", "[]", '""', "\n"]).map(str.encode),
)
def test_any_damage_gives_boxes_or_a_clear_error(layout, tmp_path_factory, at, junk):
    def damage(text):
        """One word or sign is replaced, so that much of the file's syntax survives."""
        tokens = re.findall(rb'"\w*"|[\w.]+|\s+|.', text.encode()) or [b""]
        tokens[int(at * (len(tokens) - 1))] = junk
        return b"".join(tokens)

    with suppress(InputError):
        samples = open_dataset(write(tmp_path_factory.getbasetemp() / layout, LAYOUTS[layout], damage)).samples
        assert all(np.isfinite(sample.xyxy).all() for sample in samples)

import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from passerby import InputError, open_dataset
from passerby.outputs.drawing import save_picture

BOX = [[10, 20, 40, 100]]
PASCAL = """# Compatible with PASCAL Annotation Version 1.00
Image filename : "Set/{folder}/a.png"
Database : "The INRIA Rhône-Alpes Annotated Person Database"
Objects with ground truth : 1 {{ "PASperson" }}
# Top left pixel co-ordinates : ({o}, {o})
Bounding box for object 1 "PASperson" (Xmin, Ymin) - (Xmax, Ymax) : ({0}, {1}) - ({2}, {3})
"""
AS_SAVED = {
    "clean": str.encode,
    "windows": lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: (text.replace("\n", "\n\n") + "  \n").encode(),
}


def write(root, files, encode=str.encode):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            save_picture(np.zeros((200, 100, 3), np.uint8), root / name)
        else:
            (root / name).write_bytes(encode(content))
    return root


def coco(name="person", **changes):
    annotations = [{"image_id": 5, "category_id": kind, "bbox": [10, 20, 30, 80]} | changes for kind in (1, 7)]
    categories = [{"id": 1, "name": "car"}, {"id": 7, "name": name}]
    return json.dumps(
        {"images": [{"id": 5, "file_name": "a.png"}], "annotations": annotations, "categories": categories}, indent=1
    )


def voc(name="person", difficult=0):
    corners = "<xmin>11</xmin><ymin>21</ymin><xmax>41.0</xmax><ymax>101</ymax>"
    return f"<object><name>{name}</name><difficult>{difficult}</difficult><bndbox>{corners}</bndbox></object>\n"


LAYOUTS = {
    "inria": {"pos/a.png": None, "annotations/a.txt": PASCAL.format(10, 20, 40, 100, o=0, folder="pos")},
    "penn-fudan": {
        "PNGImages/a.png": None,
        "PedMasks/a.png": None,
        "Annotation/a.txt": PASCAL.format(11, 21, 41, 101, o=1, folder="PNGImages"),
    },
    "voc": {"JPEGImages/a.jpg": None, "Annotations/a.xml": f"<annotation>{voc()}{voc('dog')}</annotation>"},
    "coco": {"val/a.png": None, "train/a.png": None, "annotations/instances_val.json": coco("Pedestrian")},
    "yolo": {"images/a.png": None, "labels/a.txt": "0 0.25 0.3 0.3 0.4\n2 0.5 0.5 0.1 0.1\n"},
    "yolo with names": {
        "v/images/a.png": None,
        "v/labels/a.txt": "0 .5 .5 .1 .1\n1,0.25,0.3,0.3,0.4\n",
        "data.yaml": "names: [car, Person]\n",
    },
    "yolo outlines": {"a.png": None, "a.txt": "0 0.1 0.1 0.4 0.2 0.3 0.5\n"},
    "mot": {"s/img1/000001.jpg": None, "s/gt/gt.txt": "1,1,11,21,30,80,1,-1,-1,-1\n"},
    "mot from a spreadsheet": {"img1/000001.jpg": None, "gt/gt.txt": "frame;id;x;y;w;h;keep\n1;1;11,0;21;30;80;1\n"},
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("saved", AS_SAVED)
def test_each_layout_gives_the_same_box(layout, saved, tmp_path):
    dataset = open_dataset(write(tmp_path, LAYOUTS[layout], AS_SAVED[saved]))
    (sample,) = dataset.samples
    assert sample.xyxy == pytest.approx(np.array(BOX))
    assert not sample.ignored.any()
    assert next(dataset.pictures()).shape == (200, 100, 3)


def test_results_in_the_folder_are_not_taken_for_the_truth(tmp_path):
    assert open_dataset(write(tmp_path, LAYOUTS["yolo"] | {"results.json": coco(score=0.9)})).layout == "yolo"


def test_pascal_in_latin_1(tmp_path):
    folder = write(tmp_path, LAYOUTS["inria"], lambda text: text.encode("latin-1"))
    assert open_dataset(folder).samples[0].xyxy.tolist() == BOX


def test_crowds_and_difficult_people_are_ignore_regions(tmp_path):
    for name, files in {
        "a": {"a.json": coco(iscrowd=1)},
        "b": {"a.xml": f"<annotation>{voc(difficult=1)}</annotation>"},
    }.items():
        assert open_dataset(write(tmp_path / name, files)).samples[0].ignored.tolist() == [True]


def test_mot16_classes_and_visibility(tmp_path):
    rows = [f"2,1,11,21,30,80,{rest}" for rest in ("1,1,0.65", "1,1,0.6", "0,1,1", "0,7,1", "0,3,1")]
    samples = open_dataset(
        write(tmp_path, {"gt/gt.txt": "\n".join(rows), "seqinfo.ini": "[Sequence]\nseqLength=3"})
    ).samples
    assert [sample.ignored.tolist() for sample in samples] == [[], [False, True, True, True], []]


def test_an_empty_or_missing_yolo_file_means_nobody(tmp_path):
    files = LAYOUTS["yolo"] | {"images/b.png": None, "labels/b.txt": "", "images/c.png": None}
    assert [len(sample.xyxy) for sample in open_dataset(write(tmp_path, files)).samples] == [1, 0, 0]


def test_vbb_labels_and_whole_number_boxes(tmp_path):
    people = np.zeros((1, 3), [(key, object) for key in ("id", "pos", "posv")])
    for index in range(3):
        people[0, index] = (index + 1, np.array([10, 20, 30, 80], np.uint8), np.array([10, 20, 30, 40], np.uint8))
    lists = np.empty((1, 60), object)
    for frame in range(60):
        lists[0, frame] = people if frame == 29 else np.zeros((0, 0))
    (tmp_path / "set06").mkdir()
    labels = np.array([["person", "people", "person-fa"]], object)
    savemat(tmp_path / "set06/V000.vbb", {"A": {"nFrame": 60, "objLists": lists, "objLbl": labels}}, appendmat=False)
    first, second = open_dataset(tmp_path).samples
    assert first.name == "set06_V000_I00029.jpg"
    assert (first.xyxy.tolist(), first.ignored.tolist()) == (BOX * 2, [False, True])
    assert (first.visibility.tolist(), len(second.xyxy)) == ([0.5, 0.5], 0)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"gt/gt.txt": "1,1,1,1,5,5\n2,1,x,1,5,5"}, r"gt\.txt, line 2"),
        ({"gt/gt.txt": "1,1,,1,5,5,1,1"}, r"gt\.txt, line 1"),
        ({"train/a.png": None, "train/a.txt": "", "val/b.png": None}, "splits train and val"),
        ({"a.json": coco(bbox=[1, 2, 3])}, r"a\.json: annotations\[1\]: 'bbox'"),
        ({"a.json": coco().replace('"bbox"', '"box"')}, "the key 'bbox' is missing"),
        ({"a.json": coco("dog")}, "no category is named person"),
        ({"a.json": coco(), "b.json": coco()}, "name one of"),
        ({"a.json": "[" * 100_000}, r"a\.json"),
        ({"a.xml": "<annotation><object>"}, r"a\.xml.*line 1"),
        ({"a.png": None, "a.txt": "0 25 60 30 80"}, "fractions"),
        ({"a.txt": PASCAL.format("?", 2, 3, 4, o=0, folder="")}, r"a\.txt: line 6"),
        ({"notes.txt": "hello"}, "no pictures"),
    ],
)
def test_a_malformed_file_is_named_with_its_line_or_key(files, message, tmp_path):
    with pytest.raises(InputError, match=message):
        open_dataset(write(tmp_path, files))


@pytest.mark.parametrize("layout", ["inria", "mot", "yolo"])
@given(at=st.floats(0, 1), junk=st.binary(max_size=8) | st.text("0123456789,-e. \n", max_size=12).map(str.encode))
def test_any_bytes_give_boxes_or_a_clear_error(layout, tmp_path_factory, at, junk):
    def damage(text):
        return text.encode()[: int(at * len(text))] + junk + text.encode()[int(at * len(text)) + 1 :]

    with suppress(InputError):
        assert all(
            np.isfinite(sample.xyxy).all()
            for sample in open_dataset(write(tmp_path_factory.getbasetemp() / layout, LAYOUTS[layout], damage)).samples
        )

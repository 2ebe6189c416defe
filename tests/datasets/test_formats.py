"""The rules that are particular to a format."""

import base64
import shutil

import numpy as np
import pytest
from labelled import (
    BOX,
    CVAT_BOX,
    LAYOUTS,
    OTHER_ROW,
    PERSON_ROW,
    coco,
    crowdhuman,
    cvat,
    cvat_image,
    kitti,
    labelme,
    people_in,
    voc,
    write,
)
from scipy.io import savemat

from passerby import InputError, open_dataset

FLAGGED = CVAT_BOX.format("").replace("/>", '><attribute name="ignore">true</attribute></box>')


@pytest.mark.parametrize(
    ("name", "content", "ignored"),
    [
        ("a.json", coco(iscrowd=1), [True]),
        ("a.xml", voc("person", extra="<difficult>1</difficult>"), [True]),
        ("a.xml", cvat(cvat_image(FLAGGED)), [True]),
        (
            "a.json",
            labelme(*((name, "rectangle", [[1, 2], [3, 4]]) for name in ("person", "__ignore__"))),
            [False, True],
        ),
        ("a.txt", kitti("Car", "DontCare", "Person_sitting", "Pedestrian"), [True, True, False]),
        ("a.jpg.txt", "5\n" + "".join(f"{kind} 1 2 3 4\n" for kind in range(1, 6)), [False] + [True] * 4),
        ("a.odgt", crowdhuman({"tag": "mask"}, {"tag": "person", "extra": {"ignore": 1}}), [True, True]),
    ],
)
def test_ignore_regions(name, content, ignored, tmp_path):
    assert open_dataset(write(tmp_path, {name: content})).samples[0].ignored.tolist() == ignored


def test_coco_ids_may_be_spelt_as_floats_or_text(tmp_path):
    assert people_in(write(tmp_path, {"a.json": coco(image_id=5.0, category_id="7")})) == [[BOX, BOX]]


def test_coco_instances_come_before_captions(tmp_path):
    captions = {"images": [], "annotations": [{"image_id": 5, "caption": "A street"}]}
    assert people_in(write(tmp_path, {"instances_val.json": coco(), "captions_val.json": captions})) == [[BOX]]


def test_labelme_shapes_and_groups(tmp_path):
    shapes = labelme(
        ("person", "circle", [[50, 50], [53, 54]]),
        ("person", "polygon", [[10, 20], [30, 25], [20, 50]], 1),
        ("person", "polygon", [[40, 70], [15, 100], [20, 60]], 1),
        ("person", "rectangle", [[1, 2], [3, 4]], 2),
        ("person", "point", [[9, 9]], 2),
    )
    assert people_in(write(tmp_path, {"a.json": shapes})) == [[[45, 45, 55, 55], BOX, [1, 2, 3, 4]]]


def test_labelme_may_hold_the_picture_itself(photo, scene, tmp_path):
    files = {"a.json": labelme() | {"imageData": base64.b64encode(photo.read_bytes()).decode()}}
    assert (next(open_dataset(write(tmp_path / "set", files)).pictures()) == scene[0]).all()


@pytest.mark.parametrize(
    "shapes",
    [
        '<box label="person" xtl="-15" ytl="45" xbr="65" ybr="75" rotation="90"/>',
        '<ellipse label="person" cx="25" cy="60" rx="40" ry="15" rotation="270"/>',
        '<mask label="person" rle="0, 2400" left="10" top="20" width="30" height="80"/>',
        '<polygon label="person" points="10,20;20,30;15,40" group_id="3"/>'
        '<polygon label="person" points="40,100;20,90;30,80" group_id="3"/>',
    ],
)
def test_cvat_shapes(shapes, tmp_path):
    assert people_in(write(tmp_path, {"a.xml": cvat(cvat_image(shapes))})) == [[BOX]]


def test_cvat_tracks_end_outside_and_keep_to_the_tasks_frames(clip, tmp_path):
    shapes = CVAT_BOX.format('frame="15" outside="0"') + CVAT_BOX.format('frame="20" outside="1"')
    task = "<size>3</size><start_frame>10</start_frame><frame_filter>step=5</frame_filter>"
    shutil.copy(clip, write(tmp_path, {"annotations.xml": cvat(f'<track label="person">{shapes}</track>', task)}))
    dataset = open_dataset(tmp_path)
    assert [(sample.frame, len(sample.xyxy)) for sample in dataset.samples] == [(10, 0), (15, 1), (20, 0)]
    assert len(list(dataset.pictures())) == 3


@pytest.mark.parametrize("spare", ["", ",-1"])
def test_mot16_classes_and_visibility(spare, tmp_path):
    rows = [f"2,1,11,21,30,80,{rest}{spare}" for rest in ("1,1,0.65", "1,1,0.6", "0,1,1", "0,7,1", "1,3,1", "0,6,1")]
    for name, ignored in (("MOT17-02", [False, True, True, True]), ("MOT20-01", [False, True, True, True, True])):
        files = {"gt/gt.txt": "\n".join(rows), "seqinfo.ini": "[Sequence]\nseqLength=3"}
        samples = open_dataset(write(tmp_path / name, files)).samples
        assert [sample.ignored.tolist() for sample in samples] == [[], ignored, []]


@pytest.mark.parametrize("place", ["3.5,0.2,0", "3,12,0"])
def test_mot15_world_coordinates_are_no_class(place, tmp_path):
    assert people_in(write(tmp_path, {"gt/gt.txt": f"1,1,11,21,30,80,1,{place}"})) == [[BOX]]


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
    assert (first.xyxy.tolist(), first.ignored.tolist()) == ([BOX] * 2, [False, True])
    assert (first.visibility.tolist(), len(second.xyxy)) == ([0.5, 0.5], 0)


def test_an_empty_or_missing_yolo_file_means_nobody(tmp_path):
    files = LAYOUTS["yolo"] | {"images/b.png": None, "labels/b.txt": "", "images/c.png": None}
    assert people_in(write(tmp_path, files)) == [[BOX], [], []]


@pytest.mark.parametrize(
    ("name", "content", "dataset"),
    [
        ("labels/val/classes.txt", "dog\nperson", "."),
        ("labels/classes.txt", "dog\nperson", "images/val"),
        ("images/val/_darknet.labels", "dog\nperson", "."),
        ("cfg/obj.names", "dog\nperson", "."),
        ("custom.yml", "names:\n  1: person\n  0: dog", "images/val"),
        ("notes.json", {"categories": [{"id": 0, "name": "dog"}, {"id": 1, "name": "person"}]}, "."),
    ],
)
def test_yolo_finds_each_tools_list_of_classes(name, content, dataset, tmp_path):
    files = {"images/val/a.png": None, "labels/val/a.txt": f"0 {OTHER_ROW}\n1 {PERSON_ROW}", name: content}
    assert people_in(write(tmp_path, files) / dataset) == [[BOX]]


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ({"data.yaml": "names: [person, a, b]", "labels/classes.txt": "dog\nperson"}, "class 0 is 'person' in"),
        ({"data.yaml": "names: [person]"}, "class 2, which .* does not list"),
    ],
)
def test_a_yolo_list_that_does_not_fit_is_refused(lists, message, tmp_path):
    with pytest.raises(InputError, match=message):
        open_dataset(write(tmp_path, LAYOUTS["yolo"] | lists))


OUTLINE = "0.1 0.1 0.4 0.1 0.4 0.5 0.1 0.5"


@pytest.mark.parametrize(
    ("row", "setting"),
    [
        (f"{PERSON_ROW} 0.9", ""),
        (f"{PERSON_ROW} 12", ""),
        (f"{PERSON_ROW} 0.9 1", ""),
        (f"{PERSON_ROW} 0.9 12", ""),
        (OUTLINE, ""),
        (f"{OUTLINE} 0.9", ""),
        (f"{OUTLINE} 0.9 12", ""),
        (OUTLINE + " 0.2 0.3" * 15, ""),
        (PERSON_ROW + " 0.2 0.4" * 17, "kpt_shape: [17, 2]"),
        (PERSON_ROW + " 0.2 0.4 2" * 4, "kpt_shape: [4, 3]"),
        (PERSON_ROW + " 0.2 0.4 2 0 0 0" * 2, ""),
        (PERSON_ROW + " 0.2 0.4 0.8" * 17 + " 0.9 3", "kpt_shape: [17, 3]"),
    ],
)
def test_yolo_rows_with_more_than_a_box(row, setting, tmp_path):
    files = {"a.png": None, "a.txt": f"0 {row}", "data.yaml": f"names: [person]\n{setting}"}
    assert people_in(write(tmp_path, files)) == [[BOX]]


def test_yolo_keypoints_are_told_from_an_outline_without_a_kpt_shape(tmp_path):
    files = {"a.png": None, "a.txt": "0 0.8 0.7 0.2 0.4" + " 0.8 0.6" * 17}
    assert people_in(write(tmp_path, files)) == [[[70, 100, 90, 180]]]

"""Which split is read, and which classes are people."""

import pytest
from labelled import BOX, CVAT_BOX, PERSON_ROW, coco, crowdhuman, cvat, cvat_image, people_in, voc, write
from support import cli, json_lines

from passerby import InputError, open_dataset

ROW = f"0 {PERSON_ROW}"
YOLO_PAIRS = {"a.png": None, "a.txt": ROW, "b.png": None, "b.txt": ROW}
# Each has a picture called a for training, and one called b for validation.
SPLIT_LAYOUTS = {
    "roboflow": {
        "train/images/a.png": None,
        "train/labels/a.txt": ROW,
        "valid/images/b.png": None,
        "valid/labels/b.txt": ROW,
    },
    "cvat's yolo": {
        "obj_Train_data/a.png": None,
        "obj_Train_data/a.txt": ROW,
        "obj_Validation_data/b.png": None,
        "obj_Validation_data/b.txt": ROW,
    },
    "darknet": YOLO_PAIRS | {"train.txt": "data/obj/a.png", "valid.txt": "data/obj/b.png"},
    "yaml": {
        "day/a.png": None,
        "day/a.txt": ROW,
        "night/b.png": None,
        "night/b.txt": ROW,
        "data.yaml": "train: day\nval: night\nnames: [person]",
    },
    "voc": {
        "Annotations/a.xml": voc("person"),
        "Annotations/b.xml": voc("person"),
        "ImageSets/Main/train.txt": "a",
        "ImageSets/Main/val.txt": "b",
        "ImageSets/Main/dog_val.txt": "b -1",
    },
    "widerperson": {
        "Annotations/a.jpg.txt": "0",
        "Annotations/b.jpg.txt": "1\n1 10 20 40 100",
        "train.txt": "a",
        "val.txt": "b",
    },
    "coco": {"instances_train2017.json": coco(), "instances_val2017.json": coco(pictures=["b.png"])},
    "crowdhuman": {
        "annotation_train.odgt": crowdhuman(),
        "annotation_val.odgt": crowdhuman({"tag": "person"}).replace("1,a", "b"),
    },
    "cvat": {
        "annotations.xml": cvat(
            cvat_image("", "a.png", 'subset="Train"') + cvat_image(CVAT_BOX.format(""), "b.png", 'subset="Validation"')
        )
    },
}


@pytest.mark.parametrize("layout", SPLIT_LAYOUTS)
def test_splits_are_never_read_together(layout, tmp_path):
    write(tmp_path, SPLIT_LAYOUTS[layout])
    with pytest.raises(InputError, match=r"(?i)splits train\w* and val\w*; pick one with --split"):
        open_dataset(tmp_path)
    with pytest.raises(InputError, match="no labelled split called 'test', only"):
        open_dataset(tmp_path, split="test")
    assert people_in(tmp_path, split="val") == [[BOX]]
    assert open_dataset(tmp_path, split="val").samples[0].name[0] == "b"


@pytest.mark.parametrize(("layout", "name"), [("voc", "ImageSets/Main/val.txt"), ("darknet", "valid.txt")])
def test_a_list_of_pictures_opens_its_split(layout, name, tmp_path):
    (sample,) = open_dataset(write(tmp_path, SPLIT_LAYOUTS[layout]) / name).samples
    assert sample.name[0] == "b"


def test_a_listed_voc_picture_without_a_file_has_nobody(tmp_path):
    files = {"a.jpg": None, "b.jpg": None, "c.jpg": None, "a.xml": voc("person"), "ImageSets/Main/default.txt": "a\nb"}
    assert people_in(write(tmp_path, files)) == [[BOX], []]


@pytest.mark.parametrize(
    "places",
    [
        "train: ../train/images\nval: ../valid/images",
        "path: /content/elsewhere\ntrain: train/images\nval: [valid/images]",
        "train: 'C:\\sets\\mine\\train\\images'\nval: list.txt",
    ],
)
def test_a_data_yaml_gives_its_validation_split_unless_asked(places, tmp_path):
    files = {"data.yaml": f"{places}\nnames: [person]", "list.txt": "./valid/images/b.png"}
    path = write(tmp_path, SPLIT_LAYOUTS["roboflow"] | files) / "data.yaml"
    assert [sample.name for sample in open_dataset(path).samples] == ["b.png"]
    assert [sample.name for sample in open_dataset(path, split="train").samples] == ["a.png"]


def test_a_split_without_label_files_is_not_taken_for_empty(tmp_path):
    with pytest.raises(InputError, match="no YOLO label file for any picture of the split test"):
        open_dataset(write(tmp_path, SPLIT_LAYOUTS["roboflow"] | {"test/images/c.png": None}), split="test")


ROBOFLOW = coco("walker") | {
    "categories": [
        {"id": 0, "name": "people", "supercategory": "none"},
        {"id": 1, "name": "car", "supercategory": "people"},
        {"id": 7, "name": "walker", "supercategory": "people"},
    ]
}


@pytest.mark.parametrize(
    "files",
    [
        {"a.xml": voc("walker", "car")},
        {"a.json": ROBOFLOW},
        {"a.png": None, "a.txt": ROW, "data.yaml": "names: [walker]"},
    ],
)
def test_labels_without_people_are_refused_until_a_class_is_named(files, tmp_path):
    with pytest.raises(InputError, match=r"--people. It has .*walker \(1\)"):
        open_dataset(write(tmp_path, files))
    with pytest.raises(InputError, match="no class 'waler'"):
        open_dataset(tmp_path, people="waler")
    assert people_in(tmp_path, people="Walker") == [[BOX]]
    assert people_in(tmp_path, people="person") == [[]]


def test_the_command_takes_a_split_and_classes_by_number(tmp_path):
    files = SPLIT_LAYOUTS["roboflow"] | {"valid/labels/b.txt": f"3 {PERSON_ROW}\n4 {PERSON_ROW}\n5 {PERSON_ROW}"}
    options = ["--split", "val", "--people", 3, "--people", 5, "--json"]
    (row,) = json_lines(cli("evaluate", write(tmp_path, files), *options).stdout)
    assert (row["pictures"], row["targets"], row["labels"]["other_classes"]) == (1, 2, {"4": 1})

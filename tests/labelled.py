"""Small datasets in every format, as their tools write them. In each, BOX is the one person in a 100x200 picture."""

import json

import numpy as np

from passerby import open_dataset
from passerby.outputs.drawing import save_picture

BOX = [10, 20, 40, 100]
PERSON_ROW, OTHER_ROW = "0.25 0.3 0.3 0.4", "0.7 0.8 0.2 0.1"
PASCAL = """# Compatible with PASCAL Annotation Version 1.00
Image filename : "Set/{folder}/a.png"
Database : "The INRIA Rhône-Alpes Annotated Person Database"
Objects with ground truth : 1 {{ "PASperson" }}
# Top left pixel co-ordinates : ({o}, {o})
Bounding box for object 1 "PASperson" (Xmin, Ymin) - (Xmax, Ymax) : ({0}, {1}) - ({2}, {3})
"""
CVAT_BOX = '<box label="person" occluded="0" xtl="10" ytl="20" xbr="40.00" ybr="100" {}/>'


def write(root, files, encode=str.encode):
    """A file's content is text, a value to write as JSON, or None for a picture."""
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            save_picture(np.zeros((200, 100, 3), np.uint8), root / name)
        else:
            text = content if isinstance(content, str) else json.dumps(content, indent=1, ensure_ascii=False)
            (root / name).write_bytes(encode(text))
    return root


def people_in(path, **options):
    """The boxes of each picture's people."""
    return [sample.xyxy[~sample.ignored].round(6).tolist() for sample in open_dataset(path, **options).samples]


def coco(name="person", pictures=("a.png",), **changes):
    """Each picture has a car, of category 1, and a person, of category 7. Ids count from 5."""
    images = [{"id": number, "file_name": picture} for number, picture in enumerate(pictures, start=5)]
    annotations = [
        {"image_id": image["id"], "category_id": kind, "bbox": [10, 20, 30, 80]} | changes
        for image in images
        for kind in (1, 7)
    ]
    categories = [{"id": 1, "name": "car"}, {"id": 7, "name": name}]
    return {"images": images, "annotations": annotations, "categories": categories}


def voc(*names, extra=""):
    corners = "<bndbox><xmin>11</xmin><ymin>21</ymin><xmax>41.0</xmax><ymax>101</ymax></bndbox>"
    things = "".join(f"<object><name>{name}</name>{extra}{corners}</object>\n" for name in names)
    return f"<annotation><filename>a.jpg</filename>\n{things}</annotation>"


def labelme(*shapes):
    """Each shape is a label, a type, points and perhaps a group."""
    keys = ("label", "shape_type", "points", "group_id")
    shapes = [{"group_id": None} | dict(zip(keys, shape, strict=False)) for shape in shapes]
    return {"version": "5.4.1", "shapes": shapes, "imagePath": "..\\old\\a.png", "imageData": None}


def cvat(body, task=""):
    labels = "<labels><label><name>car</name></label><label><name>person</name></label></labels>"
    return f"<annotations><version>1.1</version>\n<meta><task>{task}{labels}</task></meta>\n{body}\n</annotations>"


def cvat_image(shapes, name="a.png", extra=""):
    return f'<image id="0" name="{name}" width="100" height="200" {extra}>{shapes}</image>'


def kitti(*kinds):
    return "".join(f"{kind} 0.00 1 -0.2 10.00 20 40 100 1.89 0.48 1.20 1.84 1.47 8.41 0.01\n" for kind in kinds)


def crowdhuman(*bodies):
    sizes = {"fbox": [10, 20, 30, 80], "vbox": [10, 20, 30, 30], "hbox": [20, 20, 9, 9]}
    return json.dumps({"ID": "1,a", "gtboxes": [sizes | body for body in bodies]}) + "\n"


LAYOUTS = {
    "inria": {"pos/a.png": None, "annotations/a.txt": PASCAL.format(10, 20, 40, 100, o=0, folder="pos")},
    "penn-fudan": {
        "PNGImages/a.png": None,
        "PedMasks/a.png": None,
        "Annotation/a.txt": PASCAL.format(11, 21, 41, 101, o=1, folder="PNGImages"),
    },
    "voc": {"JPEGImages/a.jpg": None, "Annotations/a.xml": voc("person", "dog")},
    "labelme's voc": {
        "JPEGImages/a.jpg": None,
        "AnnotationsVisualization/a.jpg": None,
        "Annotations/a.xml": voc("person"),
        "class_names.txt": "_background_\nperson",
    },
    "labelme xml": {
        "a.jpg": None,
        "a.xml": "<annotation><object><name>person</name><deleted>0</deleted><polygon><pt><x>10</x><y>20</y></pt>"
        "<pt><x>40</x><y>100</y></pt></polygon></object><object><name>person</name><deleted>1</deleted></object>"
        "</annotation>",
    },
    "coco": {"val/a.png": None, "train/a.png": None, "annotations/instances_val.json": coco("Pedestrian")},
    "labelme": {
        "a.png": None,
        "a.json": labelme(("person", "rectangle", [[40, 100], [10, 20]]), ("nose", "point", [[5, 5]])),
    },
    "cvat": {
        "images/a.png": None,
        "annotations.xml": cvat(cvat_image(CVAT_BOX.format("") + '<tag label="person"/><points label="car"/>')),
    },
    "cvat for video": {
        "images/frame_000000.PNG": None,
        "annotations.xml": cvat('<track label="person">' + CVAT_BOX.format('frame="0"') + "</track>", "<size>1</size>"),
    },
    "kitti": {
        "training/image_2/a.png": None,
        "training/image_3/a.png": None,
        "testing/image_2/a.png": None,
        "training/label_2/a.txt": kitti("Pedestrian", "Cyclist"),
        "training/calib/a.txt": "P0: " + "7.2e+02 " * 12,
    },
    "widerperson": {"Images/a.jpg": None, "Annotations/a.jpg.txt": "1\n1 10 20 40 100\n"},
    "crowdhuman": {"Images/1,a.jpg": None, "annotation_val.odgt": crowdhuman({"tag": "person"})},
    "yolo": {"images/a.png": None, "labels/a.txt": f"0 {PERSON_ROW}\n2 {OTHER_ROW}\n"},
    "yolo with names": {
        "v/images/a.png": None,
        "v/labels/a.txt": f"0 {OTHER_ROW}\n1,0.25,0.3,0.3,0.4\n",
        "data.yaml": "names: [car, Person]\n",
    },
    "yolo with a list": {"a.png": None, "a.txt": f"0 {OTHER_ROW}\n1 {PERSON_ROW}", "classes.txt": "car\nperson\n"},
    "yolo outlines": {"a.png": None, "a.txt": "0 0.1 0.1 0.4 0.2 0.3 0.5\n"},
    "mot": {"s/img1/000001.jpg": None, "s/gt/gt.txt": "1,1,11,21,30,80,1,-1,-1,-1\n"},
    "mot from a spreadsheet": {"img1/000001.jpg": None, "gt/gt.txt": "frame;id;x;y;w;h;keep\n1;1;11,0;21;30;80;1\n"},
    "mot from cvat": {
        "img1/000001.jpg": None,
        "seqinfo.ini": "[Sequence]\nseqLength=1\n",
        "gt/gt.txt": "1,1,11,21,30,80,1,2,1.0\n1,2,1,1,9,9,1,1,1.0\n",
        "gt/labels.txt": "car\nperson",
    },
}

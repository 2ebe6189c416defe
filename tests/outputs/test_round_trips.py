"""Every format that we write reads back whole, and the field's own scorers take it."""

import json
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from labelled import write
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from passerby.datasets.dataset import Dataset, Sample
from passerby.datasets.results import read_results
from passerby.outputs.ownership import Output, is_folder
from passerby.outputs.results import writer_for
from passerby.outputs.tree import Leaf

WIDTH, HEIGHT = 640, 480


@st.composite
def people(draw, tracked=False):
    def ends(side):
        return sorted(draw(st.integers(0, 100 * side)) / 100 for _ in range(2))

    found = []
    for number in range(draw(st.integers(0, 3))):
        (left, right), (top, bottom) = ends(WIDTH), ends(HEIGHT)
        person = {"box": [left, top, right, bottom], "score": draw(st.integers(0, 10**6)) / 10**6}
        found.append(person | ({"track_id": number} if tracked else {}))
    return found


def record(source, frame, found):
    return {"source": source, "frame": frame, "time": None, "width": WIDTH, "height": HEIGHT, "people": found}


def write_results(path, records, *, still):
    leaves = [
        Leaf(name=source, stem=Path(source), still=still) for source in dict.fromkeys(r["source"] for r in records)
    ]
    with closing(Output(path, folder=is_folder(path))) as output, closing(writer_for(output, leaves)()) as writer:
        for each in records:
            writer.write(each)
        writer.publish()
    return path


def assert_whole(path, records, dataset):
    """YOLO labels have neither scores nor track ids, and six decimals of the picture's size."""
    for written, read in zip(records, read_results(path, dataset).detections, strict=True):
        boxes, scores, ids = ([person.get(key) for person in written["people"]] for key in ("box", "score", "track_id"))
        assert read.xyxy == pytest.approx(np.reshape(boxes, (-1, 4)), abs=1e-3)
        if path.suffix:
            assert [(person.score, person.track_id) for person in read] == list(zip(scores, ids, strict=True))


STEMS = st.text("aA01 ._,;'\"=+-@#\u00e9\u4eba\n\r\t\udce9", min_size=1, max_size=5).filter(lambda stem: stem[0] != ".")
NAMES = st.tuples(st.sampled_from(["", "x/", "y/x/"]), STEMS, st.sampled_from([".jpg", ".png"])).map("".join)


@pytest.mark.parametrize("name", ["r.jsonl", "r.csv", "r.json", "yolo"])
@given(st.dictionaries(NAMES, people(), min_size=1, max_size=4))
def test_pictures_read_back_whole(tmp_path_factory, name, pictures):
    records = [record(source, 0, found) for source, found in pictures.items()]
    dataset = Dataset(Path(), "pictures", [Sample(source, None, size=(WIDTH, HEIGHT)) for source in pictures])
    assert_whole(write_results(tmp_path_factory.mktemp("results") / name, records, still=True), records, dataset)


@pytest.mark.parametrize("name", ["r.jsonl", "r.csv", "r.json", "r.txt", "yolo"])
@given(st.booleans().flatmap(lambda tracked: st.lists(people(tracked), min_size=1, max_size=4)))
def test_frames_read_back_whole(tmp_path_factory, name, frames):
    records = [record("walk.mp4", index, found) for index, found in enumerate(frames)]
    samples = [
        Sample(f"walk/{index + 1:06d}", None, sequence="walk", frame=index, size=(WIDTH, HEIGHT))
        for index in range(len(frames))
    ]
    path = write_results(tmp_path_factory.mktemp("results") / name, records, still=False)
    assert_whole(path, records, Dataset(Path(), "mot", samples))


def test_csv_gains_the_foot_point_after_the_columns_of_earlier_files(tmp_path):
    records = [record("a.jpg", 0, [{"box": [10, 20, 41, 100], "score": 0.9}])]
    assert write_results(tmp_path / "new.csv", records, still=True).read_text().splitlines() == [
        "source,frame,time,x1,y1,x2,y2,score,track_id,wall_time,foot_x,foot_y",
        "a.jpg,0,,10,20,41,100,0.9,,,25.5,100",
    ]
    write(tmp_path, {"old.csv": "source,frame,time,x1,y1,x2,y2,score,track_id\r\na.jpg,0,,10,20,41,100,0.9,\r\n"})
    assert_whole(tmp_path / "old.csv", records, Dataset(Path(), "pictures", [Sample("a.jpg", None)]))


def test_pycocotools_opens_our_file_and_scores_its_annotations(tmp_path):
    person = {"box": [10, 20, 40, 100], "score": 0.9}
    names = ["000000000139.jpg", "a.jpg", "1.jpg", "x/139.jpg", "000000000285.jpg"]
    path = write_results(tmp_path / "r.json", [record(name, 0, [person]) for name in names], still=True)
    assert list(COCO(path).imgs) == [139, 1, 2, 3, 285]

    labelled = {"category_id": 1, "bbox": [10, 20, 30, 80], "area": 2400, "iscrowd": 0}
    truth = {
        "info": {},
        "images": [{"id": 285}, {"id": 139}],
        "categories": [{"id": 1, "name": "person"}],
        "annotations": [labelled | {"id": key, "image_id": key} for key in (285, 139)],
    }
    labels = COCO(write(tmp_path, {"t.json": truth}) / "t.json")
    results = [each for each in json.loads(path.read_text())["annotations"] if each["image_id"] in labels.imgs]
    scorer = COCOeval(labels, labels.loadRes(results), "bbox")
    scorer.evaluate()
    scorer.accumulate()
    scorer.summarize()
    assert scorer.stats[0] == pytest.approx(1)  # AP over all overlaps


def test_trackeval_gives_perfect_tracks_a_perfect_score(tmp_path):
    trackeval = pytest.importorskip("trackeval", reason="needs: pip install --no-deps trackeval tabulate")
    truth = "".join(
        f"{frame},{track},{100 * track + frame},21,30,80,1,1,1\n" for frame in (1, 2, 3) for track in (1, 2)
    )
    write(tmp_path, {"truth/walk/gt/gt.txt": truth})
    records = [
        record(
            "walk.mp4",
            frame,
            [
                {"box": [left + frame, 20, left + frame + 30, 100], "score": 0.9, "track_id": left}
                for left in (100, 200)
            ],
        )
        for frame in range(3)
    ]
    write_results(tmp_path / "trackers/ours/data/walk.txt", records, still=False)
    folders = {"GT_FOLDER": str(tmp_path / "truth"), "TRACKERS_FOLDER": str(tmp_path / "trackers")}
    dataset = trackeval.datasets.MotChallenge2DBox(folders | {"SKIP_SPLIT_FOL": True, "SEQ_INFO": {"walk": 3}})
    data = dataset.get_preprocessed_seq_data(dataset.get_raw_seq_data("ours", "walk"), "pedestrian")
    scores = trackeval.metrics.CLEAR().eval_sequence(data)
    assert (scores["CLR_TP"], scores["MOTA"], scores["MOTP"]) == pytest.approx((6, 1, 1))

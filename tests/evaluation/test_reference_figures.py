"""Figures that the official MATLAB and Python evaluators give."""

import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from scipy.io import loadmat, savemat
from support import cli, json_lines

from passerby import Detector, evaluate, open_dataset
from passerby.evaluation.protocols import find_protocol


@pytest.fixture(scope="module")
def caltech(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("caltech")
    shutil.unpack_archive(data / "caltech/caltech-test.zip", folder)
    return open_dataset(folder)


@pytest.mark.parametrize(
    ("detector", "scale", "protocol", "miss_rate"),
    [
        ("HOG", 100 / 128, None, 0.684556),
        ("CCF", 1, None, 0.187086),
        ("CCF", 1, "Scale=near", 0.046791),
        ("CCF", 1, "All", 0.667293),
    ],
)
def test_caltech(caltech, detector, scale, protocol, miss_rate):
    assert (
        round(
            evaluate(
                caltech, detections=caltech.path / "res" / detector, height_scale=scale, protocol=protocol
            ).miss_rate,
            6,
        )
        == miss_rate
    )


def test_citypersons(data):
    (row,) = json_lines(
        cli(
            "evaluate", data / "citypersons/val_gt.json", "--detections", data / "citypersons/csp.json", "--json"
        ).stdout
    )
    assert (round(row["miss_rate"], 6), row["protocol"]) == (0.110189, "citypersons:reasonable")


def targets(dataset, names):
    return [
        sum(len(find_protocol(name, dataset.protocol).truth(sample)[0]) for sample in dataset.samples)
        for name in names.split()
    ]


def test_every_subset_has_its_published_number_of_targets(caltech, data):
    assert len(caltech) == 4024
    assert targets(caltech, "Reasonable All Scale=large Scale=near Scale=medium Scale=far") == [
        1014,
        3292,
        176,
        314,
        1542,
        433,
    ]
    assert targets(caltech, "Occ=none Occ=partial Occ=heavy Ar=all Ar=typical Ar=atypical") == [
        911,
        102,
        273,
        911,
        771,
        140,
    ]
    assert targets(open_dataset(data / "citypersons"), "reasonable small heavy all") == [1579, 351, 735, 2875]


@pytest.fixture(scope="module")
def caltech_with_frames(data, tmp_path_factory):
    """A real .seq holds frames 300 to 329 of a video, so its annotations are cut to match."""
    folder = tmp_path_factory.mktemp("excerpt")
    shutil.unpack_archive(data / "caltech/set00-V001.zip", folder)
    annotation = loadmat(path := folder / "annotations/set00/V001.vbb")["A"][0, 0]
    savemat(
        path,
        {"A": {"nFrame": 30, "objLists": annotation["objLists"][:, 300:330], "objLbl": annotation["objLbl"]}},
        appendmat=False,
    )
    (folder / "set00").mkdir()
    shutil.copy(data / "caltech/peds30.seq", folder / "set00/V001.seq")
    return folder


def test_caltech_frames_line_up_with_their_annotations(caltech_with_frames):
    tall = replace(find_protocol(None, "caltech"), heights=(40, 999))
    assert evaluate(caltech_with_frames, Detector(min_height=20), protocol=tall).curve.recall_at(5) >= 0.5


@pytest.mark.parametrize(
    "script", sorted((Path(__file__).parents[2] / "experiments").glob("*_*.py")), ids=lambda path: path.stem
)
def test_each_experiment_runs_on_caltech(script, caltech_with_frames, data, tmp_path):
    (tmp_path / "empty").mkdir()
    shutil.copy(min((data / "person-free").iterdir()), tmp_path / "empty")
    negatives = [tmp_path / "empty"] if "negatives=True" in script.read_text() else []
    table = subprocess.check_output(
        [sys.executable, script, caltech_with_frames, *negatives, "--output", tmp_path], text=True
    )
    assert (tmp_path / f"{script.stem}.png").exists() if "figure" in script.stem else table.count("\n|") >= 3

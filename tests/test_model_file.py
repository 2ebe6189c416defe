from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import finds_exactly

from passerby import Detector, InputError
from passerby.datasets.dataset import Dataset, Sample
from passerby.datasets.results import read_results
from passerby.methods import load_model
from passerby.model_file import SHIPPED, Model

STORED = Path(__file__).parent / "stored"


def test_a_copy_detects_as_the_original(tmp_path, scene):
    load_model("shf").save(tmp_path / "copy.model")
    assert Detector(tmp_path / "copy.model").detect(scene[0]) == Detector("shf").detect(scene[0])


def test_version_1_opens_as_documented(tmp_path):
    header = (
        b'{"format_version": 1, "method": "hog", "threshold": 0.25, "geometry": {"a": 1}, "provenance": {"seed": 3}}'
    )
    np.savez(tmp_path / "model.npz", header=np.frombuffer(header, np.uint8), numbers=np.arange(3))
    model = Model.load(tmp_path / "model.npz")
    assert (model.method, model.threshold, model.geometry, model.provenance) == ("hog", 0.25, {"a": 1}, {"seed": 3})
    assert model.arrays["numbers"].tolist() == [0, 1, 2]


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("*.npz")), ids=lambda path: path.stem)
def test_shipped_models_are_small_and_say_what_made_them(path):
    assert {"recipe", "seed", "datasets"} <= Model.load(path).provenance.keys()
    assert path.stat().st_size < 5_000_000
    assert path.with_suffix(".md").is_file()


def test_a_model_and_results_that_version_1_stored_still_open(scene, tmp_path):
    assert finds_exactly(Detector(STORED / "hog-version-1.npz").detect(scene[0]), scene[1], overlap=0.5)
    (people,) = read_results(
        STORED / "results-version-1.jsonl", Dataset(tmp_path, "pictures", [Sample("street.png", None)])
    ).detections
    assert finds_exactly(people, scene[1])


def test_a_network_that_version_1_stored_still_detects(scene):
    people = Detector(STORED / "net-version-1.npz").detect(scene[0])
    assert finds_exactly(people, scene[1])
    assert people.scores == pytest.approx([0.97, 0.963, 0.938, 0.884], abs=0.02)  # as that release gave them


def test_a_migrated_network_is_saved_whole(scene, tmp_path):
    Model.load(STORED / "net-version-1.npz").save(tmp_path / "again.npz")
    assert Detector(tmp_path / "again.npz").detect(scene[0]) == Detector(STORED / "net-version-1.npz").detect(scene[0])


def test_a_later_version_asks_for_an_upgrade(tmp_path):
    np.savez(tmp_path / "model.npz", header=np.frombuffer(b'{"format_version": 3}', np.uint8))
    with pytest.raises(InputError, match="upgrade"):
        Detector(tmp_path / "model.npz")


def test_a_pickle_is_never_run(tmp_path):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    np.savez(tmp_path / "model.npz", header=np.array([Touch()]))
    with pytest.raises(InputError, match="not a usable model"):
        Detector(tmp_path / "model.npz")
    assert not (tmp_path / "ran").exists()


@given(st.binary(max_size=40), st.floats(0, 1))
def test_damaged_bytes_give_a_model_or_a_clear_error(tmp_path_factory, junk, where):
    content, path = (SHIPPED / "hog.npz").read_bytes(), tmp_path_factory.getbasetemp() / "damaged.npz"
    at = int(where * len(content))
    path.write_bytes(content[:at] + junk + content[at + len(junk) :])
    with suppress(InputError):
        assert Detector(path).threshold == Detector("hog").threshold


@pytest.mark.parametrize(
    ("method", "key"), [("shf", "patches"), ("hog", "patches"), ("hog", "blocks"), ("hog", "first_cells")]
)
def test_an_index_outside_the_window_never_reaches_a_kernel(method, key):
    model, name = load_model(method), f"scan.shfs.{key}"
    with pytest.raises(InputError, match="cannot be right"):
        Detector(replace(model, arrays=model.arrays | {name: model.arrays[name] + model.arrays[name].dtype.type(120)}))


@pytest.mark.parametrize("setting", [{"reduction": 1}, {"largest": 0}, {"small": "few"}, {"depth": 3}])
def test_a_proposer_that_cannot_work_is_refused(setting):
    model = load_model("net")
    with pytest.raises(InputError, match="not a usable model"):
        Detector(replace(model, geometry=model.geometry | {"proposer": model.geometry["proposer"] | setting}))

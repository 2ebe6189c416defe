import numpy as np
import pytest
from support import cli, finds_exactly, write_streets

import passerby
from passerby.methods import load_model
from passerby.training.teacher import Teacher

torch = pytest.importorskip("torch", reason="needs the train-net extra")
onnxruntime = pytest.importorskip("onnxruntime")

from passerby.training.net import crops, fitting  # noqa: E402
from passerby.training.net.export import from_onnx, to_onnx  # noqa: E402


@pytest.fixture(scope="module")
def streets(tmp_path_factory):
    return [write_streets(tmp_path_factory.mktemp("streets"), count, seed) for seed, count in enumerate((16, 5))]


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(crops, "BATCH_SHAPES", ((6, 128, 128),))
    monkeypatch.setattr(fitting, "WARM_UP_STEPS", 10)


@pytest.mark.usefixtures("small_batches")
def test_a_network_trained_from_scratch_finds_people(streets, tmp_path):
    passerby.train(streets[0], "net", tmp_path / "model.npz", steps=220)
    assert passerby.evaluate(streets[1], passerby.Detector(tmp_path / "model.npz", min_height=40)).ap50 > 0.7


@pytest.mark.usefixtures("small_batches")
def test_an_interrupted_run_resumes_to_the_same_model(streets, tmp_path, monkeypatch, capsys):
    whole = passerby.train(streets[0], "net", tmp_path / "whole.npz", steps=6)
    batch = crops.Cropper.batch

    def interrupted(self, seed, step):
        if step == 3:
            raise KeyboardInterrupt
        return batch(self, seed, step)

    with monkeypatch.context() as patches:
        patches.setattr(fitting, "SECONDS_BETWEEN_CHECKPOINTS", 0)
        patches.setattr(crops.Cropper, "batch", interrupted)
        with pytest.raises(KeyboardInterrupt):
            passerby.train(streets[0], "net", tmp_path / "model.npz", steps=6)
    with pytest.raises(passerby.InputError, match="other data or settings"):
        passerby.train(streets[0], "net", tmp_path / "model.npz", steps=6, seed=1)
    resumed = passerby.train(streets[0], "net", tmp_path / "model.npz", steps=6)
    assert "Resuming at step 3" in capsys.readouterr().err
    assert np.array_equal(resumed.arrays["onnx"], whole.arrays["onnx"])


def test_the_shipped_model_becomes_trainable_weights_and_back(scene):
    graph, pixels = load_model("net").arrays["onnx"].tobytes(), scene[0][None].copy()
    network = from_onnx(graph, torch.from_numpy(pixels))
    shipped, again = (
        onnxruntime.InferenceSession(each).run(None, {"rgb": pixels})[0] for each in (graph, to_onnx(network))
    )
    assert abs(again - shipped).mean() < 0.01
    for in_training in (False, True):
        assert abs(network.train(in_training)(torch.from_numpy(pixels)).detach().numpy() - shipped).mean() < 0.05


def test_the_teacher_labels_a_plain_folder_for_fine_tuning(streets, scene, tmp_path):
    pytest.importorskip("transformers", reason="needs the teacher extra")
    cache, model = tmp_path / "labels.jsonl", tmp_path / "camera.npz"
    cli("train", streets[1] / "images", "--from", "net", "--steps", 5, "--teacher-cache", cache, "--output", model)
    assert finds_exactly(passerby.Detector(model, threshold=0.5).detect(scene[0]), scene[1])

    dataset, labels = passerby.open_dataset(streets[1]), cache.read_text()
    found = [Teacher(cache).label(pixels) for pixels in dataset.pictures()]
    assert passerby.evaluate(dataset, detections=found).ap50 > 0.9
    assert cache.read_text() == labels  # all came from the cache

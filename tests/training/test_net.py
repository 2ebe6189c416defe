from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest
from support import cli, finds_exactly, write_streets

import passerby
from passerby import boxes
from passerby.methods import load_model
from passerby.net.crops import cut
from passerby.training.corpus import Example
from passerby.training.teacher import Teacher

torch = pytest.importorskip("torch", reason="needs the train-net extra")
onnxruntime = pytest.importorskip("onnxruntime")

from passerby.training.net import canvas, courses, fitting, imagenet, mistakes, recipe  # noqa: E402
from passerby.training.net.calibrating import logistic_fit  # noqa: E402
from passerby.training.net.export import from_onnx, to_onnx  # noqa: E402
from passerby.training.net.layers import verifier_shape  # noqa: E402
from passerby.training.net.network import Network  # noqa: E402

VERSION_1 = Path(__file__).parents[1] / "stored/net-version-1.npz"


@pytest.fixture(scope="module")
def streets(tmp_path_factory):
    return [write_streets(tmp_path_factory.mktemp("streets"), count, seed) for seed, count in enumerate((16, 5))]


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(courses, "BATCH_SHAPES", ((6, 128, 128),))
    monkeypatch.setattr(courses, "CROPS_PER_BATCH", 16)
    monkeypatch.setattr(fitting, "WARM_UP_STEPS", 10)


@pytest.fixture
def resnet(monkeypatch):
    """Stands in for the download."""
    timm = pytest.importorskip("timm", reason="needs the train-net extra")
    torch.manual_seed(0)
    model = timm.create_model("resnet18", zero_init_last=False).eval()
    monkeypatch.setattr(timm, "create_model", lambda *_, **__: model)
    return model


@pytest.mark.usefixtures("small_batches", "resnet")
def test_a_network_trained_from_scratch_finds_people(streets, tmp_path):
    passerby.train(streets[0], "net", tmp_path / "model.npz", steps=300)
    assert passerby.evaluate(streets[1], passerby.Detector(tmp_path / "model.npz", min_height=40)).ap50 > 0.7


@pytest.mark.usefixtures("small_batches", "resnet")
@pytest.mark.parametrize(("replicas", "course"), [(1, courses.VerifierCourse), (2, courses.ProposerCourse)])
def test_an_interrupted_run_resumes_to_the_same_model(replicas, course, streets, tmp_path, monkeypatch, caplog):
    caplog.set_level("INFO", "passerby")
    monkeypatch.setattr(torch, "get_num_threads", lambda: replicas)
    monkeypatch.setattr(torch, "set_num_threads", lambda count: None)
    monkeypatch.setattr(fitting, "STEPS_PER_ROUND", 4)
    monkeypatch.setattr(recipe, "VERIFIER_STEPS", 1)
    monkeypatch.setattr(courses, "find_mistakes", lambda *_: np.array([[0, 0.5, 1, 20, 20, 60, 120]]))
    whole = passerby.train(streets[0], "net", tmp_path / "whole.npz", steps=9)
    batch = course.batch

    def interrupted(self, step):
        if step == 6:
            raise KeyboardInterrupt
        return batch(self, step)

    with monkeypatch.context() as patches:
        patches.setattr(fitting, "SECONDS_BETWEEN_CHECKPOINTS", 0)
        patches.setattr(course, "batch", interrupted)
        with pytest.raises(KeyboardInterrupt):
            passerby.train(streets[0], "net", tmp_path / "model.npz", steps=9)
    with pytest.raises(passerby.InputError, match="other data or settings"):
        passerby.train(streets[0], "net", tmp_path / "model.npz", steps=9, seed=1)
    resumed = passerby.train(streets[0], "net", tmp_path / "model.npz", steps=9)
    assert "Resuming at step 6" in caplog.text
    assert all(np.array_equal(resumed.arrays[name], whole.arrays[name]) for name in ("proposer", "verifier"))
    assert not list(tmp_path.glob("*.checkpoint"))


def test_mistakes_are_false_alarms_and_weak_answers(scene):
    def at(x):
        return [x, 100, x + 80, 300]

    answers = {
        0: 0.9,  # a person, well found
        100: 0.4,  # a person, hardly found
        200: 0.6,  # in an ignore region
        300: 0.6,  # a false alarm
        400: 0.3,  # too faint to matter
        500: 0.9,  # probably someone unlabelled
    }
    seen = passerby.Detections([at(x) for x in answers], list(answers.values()))
    example = Example(scene[0], np.array([at(0), at(100)]), np.array([at(200)]), 2, 0, None)
    with ThreadPoolExecutor(1) as pool:
        found = mistakes.find_mistakes(lambda *_: seen, [example], np.random.default_rng(0), pool)
    assert found[:, mistakes.BOX].tolist() == [at(300), at(100)]


def test_the_places_of_mistakes_are_shown_more_often(scene):
    plain = Example(scene[0], scene[1], np.empty((0, 4)), 4, 0, None)
    magenta = Example(np.full((200, 200, 3), (255, 0, 255), np.uint8), np.empty((0, 4)), np.empty((0, 4)), 0, 0, None)
    course = courses.ProposerCourse([plain] * 50 + [magenta], 0)

    def share_of_magenta():
        # Several batches, since one mosaic in false colour is a large share of a single one.
        pixels = np.vstack([course.batch(step)[0].reshape(-1, 3) for step in range(4)])
        red, green, blue = pixels.astype(int).T
        return ((red - green > 40) & (blue - green > 40)).mean()

    assert share_of_magenta() < 0.02
    course.mosaics.mistakes = np.array([[50, 1, 1, 80, 80, 120, 120]])
    assert share_of_magenta() > 0.08


@pytest.mark.parametrize("degrees", [0, 35, 90, 200])
def test_labels_follow_a_turned_picture(degrees):
    pixels = cv2.ellipse(np.zeros((300, 300, 3), np.uint8), (160, 140), (20, 60), 0, 0, 360, (255, 255, 255), -1)
    example = Example(pixels, np.array([[140, 80, 181, 201]]), np.empty((0, 4)), 1, 0, None)
    crop = canvas.Canvas(np.zeros((160, 200, 3), np.uint8))
    warp = canvas.rotation(degrees) @ np.diag([-0.7, 0.7])
    crop.place(canvas.Tile(example, np.array([150, 150]), warp, np.array([140, 140])), np.array([50, 10]), smooth=True)
    drawn = boxes.from_xywh(np.array([cv2.boundingRect((crop.pixels[:, :, 0] > 200).astype(np.uint8))]))
    assert boxes.overlaps(crop.people, drawn) > 0.85


@pytest.mark.parametrize(("model", "name"), [("net", "proposer"), ("net", "verifier"), (VERSION_1, "proposer")])
def test_a_model_becomes_trainable_weights_and_back(model, name, scene):
    graph = load_model(model).arrays[name].tobytes()
    regions = np.array([[x, y, x + 200, y + 240] for x in range(0, 440, 40) for y in range(0, 240, 40)])
    pixels = cut(scene[0], regions, 64) if name == "verifier" else scene[0][None].copy()
    network = from_onnx(graph, torch.from_numpy(pixels))
    shipped, again = (
        onnxruntime.InferenceSession(each).run(None, {"rgb": pixels})[0] for each in (graph, to_onnx(network))
    )
    assert abs(again - shipped).mean() < 0.02
    for in_training in (False, True):
        assert abs(network.train(in_training)(torch.from_numpy(pixels)).detach().numpy() - shipped).mean() < 0.05


def test_a_new_verifier_computes_what_resnet_does(resnet, scene):
    pixels = torch.from_numpy(cut(scene[0], scene[1], 64))
    network, seen = Network(shape := verifier_shape(64, 2)), []
    network.adopt(imagenet.imagenet_filters(shape), pixels)
    network.blocks["stage2_1_second"].register_forward_hook(lambda _, __, maps: seen.append(maps))
    network.eval()(pixels)
    standardised = (pixels / 255 - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor([0.229, 0.224, 0.225])
    stem = resnet.maxpool(resnet.act1(resnet.bn1(resnet.conv1(standardised.permute(0, 3, 1, 2)))))
    expected = resnet.layer2(resnet.layer1(stem))
    assert (3 * seen[0] - expected).abs().mean() < 0.05 * expected.abs().mean()  # they pad with different greys


def test_calibration_recovers_known_odds():
    random = np.random.default_rng(0)
    evidence = random.normal(0, 1, 20_000)
    outcomes = random.random(20_000) < 1 / (1 + np.exp(0.5 - 2 * evidence))
    assert logistic_fit(np.column_stack([evidence, outcomes]), (1, 0)) == pytest.approx([2, -0.5], abs=0.08)
    assert logistic_fit(np.empty((0, 2)), (1, 0)) == [1, 0]


@pytest.mark.usefixtures("small_batches")
def test_a_model_of_version_1_is_tuned_into_one_with_a_verifier(streets, scene, tmp_path):
    model = passerby.train(streets[0], "net", tmp_path / "model.npz", start=VERSION_1, steps=4)
    assert model.arrays.keys() == {"proposer", "verifier"}
    assert finds_exactly(passerby.Detector(tmp_path / "model.npz", threshold=0.5).detect(scene[0]), scene[1])


def test_no_steps_only_arrange_the_networks_anew(streets, tmp_path):
    model = passerby.train(streets[0], "net-large", tmp_path / "model.npz", start="net", steps=0)
    assert np.array_equal(model.arrays["verifier"], load_model("net").arrays["verifier"])
    assert model.geometry["reach"] == load_model("net-large").geometry["reach"]


@pytest.mark.usefixtures("small_batches", "resnet")
def test_a_useless_model_is_called_one(streets, tmp_path, caplog):
    passerby.train(streets[0], "net", tmp_path / "model.npz", steps=1)
    assert "this model is of little use" in caplog.text


def test_the_teacher_labels_a_plain_folder_for_fine_tuning(streets, scene, tmp_path):
    pytest.importorskip("transformers", reason="needs the teacher extra")
    cache, model = tmp_path / "labels.jsonl", tmp_path / "camera.npz"
    cli("train", streets[1] / "images", "--from", "net", "--steps", 5, "--teacher-cache", cache, "--output", model)
    assert finds_exactly(passerby.Detector(model, threshold=0.5).detect(scene[0]), scene[1])

    dataset, labels = passerby.open_dataset(streets[1]), cache.read_text()
    found = [Teacher(cache).label(pixels) for pixels in dataset.pictures()]
    assert passerby.evaluate(dataset, detections=found).ap50 > 0.9
    assert cache.read_text() == labels  # all came from the cache

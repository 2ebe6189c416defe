from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from support import finds_exactly

from passerby import Detections, Detector, InputError, Scene
from passerby.methods import load_model
from passerby.net import runtime
from passerby.net.crops import cut, surroundings
from passerby.net.floats import in_floats

DEVICE = "CUDAExecutionProvider"
# Plain float operators, which devices' providers implement.
ON_DEVICES = set("Add Cast Clip Concat Conv Identity MatMul MaxPool Mul Reshape Shape Sub Transpose".split())


@pytest.fixture
def device(monkeypatch):
    """A provider that is the CPU under another name. It gives the graphs that it was sent."""
    graphs = []

    class Session(onnxruntime.InferenceSession):
        def __init__(self, model, options, providers):
            super().__init__(model, options, providers=[runtime.CPU])
            graphs.extend([onnx.load_from_string(model).graph] if providers[0] == DEVICE else [])

        def get_providers(self):
            return [DEVICE, runtime.CPU]

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [DEVICE, runtime.CPU])
    monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
    yield graphs
    runtime._session.cache_clear()


@pytest.mark.parametrize(
    ("method", "networks"), [("net", 2), ("net-large", 2), (Path(__file__).parents[1] / "stored/net-version-1.npz", 1)]
)
def test_a_device_gets_every_network_in_floats_and_agrees_with_the_cpu(method, networks, device, scene):
    detector = Detector(method, providers=[DEVICE])
    doubtful = Detections(scene[1], np.full(4, 0.5))
    for part in detector.pipeline.finishers:
        doubtful = part(Scene(scene[0], 40), doubtful)
    on_device, on_cpu = detector.detect(scene[0]), Detector(method).detect(scene[0])
    assert len({graph.SerializeToString() for graph in device}) == networks
    assert {node.op_type for graph in device for node in graph.node} <= ON_DEVICES
    assert finds_exactly(on_device, on_cpu.xyxy, overlap=0.93)
    assert on_device.scores == pytest.approx(on_cpu.scores, abs=0.02)


@pytest.mark.usefixtures("device")
def test_a_device_that_does_not_start_is_an_error(scene, monkeypatch):
    monkeypatch.setattr(onnxruntime.InferenceSession, "get_providers", lambda self: [runtime.CPU])
    with pytest.raises(InputError, match="could not be started"):
        Detector(providers=[DEVICE]).detect(scene[0])


def test_a_method_without_a_network_takes_no_provider():
    with pytest.raises(InputError, match="only to the methods net"):
        Detector("hog", providers=[runtime.CPU])


def test_the_verifier_in_floats_answers_as_in_int8(scene):
    graph = load_model("net").arrays["verifier"].tobytes()
    crops = cut(scene[0], np.vstack([surroundings(scene[1]), [0, 0, 200, 200]]), 64)
    assert runtime.Graph(in_floats(graph))(crops) == pytest.approx(runtime.Graph(graph)(crops), abs=0.15)

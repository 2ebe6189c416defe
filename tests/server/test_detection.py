import io
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed

import numpy as np
import pytest
from deepstack.core import DeepstackObject
from PIL import Image
from server.serving import serving
from support import finds_exactly

from passerby import Detections, Detector, Pipeline

PATH = "/v1/vision/detection"


def encoded(pixels, form="JPEG"):
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(file := io.BytesIO(), form)
    return file.getvalue()


def found(predictions):
    xyxy = [[person[key] for key in ("x_min", "y_min", "x_max", "y_max")] for person in predictions]
    assert all(type(number) is int for box in xyxy for number in box)
    return Detections(xyxy, [person["confidence"] for person in predictions])


@pytest.fixture(scope="module")
def server():
    with serving() as client:
        yield client


def test_a_real_client_gets_the_people_with_no_cameras_configured(server, scene):
    predictions = DeepstackObject("127.0.0.1", server.port).detect(encoded(scene[0]))
    assert finds_exactly(found(predictions), scene[1])
    assert {person["label"] for person in predictions} == {"person"}
    assert found(predictions) == found(predictions).best_first()
    assert DeepstackObject("127.0.0.1", server.port, min_confidence=1).detect(encoded(scene[0])) == []
    assert server.get("/health").json()["status"] == "ok"
    assert "No cameras yet" in server.get("/").text


@pytest.mark.parametrize(("side", "margin"), [(320, 1.1), (320, 3), (300, 1.35), (160, 1.35)])
def test_a_plain_person_in_a_square_crop_like_frigates_scores_well(server, scene, side, margin):
    box = scene[1][2]
    centre, half = (box[:2] + box[2:]) / 2, margin * (box[3] - box[1]) / 2
    crop = Image.fromarray(scene[0]).crop((*(centre - half), *(centre + half))).resize((side, side))
    answer = server.post(PATH, data={"api_key": ""}, files={"image": encoded(crop)}).json()
    people, truth = found(answer["predictions"]), (box - np.tile(centre - half, 2)) * side / (2 * half)
    middle = people[np.abs(people.xyxy - truth).sum(axis=1).argmin()]
    assert answer["success"] is True
    assert finds_exactly(middle, [truth])
    assert middle.scores[0] > 0.8


def test_frigate_never_gets_a_21st_prediction(server, scene):
    crowd = encoded(np.tile(scene[0][180:440:2, ::2], (3, 2, 1)))
    assert len(server.post(PATH, files={"image": crowd}).json()["predictions"]) == 20


@pytest.mark.parametrize(
    ("request_of", "status", "reason"),
    [
        (lambda jpeg: {}, 400, "the file `image`"),
        (lambda jpeg: {"data": {"image": "http://127.0.0.1/a.jpg"}}, 400, "the file `image`"),
        (lambda jpeg: {"data": b"x", "headers": {"Content-Type": "multipart/form-data"}}, 400, "boundary"),
        (lambda jpeg: {"files": {"image": b""}}, 400, "JPEG"),
        (lambda jpeg: {"files": {"image": b"%!PS-Adobe-3.0 EPSF-3.0\n"}}, 400, "JPEG"),
        (lambda jpeg: {"files": {"image": jpeg[:2000]}}, 400, "truncated"),
        (lambda jpeg: {"files": {"image": jpeg}, "data": {"min_confidence": "nan"}}, 400, "from 0 to 1"),
        (lambda jpeg: {"files": {"image": encoded(Image.new("1", (7000, 6000)), "PNG")}}, 413, "40000000 pixels"),
        (lambda jpeg: {"files": {"image": bytes(21 * 2**20)}}, 413, "20971520 bytes"),
        (
            lambda jpeg: {
                "data": iter(
                    [b'--b\r\nContent-Disposition: form-data; name="image"; filename="a"\r\n\r\n', bytes(21 * 2**20)]
                ),
                "headers": {"Content-Type": "multipart/form-data; boundary=b"},
            },
            413,
            "20971520 bytes",
        ),
    ],
)
def test_a_failure_is_json_that_names_the_cause(server, scene, request_of, status, reason):
    answer = server.post(PATH, **request_of(encoded(scene[0])))
    assert (answer.status_code, answer.json()["success"]) == (status, False)
    assert reason in answer.json()["error"]


def test_a_flood_is_refused_while_the_detector_is_busy_and_then_service_resumes(monkeypatch):
    monkeypatch.setattr("passerby.server.detection.available_cores", lambda: 1)
    free, picture = threading.Event(), {"image": encoded(np.zeros((32, 32, 3), np.uint8))}
    free.set()
    stuck = Detector(Pipeline(lambda scene: free.wait() and Detections()))
    with serving(method=stuck) as server, ThreadPoolExecutor(30) as clients:
        free.clear()
        answers = as_completed([clients.submit(server.post, PATH, files=picture) for _ in range(30)], timeout=60)
        try:
            assert [next(answers).result().status_code for _ in range(12)] == [503] * 12
            assert server.get("/health").ok
        finally:
            free.set()
        assert len(list(answers)) == 18
        assert server.post(PATH, files=picture).json() == {"success": True, "predictions": []}

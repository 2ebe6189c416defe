from contextlib import closing
from http.client import HTTPConnection

import pytest
from deepstack.core import DeepstackException, DeepstackObject
from server.serving import DOOR, TOKEN, serving, until, write_config
from support import invoke

from passerby.server import api, guard, pages

LINE = {"kind": "lines", "name": "new", "points": [[1, 1], [99, 99]]}
GUARDED = [
    route.path_format.format(id=1) for route in (*api.ROUTES, *pages.ROUTES) if route.path not in ("/health", "/login")
]


def served(folder, text, clip):
    with serving(write_config(folder, text + DOOR + "loop = false", clip)) as client:
        until(lambda: client.camera().frames)
        client.file = folder / "cameras.toml"
        yield client


@pytest.fixture(scope="module")
def local(tmp_path_factory, clip):
    yield from served(tmp_path_factory.mktemp("local"), "", clip)


@pytest.fixture(scope="module")
def locked(tmp_path_factory, clip):
    yield from served(tmp_path_factory.mktemp("locked"), f'token = "{TOKEN}"\nhosts = ["door.example"]\n', clip)


@pytest.mark.parametrize(("host", "text"), [("0.0.0.0", ""), ("", ""), ("127.0.0.1", 'hosts = ["door.example"]')])
def test_it_refuses_to_let_other_computers_in_without_a_token(tmp_path, monkeypatch, clip, host, text):
    monkeypatch.delenv("PASSERBY_TOKEN", raising=False)
    path = write_config(tmp_path, text + DOOR, clip)
    assert "PASSERBY_TOKEN" in invoke("serve", path, "--host", host, "--port", 0, status=1).said
    assert not list(tmp_path.glob("*.sqlite*"))


@pytest.mark.parametrize("path", GUARDED)
def test_the_token_guards_every_address(locked, path):
    for headers in ({}, {"Authorization": "Bearer wröng"}, {"Authorization": "Bearer"}):
        assert locked.get(path, headers, camera="door", token=TOKEN).status_code in (303, 401)
    expected = 404 if "snapshots" in path else 200
    assert locked.get(path, {"Authorization": f"Bearer {TOKEN}"}, camera="door").status_code == expected


def test_the_token_guards_changes_and_detection_and_health_names_nothing(locked, photo):
    assert locked.edit(**LINE).status_code == 401
    assert "door" not in locked.get("/health").text
    with pytest.raises(DeepstackException, match="401"):
        DeepstackObject("127.0.0.1", locked.port).detect(photo.read_bytes())
    assert len(DeepstackObject("127.0.0.1", locked.port, api_key=TOKEN).detect(photo.read_bytes())) == 4


@pytest.mark.parametrize("host", ["other.example", "localhost.other.example:80", "127.0.0.1.other.example", "[", ""])
def test_a_foreign_host_is_refused(local, locked, host):
    for server, path in ((local, "/"), (local, "/health"), (local, "/api/picture.jpg"), (locked, "/api/status")):
        assert server.get(path, {"Host": host, "Authorization": f"Bearer {TOKEN}"}, camera="door").status_code == 403


def test_its_own_names_are_served(local, locked):
    assert [local.get("/", {"Host": host}).status_code for host in ("localhost:1", "[::1]:1")] == [200, 200]
    assert locked.get("/health", {"Host": "Door.example"}).ok


def test_a_recorder_with_the_token_may_use_any_name_but_not_one_without(local, locked, photo):
    request = {"headers": {"Host": "host.docker.internal"}, "files": {"image": photo.read_bytes()}}
    statuses = [server.post("/v1/vision/detection", data={"api_key": TOKEN}, **request) for server in (local, locked)]
    assert [answer.status_code for answer in statuses] == [403, 200]


def test_requests_that_never_finish_are_limited_in_number_and_then_dropped(local, monkeypatch):
    monkeypatch.setattr(guard, "MOST_AT_ONCE", 1)
    monkeypatch.setattr(guard, "UPLOAD_SECONDS", 2)
    with closing(HTTPConnection("127.0.0.1", local.port, timeout=60)) as stalled:
        headers = {"Content-Length": "9", "Content-Type": "application/json"}
        stalled.request("POST", "/api/places?camera=door", headers=headers)
        until(lambda: local.get("/api/status").status_code == 503)
        assert local.get("/health").ok
        assert stalled.getresponse().status == 408
    until(lambda: local.get("/api/status").ok)


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_site_can_neither_read_nor_change(local, headers):
    before = local.file.read_text()
    assert local.get("/api/picture.jpg", headers, camera="door").status_code == 403
    assert local.post("/api/places?camera=door", json=LINE, headers=headers).status_code == 403
    assert local.post("/v1/vision/detection", files={"image": b""}, headers=headers).status_code == 403
    assert local.file.read_text() == before


def test_a_request_can_change_nothing_but_places(local):
    before = local.file.read_text()
    assert local.edit(**LINE, source="walk.mp4").status_code == 400
    assert local.edit(**LINE | {"kind": "source"}).status_code == 400
    assert local.edit(**LINE | {"name": "a\nb"}).status_code == 400
    assert local.edit("nobody", **LINE).status_code == 404
    assert local.post("/api/places?camera=door", data="{}").status_code == 415
    assert local.file.read_text() == before


@pytest.mark.parametrize("query", [{"day": "soon"}, {"day": "0001-01-01"}, {"days": "0"}, {"days": "9" * 30}])
def test_a_bad_period_is_explained(local, query):
    for path in ("/camera", "/api/events.csv", "/api/heat.jpg"):
        answer = local.get(path, camera="door", **query)
        assert (answer.status_code, "must be a date" in answer.text) == (400, True)

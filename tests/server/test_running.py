"""The command itself, through kills, a full disk and cameras that come and go."""

import resource
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest
from server.serving import DOOR, DOOR_TOTALS, Client, query, serving, stored_totals, until, write_config
from sources.test_live import PASSWORD, Camera, free_port
from support import invoke, started

from passerby.server.recorder import Recorder


@contextmanager
def command(path):
    server = Client(free_port())
    with started("serve", path, "--port", server.port) as process:
        try:
            until(lambda: server.is_up() or process.poll() is not None)
            yield server, process
        finally:
            process.kill()


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux, to stop a running process from writing")
def test_neither_a_kill_nor_a_full_disk_loses_or_doubles_an_event(tmp_path, clip):
    path, database = write_config(tmp_path, DOOR, clip), tmp_path / "cameras.sqlite"
    with command(path) as (server, process):
        until(lambda: "in" in stored_totals(tmp_path))
        stored = query(database, "SELECT id, time, kind FROM events")
    after_kill = query(database, "SELECT id, time, kind FROM events")
    assert after_kill[: len(stored)] == stored
    before = stored_totals(tmp_path)

    path.write_text(DOOR + "loop = false")
    with command(path) as (server, process):
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        until(lambda: server.camera().state == "ended" and server.get("/health").json()["troubles"])
        assert "the disk is full" in server.get("/").text
        assert server.camera().lines["gate"]["in"] == before["in"] + 2
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        until(lambda: server.get("/health").json()["status"] == "ok")
        process.terminate()
        said = process.communicate(timeout=60)[1]
    assert (process.returncode, "Traceback" in said, "the disk is full" in said) == (0, False, True)
    assert query(database, "SELECT id, time, kind FROM events")[: len(after_kill)] == after_kill
    expected = {kind: before.get(kind, 0) + count for kind, count in DOOR_TOTALS.items()}
    assert (
        stored_totals(tmp_path) == expected == dict(query(database, "SELECT kind, sum(count) FROM totals GROUP BY 1"))
    )


@pytest.mark.skipif(not shutil.which("mediamtx"), reason="needs the RTSP server MediaMTX on the PATH")
def test_a_camera_that_is_down_is_retried_disturbs_no_other_and_shows_no_password(tmp_path, clip, caplog, monkeypatch):
    camera = Camera(tmp_path)
    monkeypatch.setenv("SECRET", PASSWORD)
    text = f'cameras.yard.source = "{camera.address.replace(PASSWORD, "${SECRET}")}"\n{DOOR}loop = false'
    with serving(write_config(tmp_path, text, clip)) as server:
        for _ in range(2):
            until(lambda: server.camera().state == "down")
            assert server.get("/health").json()["down"] == 1
            for path in ("/", "/camera", "/api/status", "/api/places", "/api/counts.csv"):
                assert PASSWORD not in server.get(path, camera="yard").text
            camera.start()
            try:
                until(lambda: server.camera().state == "live")
                assert server.get("/api/picture.jpg", camera="yard").content.startswith(b"\xff\xd8")
            finally:
                camera.kill()
        until(lambda: server.camera(1).state == "ended")
    assert stored_totals(tmp_path) == DOOR_TOTALS
    assert "yard: the camera is down" in caplog.text
    assert PASSWORD not in caplog.text
    assert PASSWORD.encode() not in (tmp_path / "cameras.sqlite").read_bytes()


def test_a_bug_in_one_frame_is_logged_and_watching_goes_on(tmp_path, clip, monkeypatch, caplog):
    add, failures = Recorder.add, [ZeroDivisionError()]

    def add_or_fail(recorder, seen):
        if failures:
            raise failures.pop()
        add(recorder, seen)

    monkeypatch.setattr(Recorder, "add", add_or_fail)
    with serving(write_config(tmp_path, DOOR, clip)) as server:
        until(lambda: server.camera().frames)
    assert "ZeroDivisionError" in caplog.text


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} of 127.0.0.1: Address already in use" in invoke("serve", "--port", port, status=1).said


def test_without_the_extra_it_says_how_to_install_it_and_other_commands_need_none_of_it():
    program = """
import sys
from passerby.cli.main import main
from passerby.cli.serve import LIBRARIES
assert not [name for name in sys.modules if name.startswith(("passerby.server", *LIBRARIES))]
sys.modules["starlette"] = None
main()
"""
    done = subprocess.run([sys.executable, "-c", program, "serve"], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n"), "pip install '.[serve]'" in done.stderr) == (1, 1, True)

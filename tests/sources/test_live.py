"""Against a real RTSP server on loopback."""

import itertools
import json
import os
import shutil
import signal
import socket
import subprocess
import threading
import time
from contextlib import closing, suppress

import av
import numpy as np
import pytest
from support import COMMAND, cli

from passerby import frames

PASSWORD, FPS = "hunter2", 25


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Camera:
    """MediaMTX, and a thread that publishes frames to it."""

    def __init__(self, folder):
        port, self.size, self.stopping = free_port(), (320, 240), threading.Event()
        self.address, self.settings = f"rtsp://user:{PASSWORD}@127.0.0.1:{port}/camera", folder / "mediamtx.yml"
        user = {"user": "user", "pass": PASSWORD, "permissions": [{"action": "publish"}, {"action": "read"}]}
        only_rtsp = dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False) | {"rtspTransports": ["tcp"]}
        self.settings.write_text(
            json.dumps(
                only_rtsp | {"rtspAddress": f"127.0.0.1:{port}", "authInternalUsers": [user], "paths": {"camera": {}}}
            )
        )

    def start(self):
        self.server = subprocess.Popen(
            ["mediamtx", self.settings],
            cwd=self.settings.parent,
            env=os.environ | {"MTX_MOQ": "no"},
            stdout=subprocess.DEVNULL,
        )
        self.stopping.clear()
        self.publishing, self.publisher = threading.Event(), threading.Thread(target=self.publish)
        self.publisher.start()
        assert self.publishing.wait(20)

    def publish(self):
        while not self.stopping.wait(0.1):
            with (
                suppress(av.FFmpegError),
                av.open(self.address, "w", format="rtsp", options={"rtsp_transport": "tcp"}, timeout=2) as output,
            ):
                stream = output.add_stream(
                    "libx264", rate=FPS, options={"preset": "ultrafast", "tune": "zerolatency", "g": "5"}
                )
                (stream.codec_context.width, stream.codec_context.height), start = self.size, time.monotonic()
                for index in itertools.count():
                    if self.stopping.wait(start + index / FPS - time.monotonic()):
                        return
                    pixels = np.full((*self.size[::-1], 3), index % 250, np.uint8)
                    output.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
                    self.publishing.set()

    def kill(self):
        self.stopping.set()
        self.server.kill()
        self.server.wait()
        self.publisher.join()


@pytest.fixture
def camera(tmp_path):
    if not shutil.which("mediamtx"):
        pytest.skip("needs the RTSP server MediaMTX on the PATH")
    camera = Camera(tmp_path)
    camera.start()
    yield camera
    camera.kill()


def test_a_slow_reader_gets_the_newest_frame(camera):
    with closing(frames(camera.address)) as live:
        for frame in itertools.islice(live, 12):  # noqa: B007
            time.sleep(0.2)
    assert frame.dropped == frame.index - 11 > 22
    assert frame.time == pytest.approx(frame.index / FPS, abs=0.3)


def test_a_killed_server_that_returns_at_another_size_is_picked_up(camera, tmp_path):
    command = [
        *COMMAND,
        "detect",
        camera.address,
        "--json",
        "--output",
        tmp_path / "out.json",
        "--draw",
        tmp_path / "out.mp4",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        watchdog = threading.Timer(60, process.kill)
        watchdog.start()
        first = json.loads(process.stdout.readline())
        camera.kill()
        camera.size = (160, 120)
        camera.start()
        later = next(record for record in map(json.loads, process.stdout) if record["width"] == 160)
        process.send_signal(signal.SIGINT)
        errors = process.communicate()[1]
        watchdog.cancel()
    assert (first["width"], later["time"] > first["time"], "reconnecting" in errors) == (320, True, True)
    assert PASSWORD not in errors + json.dumps(first) + (tmp_path / "out.json").read_text()
    assert "Traceback" not in errors
    assert len(json.loads((tmp_path / "out.json").read_text())["images"]) >= 2
    assert len(list(frames(tmp_path / "out.mp4"))) >= 2


def test_a_stalled_server_times_out_and_is_tried_again(camera, caplog):
    with closing(frames(camera.address, timeout=1)) as live:
        first = next(live)
        camera.server.send_signal(signal.SIGSTOP)
        threading.Timer(3, camera.server.send_signal, [signal.SIGCONT]).start()
        assert any(frame.time > first.time + 3.5 for frame in itertools.islice(live, 500))
    assert "reconnecting" in caplog.text


def test_a_wrong_password_is_an_error_that_does_not_show_it(camera):
    done = cli("detect", camera.address.replace(PASSWORD, "wrong-secret"), status=1)
    assert "401" in done.stderr
    assert "wrong-secret" not in done.stderr + done.stdout

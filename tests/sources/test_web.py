"""Cameras and files behind real web servers on loopback."""

import functools
import http.server
import io
import itertools
import shutil
import signal
import ssl
import subprocess
import threading
import time
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime

import pytest
from PIL import Image
from support import csv_rows, grey_frames, invoke, playable_frames, started, wait_until, walking_frames, write_video

from passerby import InputError, frames


class Files(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


class FilesWithoutLength(Files):
    def send_header(self, keyword, value):
        if keyword != "Content-Length":
            super().send_header(keyword, value)


class MjpegCamera(Files):
    """Ten frames a second, and no timestamps."""

    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace;boundary=cut")
        self.end_headers()
        start = time.monotonic()
        with suppress(OSError):
            for index, pixels in enumerate(itertools.cycle(walking_frames(10))):
                time.sleep(max(0, start + index / 10 - time.monotonic()))
                Image.fromarray(pixels).save(jpeg := io.BytesIO(), "JPEG", quality=90)
                header = b"--cut\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % jpeg.tell()
                self.wfile.write(header + jpeg.getvalue() + b"\r\n")


@pytest.fixture
def serve(here):
    def start(handler, tls=None):
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(handler, directory=here))
        cleanup.enter_context(server)
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        cleanup.callback(server.shutdown)
        return f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"

    walking_frames(10)
    with ExitStack() as cleanup:
        yield start


@pytest.mark.parametrize("handler", [Files, FilesWithoutLength])
@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", {"movflags": "+faststart"}), ("a.ts", {}), ("a.h264", {}), ("a.mkv", {"live": "1"})]
)
def test_a_file_on_a_web_server_is_read_once_and_whole(handler, name, options, serve, here):
    write_video(here / name, grey_frames(40), **options)
    read = list(itertools.islice(frames(f"{serve(handler)}/{name}"), 99))
    assert [frame.time for frame in read] == pytest.approx([index / 10 for index in range(40)], abs=0.002)


def test_an_mjpeg_camera_is_timed_by_arrival(serve):
    with closing(frames(serve(MjpegCamera))) as camera:
        marks = [(frame, datetime.now(UTC)) for frame in itertools.islice(camera, 25)]
    (first, _), (last, now) = marks[5], marks[-1]
    assert last.time - first.time == pytest.approx((last.index - first.index) / 10, abs=0.4)
    assert abs((last.wall_time - now).total_seconds()) < 1


def test_live_hls_drops_nothing_repeats_nothing_and_ends_with_the_broadcast(serve, here):
    def key_frame_each_second(stream):
        stream.codec_context.gop_size = 10

    write_video("all.m3u8", grey_frames(60), form="hls", prepare=key_frame_each_second, hls_time="1")

    def publish(count):
        segments = "".join(f"#EXTINF:1,\nall{number}.ts\n" for number in range(count))
        (here / "draft").write_text("#EXTM3U\n#EXT-X-TARGETDURATION:1\n" + segments + "#EXT-X-ENDLIST\n" * (count == 6))
        (here / "draft").replace(here / "live.m3u8")

    publish(3)
    for count, seconds in ((4, 1), (5, 5), (6, 6.5)):  # the pause makes it reconnect
        threading.Timer(seconds, publish, [count]).start()
    read = []
    for frame in frames(f"{serve(Files)}/live.m3u8", timeout=2):
        read.append(frame)
        time.sleep(0.03)
    assert [round(frame.pixels.mean() / 2) for frame in read] == pytest.approx(list(range(60)), abs=1)
    assert [frame.time for frame in read[:30]] == pytest.approx([index / 10 for index in range(30)])


@pytest.mark.parametrize("name", ["a.mkv", "a.m3u8"])
def test_https_trusts_the_systems_certificates_and_a_named_one(name, serve, monkeypatch):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl to make a certificate")
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out camera.pem -subj /CN=127.0.0.1"
    subprocess.run(
        ["openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("camera.pem", "key.pem")
    write_video(name, grey_frames(30))
    address = f"{serve(Files, tls)}/{name}"
    with pytest.raises(InputError, match="--ca-file"):
        next(frames(address))
    assert "30 frames" in invoke("detect", address, "--ca-file", "camera.pem").stdout
    monkeypatch.setenv("SSL_CERT_FILE", "camera.pem")
    assert len(list(frames(address))) == 30


def test_live_runs_add_to_their_logs_and_lose_nothing_when_killed(serve, here):
    outputs = ["--events", "e.csv", "--totals", "t.csv", "--output", "r.jsonl", "--draw", "d.mp4"]
    command = ["count", serve(MjpegCamera), "--line", "160,0,160,240", "--interval", 86400, *outputs]

    def crossings_in_totals():
        rows = csv_rows(here / "t.csv") if (here / "t.csv").exists() else []
        return sum(int(row["line_1_in"]) + int(row["line_1_out"]) for row in rows)

    with started(*command) as process:
        wait_until(crossings_in_totals)
        assert "another run is writing" in invoke(*command, status=1).said
        process.kill()
    events, results, earlier = csv_rows(here / "e.csv"), (here / "r.jsonl").read_text(), crossings_in_totals()
    assert len(events) >= earlier
    assert playable_frames(here / "d.mp4") > 0

    with started(*command) as process:
        wait_until(lambda: crossings_in_totals() > earlier)
        process.send_signal(signal.SIGHUP)
        assert "Line 1" in process.communicate()[0]
    assert csv_rows(here / "e.csv")[: len(events)] == events != csv_rows(here / "e.csv")
    assert (here / "r.jsonl").read_text().startswith(results)
    assert playable_frames(here / "d.1.mp4") > 0
    video = write_video(here / "a.mp4", grey_frames(2))
    assert "what a live source showed" in invoke("detect", video, "--output", "r.jsonl", status=1).said

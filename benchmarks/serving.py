"""What the benchmarks of `passerby serve` share: servers on loopback, and small recordings."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from urllib.request import urlopen

import av
import cv2
import numpy as np
import psutil
from common import DATA

import passerby

BUILD = Path(__file__).resolve().parents[1] / "build" / "serving"
WIDTH, HEIGHT, FPS = 640, 360, 10
LINE = [[320, 0], [320, 360]]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def listening(command, port, **options):
    """A process, once it takes connections."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with psutil.Popen(list(map(str, command)), **quiet | options) as process:
        try:
            while process.poll() is None:
                with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.05)
            else:
                raise SystemExit(f"this did not start: {command}")
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                process.kill()


@contextmanager
def mosquitto(folder):
    port = free_port()
    (folder / "mosquitto.conf").write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\n")
    with listening(["mosquitto", "-c", folder / "mosquitto.conf"], port):
        yield port


def fetch(port, path):
    with urlopen(f"http://127.0.0.1:{port}{path}") as answer:
        return answer.read()


def cameras_on(port):
    return json.loads(fetch(port, "/api/status"))["cameras"]


def processor_seconds(process):
    return sum(process.cpu_times()[:2])


def campus(count=200):
    """Real footage with about six people in view."""
    frames = islice(passerby.frames(DATA / "mot/PETS09-S2L1"), count)
    return [cv2.resize(frame.pixels[100:532], (WIDTH, HEIGHT)) for frame in frames]


def recording(name):
    """`busy` is the campus, and `empty` its median with a sensor's noise. `visitor` is busy for the first of 4 seconds.
    On `porch`, one person is always in view.
    """
    if (path := BUILD / f"{name}.mp4").exists():
        return path
    BUILD.mkdir(parents=True, exist_ok=True)
    pictures, random = campus(795), np.random.default_rng(0)
    busy, median = pictures[:200], np.median(pictures[::25], axis=0)
    empty = [(median + random.normal(0, 3, (HEIGHT, WIDTH, 1))).clip(0, 255).astype(np.uint8) for _ in range(40)]
    porch = [frame.pixels for frame in islice(passerby.frames(DATA / "cameras/clips/porch.mp4"), 60, 330, 3)]
    clips = {"busy": busy, "empty": empty, "visitor": busy[:10] + empty[:30], "porch": porch + porch[-2:0:-1]}
    with av.open(draft := path.with_suffix(".draft"), "w", "mp4") as output:
        settings = {"preset": "veryfast", "bf": "0", "g": "20", "sc_threshold": "0", "maxrate": "600k", "bufsize": "1M"}
        stream = output.add_stream("libx264", FPS, settings)
        stream.codec_context.width, stream.codec_context.height, stream.codec_context.bit_rate = WIDTH, HEIGHT, 500_000
        for pixels in clips[name]:
            output.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        output.mux(stream.encode(None))
    return draft.replace(path)

"""Video: throughput, memory and lag.

With a git revision as its argument, it instead compares each path's processor time with that revision's.
"""

import itertools
import os
import resource
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import av
import cv2
import numpy as np
from common import COMMAND, DATA, load_peer, median_seconds, photo, print_table, run

import passerby

ROOT = Path(__file__).resolve().parents[1]
VIDEO = DATA / "mot/MOT16-09/video.mp4"
PETS = DATA / "mot/PETS09-S2L1"


def decode(each):
    with av.open(VIDEO) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        for frame in container.decode(video=0):
            each(frame)


def throughput(scratch):
    yolo, frames = load_peer("yolov8n-320", threads=2), av.open(VIDEO).streams.video[0].frames
    cv2.imwrite(str(scratch / "still.png"), np.zeros((64, 64, 3), np.uint8))
    start_up, whole = (
        np.median([run(*COMMAND, "detect", path, "--json")[1] for _ in range(5)])
        for path in (scratch / "still.png", VIDEO)
    )
    seconds = {
        "`passerby detect`, start-up aside": whole - start_up,
        "Decoding alone": median_seconds(lambda: decode(lambda frame: None), 3),
        "Decoding to RGB arrays": median_seconds(lambda: decode(lambda frame: frame.to_ndarray(format="rgb24")), 3),
        "PyAV and `yolov8n-320`": median_seconds(
            lambda: decode(lambda frame: yolo(frame.to_ndarray(format="bgr24"))), 2
        ),
    }
    rows = [[name, f"{frames / value:.0f}", f"{value / (whole - start_up):.2f}"] for name, value in seconds.items()]
    print_table(["1080p, two cores", "Frames a second", "Ours over it"], rows)


def repeated(path, times):
    with av.open(path, "w") as output:
        stream = output.add_stream_from_template(av.open(VIDEO).streams.video[0])
        for number in range(times):
            with av.open(VIDEO) as source:
                for packet in filter(lambda packet: packet.size, source.demux(video=0)):
                    shift = number * source.streams.video[0].duration
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    output.mux(packet)
    return path


def memory(scratch):
    """The peak is that of the largest process."""
    options, rows = ["--track", "--output", scratch / "out.jsonl"], []
    for times in (1, 10):
        videos = [repeated(scratch / f"{times}-{copy}.mp4", times) for copy in range(3)]
        for label, sources in (("one video", videos[:1]), ("three, with default `--jobs`", videos)):
            rows.append([f"{times}x, {label}", *np.round(run(*COMMAND, "detect", *sources, *options)[1:], 1)])
    print_table(["Length, with `--track`", "s", "MB"], rows)


def against(revision, scratch, repeats=7):
    """Both run a stored model, so that only what surrounds the detector differs."""
    archive = subprocess.check_output(["git", "-C", ROOT, "archive", revision, "src"])
    subprocess.run(["tar", "-x", "-C", scratch], input=archive, check=True)
    pictures, clip = DATA / "coco/images", PETS / "video.mp4"
    paths = {
        "One picture": ["detect", DATA / "mot/TUD-Campus/img1/000001.jpg"],
        "Pictures to JSON Lines": ["detect", pictures, "--output", "out.jsonl"],
        "Pictures to COCO": ["detect", pictures, "--output", "out.json"],
        "Pictures to YOLO": ["detect", pictures, "--output", "labels"],
        "Pictures drawn": ["detect", pictures, "--draw", "drawn"],
        "Video": ["detect", clip, "--json"],
        "Two videos tracked": ["detect", clip, DATA / "cameras/clips/door.mp4", "--track", "--output", "out.csv"],
        "Video drawn": ["detect", DATA / "cameras/clips/door.mp4", "--draw", "out.mp4"],
        "`count` with logs": ["count", clip, "--line", "384,0,384,576", "--events", "e.csv", "--totals", "t.csv"],
    }

    def processor_seconds(words, tree):
        command = [sys.executable, "-m", "passerby", *words, "--method", ROOT / "tests/stored/net-version-1.npz"]
        environment = os.environ | {"PYTHONPATH": str(tree / "src"), "PYTHONDONTWRITEBYTECODE": ""}
        with tempfile.TemporaryDirectory() as folder:
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
            return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])

    rows = []
    for name, words in paths.items():
        pairs = np.array([[processor_seconds(words, tree) for tree in (scratch, ROOT)] for _ in range(repeats)])
        rows.append([name, *np.median(pairs, axis=0).round(2), f"{np.median(pairs[:, 1] / pairs[:, 0]):.2f}"])
    print_table(["Processor seconds", revision, "Now", "Median ratio"], rows)


def lag(fps=100, seconds=12):
    """A stream on loopback that is faster than the detector. Lag is the clock's time less the frame's."""

    def serve():
        with server.accept()[0] as client, suppress(OSError, av.FFmpegError):
            output = av.open(client.makefile("wb", buffering=0), "w", format="mpegts")
            stream = output.add_stream("libx264", fps, {"preset": "ultrafast", "tune": "zerolatency"})
            start = time.monotonic()
            for index in itertools.count():
                time.sleep(max(0, start + index / fps - time.monotonic()))
                output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))

    picture, detector, lags = photo(640, 480), passerby.Detector("hog", threads=1), []
    detector.detect(picture)
    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        for frame in passerby.frames(f"tcp://127.0.0.1:{server.getsockname()[1]}"):
            detector.detect(frame)
            lags.append(time.monotonic() - frame.time)
            if frame.time > seconds:
                break
    early, *_, late = map(np.median, np.array_split(lags, 4))
    print(
        f"\nLag grew by {1000 * (late - early):.0f} ms in {seconds} s; {frame.dropped} of {frame.index} frames dropped"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        if sys.argv[1:]:
            against(sys.argv[1], Path(folder))
        else:
            throughput(Path(folder))
            memory(Path(folder))
            lag()

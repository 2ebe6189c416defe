"""The recorders' interface beside the same server with `yolov8n-320` behind it, and the page over a million events.

An argument shortens it: the seconds of a run.
"""

import http.client
import io
import json
import sqlite3
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
from common import COMMAND, DATA, as_detections, load_peer, median_seconds, print_table
from PIL import Image
from serving import LINE, fetch, free_port, listening, processor_seconds, recording
from urllib3 import encode_multipart_formdata

import passerby
from passerby import boxes
from passerby.parsing.tables import number_table
from passerby.server.config import Config
from passerby.server.running import run
from passerby.server.store import Store

CLIENTS, SIDE, MARGIN = 8, 320, 1.35
EVENTS, DAYS = 1_000_000, 30


def serve_peer(port):
    own = threading.local()  # its interpreter cannot be shared between threads

    def propose(scene):
        own.detect = getattr(own, "detect", None) or load_peer("yolov8n-320")
        return as_detections(own.detect(cv2.cvtColor(scene.pixels, cv2.COLOR_RGB2BGR)))

    detector = passerby.Detector(passerby.Pipeline(propose, merger=lambda found: found))
    run(Config(), None, detector, "127.0.0.1", int(port), threading.Event())


def crops():
    """Squares of at least 320 pixels around annotated people, as Frigate's requests, and the person's box in each."""
    random, made = np.random.default_rng(0), []
    for clip in (DATA / "mot/PETS09-S2L1", DATA / "mot/MOT16-09"):
        truth = number_table(clip / "gt/gt.txt", 9 if "MOT16" in clip.name else 6)
        if "MOT16" in clip.name:  # pedestrians who are nearly all in view
            truth = truth[(truth[:, 7] == 1) & (truth[:, 8] > 0.8)]
        for frame in passerby.frames(clip):
            if frame.index % 10 == 0 and len(rows := truth[truth[:, 0] == frame.index + 1]):
                left, top, width, height = random.choice(rows)[2:6]
                side = min(max(SIDE, MARGIN * height), frame.height)
                corner = np.subtract((left + width / 2, top + height / 2), side / 2)
                corner = corner.clip(0, (frame.width - side, frame.height - side))
                crop = Image.fromarray(frame.pixels).crop((*corner, *(corner + side))).resize((SIDE, SIDE))
                crop.save(jpeg := io.BytesIO(), "JPEG")
                box = (np.array([left, top, left + width, top + height]) - np.tile(corner, 2)) * SIDE / side
                made.append((encode_multipart_formdata({"api_key": "", "image": ("image", jpeg.getvalue())}), box))
    return made


def ask(port, request):
    """On a new connection, as Frigate does."""
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("POST", "/v1/vision/detection", request[0], {"Content-Type": request[1]})
        return json.loads(connection.getresponse().read())["predictions"]


def is_found(predictions, box):
    sure = [[p["x_min"], p["y_min"], p["x_max"], p["y_max"]] for p in predictions if p["confidence"] > 0.7]
    return bool(sure) and boxes.overlaps(box[None], np.array(sure, float)).max() > 0.5


def load(command, port, samples, seconds):
    def client(first):
        waits = []
        while (asked := time.monotonic()) < end:
            ask(port, samples[(first + len(waits)) % len(samples)][0])
            waits.append(time.monotonic() - asked)
        return waits

    with listening(command, port) as process, ThreadPoolExecutor(CLIENTS) as clients:
        found = np.mean(list(clients.map(lambda sample: is_found(ask(port, sample[0]), sample[1]), samples)))
        before, end = processor_seconds(process), time.monotonic() + seconds
        waits = np.concatenate(list(clients.map(client, range(0, 17 * CLIENTS, 17))))
        cost = 1000 * (processor_seconds(process) - before) / len(waits)
    return len(waits) / seconds, cost, 1000 * np.percentile(waits, 99), 100 * np.mean(waits < 0.1), 100 * found


def detection(seconds):
    samples, port = crops(), free_port()
    commands = {"`net`": [*COMMAND, "serve", "--port", port], "`yolov8n-320`": [sys.executable, __file__, "peer", port]}
    rounds = np.array([[load(command, port, samples, seconds) for command in commands.values()] for _ in range(2)])
    ours, theirs = figures = rounds.mean(axis=0)
    header = [f"{CLIENTS} clients", "Requests a second", "Processor ms each", "99% within, ms", "% within 0.1 s"]
    rows = [[name, *row] for name, row in zip(commands, figures.round(1), strict=True)]
    print_table([*header, f"% of {len(samples)} people over 0.7"], rows)
    print(f"\nRatio: {ours[0] / theirs[0]:.2f} in requests a second, {theirs[1] / ours[1]:.2f} in processor time")


def chart(folder):
    """All the events are one camera's and lie in the month that is shown, with an outage in every hour."""
    Store(folder / "cameras.sqlite").close()
    now, month = round(1000 * time.time()), DAYS * 86_400_000
    kinds = (("in", "gate"), ("out", "gate"), ("sighting", ""), ("visit", "till"))
    with closing(sqlite3.connect(folder / "cameras.sqlite")) as connection, connection:
        events = ((n, now - month + n * month // EVENTS, *kinds[n % 4]) for n in range(EVENTS))
        connection.executemany("INSERT INTO events VALUES (?, 'door', ?, ?, ?, 1, 1)", events)
        hours = range(now - month, now, 3_600_000)
        spans = ((place, start, start + 3_500_000) for place in ("", "gate", "till") for start in hours)
        connection.executemany("INSERT INTO watched VALUES ('door', ?, ?, ?)", spans)
    (folder / "cameras.toml").write_text(f'[cameras.door]\nsource = "{recording("busy")}"\nlines.gate = {LINE}')
    with listening([*COMMAND, "serve", folder / "cameras.toml", "--port", port := free_port()], port):
        paths = {days: f"/camera?camera=door&days={days}" for days in (1, 7, 30)}
        rows = [[days, f"{median_seconds(lambda p=path: fetch(port, p), 9):.3f}"] for days, path in paths.items()]
    print_table([f"Days shown, of {EVENTS:,} events", "Seconds for the whole page"], rows)


if __name__ == "__main__":
    if sys.argv[1:2] == ["peer"]:
        serve_peer(sys.argv[2])
    detection(float(sys.argv[1]) if sys.argv[1:] else 10)
    with tempfile.TemporaryDirectory() as scratch:
        chart(Path(scratch))

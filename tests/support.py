"""Helpers that several test files share."""

import csv
import json
import logging
import subprocess
import sys
import time
from contextlib import suppress
from fractions import Fraction
from functools import cache
from types import SimpleNamespace

import av
import numpy as np
from typer.testing import CliRunner

from passerby import Detections, InputError, boxes
from passerby.cli.main import app
from passerby.demo import Walker, street
from passerby.outputs.drawing import save_picture

STRICT_MAIN = """
import runpy, warnings
for category in (DeprecationWarning, FutureWarning):
    warnings.filterwarnings("error", category=category, module="passerby")
runpy.run_module("passerby", run_name="__main__")
"""
COMMAND = [sys.executable, "-c", STRICT_MAIN]


def cli(*arguments, status=0, **options):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=240, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def invoke(*arguments, status=0):
    """The command within this process, which saves its start-up. `said` holds the errors and warnings."""
    said = []
    handler = logging.Handler()
    handler.emit = lambda record: said.append(record.getMessage())
    logging.getLogger("passerby").addHandler(handler)
    try:
        done = CliRunner().invoke(app, list(map(str, arguments)))
    finally:
        logging.getLogger("passerby").removeHandler(handler)
    if isinstance(done.exception, InputError):
        said.append(str(done.exception))
    elif not isinstance(done.exception, SystemExit | None):
        raise done.exception
    assert done.exit_code == status, (said, done.output)
    return SimpleNamespace(stdout=done.stdout, said="\n".join(said))


def started(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **pipes, **options)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def standing(x, y=300, score=0.9):
    """One person, 100 pixels tall, with their feet here in a 640x480 frame."""
    return Detections(np.clip([[x - 20, y - 100, x + 20, y]], 0, (640, 480) * 2), [score])


def finds_exactly(people, truth, overlap=0.6):
    return (
        len(people) == len(truth)
        and (boxes.overlaps(np.asarray(truth, float), people.xyxy).max(axis=1) >= overlap).all()
    )


@cache
def walking_frames(fps, seconds=4):
    def walkers(time):
        return [
            Walker(30 + 60 * time, 200, 90, 0),
            Walker(-50 + 70 * time, 225, 110, 1),
            Walker(290 - 55 * time, 170, 70, 3),
        ]

    return [street(walkers(index / fps), (320, 240))[0] for index in range(fps * seconds)]


def write_video(
    path, frames, fps=10, times=None, *, codec="libx264", pixel_format="yuv420p", form=None, prepare=None, **options
):
    """prepare: is given the stream before any frame. options: the muxer's."""
    with av.open(path, "w", format=form, container_options=options) as container:
        settings = {"preset": "ultrafast", "crf": "16"} if codec == "libx264" else {}
        stream = container.add_stream(codec, rate=fps, options=settings)
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.codec_context.pix_fmt = pixel_format
        if times:
            stream.time_base = stream.codec_context.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            if times:
                frame.pts, frame.time_base = round(1000 * times[index]), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def created(moment):
    """For `write_video`'s `prepare`."""
    return lambda stream: stream.container.metadata.update(creation_time=moment)


def grey_frames(count):
    """Tiny frames that show their own number, and nobody."""
    return [np.full((32, 32, 3), 2 * index % 256, np.uint8) for index in range(count)]


def csv_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def playable_frames(path):
    """How many frames a player shows, also of a video that was cut off."""
    count = 0
    with suppress(av.FFmpegError), av.open(path) as container:
        for _ in container.decode(video=0):
            count += 1
    return count


def write_streets(folder, count, seed=0):
    """A COCO dataset of drawn streets with two people each."""
    random, images, annotations = np.random.default_rng(seed), [], []

    def someone_near(x):
        x, ground, height = random.uniform((x - 30, 185, 90), (x + 30, 230, 150))
        return Walker(x, ground, height, int(random.integers(18)), random.random())

    for number in range(count):
        walkers = [someone_near(80), someone_near(240)]
        pixels, truth = street(walkers, (320, 240), seed=1000 * seed + number)
        save_picture(pixels, folder / "images" / f"{number}.jpg")
        images.append({"id": number, "file_name": f"{number}.jpg"})
        annotations += [{"image_id": number, "category_id": 1, "bbox": box} for box in boxes.to_xywh(truth).tolist()]
    (folder / "truth.json").write_text(
        json.dumps({"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "person"}]})
    )
    return folder

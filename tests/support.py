"""Helpers that several test files share."""

import json
import subprocess
import sys
from fractions import Fraction
from functools import cache

import av
import numpy as np

from passerby import boxes
from passerby.demo import Walker, street
from passerby.outputs.drawing import save_picture

COMMAND = [sys.executable, "-m", "passerby"]


def cli(*arguments, status=0, **options):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=240, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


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


def write_video(path, frames, fps=10, times=None, rotation=0, codec="libx264", pixel_format="yuv420p", **options):
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(
            codec, rate=fps, options={"preset": "ultrafast", "crf": "16"} if codec == "libx264" else {}
        )
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.codec_context.pix_fmt = pixel_format
        if times:
            stream.time_base = stream.codec_context.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            if times:
                frame.pts, frame.time_base = round(1000 * times[index]), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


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

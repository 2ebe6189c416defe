"""What `blur` hides and what it spares, on MOT16-09 and on real cameras, and its time beside deface's."""

import argparse
import os
import shutil
import sys
import tempfile
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from cameras import CAMERAS
from common import COMMAND, DATA, print_table, run

import passerby
from passerby import boxes
from passerby.outputs.video_writer import VideoWriter

SEQUENCE = DATA / "mot/MOT16-09"
PEDESTRIAN, PEOPLE = 1, (1, 2, 7, 8, 12)  # MOT16's classes: also riders, people who stay, posters and reflections
LEAST_VISIBLE = 0.5
HEAD, LEGS = (1 / 4, 0, 3 / 4, 1 / 6), (0, 0.6, 1, 1)  # in shares of a person's box
LEAST_COVERED = 0.9
MOST_DETAIL_KEPT = 0.1
NEAR = 0.1  # of a person's height: what lies further from every box is away from people


def mask_of(xyxy, shape):
    mask = np.zeros(shape[:2], bool)
    for box in xyxy:
        mask[window(box)] = True
    return mask


def window(box):
    left, top, right, bottom = box.clip(0).round().astype(int)
    return np.s_[top:bottom, left:right]


def parts_of(people, part):
    return map(window, np.tile(people[:, :2], 2) + np.tile(boxes.sizes(people), 2) * part)


def away_from(people, shape):
    return ~mask_of(people + np.outer(NEAR * boxes.heights(people), (-1, -1, 1, 1)), shape)


def detail_kept(original, copy):
    """The share of the original's fine detail that is also in the copy."""
    greys = (cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY).astype(np.float32) for patch in (original, copy))
    before, after = (grey - cv2.GaussianBlur(grey, (0, 0), max(1, len(grey) / 16)) for grey in greys)
    return (before * after).sum() / max((before**2).sum(), 1)


def on_sequence(folder, heads):
    """A head is hidden if it was covered, and the file that was written has lost its detail."""
    truth = np.loadtxt(SEQUENCE / "gt/gt.txt", delimiter=",")
    (copy,) = passerby.Blurrer(heads=heads).files(SEQUENCE / "video.mp4", folder / "copy.mp4")
    hidden, legs, spared, away = [], [], 0, 0
    for before, after, regions in zip(*map(passerby.frames, (copy.source, copy.path)), copy.regions, strict=True):
        rows = truth[(truth[:, 0] == before.index + 1) & np.isin(truth[:, 7], PEOPLE)]
        people, covered = boxes.from_xywh(rows[:, 2:6] - (1, 1, 0, 0)), mask_of(regions, before.pixels.shape)
        targets = people[(rows[:, 7] == PEDESTRIAN) & (rows[:, 8] >= LEAST_VISIBLE)]
        legs += [covered[part].mean() for part in parts_of(targets, LEGS) if covered[part].size]
        for head in parts_of(targets, HEAD):
            if covered[head].size:
                kept = detail_kept(before.pixels[head], after.pixels[head])
                hidden.append(covered[head].mean() >= LEAST_COVERED and kept <= MOST_DETAIL_KEPT)
        elsewhere = away_from(people, covered.shape)
        spared, away = spared + np.count_nonzero(elsewhere & ~covered), away + np.count_nonzero(elsewhere)
    figures = f"{100 * np.mean(hidden):.2f}", f"{hidden.count(False)} of {len(hidden)}", f"{100 * spared / away:.1f}"
    return ["`blur --heads`" if heads else "`blur`", *figures, f"{100 * np.mean(legs):.0f}"]


def on_camera(folder, camera):
    dataset = passerby.open_dataset(DATA / "cameras" / camera)
    copies = passerby.Blurrer().files([sample.path for sample in dataset.samples], folder / camera)
    hidden, spared = [], []
    for sample, pixels, copy in zip(dataset.samples, dataset.pictures(), copies, strict=True):
        covered = mask_of(copy.regions[0], pixels.shape)
        hidden += [covered[window(box)].mean() >= LEAST_COVERED for box in sample.xyxy]
        spared.append(1 - covered[away_from(sample.xyxy, pixels.shape)].mean())
    return [camera, len(hidden), f"{100 * np.mean(hidden):.1f}", f"{100 * np.mean(spared):.1f}"]


def against_deface(folder, count):
    """Whole processes, on the video's first frames."""
    deface = os.environ.get("PASSERBY_DEFACE") or shutil.which("deface")
    if not deface:
        sys.exit("Install deface, onnx and onnxruntime in an environment of their own, and set PASSERBY_DEFACE.")
    clip, writer = folder / "clip.mp4", None
    for frame in islice(passerby.frames(SEQUENCE / "video.mp4"), count):
        writer = writer or VideoWriter(clip, frame.width, frame.height)
        writer.write(frame.pixels, frame.time)
    writer.close()
    commands = {
        "passerby blur": [*COMMAND, "blur", clip],
        "deface": [deface, clip],
        "deface --scale 640x360": [deface, clip, "--scale", "640x360"],
    }
    measured = [run(*words, "-o", folder / f"{number}.mp4")[1:] for number, words in enumerate(commands.values())]
    return [
        [f"`{name}`", f"{seconds:.1f}", f"{seconds / measured[0][0]:.1f}", f"{megabytes:.0f}"]
        for name, (seconds, megabytes) in zip(commands, measured, strict=True)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["sequence", "cameras", "speed"])
    parser.add_argument("--frames", type=int, default=120, help="how many of MOT16-09's 525 are timed")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as name:
        if "sequence" in options.parts:
            rows = [on_sequence(Path(name), heads) for heads in (False, True)]
            print_table(
                ["MOT16-09", "Heads hidden, %", "Missed", "Untouched away from people, %", "Legs hidden, %"], rows
            )
        if "cameras" in options.parts:
            rows = [on_camera(Path(name), camera) for camera in CAMERAS]
            print_table(["Still pictures", "People", "Hidden, %", "Untouched away from people, %"], rows)
        if "speed" in options.parts:
            rows = against_deface(Path(name), options.frames)
            print_table([f"{options.frames} frames of 1080p", "Seconds", "Times blur's", "MB"], rows)


if __name__ == "__main__":
    main()

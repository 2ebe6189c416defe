"""Fixed cameras: counts on real clips, what an empty view costs, and what weather and light do to it."""

import json
import sys

import cv2
import numpy as np
from common import COMMAND, DATA, DECODE, measured, print_table, run
from footage import recording

import passerby
from passerby.parsing.tables import number_table
from passerby.sources.frame import Frame

PETS, CLIPS = DATA / "mot/PETS09-S2L1", DATA / "cameras/clips"
LINES = [(x, 0, x, 576) for x in (200, 300, 384, 500, 600)] + [(0, y, 768, y) for y in (250, 320)]


def annotated_crossings(line):
    """Every change of side by an annotated track's feet."""
    truth, ins, outs = number_table(PETS / "gt/gt.txt", 6), 0, 0
    for track in np.unique(truth[:, 1]):
        left, top, width, height = truth[truth[:, 1] == track, 2:].T
        past = left - 1 + width / 2 > line[0] if line[0] == line[2] else top - 1 + height < line[1]
        ins, outs = ins + (past[1:] & ~past[:-1]).sum(), outs + (past[:-1] & ~past[1:]).sum()
    return ins, outs


def counted(source, lines):
    options = [word for line in lines for word in ("--line", ",".join(map(str, line)))]
    totals = json.loads(run(*COMMAND, "count", source, *options, "--json")[0])
    return np.array([(line["in"], line["out"]) for line in totals["lines"]])


def counts():
    truth = np.array([annotated_crossings(line) for line in LINES])
    errors = abs(counted(PETS, LINES) - truth).sum()
    up, down = counted(CLIPS / "door.mp4", [(496, 208, 0, 208)])[0][::-1]
    porch = [seen for seen in passerby.Watcher().run(passerby.frames(CLIPS / "porch.mp4")) if 2 <= seen.time <= 11]
    tracks = {track_id for seen in porch for track_id in seen.people.track_ids}
    share = np.mean([len(seen.people) > 0 for seen in porch])
    rows = [
        ["PETS09-S2L1, seven lines", f"{truth.sum()} crossings", f"{errors} off, {errors / truth.sum():.1%}"],
        ["`door.mp4`", "3 up, 7 down", f"{up} up, {down} down"],
        ["`crossing.mp4`", "About 26", counted(CLIPS / "crossing.mp4", [(320, 0, 320, 360)]).sum()],
        ["`porch.mp4`, 2 s to 11 s", "One man", f"{len(tracks)} track, in {share:.0%} of frames"],
    ]
    print_table(["Clip", "Truth", "passerby"], rows)


def empty_camera(minutes=3, repeats=3):
    path, _ = recording(minutes, visits=())
    commands = [sys.executable, "-c", DECODE, path], [*COMMAND, "count", path, "--line", "960,0,960,1080"]
    decoding, counting = np.median([[measured(*each)[1][1] for each in commands] for _ in range(repeats)], axis=0)
    print(f"\nAn empty camera: `count` {counting:.1f} s, decoding {decoding:.1f} s, {counting / decoding:.2f} times")


def in_bad_weather(picture, seconds=8, fps=5):
    """Dusk, a lamp, infra-red, and rain in it: two seconds of each."""
    height, width = picture.shape[:2]
    random = np.random.default_rng(0)
    for index in range(seconds * fps):
        phase = 4 * index // (seconds * fps)
        pixels = cv2.convertScaleAbs(picture, alpha=0.35 if phase == 0 else 1)
        if phase >= 2:
            pixels = cv2.cvtColor(pixels[:, :, 0], cv2.COLOR_GRAY2RGB)
        for x, y in random.integers(0, (width, height), (60 * (phase == 3), 2)).tolist():
            cv2.line(pixels, (x, y), (x + height // 100, y + height // 15), (220, 220, 220), max(1, height // 300))
        yield Frame("weather", index, index / fps, width, height, lambda scale, pixels=pixels: pixels, period=1 / fps)


def weather():
    dataset, detector = passerby.open_dataset(DATA / "cameras/cctv"), passerby.Detector(threads=1)
    pairs = zip(dataset.samples, dataset.pictures(), strict=True)
    empty, raised = [picture for sample, picture in pairs if not len(sample.xyxy)][::2], []
    for picture in empty:
        watched = list(passerby.Watcher(detector).run(in_bad_weather(picture)))
        plain = (len(detector.detect(seen.frame)) for seen in watched)
        raised.append([any(len(seen.people) for seen in watched), any(plain)])
    watching, plainly = np.sum(raised, axis=0)
    print(f"\nOf {len(empty)} empty views in bad weather, {watching} raise a person; frame by frame, {plainly}")


if __name__ == "__main__":
    counts()
    weather()
    empty_camera()

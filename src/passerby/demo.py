"""A drawn street with known truth, for the demo and the tests.

`python -m passerby.demo street.png` saves one; with `cameras.toml`, it saves a moving one and a file that serves it.
"""

import itertools
import math
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

from passerby.files import replacing
from passerby.outputs.drawing import save_picture

COATS = ((150, 35, 40), (35, 60, 120), (40, 45, 50), (45, 95, 65), (125, 80, 40), (90, 50, 110))
TROUSERS = ((35, 45, 75), (30, 30, 35), (70, 62, 55))
SKINS = ((226, 178, 148), (190, 135, 100), (135, 90, 65))
SUPERSAMPLING = 2

MOVING_SIZE, MOVING_FPS, MOVING_SECONDS = (640, 360), 10, 28
SECONDS_BEFORE_REST = 5.6
# When each sets off, their pixels a second, where their feet are, their height, and how long they stop.
PASSERS = (
    (0, 95, 300, 150, 3),
    (2, -110, 345, 185, 0),
    (4, 105, 255, 115, 0),
    (16, -90, 270, 125, 0),
    (17, 115, 335, 175, 0),
)
CAMERAS = """\
[cameras.Street]
source = "street.mp4"
size = [640, 360]
lines.Gate = [[250, 200], [230, 360]]
zones."Shop window" = [[400, 230], [560, 230], [590, 320], [390, 320]]

[snapshots]
days = 1
megabytes = 50
"""


class Walker(NamedTuple):
    """x, ground: where the feet are. outfit: picks the colours. stride: from 0, feet together, to 1."""

    x: float
    ground: float
    height: float
    outfit: int = 0
    stride: float = 0.6


WALKERS = (
    Walker(110, 430, 230, 0, 0.8),
    Walker(275, 365, 150, 1, 0.4),
    Walker(410, 400, 190, 2, 1.0),
    Walker(550, 350, 130, 3, 0.6),
)


def street(
    walkers: Sequence[Walker] = WALKERS, size: tuple[int, int] = (640, 480), seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """RGB pixels, and each walker's box. The seed chooses the houses."""
    random = np.random.default_rng(seed)
    canvas = _houses(size[0] * SUPERSAMPLING, size[1] * SUPERSAMPLING, random)
    truth = {walker: _draw_walker(canvas, walker) for walker in sorted(walkers, key=lambda walker: walker.ground)}
    grain = 2 * random.standard_normal((size[1], size[0], 1), np.float32)
    pixels = cv2.resize(canvas, size, interpolation=cv2.INTER_AREA) + grain
    return pixels.clip(0, 255).astype(np.uint8), np.array([truth[walker] for walker in walkers]).reshape(-1, 4)


def _houses(width: int, height: int, random: np.random.Generator) -> np.ndarray:
    canvas, kerb, left = np.full((height, width, 3), (190, 210, 232), np.uint8), int(0.58 * height), 0
    while left < width:
        span, roof = int(height * random.uniform(0.3, 0.5)) + 1, int(height * random.uniform(0.03, 0.2))
        wall = random.uniform(170, 215) + random.uniform(-14, 14, 3)
        canvas[roof:kerb, left : left + span] = wall
        for y in np.arange(roof + 0.04 * height, kerb - 0.2 * height, 0.11 * height).astype(int):
            for x in (left + span * np.array([0.12, 0.42, 0.72])).astype(int):
                canvas[y : y + height // 18, x : x + span // 6] = wall * (0.6, 0.66, 0.75)
        left += span
    canvas[kerb:] = np.linspace((172, 168, 162), (150, 147, 143), height - kerb)[:, None]
    for share in (0.0, 0.12, 0.3, 0.56, 0.9):
        canvas[kerb + int(share * (height - kerb)) :][:2] = (135, 132, 128)
    return canvas


def _draw_walker(canvas: np.ndarray, walker: Walker) -> list[float]:
    x, ground, height, outfit, stride = walker
    coat, trousers, skin = (np.array(colours[outfit % len(colours)], float) for colours in (COATS, TROUSERS, SKINS))
    extents = []

    def limb(colour: np.ndarray, *joints: tuple[float, float, float]) -> None:
        """Discs along a path of x, y and radius, in body heights from the top of the head."""
        for disc in np.concatenate([np.linspace(*pair, 24) for pair in itertools.pairwise(joints)]):
            centre, radius = np.array([x, ground - height]) + disc[:2] * height, disc[2] * height
            place = (centre * SUPERSAMPLING).round().astype(int).tolist()
            cv2.circle(canvas, place, round(radius * SUPERSAMPLING), colour.tolist(), cv2.FILLED)
            extents.extend([centre - radius, centre + radius])

    for side, shade in ((-1, 0.8), (1, 1.0)):
        foot, hand = side * (0.04 + 0.09 * stride), side * (0.125 + 0.02 * stride)
        limb(trousers * shade, (side * 0.042, 0.5, 0.052), (0.7 * foot + 0.015, 0.73, 0.037), (foot, 0.95, 0.025))
        limb(np.full(3, 25.0), (foot - 0.005, 0.975, 0.023), (foot + 0.04, 0.984, 0.016))
        limb(skin * shade, (hand, 0.48, 0.017), (hand, 0.52, 0.016))
        limb(coat * shade * 0.85, (side * 0.085, 0.205, 0.036), (side * 0.122, 0.35, 0.028), (hand, 0.465, 0.022))
    limb(skin * 0.85, (0, 0.11, 0.026), (0, 0.17, 0.028))
    for side, shade in ((-1, 0.88), (1, 1.0)):
        limb(coat * shade, (side * 0.04, 0.215, 0.06), (side * 0.03, 0.38, 0.056), (side * 0.04, 0.48, 0.054))
    limb(np.array([48.0, 34, 26]), (0, 0.051, 0.051), (-0.005, 0.07, 0.048))
    limb(skin, (0.008, 0.068, 0.038), (0.01, 0.1, 0.033))
    return [*np.min(extents, axis=0), *np.max(extents, axis=0)]


def passing_frames() -> Iterator[np.ndarray]:
    """A street that starts and ends empty. Three people walk to the right and two to the left; one stops on the way."""
    width = MOVING_SIZE[0]
    for index in range(MOVING_SECONDS * MOVING_FPS):
        walkers = []
        for outfit, (sets_off, speed, ground, height, rest) in enumerate(PASSERS):
            seconds = index / MOVING_FPS - sets_off
            walked = seconds - min(max(seconds - SECONDS_BEFORE_REST, 0), rest)
            x = speed * walked + (-height / 3 if speed > 0 else width + height / 3)
            if -height / 3 < x < width + height / 3:
                walkers.append(Walker(x, ground, height, outfit, abs(math.sin(3.5 * walked))))
        yield street(walkers, MOVING_SIZE)[0]


def save_cameras(path: Path) -> None:
    """A file for `passerby serve`, and its video. Those that exist are kept, with whatever was drawn since."""
    if not (video := path.with_name("street.mp4")).exists():
        with replacing(video) as draft, av.open(draft, "w") as container:
            stream = container.add_stream("libx264", rate=MOVING_FPS, options={"preset": "veryfast"})
            stream.codec_context.width, stream.codec_context.height = MOVING_SIZE
            for pixels in passing_frames():
                container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
            container.mux(stream.encode(None))
    if not path.exists():
        path.write_text(CAMERAS)


if __name__ == "__main__":
    target = Path(sys.argv[1])
    if target.suffix == ".toml":
        save_cameras(target)
    else:
        save_picture(street()[0], target)

"""Makes a daylight photo look as other cameras would show it: at night, in infra-red or fog, blurred and compressed."""

import math
import string
from collections.abc import Sequence

import cv2
import numpy as np

from passerby.net.levels import LEVELS
from passerby.training.colours import LUMA, relit

BLUR_SHARE, SHAKE_SHARE, NOISE_SHARE, JPEG_SHARE = 0.14, 0.05, 0.14, 0.15
STREAKS_SHARE, CAPTION_SHARE, BARS_SHARE = 0.04, 0.07, 0.09


def in_any_light(pixels: np.ndarray, variety: float, random: np.random.Generator) -> np.ndarray:
    """variety: multiplies the share of everything but daylight."""
    unusual = {_at_night: 0.13, _in_infrared: 0.1, _in_fog: 0.05, _as_negative: 0.05, _false_colour: 0.04}
    shares = {light: variety * share for light, share in unusual.items()}
    shares[relit] = 1 - sum(shares.values())
    return list(shares)[random.choice(len(shares), p=list(shares.values()))](pixels, random)


def as_cold_scene(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The background of a thermal picture: mostly dark, with a few warm things."""
    grey = _as_negative(pixels, random) if random.random() < 0.4 else _in_infrared(pixels, random)
    return _toned(grey, random.uniform(0, 0.25), random.uniform(0.5, 1), random.uniform(1, 2.4))


def as_warm_body(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A person in a thermal picture: bright, with little of the clothes' pattern."""
    warmest = random.uniform(0.65, 1)
    grey = _as_negative(pixels, random) if random.random() < 0.5 else _in_infrared(pixels, random)
    return _toned(grey, warmest * random.uniform(0.45, 0.85), warmest, 1)


def in_stripes(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """With hard bands of light and dark, as from shadows, steps or a zebra crossing."""
    bands = _bands(pixels, random.uniform(0, np.pi), random.uniform(10, 70), 0.5) * random.uniform(0.4, 0.8)
    return _painted(pixels, bands, (255 * (random.random() < 0.5),) * 3)


def as_paving(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Ground with stripes or tiles. Only a wash of the picture's colours is left, so that nobody is."""
    wash = cv2.resize(cv2.resize(pixels, (4, 4)), pixels.shape[1::-1])
    ground = _noisy(cv2.addWeighted(wash, 0.2, wash, 0, random.uniform(10, 150)), random.uniform(0, 0.1), random)
    angle = random.normal(0, 0.25) if random.random() < 0.5 else random.uniform(0, np.pi)
    period, width = random.uniform(8, 60), 0.5 if random.random() < 0.75 else random.uniform(0.05, 0.3)
    bands = _bands(pixels, angle, period, width)
    if random.random() < 0.25:
        bands = cv2.absdiff(bands, _bands(pixels, angle + np.pi / 2, period, width))
    paint = random.uniform(150, 250) + random.normal(0, 6, 3)
    return _painted(ground, bands * random.uniform(0.5, 1), paint.tolist())


def as_recorded(pixels: np.ndarray, variety: float, random: np.random.Generator) -> np.ndarray:
    """With some of what weather, lenses, sensors and recorders add."""
    if random.random() < variety * STREAKS_SHARE:
        pixels = _with_streaks(pixels, random)
    if random.random() < variety * BARS_SHARE:
        pixels = _behind_bars(pixels, random)
    if random.random() < variety * BLUR_SHARE:
        pixels = cv2.GaussianBlur(pixels, (5, 5), random.uniform(0.4, 1.2))
    if random.random() < variety * SHAKE_SHARE:
        pixels = cv2.blur(pixels, random.permutation([1, random.choice((3, 5))]).tolist())
    if random.random() < variety * NOISE_SHARE:
        pixels = _noisy(pixels, random.uniform(0.02, 0.1), random)
    if random.random() < variety * CAPTION_SHARE:
        pixels = _with_caption(pixels, random)
    if random.random() < variety * JPEG_SHARE:
        packed = cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, int(random.integers(25, 80))))[1]
        pixels = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))
    return pixels


def _at_night(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    saturation = random.uniform(0.3, 1.1)
    lamp = np.exp(random.normal(0, 0.22, (3, 1)))
    lit = cv2.transform(pixels, (saturation * np.eye(3) + (1 - saturation) * LUMA) * lamp / lamp.max())
    dark = _toned(lit, random.uniform(0, 0.05), random.uniform(0.22, 0.7), random.uniform(0.9, 1.5))
    return _noisy(dark, random.uniform(0, 0.04), random)


def _in_infrared(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Grey, in which a colour's brightness cannot be foretold."""
    grey = cv2.transform(pixels, np.tile(random.dirichlet((0.7, 0.7, 0.7)), (3, 1)))
    return _toned(grey, random.uniform(0, 0.25), random.uniform(0.6, 1), np.exp(random.normal(0, 0.3)))


def _as_negative(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Dark clothes often shine under an infra-red lamp."""
    return cv2.bitwise_not(_in_infrared(pixels, random))


def _in_fog(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    clearness = random.uniform(0.15, 0.55)
    fog = random.uniform(90, 220) + random.normal(0, 5, 3)
    return cv2.transform(pixels, np.column_stack([clearness * np.eye(3), (1 - clearness) * fog]))


def _false_colour(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    if random.random() < 0.7:
        return cv2.transform(pixels, random.dirichlet((0.3, 0.3, 0.3), 3))
    palette = random.choice((cv2.COLORMAP_INFERNO, cv2.COLORMAP_JET, cv2.COLORMAP_HOT))
    return cv2.cvtColor(cv2.applyColorMap(_as_negative(pixels, random), int(palette)), cv2.COLOR_BGR2RGB)


def _toned(pixels: np.ndarray, black: float, white: float, gamma: float) -> np.ndarray:
    return cv2.LUT(pixels, (255 * (black + (white - black) * LEVELS**gamma)).round().astype(np.uint8))


def _noisy(pixels: np.ndarray, strength: float, random: np.random.Generator) -> np.ndarray:
    noise = np.frombuffer(random.bytes(pixels.size), np.uint8).reshape(pixels.shape)
    return cv2.addWeighted(pixels, 1, noise, strength, -128 * strength)


def _with_streaks(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Rain or snow, lit by the camera's own lamp."""
    streaks, fall = np.zeros_like(pixels), np.array([random.normal(0, 0.5), 1])
    for _ in range(random.integers(5, 40)):
        start = random.random(2) * pixels.shape[1::-1]
        ends = np.array([start, start + fall * random.uniform(3, 45)], int).tolist()
        cv2.line(streaks, ends[0], ends[1], (random.uniform(30, 160),) * 3, int(random.integers(1, 4)))
    return cv2.add(pixels, cv2.blur(streaks, (3, 3)))


def _behind_bars(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A railing, a window's frame, or lines that a recorder burns in."""
    angle, period = random.integers(2) * np.pi / 2 + random.normal(0, 0.15), random.uniform(30, 130)
    bars = _bands(pixels, angle, period, random.uniform(1, 5) / period)
    return _painted(
        pixels, bars, random.choice(np.array([(0, 0, 0), (255, 255, 255), random.integers(256, size=3)])).tolist()
    )


def _bands(pixels: np.ndarray, angle: float, period: float, width: float) -> np.ndarray:
    """From 0 between the bands to 1 inside them. `width` is their share of the period."""
    rows, columns = (np.arange(side, dtype=np.float32) for side in pixels.shape[:2])
    along = np.add.outer(rows * (math.sin(angle) / period), columns * (math.cos(angle) / period))
    return np.asarray(((width / 2 - abs(along - np.floor(along) - 0.5)) * period + 0.5).clip(0, 1), np.float32)


def _painted(pixels: np.ndarray, opacity: np.ndarray, colour: Sequence[float]) -> np.ndarray:
    paint = cv2.add(np.zeros_like(pixels), (*colour, 0))
    return cv2.blendLinear(paint, pixels, opacity, 1 - opacity)


def _with_caption(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Recorders burn in the time and the camera's name."""
    text = "".join(random.choice(list(string.ascii_letters + string.digits * 4 + "  :-"), random.integers(4, 20)))
    place = (random.random(2) * pixels.shape[1::-1] * (0.7, 1)).astype(int).tolist()
    colour = (255 * (random.random() < 0.75),) * 3
    return cv2.putText(pixels.copy(), text, place, cv2.FONT_HERSHEY_SIMPLEX, random.uniform(0.3, 0.8), colour)

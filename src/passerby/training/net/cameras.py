"""Makes a daylight photo look as other cameras would show it: at night, in infra-red or fog, blurred and compressed."""

import string

import cv2
import numpy as np

from passerby.training.colours import LUMA, relit

BLUR_SHARE, SHAKE_SHARE, NOISE_SHARE, JPEG_SHARE = 0.14, 0.05, 0.14, 0.15
STREAKS_SHARE, CAPTION_SHARE = 0.04, 0.05
LEVELS = np.linspace(0, 1, 256)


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
    height, width = pixels.shape[:2]
    angle, period = random.uniform(0, np.pi), random.uniform(10, 70)
    along = np.add.outer(np.arange(height) * np.sin(angle), np.arange(width) * np.cos(angle))
    bands = np.where(along % period < period / 2, np.float32(random.uniform(0.4, 0.8)), np.float32(0))
    paint = np.full_like(pixels, 255 * (random.random() < 0.5))
    return cv2.blendLinear(paint, pixels, bands, 1 - bands)


def as_recorded(pixels: np.ndarray, variety: float, random: np.random.Generator) -> np.ndarray:
    """With some of what weather, lenses, sensors and recorders add."""
    if random.random() < variety * STREAKS_SHARE:
        pixels = _with_streaks(pixels, random)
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


def _with_caption(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Recorders burn in the time and the camera's name."""
    text = "".join(random.choice(list(string.ascii_letters + string.digits * 4 + "  :-"), random.integers(4, 20)))
    place = (random.random(2) * pixels.shape[1::-1] * (0.7, 1)).astype(int).tolist()
    colour = (255 * (random.random() < 0.75),) * 3
    return cv2.putText(pixels.copy(), text, place, cv2.FONT_HERSHEY_SIMPLEX, random.uniform(0.3, 0.8), colour)

"""A long, noisy, mostly empty 1080p recording, as a security camera makes it, with visits at known times.

The view is the median of a real clip, and the visitors are cut out of that clip by its annotations. Encoding is slow,
so a few short pieces are encoded and then joined. Everything is kept under build/.
"""

from fractions import Fraction
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np
from common import DATA

import passerby
from passerby.parsing.tables import number_table

CLIP = DATA / "mot/PETS09-S2L1"
BUILD = Path(__file__).resolve().parents[1] / "build" / "footage"
WIDTH, HEIGHT, FPS = 1920, 1080, 25
VIEW = np.s_[100:532]  # the 16:9 part of the clip in which people walk
KEY_SECONDS, NOISE = 2, 3.0  # the noise's deviation, in grey levels
BIT_RATE = 4_000_000  # usual for such a camera
EMPTY_PIECES = 2
# Each is a share of the recording's length, the seconds after a key frame, its length, and an annotated track's number.
VISITS = ((0.08, 0.8, 2.1, 9), (0.27, 1.5, 2.4, 15), (0.5, 0.1, 2.1, 3), (0.68, 1.0, 4.8, 14), (0.9, 1.9, 4.0, 17))


def recording(minutes=10.0, visits=VISITS):
    """Its path, and each visit's start and end in seconds. `visits=()` gives an empty camera."""
    slots = round(60 * minutes / KEY_SECONDS)
    starts = {int(share * slots): visit for share, *visit in visits}
    pieces, truth, slot = [], [], 0
    while slot < slots:
        if slot in starts:
            delay, seconds, _ = starts[slot]
            truth.append((slot * KEY_SECONDS + delay, slot * KEY_SECONDS + delay + seconds))
            length = int(np.ceil((delay + seconds) / KEY_SECONDS))
            pieces.append((_piece(length, 0, *starts[slot]), length))
        else:
            pieces.append((_piece(1, slot % EMPTY_PIECES), 1))
        slot += pieces[-1][1]
    path = BUILD / f"{minutes:g}-minutes-{len(visits)}-visits.mp4"
    if not path.exists():
        _join(pieces, path)
    return path, truth


@cache
def _clip():
    return [frame.pixels for frame in passerby.frames(CLIP)]


@cache
def _background():
    return np.median(_clip()[::25], axis=0).astype(np.uint8)


def _view_with(track, seconds):
    """The clip has 7 frames a second, so the visitor walks on in steps, from 2 seconds after they first appear."""
    rows = number_table(CLIP / "gt/gt.txt", 6)
    frame, _, left, top, width, height = rows[rows[:, 1] == track][14 + int(7 * seconds)].astype(int)
    box = np.s_[max(0, top - 4) : top + height + 4, max(0, left - 4) : left + width + 4]
    view = _background().copy()
    view[box] = _clip()[frame - 1][box]
    return view


def _piece(slots, seed, delay=0.0, seconds=0.0, track=None):
    path = BUILD / f"piece-{slots}-{seed}-{delay}-{seconds}-{track}.mp4"
    if path.exists():
        return path
    BUILD.mkdir(parents=True, exist_ok=True)
    random, draft = np.random.default_rng([seed, track or 0]), path.with_suffix(".draft")
    noise = random.normal(0, NOISE, (HEIGHT + 256, WIDTH + 256)).round().astype(np.int16)
    keys = f"keyint={KEY_SECONDS * FPS}:min-keyint={KEY_SECONDS * FPS}:scenecut=0"
    rate = f"vbv-maxrate={BIT_RATE // 1000}:vbv-bufsize={BIT_RATE // 1000}:nal-hrd=none"
    with av.open(draft, "w", "mp4") as output:
        stream = output.add_stream("libx264", FPS, {"preset": "veryfast", "bf": "0", "x264-params": f"{keys}:{rate}"})
        stream.codec_context.width, stream.codec_context.height, stream.codec_context.bit_rate = WIDTH, HEIGHT, BIT_RATE
        for index in range(slots * KEY_SECONDS * FPS):
            elapsed = index / FPS - delay
            view = _view_with(track, elapsed) if 0 <= elapsed < seconds else _background()
            planes = cv2.cvtColor(cv2.resize(view[VIEW], (WIDTH, HEIGHT)), cv2.COLOR_RGB2YUV_I420)
            top, left = random.integers(256, size=2)
            planes[:HEIGHT] = (planes[:HEIGHT] + noise[top : top + HEIGHT, left : left + WIDTH]).clip(0, 255)
            output.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        output.mux(stream.encode(None))
    return draft.replace(path)


def _join(pieces, path):
    draft, elapsed = path.with_suffix(".draft"), Fraction(0)
    with av.open(draft, "w", "mp4") as output, av.open(pieces[0][0]) as first:
        stream = output.add_stream_from_template(first.streams.video[0])
        for piece, slots in pieces:
            with av.open(piece) as source:
                for packet in filter(lambda packet: packet.size, source.demux(video=0)):
                    shift = int(elapsed / packet.time_base)
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    output.mux(packet)
            elapsed += slots * KEY_SECONDS
    draft.replace(path)

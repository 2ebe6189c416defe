"""Decoding as little of a video as still finds anyone who is in view for 2 seconds.

A key frame can be decoded alone. If it looks as the last glance did, and that was under 2 seconds before, the frames
between are skipped. Packets wait until that is known, and are decoded only when no key frame comes in time, or when
there is something to watch.
"""

import math
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from passerby.finding.suspicion import Glance
from passerby.finding.vigil import Vigil
from passerby.sources.frame import Frame
from passerby.sources.reel import Reel, Timed

LONGEST_UNSEEN = 2.0 - 1e-3  # seconds; the margin is for timestamps that were rounded
LEAST_KEY_SPACING = 0.9  # seconds; key frames that come sooner than this are not worth a glance
KEYS_AHEAD_PER_THREAD, MOST_BYTES_AHEAD = 3, 32 * 2**20
BYTES_PER_PACKET = 1024  # beside its content


class Entry(NamedTuple):
    """A copy of the video that starts at the key frame of `key_time` shows whole pictures from `time` at the latest."""

    time: float
    key_time: float


def skim(reel: Reel, vigil: Vigil, threads: int) -> Iterator[Frame | Entry]:
    """The frames to add to the vigil, each before the next is asked for, and the entries among them."""
    waiting: deque[Timed] = deque()
    last_key: Timed | None = None
    with ThreadPoolExecutor(threads, thread_name_prefix="passerby") as pool:
        for timed, ahead in _with_glances(reel, pool, threads):
            waiting.append(timed)
            glance = ahead.result() if ahead else None
            if ahead:  # some encoders renew the picture a strip at a time, from one key frame to the next
                yield Entry(timed.time, (timed if glance else last_key or timed).time)
                last_key = timed
            while len(waiting) > 1 and _needs_frames(vigil, timed):
                yield from reel.decode(waiting.popleft())
            if glance and not _needs_frames(vigil, timed) and vigil.is_quiet(glance):
                reel.skip_to(timed)
                waiting = deque([timed])
    for last in (*waiting, None):
        yield from reel.decode(last)


def _needs_frames(vigil: Vigil, latest: Timed) -> bool:
    return vigil.is_watching or latest.time - vigil.seen_until >= LONGEST_UNSEEN


def _with_glances(
    reel: Reel, pool: ThreadPoolExecutor, threads: int
) -> Iterator[tuple[Timed, Future[Glance | None] | None]]:
    """Each packet, and for a key frame the glance at it, which other threads have had time to prepare."""

    def prepare(key: Timed) -> Glance | None:
        frame = reel.key_frame(key)
        return Glance(frame) if frame else None

    queue: deque[tuple[Timed, Future[Glance | None] | None]] = deque()
    keys, size, last_key = 0, 0, -math.inf
    for timed in reel.video():
        ahead = None
        if timed.packet.is_keyframe and timed.time - last_key >= LEAST_KEY_SPACING:
            ahead, keys, last_key = pool.submit(prepare, timed), keys + 1, timed.time
        queue.append((timed, ahead))
        size += timed.packet.size + BYTES_PER_PACKET
        while keys > KEYS_AHEAD_PER_THREAD * threads or size > MOST_BYTES_AHEAD:
            keys, size = keys - bool(queue[0][1]), size - queue[0][0].packet.size - BYTES_PER_PACKET
            yield queue.popleft()
    yield from queue

"""Drawn recordings in which people appear at known times."""

from fractions import Fraction
from functools import cache

import av
import numpy as np

from passerby.demo import Walker, street

SIZE, FPS, SAMPLE_RATE = (192, 144), 10, 8000


@cache
def view(*places):
    """With someone's feet at each of these x."""
    return street([Walker(x, 132, 84, 1) for x in places], SIZE)[0]


def visited(*visits):
    """A function from the time to the view. Each visit is a start, an end, and where one walks from."""
    return lambda time: view(*(x + 2 * round(5 * (time - start)) for start, end, x in visits if start <= time < end))


def record(path, view_at, seconds, *, x264="keyint=20", times=None, offset=0, sound=None, created=None):
    """sound: a codec's name. The tone is loud only while somebody is in view."""
    times = times or [index / FPS for index in range(FPS * seconds)]
    with av.open(path, "w") as container:
        container.metadata.update({"creation_time": created} if created else {})
        options = {"preset": "ultrafast", "crf": "18", "threads": "1", "x264-params": f"scenecut=0:{x264}"}
        video = container.add_stream("libx264", FPS, options)
        video.codec_context.width, video.codec_context.height = SIZE
        tick = video.codec_context.time_base = Fraction(1, FPS)
        audio = container.add_stream(sound, SAMPLE_RATE, layout="mono") if sound else None
        for time in times:
            frame = av.VideoFrame.from_ndarray(view_at(time), "rgb24")
            frame.pts, frame.time_base = round((time + offset) / tick), tick
            container.mux(video.encode(frame))
            if audio:
                container.mux(audio.encode(_tone(time + offset, loud=view_at(time) is not view())))
        for stream in container.streams:
            container.mux(stream.encode(None))
    return path


def _tone(time, loud):
    samples = 10_000 * loud * np.sin(np.arange(SAMPLE_RATE // FPS) * np.pi / 8)
    frame = av.AudioFrame.from_ndarray(samples.astype(np.int16)[None], "s16", "mono")
    frame.sample_rate, frame.pts, frame.time_base = SAMPLE_RATE, round(time * SAMPLE_RATE), Fraction(1, SAMPLE_RATE)
    return frame


def spans(findings):
    """Flat, for `pytest.approx`."""
    return [value for each in findings for value in (each.start, each.end)]

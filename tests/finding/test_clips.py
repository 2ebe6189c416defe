import av
import numpy as np
import pytest
from visits import SAMPLE_RATE, record, visited

from passerby import find, frames


def loud_span(path):
    """In seconds from the first picture."""
    with av.open(path) as container:
        zero = float(container.streams.video[0].start_time * container.streams.video[0].time_base)
        pieces = [(frame.time - zero, frame.to_ndarray()[0]) for frame in container.decode(audio=0)]
    times = np.concatenate([time + np.arange(len(samples)) / SAMPLE_RATE for time, samples in pieces])
    levels = np.abs(np.concatenate([samples for _, samples in pieces]))
    return times[levels > levels.max() / 2][[0, -1]]


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("a.mp4", {"x264": "keyint=20:bframes=3", "sound": "aac"}),
        ("a.ts", {"x264": "keyint=20:bframes=2:open-gop=1", "sound": "aac", "offset": 900}),
        ("a.mkv", {"x264": "keyint=20:bframes=3", "sound": "flac", "offset": 50}),
        ("a.avi", {"sound": "pcm_alaw"}),
    ],
)
def test_a_clip_has_the_very_same_pictures_and_their_sound(here, name, settings):
    record(here / name, visited((5.1, 7.1, 40)), 10, **settings)
    (found,) = find(name, clips="clips")
    assert (found.clip.as_posix(), found.clip_start) == (f"clips/a-00h00m05s{name[1:]}", 4)
    original, clip = list(frames(name))[40:77], list(frames(found.clip))
    assert len(original) <= len(clip) <= len(original) + 5
    for source, copy in zip(original, clip, strict=False):
        assert np.array_equal(source.pixels, copy.pixels)
        assert copy.time == pytest.approx(source.time - 4, abs=0.002)
    assert loud_span(found.clip) == pytest.approx([1.1, 3.1], abs=0.15)


def test_clips_may_overlap_and_keep_their_time_of_day(here):
    record(
        here / "a.mp4", visited((1.1, 3.1, 40), (6.1, 8.1, 40)), 9, x264="keyint=1000", created="2026-03-01T22:00:00Z"
    )
    found = list(find("a.mp4", clips="clips", timezone="Europe/Berlin"))
    clips = [list(frames(each.clip)) for each in found]
    assert [clip[-1].time for clip in clips] == pytest.approx([3.6, 8.6], abs=0.2)
    assert found[1].wall_start.isoformat(timespec="seconds") == "2026-03-01T23:00:06+01:00"
    assert (found[1].wall_start - clips[1][0].wall_time).total_seconds() == pytest.approx(found[1].start)

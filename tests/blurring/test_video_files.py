from fractions import Fraction

import av
import numpy as np
import pytest
from av.stream import Disposition
from support import grey_frames, write_video

from passerby import InputError, frames
from passerby.blurring import video
from passerby.blurring.sound import AAC_SETTINGS

TIMES = [0.3, 0.34, 0.5, 0.54, 0.9, 1.0]
RATE, BEEP = 16_000, 0.7


def striped(number=0, width=96):
    pixels = np.full((64, width, 3), 128, np.uint8)
    pixels[16:48, 10 + 8 * number : 26 + 8 * number] = (np.arange(32) // 4 % 2 * 255)[:, None, None]
    return pixels


def beep():
    samples = np.zeros((1, RATE), np.float32)
    samples[0, round(BEEP * RATE) :][:800] = 0.8 * np.sin(np.arange(800) / 3)
    frame = av.AudioFrame.from_ndarray(samples, "fltp", "mono")
    frame.sample_rate, frame.pts = RATE, 0
    return frame


def write_phone_video(path, sound_codec):
    """Sideways, unevenly timed, starting after its sound, and with the place and the original wherever they fit."""
    with av.open(path, "w") as container:
        container.metadata.update(location="+48.8577+002.2950/", title="secret", creation_time="2026-03-01T10:00:00Z")
        main, second, cover = (container.add_stream(name, 25) for name in ("libx264", "libx264", "mjpeg"))
        for stream in (main, second, cover):
            codec = stream.codec_context
            codec.width, codec.height, codec.pix_fmt = 64, 96, "yuvj420p" if stream is cover else "yuv420p"
            stream.time_base = codec.time_base = Fraction(1, 1000)
        main.set_display_rotation(-90)
        cover.disposition = Disposition.attached_pic
        sound = container.add_stream(sound_codec, RATE, AAC_SETTINGS if sound_codec == "aac" else {}, layout="mono")
        sound.metadata.update(title="secret", language="ita")
        container.mux(sound.encode(beep()) + sound.encode(None))
        for stream in (main, second, cover):
            for number, time in enumerate(TIMES[:1] if stream is cover else TIMES):
                frame = av.VideoFrame.from_ndarray(np.rot90(striped(number)).copy(), "rgb24")
                frame.pts, frame.time_base = round(1000 * time), Fraction(1, 1000)
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
    return path


def beep_time(path, after=-1):
    with av.open(path) as container:
        for frame in container.decode(audio=0):
            loud = np.abs(frame.to_ndarray()[0]) > (0.3 if "flt" in frame.format.name else 10_000)
            if loud.any() and frame.time > after:
                return frame.time + loud.argmax() / frame.sample_rate


@pytest.mark.parametrize(
    ("source", "codec", "output", "kept"),
    [
        ("in.mp4", "aac", "out.mp4", "aac"),
        ("in.mov", "pcm_mulaw", "out.mp4", "aac"),
        ("in.mov", "pcm_s16le", "out.mkv", "pcm_s16le"),
    ],
)
def test_sound_and_timing_are_kept_and_nothing_else(blurrer, here, source, codec, output, kept):
    write_phone_video(source, codec)
    assert b"secret" in (here / source).read_bytes()
    blurrer.files(source, output)
    assert b"secret" not in (here / output).read_bytes()
    with av.open(output) as container:
        assert [stream.codec_context.name for stream in container.streams] == ["h264", kept]
        assert not [key for key in container.metadata if "location" in key.lower()]
        assert container.metadata["creation_time"].startswith("2026-03-01T10:00:00")
        assert container.streams.audio[0].language == "ita"
        shown = list(container.decode(video=0))
    assert [frame.time for frame in shown] == pytest.approx(TIMES, abs=0.001)
    assert beep_time(output) == pytest.approx(BEEP, abs=0.005)
    for frame in shown:
        assert (frame.width, frame.height, frame.rotation) == (96, 64, 0)
        assert np.abs(frame.to_ndarray(format="rgb24") - 128.0).max() < 40


def test_colours_and_rate_are_kept(blurrer, here):
    def as_hdr(stream):
        codec = stream.codec_context
        codec.colorspace, codec.color_primaries, codec.color_trc = 9, 9, 18

    write_video("in.mkv", [np.full((32, 32, 3), (200, 120, 40), np.uint8)] * 5, fps=10, prepare=as_hdr)
    blurrer.files("in.mkv", "out.mkv")
    with av.open("in.mkv") as before, av.open("out.mkv") as after:
        original, copy = next(before.decode(video=0)), next(after.decode(video=0))
        assert after.streams.video[0].average_rate == 10
    assert (copy.colorspace, copy.color_primaries, copy.color_trc) == (9, 9, 18)
    assert np.abs(copy.to_ndarray().astype(int) - original.to_ndarray()).mean() < 0.5


def test_an_odd_size_a_change_of_size_and_a_name_like_a_protocol(blurrer, here):
    small = write_video(here / "small.ts", [striped(width=95)] * 3, pixel_format="yuv444p")
    large = write_video(here / "large.ts", [striped(8).repeat(2, axis=0).repeat(2, axis=1)] * 3)
    (here / "12:30.ts").write_bytes(small.read_bytes() + large.read_bytes())
    (copy,) = blurrer.files("12:30.ts", "out")
    assert [(frame.width, np.abs(frame.pixels - 128.0).max() < 50) for frame in frames(copy.path)] == [(96, True)] * 6


def test_a_cut_off_video_leaves_nothing(blurrer, here):
    noise = list(np.random.default_rng(0).integers(100, 150, (30, 32, 32, 3), np.uint8))
    whole = write_video(here / "in.mp4", noise, movflags="+faststart").read_bytes()
    (here / "in.mp4").write_bytes(whole[: len(whole) // 2])
    with pytest.raises(InputError, match=r"^in\.mp4: cut off"):
        blurrer.files("in.mp4", "new/out.mp4")
    assert [path.name for path in here.iterdir()] == ["in.mp4"]


def test_an_interrupt_leaves_the_earlier_copy_and_no_draft(blurrer, here, monkeypatch):
    def interrupted(pixels, regions):
        if next(countdown) == 0:
            raise KeyboardInterrupt

    write_video("in.mp4", [striped()] * 20)
    blurrer.files("in.mp4", "out.mp4")
    earlier, names, countdown = (here / "out.mp4").read_bytes(), set(here.iterdir()), iter(range(18, -9, -1))
    monkeypatch.setattr(video, "smear", interrupted)
    with pytest.raises(KeyboardInterrupt):
        blurrer.files("in.mp4", "out.mp4")
    assert ((here / "out.mp4").read_bytes(), set(here.iterdir())) == (earlier, names)


def test_frames_that_were_never_searched_are_never_written(blurrer, here, monkeypatch):
    def still_recording(source, fps):
        write_video(source, [striped()] * next(lengths))
        return frames(source)

    write_video("in.mp4", [striped()] * 3)
    lengths = iter([3, 5])
    monkeypatch.setattr(video, "frames", still_recording)
    with pytest.raises(InputError, match="changed while"):
        blurrer.files("in.mp4", "out.mp4")
    assert not (here / "out.mp4").exists()


def test_sound_stays_in_step_where_recordings_were_joined(blurrer, here):
    with av.open("part.ts", "w") as container:  # two seconds of pictures, and only one of sound
        pictures, sound = (
            container.add_stream("libx264", 10, width=32, height=32),
            container.add_stream("mp2", RATE, layout="mono"),
        )
        container.mux(sound.encode(beep()) + sound.encode(None))
        for frame in [*(av.VideoFrame.from_ndarray(pixels, "rgb24") for pixels in grey_frames(20)), None]:
            container.mux(pictures.encode(frame))
    (here / "in.ts").write_bytes(2 * (here / "part.ts").read_bytes())
    blurrer.files("in.ts", "out.mp4")
    assert beep_time("out.mp4", after=1.5) - beep_time("out.mp4") == pytest.approx(2, abs=0.01)

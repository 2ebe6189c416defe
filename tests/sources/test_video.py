from contextlib import suppress
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cli, finds_exactly, grey_frames, json_lines, walking_frames, write_video

from passerby import Detector, InputError, frames
from passerby.outputs.drawing import save_picture


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_turns_and_flips_give_upright_frames(degrees, mirrored, scene, tmp_path):
    # The tag says how far to turn the stored frame, counter-clockwise, and whether to mirror it then.
    stored = np.rot90(np.fliplr(scene[0]) if mirrored else scene[0], -degrees // 90)
    path = write_video(
        tmp_path / "phone.mp4",
        [stored] * 2,
        prepare=lambda stream: stream.set_display_rotation(degrees, hflip=mirrored),
    )
    for frame in frames(path):
        assert (frame.width, frame.height) == (640, 480)
        assert abs(frame.pixels.astype(int) - scene[0]).mean() < 4


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_pixels_that_are_not_square(name, scene, tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    frame = next(frames(write_video(tmp_path / name, [cv2.resize(scene[0], (320, 480))] * 2, prepare=widen)))
    assert (frame.pixels.shape, frame.render(0.25).shape) == ((480, 640, 3), (120, 160, 3))
    assert finds_exactly(Detector().detect(frame), scene[1])


def test_h264_with_reordered_frames_in_avi_is_timed_in_order(tmp_path):
    def reorder(stream):
        stream.codec_context.options = {"preset": "ultrafast", "bf": "3", "b_strategy": "0"}

    path = write_video(tmp_path / "a.avi", grey_frames(20), prepare=reorder)
    assert [frame.time for frame in frames(path)] == pytest.approx(np.arange(20) / 10)


@pytest.mark.parametrize(
    "starts",
    [(0, 0), (40, 0), (0, 3600), (2**33 / 90_000 - 1, 2**33 / 90_000 + 1)],
    ids=["restart", "step back", "leap", "wrap at 33 bits"],
)
def test_time_goes_on_evenly_whatever_the_timestamps_do(starts, tmp_path):
    parts = [
        write_video(tmp_path / "part.ts", grey_frames(20), times=[start + step / 10 for step in range(20)]).read_bytes()
        for start in starts
    ]
    (tmp_path / "a.ts").write_bytes(b"".join(parts))
    assert [frame.time for frame in frames(tmp_path / "a.ts")] == pytest.approx(np.arange(40) / 10, abs=0.002)


def test_a_real_pause_stays(tmp_path):
    times = [0, 0.1, 0.2, 500, 500.1]
    assert [frame.time for frame in frames(write_video(tmp_path / "a.mkv", grey_frames(5), times=times))] == times


def test_video_without_any_timing_says_what_was_assumed(tmp_path, caplog):
    path = write_video(tmp_path / "a.mjpeg", grey_frames(3), codec="mjpeg", pixel_format="yuvj420p")
    assert [frame.time for frame in frames(path, fps=5)] == [0, 0.2, 0.4]
    assert not caplog.text
    assert [frame.time for frame in frames(path)] == [0, 0.04, 0.08]
    assert "25 frames a second" in caplog.text


def test_a_latin_1_title(tmp_path):
    path = write_video(
        tmp_path / "a.avi", grey_frames(2), prepare=lambda stream: stream.container.metadata.update(title="cafX")
    )
    path.write_bytes(path.read_bytes().replace(b"cafX", b"caf\xe9"))
    assert len(list(frames(path))) == 2


@given(st.sampled_from(["a.mp4", "a.mkv", "a.avi", "a.ts"]), st.floats(0, 1), st.binary(max_size=12), st.booleans())
def test_any_damage_gives_frames_in_order_or_a_clear_error(tmp_path_factory, name, where, junk, cut):
    path = write_video(tmp_path_factory.getbasetemp() / name, grey_frames(6))
    content, times = path.read_bytes(), []
    at = int(where * len(content))
    path.write_bytes(content[:at] + junk + (b"" if cut else content[at + len(junk) :]))
    with suppress(InputError):
        for frame in frames(path):
            assert frame.pixels.shape == (frame.height, frame.width, 3)
            times.append(frame.time)
    assert times == sorted(set(times))


def test_uneven_times_and_odd_sizes_survive_drawing(tmp_path):
    times, odd = [0, 0.04, 0.3, 0.333, 1.5], [pixels[:239, :319] for pixels in walking_frames(10)[:5]]
    source = write_video(tmp_path / "uneven.mkv", odd, times=times, pixel_format="yuv444p")
    records = json_lines(cli("detect", source, "--json", "--draw", tmp_path / "drawn.mp4").stdout)
    assert [(record["frame"], record["time"], record["width"]) for record in records] == [
        (*pair, 319) for pair in enumerate(times)
    ]
    with av.open(tmp_path / "drawn.mp4") as drawn:
        codec = drawn.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
        assert [frame.time for frame in drawn.decode(video=0)] == pytest.approx(times, abs=1e-4)


@pytest.mark.parametrize(("name", "options"), [("a.mp4", {"movflags": "+faststart"}), ("a.mkv", {}), ("a.avi", {})])
def test_a_cut_off_video_keeps_its_start_and_is_reported(name, options, tmp_path):
    path = write_video(tmp_path / name, walking_frames(10), **options)
    assert len(list(frames(path))) == 40
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    done = cli("detect", path, "--json", "--draw", tmp_path / "drawn.mp4", status=1)
    assert f"{name}: cut off" in done.stderr
    assert 5 < len(json_lines(done.stdout)) == len(list(frames(tmp_path / "drawn.mp4"))) < 40


def test_a_large_frame_gives_boxes_in_its_full_size(scene, tmp_path):
    frame = next(frames(write_video(tmp_path / "large.mp4", [cv2.resize(scene[0], (1920, 1440))])))
    assert finds_exactly(Detector().detect(frame), 3 * scene[1])
    assert frame.pixels.shape == (1440, 1920, 3)


def test_a_folder_is_read_in_natural_order_at_its_frame_rate(tmp_path):
    for number in (10, 2, 1):
        save_picture(np.full((8, 8, 3), number, np.uint8), tmp_path / "img1" / f"frame{number}.png")
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\nframeRate=4\n")
    assert [(frame.time, frame.pixels[0, 0, 0]) for frame in frames(tmp_path)] == [(0, 1), (0.25, 2), (0.5, 10)]
    assert [frame.time for frame in frames(tmp_path / "img1", fps=2)] == [0, 0.5, 1]


def test_what_is_no_video_is_named(tmp_path):
    (tmp_path / "notes.mp4").write_text("hello")
    with pytest.raises(InputError, match=r"notes\.mp4"):
        list(frames(tmp_path / "notes.mp4"))

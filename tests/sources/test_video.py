import av
import cv2
import numpy as np
import pytest
from support import cli, finds_exactly, json_lines, walking_frames, write_video

from passerby import Detector, InputError, frames
from passerby.outputs.drawing import save_picture


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_rotation_tags_give_upright_frames(degrees, scene, tmp_path):
    # The tag says how far to turn the stored frame, counter-clockwise, to show it.
    path = write_video(tmp_path / "phone.mp4", [np.rot90(scene[0], -degrees // 90)] * 2, rotation=degrees)
    frame = next(frames(path))
    assert (frame.width, frame.height) == (640, 480)
    assert abs(frame.pixels.astype(int) - scene[0]).mean() < 4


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

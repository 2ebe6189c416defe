import os
import shutil

import pytest
from support import created, grey_frames, invoke, json_lines, write_video

from passerby import InputError, frames
from passerby.sources.kinds import is_live

# Suffix, format and codec.
RECORDERS = [
    (".264", "h264", "libx264"),
    (".h265", "hevc", "libx265"),
    (".asf", "asf", "wmv2"),
    (".mxf", "mxf", "mpeg2video"),
    (".vob", "vob", "mpeg2video"),
    (".y4m", "yuv4mpegpipe", "rawvideo"),
    (".mjpeg", "mjpeg", "mjpeg"),
    (".cgi", "mpjpeg", "mjpeg"),
    (".dump", "mjpeg", "mjpeg"),
    (".rec", "h264", "libx264"),
    (".jpg", "mp4", "libx264"),
    ("", "matroska", "libx264"),
]


def sources_in(*words, **options):
    return [
        record["source"] for record in json_lines(invoke("detect", *words, "--json", "--jobs", 1, **options).stdout)
    ]


@pytest.mark.parametrize(("suffix", "form", "codec"), RECORDERS)
def test_video_is_known_by_its_content(suffix, form, codec, here):
    pixel_format = "yuvj420p" if codec == "mjpeg" else "yuv420p"
    write_video(here / f"a{suffix}", grey_frames(12), 25, codec=codec, form=form, pixel_format=pixel_format)
    assert sources_in(".") == sources_in(f"a{suffix}") == [f"a{suffix}"] * 12


def test_what_only_looks_like_video_to_ffmpeg_is_passed_over(photo, here):
    write_video(here / "list.m3u8", grey_frames(30), form="hls")
    (here / "notes.nfo").write_text("text that FFmpeg would scroll\n" * 300)
    shutil.copy(photo, here / "street.png.bak")
    os.mkfifo(here / "pipe.mp4")
    assert sources_in(".") == ["list0.ts"] * 30 + ["street.png"]
    assert "Passed over 4 other files" in invoke("detect", ".", "--jobs", 1).stdout


def test_linked_folders_are_followed_once(photo, here):
    for name in ("set/monday/a.png", "store/b.png"):
        (here / name).parent.mkdir(parents=True)
        shutil.copy(photo, here / name)
    links = {"again": "monday", "tuesday": "../store", "wednesday": "../store", "loop": ".", "up": "..", "self": "self"}
    for name, target in links.items():
        (here / "set" / name).symlink_to(target)
    assert sources_in("set") == ["set/monday/a.png", "set/tuesday/b.png"]


def test_a_folder_that_cannot_be_read_is_named(photo, here, monkeypatch):
    def scandir(path, real=os.scandir):  # permissions do not hold back root, who runs the tests in a container
        if os.path.basename(path) == "locked":
            raise PermissionError(13, "Permission denied")
        return real(path)

    (here / "locked").mkdir()
    monkeypatch.setattr(os, "scandir", scandir)
    done = invoke("detect", ".", status=1)
    assert ("locked: Permission denied" in done.said, "in 1 picture" in done.stdout) == (True, True)


def test_a_cameras_lasting_names_are_cameras(tmp_path):
    (tmp_path / "door").symlink_to("/dev/video97")
    assert is_live("/dev/v4l/by-id/usb-Door_Camera-video-index0")
    assert is_live(str(tmp_path / "door"))


def test_recordings_without_dates_follow_each_other_as_given(here):
    paths = [write_video(here / name, grey_frames(2)) for name in ("b.mp4", "a.mp4")]
    joined = list(frames([*paths, paths[0]], start="2026-01-01T00:00Z"))
    assert [(frame.source[-5], frame.index, frame.time, frame.last) for frame in joined] == [
        ("b", 0, 0.0, False),
        ("b", 1, 0.1, False),
        ("a", 0, 0.2, False),
        ("a", 1, 0.3, True),
    ]
    assert joined[-1].wall_time.isoformat() == "2026-01-01T00:00:00.300000+00:00"


def test_a_start_moves_dated_recordings_together(here):
    write_video(here / "a.mp4", grey_frames(1), prepare=created("2020-01-01T01:00:00Z"))
    write_video(here / "b.mp4", grey_frames(1), prepare=created("2020-01-01T00:00:00Z"))
    assert [frame.wall_time.hour for frame in frames(here, start="2026-01-01T08:00Z")] == [8, 9]


def test_recordings_that_claim_to_overlap_do_not_turn_time_back(here, caplog):
    for name in ("a.mp4", "b.mp4"):
        write_video(here / name, grey_frames(3), fps=1, prepare=created("2020-01-01T00:00:00Z"))
    assert [frame.time for frame in frames(here)] == [0, 1, 2, 3, 4, 5]
    assert "b.mp4: created before" in caplog.text


def test_a_missing_recording_is_refused_before_any_frame(clip):
    with pytest.raises(InputError, match="typo"):
        next(frames([clip, "typo.mp4"]))

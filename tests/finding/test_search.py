"""Whoever is in view for 2 seconds is found, however the video is stored, and little of it is decoded."""

import threading

import numpy as np
import pytest
from support import json_lines
from visits import record, spans, view, visited

from passerby import InputError, Zone, find
from passerby.outputs.drawing import save_picture
from passerby.sources.decoder import Decoder

TWO_VISITS, TRUTH = visited((3.1, 5.1, 40), (10.7, 12.7, 120)), pytest.approx([3.1, 5.1, 10.7, 12.7], abs=0.3)
LEFT = Zone([(0, 0), (96, 0), (96, 144), (0, 144)])


@pytest.fixture
def decoded(monkeypatch):
    """Every packet that goes to a codec."""
    packets, decode = [], Decoder.decode
    monkeypatch.setattr(Decoder, "decode", lambda self, packet: packets.append(packet) or decode(self, packet))
    return lambda: sum(packet is not None for packet in packets)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("usual.mp4", {}),
        ("one-key-frame.mp4", {"x264": "keyint=1000:bframes=3"}),
        ("between-key-frames.mkv", {"x264": "keyint=30:bframes=3", "offset": 500}),
        ("open.ts", {"x264": "keyint=70:bframes=2:open-gop=1", "offset": 95435, "sound": "aac"}),  # its clock wraps
        ("no-times.avi", {"x264": "keyint=25:bframes=3"}),
        ("raw.h264", {"x264": "keyint=7:bframes=2"}),
        ("strips.mp4", {"x264": "keyint=20:intra-refresh=1"}),
        ("uneven.mp4", {"x264": "keyint=9:bframes=2", "times": [n / 10 for n in range(160) if n < 60 or n % 2]}),
    ],
)
def test_two_seconds_are_found_with_their_ends(tmp_path, name, settings):
    found = list(find(record(tmp_path / name, TWO_VISITS, 16, **settings)))
    assert spans(found) == TRUTH
    assert [each.people for each in found] == [1, 1]


def test_a_frame_lasts_until_the_next(tmp_path):
    """As from a recorder that stores nothing while nothing changes."""
    times = [0, 0.1, 0.2, 0.3, 7.1, 10.3, 10.4, 10.5, 20]
    path = record(tmp_path / "sparse.mkv", visited((7.1, 10.3, 60)), 0, times=times)
    assert spans(find(path)) == pytest.approx([7.1, 10.3], abs=0.3)


def test_time_goes_on_where_timestamps_restart(tmp_path):
    piece = record(tmp_path / "piece.ts", visited((3.1, 5.1, 40)), 8, x264="keyint=20:bframes=2", sound="aac")
    (tmp_path / "twice.ts").write_bytes(2 * piece.read_bytes())
    assert spans(find(tmp_path / "twice.ts")) == pytest.approx([3.1, 5.1, 11.1, 13.1], abs=0.3)


def test_someone_who_stands_still_from_the_first_frame_to_the_last_is_one_sighting(tmp_path):
    path = record(tmp_path / "still.mp4", lambda time: view(60, 130) if 3 <= time < 5 else view(60), 9)
    (found,) = find(path)
    assert (found.start, found.end, found.people) == (0, 9, 2)
    assert 3 <= found.best < 5


def test_an_empty_view_is_searched_by_its_key_frames_even_beside_restless_leaves(tmp_path, decoded):
    random = np.random.default_rng(0)

    def view_at(time):
        pixels = visited((50.1, 52.1, 100))(time).copy()
        pixels[:20, :30] = random.integers(256, size=(4, 6, 1)).repeat(5, 0).repeat(5, 1)
        return pixels

    assert spans(find(record(tmp_path / "leaves.mp4", view_at, 60))) == pytest.approx([50.1, 52.1], abs=0.3)
    assert decoded() < 600 / 2


def test_zones_choose_and_ignored_areas_drop(tmp_path):
    path = record(tmp_path / "a.mp4", TWO_VISITS, 14)
    assert spans(find(path, zones=[LEFT])) == pytest.approx([3.1, 5.1], abs=0.3)
    assert spans(find(path, ignore=[LEFT])) == pytest.approx([10.7, 12.7], abs=0.3)
    with pytest.raises(InputError, match="zone 1 lies outside the frame, which is 192 x 144"):
        list(find(path, zones=[Zone([(300, 0), (400, 0), (400, 100)])]))


def test_a_small_zone_at_the_feet_of_someone_who_never_moves_finds_them(tmp_path):
    mat = Zone([(58, 130), (62, 130), (62, 144), (58, 144)])
    assert spans(find(record(tmp_path / "a.mp4", lambda time: view(60), 3), zones=[mat])) == [0, 3]


def test_someone_whom_the_dawn_reveals_too_slowly_for_any_change_is_found(tmp_path):
    def view_at(time):
        share = min(time / 200, 1)
        return ((1 - share) * view() + share * view(60)).astype(np.uint8)

    *_, found = find(record(tmp_path / "dawn.mp4", view_at, 0, x264="keyint=1", times=range(0, 260, 2)))
    assert found.start < 240 < found.end


def test_a_cut_off_file_gives_its_sightings_and_then_an_error(tmp_path):
    whole = record(tmp_path / "whole.mkv", visited((1.1, 3.1, 40)), 20).read_bytes()
    (tmp_path / "cut.mkv").write_bytes(whole[: len(whole) * 2 // 3])
    found = []
    with pytest.raises(InputError, match=r"cut\.mkv: cut off at"):
        found.extend(find(tmp_path / "cut.mkv"))
    assert spans(found) == pytest.approx([1.1, 3.1], abs=0.3)


def test_a_search_that_was_stopped_keeps_what_it_found_and_is_redone_on_resuming(tmp_path):
    path, output, stop = record(tmp_path / "a.mp4", TWO_VISITS, 14), tmp_path / "found.jsonl", threading.Event()
    for _ in find(path, output=output, stop=stop):
        stop.set()
    assert len(json_lines(output.read_text())) == 1
    assert spans(find(path, output=output, resume=True)) == TRUTH
    assert [line[key] for line in json_lines(output.read_text()) for key in ("start", "end")] == TRUTH


def test_a_folder_of_slow_frames_is_searched_frame_by_frame(tmp_path):
    for number, pixels in enumerate([view(), view(), view(60), view(), view()]):
        save_picture(pixels, tmp_path / f"{number}.png")
    assert spans(find(tmp_path, fps=0.2)) == [10, 15]
    with pytest.raises(InputError, match="--fps"):
        list(find(tmp_path))


def test_the_real_intruder_is_one_sighting(data):
    (found,) = find(data / "cameras/clips/porch.mp4")
    assert (found.start < 2.5, found.end > 10.5, found.people) == (True, True, 1)

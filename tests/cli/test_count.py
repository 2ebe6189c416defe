import json
import shutil

import numpy as np
import pytest
from support import cli, contents, created, csv_rows, grey_frames, invoke, json_lines, walking_frames, write_video

from passerby import frames
from passerby.outputs.drawing import save_picture

LINE = ["--line", "160,0,160,240"]
TRUTH = [{"in": 2, "out": 1}]


def test_the_command_writes_counts_logs_tracks_and_a_drawing(clip, tmp_path):
    files = {name: tmp_path / name for name in ("events.csv", "totals.csv", "output.txt", "draw.mp4")}
    options = [word for name, path in files.items() for word in (f"--{name.split('.')[0]}", path)]
    places = ["--line", "160,0,160,240", "--zone", "100,0,220,0,220,240,100,240"]
    (result,) = json_lines(cli("count", clip, *places, "--interval", 1, "--json", *options).stdout)
    assert (result["lines"], result["zones"][0]["visits"]) == ([{"in": 2, "out": 1}], 3)
    events = csv_rows(files["events.csv"])
    assert sorted(row["event"] for row in events if row["place"] == "line 1") == ["in", "in", "out"]
    totals = csv_rows(files["totals.csv"])
    assert [int(row["line_1_in"]) for row in totals] == [0, 0, 1, 1]
    assert set(np.loadtxt(files["output.txt"], delimiter=",")[:, 1]) == {1, 2, 3}
    assert len(list(frames(files["draw.mp4"]))) == 40


def test_the_same_count_at_7_frames_a_second_and_none_where_ignored(tmp_path):
    slow = write_video(tmp_path / "slow.mp4", walking_frames(7), fps=7)
    command = ["count", slow, "--line", "160,0,160,240", "--json"]
    assert json_lines(invoke(*command).stdout)[0]["lines"] == [{"in": 2, "out": 1}]
    assert json_lines(invoke(*command, "--ignore", "0,0,320,0,320,145,0,145").stdout)[0]["lines"] == [
        {"in": 2, "out": 0}
    ]


def test_names_stay_text_in_every_output(clip, here):
    places = ["--line", "=front door=160,0,160,240", "--zone", "till=100,0,220,0,220,240,100,240"]
    done = invoke("count", clip, *places, "--events", "e.csv", "--totals", "t.csv")
    assert "Line =front door: 2 in, 1 out\nZone till: 3 visits" in done.stdout
    assert {row["place"] for row in csv_rows(here / "e.csv")} == {"'=front door", "till"}
    (row,) = csv_rows(here / "t.csv")
    assert (row["'=front door_in"], row["till_enter"], row["seen_seconds"]) == ("2", "3", "4.000")


@pytest.mark.usefixtures("berlin")
def test_a_folder_of_recordings_is_one_day(here):
    (here / "day").mkdir()
    walk = walking_frames(10)  # someone is on the line where it is cut in two
    write_video(here / "day/z.mp4", walk[:22], prepare=created("2026-06-01T07:59:58Z"))
    write_video(here / "day/y.mkv", walk[22:], prepare=created("2026-06-01T08:00:00Z"))
    write_video(here / "day/x.mp4", walk, prepare=created("2026-06-01T10:30:00Z"))
    save_picture(walk[0], here / "day/thumbnail.jpg")
    command = ["count", "day", *LINE, "--totals", "t.csv", "--interval", 3600, "--draw", "day/drawn.mp4"]
    assert "4 in, 2 out\nPassed over 1 other file (1 .jpg)" in invoke(*command).stdout
    assert "4 in, 2 out" in invoke(*command).stdout
    rows = csv_rows(here / "t.csv")
    assert [(row["wall_start"], row["seen_seconds"], row["line_1_in"]) for row in rows] == [
        ("2026-06-01T09:00:00.000+02:00", "2.000", "0"),
        ("2026-06-01T10:00:00.000+02:00", "2.000", "2"),
        ("2026-06-01T11:00:00.000+02:00", "0.000", "0"),
        ("2026-06-01T12:00:00.000+02:00", "4.000", "2"),
    ]


def test_start_dates_the_events(clip, here):
    invoke(
        "count", clip, *LINE, "--start", "2026-10-25 01:59:58", "--timezone", "America/New_York", "--events", "e.csv"
    )
    first = csv_rows(here / "e.csv")[0]
    assert first["wall_time"] == f"2026-10-25T02:00:{float(first['time']) - 2:06.3f}-04:00"


def test_a_broken_recording_is_named_and_the_others_are_counted(clip, here):
    (here / "broken.mp4").write_bytes(clip.read_bytes()[:5000])
    done = invoke("count", "broken.mp4", clip, *LINE, "--json", status=1)
    assert (json.loads(done.stdout)["lines"], "broken.mp4" in done.said) == (TRUTH, True)


@pytest.mark.parametrize("place", [["--line", "400,0,400,240"], ["--zone", "0,300,99,300,50,400"]])
def test_a_place_outside_the_frame_is_an_error(place, clip, here):
    assert "outside the frame, which is 320 x 240" in invoke("count", clip, *place, "--events", "e.csv", status=1).said
    assert contents(here) == {}


def test_logs_keep_the_rows_of_other_recordings_and_double_none(clip, here):
    logs = [*LINE, "--events", "e.csv", "--totals", "t.csv"]
    for name in ("monday.mp4", "tuesday.mp4"):
        invoke("count", shutil.copy(clip, name), *logs)
    invoke("count", here / "monday.mp4", *logs, "--line", "100,0,100,240")
    sources = [row["source"] for row in csv_rows(here / "e.csv") if row["place"] == "line 1"]
    assert sources == [str(here / "tuesday.mp4")] * 3 + [str(here / "monday.mp4")] * 3
    assert [(row["line_1_in"], row["line_2_in"]) for row in csv_rows(here / "t.csv")] == [("2", ""), ("2", "2")]


def test_nothing_changes_if_the_source_fails_or_one_output_is_refused(here):
    write_video(here / "a.mp4", grey_frames(3))
    (here / "broken.mp4").write_text("no video")
    options = ["--line", "9,0,9,32", "--events", "e.csv", "--totals", "t.csv", "-o", "r.json", "--draw", "d.mp4"]
    invoke("count", "a.mp4", *options)
    with (here / "t.csv").open("a") as totals:
        totals.write("my own remark\n")
    before = contents(here)
    invoke("count", "broken.mp4", *options, status=1)
    assert "t.csv: it has been changed" in invoke("count", "a.mp4", *options, "--fps", 3, status=1).said
    assert contents(here) == before
    invoke("count", "a.mp4", *options, "--overwrite")
    assert len(csv_rows(here / "t.csv")) == 1


def test_events_can_go_down_a_pipe(clip):
    assert cli("count", clip, *LINE, "--events", "/dev/stdout").stdout.count(",line 1,") == 3

import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import pytest
from support import contents, csv_rows, grey_frames, invoke, walking_frames, write_video

import passerby
from passerby import InputError, Line, Watcher, Zone, frames

LINE = Line((160, 0), (160, 240))


def documented_python():
    return re.findall(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/count.md").read_text(), re.DOTALL)


def test_the_documented_python_gives_the_commands_counts_and_files(here):
    write_video(here / "entrance.mp4", walking_frames(10)[:31])  # it ends as someone steps over the line
    command = ["--line", "door=160,0,160,240", "--start", "2026-03-29T08:30", "--interval", 3600]
    done = invoke("count", "entrance.mp4", *command, "--json", "--events", "e.csv", "--totals", "t.csv")
    loop, with_sinks, names = *documented_python()[:2], {}
    exec(loop, names)
    assert (
        names["watcher"].totals()["lines"] == json.loads(done.stdout)["lines"] == [{"in": 2, "out": 1, "name": "door"}]
    )
    exec(with_sinks, names)
    assert (csv_rows(here / "events.csv"), csv_rows(here / "totals.csv")) == (
        csv_rows(here / "e.csv"),
        csv_rows(here / "t.csv"),
    )


def test_the_last_frame_closes_every_visit(clip):
    watcher = Watcher(zones=[Zone([(0, 0), (320, 0), (320, 240), (0, 240)])])
    events = [event.kind for frame in frames(clip) for event in watcher.update(frame).events]
    assert events.count("enter") == events.count("exit") == 3
    assert watcher.finish() == []


def test_lines_and_ignored_areas_follow_a_change_of_size(here):
    walk, larger = walking_frames(10), [cv2.resize(pixels, (640, 480)) for pixels in walking_frames(10)[15:]]
    recordings = [write_video(here / "a.mp4", walk[:15]), write_video(here / "b.mp4", larger)]
    watcher = Watcher(lines=[LINE], ignore=[Zone([(0, 0), (320, 0), (320, 145), (0, 145)])])
    *_, last = watcher.run(frames(recordings), [passerby.Drawing("drawn.mp4")])
    assert watcher.totals()["lines"] == [{"in": 2, "out": 0}]
    assert sorted(last.people.track_ids) == [1, 2]
    assert sorted(last.people.xyxy[:, 3]) == pytest.approx([400, 450], abs=12)
    assert {(frame.width, frame.height) for frame in frames("drawn.mp4")} == {(320, 240)}


def test_a_break_is_time_unseen_and_a_slow_camera_is_not(here):
    def unseen(times):
        video = write_video(here / "a.mkv", grey_frames(len(times)), fps=round(1 / times[1]) or 1, times=times)
        return [seen.unseen for seen in Watcher().run(frames(video))]

    assert unseen([0, 0.1, 0.2, 1.2, 21.3, 21.4]) == pytest.approx([0, 0, 0, 0, 20, 0])
    assert unseen([0, 5, 10, 15, 20, 25])[3:] == [0, 0, 0]


def test_time_that_goes_back_is_refused(clip):
    watcher, frame = Watcher(), next(frames(clip))
    watcher.update(replace(frame, time=9))
    with pytest.raises(InputError, match="its own Watcher"):
        watcher.update(frame)


def test_stopping_early_still_gives_the_sinks_the_last_events(clip, here):
    watcher = Watcher(zones=[Zone([(0, 0), (320, 0), (320, 240), (0, 240)])])
    for _ in watcher.run(frames(clip), [passerby.EventLog("e.csv")]):
        break
    assert [row["event"] for row in csv_rows(here / "e.csv")] == ["enter", "enter", "exit", "exit"]


def test_a_source_that_fails_to_open_touches_no_output(here):
    with pytest.raises(InputError):
        next(Watcher().run(frames("typo.mp4"), [passerby.ResultFile("new/r.csv")]))
    assert contents(here) == {}


def test_the_library_changes_nothing_global_and_prints_nothing(clip, here):
    code = f"""
import gc, logging, signal, cv2, passerby
def state():
    handlers = [*map(signal.getsignal, signal.Signals), *logging.root.handlers]
    return cv2.getNumThreads(), gc.get_threshold(), handlers
cv2.setNumThreads(3)
before = state()
sinks = [passerby.Drawing("d.mp4"), passerby.ResultFile("r.json"), passerby.TotalsLog("t.csv")]
list(passerby.Watcher(lines=[passerby.Line((9, 0), (9, 99))]).run(passerby.frames({str(clip)!r}), sinks))
assert state() == before
"""
    assert subprocess.check_output([sys.executable, "-c", code], stderr=subprocess.STDOUT) == b""

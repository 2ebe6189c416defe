"""Outputs after a kill at any moment, and on a disk that fills up."""

import csv
import io
import json
import random
import shutil
import time

import pytest
from support import cli, invoke, json_lines, playable_frames, started, wait_until, walking_frames, write_video

from passerby import frames

resource = pytest.importorskip("resource", reason="needs POSIX resource limits")

FRAMES = 120
FORMATS = {"r.jsonl": "d.mp4", "r.csv": "d.mkv", "r.json": "d.mov", "r.txt": "d.mp4", "labels": "d.mp4"}


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("video") / "a.mp4", walking_frames(10) * 3)


def people(path):
    """A row for each person, in the file's order. It fails on a file that is not valid."""
    if path.is_dir():
        return [(file.name, line) for file in sorted(path.rglob("[!.]*.txt")) for line in file.read_text().splitlines()]
    text = path.read_text()
    assert text.endswith("\n")
    if path.suffix == ".jsonl":
        return [(record["frame"], person) for record in json_lines(text) for person in record["people"]]
    if path.suffix == ".json":
        return json.loads(text)["annotations"]
    return list(csv.reader(io.StringIO(text)))[path.suffix == ".csv" :]


def disk_of(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


@pytest.mark.parametrize("name", FORMATS)
def test_a_kill_at_any_moment_keeps_what_was_finished(name, video, here):
    invoke("detect", video, "--output", f"clean/{name}")
    clean, chance = people(here / "clean" / name), random.Random(name)
    command = ["detect", video, "--output", name, "--draw", FORMATS[name], "--resume"]
    for _ in range(2):
        with started(*command, "--json") as process:
            printed = [json.loads(process.stdout.readline()) for _ in range(chance.randrange(25, 60))]
            time.sleep(chance.uniform(0, 0.01))
            process.kill()
        kept = people(here / name)
        assert kept == clean[: len(kept)]
        assert len(kept) >= sum(len(record["people"]) for record in printed)
        assert playable_frames(here / FORMATS[name]) >= len(printed) - 20
    invoke(*command)
    assert (people(here / name), playable_frames(here / FORMATS[name])) == (clean, FRAMES)


@pytest.mark.parametrize("name", ["r.jsonl", "r.csv", "r.json"])
def test_a_full_disk_keeps_a_valid_start_and_can_be_resumed(name, video, here):
    sources = [shutil.copy(video, f"{number}.mp4") for number in range(2)]
    invoke("detect", *sources, "--output", f"clean/{name}", "--jobs", 1)
    clean, room = people(here / "clean" / name), (here / "clean" / name).stat().st_size * 3 // 4
    done = cli("detect", *sources, "--output", name, "--jobs", 1, status=1, **disk_of(room))
    assert (done.stdout, done.stderr) == ("", f"error: {name}: File too large\n")
    kept = people(here / name)
    assert kept == clean[: len(kept)]
    assert len(kept) > len(clean) / 2
    invoke("detect", *sources, "--output", name, "--jobs", 1, "--resume")
    assert (here / name).read_text() == (here / "clean" / name).read_text()


@pytest.mark.parametrize("missing_bytes", [30_000, 100], ids=["part-way", "while closing"])
def test_drawn_video_plays_after_a_full_disk(missing_bytes, video, here):
    invoke("detect", video, "--draw", "whole.mp4")
    room = (here / "whole.mp4").stat().st_size - missing_bytes
    assert cli("detect", video, "--draw", "d.mp4", status=1, **disk_of(room)).stdout == ""
    assert len(list(frames("d.mp4"))) > FRAMES / 2


def test_an_edit_after_a_kill_is_still_protected(video, here):
    with started("detect", video, "--output", "r.csv", "--json") as process:
        wait_until((here / "r.csv").exists)
        process.kill()
    (here / "r.csv").write_text("mine, " * 9999)
    invoke("detect", video, "--output", "r.csv", status=1)

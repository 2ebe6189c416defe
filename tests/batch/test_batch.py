import json
import os
import shutil
import signal

import pytest
from support import (
    cli,
    contents,
    csv_rows,
    grey_frames,
    invoke,
    json_lines,
    playable_frames,
    started,
    wait_until,
    walking_frames,
    write_streets,
    write_video,
)

PICTURES = 400


@pytest.fixture(scope="module")
def archive(tmp_path_factory, clip):
    """A folder, and its results from one process."""
    home = tmp_path_factory.mktemp("archive")
    originals = sorted((write_streets(home / "originals", 5) / "images").iterdir())
    (home / "files").mkdir()
    for number in range(PICTURES):
        shutil.copy(originals[number % 5], home / "files" / f"{number}.jpg")
    shutil.copy(clip, home / "files/50.mp4")
    return home / "files", cli("detect", home / "files", "--jobs", 1, "--json").stdout


def started_detecting(*arguments, lines, **options):
    process = started("detect", *arguments, "--json", **options)
    return process, "".join(process.stdout.readline() for _ in range(lines))


def test_jobs_give_the_same_output_in_the_same_order(archive):
    folder, expected = archive
    assert len(json_lines(expected)) == PICTURES + 40
    assert cli("detect", folder, "--jobs", 3, "--json").stdout == expected


@pytest.mark.parametrize(
    ("stop", "suffix", "lines"),
    [(signal.SIGINT, ".json", 120), (signal.SIGKILL, ".csv", 120), (signal.SIGKILL, ".jsonl", 60)],
)
def test_resume_skips_what_was_finished_and_ends_with_the_same_file(stop, suffix, lines, archive, tmp_path):
    folder = shutil.copytree(archive[0], tmp_path / "files")
    whole, output = tmp_path / f"whole{suffix}", tmp_path / f"out{suffix}"
    cli("detect", folder, "--output", whole)
    process, _ = started_detecting(folder, "--output", output, lines=lines)
    process.send_signal(stop)
    assert "Traceback" not in process.communicate(timeout=30)[1]
    if suffix == ".json":
        assert lines <= len(json.loads(output.read_text())["images"]) < PICTURES
    refused = cli("detect", folder, "--output", output, "--resume", "--threshold", 0.9, status=1)
    assert "other settings" in refused.stderr
    (folder / "0.jpg").write_text("a finished file is not read again")
    cli("detect", folder, "--output", output, "--resume")
    assert output.read_text() == whole.read_text()


def test_resume_adds_new_files_to_finished_json_lines(archive, tmp_path):
    lines = archive[1].splitlines(keepends=True)
    (tmp_path / "out.jsonl").write_text("".join(lines[:70]) + lines[70][:25])
    cli("detect", archive[0], "--output", tmp_path / "out.jsonl", "--resume")
    assert (tmp_path / "out.jsonl").read_text() == archive[1]


def test_resume_keeps_the_results_of_sources_that_are_not_named_again(archive, tmp_path):
    for name in ("0.jpg", "1.jpg"):
        cli("detect", archive[0] / name, "--output", tmp_path / "out.jsonl", "--resume")
    assert (tmp_path / "out.jsonl").read_text().splitlines() == archive[1].splitlines()[:2]


@pytest.fixture
def videos(here):
    (here / "in").mkdir()
    short = write_video(here / "in/a.mp4", walking_frames(10)[18:22])
    return [short, *(shutil.copy(short, here / "in" / name) for name in ("b.mp4", "c.mp4"))]


@pytest.mark.usefixtures("videos")
@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".json"])
def test_resuming_a_finished_run_adds_to_it_however_the_folder_is_spelt(suffix, here):
    invoke("detect", "in", "-o", f"clean{suffix}", "--jobs", 1)
    invoke("detect", "in/a.mp4", here / "in/c.mp4", "-o", f"out{suffix}", "--jobs", 1)
    invoke("detect", "in/b.mp4", "-o", f"out{suffix}", "--resume")
    assert (here / f"out{suffix}").read_text().count("c.mp4") == (here / f"clean{suffix}").read_text().count("c.mp4")
    assert (
        "other settings (track)" in invoke("detect", "in", "-o", f"out{suffix}", "--resume", "--track", status=1).said
    )
    (here / "in/a.mp4").write_text("a finished file is not read again")
    invoke("detect", "in", "-o", f"out{suffix}", "--resume")
    assert (here / f"out{suffix}").read_text() == (here / f"clean{suffix}").read_text()


@pytest.mark.usefixtures("videos")
def test_resume_follows_a_folder_that_was_copied_with_its_results(here, monkeypatch):
    invoke("detect", "in", "-o", "out.csv", "--jobs", 1)
    monkeypatch.chdir(shutil.copytree(here, here / "copy", ignore=shutil.ignore_patterns("copy")))
    invoke("detect", "in", "-o", "out.csv", "--resume")
    assert csv_rows(here / "copy/out.csv") == csv_rows(here / "out.csv")


@pytest.mark.usefixtures("videos")
def test_resume_keeps_the_last_video_of_json_lines_from_elsewhere(here):
    (here / "out.jsonl").write_text(invoke("detect", "in/a.mp4", "--json").stdout)
    invoke("detect", "in/b.mp4", "-o", "out.jsonl", "--resume")
    assert (here / "out.jsonl").read_text() == invoke("detect", "in/a.mp4", "in/b.mp4", "--json", "--jobs", 1).stdout


@pytest.mark.usefixtures("videos")
@pytest.mark.parametrize("name", ["mine.jsonl", "mine.csv"])
def test_resume_refuses_someone_elses_file(name, here):
    (here / name).write_text('{"mine": 1}')
    before = contents(here)
    invoke("detect", "in", "-o", name, "--resume", status=1)
    assert contents(here) == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGHUP, signal.SIGTERM], ids=lambda stop: stop.name)
def test_stopping_two_long_videos_keeps_what_each_has_done(stop, here):
    shutil.copy(write_video(here / "a.mp4", grey_frames(4000)), "b.mp4")
    options = ["--jobs", 2, "--output", "out.jsonl", "--draw", "drawn"]
    process, _ = started_detecting("a.mp4", "b.mp4", *options, lines=1, start_new_session=True)
    wait_until(lambda: playable_frames(here / "drawn/a.mp4") and playable_frames(here / "drawn/b.mp4"))
    os.killpg(process.pid, stop)  # as a terminal or a supervisor does
    assert (process.communicate(timeout=30)[1], process.returncode) == ("", 130)
    records = json_lines((here / "out.jsonl").read_text())
    for name in ("a.mp4", "b.mp4"):
        done = [record["frame"] for record in records if record["source"] == name]
        assert done == list(range(len(done)))
        assert 0 < len(done) < 4000
        assert 0 <= len(done) - playable_frames(here / "drawn" / name) <= (20 if stop == signal.SIGTERM else 0)


def test_a_cluster_gives_the_same_output_though_a_worker_is_killed(archive):
    distributed = pytest.importorskip("distributed")
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**settings) as cluster, distributed.Client(cluster) as client:
        victim = min(client.run(os.getpid).values())
        process, head = started_detecting(archive[0], "--cluster", cluster.scheduler_address, lines=1)
        assert any(client.processing().values())
        os.kill(victim, signal.SIGKILL)
        with process:
            assert head + process.stdout.read() == archive[1]
        assert process.returncode == 0

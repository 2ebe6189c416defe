import shutil
from pathlib import Path

import pytest
from support import cli, contents, csv_rows, invoke, json_lines
from visits import record, visited

from passerby.finding.search import Search

OUTPUTS = ("--output", "found.csv", "--report", "found.html", "--clips", "night/clips")


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("night")
    (folder / "yard").mkdir()
    record(folder / "a.mp4", visited((0.6, 2.6, 40)), 3, created="2026-03-01T22:00:00Z")
    record(folder / "empty.mp4", visited(), 3)
    record(folder / "yard/=<b>.mkv", visited((1.1, 3, 40), (1.1, 3, 120)), 3)
    return folder


@pytest.fixture
def night(recordings, here):
    return shutil.copytree(recordings, here / "night")


def visible(folder):
    return {path: content for path, content in contents(folder).items() if not path.name.startswith(".")}


@pytest.mark.usefixtures("night")
def test_a_folder_gives_the_same_lines_on_one_process_and_on_two():
    Path("night/broken.mp4").write_text("no video")
    done = cli("find", "night", "--json", "--jobs", 2, "--timezone", "UTC", status=1)
    first, second = json_lines(done.stdout)
    assert "error: night/broken.mp4: " in done.stderr
    assert list(first)[:4] == ["source", "start", "end", "people"]
    assert [(each["source"], each["people"]) for each in (first, second)] == [
        ("night/a.mp4", 1),
        ("night/yard/=<b>.mkv", 2),
    ]
    assert (first["wall_start"][:19], "wall_start" in second) == ("2026-03-01T22:00:00", False)
    assert invoke("find", "night", "--json", "--jobs", 1, "--timezone", "UTC", status=1).stdout == done.stdout


@pytest.mark.usefixtures("night")
def test_the_report_has_a_thumbnail_for_each_sighting_and_names_stay_text(here):
    assert "2 sightings in 3 recordings of 0:00:09.0" in invoke("find", "night", "--jobs", 1, *OUTPUTS).stdout
    page = (here / "found.html").read_text()
    assert (page.count("data:image/jpeg;base64,/9j/"), page.count("<h1>2 sightings")) == (2, 1)
    assert "=<b>" not in page
    assert 'href="night/clips/yard/%3D%3Cb%3E-00h00m01s.mkv"' in page
    assert all(Path(row["clip"]).is_file() for row in csv_rows(here / "found.csv"))


@pytest.mark.parametrize("outputs", [OUTPUTS, OUTPUTS[2:4], OUTPUTS[4:]], ids=["all", "report", "clips"])
def test_resuming_searches_only_what_is_new_and_ends_as_one_run_does(night, monkeypatch, outputs):
    command = ["find", "night", "--jobs", 1, "--json", *outputs]
    (night / "a.mp4").rename("later")
    invoke(*command)
    Path("later").rename(night / "a.mp4")
    searched, attempt = [], Search.attempt
    monkeypatch.setattr(Search, "attempt", lambda *given: searched.append(given[1].name) or attempt(*given))
    resumed, files = invoke(*command, "--resume").stdout, visible(night.parent)
    assert searched == ["night/a.mp4"]
    assert "other settings (threshold)" in invoke(*command, "--resume", "--threshold", 0.9, status=1).said
    assert invoke(*command).stdout == resumed  # nor are its own clips searched
    assert {path: content for path, content in visible(night.parent).items() if path.suffix != ".mkv"} == {
        path: content for path, content in files.items() if path.suffix != ".mkv"
    }  # Matroska files have a random id


@pytest.mark.usefixtures("night")
@pytest.mark.parametrize("name", ["found.csv", "found.html", "night/clips/a-00h00m00s.mp4"])
def test_a_users_file_is_not_replaced(name):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("mine")
    assert "--overwrite" in invoke("find", "night/a.mp4", *OUTPUTS, status=1).said
    assert Path(name).read_text() == "mine"


@pytest.mark.usefixtures("night")
@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["night", "--resume"], "--resume needs"),
        (["night", "--start", "2026-03-01T22:00"], "there are 3"),
        (["night", "--output", "found.json"], ".jsonl or .csv"),
        (["night", "--report", "night/a.mp4", "--overwrite"], "also an input"),
        (["night", "--clips", "night/a.mp4"], "takes a folder"),
        (["0"], "recordings in files"),
        (["gone"], "no such file"),
    ],
)
def test_mistakes_are_named_and_change_nothing(here, words, message):
    before = contents(here)
    assert message in invoke("find", *words, status=1).said
    assert contents(here) == before

import os
import shutil
import socket
import subprocess
import sys

import pytest
from PIL import Image
from support import cli, csv_rows, grey_frames, invoke, json_lines, started, walking_frames, write_video

from passerby import read_picture


def test_detect_prints_the_documented_record_and_draws(photo, scene, tmp_path):
    (record,) = json_lines(cli("detect", photo, "--json", "--draw", tmp_path / "out.png").stdout)
    people = record.pop("people")
    assert record == {"source": str(photo), "frame": 0, "time": None, "width": 640, "height": 480}
    assert [list(person) for person in people] == [["box", "score"]] * 4
    left, top, _, bottom = map(round, people[0]["box"])
    assert read_picture(tmp_path / "out.png")[(top + bottom) // 2, left].tolist() == [0, 230, 90]


def test_bad_files_are_named_and_the_rest_are_done(photo, tmp_path):
    for name, content in {"empty.jpg": b"", "cut.png": photo.read_bytes()[:9000], "text.jpg": b"hello"}.items():
        (tmp_path / name).write_bytes(content)
    for name in (".DS_Store", "Thumbs.db", "._street.png", "street.txt"):
        (tmp_path / name).write_text("not a picture")
    done = cli("detect", ".", "missing.jpg", "--json", status=1, cwd=tmp_path)
    assert [record["source"] for record in json_lines(done.stdout)] == ["street.png"]
    named = [line.split(": ")[1] for line in done.stderr.splitlines()]
    assert named == ["missing.jpg", "cut.png", "empty.jpg", "text.jpg"]


@pytest.mark.parametrize(
    "options",
    [
        ["street.png", "--draw", "street.png"],
        [".", "--draw", "."],
        ["street.png", "--output", "link.csv"],
        [".", "--output", "."],
    ],
)
def test_no_input_or_label_is_overwritten(options, photo, tmp_path):
    os.link(photo, tmp_path / "link.csv")
    (tmp_path / "street.txt").write_text("0 0.5 0.5 0.1 0.2")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    cli("detect", *options, status=1, cwd=tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_mistyped_source_leaves_earlier_results(tmp_path):
    (tmp_path / "out.csv").write_text("kept")
    cli("detect", tmp_path / "typo", "--output", tmp_path / "out.csv", status=1)
    assert (tmp_path / "out.csv").read_text() == "kept"


def test_files_of_one_name_get_their_own_outputs(photo, tmp_path):
    for name in ("in/a/x.png", "in/b/x.png", "in/b/x.jpg"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(photo, tmp_path / name)
    for _ in range(2):
        cli("detect", "in", "--draw", "in/drawn", "--output", "labels", cwd=tmp_path)
    assert len(list(tmp_path.glob("in/drawn/**/x.*"))) == len(list(tmp_path.glob("labels/*/*.txt"))) == 3


def test_a_name_stays_text_in_a_spreadsheet(photo, tmp_path):
    photo.rename(tmp_path / '=cmd(),"é".png')
    cli("detect", ".", "--output", "out.csv", cwd=tmp_path)
    assert {row["source"] for row in csv_rows(tmp_path / "out.csv")} == {'\'=cmd(),"é".png'}


def test_names_outside_the_consoles_encoding_or_utf_8(photo, tmp_path):
    photo.rename(tmp_path / os.fsdecode(b"caf\xe9.png"))
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONIOENCODING": "ascii"}}
    for resume in ([], ["--resume"]):
        assert "Wrote" in cli("detect", ".", "--output", "結果.csv", *resume, **options).stdout
        assert [row["source"] for row in csv_rows(tmp_path / "結果.csv")] == ["caf\\udce9.png"] * 4


def test_the_summary_tells_how_far_it_looked_and_what_it_passed_over(photo, here):
    for name in ("a.txt", "b.txt", "c.pdf", ".DS_Store"):
        (here / name).write_text("no picture")
    assert invoke("detect", ".", "--min-height", 60).stdout == (
        "Found 4 people in 1 picture, looking down to a height of 60 pixels. "
        "Passed over 4 other files (2 .txt, 1 hidden, 1 .pdf).\n"
    )
    assert "Passed over 4" in invoke("detect", ".", "--json").said
    assert "44 pixels (15 where it saw small people)" in invoke("detect", photo).stdout


def test_the_summary_never_rounds_people_away(here):
    empty = walking_frames(10)[0] * 0
    assert (
        "people in 1 of 99 frames"
        in invoke("detect", write_video(here / "a.mp4", [walking_frames(10)[20]] + [empty] * 98)).stdout
    )
    assert "nobody in 3 frames" in invoke("detect", write_video(here / "b.mp4", grey_frames(3))).stdout


@pytest.mark.parametrize(
    "words",
    [
        ["count", "ADDRESS", "ADDRESS", "--line", "1,2,3,4"],
        ["grid", "ADDRESS", "ADDRESS"],
        ["detect", " ADDRESS"],
        ["detect", "admin:hunter2@127.0.0.1/stream"],
        ["detect", "street.png", "--method", "ADDRESS"],
        ["detect", "street.png", "--jobs", "ADDRESS"],
        ["detect", "street.png", "--draw", "ADDRESS"],
        ["explain", "ADDRESS", "-o", "steps.png"],
        ["evaluate", "ADDRESS"],
        ["ADDRESS"],
    ],
    ids=" ".join,
)
def test_a_password_is_never_shown(words, photo):
    with socket.socket() as closed:  # bound, so that it is ours, but not listening
        closed.bind(("127.0.0.1", 0))
        address = f"rtsp://admin:hunter2@127.0.0.1:{closed.getsockname()[1]}/stream"
        with started(*(word.replace("ADDRESS", address) for word in words), cwd=photo.parent) as process:
            shown = "".join(process.communicate())
    assert process.returncode in (1, 2)
    assert "rror: " in shown
    assert "hunter2" not in shown


@pytest.mark.parametrize(
    "words",
    [
        "detect street.png --output out.xlsx",
        "detect street.png --draw out.mp4",
        "detect street.png --output street.png/out.csv",
        "detect street.png --method street.png",
        "detect street.png --ignore 1,2,3",
        "detect street.png --resume",
        "detect 97",
        "count street.png --line 1,2,3,4",
        "count . --line 1,2,3,4",
        "count . --line 1,2,1,2 --fps 5",
        "count . --line 1,2,3,4 --fps 0",
        "count . --line 1,2,3,4 --fps 5 --start yesterday",
        "count . --line 1,2,3,4 --fps 5 --timezone Mars/Olympus",
        "evaluate street.png",
        "evaluate . --protocol kitti",
        "evaluate . --per-window .",
        "train . --output model.npz --method shf",
        "train . --output street.png --method shf",
        "train . --output model.npz --method legs-paper",
        "explain street.png --output steps.doc",
        "grid nothing.mp4",
    ],
)
def test_a_mistake_gets_one_line(words, photo):
    assert cli(*words.split(), status=1, cwd=photo.parent).stderr.splitlines()[-1].startswith("error: ")


@pytest.mark.parametrize(
    "words", ["explain --method legs", "explain --method shf", "explain --method shf-paper", "grid"]
)
def test_commands_that_draw(words, photo, tmp_path):
    cli(*words.split(), photo, "--output", tmp_path / "out.png")
    assert read_picture(tmp_path / "out.png").std() > 20
    assert Image.open(tmp_path / "out.png").width >= 640


def test_help_loads_no_heavy_library():
    imported = subprocess.check_output(
        [sys.executable, "-c", "import sys, passerby.cli.main; print(*sys.modules)"], text=True
    ).split()
    assert not {"numpy", "cv2", "PIL"} & set(imported)

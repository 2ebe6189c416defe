"""What may be replaced, as the commands show it."""

import shutil

import pytest
from support import contents, grey_frames, invoke, write_video

OUTPUTS = [
    ("detect street.png --output", "instances.json"),
    ("detect street.png --output", "gt.txt"),
    ("detect street.png --output", "a.csv"),
    ("detect street.png --draw", "a.jpg"),
    ("detect clip.mp4 --draw", "a.mp4"),
    ("count clip.mp4 --line 9,0,9,32 --draw", "a.mkv"),
    ("count clip.mp4 --line 9,0,9,32 --output", "a.jsonl"),
    ("count clip.mp4 --line 9,0,9,32 --events", "a.csv"),
    ("count clip.mp4 --line 9,0,9,32 --totals", "a.csv"),
    ("grid street.png --output", "a.png"),
    ("explain street.png --output", "a.png"),
]


@pytest.mark.usefixtures("photo")
@pytest.mark.parametrize(("words", "name"), OUTPUTS)
def test_only_our_own_unchanged_file_is_replaced(words, name, here):
    write_video(here / "clip.mp4", grey_frames(2))
    command, path = [*words.split(), name], here / name
    path.write_text("mine")
    before = contents(here)
    assert "--overwrite" in invoke(*command, status=1).said
    assert contents(here) == before

    invoke(*command, "--overwrite")
    invoke(*command)
    edited = path.read_bytes()[:-1] + b"!"
    path.write_bytes(edited)
    assert "changed since" in invoke(*command, status=1).said
    assert path.read_bytes() == edited
    path.unlink()
    invoke(*command)


def test_overwriting_with_a_source_that_fails_leaves_the_file_someone_elses(photo, here):
    (here / "bad.png").write_text("no picture")
    (here / "a.png").write_text("mine")
    invoke("detect", "bad.png", "--draw", "a.png", "--overwrite", status=1)
    invoke("detect", photo, "--draw", "a.png", status=1)
    assert (here / "a.png").read_text() == "mine"


def test_a_drawing_folder_among_the_sources_may_hold_the_users_own_pictures(photo, here):
    (here / "photos/best").mkdir(parents=True)
    shutil.copy(photo, "photos/1.png")
    shutil.copy(photo, "photos/best/1.png")
    before = contents(here)
    assert "best/1.png" in invoke("detect", "photos", "--draw", "photos/best", status=1).said
    assert contents(here) == before
    (here / "photos/best/1.png").rename(here / "photos/best/2.png")
    for _ in range(2):
        assert "in 2 pictures" in invoke("detect", "photos", "--draw", "photos/best").stdout
    assert (here / "photos/best/2.png").read_bytes() == photo.read_bytes()


@pytest.mark.parametrize("correction", ["0 0.5 0.5 0.1 0.2\n", ""], ids=["changed", "emptied"])
def test_a_corrected_label_is_kept(correction, photo, here):
    shutil.copy(photo, "other.png")
    invoke("detect", ".", "--output", ".")
    (here / "street.txt").write_text(correction)
    assert "street.txt: it has been changed" in invoke("detect", ".", "--output", ".", "--threshold", 1).said
    assert [(here / name).read_text() for name in ("street.txt", "other.txt")] == [correction, ""]
    invoke("detect", ".", "--output", ".", "--overwrite")
    assert len((here / "street.txt").read_text().splitlines()) == 4


def test_a_refusal_leaves_the_empty_mark_of_an_earlier_releases_labels(photo, here):
    (here / ".passerby").touch()
    (here / "street.txt").write_text("0 0.5 0.5 0.1 0.2\n")
    invoke("detect", ".", "--output", ".", status=1)
    assert (here / ".passerby").exists()


def test_labels_and_drawings_may_share_a_folder(photo, here):
    for _ in range(2):
        invoke("detect", photo, "--output", "out", "--draw", "out")
    assert sorted(path.name for path in here.glob("out/[!.]*")) == ["street.png", "street.txt"]


def test_a_linked_output_stays_a_link(photo, here):
    (here / "latest.csv").symlink_to("monday.csv")
    (here / "latest.png").symlink_to("monday.png")
    for _ in range(2):
        invoke("detect", photo, "--output", "latest.csv", "--draw", "latest.png")
    assert [(here / name).resolve().stem for name in ("latest.csv", "latest.png")] == ["monday"] * 2
    assert (here / "monday.csv").exists()

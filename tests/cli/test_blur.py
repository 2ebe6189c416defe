import shutil

import cv2
import numpy as np
import pytest
from support import contents, invoke, walking_frames, write_video

from passerby import Blurrer, frames, open_dataset, read_picture
from passerby.outputs.drawing import save_picture


def part(pixels, box, top, bottom):
    """The middle half of a box's width, between these shares of its height."""
    (left, upper), (width, height) = box[:2], box[2:] - box[:2]
    return pixels[int(upper + top * height) : int(upper + bottom * height), int(left + width / 4) :][
        :, : int(width / 2)
    ]


def is_hidden(original, copy):
    before, after = (np.abs(cv2.Laplacian(pixels, cv2.CV_32F, ksize=5)).mean() for pixels in (original, copy))
    return after < 0.15 * before


@pytest.mark.parametrize("heads", [False, True])
def test_people_or_their_heads_are_hidden_and_the_street_is_not(photo, scene, here, heads):
    assert "check the result" in invoke("blur", photo, "--output", "out.png", *["--heads"] * heads).stdout
    (before, truth), after = scene, read_picture("out.png")
    assert all(is_hidden(part(before, box, 0, 0.17), part(after, box, 0, 0.17)) for box in truth)
    legs = [is_hidden(part(before, box, 0.7, 1), part(after, box, 0.7, 1)) for box in truth]
    assert sum(legs) <= 1 if heads else all(legs)  # a drawn figure may look much the same upside down
    assert (before == after).all(axis=2).mean() > 0.7


@pytest.mark.parametrize("quarters", [1, 2])
def test_the_head_of_someone_on_their_side_or_upside_down_is_hidden(data, quarters):
    sample = open_dataset(data / "mot/TUD-Campus").samples[0]
    before, box = read_picture(sample.path), max(sample.xyxy, key=lambda box: box[3] - box[1])
    after = np.rot90(Blurrer(heads=True).picture(np.rot90(before, quarters)), -quarters).copy()
    assert is_hidden(part(before, box, 0, 0.17), part(after, box, 0, 0.17))


def test_a_folder_keeps_its_tree_and_one_bad_file_stops_nothing(here):
    (here / "in/day").mkdir(parents=True)
    save_picture(walking_frames(10)[0], here / "in/day/a.jpg")
    write_video(here / "in/b.avi", walking_frames(10)[:2])
    (here / "in/a-broken.png").write_bytes(b"no picture")
    (here / "in/original.cr2").write_bytes(b"raw")
    for _ in range(2):  # the second run takes no copy for a source
        said = invoke("blur", "in", "-o", "in/blurred", status=1).said
        assert "a-broken.png: not a picture" in said
        made = {path.relative_to(here / "in/blurred").as_posix() for path in here.glob("in/blurred/**/*.*")}
        assert made == {".passerby", "b.mp4", "day/a.jpg"}
    assert len(list(frames("in/blurred/b.mp4"))) == 2


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("in/a.png -o in/a.png --overwrite", "also an input"),
        ("in/a.png -o link.png --overwrite", "also an input"),
        ("in -o in --overwrite", "also an input"),
        ("in/a.png -o street.png", "--overwrite"),
        ("in/a.png street.png -o out.png", "must be a folder"),
        ("in/a.png -o out.mp4", "into a picture"),
        ("missing.png -o out.png", "no such file"),
        ("0 -o out.mp4", "record or download it first"),
    ],
)
def test_refusals_change_nothing(photo, here, words, reason):
    (here / "in").mkdir()
    (here / "link.png").symlink_to(shutil.copy(photo, here / "in/a.png"))
    before = contents(here)
    assert reason in invoke("blur", *words.split(), status=1).said
    assert contents(here) == before


def test_heads_are_hidden_in_a_real_sequence(data, tmp_path):
    invoke("blur", data / "mot/TUD-Campus", "--heads", "-o", tmp_path / "out.mp4")
    dataset = open_dataset(data / "mot/TUD-Campus")
    hidden = [
        is_hidden(part(before, box, 0, 0.17), part(after.pixels, box, 0, 0.17))
        for sample, before, after in zip(dataset.samples, dataset.pictures(), frames(tmp_path / "out.mp4"), strict=True)
        for box in sample.xyxy.clip(0, (640, 480) * 2)
    ]
    assert len(hidden) == 359
    assert np.mean(hidden) >= 0.99

import io
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from support import finds_exactly

from passerby import Detector, InputError, frames, read_picture

# How a camera stores an upright picture under each EXIF orientation.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("suffix", [".jpg", ".tif", ".webp"])
def test_exif_orientation(orientation, suffix, scene, tmp_path):
    exif, path = Image.Exif(), tmp_path / f"turned{suffix}"
    exif[0x0112] = orientation
    Image.fromarray(STORED[orientation](scene[0])).save(path, exif=exif, quality=95)
    assert finds_exactly(Detector().detect(path), scene[1])
    assert finds_exactly(Detector().detect(Image.open(path)), scene[1])
    assert (next(frames(path)).width, next(frames(path)).height) == (640, 480)


@pytest.mark.parametrize("bits", [12, 16])
def test_deep_grey(bits, tmp_path):
    grey = np.arange(256, dtype=np.uint8).reshape(16, 16)
    Image.fromarray(grey.astype(np.uint16) << (bits - 8)).save(tmp_path / "deep.png")
    assert abs(read_picture(tmp_path / "deep.png").astype(int) - grey[:, :, None]).max() <= 1


@pytest.mark.parametrize(
    ("mode", "name"), [("CMYK", "a.jpg"), ("P", "a.png"), ("L", "a.JPG"), ("RGBA", "é [1] (x).webp"), ("RGB", "a.heic")]
)
def test_modes_and_names(mode, name, scene, tmp_path):
    if name.endswith("heic"):
        pytest.importorskip("pillow_heif").register_heif_opener()
    Image.fromarray(scene[0]).convert(mode, palette=Image.Palette.ADAPTIVE).save(tmp_path / name, quality=95)
    assert finds_exactly(Detector().detect(tmp_path / name), scene[1])


@pytest.mark.parametrize(("lowest", "step"), [(7800, 2), (29300, 5)], ids=["raw counts", "hundredths of a kelvin"])
def test_thermal_grey_in_a_narrow_band_is_stretched(lowest, step, tmp_path):
    grey = np.random.default_rng(0).integers(256, size=(100, 100))
    deep = (lowest + step * grey).astype(np.uint16)
    deep[0, :2], grey[0, :2] = (0, 65535), (0, 255)  # a dead pixel and a hot one
    Image.fromarray(deep).save(tmp_path / "deep.png")
    assert (read_picture(tmp_path / "deep.png") == grey[:, :, None]).all()


def test_a_files_bytes_and_an_open_file(photo):
    expected = Detector().detect(photo)
    with photo.open("rb") as file:
        for picture in (photo.read_bytes(), bytearray(photo.read_bytes()), io.BytesIO(photo.read_bytes()), file):
            assert Detector().detect(picture) == expected
    with pytest.raises(InputError, match="not a picture"):
        Detector().detect(b"hello")


def test_heic_is_read_without_changing_what_pillow_opens(tmp_path):
    pytest.importorskip("pillow_heif").from_pillow(Image.new("RGB", (64, 48))).save(tmp_path / "a.heic")
    code = "import passerby, PIL.Image; print(passerby.read_picture('a.heic').shape, 'HEIF' in PIL.Image.OPEN)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "(48, 64, 3) False\n"


def test_a_png_named_jpg(photo, scene):
    assert (read_picture(photo.rename(photo.with_suffix(".jpg"))) == scene[0]).all()


@pytest.mark.parametrize(
    "bad", [None, np.zeros((3, 50, 60)), np.full((9, 9, 3), np.nan), np.zeros((0, 5, 3)), np.full((9, 9), -2.0), [1, 2]]
)
def test_what_is_no_picture_gets_advice(bad):
    with pytest.raises(InputError, match="pass "):
        read_picture(bad)

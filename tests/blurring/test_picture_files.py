import io

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image, ImageCms, TiffImagePlugin

from passerby import InputError, read_picture

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def striped(left=30):
    """Mid-grey, with a black and white figure."""
    pixels = np.full((80, 120, 3), 128, np.uint8)
    pixels[20:60, left : left + 20] = (np.arange(40) // 4 % 2 * 255)[:, None, None]
    return pixels


def is_grey(pixels):
    return np.abs(np.asarray(pixels, float) - 128).max() < 40


def pages(path):
    with Image.open(path) as image:
        for number in range(image.n_frames):
            image.seek(number)
            yield np.array(image.convert("RGB")), image.info.get("duration")


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".avif", ".tif"])
def test_a_phone_photo_comes_out_upright_with_its_colours_and_nothing_else(blurrer, tmp_path, suffix):
    tags, thumbnail, source = Image.Exif(), io.BytesIO(), tmp_path / f"in{suffix}"
    tags[ExifTags.Base.Orientation], tags[ExifTags.Base.Artist] = 6, "secret name"
    tags.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = "secret place"
    Image.fromarray(striped()).save(thumbnail, "JPEG")
    exif = tags.tobytes() + thumbnail.getvalue()
    Image.fromarray(np.rot90(striped())).save(source, exif=exif, xmp=b"<x>secret</x>", icc_profile=PROFILE)
    if suffix == ".jpg":
        source.write_bytes(source.read_bytes() + b"ftypmp42 the secret video of a motion photo")
    assert b"secret place" in source.read_bytes()

    (copy,) = blurrer.files(source, tmp_path / f"out{suffix}")
    assert b"secret" not in copy.path.read_bytes()
    assert thumbnail.getvalue()[-100:] not in copy.path.read_bytes()
    with Image.open(copy.path) as image:
        assert (image.size, image.info["icc_profile"]) == ((120, 80), PROFILE)
    assert is_grey(read_picture(copy.path))


def test_heic_stays_heic_without_its_thumbnail(blurrer, tmp_path):
    pillow_heif.from_pillow(Image.fromarray(striped())).save(tmp_path / "in.heic", thumbnails=[64], xmp=b"secret")
    (copy,) = blurrer.files(tmp_path / "in.heic", tmp_path / "out")
    assert pillow_heif.open_heif(tmp_path / "in.heic").info["thumbnails"]
    assert not pillow_heif.open_heif(copy.path).info["thumbnails"]
    assert b"secret" not in copy.path.read_bytes()
    assert is_grey(read_picture(copy.path))


def test_previews_are_left_out(blurrer, here):
    Image.fromarray(striped()).save("two.jpg", "MPO", save_all=True, append_images=[Image.fromarray(striped(60))])
    with TiffImagePlugin.AppendingTiffWriter("two.tif", new=True) as file:
        for is_reduced in (0, 1):
            Image.fromarray(striped()).save(file, "TIFF", tiffinfo={254: is_reduced})
            file.newFrame()
    for copy in blurrer.files(["two.jpg", "two.tif"], "out"):
        assert Image.open(copy.source).n_frames == 2
        assert getattr(Image.open(copy.path), "n_frames", 1) == 1


@pytest.mark.parametrize("suffix", [".gif", ".png", ".webp", ".tif"])
def test_every_frame_and_page_is_blurred_and_keeps_its_time(blurrer, tmp_path, suffix):
    pictures = [striped(left) for left in (10, 50, 90)]
    for number, pixels in enumerate(pictures):
        pixels[:4] = 100 + 25 * number  # or the blurred frames would be merged
    first, *others = map(Image.fromarray, pictures)
    first.save(source := tmp_path / f"in{suffix}", save_all=True, append_images=others, duration=[50, 300, 120])
    (copy,) = blurrer.files(source, tmp_path / "out")
    assert [is_grey(pixels) for pixels, _ in pages(copy.path)] == [True] * 3
    assert [duration for _, duration in pages(copy.path)] == ([None] * 3 if suffix == ".tif" else [50, 300, 120])
    with pytest.raises(InputError, match="holds 3 pictures"):
        blurrer.files(source, tmp_path / "one.jpg")


def test_transparency_is_kept_and_hides_nobody(blurrer, here):
    clear, black = np.zeros((80, 120), np.uint8), np.zeros((80, 120, 3), np.uint8)
    Image.fromarray(np.dstack([striped(), clear])).save("beneath.png")
    Image.fromarray(np.dstack([black, np.where(striped()[:, :, 0] == 255, 255, clear)])).save("within.png")
    beneath, within = (np.array(Image.open(copy.path)) for copy in blurrer.files(["beneath.png", "within.png"], "out"))
    assert is_grey(beneath[:, :, :3])
    assert not beneath[:, :, 3].any()
    assert within[:, :, 3].max() < 128


@pytest.mark.parametrize("name", ["grey.png", "colour.png", "colour.tif"])
def test_16_bits_stay_exact_away_from_people(blurrer, here, name):
    deep = striped().astype(np.uint16) * 256 + np.random.default_rng(0).integers(0, 256, (80, 120, 3), np.uint16)
    deep = deep[:, :, 0] if "grey" in name else deep
    cv2.imwrite(name, deep)
    result = cv2.imread(str(blurrer.files(name, "out")[0].path), cv2.IMREAD_UNCHANGED)
    assert np.array_equal(result[:, 60:], deep[:, 60:])
    assert is_grey(result / 256)

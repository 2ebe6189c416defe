import io
import struct
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from passerby import InputError, frames

PICTURES = np.random.default_rng(0).integers(256, size=(3, 4, 6, 3), dtype=np.uint8)


def seq_bytes(image_format=2, padding=10, count=3):
    header = bytearray(1024)
    struct.pack_into("<I", header, 0, 0xFEED)
    struct.pack_into("<9Id", header, 548, 6, 4, 24, 8, 72, image_format, count, 0, 80, 30.0)
    for picture in PICTURES:
        if image_format == 200:
            header += picture[:, :, ::-1].tobytes() + bytes(8)
        else:
            Image.fromarray(picture).save(encoded := io.BytesIO(), "PNG")
            header += (
                struct.pack("<I", encoded.tell() + 4) + encoded.getvalue() + struct.pack("<IH", 99, 5) + bytes(padding)
            )
    return bytes(header)


@pytest.mark.parametrize("variant", [{}, {"padding": 2}, {"count": 0}, {"count": 7}, {"image_format": 200}])
def test_each_variant_gives_its_frames(variant, tmp_path):
    (tmp_path / "a.seq").write_bytes(seq_bytes(**variant))
    assert np.array_equal([frame.pixels for frame in frames(tmp_path / "a.seq")], PICTURES)


@given(st.sampled_from([2, 200]), st.integers(540, 1400), st.binary(max_size=12), st.booleans())
def test_any_bytes_give_frames_or_a_clear_error(tmp_path_factory, image_format, at, junk, cut):
    content, path = seq_bytes(image_format), tmp_path_factory.getbasetemp() / "fuzzed.seq"
    path.write_bytes(content[:at] + junk + (b"" if cut else content[at + len(junk) :]))
    with suppress(InputError):
        assert all(frame.pixels.shape[2] == 3 for frame in frames(path))


def test_a_real_caltech_file(data):
    assert [frame.pixels.shape for frame in frames(data / "caltech/peds30.seq")] == [(480, 640, 3)] * 30

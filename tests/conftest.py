import os
import time
from pathlib import Path

import pytest
from hypothesis import settings
from support import walking_frames, write_video

from passerby.demo import street
from passerby.outputs.drawing import save_picture

os.environ.setdefault("OMP_NUM_THREADS", "1")  # on a busy machine, the threads of PyTorch mostly wait for each other
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("PASSERBY_DATA"):
        pytest.skip("needs real data: set PASSERBY_DATA (see docs/benchmarks.md)")
    return Path(os.environ["PASSERBY_DATA"])


@pytest.fixture(scope="session")
def scene():
    """A drawn street and its four people's boxes."""
    pixels, truth = street()
    pixels.flags.writeable = False
    return pixels, truth


@pytest.fixture
def photo(scene, tmp_path):
    save_picture(scene[0], tmp_path / "street.png")
    return tmp_path / "street.png"


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def berlin(monkeypatch):
    """This computer's time zone. In 2026 its clocks go forward on 29 March, and back on 25 October."""
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Europe/Berlin")
        time.tzset()
        yield
    time.tzset()


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Four seconds at 10 frames a second. Two people cross x = 160 to the right, and one to the left."""
    return write_video(tmp_path_factory.mktemp("clip") / "walk.mp4", walking_frames(10), fps=10)

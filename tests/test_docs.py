"""The manual's examples, run on drawn pictures."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from support import walking_frames, write_streets, write_video
from typer.main import get_command
from typer.testing import CliRunner

from passerby.cli.main import app
from passerby.outputs.drawing import save_picture

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# These need a camera, a cluster, a published dataset or minutes of training, so only their options are checked.
ONLY_PARSED = re.compile(
    r"rtsp:|detect 0|--cluster|passerby (train|serve)|INRIAPerson|Caltech|val_gt|camera\.npz|--provider"
)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.fixture
def workplace(tmp_path, scene, monkeypatch):
    save_picture(scene[0], tmp_path / "street.jpg")
    shutil.copytree(write_streets(tmp_path / "dataset", 2) / "images", tmp_path / "photos")
    (tmp_path / "recordings").mkdir()
    shutil.copy(write_video(tmp_path / "entrance.mp4", walking_frames(10)[:12]), tmp_path / "recordings")
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("workplace")
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.stem)
def test_python_examples_run_and_print(page, capsys):
    exec("\n".join(blocks(page, "python")), {})
    assert capsys.readouterr().out


@pytest.mark.usefixtures("workplace")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if "\npasserby " in page.read_text()], ids=lambda page: page.stem
)
def test_commands_succeed(page):
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        if line.startswith("passerby "):
            _, command, *words = shlex.split(line, comments=True)
            if ONLY_PARSED.search(line):
                assert get_command(app).commands[command].make_context(command, words).params
            else:
                assert (result := CliRunner().invoke(app, [command, *words])).exit_code == 0, (line, result.exception)


@pytest.mark.parametrize("page", [*PAGES, *sorted(ROOT.glob("src/passerby/models/*.md"))], ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []

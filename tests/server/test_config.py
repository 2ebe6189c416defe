import re
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from server.serving import write_config

from passerby import InputError
from passerby.server.config import read_config
from passerby.server.editing import Edit, save_edit
from passerby.server.names import slug

CAMERA = '[cameras.door]\nsource = "rtsp://admin:hunter2@127.0.0.1/door"\n'
TRIANGLE = [[1, 1], [50, 5], [9, 40]]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[cameras.door]", "cameras.door.source: it is missing"),
        ('[cameras."Back door"]\nsorce = "rtsp://a:hunter2@b"', 'cameras."Back door".sorce: there is no such key'),
        ('[cameras.door]\nsource = "admin:hunter2@camera/door"', "cameras.door.source: there is no such file"),
        ('[cameras.door]\nsource = "cameras.toml"', "cameras.door.source: it is not a video"),
        ('[cameras.door]\nsource = "rtsp://a:${UNSET_HERE}@b"', "source: the environment variable UNSET_HERE is not"),
        ('[cameras.door]\nsource = "rtsp://a:hunter2@b', "at end of document"),
        ('[[cameras]]\nsource = "0"', "cameras: it must be a table"),
        (CAMERA + "lines.a = [1, 2, 3, 4]", "cameras.door.lines.a: give points"),
        (CAMERA + "lines.a = [[1, 2], [1, 2]]", "cameras.door.lines.a: a line needs two different ends"),
        (CAMERA + "lines.a = [[1, 2], [nan, 2]]", "cameras.door.lines.a"),
        (CAMERA + "zones.a = [[1, 1], [2, 2], [3, 3]]", "cameras.door.zones.a: an area needs"),
        (CAMERA + "size = [64, 48]\nlines.a = [[90, 0], [90, 9]]", "cameras.door: lines.a lies outside the frame"),
        (CAMERA + f"lines.a = [[1, 2], [3, 4]]\nzones.A = {TRIANGLE}", "cameras.door: the names 'a' and 'A'"),
        (CAMERA + 'threshold = "high"', "cameras.door.threshold"),
        (CAMERA + CAMERA.replace("door]", "Door]"), "cameras: the names"),
        ('timezone = "Mars/Olympus"', "timezone: "),
        ('method = "magic"', "method: "),
        ('token = "hunter2"', "token: a token needs 12"),
        ('[mqtt]\nhost = "mqtt://a:hunter2@b"', "mqtt.host: "),
        ('[mqtt]\nhost = "b"\ntopic = "a/#"', "mqtt.topic: "),
        ('[webhook]\nurl = "file:///hunter2"', "webhook.url: "),
        ("[snapshots]\ndays = 0", "snapshots.days: "),
    ],
)
def test_a_mistake_is_named_by_its_key_and_shows_no_password(tmp_path, text, named):
    with pytest.raises(InputError) as refusal:
        read_config(write_config(tmp_path, text))
    assert named in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


def test_the_manuals_examples_are_valid(tmp_path, monkeypatch, clip):
    text = "".join(
        re.findall(r"```toml\n(.*?)```", (Path(__file__).parents[2] / "docs/serve.md").read_text(), re.DOTALL)
    )
    for name in re.findall(r"\$\{(\w+)\}", text):
        monkeypatch.setenv(name, "secret")
    config = read_config(write_config(tmp_path, text, clip))
    assert (len(config.cameras), config.mqtt.password, config.snapshots.enabled) == (2, "secret", True)


def test_a_variable_is_escaped_only_as_an_address_needs(tmp_path, monkeypatch):
    monkeypatch.setenv("SECRET", "p@ss/w#rd")
    monkeypatch.setenv("WHOLE", "rtsp://a:b%40@c/d")
    text = """
    cameras.a.source = "rtsp://admin:${SECRET}@camera/a?key=${SECRET}"
    cameras.b.source = "${WHOLE}"
    mqtt = {host = "broker", username = "u", password = "${SECRET}"}
    """
    config = read_config(write_config(tmp_path, text))
    assert config.cameras["a"].source == "rtsp://admin:p%40ss%2Fw%23rd@camera/a?key=p%40ss%2Fw%23rd"
    assert (config.cameras["b"].source, config.mqtt.password) == ("rtsp://a:b%40@c/d", "p@ss/w#rd")
    assert not config.snapshots.enabled


def test_a_file_from_notepad_is_read_and_keeps_its_line_ends(tmp_path):
    path = tmp_path / "cameras.toml"
    path.write_bytes('[cameras."Tür"]\r\nsource = 0\r\n'.encode("utf-8-sig"))
    save_edit(path, "Tür", (64, 48), Edit(kind="zones", name="é", points=TRIANGLE))
    assert list(read_config(path).cameras["Tür"].zones) == ["é"]
    assert path.read_bytes().count(b"\n") == path.read_bytes().count(b"\r\n")
    path.write_bytes('[cameras."Tür"]\nsource = 0\n'.encode("cp1252"))
    with pytest.raises(InputError, match="save it as UTF-8"):
        read_config(path)


@pytest.mark.parametrize(
    "layout",
    [
        '[cameras.a]\nsource = "x://${HOME}@a"  # kept\nlines.old = [[1, 2], [3, 4]]\n',
        '[cameras.a]\nsource = "x://${HOME}@a"  # kept\n[cameras.a.lines]\nold = [[1, 2], [3, 4]]\n',
        '[cameras]\na = {source = "x://${HOME}@a", lines = {old = [[1, 2], [3, 4]]}}  # kept\n',
    ],
)
def test_an_edit_keeps_comments_variables_links_and_permissions(tmp_path, layout):
    following = '\n# The garage\n[cameras.b]\nsource = "1"\n'
    path = write_config(tmp_path, layout.replace("x://", "rtsp://") + following)
    path.chmod(0o640)
    (link := tmp_path / "link.toml").symlink_to(path)
    save_edit(link, "a", (64, 48), Edit(kind="lines", name='new "one"', was="old", points=[[5, 6], [7, 8]]))
    save_edit(link, "a", (64, 48), Edit(kind="ignore", name="poster", points=TRIANGLE))
    assert tomllib.loads(path.read_text())["cameras"]["a"] == {
        "source": "rtsp://${HOME}@a",
        "size": [64, 48],
        "lines": {'new "one"': [[5, 6], [7, 8]]},
        "ignore": {"poster": TRIANGLE},
    }
    assert "# kept" in path.read_text()
    assert path.read_text().endswith(following)
    assert (link.is_symlink(), path.stat().st_mode & 0o777) == (True, 0o640)
    assert save_edit(link, "a", (64, 48), Edit(kind="ignore", name="poster")).ignore == {}


@pytest.mark.parametrize(
    ("edit", "size", "reason"),
    [
        (Edit(kind="lines", name="a", points=[[5, 6], [7, 8]]), (64, 48), "is taken"),
        (Edit(kind="zones", name="A", points=TRIANGLE), (64, 48), "too alike"),
        (Edit(kind="lines", name="b", points=[[90, 0], [90, 9]]), (64, 48), "outside the frame"),
        (Edit(kind="lines", name="b", points=[[1, 1], [1.2, 1]]), (64, 48), "two different ends"),
        (Edit(kind="zones", name="b", points=TRIANGLE), (640, 480), "restart"),
    ],
)
def test_a_refused_edit_leaves_the_file_alone(tmp_path, edit, size, reason):
    text = CAMERA + "size = [64, 48]\nlines.a = [[1, 2], [3, 4]]\n"
    with pytest.raises(InputError, match=reason):
        save_edit(write_config(tmp_path, text), "door", size, edit)
    assert (tmp_path / "cameras.toml").read_text() == text


@given(st.text(min_size=1))
def test_any_name_makes_one_plain_level_of_a_topic(name):
    assert re.fullmatch(r"[a-z0-9_]+", slug(name))


def test_names_that_differ_only_in_what_is_dropped_get_different_topics():
    assert slug("Front door") == "front_door"
    assert len({slug(name) for name in ("a/b", "a+b", "a#b", "a b", "门", "窗")}) == 6

import traceback
from pathlib import Path

import pytest

from passerby import InputError
from passerby.addresses import public_address, without_secrets
from passerby.errors import blaming

ADDRESSES = [
    "rtsp://admin:secret@camera/a",
    " rtsp://admin:secret@camera/a",
    "rtsp://admin:a@secret/#?@camera/a",
    "rtsp://admin:two secret words@camera/a",
    "rtsp://admin:123/secret=@camera/a",
    "http://camera/a?user=admin&password=secret",
    "http://camera/a?password=p@secret",
    "http://camera/a?key=secret",
    "rtsp://camera:554/user=admin_password=secret_channel=1",
    "admin:secret@camera/a",
    "a:secret@camera/a",
    "rtsp//admin:secret@camera/a",
    "camera/video.cgi?user=admin&pwd=secret",
]


@pytest.mark.parametrize("address", ADDRESSES)
def test_secrets_leave_an_address_however_it_is_quoted(address):
    quoted = [f"{Path(address)}: no such file", f"No such command {address!r}.", f"extra ({address} {address})"]
    for shown in (public_address(address), *map(without_secrets, quoted)):
        assert "secret" not in shown
        assert "admin" not in shown


@pytest.mark.parametrize(
    "text", ["rtsp://camera:554/a: refused", r"C:\me@work\a.jpg: empty", "a.jpg: cut off at 1:02", "me@2x.png: empty"]
)
def test_text_without_secrets_stays(text):
    assert without_secrets(text) == text


def test_a_traceback_shows_no_password():
    place = "rtsp://admin:secret@camera/a"
    with pytest.raises(InputError) as raised, blaming(place):
        Path(place).read_bytes()
    assert str(raised.value) == "rtsp://camera/a: No such file or directory"
    assert "secret" not in "".join(traceback.format_exception(raised.value))


def test_only_expected_errors_are_blamed_on_the_input():
    with pytest.raises(InputError, match=r"^a\.json: the key 'id' is missing$"), blaming("a.json", KeyError):
        raise KeyError("id")
    with pytest.raises(KeyError), blaming("a.json"):
        raise KeyError("id")

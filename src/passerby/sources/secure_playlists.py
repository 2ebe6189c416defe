"""HLS over HTTPS. FFmpeg forgets which certificates to trust when it turns to the segments, so Python fetches those."""

import ssl
import urllib.request
from http.client import HTTPResponse
from urllib.parse import unquote, urlsplit

import av
from av.container import InputContainer

from passerby.errors import InputError


def open_playlist(address: str, ca_file: str, timeout: float) -> InputContainer:
    passwords, parts = urllib.request.HTTPPasswordMgrWithDefaultRealm(), urlsplit(address)
    host = parts.netloc.rpartition("@")[2]
    if parts.username:
        passwords.add_password(None, f"https://{host}", unquote(parts.username), unquote(parts.password or ""))
    opener = urllib.request.build_opener(
        urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=ca_file)),
        urllib.request.HTTPBasicAuthHandler(passwords),
    )

    def fetch(url: str, flags: int, options: dict[str, str]) -> HTTPResponse:
        if not url.startswith(("https://", "http://")):
            raise InputError("its playlist names something that is not on the web")
        wanted = {"Range": f"bytes={options['offset']}-{int(options['end_offset']) - 1}"} if "offset" in options else {}
        response: HTTPResponse = opener.open(urllib.request.Request(url, headers=wanted), timeout=timeout)
        return response

    with fetch(parts._replace(netloc=host).geturl(), 0, {}) as playlist:
        redirected = playlist.url  # its segments are named relative to this
    return av.open(redirected, format="hls", options={"http_persistent": "0"}, io_open=fetch, timeout=timeout)

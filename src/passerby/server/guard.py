"""Who may ask what: the checks that every request passes, and the headers that every answer gets."""

import asyncio
import hmac
import ipaddress
import socket
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from passerby.errors import InputError
from passerby.server.config import TOKEN_VARIABLE, Config

DETECTION_PATH = "/v1/vision/detection"
PAGES = ("/", "/camera", "/login")
OPEN_PATHS = ("/health", "/login", DETECTION_PATH)  # the last finds its token in the form
MOST_UPLOAD_BYTES, MOST_OTHER_BYTES = 20 * 2**20, 2**16
UPLOAD_SECONDS = 15.0
MOST_AT_ONCE = 64  # requests of each sort: for detection, and all others but `/health`
CONTENT_POLICY = (
    b"default-src 'self'; img-src 'self' blob:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
ANSWER_HEADERS = [
    (b"content-security-policy", CONTENT_POLICY),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


def failure(status: int, error: str, headers: Mapping[str, str] | None = None) -> Response:
    """Every refusal has the form that the recorders' interface gives it."""
    return JSONResponse({"success": False, "error": error}, status, headers)


def busy() -> HTTPException:
    return HTTPException(503, "too many requests at once", {"Retry-After": "1"})


@dataclass(frozen=True)
class Access:
    """names: the host names, besides addresses, that the server answers to.
    guards_detection: whether recorders must send the token.
    """

    token: str | None
    names: frozenset[str]
    guards_detection: bool

    @classmethod
    def of(cls, config: Config, host: str, address: str) -> "Access":
        """For a server that was asked to listen on `host`, which resolves to `address`."""
        names = {"localhost", host, *config.hosts}
        if config.token:
            own = socket.gethostname()
            names |= {own, f"{own.partition('.')[0]}.local"}
        elif config.hosts or not ipaddress.ip_address(address).is_loopback:
            cause = "the key `hosts`" if config.hosts else f"listening on {host or address}"
            raise InputError(
                f"{cause} lets other computers in, so it needs a token: set the environment variable {TOKEN_VARIABLE},"
                " or the key `token` in the file"
            )
        return cls(
            config.token, frozenset(name.lower() for name in names), bool(config.token) and config.detection.needs_token
        )

    def knows_host(self, header: str) -> bool:
        """Another site can point its own name at this computer, but it cannot pose as an address."""
        try:
            name = (urlsplit(f"//{header}").hostname or "").removesuffix(".")
            return name in self.names or ipaddress.ip_address(name).is_loopback or bool(self.token)
        except ValueError:
            return False

    def is_token(self, offered: object) -> bool:
        return not self.token or _equal(offered, self.token)

    def admits(self, request: Request) -> bool:
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if self.is_token(bearer.strip() if scheme.lower() == "bearer" else None):
            return True
        name, value = self.cookie()
        return _equal(request.cookies.get(name), value)

    def cookie(self) -> tuple[str, str]:
        """Its name and value. Both depend on the token, since servers on one computer share a browser's cookies."""
        name, value = (hmac.new((self.token or "").encode(), use, "sha256").hexdigest() for use in (b"name", b"page"))
        return f"passerby-{name[:4]}", value


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access
        self._under_way = Counter[bool]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *ANSWER_HEADERS]
            await send(message)

        is_detection = scope["path"] == DETECTION_PATH
        limit = MOST_UPLOAD_BYTES if is_detection else MOST_OTHER_BYTES
        if refusal := self._refusal(Request(scope), limit):
            return await refusal(scope, receive, send_with_headers)
        self._under_way[is_detection] += 1
        try:
            await self._app(scope, _limited(receive, limit), send_with_headers)
        finally:
            self._under_way[is_detection] -= 1

    def _refusal(self, request: Request, limit: int) -> Response | None:
        path, access = request.scope["path"], self._access
        # A recorder in a container has its own name for this computer, and proves itself by the token.
        any_host_will_do = path == DETECTION_PATH and access.guards_detection
        if not (any_host_will_do or access.knows_host(request.headers.get("host", ""))):
            return failure(403, "this server does not go by that name; use its address, or add the name to `hosts`")
        if _is_from_another_site(request):
            return failure(403, "another site may not use this server")
        if not (path in OPEN_PATHS or path.startswith("/static/") or access.admits(request)):
            if path in PAGES:
                return RedirectResponse(f"/login?{urlencode({'camera': request.query_params.get('camera', '')})}", 303)
            return failure(401, "the token is missing or wrong", {"WWW-Authenticate": "Bearer"})
        if int(request.headers.get("content-length", 0)) > limit:
            return failure(413, _too_large(limit))
        if path != "/health" and self._under_way[path == DETECTION_PATH] >= MOST_AT_ONCE:
            return failure(503, busy().detail, busy().headers)
        return None


def _is_from_another_site(request: Request) -> bool:
    """Following a link to a page is allowed, since the other site cannot read what opens."""
    headers = request.headers
    if site := headers.get("sec-fetch-site"):
        is_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
        return site not in ("same-origin", "none") and not (is_link and request.scope["path"] in PAGES)
    # Over plain HTTP to another computer, browsers send only this.
    return "origin" in headers and headers["origin"].partition("://")[2].lower() != headers.get("host", "").lower()


def _limited(receive: Receive, limit: int) -> Receive:
    """A body may not declare its length, or may never finish."""
    total, is_whole, deadline = 0, False, time.monotonic() + UPLOAD_SECONDS

    async def counted() -> Message:
        nonlocal total, is_whole
        try:
            async with asyncio.timeout(None if is_whole else deadline - time.monotonic()):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, f"the request took over {UPLOAD_SECONDS:g} seconds to arrive") from None
        is_whole = not message.get("more_body")
        total += len(message.get("body", b""))
        if total > limit:
            raise HTTPException(413, _too_large(limit))
        return message

    return counted


def _too_large(limit: int) -> str:
    return f"the request exceeds the limit of {limit} bytes"


def _equal(offered: object, secret: str) -> bool:
    return isinstance(offered, str) and hmac.compare_digest(offered.encode(errors="replace"), secret.encode())

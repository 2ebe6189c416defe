"""Starting the server, and running it until it is told to stop."""

import socket
import threading
from pathlib import Path

import uvicorn

from passerby.demo import street
from passerby.detector import Detector
from passerby.errors import blaming
from passerby.progress import inform
from passerby.server.app import application
from passerby.server.config import Config
from passerby.server.guard import Access
from passerby.server.service import Service
from passerby.tracking.tracker import Tracker

TICK_SECONDS, CLOSING_SECONDS = 1.0, 2


def run(config: Config, path: Path | None, detector: Detector, host: str, port: int, stop: threading.Event) -> None:
    """`path` is the file that `config` came from. Whatever can refuse does so before a camera is opened."""
    with blaming(f"--host {host}", UnicodeError):
        found = socket.getaddrinfo(host or None, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
    family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    access = Access.of(config, host, str(address[0]))
    with blaming(f"port {port} of {host}"):
        listener = socket.create_server(address, family=family)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # its connections inherit this

    with listener, Service(config, path, detector) as service:
        _warm_up(detector)
        settings = uvicorn.Config(
            application(service, access),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=CLOSING_SECONDS,
        )
        server = uvicorn.Server(settings)
        http = threading.Thread(target=server.run, args=([listener],), name="http", daemon=True)
        service.start()
        http.start()
        inform(
            f"Serving on {_url(listener)} with {len(service.cameras) or 'no'} camera{'s' * (len(service.cameras) != 1)}"
        )
        try:
            while not stop.wait(TICK_SECONDS):
                if not http.is_alive():
                    raise RuntimeError("the HTTP server has stopped")
                service.tick()
        finally:
            server.should_exit = True
            http.join(CLOSING_SECONDS + 1)


def _warm_up(detector: Detector) -> None:
    """Load all that is loaded on first use, for which neither the first visitor nor Frigate can wait."""
    eager, tracker, pixels = detector.with_settings(threshold=0.0, threads=1), Tracker(), street()[0]
    for seconds, picture in enumerate((pixels, pixels, pixels[::-1])):  # upside down, people are in doubt
        tracker.update(eager.detect(picture), seconds)


def _url(listener: socket.socket) -> str:
    address, port = listener.getsockname()[:2]
    return f"http://[{address}]:{port}" if listener.family == socket.AF_INET6 else f"http://{address}:{port}"

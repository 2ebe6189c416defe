"""Helpers for the tests of `serve`."""

import shutil
import sqlite3
import threading
from contextlib import closing, contextmanager, suppress
from functools import cache
from types import SimpleNamespace

import requests
from sources.test_live import free_port
from support import wait_until

from passerby import Detector
from passerby.server.config import read_config
from passerby.server.running import run
from passerby.sources.frame import Frame
from passerby.sources.wall_clock import WallClock

TOKEN = "correct-horse-battery"
# In the `clip`, two people cross this line inwards and one outwards, and all three pass through the zone.
DOOR = """
[cameras.door]
source = "walk.mp4"
lines.gate = [[160, 0], [160, 240]]
zones.mat = [[130, 100], [190, 100], [190, 240], [130, 240]]
"""
DOOR_TOTALS = {"in": 2, "out": 1, "visit": 3, "sighting": 1}


@cache
def detector():
    return Detector(threads=1)


def write_config(folder, text, clip=None):
    if clip:
        shutil.copy(clip, folder / "walk.mp4")
    (folder / "cameras.toml").write_text(text, encoding="utf-8")
    return folder / "cameras.toml"


class Client:
    def __init__(self, port):
        self.port, self.url = port, f"http://127.0.0.1:{port}"

    def get(self, path, headers=None, **query):
        return requests.get(self.url + path, params=query, headers=headers, timeout=30, allow_redirects=False)

    def post(self, path, **options):
        return requests.post(self.url + path, timeout=30, allow_redirects=False, **options)

    def edit(self, camera="door", **edit):
        return self.post("/api/places", params={"camera": camera}, json=edit)

    def camera(self, number=0):
        cameras = self.get("/api/status", {"Authorization": f"Bearer {TOKEN}"}).json()["cameras"]
        return SimpleNamespace(**cameras[number])

    def is_up(self):
        with suppress(requests.ConnectionError):
            return self.get("/health").ok
        return False


@contextmanager
def serving(path=None, method=None):
    """The server within this process, which saves its start-up."""
    client, stop = Client(free_port()), threading.Event()
    arguments = read_config(path), path, method or detector(), "127.0.0.1", client.port, stop
    thread = threading.Thread(target=run, args=arguments)
    thread.start()
    try:
        wait_until(lambda: client.is_up() or not thread.is_alive())
        yield client
    finally:
        stop.set()
        thread.join()


def until(condition):
    """For a condition that takes a request, and so must not be tried a hundred times a second."""
    wait_until(lambda: condition() or threading.Event().wait(0.1))


def query(database, sql):
    with closing(sqlite3.connect(database)) as connection, connection:
        return connection.execute(sql).fetchall()


def stored_totals(folder):
    return dict(query(folder / "cameras.sqlite", "SELECT kind, count(*) FROM events GROUP BY kind"))


def filmed(pictures, origin, start=0.0):
    """Frames as a camera gives them, ten a second."""
    for index, pixels in enumerate(pictures):
        size, clock = pixels.shape[1::-1], WallClock(origin)
        yield Frame("door", index, start + index / 10, *size, lambda _, p=pixels: p, period=0.1, clock=clock, live=True)

"""Everything that runs besides HTTP: the cameras, the store and those who are told."""

import threading
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from passerby.detector import Detector
from passerby.errors import InputError
from passerby.scene import available_cores
from passerby.server.camera import Camera
from passerby.server.config import Config
from passerby.server.days import Calendar
from passerby.server.editing import Edit, save_edit
from passerby.server.feed import Feed
from passerby.server.history import History
from passerby.server.load import Turns
from passerby.server.mqtt import Mqtt
from passerby.server.recorder import News, Recorder
from passerby.server.snapshots import Snapshots
from passerby.server.status import Status
from passerby.server.store import Store
from passerby.server.webhook import Webhook
from passerby.sources.wall_clock import zone_named
from passerby.watching.observation import Observation

TICKS_BETWEEN_SAVES = 5
STUCK_SECONDS = 60.0
CLOSING_SECONDS = 2.0


class Service:
    """A context manager. Inside it, call `start` once and `tick` every second.

    path: the file that `config` came from, into which places are saved.
    """

    def __init__(self, config: Config, path: Path | None, detector: Detector) -> None:
        self.config, self.path, self.detector = config, path, detector
        self.calendar = Calendar(zone_named(config.timezone))
        self.cameras: dict[str, Camera] = {}
        self.snapshots: Snapshots | None = None
        self._store: Store | None = None
        self._mqtt: Mqtt | None = None
        self._webhook: Webhook | None = None
        self._feeds: list[Feed] = []
        self._stop, self._editing = threading.Event(), threading.Lock()
        self._ticks, self._ticked_at = 0, time.monotonic()

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            if self.config.cameras and self.config.database:
                self._open(Path(self.config.database), cleanup)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    def start(self) -> None:
        turns = Turns(available_cores() + 1)  # the spare one fills a core while another waits for the GIL
        self._feeds = [Feed(camera, turns, self._stop) for camera in self.cameras.values()]
        for feed in self._feeds:
            feed.start()

    def tick(self) -> None:
        self._ticks += 1
        for camera in self.cameras.values():
            camera.tick(save=self._ticks % TICKS_BETWEEN_SAVES == 0)
        self._ticked_at = time.monotonic()

    def history(self, camera: Camera) -> History:
        assert self._store
        return History(self._store.path, camera.name)

    def edit(self, camera: Camera, edit: Edit) -> None:
        """Only what was saved is applied, so that a restart changes nothing."""
        if not (self.path and camera.size):
            raise InputError("the camera has sent no picture yet, so there is nothing to draw on")
        with self._editing:
            camera.move_places(save_edit(self.path, camera.name, camera.size, edit))

    def troubles(self) -> list[str]:
        parts = self._store, self.snapshots, self._mqtt, self._webhook
        return [part.trouble.text for part in parts if part and part.trouble.text]

    def is_broken(self) -> bool:
        """Whether something has died or hangs, which only a restart can mend."""
        threads = [part.thread for part in (self._store, self.snapshots, self._webhook) if part]
        threads += [feed for feed in self._feeds if not feed.is_done]
        return time.monotonic() - self._ticked_at > STUCK_SECONDS or not all(thread.is_alive() for thread in threads)

    def _open(self, database: Path, cleanup: ExitStack) -> None:
        config = self.config
        store = self._store = Store(database)
        cleanup.callback(store.close)
        if config.snapshots.enabled:
            self.snapshots = Snapshots(database.with_name(f"{database.stem}-snapshots"), config.snapshots)
            cleanup.callback(self.snapshots.close)
        if config.mqtt:
            self._mqtt = Mqtt(config.mqtt, config.cameras)
            cleanup.callback(self._mqtt.close)
        if config.webhook:
            self._webhook = Webhook(config.webhook)
            cleanup.callback(self._webhook.close)
        for name, settings in config.cameras.items():
            recorder = Recorder(name, store, self.calendar, self._tell, self._photograph)
            self.cameras[name] = Camera(name, settings, self.detector, recorder, self._show)
        cleanup.callback(self._stop_cameras)
        self.tick()
        if self._mqtt:
            self._mqtt.start()

    def _stop_cameras(self) -> None:
        self._stop.set()
        deadline = time.monotonic() + CLOSING_SECONDS
        for feed in self._feeds:  # one that is still connecting has nothing to finish
            feed.join(max(0, deadline - time.monotonic()))
        for camera in self.cameras.values():
            camera.end()

    def _tell(self, news: News) -> None:
        for listener in (self._mqtt, self._webhook):
            if listener:
                listener.tell(news)

    def _show(self, status: Status) -> None:
        if self._mqtt:
            self._mqtt.show(status)

    def _photograph(self, sighting: int, seen: Observation) -> None:
        if self.snapshots:
            self.snapshots.take(sighting, seen)

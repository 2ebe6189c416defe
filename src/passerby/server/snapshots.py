"""A picture of each sighting, in a folder that is held to an age and a size."""

import queue
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from passerby.detections import Detections
from passerby.files import replacing
from passerby.server.config import SnapshotsConfig
from passerby.server.pictures import jpeg, pixels_of, with_boxes
from passerby.server.trouble import Trouble
from passerby.watching.observation import Observation

MOST_WIDTH = 1280
MOST_WAITING = 64
PRUNE_SECONDS = 5.0


class Snapshots:
    def __init__(self, folder: Path, config: SnapshotsConfig) -> None:
        self._folder, self._config = folder, config
        self.trouble = Trouble("Snapshots", "they are saved again")
        self._waiting: queue.Queue[tuple[int, np.ndarray, Detections] | None] = queue.Queue(MOST_WAITING)
        ours = [(path.stat(), path) for path in folder.glob("*.jpg") if path.stem.isdecimal()]
        # Each file's time and bytes, the oldest first.
        self._kept = {path: (s.st_mtime, s.st_size) for s, path in sorted(ours, key=lambda pair: pair[0].st_mtime)}
        self._bytes = sum(size for _, size in self._kept.values())
        self.thread = threading.Thread(target=self._keep_saving, name="snapshots", daemon=True)
        self.thread.start()

    def path(self, sighting: int) -> Path:
        return self._folder / f"{sighting}.jpg"

    def take(self, sighting: int, seen: Observation) -> None:
        """A later picture of a sighting replaces the earlier."""
        try:
            self._waiting.put_nowait((sighting, *pixels_of(seen, MOST_WIDTH)))
        except queue.Full:
            self.trouble.report("the disk is too slow, so some are left out")

    def close(self) -> None:
        self._waiting.put(None)
        self.thread.join()

    def _keep_saving(self) -> None:
        while True:
            try:
                self._prune(0)
                with suppress(queue.Empty):
                    if (job := self._waiting.get(timeout=PRUNE_SECONDS)) is None:
                        return
                    self._save(self.path(job[0]), jpeg(with_boxes(job[1], job[2])))
            except OSError as error:
                self.trouble.report(f"{error.strerror}. Watching goes on.")

    def _save(self, path: Path, content: bytes) -> None:
        if len(content) > 1e6 * self._config.megabytes:
            return self.trouble.report("one picture is larger than snapshots.megabytes")
        replaced = self._kept.get(path, (0, 0))[1]
        self._prune(len(content) - replaced)
        with replacing(path) as draft:
            draft.write_bytes(content)
        self._bytes += len(content) - self._kept.pop(path, (0, 0))[1]
        self._kept[path] = time.time(), len(content)
        self.trouble.clear()

    def _prune(self, room: int) -> None:
        """Remove the oldest, until all are young enough and there is room for so many more bytes."""
        earliest, most = time.time() - 86_400 * self._config.days, 1e6 * self._config.megabytes - room
        while self._kept:
            path, (saved, size) = next(iter(self._kept.items()))
            if saved >= earliest and self._bytes <= most:
                return
            del self._kept[path]
            self._bytes -= size
            path.unlink(missing_ok=True)

"""A simulated week: memory, descriptors, and totals beside those of `count` on the same frames.

In each hour one camera is up for a few seconds of real footage, with the hour's date, and down for the rest. Beside it,
a second one really loses its connection several times a second. MQTT and snapshots are on, and the webhook is down.
It needs mosquitto on the PATH. An argument shortens it: the number of hours.
"""

import json
import logging
import socket
import sys
import tempfile
import threading
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

import av
import cv2
import psutil
from common import COMMAND, print_table, run
from serving import FPS, LINE, free_port, mosquitto, recording

import passerby
from passerby.server.config import read_config
from passerby.server.feed import Feed
from passerby.server.load import Turns
from passerby.server.service import Service

ZONE = [[400, 0], [640, 0], [640, 360], [400, 360]]
FRAMES_AN_HOUR, KEY_FRAMES_APART = 30, 20
START = datetime(2026, 3, 25, tzinfo=UTC)  # Europe's clocks go forward in this week


def cut(path, form, first, frames, created=None):
    with av.open(recording("busy")) as source, av.open(path, "w", form) as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        output.metadata.update({"creation_time": created.isoformat()} if created else {})
        for packet in islice(source.demux(video=0), first, first + frames):
            packet.pts = packet.dts = packet.pts - round(first / FPS / packet.time_base)
            packet.stream = stream
            output.mux(packet)
    return path


def flap(server, content, connections):
    with suppress(OSError):
        while True:
            with server.accept()[0] as client, suppress(ConnectionError):
                client.sendall(content)
                connections.append(None)


def main(folder, hours):
    (folder / "hours").mkdir()
    clips = [
        cut(
            folder / f"hours/{hour}.mp4",
            "mp4",
            hour % 9 * KEY_FRAMES_APART,
            FRAMES_AN_HOUR,
            START + timedelta(hours=hour),
        )
        for hour in range(hours)
    ]
    rows, connections, stop, process = [], [], threading.Event(), psutil.Process()
    with mosquitto(folder) as broker, socket.create_server(("127.0.0.1", 0)) as flapping:
        content = cut(folder / "short.ts", "mpegts", 0, 3).read_bytes()
        threading.Thread(target=flap, args=(flapping, content, connections), daemon=True).start()
        (path := folder / "cameras.toml").write_text(f"""
            timezone = "Europe/Berlin"
            mqtt = {{host = "127.0.0.1", port = {broker}}}
            webhook.url = "http://127.0.0.1:{free_port()}"
            snapshots.megabytes = 2
            cameras.door = {{source = "hours/0.mp4", lines.gate = {LINE}, zones.side = {ZONE}}}
            cameras.flapping.source = "tcp://127.0.0.1:{flapping.getsockname()[1]}"
        """)
        with Service(read_config(path), path, passerby.Detector(threads=1)) as service:
            door, feed = service.cameras["door"], Feed(service.cameras["flapping"], Turns(1), stop)
            feed.start()
            for hour, clip in enumerate(clips, 1):
                for frame in passerby.frames(clip):
                    door.add(frame)
                door.go_down("simulated")
                door.rest()
                service.tick()
                if hour % max(1, hours // 7) == 0:
                    megabytes = f"{process.memory_info().rss / 1e6:.1f}"
                    rows.append([hour, len(connections), megabytes, process.num_fds(), process.num_threads()])
            stop.set()
            feed.join()
    print_table(["Hours", "Real reconnections", "MB", "Descriptors", "Threads"], rows)

    stored = Counter(row.kind for batch in service.history(door).records(0, 2**62) for row in batch)
    line, zone = (",".join(str(number) for point in points for number in point) for points in (LINE, ZONE))
    counted = json.loads(run(*COMMAND, "count", folder / "hours", "--line", line, "--zone", zone, "--json")[0])
    by_count = [counted["lines"][0]["in"], counted["lines"][0]["out"], counted["zones"][0]["visits"]]
    print_table(
        ["", "In", "Out", "Visits"], [["Stored", stored["in"], stored["out"], stored["visit"]], ["`count`", *by_count]]
    )


if __name__ == "__main__":
    cv2.setNumThreads(1)
    logging.getLogger("passerby").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 7 * 24)

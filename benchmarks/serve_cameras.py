"""How many RTSP cameras `passerby serve` keeps up with, beside a plain loop, and how soon MQTT hears of a person.

It needs mediamtx and mosquitto on the PATH. Arguments shorten it: the seconds of a run, and the share of the cameras.
"""

import itertools
import json
import os
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import av
import numpy as np
from common import COMMAND, load_peer, print_table
from paho.mqtt.client import CallbackAPIVersion, Client
from serving import FPS, LINE, cameras_on, free_port, listening, mosquitto, processor_seconds, recording

STREAMS = 4  # of each recording, out of step with each other; cameras share them
SETTLING_SECONDS = 5
SCENES = ("porch", "busy", "empty")
# The scene, the number of cameras, and whether they count.
RUNS = (("porch", 24, True), ("busy", 24, False), ("busy", 24, True), ("empty", 60, True))


def publish(name, address, delay, stop, starts):
    """The recording's packets in real time, over and over. `starts` gets the time at which each round is sent."""
    time.sleep(delay)
    with av.open(recording(name)) as source, av.open(address, "w", "rtsp", {"rtsp_transport": "tcp"}) as output:
        stream, tick = output.add_stream_from_template(source.streams.video[0]), source.streams.video[0].time_base
        contents, began = [bytes(packet) for packet in source.demux(video=0) if packet.size], time.monotonic()
        for index, content in enumerate(itertools.cycle(contents)):
            if stop.wait(began + index / FPS - time.monotonic()):
                return
            if index % len(contents) == 0:
                starts.append(time.monotonic())
            packet = av.Packet(content)
            packet.pts = packet.dts = round(index / FPS / tick)
            packet.time_base, packet.stream = tick, stream
            output.mux(packet)


@contextmanager
def rtsp_server(folder):
    """Its address, and the times at which the people appear in the stream `visitor`."""
    port, stop, appearances = free_port(), threading.Event(), []
    settings = dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False) | {"rtspTransports": ["tcp"]}
    (folder / "mediamtx.yml").write_text(
        json.dumps(settings | {"rtspAddress": f"127.0.0.1:{port}", "paths": {"all_others": {}}})
    )
    base = f"rtsp://127.0.0.1:{port}"
    streams = [(name, f"{base}/{name}{n}", 0.317 * n, stop, []) for name in SCENES for n in range(STREAMS)]
    streams.append(("visitor", f"{base}/visitor", 0, stop, appearances))
    publishers = [threading.Thread(target=publish, args=stream) for stream in streams]
    with listening(["mediamtx", "mediamtx.yml"], port, cwd=folder, env=os.environ | {"MTX_MOQ": "no"}):
        try:
            for publisher in publishers:
                publisher.start()
            time.sleep(3)
            yield base, appearances
        finally:
            stop.set()
            for publisher in publishers:
                publisher.join()


def plain_loop(port, *addresses):
    """What a user would write: for each camera, decode and detect. It neither tracks nor counts."""

    def watch(address, camera):
        detect = load_peer("yolov8n-320")
        with av.open(address, options={"rtsp_transport": "tcp", "analyzeduration": "500000"}) as container:
            container.streams.video[0].codec_context.thread_count = 1
            for frame in container.decode(video=0):
                detect(frame.to_ndarray(format="bgr24", threads=1))
                camera["frames"] += 1

    class Status(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"cameras": cameras}).encode())

    cameras = [{"frames": 0, "dropped": 0} for _ in addresses]
    for pair in zip(addresses, cameras, strict=True):
        threading.Thread(target=watch, args=pair, daemon=True).start()
    HTTPServer(("127.0.0.1", int(port)), Status).serve_forever()


def measure(command, port, seconds):
    """Frames a second, the share dropped in all and by the worst camera, processor ms a frame, MB, and the period."""
    with listening(command, port) as process:
        while not all(camera["frames"] for camera in cameras_on(port)):
            time.sleep(0.5)
        time.sleep(SETTLING_SECONDS)
        samples = []
        for wait in (0, seconds):
            time.sleep(wait)
            counts = np.array([(camera["frames"], camera["dropped"]) for camera in cameras_on(port)])
            samples.append((counts, processor_seconds(process), time.monotonic()))
        counts, processor, elapsed = (after - before for before, after in zip(*samples, strict=True))
        frames, dropped = counts.sum(axis=0)
        shares = dropped / (frames + dropped), (counts[:, 1] / counts.sum(axis=1)).max()
        megabytes = process.memory_info().rss / 1e6
        return frames / elapsed, shares, 1000 * processor / frames, megabytes, (samples[0][2], samples[1][2])


def main(folder, seconds, share):
    for name in (*SCENES, "visitor"):
        recording(name)
    with ExitStack() as stack:
        (base, appearances), broker = stack.enter_context(rtsp_server(folder)), stack.enter_context(mosquitto(folder))
        heard, listener = [], Client(CallbackAPIVersion.VERSION2)
        listener.on_message = lambda _, __, message: message.payload == b"ON" and heard.append(time.monotonic())
        listener.connect("127.0.0.1", broker)
        listener.subscribe("passerby/visitor/person")
        listener.loop_start()

        rows, plain = [], {}
        for name, cameras, counting in RUNS:
            addresses = [f"{base}/{name}{number % STREAMS}" for number in range(round(share * cameras))]
            if name not in plain:  # on few enough cameras that it keeps up
                command = [sys.executable, __file__, "plain", port := free_port(), *addresses[:12]]
                plain[name] = measure(command, port, seconds / 3)[2]
            places = f"lines.gate = {LINE}" if counting else ""
            tables = [f'[cameras.c{n}]\nsource = "{address}"\n{places}\n' for n, address in enumerate(addresses)]
            tables += [f'[cameras.visitor]\nsource = "{base}/visitor"\n[mqtt]\nhost = "127.0.0.1"\nport = {broker}']
            (folder / "cameras.toml").write_text("".join(tables))
            command = [*COMMAND, "serve", folder / "cameras.toml", "--port", port := free_port()]
            rate, dropped, cost, megabytes, (start, end) = measure(command, port, seconds)
            shown = [moment for moment in appearances if start < moment < end - 1]
            delays = [min((at - moment for at in heard if at > moment), default=np.inf) for moment in shown]
            rows.append(
                [
                    f"{len(addresses)} {name}" + ", with a line" * counting,
                    f"{rate:.0f} of {FPS * (len(addresses) + 1)}",
                    "{:.2%}, {:.2%}".format(*dropped),
                    f"{cost:.2f}",
                    f"{plain[name]:.2f}",
                    f"{plain[name] / cost:.2f}",
                    f"{np.median(delays):.2f}, {max(delays):.2f}",
                    f"{megabytes:.0f}",
                ]
            )
    header = ["Cameras, and one for MQTT", "Frames a second", "Dropped: all, worst camera", "Processor ms a frame"]
    print_table([*header, "Plain loop", "Ratio", "s to MQTT: median, worst", "MB"], rows)


if __name__ == "__main__":
    if sys.argv[1:2] == ["plain"]:
        plain_loop(*sys.argv[2:])
    with tempfile.TemporaryDirectory() as scratch:
        given = list(map(float, sys.argv[1:]))
        main(Path(scratch), *given, *(18, 1)[len(given) :])

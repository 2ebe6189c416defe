"""MQTT on a real Mosquitto, and the webhook on a real HTTP server, both on loopback."""

import json
import re
import shutil
import subprocess
import threading
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from paho.mqtt.client import CallbackAPIVersion, Client
from server.serving import DOOR, DOOR_TOTALS, serving, stored_totals, until, write_config
from sources.test_live import free_port
from support import started, wait_until

from passerby.server.config import WebhookConfig
from passerby.server.webhook import Webhook

DOOR_EVENTS = {"appear": 1, "in": 2, "out": 1, "enter": 3, "exit": 3, "disappear": 1}


class Broker:
    """Mosquitto, which forgets everything when it is killed, and a subscriber to all its topics."""

    def __init__(self, folder):
        self.port, self.settings = free_port(), folder / "mosquitto.conf"
        self.settings.write_text(f"listener {self.port} 127.0.0.1\nallow_anonymous true\n")
        self.table = f'[mqtt]\nhost = "127.0.0.1"\nport = {self.port}\n'

    def start(self):
        self.messages, subscribed = [], threading.Event()
        self.process = subprocess.Popen(["mosquitto", "-c", self.settings], stderr=subprocess.DEVNULL)
        self.client = client = Client(CallbackAPIVersion.VERSION2)
        client.reconnect_delay_set(0.02, 0.02)
        client.on_connect = lambda *_: client.subscribe("#", 1)
        client.on_subscribe = lambda *_: subscribed.set()
        client.on_message = lambda _, __, message: self.messages.append((message.topic, message.payload.decode()))
        client.connect_async("127.0.0.1", self.port)
        client.loop_start()
        assert subscribed.wait(30)

    def kill(self):
        self.client.disconnect()
        self.client.loop_stop()
        self.process.kill()
        self.process.wait()

    @property
    def latest(self):
        return {topic: payload for topic, payload in dict(list(self.messages)).items() if payload}

    def entities(self):
        return {topic: json.loads(payload) for topic, payload in self.latest.items() if topic.endswith("/config")}


@pytest.fixture
def broker(tmp_path):
    if not shutil.which("mosquitto"):
        pytest.skip("needs the MQTT broker Mosquitto on the PATH")
    broker = Broker(tmp_path)
    broker.start()
    yield broker
    broker.kill()


def test_home_assistant_discovers_a_camera_also_after_the_broker_restarts(tmp_path, clip, broker):
    name = "Tür/#+ {{ 1 }}"
    path = write_config(tmp_path, broker.table + DOOR.replace("door", f'"{name}"') + "loop = false", clip)
    with serving(path) as server:
        until(lambda: server.camera().state == "ended")
        wait_until(lambda: sum(topic.endswith("/event") for topic, _ in broker.messages) == 11)
        events = [json.loads(payload) for topic, payload in broker.messages if topic.endswith("/event")]
        assert Counter(event["event"] for event in events) == DOOR_EVENTS
        assert {event["camera"] for event in events} == {name}
        person = next(entity for entity in broker.entities().values() if entity["name"] == "Person")
        wait_until(lambda: broker.latest[person["availability"][1]["topic"]] == "offline")
        for topic, states in (
            (person["state_topic"], ["ON", "OFF"]),
            (person["availability"][1]["topic"], ["online", "offline"]),
        ):
            assert [payload for on, payload in broker.messages if on == topic][-2:] == states

        broker.kill()
        until(lambda: server.get("/health").json()["troubles"])
        broker.start()
        wait_until(lambda: broker.latest.get("passerby/status") == "online" and len(broker.latest) == 16)
        entities = broker.entities()
        assert {entity["name"]: broker.latest[entity["state_topic"]] for entity in entities.values()} == {
            "Person": "OFF",
            "People": "0",
            "Sightings today": "1",
            "gate in today": "2",
            "gate out today": "1",
            "mat occupancy": "0",
            "mat visits today": "3",
        }
        assert len({entity["unique_id"] for entity in entities.values()}) == 7
        for topic, entity in entities.items():
            component = "binary_sensor" if entity["name"] == "Person" else "sensor"
            assert re.fullmatch(rf"homeassistant/{component}/[a-zA-Z0-9_-]+/[a-zA-Z0-9_-]+/config", topic)
            assert (entity["device"]["name"], entity["availability_mode"]) == (name, "all")
            assert [broker.latest[part["topic"]] for part in entity["availability"]] == ["online", "offline"]

        assert server.edit(name, kind="zones", name="mat").ok
        wait_until(lambda: len(broker.entities()) == 5)
        broker.messages.clear()
        broker.client.publish("homeassistant/status", "online")
        wait_until(lambda: len(broker.entities()) == 5)
    wait_until(lambda: broker.latest["passerby/status"] == "offline")


def test_a_line_removed_from_the_file_leaves_home_assistant_and_a_kill_shows_as_offline(tmp_path, clip, broker):
    stale, foreign = (f"homeassistant/sensor/passerby-{camera}/lines-old-in/config" for camera in ("door", "other"))
    for topic in (stale, foreign):
        broker.client.publish(topic, "{}", qos=1, retain=True).wait_for_publish()
    with started("serve", write_config(tmp_path, broker.table + DOOR, clip), "--port", 0) as process:
        try:
            wait_until(lambda: (stale, "") in broker.messages)
        finally:
            process.kill()
    wait_until(lambda: broker.latest["passerby/status"] == "offline")
    assert foreign in broker.latest


@contextmanager
def receiver(answer):
    """`answer` is given each request's headers and event, and returns a status."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.send_response(answer(self.headers, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def test_a_webhook_that_hangs_and_fails_holds_up_no_camera_and_gets_each_event(tmp_path, clip, caplog):
    awake, events = threading.Event(), []

    def answer(headers, event):
        if not awake.is_set():
            awake.wait(60)
            return 503
        events.append(event | {"login": headers["Authorization"]})
        return 204

    with receiver(answer) as address:
        text = f'webhook.url = "http://user:hunter2@{address}/hunter2"\n{DOOR}loop = false'
        with serving(write_config(tmp_path, text, clip)) as server:
            until(lambda: server.camera().state == "ended")
            until(lambda: stored_totals(tmp_path) == DOOR_TOTALS)
            awake.set()
            wait_until(lambda: len(events) == 11)
    assert Counter(event["event"] for event in events) == DOOR_EVENTS
    assert (events[0]["event"], events[-1]["event"], len({event["id"] for event in events})) == (
        "appear",
        "disappear",
        11,
    )
    assert events[0]["login"] == "Basic dXNlcjpodW50ZXIy"
    assert "status 503" in caplog.text
    assert "hunter2" not in caplog.text


@pytest.mark.parametrize("status", [307, 400])
def test_an_event_that_is_turned_down_does_not_block_the_next(monkeypatch, status):
    monkeypatch.setattr("passerby.server.webhook.FIRST_WAIT", 0.001)
    heard = []
    with receiver(lambda _, event: heard.append(event["id"]) or (status if event["id"] == "bad" else 200)) as address:
        webhook = Webhook(WebhookConfig(url=f"http://{address}/"))
        webhook.tell({"id": "bad"})
        webhook.tell({"id": "good"})
        wait_until(lambda: "good" in heard)
        webhook.close()
    assert heard == ["bad", "bad", "bad", "good"]

"""Keeping an MQTT broker up to date, through its restarts and ours."""

import json
import socket
import ssl
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, topic_matches_sub
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from passerby.errors import blaming
from passerby.server.config import MqttConfig
from passerby.server.home_assistant import OFFLINE, ONLINE, Topics, server_topic
from passerby.server.recorder import News
from passerby.server.status import Status
from passerby.server.trouble import Trouble

PLAIN_PORT, TLS_PORT = 1883, 8883
KEEPALIVE_SECONDS, LONGEST_WAIT, CLOSING_SECONDS = 30, 8, 2
MOST_WAITING_EVENTS = 10_000


class Mqtt:
    """States are retained, and all are sent again on connecting. Events wait while the broker is away."""

    def __init__(self, config: MqttConfig, cameras: Iterable[str]) -> None:
        self._config, self._topics = config, {name: Topics(config, name) for name in cameras}
        self.trouble = Trouble("MQTT", "connected again")
        self._lock, self._is_connected = threading.Lock(), False
        self._places: dict[str, tuple[list[str], list[str]]] = {}
        self._discoveries: dict[str, dict[str, str]] = {name: {} for name in self._topics}
        self._retained: dict[str, dict[str, str]] = {name: {} for name in self._topics}

        client = self._client = Client(CallbackAPIVersion.VERSION2)
        if config.username:
            client.username_pw_set(config.username, config.password)
        if is_secure := config.tls or bool(config.ca_file):
            with blaming("mqtt.ca_file"):
                client.tls_set_context(ssl.create_default_context(cafile=config.ca_file))
        client.will_set(server_topic(config), OFFLINE, qos=1, retain=True)
        client.reconnect_delay_set(1, LONGEST_WAIT)
        client.max_queued_messages_set(MOST_WAITING_EVENTS)
        client.on_connect, client.on_disconnect, client.on_message = self._connected, self._disconnected, self._heard
        client.on_connect_fail = self._failed
        client.on_socket_open = _without_delay
        client.connect_async(config.host, config.port or (TLS_PORT if is_secure else PLAIN_PORT), KEEPALIVE_SECONDS)

    def start(self) -> None:
        """Call this once every camera has been shown."""
        self._client.loop_start()

    def show(self, status: Status) -> None:
        name, places = status.name, (list(status.lines), list(status.zones))
        with self._lock:
            if self._places.get(name) != places:
                self._places[name], self._discoveries[name] = places, self._topics[name].discovery(status)
            old, new = self._retained[name], self._discoveries[name] | self._topics[name].states(status)
            self._retained[name] = new
            self._retain({topic: "" for topic in old if topic not in new})
            self._retain({topic: payload for topic, payload in new.items() if old.get(topic) != payload})

    def tell(self, news: News) -> None:
        self._client.publish(f"{self._topics[news['camera']].base}/event", json.dumps(news), qos=1)

    def close(self) -> None:
        with suppress(RuntimeError, ValueError):  # it is not connected, or its queue is full
            goodbye = self._client.publish(server_topic(self._config), OFFLINE, qos=1, retain=True)
            goodbye.wait_for_publish(CLOSING_SECONDS)
        self._client.on_disconnect = None
        self._client.disconnect()
        self._client.loop_stop()

    def _retain(self, payloads: dict[str, str]) -> None:
        if self._is_connected:
            for topic, payload in payloads.items():
                self._client.publish(topic, payload, retain=True)

    def _announce(self) -> None:
        for payloads in self._retained.values():
            self._retain(payloads)
        self._retain({server_topic(self._config): ONLINE})

    def _connected(self, client: Client, userdata: Any, flags: Any, reason: ReasonCode, properties: Any) -> None:
        if reason.is_failure:
            return self.trouble.report(f"the broker refuses us: {reason}")
        self.trouble.clear()
        with self._lock:
            self._is_connected = True
            self._announce()
        filters = [f"{self._config.discovery}/status", *(topics.discoveries for topics in self._topics.values())]
        client.subscribe([(topic, 0) for topic in filters])

    def _failed(self, *details: Any) -> None:
        if isinstance(sys.exception(), ssl.SSLError):  # paho calls this while it handles the error
            self.trouble.report("no secure connection; if the broker has its own certificate, give that as ca_file")
        else:
            self.trouble.report("the broker cannot be reached, and is being retried")

    def _disconnected(self, *details: Any) -> None:
        if self._is_connected or not self.trouble.text:
            self.trouble.report("the connection was lost, and is being retried")
        self._is_connected = False

    def _heard(self, client: Client, userdata: Any, message: MQTTMessage) -> None:
        with self._lock:
            if message.topic == f"{self._config.discovery}/status":
                if message.payload == ONLINE.encode():  # Home Assistant has just started
                    self._announce()
            elif message.retain and self._is_outdated(message.topic):
                self._retain({message.topic: ""})

    def _is_outdated(self, topic: str) -> bool:
        """Whether it discovers a line or zone that one of our cameras no longer has."""
        return any(
            topic not in self._discoveries[name] and topic_matches_sub(topics.discoveries, topic)
            for name, topics in self._topics.items()
        )


def _without_delay(client: Client, userdata: Any, connection: Any) -> None:
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

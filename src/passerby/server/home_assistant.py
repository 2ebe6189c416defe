"""One camera's MQTT topics, and the messages by which Home Assistant discovers them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from passerby import __version__
from passerby.server.config import MqttConfig
from passerby.server.names import slug
from passerby.server.status import Status

ONLINE, OFFLINE = "online", "offline"
PRESENCE = {"device_class": "occupancy"}
HEADCOUNT = {"state_class": "measurement", "unit_of_measurement": "people", "icon": "mdi:account-group"}
# Home Assistant takes the fall to 0 at midnight for a new cycle, so its statistics add up.
DAILY_COUNT = {"state_class": "total_increasing", "icon": "mdi:counter"}


class _Entity(NamedTuple):
    """path: its state's topic, below the camera's."""

    path: str
    name: str
    value: object
    settings: dict[str, str]


@dataclass(frozen=True)
class Topics:
    config: MqttConfig
    camera: str

    @property
    def base(self) -> str:
        return f"{self.config.topic}/{slug(self.camera)}"

    @property
    def node(self) -> str:
        return f"{slug(self.config.topic)}-{slug(self.camera)}"

    @property
    def discoveries(self) -> str:
        """A filter for all of this camera's discovery topics."""
        return f"{self.config.discovery}/+/{self.node}/+/config"

    def states(self, status: Status) -> dict[str, str]:
        """The payload of each topic. Availability is last, so that a stale state never shows as available."""
        values = {f"{self.base}/{entity.path}": str(entity.value) for entity in _entities(status)}
        return values | {f"{self.base}/status": ONLINE if status.state == "live" else OFFLINE}

    def discovery(self, status: Status) -> dict[str, str]:
        shared = {
            "availability": [{"topic": server_topic(self.config)}, {"topic": f"{self.base}/status"}],
            "availability_mode": "all",
            "device": {
                "identifiers": [self.node],
                "name": self.camera,
                "manufacturer": "passerby",
                "model": "Camera",
                "sw_version": __version__,
            },
            "origin": {"name": "passerby", "sw_version": __version__},
        }
        messages = {}
        for path, name, _, settings in _entities(status):
            component, key = "binary_sensor" if settings is PRESENCE else "sensor", path.replace("/", "-")
            own = {"name": name, "unique_id": f"{self.node}-{key}", "state_topic": f"{self.base}/{path}"}
            messages[f"{self.config.discovery}/{component}/{self.node}/{key}/config"] = json.dumps(
                own | settings | shared
            )
        return messages


def server_topic(config: MqttConfig) -> str:
    return f"{config.topic}/status"


def _entities(status: Status) -> Iterator[_Entity]:
    yield _Entity("person", "Person", "ON" if status.person else "OFF", PRESENCE)
    yield _Entity("people", "People", status.people, HEADCOUNT)
    yield _Entity("sightings", "Sightings today", status.sightings, DAILY_COUNT)
    for name, crossings in status.lines.items():
        for way, count in crossings.items():
            yield _Entity(f"lines/{slug(name)}/{way}", f"{name} {way} today", count, DAILY_COUNT)
    for name, figures in status.zones.items():
        yield _Entity(f"zones/{slug(name)}/occupancy", f"{name} occupancy", figures["occupancy"], HEADCOUNT)
        yield _Entity(f"zones/{slug(name)}/visits", f"{name} visits today", figures["visits"], DAILY_COUNT)

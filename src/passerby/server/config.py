"""What `cameras.toml` may hold. A mistake is named by its key and never by its value, which may be a password."""

import json
import os
import re
import tomllib
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import quote, urlsplit

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import ErrorDetails

from passerby.addresses import is_address
from passerby.counting.shapes import Line, Point, Zone
from passerby.errors import InputError, blaming
from passerby.files import read_bytes
from passerby.methods import DEFAULT_METHOD, METHODS
from passerby.server.names import slug
from passerby.sources.kinds import is_live, is_video
from passerby.sources.wall_clock import zone_named

MOST_BYTES = 2**20
LONGEST_NAME, MOST_PLACES, MOST_CORNERS, MOST_PIXELS = 64, 50, 100, 100_000
SHORTEST_TOKEN = 12
TOKEN_VARIABLE = "PASSERBY_TOKEN"
VARIABLE = re.compile(r"\$\{(\w+)\}")

PlaceKind = Literal["lines", "zones", "ignore"]
PLACE_KINDS: tuple[PlaceKind, ...] = ("lines", "zones", "ignore")


def _with_variables(text: str) -> str:
    """Each ${NAME} is taken from the environment. As an address's user, password or query, it is escaped."""

    def value(variable: re.Match[str]) -> str:
        if variable[1] not in os.environ:
            raise InputError(f"the environment variable {variable[1]} is not set")
        before, after = text[: variable.start()], text[variable.end() :]
        needs_escaping = "://" in before and ("@" in after or "?" in before)
        return quote(os.environ[variable[1]], safe="") if needs_escaping else os.environ[variable[1]]

    return VARIABLE.sub(value, text)


def _beside_the_file(path: str, info: ValidationInfo) -> str:
    return os.path.join((info.context or {}).get("folder", ""), os.path.expanduser(path))


def _existing_file(path: str) -> str:
    if not os.path.isfile(path):
        raise InputError("there is no such file")
    return path


def _source(source: str, info: ValidationInfo) -> str:
    if is_live(source):
        return source.strip()
    path = Path(_beside_the_file(source, info))
    if not os.path.exists(path):
        raise InputError("there is no such file, and an address must start with its scheme, such as rtsp")
    if not (path.is_file() and is_video(path)):
        raise InputError("it is not a video")
    return str(path)


def _name(name: str) -> str:
    if not name.strip() or len(name) > LONGEST_NAME or any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
        raise InputError(f"a name has 1 to {LONGEST_NAME} characters, on one line")
    return name


def _points(points: object) -> object:
    if not (isinstance(points, list) and all(isinstance(point, list) and len(point) == 2 for point in points)):
        raise InputError("give points in pixels, as [[x, y], [x, y], ...]")
    return [tuple(point) for point in points]


def _line(points: list[Point]) -> list[Point]:
    if len(points) != 2 or points[0] == points[1]:
        raise InputError("a line needs two different ends")
    return points


def _polygon(points: list[Point]) -> list[Point]:
    if not 3 <= len(points) <= MOST_CORNERS or np.linalg.matrix_rank(np.subtract(points, points[0])) < 2:
        raise InputError(f"an area needs 3 to {MOST_CORNERS} corners that are not all in a row")
    return points


def _token(token: str) -> str:
    if not re.fullmatch(rf"[!-~]{{{SHORTEST_TOKEN},}}", token):
        raise InputError(f"a token needs {SHORTEST_TOKEN} or more ASCII characters, without spaces")
    return token


def _timezone(name: str) -> str:
    zone_named(name)
    return name


def _method(method: str, info: ValidationInfo) -> str:
    if method not in METHODS and not os.path.isfile(method := _beside_the_file(method, info)):
        raise InputError(f"it is neither a model file nor one of {', '.join(METHODS)}")
    return method


def _web_address(address: str) -> str:
    try:
        parts = urlsplit(address)
        if is_address(address) and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return address.strip()
    except ValueError:
        pass
    raise InputError("give a whole address that starts with http or https")


def _matching(pattern: str, advice: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise InputError(advice)
        return text

    return AfterValidator(check)


def _refuse_lookalikes(names: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if (key := slug(name)) in seen:
            raise InputError(f"the names {seen[key]!r} and {name!r} are too alike")
        seen[key] = name


Text = Annotated[str, AfterValidator(_with_variables)]
FilePath = Annotated[Text, AfterValidator(_beside_the_file)]
Certificate = Annotated[FilePath, AfterValidator(_existing_file)]
Name = Annotated[str, AfterValidator(_name)]
HostName = Annotated[
    Text,
    _matching(
        r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|[0-9a-fA-F:]*:[0-9a-fA-F:]*:[0-9a-fA-F:.]*", "give only the host's name"
    ),
]
Topic = Annotated[str, _matching(r"[\w-]+(/[\w-]+)*", "a topic has only letters, digits, _, - and /")]
HeaderName = Annotated[str, _matching(r"[A-Za-z0-9_-]+", "it is no header's name")]
HeaderValue = Annotated[Text, _matching(r"[ -~]*", "a header holds one line of ASCII")]
Pixel = Annotated[float, Field(ge=-MOST_PIXELS, le=MOST_PIXELS)]
Side = Annotated[int, Field(ge=1, le=MOST_PIXELS)]
Points = Annotated[list[tuple[Pixel, Pixel]], BeforeValidator(_points)]
Lines = Annotated[dict[Name, Annotated[Points, AfterValidator(_line)]], Field(max_length=MOST_PLACES)]
Polygons = Annotated[dict[Name, Annotated[Points, AfterValidator(_polygon)]], Field(max_length=MOST_PLACES)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False, hide_input_in_errors=True)


class CameraConfig(Table):
    source: Annotated[
        Text, BeforeValidator(lambda value: str(value) if type(value) is int else value), AfterValidator(_source)
    ] = Field(repr=False)
    size: Annotated[tuple[Side, Side], Field(strict=False)] | None = None
    lines: Lines = {}
    zones: Polygons = {}
    ignore: Polygons = {}
    min_height: float | None = Field(default=None, gt=0)
    threshold: float | None = Field(default=None, ge=0, le=1)
    timeout: float = Field(default=10.0, ge=0.1, le=3600)
    ca_file: Certificate | None = None
    loop: bool = True

    def shapes(self, kind: PlaceKind) -> list[Any]:
        """`Line`s or `Zone`s."""
        places = getattr(self, kind).items()
        return [Line(at[0], at[1], name) if kind == "lines" else Zone(at, name) for name, at in places]

    def outside(self, size: tuple[int, int]) -> list[str]:
        """The keys of the places that lie wholly outside a frame of this size."""
        shapes = ((kind, shape) for kind in PLACE_KINDS for shape in self.shapes(kind))
        return [dotted((kind, shape.name)) for kind, shape in shapes if not shape.touches(size)]

    @model_validator(mode="after")
    def _check_places(self) -> Self:
        _refuse_lookalikes([*self.lines, *self.zones])
        if self.size and (keys := self.outside(self.size)):
            raise InputError(f"{keys[0]} lies outside the frame, which is {self.size[0]} x {self.size[1]} pixels")
        return self


class MqttConfig(Table):
    host: HostName
    port: int | None = Field(default=None, ge=1, le=65535)
    username: Text | None = None
    password: Text | None = Field(default=None, repr=False)
    tls: bool = False
    ca_file: Certificate | None = None
    topic: Topic = "passerby"
    discovery: Topic = "homeassistant"

    @model_validator(mode="after")
    def _check_login(self) -> Self:
        if self.password and not self.username:
            raise InputError("a password needs a username")
        return self


class WebhookConfig(Table):
    url: Annotated[Text, AfterValidator(_web_address)] = Field(repr=False)
    headers: dict[HeaderName, HeaderValue] = Field(default={}, repr=False)
    ca_file: Certificate | None = None


class SnapshotsConfig(Table):
    enabled: bool = True
    days: float = Field(default=7.0, gt=0)
    megabytes: float = Field(default=500.0, gt=0)


class DetectionConfig(Table):
    needs_token: bool = True
    most_people: int = Field(default=20, ge=1)  # Frigate fails on a 21st


def _cameras(cameras: dict[str, CameraConfig]) -> dict[str, CameraConfig]:
    _refuse_lookalikes(cameras)
    return cameras


class Config(Table):
    cameras: Annotated[dict[Name, CameraConfig], AfterValidator(_cameras)] = {}
    database: FilePath | None = None
    timezone: Annotated[str, AfterValidator(_timezone)] | None = None
    method: Annotated[str, AfterValidator(_method)] = DEFAULT_METHOD
    token: Annotated[Text, AfterValidator(_token)] | None = Field(default=None, repr=False)
    hosts: list[HostName] = []
    mqtt: MqttConfig | None = None
    webhook: WebhookConfig | None = None
    snapshots: SnapshotsConfig = SnapshotsConfig(enabled=False)
    detection: DetectionConfig = DetectionConfig()


def read_config(path: Path | None) -> Config:
    """With its defaults filled in: the token from the environment, and a database named after the file."""
    config = Config()
    if path:
        with blaming(path, tomllib.TOMLDecodeError):
            config = checked(tomllib.loads(read_toml_text(path)), path.parent)
        config = config.model_copy(update={"database": config.database or str(path.with_suffix(".sqlite"))})
    if not config.token and (token := os.environ.get(TOKEN_VARIABLE)):
        with blaming(TOKEN_VARIABLE):
            config = config.model_copy(update={"token": _token(token)})
    return config


def read_toml_text(path: Path) -> str:
    try:
        return read_bytes(path, MOST_BYTES).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("save it as UTF-8, as TOML requires") from None


def checked(document: dict[str, Any], folder: Path) -> Config:
    """Relative paths start at `folder`."""
    try:
        return Config.model_validate(document, context={"folder": folder})
    except ValidationError as error:
        raise InputError(mistakes(error)) from None


def mistakes(error: ValidationError) -> str:
    return "; ".join(map(_mistake, error.errors(include_input=False)))


def _mistake(error: ErrorDetails) -> str:
    not_a_table = "it must be a table with a name for each entry, and not a list or a single value"
    reasons = {
        "extra_forbidden": "there is no such key here",
        "missing": "it is missing",
        "dict_type": not_a_table,
        "model_type": not_a_table,
        "value_error": error["msg"].removeprefix("Value error, "),
    }
    reason = reasons.get(error["type"], error["msg"].replace("Input should", "it should"))
    key = dotted(part for part in error["loc"] if isinstance(part, str) and part != "[key]")
    return f"{key}: {reason}" if key else reason


def dotted(keys: Iterable[str]) -> str:
    """As TOML spells a path of keys."""
    return ".".join(
        key if re.fullmatch(r"[\w-]+", key, re.ASCII) else json.dumps(key, ensure_ascii=False) for key in keys
    )

"""JSON, YAML and XML files, whose every fault is an `InputError`. Callers put the file's name in front."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar
from xml.etree import ElementTree

import msgspec
import yaml

from passerby.errors import InputError, blaming
from passerby.files import decoded, read_bytes, read_text

Shape = TypeVar("Shape")

MOST_YAML_BYTES = 2**20
OPENING_BYTES = 4096


def opening(path: Path) -> str:
    """Enough of a file's text to tell its format by."""
    with blaming(path), path.open("rb") as file:
        return decoded(file.read(OPENING_BYTES))


def checked(value: object, shape: type[Shape]) -> Shape:
    """A parsed value as `shape`. Numbers may be spelt as text, and whole ones as 1.0."""
    try:
        return msgspec.convert(value, shape, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(str(error).replace("`$.", "`").replace("`", "'")) from error


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise InputError(f"not valid JSON: {error}") from error


def read_json(path: Path) -> Any:
    return parse_json(read_text(path))


def read_json_lines(path: Path, shape: type[Shape]) -> Iterator[Shape]:
    """A value for each line that is not blank. An error names the file and the line."""
    with blaming(path):
        lines = read_text(path).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    for number, line in enumerate(lines, start=1):
        if line.strip():
            with blaming(f"{path}, line {number}"):
                value = checked(parse_json(line), shape)
            yield value


def read_yaml(path: Path, *, if_it_has: tuple[str, ...]) -> Any:
    """None for a file without any of those keys, which may be another program's and not parse safely."""
    text = decoded(read_bytes(path, MOST_YAML_BYTES))
    try:
        return yaml.safe_load(text) if re.search(rf"\b({'|'.join(if_it_has)})\W?\s*:", text) else None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"not valid YAML: {' '.join(str(error).split())}") from error


def read_xml(path: Path, limit: int) -> ElementTree.Element:
    content = read_bytes(path, limit)
    try:
        return ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError, ValueError) as error:  # the last two for a declared encoding
        raise InputError(f"not valid XML in UTF-8 or its declared encoding: {error}") from error

"""Users' names for cameras and places, as parts of MQTT topics and Home Assistant's ids."""

import re
import unicodedata
import zlib
from functools import lru_cache


@lru_cache(maxsize=4096)
def slug(name: str) -> str:
    """Only a to z, digits and _. A name that loses more than capitals and separators gets its checksum added."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    words = re.findall(r"[a-z0-9]+", plain)
    if not (words and re.fullmatch(r"[A-Za-z0-9 _-]+", name)):
        words.append(f"{zlib.crc32(name.encode()):08x}")
    return "_".join(words)

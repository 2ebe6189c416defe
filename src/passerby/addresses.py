"""Streams' addresses, and keeping the passwords in them out of everything that is shown."""

import re

SCHEME = re.compile(r"[a-z][a-z0-9+]+://", re.IGNORECASE)
# Some cameras take their password in the path, as in /user=admin_password=secret.
SECRET_FIELD = r"(?<=[/?&;_])(?:user|pass|pwd|token)\w*="
# A `Path` has turned the scheme's two slashes into one, and a password may hold any character, even a space.
ADDRESS_IN_TEXT = re.compile(
    rf"""(?<![^\s'"(=])                                 # at the start of a word:
         (?: [a-z][a-z0-9+]+:/ (?:.*@)?                 # a scheme,
           | (?![a-z]:[\\/]) [^\s:'"(=]*:\S.*@          # or user:password@, though not a drive's letter,
           | [^\s'"(=]*{SECRET_FIELD} )                 # or a secret field;
         \S*? (?=[:,'")]*(?:\s|$))                      # then the rest of the word""",
    re.IGNORECASE | re.VERBOSE,
)


def is_address(source: str) -> bool:
    return bool(SCHEME.match(source.lstrip()))


def without_secrets(text: str) -> str:
    """The text without the user, password and query of any address in it, even one that lacks its scheme."""
    return ADDRESS_IN_TEXT.sub(lambda address: public_address(address[0]), text)


def public_address(address: str) -> str:
    """The address without its user, password and query."""
    scheme, rest = "", address.strip()
    if start := re.match(r"[a-z][a-z0-9+]+:/+", rest, re.IGNORECASE):
        scheme, rest = start[0], rest[start.end() :]
    before, at, place = rest.rpartition("@")
    if at and re.search(r"^[^:]*(:\d+)?/.*=", before):  # the @ is in the query, so what follows it is secret too
        return f"{scheme}hidden"
    return scheme + re.split(rf"[?#]|{SECRET_FIELD}", place, flags=re.IGNORECASE)[0]

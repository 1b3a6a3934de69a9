"""Requests, checked and encoded once, so that every attempt sends the same bytes."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import quote

_KEY = re.compile(r'(?! )(?!".*"\Z)[ -+\--~]{1,255}(?<! )')
_SUMS = {"amount", "tax", "rollover", "low_balance", "overdraft_limit"}
_LIMITS = {"day", "week", "month", "total"}


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: Mapping[str, str | int | None] = field(default_factory=dict)
    body: bytes | None = None
    key: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)


def checked_key(key: object) -> str:
    if not isinstance(key, str) or not _KEY.fullmatch(key):
        raise ValueError(
            "a key is 1 to 255 printable ASCII characters, with no comma, "
            "and no spaces or quotes around it"
        )
    return key


def segment(name: str) -> str:
    # Escaping leaves these as they are, and they would lead to another route.
    if name in ("", ".", ".."):
        raise ValueError(f"{name!r} is not an id")
    return quote(name, safe="")


def encode(fields: Mapping[str, object]) -> bytes:
    given = {name: value for name, value in fields.items() if value is not None}
    _check_numbers("body", given)
    return json.dumps(given, separators=(",", ":")).encode()


def _check_numbers(name: str, value: object) -> None:
    if isinstance(value, float) or (isinstance(value, bool) and name in _SUMS | _LIMITS):
        raise TypeError(f"{name} cannot be {value!r}: amounts are whole minor units")
    if isinstance(value, dict):
        for inner_name, inner in value.items():
            _check_numbers(inner_name, inner)
    elif isinstance(value, list | tuple):
        for item in value:
            _check_numbers(name, item)

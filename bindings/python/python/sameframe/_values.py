"""Arguments, results and events, to and from the protocol's JSON."""

import json
import math
from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from os import PathLike
from typing import Any, TypeAlias

from . import _native

Path: TypeAlias = str | PathLike[str]
#: A name and its arguments: numbers, strings and bytes.
Event: TypeAlias = tuple[str, list[Any]]


def _plain(value: Any) -> object:
    if isinstance(value, _native.Float):
        value = float(value)
    if isinstance(value, float) and not math.isfinite(value):
        return "NaN" if math.isnan(value) else str(value)
    if isinstance(value, bool):
        return int(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return {"bytes": b64encode(bytes(value)).decode()}
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {name: _plain(member) for name, member in value.items()}
    if isinstance(value, Sequence) and not isinstance(value, str):
        return [_plain(item) for item in value]
    return value


def encode(value: object) -> str:
    return json.dumps(_plain(value))


def decode(text: str) -> Any:
    def blob(members: dict[str, Any]) -> object:
        is_blob = len(members) == 1 and isinstance(members.get("bytes"), str)
        return b64decode(members["bytes"]) if is_blob else members

    return json.loads(text, object_hook=blob)


def events(listed: list[dict[str, Any]]) -> list[Event]:
    return [(event["name"], event["args"]) for event in listed]

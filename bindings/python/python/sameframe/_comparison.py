"""Comparing a port that is written in Python."""

import json
from os import PathLike
from typing import Any

from . import _native
from ._port import Adapter, Port


class Comparison:
    """How a port compared. It prints as `sameframe compare` does."""

    def __init__(self, native: _native.Comparison) -> None:
        self._native = native
        #: All of it, as `sameframe compare --json` gives it.
        self.json: dict[str, Any] = json.loads(native.json())
        #: "same", "differs" or "skipped".
        self.status: str = self.json["status"]
        #: The first difference: its tick, field, original, port and writer.
        self.first: dict[str, Any] | None = self.json.get("first")

    def __str__(self) -> str:
        return self._native.text()

    def assert_same(self) -> None:
        """Raises AssertionError with the report. A skipped comparison fails too."""
        if self.status != "same":
            raise AssertionError(str(self))

    def write_report(self, path: str | PathLike[str]) -> None:
        """Writes the HTML report."""
        self._native.write_report(path)


def compare(scenario: str | PathLike[str], port: Port, *, version: str | None = None) -> Comparison:
    """Plays a scenario on the original and on the port."""
    return Comparison(_native.Comparison((scenario, version, None, None), Adapter(port)))

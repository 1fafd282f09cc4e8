"""Comparing a port that is written in Python."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Protocol

from . import _native
from ._pad import Pad


@dataclass
class Tick:
    """One tick for a port to play, counted from 1."""

    number: int
    pads: list[Pad]
    events: list[tuple[str, list[float]]] = field(default_factory=list)

    def event(self, name: str, *arguments: float) -> None:
        """Reports one of the scenario's events."""
        self.events.append((name, list(arguments)))


class Port(Protocol):
    """A rewrite of a game."""

    def step(self, tick: Tick, /) -> Mapping[str, float | None]:
        """Plays a tick, and returns the fields as it ends. None is a field that is absent."""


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


def compare(scenario: str | PathLike[str], port: Port) -> Comparison:
    """Plays a scenario on the original and on the port."""

    def step(number: int, pads: Sequence[tuple[list[str], Sequence[int]]]) -> object:
        tick = Tick(number, [Pad(frozenset(held), tuple(axes)) for held, axes in pads])
        return dict(port.step(tick)), tick.events

    return Comparison(_native.Comparison(scenario, step))

"""A port that is written in Python."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from copy import deepcopy
from dataclasses import dataclass, field, is_dataclass
from typing import Any, ClassVar, Protocol

from . import _native
from ._pad import Pad


@dataclass
class Tick:
    """One tick for a port to play, counted from 1."""

    number: int
    pads: list[Pad]
    events: list[tuple[str, list[float]]] = field(default_factory=list)
    #: The fields that the scenario gives to the port, as the original's tick ended.
    given: dict[str, Any] = field(default_factory=dict)

    def event(self, name: str, *arguments: float) -> None:
        """Reports one of the scenario's events."""
        self.events.append((name, list(arguments)))


@dataclass(frozen=True)
class Picture:
    """What a port has drawn: red, green and blue for each pixel, row by row from the top left."""

    width: int
    height: int
    rgb: bytes | bytearray | memoryview


class Dataclass(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]


class Port(Protocol):
    """A rewrite of a game. With a method `set(name, value)`, its fields can be written too."""

    def step(self, tick: Tick, /) -> Mapping[str, object] | Dataclass:
        """Plays a tick, and returns the fields as it ends. None is a field that is absent."""


class Adapter:
    """What the native half calls."""

    def __init__(self, port: Port, can_save: bool = False) -> None:
        self.can_save = can_save
        self.can_set = callable(getattr(port, "set", None))
        self._port: Any = port
        self._given: dict[str, Any] = {}
        self._slots: dict[int, Port] = {}

    def give(self, name: str, value: object) -> None:
        self._given[name] = value

    def step(self, number: int, held: Sequence[tuple[list[str], Sequence[int]]]) -> object:
        pads = [Pad(frozenset(buttons), tuple(axes)) for buttons, axes in held]
        tick, self._given = Tick(number, pads, given=self._given), {}
        fields = self._port.step(tick)
        return fields if is_dataclass(fields) else dict(fields), tick.events

    def set(self, name: str, value: object) -> None:
        self._port.set(name, value)

    def save(self, slot: int) -> None:
        self._slots[slot] = deepcopy(self._port)

    def restore(self, slot: int) -> None:
        if slot not in self._slots:
            raise _native.Error("nothing was saved in that slot")
        self._port = deepcopy(self._slots[slot])


def serve(port: Port, *, save: bool = False) -> None:
    """Answers the pipe protocol until the input ends, while print() goes to standard error.

    With `save`, the port is saved and restored by `copy.deepcopy`, so it must hold all its state.
    """
    with redirect_stdout(sys.stderr):
        _native.serve(Adapter(port, save))

"""A port that is written in Python."""

import sys
from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from copy import deepcopy
from dataclasses import dataclass, field, is_dataclass
from typing import Any, ClassVar, Protocol

from . import _native
from ._pad import Pad
from ._values import Event, decode, encode


@dataclass(kw_only=True)
class _Request:
    #: Which of the scenario's versions is played, if it has any.
    version: str | None = None
    #: The scenario's parameters.
    parameters: dict[str, int] = field(default_factory=dict)
    _lender: _native.Lender | None = field(default=None, repr=False, compare=False)

    def borrow(self, function: str, *arguments: object, returns: str | None = None) -> Any:
        """Has the original run one of its functions, as the tick began, and gives the result."""
        if not self._lender:
            raise _native.Error(f"`{function}` cannot be borrowed without a scenario and its game")
        return decode(self._lender.call(encode({"fn": function, "args": arguments, "returns": returns})))


@dataclass
class Call(_Request):
    """A call of one of a port's functions."""

    function: str
    arguments: list[Any]
    #: What each stubbed function is still to return. The last value is repeated.
    stubs: dict[str, list[int]] = field(default_factory=dict)
    #: With no signature: the registers that the original read. Set those that its caller reads.
    registers: dict[str, int] = field(default_factory=dict)
    #: With no signature: each byte that the original touched, by address, as the call begins.
    memory: dict[int, int] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    #: With no signature: the addresses and bytes that each call of a stub wrote, by its name and number from 0.
    stub_writes: dict[tuple[str, int], list[tuple[int, bytes]]] = field(default_factory=dict)
    #: With no signature: each write to a device, as its address, width and value. If it is left as None, the
    #: original's writes to devices are not checked.
    device_writes: list[tuple[int, int, int]] | None = None

    def event(self, name: str, *arguments: float | str | bytes) -> None:
        """Reports one of the scenario's events."""
        self.events.append((name, list(arguments)))

    def write_device(self, at: int, width: int, value: int) -> None:
        """With no signature: reports a write of `width` bytes to a device."""
        self.device_writes = self.device_writes or []
        self.device_writes.append((at, width, value % (1 << 8 * width)))

    def stub(self, name: str, *arguments: float | str | bytes) -> int:
        """Reports a call of a stubbed function, makes its writes, and gives what it returned in the original."""
        if self.stub_writes:
            earlier_calls = sum(event == name for event, _ in self.events)
            for at, data in self.stub_writes.get((name, earlier_calls), []):
                self.write(at, data)
        self.event(name, *arguments)
        results = self.stubs.get(name) or [0]
        return results.pop(0) if len(results) > 1 else results[0]

    def read(self, at: int, length: int) -> bytes:
        """With no signature: reads memory. A byte that the original did not touch is 0."""
        return bytes(self.memory.get(at + offset, 0) for offset in range(length))

    def write(self, at: int, data: bytes) -> None:
        """With no signature: writes memory."""
        self.memory.update(enumerate(data, at))


@dataclass
class Tick(_Request):
    """One tick for a port to play, counted from 1."""

    number: int
    pads: list[Pad]
    events: list[Event] = field(default_factory=list)
    #: The fields that the scenario gives to the port, as the original's tick ended.
    given: dict[str, Any] = field(default_factory=dict)

    def event(self, name: str, *arguments: float | str | bytes) -> None:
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

    def __init__(self, port: object, can_save: bool = False) -> None:
        self.can_save = can_save
        self.can_set = callable(getattr(port, "set", None))
        self._port: Any = port
        self._given: dict[str, Any] = {}
        self._slots: dict[int, object] = {}
        self._hello: dict[str, Any] = {}
        #: What a call raised. `check` would take it for a failed case, and go on.
        self.raised: BaseException | None = None

    def start(self, lender: _native.Lender, version: str | None, parameters: list[tuple[str, int]]) -> None:
        self._hello = {"_lender": lender, "version": version, "parameters": dict(parameters)}

    def call(self, line: str) -> tuple[str, list[Event]] | None:
        try:
            return self._answer(decode(line))
        except BaseException as exception:
            self.raised = self.raised or exception
            raise

    def _answer(self, request: dict[str, Any]) -> tuple[str, list[Event]] | None:
        if self.raised and not isinstance(self.raised, Exception):
            raise self.raised
        call = Call(request["fn"], request["args"], request.get("stubs", {}), **self._hello)
        method = getattr(self._port, call.function, None)
        if not callable(method):
            method = getattr(self._port, "call", None)
        if not callable(method):
            return None
        if "registers" not in request:
            return encode(method(call, *call.arguments)), call.events
        # JSON has no numbers of over 64 bits, so those are text in hex.
        call.registers = {name: int(str(bits), 0) for name, bits in request["registers"].items()}
        for run in request["memory"]:
            call.write(run["at"], b64decode(run["bytes"]))
        for own in request.get("stub_writes", []):
            writes = call.stub_writes.setdefault((own["stub"], own["call"]), [])
            writes.append((own["at"], b64decode(own["bytes"])))
        before = dict(call.memory)
        returned = method(call)
        changed = [(at, byte) for at, byte in call.memory.items() if before.get(at) != byte]
        result: dict[str, object] = {
            "registers": {
                name: hex(bits) if bits >> 64 > 0 else bits for name, bits in call.registers.items()
            },
            "writes": [{"at": at, "bytes": b64encode(bytes([byte])).decode()} for at, byte in changed],
        }
        if call.device_writes is not None:
            result["device_writes"] = [
                {"at": at, "width": width, "value": value} for at, width, value in call.device_writes
            ]
        return encode(result if returned is None else result | {"ret": returned}), call.events

    def give(self, name: str, value: object) -> None:
        self._given[name] = value

    def step(self, number: int, held: Sequence[tuple[list[str], Sequence[int]]]) -> object:
        pads = [Pad(frozenset(buttons), tuple(axes)) for buttons, axes in held]
        tick, self._given = Tick(number, pads, given=self._given, **self._hello), {}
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


def serve(port: object, *, save: bool = False) -> None:
    """Answers the pipe protocol until the input ends, while print() goes to standard error.

    With `save`, the port is saved and restored by `copy.deepcopy`, so it must hold all its state.
    """
    with redirect_stdout(sys.stderr):
        _native.serve(Adapter(port, save))

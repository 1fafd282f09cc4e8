"""The original, running."""

import json
import struct
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from os import PathLike
from typing import Any, Literal, TypeAlias

from . import _native
from ._pad import Pad
from ._tools import warn
from ._values import Event, decode, encode, events

#: A number, or an expression such as "Player_1 + 0x10" or "[player] + 4".
Address: TypeAlias = int | str
Integer: TypeAlias = Literal["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64"]
Hook: TypeAlias = Callable[["Oracle"], object]
Watch: TypeAlias = Callable[["Oracle", "Access"], object]

_WORD = 0xFFFF_FFFF


@dataclass(frozen=True)
class Access:
    """A read or write of watched memory. `source` is "CPU", or names DMA or the BIOS."""

    address: int
    width: int
    old: int
    new: int
    pc: int
    source: str


def _cut(value: int, kind: Integer) -> int:
    bits = int(kind[1:])
    sign = 1 << (bits - 1) if kind[0] == "i" else 0
    return (value + sign) % (1 << bits) - sign


def _pads(first: Pad, second: Pad | None) -> list[tuple[list[str], tuple[int, ...]]]:
    return [(list(pad.buttons), pad.sticks) for pad in (first, second or Pad())]


def _register_bits(value: int) -> int:
    return value if value >= 0 else value % (1 << 64)


class Oracle:
    """A game at power-on, or a scenario at its start. It belongs to the thread that made it."""

    def __init__(
        self,
        target: str | PathLike[str],
        *,
        version: str | None = None,
        budget: int | None = None,
        heap: tuple[int, int] | None = None,
    ) -> None:
        self._native = _native.Oracle((target, version, None, budget))
        if heap:
            self._native.set_heap(*heap)
        self._call_events: list[Event] | None = None
        self._order: Literal["big", "little"] = "big" if self._native.position()[0] else "little"
        # Callbacks stay on this side, where the collector can see their cycles.
        self._callbacks: dict[int, Callable[..., object]] = {}

    def address(self, at: Address) -> int:
        """The address that an expression has now."""
        return at if isinstance(at, int) else self._native.address(at)

    @property
    def events(self) -> list[Event]:
        """The events of the last tick or call."""
        if self._call_events is None:
            return events(decode(self._native.events_json()))
        return self._call_events

    @property
    def pc(self) -> int:
        """The address of the next instruction."""
        return self._native.position()[1]

    @property
    def vsyncs(self) -> int:
        """The VSyncs since power-on."""
        return self._native.position()[2]

    @property
    def tty(self) -> str:
        """What the program has printed."""
        return self._native.tty()

    def state_hash(self) -> int:
        """A hash of all that the game can observe."""
        return self._native.state_hash()

    def tick(self, count: int = 1, pad: Pad | None = None, second: Pad | None = None) -> bool:
        """Plays ticks by the scenario, holding `pad` if given. False if it stopped short."""
        held = _pads(pad or Pad(), second) if pad or second else None
        try:
            return all(self._native.tick(held) for _ in range(count))
        finally:
            self._call_events = None

    def run(self, vsyncs: int) -> bool:
        """Runs without the scenario's input, pokes and stubs. False if it stopped short."""
        return all(self._native.vsync() for _ in range(vsyncs))

    def hold(self, pad: Pad, second: Pad | None = None) -> None:
        """Sets what `run` finds on the pads."""
        self._native.set_pads(_pads(pad, second))

    def stop(self) -> None:
        """From a hook: ends the `tick` or `run` under way."""
        self._native.stop()

    def field(self, name: str) -> float | None:
        """One of the scenario's fields as the last tick ended; None if it is absent."""
        value: float | str | None = json.loads(self._native.field_json(name))
        return float(value) if isinstance(value, str) else value

    def why(self, field: str) -> dict[str, Any]:
        """Who wrote a field and from what, as `sameframe why --json` gives it."""
        return dict(json.loads(self._native.why_json(field)))

    def read_bytes(self, at: Address, length: int) -> bytes:
        """Reads memory with no side effects."""
        return self._native.read(self.address(at), length)

    def write_bytes(self, at: Address, data: bytes) -> None:
        """Writes memory, ROM included, unseen by watches."""
        self._native.write(self.address(at), bytes(data))

    def read(self, at: Address, kind: Integer = "u32") -> int:
        """Reads an integer in the console's byte order."""
        data = self.read_bytes(at, int(kind[1:]) // 8)
        return _cut(int.from_bytes(data, self._order), kind)

    def write(self, at: Address, value: int, kind: Integer = "u32") -> None:
        """Writes an integer. OverflowError if it does not fit."""
        self.write_bytes(at, value.to_bytes(int(kind[1:]) // 8, self._order, signed=kind[0] == "i"))

    def read_f32(self, at: Address) -> float:
        """Reads a float."""
        return float(struct.unpack("f", struct.pack("I", self.read(at)))[0])

    def write_f32(self, at: Address, value: float) -> None:
        """Writes a float."""
        self.write(at, struct.unpack("I", struct.pack("f", value))[0])

    def read_string(self, at: Address, encoding: str = "utf-8") -> str:
        """Reads text up to its terminator."""
        return self._native.read_text(self.address(at)).decode(encoding)

    def allocate(self, length: int) -> int:
        """Takes zeroed memory from the heap, and gives its address. Only going back frees it."""
        return self._native.allocate(length)

    def register(self, name: str) -> int:
        """A register, unsigned."""
        return self._native.register(name)

    def set_register(self, name: str, value: int) -> None:
        """Sets a register."""
        self._native.set_register(name, _register_bits(value))

    def argument(self, index: int, kind: Integer = "i32") -> int:
        """At a function's first instruction: one of its C arguments, counted from 0."""
        return _cut(self._native.argument(index), kind)

    def float_argument(self, index: int) -> float:
        """The same for a float. On the PS2, floats are counted apart from integers."""
        return self._native.float_argument(index)

    def float_result(self) -> float:
        """After a function has returned: its result, as a float."""
        return self._native.float_result()

    def result(self, kind: Integer = "i32") -> int:
        """After a function has returned: its result."""
        return _cut(self._native.result(), kind)

    def snapshot(self) -> _native.Snapshot:
        """The machine's state. The scenario's place in its input is not part of it."""
        return self._native.snapshot()

    def restore(self, snapshot: _native.Snapshot) -> None:
        """Goes back to a snapshot."""
        self._native.restore(snapshot)

    @contextmanager
    def isolated(self) -> Iterator[None]:
        """Undoes all that the block does to the machine."""
        before = self.snapshot()
        try:
            yield
        finally:
            self.restore(before)

    def call(
        self,
        function: Address,
        *arguments: object,
        returns: Integer | Literal["f32", "string"] | None = None,
        result_in: str | None = None,
        keep: bool = False,
        budget: int | None = None,
        stubs: Mapping[str, Sequence[int]] | None = None,
        **registers: float,
    ) -> Any:
        """Calls a function under the hooks and stubs, and undoes its writes unless told to `keep` them.

        One of the scenario's [functions] takes and gives what it declares. Any other takes integers,
        floats, addresses, and bytes for a string, as C passes them, and keywords such as `d0=5` in
        those registers.
        """
        name = str(function)
        is_declared = self._native.is_declared(name) and not (returns or result_in or registers)

        def passed(value: object) -> object:
            if isinstance(value, str):
                return {"expression": value}
            return _cut(value, "i32") if isinstance(value, int) and not is_declared else value

        # The rest of a register that is wider than any argument is set beforehand.
        wide = {own: bits for own, bits in registers.items() if isinstance(bits, int) and bits >> 64 > 0}
        call = {
            "fn": name,
            "args": [passed(value) for value in arguments],
            "in": {
                own: _cut(bits, "i64") if isinstance(bits, int) else bits
                for own, bits in registers.items()
                if own not in wide
            },
            "returns": returns,
            "stubs": stubs or {},
        }
        with self.isolated() if wide and not keep else nullcontext():
            for own, bits in wide.items():
                self.set_register(own, bits)
            result, logged = decode(self._native.call(encode(call), result_in, budget, keep))
        self._call_events = events(logged)
        warn(self._native.take_warnings())
        return float(result) if returns == "f32" else result

    def before(self, at: Address, hook: Hook) -> int:
        """Calls `hook` before the instruction at an address. Returns a handle for `remove`."""
        return self._add(hook, lambda call: self._native.hook("before", self.address(at), call))

    def on_return(self, function: Address, hook: Hook) -> int:
        """Calls `hook` when a function has returned."""
        return self._add(hook, lambda call: self._native.hook("return", self.address(function), call))

    def stub(
        self,
        function: Address,
        result: float | None | Callable[["Oracle"], float | None] = None,
    ) -> int:
        """Replaces a function by a result, or by a callable that gives one. None sets no result."""
        is_float = self._native.returns_float(self.address(function))

        def replace(oracle: Oracle) -> None:
            value = result(oracle) if callable(result) else result
            if isinstance(value, float) or (is_float and value is not None):
                oracle._native.set_float_result(value)
            elif value is not None:
                oracle._native.set_result(value & _WORD)

        return self._add(
            replace,
            lambda call: self._native.hook("replace", self.address(function), call),
        )

    def on_read(self, at: Address, length: int, watch: Watch) -> int:
        """Calls `watch` after anything reads one of these bytes."""
        return self._watch(False, self.address(at), length, watch)

    def on_write(self, at: Address, length: int, watch: Watch) -> int:
        """Calls `watch` after anything writes one of these bytes."""
        return self._watch(True, self.address(at), length, watch)

    def remove(self, handle: int) -> None:
        """Removes a hook, stub or watch."""
        self._native.remove(handle)
        self._callbacks.pop(handle, None)

    def _watch(self, writes: bool, start: int, length: int, watch: Watch) -> int:
        return self._add(
            lambda oracle, *details: watch(oracle, Access(*details)),
            lambda call: self._native.watch(writes, start, start + length, call),
        )

    def _add(
        self,
        callback: Callable[..., object],
        plant: Callable[[Callable[..., object]], int],
    ) -> int:
        owner = weakref.ref(self)

        def dispatch(*details: object) -> None:
            if oracle := owner():
                oracle._callbacks[handle](oracle, *details)

        handle = plant(dispatch)
        self._callbacks[handle] = callback
        return handle

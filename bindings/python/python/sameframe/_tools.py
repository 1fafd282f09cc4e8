"""`check`, `capture`, `lint` and `carry`."""

import json
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

from . import _native
from ._port import Adapter
from ._values import Path


def _names(functions: Sequence[str]) -> list[str]:
    return [functions] if isinstance(functions, str) else list(functions)


class Doubt(UserWarning):
    """A result may be nonsense, as when a program's start-up has not run."""


def warn(doubts: Iterable[str], depth: int = 3) -> None:
    for doubt in doubts:
        warnings.warn(doubt, Doubt, stacklevel=depth)


class Check:
    """How a port's functions compared. It prints as `sameframe check` does."""

    def __init__(self, native: _native.Check) -> None:
        self._native = native
        #: All of it, as `sameframe check --json` gives it.
        self.json: dict[str, Any] = json.loads(native.json())
        #: "same", "differs" or "skipped".
        self.status: str = self.json["status"]
        #: The status, or "same in part" if a function was skipped or there are gaps.
        self.verdict: str = self.json["verdict"]
        #: What was not compared, such as writes to devices that the port did not report.
        self.gaps: list[str] = self.json.get("gaps", [])
        #: The functions and sequences that failed.
        self.failed: list[str] = native.failed()
        warn(native.warnings(), depth=4)

    def __str__(self) -> str:
        return self._native.text()

    def assert_same(self) -> None:
        """Raises AssertionError with the report. A skipped check fails too."""
        if self.status != "same":
            raise AssertionError(str(self))


def check(
    scenario: Path,
    port: object,
    *,
    functions: Sequence[str] = (),
    files: Sequence[Path] = (),
    generate: int = 0,
    seed: int = 1,
    version: str | None = None,
    budget: int | None = None,
) -> Check:
    """Holds a port's functions to the original's, on listed, captured and generated cases.

    The port has a method for each function, which takes a `Call` and then the arguments. A string
    is the command line of a port on the pipe protocol.
    """
    side = port if isinstance(port, str) else Adapter(port, can_save=True)
    cases = (list(files), _names(functions), generate, seed)
    native = _native.Check.of_port((scenario, version, None, budget), side, cases)
    if isinstance(side, Adapter) and side.raised:
        raise side.raised
    return Check(native)


def check_game(
    scenario: Path,
    game: Path,
    *,
    symbols: Sequence[Path] = (),
    version: str | None = None,
    ticks: int | None = None,
) -> Check:
    """Checks every function that another build shares with the original. `symbols` are that build's."""
    return Check(_native.Check.of_game((scenario, version, ticks, None), game, list(symbols)))


def capture(
    scenario: Path,
    functions: Sequence[str],
    out: Path,
    *,
    version: str | None = None,
    ticks: int | None = None,
) -> int:
    """Plays the scenario, writes these functions' calls to a file, and gives how many there were."""
    return _native.capture((scenario, version, ticks, None), _names(functions), out)


class Lint:
    """The original's own bugs. It prints as `sameframe lint` does."""

    def __init__(self, native: _native.Lint) -> None:
        self._native = native
        #: All of it, as `sameframe lint --json` gives it.
        self.json: dict[str, Any] = json.loads(native.json())
        #: How many findings the scenario does not accept.
        self.open_findings: int = native.open_findings()
        warn(native.warnings(), depth=4)

    def __str__(self) -> str:
        return self._native.text()

    def write_report(self, path: Path) -> None:
        """Writes the HTML report."""
        self._native.write_report(path)


def lint(target: Path, *, version: str | None = None, ticks: int | None = None) -> Lint:
    """Finds the original's own bugs: in its code, and in the run too unless this is a game alone."""
    return Lint(_native.Lint((target, version, ticks, None)))


class Carry:
    """Two versions, matched. It prints as `sameframe carry` does. What is not certain is None."""

    def __init__(self, native: _native.Carry) -> None:
        self._native = native
        #: The answer for every symbol, as `sameframe carry --json` gives it.
        self.json: dict[str, Any] = json.loads(native.json())
        warn(native.warnings(), depth=4)

    def __str__(self) -> str:
        return self._native.text()

    def address(self, old: int | str) -> int | None:
        """Where a place now is: a number, a symbol, or one like "Update+0x40"."""
        return self._native.address(str(old))

    def range(self, start: int | str, end: int | str) -> tuple[int, int] | None:
        """Where a block of code inside one function now starts and ends."""
        return self._native.range(str(start), str(end))

    def offsets(self, *pointers: str) -> dict[int, int | None]:
        """The new offset for each that the old code uses, in the struct that `pointers` lead to."""
        return dict(self._native.offsets(list(pointers)))

    def size(self, *pointers: str, old_size: int) -> int | None:
        """The new size of that struct. It is known only if code uses an array of it."""
        return self._native.size(list(pointers), old_size)

    def write_symbols(self, path: Path) -> None:
        """Writes the symbols that were found, in splat's format."""
        self._native.write_symbols(path)


def carry(old: Path, new: Path, *, symbols: Sequence[Path] = ()) -> Carry:
    """Finds one version's functions, data and struct offsets in another. `symbols` are the old one's."""
    return Carry(_native.Carry(old, list(symbols), new))

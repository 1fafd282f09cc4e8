"""The questions of the commands that look into a game."""

import json
from os import PathLike, fspath
from typing import Any

from . import _native

Answer = dict[str, Any]


class Inspector:
    """One run of a game or scenario, kept warm.

    Each method takes its command's options as keywords, and gives the command's JSON. The option
    `--from` is `from_`. A search that finds nothing raises Skipped.
    """

    def __init__(self, target: str | PathLike[str]) -> None:
        self._native = _native.Inspector(target)

    def _ask(self, command: str, **options: object) -> Answer:
        text = json.dumps({key.rstrip("_"): own for key, own in options.items()}, default=fspath)
        answer: Answer = json.loads(self._native.ask(command, text))
        return answer

    def survey(self, **options: object) -> Answer:
        return self._ask("survey", **options)

    def find(self, **options: object) -> Answer:
        return self._ask("find", **options)

    def peek(self, expression: str | int, **options: object) -> Answer:
        return self._ask("peek", expression=expression, **options)

    def log(self, **options: object) -> list[Answer]:
        entries: list[Answer] = self._ask("log", **options)["entries"]
        return entries

    def xrefs(self, at: str | int, **options: object) -> Answer:
        return self._ask("xrefs", at=at, **options)

    def why(self, **options: object) -> Answer:
        return self._ask("why", **options)

    def disasm(self, at: str | int, **options: object) -> Answer:
        return self._ask("disasm", at=at, **options)

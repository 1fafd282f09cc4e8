"""Runs an old console game's own machine code beside its port."""

from . import math
from ._comparison import Comparison, compare
from ._inspector import Inspector
from ._native import Error, GuestFault, Skipped, Snapshot
from ._oracle import Access, Oracle
from ._pad import Pad
from ._port import Call, Picture, Port, Tick, serve
from ._tools import Carry, Check, Doubt, Lint, capture, carry, check, check_game, lint

__all__ = [
    "Access",
    "Call",
    "Carry",
    "Check",
    "Comparison",
    "Doubt",
    "Error",
    "GuestFault",
    "Inspector",
    "Lint",
    "Oracle",
    "Pad",
    "Picture",
    "Port",
    "Skipped",
    "Snapshot",
    "Tick",
    "capture",
    "carry",
    "check",
    "check_game",
    "compare",
    "lint",
    "math",
    "serve",
]

"""Runs an old console game's own machine code beside its port."""

from ._comparison import Comparison, Port, Tick, compare
from ._native import Error, GuestFault, Skipped, Snapshot
from ._oracle import Access, Oracle
from ._pad import Pad

__all__ = [
    "Access",
    "Comparison",
    "Error",
    "GuestFault",
    "Oracle",
    "Pad",
    "Port",
    "Skipped",
    "Snapshot",
    "Tick",
    "compare",
]

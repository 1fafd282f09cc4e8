"""Runs an old console game's own machine code beside its port."""

from ._comparison import Comparison, compare
from ._inspector import Inspector
from ._native import Error, GuestFault, Skipped, Snapshot
from ._oracle import Access, Oracle
from ._pad import Pad
from ._port import Picture, Port, Tick, serve

__all__ = [
    "Access",
    "Comparison",
    "Error",
    "GuestFault",
    "Inspector",
    "Oracle",
    "Pad",
    "Picture",
    "Port",
    "Skipped",
    "Snapshot",
    "Tick",
    "compare",
    "serve",
]

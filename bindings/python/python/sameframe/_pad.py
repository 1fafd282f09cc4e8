"""What a player holds."""

from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class Pad:
    """Buttons by their names in pad scripts, and the axes lx, ly, rx and ry from 0 to 255."""

    buttons: Collection[str] = ()
    sticks: tuple[int, ...] = (128, 128, 128, 128)

    def __contains__(self, button: str) -> bool:
        return button in self.buttons

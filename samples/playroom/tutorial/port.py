"""The playroom's standing jump, with the two mistakes that docs/tutorial.md finds and mends."""

import json
import sys

FLOOR = -480  # the body's middle when standing; y grows downward


class Player:
    def __init__(self) -> None:
        self.y = FLOOR
        self.vy = 0
        self.crouch = 0
        self.lift = 0
        self.airborne = False

    def tick(self, held: bool, pressed: bool) -> None:
        if self.airborne:
            self.fly(held)
        elif self.crouch:
            self.crouch -= 1
            if not self.crouch:
                self.airborne, self.vy, self.lift = True, -1000, 1024
        elif pressed:
            self.crouch = 4

    def fly(self, held: bool) -> None:
        """Holding Cross weakens gravity until the lift runs out. A tick lasts 10."""
        lift = self.lift if held and self.vy < 0 else 0
        self.lift = max(lift - 136, 0)
        light, heavy = (10, 0) if lift else (0, 10)
        self.move(9, light)
        self.move(14, heavy)
        if self.y >= FLOOR:
            self.y, self.vy, self.airborne = FLOOR, 0, False

    def move(self, gravity: int, time: int) -> None:
        distance = self.vy * time + gravity * time * time // 2
        self.y += int(distance / 64)
        self.vy += gravity * time


def main() -> None:
    player = Player()
    held = held_before = False
    for line in sys.stdin:
        request = json.loads(line)
        if request["op"] == "hello":
            print(json.dumps({"protocol": 1}), flush=True)
            continue
        # The game acts on the pad of the tick before.
        player.tick(held, held and not held_before)
        held, held_before = "cross" in request["pads"][0]["buttons"], held
        print(json.dumps({"fields": {"y": player.y, "vy": player.vy}}), flush=True)


if __name__ == "__main__":
    main()

"""A port: the game, rewritten. sameframe gives it the pads for each tick and compares its fields."""

import json
import sys
from copy import deepcopy
from dataclasses import asdict, dataclass


@dataclass
class Game:
    frames: int = 0

    def play_tick(self, buttons: list[str]) -> None:
        """Read the pad with `"right" in buttons`."""
        self.frames = (self.frames + 1) & 0xFFFF


def main() -> None:
    # Standard output carries the answers, so print() goes to standard error.
    answers, sys.stdout = sys.stdout, sys.stderr
    game = Game()
    slots: dict[int, Game] = {}
    for line in sys.stdin:
        request = json.loads(line)
        answer: dict[str, object] = {"error": "this port only plays ticks"}
        if request["op"] == "hello":
            answer = {"protocol": 1, "can": ["save", "ahead"]}
        elif request["op"] == "step":
            game.play_tick(request["pads"][0]["buttons"])
            answer = {"fields": asdict(game)}
        elif request["op"] == "save":
            slots[request["slot"]], answer = deepcopy(game), {}
        elif request["op"] == "restore":
            game, answer = deepcopy(slots[request["slot"]]), {}
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()

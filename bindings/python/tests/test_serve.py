"""A Python port on the pipe protocol. The base64 is from RFC 4648."""

import json
import subprocess
import sys

PORT = """
import dataclasses, enum, typing, sameframe

class Point(typing.NamedTuple):
    x: int
    y: float

class Kind(enum.IntEnum):
    BALL = 3

@dataclasses.dataclass
class Toy:
    kind: Kind
    at: Point
    cells: bytes = b"ab"

@dataclasses.dataclass
class Game:
    toys: list = dataclasses.field(default_factory=lambda: [None])
    ram: object = b"foob"
    screen: object = sameframe.Picture(2, 1, bytearray(b"foobar"))
    unasked: object = object()

    def step(self, tick):
        print("noise")
        self.toys.append(Toy(Kind.BALL, Point(tick.given["clock"]["low"][0], float("inf"))))
        return self

    def set(self, name, value):
        setattr(self, name, {"odd": object(), "loop": self}.get(value, value))

sameframe.serve(Game(), save=True)
"""

HELLO = {"op": "hello", "fields": ["toys", "ram", "screen"], "given": ["clock"]}


def step(clock):
    return {"op": "step", "tick": 1, "pads": [], "given": {"clock": {"low": [clock]}}}


def answers(*requests):
    lines = "".join(json.dumps(request) + "\n" for request in (HELLO, *requests))
    done = subprocess.run(
        [sys.executable, "-c", PORT], input=lines, capture_output=True, text=True, check=True
    )
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_every_kind_of_field_has_its_form():
    hello, answer = answers(step(7))
    assert {"save", "set"} <= set(hello["can"])
    assert answer["fields"] == {
        "toys": [None, {"kind": 3, "at": {"x": 7, "y": "inf"}, "cells": [97, 98]}],
        "ram": {"bytes": "Zm9vYg=="},
        "screen": {"picture": {"width": 2, "height": 1, "rgb": "Zm9vYmFy"}},
    }


def test_a_slot_can_be_restored_twice_and_a_field_set():
    save, restore = {"op": "save", "slot": 3}, {"op": "restore", "slot": 3}
    change = {"op": "set", "fields": {"ram": {"bytes": "Zm8="}}}
    fields = answers(step(1), save, restore, step(2), restore, change, step(3))[-1]["fields"]
    assert [toy["at"]["x"] for toy in fields["toys"][1:]] == [1, 3]
    assert fields["ram"] == {"bytes": "Zm8="}


def test_what_has_no_form_is_named():
    for value, words in [("odd", "a `object` is not"), ("loop", "it is nested too deeply")]:
        error = answers({"op": "set", "fields": {"ram": value}}, step(1))[-1]["error"]
        assert "the field `ram` on tick 1: " + words in error

"""Prints the sample's look-up tables and level as C. Usage: generate.py LEVEL.toml

It reads the level file for itself, sharing nothing with the native port, and knows only the keys
that the house uses.
"""

import math
import sys
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

Table = dict[str, Any]
Point = tuple[int, int]

CELL = 1024
# Corners of each part of a cell, clockwise from above.
OUTLINES = {
    "whole": [(0, 1), (1, 1), (1, 0), (0, 0)],
    "north_west": [(0, 1), (1, 1), (0, 0)],
    "south_east": [(1, 1), (1, 0), (0, 0)],
    "south_west": [(0, 1), (1, 0), (0, 0)],
    "north_east": [(0, 1), (1, 1), (1, 0)],
}
DIAGONALS = {"whole": 0, "north_west": -1, "south_east": -1, "south_west": 1, "north_east": 1}
FLAGS = ["ghost", "climbable", "pickable", "character"]
FLAGS += ["silent", "either_way", "once", "looping", "ridden_only"]
FENCE_TOP = -1280


def braces(items: Iterable[object]) -> str:
    return "{" + ", ".join(map(str, items)) + "}"


def value(item: int | list[int]) -> str:
    return "{" + braces(item) + "}" if isinstance(item, list) else str(item)


def colour(rgb: list[int], light: float = 1) -> int:
    return sum(int(channel * light) << 8 * i for i, channel in enumerate(rgb))


def print_tables() -> None:
    step = math.tau / 4096
    tables = {
        "sine_table": [round(4096 * math.sin(i * step)) for i in range(1025)],
        "arcsine_table": [round(math.asin(i / 4096) / step) for i in range(4097)],
        "arctangent_table": [round(math.atan(i / 1024) / step) for i in range(1025)],
        "inverse_roots": [math.isqrt((1 << 30) // (64 + i)) for i in range(192)],
    }
    for name, entries in tables.items():
        print(f"const short {name}[] = {braces(entries)};")


def behaviour_of(template: Table) -> tuple[str, Table]:
    kind: tuple[str, Table] = next(iter(template.get("behaviour", {"": {}}).items()))
    return kind


def print_template(name: str, template: Table) -> None:
    kind, behaviour = behaviour_of(template)
    boxes = template["boxes"]
    low = [min(box["low"][i] for box in boxes) for i in range(3)]
    high = [max(box["high"][i] for box in boxes) for i in range(3)]
    size = max(math.isqrt(sum(c * c for c in corner)) for corner in (low, high))
    flags = [flag.upper() for flag in FLAGS if template.get(flag) or behaviour.get(flag)]
    use = f"{kind}_use" if kind in ("hinged", "sliding") else "NULL"
    use = "watch_film" if "cinematic" in template else "pick_up" if "PICKABLE" in flags else use
    shapes = (
        braces([value(b["low"]), value(b["high"]), colour(b.get("colour", template["colour"]))])
        for b in boxes
    )
    print(f"static const Box {name}_boxes[] = {braces(shapes)};")
    fields = [
        f".flags = {' | '.join(flags) or 0}",
        f".damage = {template.get('damage', 0)}",
        f".cinematic = {template.get('cinematic', 0)}",
        f".size = {8192 if 'CHARACTER' in flags else size}",
        f".box_count = {len(boxes)}, .boxes = {name}_boxes",
        f".bounds = {braces([value(low), value(high), 0])}",
        f".use = {use}",
        *(f".{kind}.{key} = {value(item)}" for key, item in behaviour.items() if key not in FLAGS),
    ]
    print(f"static const Template {name}_template = {braces(fields)};")


def print_objects(level: Table) -> None:
    """Each object is a variable named after its template, so that it has a symbol."""
    names = [placement["template"] for placement in level["objects"]]
    for number, (name, placement) in enumerate(zip(names, level["objects"], strict=True)):
        print_template(name, level["templates"][name])
        kind, _ = behaviour_of(level["templates"][name])
        [(form, numbers)] = placement.get("rotation", {"angles": [0, 0, 0]}).items()
        fields = [
            f".pose.position = {value(placement['at'])}",
            f".think = {kind + '_think' if kind else 'NULL'}",
            f".template = &{name}_template",
            f".placed = {{BY_{form.upper()}, {braces(numbers)}}}",
            f".flags = {'ATTACHED' if placement.get('attached') else 0}, .number = {number}",
        ]
        if path := placement.get("path"):
            print(f"static const Vec {name}_path[] = {braces(map(value, path))};")
            fields.append(f".walker = {{0, {len(path)}, {name}_path}}")
        print(f"Object {name} = {braces(fields)};")
    characters = [name for name in names if level["templates"][name].get("character")]
    for variable, members in (("objects", names), ("characters", characters)):
        print(f"Object *const {variable}[] = {braces([*(f'&{m}' for m in members), 'NULL'])};")
    boxes = sum(len(level["templates"][name]["boxes"]) for name in names)
    print(f"Object *nearby[{len(names)}];\nSolid solids[{boxes}];")


def floor_at(span: Table, corner: Point) -> int:
    return int(span["floor"] + span["slope"][0] * corner[0] + span["slope"][1] * corner[1])


def edges(span: Table) -> list[tuple[Point, Point]]:
    outline = OUTLINES[span["part"]]
    return list(zip(outline, outline[1:] + outline[:1], strict=True))


def wall_heights(span: Table, bottom: int, beyond: list[Table], top: int) -> Iterator[Point]:
    """The stretches of an edge that no span beyond it opens, as their top and bottom."""
    for other in sorted(beyond, key=lambda other: -other["floor"]):
        sill = max(floor_at(other, corner) for corner in OUTLINES["whole"])
        if max(sill, top) < bottom:
            yield max(sill, top), bottom
        bottom = min(bottom, other["ceiling"])
    if max(top, span["ceiling"]) < bottom:
        yield max(top, span["ceiling"]), bottom


def faces(cells: dict[Point, list[Table]], rooms: dict[str, Table]) -> Iterator[str]:
    def face(cell: Point, corners: list[tuple[Point, int]], shade: int, is_floor: int) -> str:
        points = ([(cell[0] + x) * CELL, y, (cell[1] + z) * CELL] for (x, z), y in corners)
        return braces([braces(map(braces, points)), shade, is_floor])

    for (column, row), spans in cells.items():
        for span in spans:
            outline = OUTLINES[span["part"]]
            strip = [outline[0], outline[1], outline[-1], outline[2]]
            shade = colour(span["colour"], 0.92 if (column + row) % 2 else 1)
            yield face((column, row), [(c, floor_at(span, c)) for c in strip], shade, 1)

            room = rooms[span["room"]]
            top = FENCE_TOP if room.get("outdoors") else span["ceiling"]
            for a, b in edges(span):
                east, north = a[1] - b[1], b[0] - a[0]
                beyond = [] if east and north else cells.get((column + east, row + north), [])
                shade = colour(room["colour"], 0.78 + 0.1 * east + 0.06 * north)
                bottom = max(floor_at(span, a), floor_at(span, b))
                for high, low in wall_heights(span, bottom, beyond, top):
                    yield face((column, row), [(a, high), (b, high), (a, low), (b, low)], shade, 0)


def print_level(level: Table) -> None:
    rooms = {room["name"]: room for room in level["rooms"]}
    numbers = {name: number for number, name in enumerate(rooms)}
    defaults = {"floor": 0, "ceiling": -16384, "slope": [0, 0], "part": "whole", "slippery": False}
    tiles = {key: [defaults | span for span in spans] for key, spans in level["tiles"].items()}
    print("const Tile solid_tile;")
    for key, spans in tiles.items():
        halves = {"whole": "WEST_HALF | EAST_HALF", "west": "WEST_HALF", "east": "EAST_HALF"}
        entries = (
            [s["floor"], s["ceiling"], *s["slope"], halves[s["part"].split("_")[-1]]]
            + [int(s["slippery"]), numbers[s["room"]]]
            for s in spans
        )
        print(f"static const Span spans_{ord(key)}[] = {braces(map(braces, entries))};")
        fields = [DIAGONALS[spans[0]["part"]], len(spans), f"spans_{ord(key)}"]
        print(f"static const Tile tile_{ord(key)} = {braces(fields)};")

    rows = level["map"][::-1]
    pointers = (f"&tile_{ord(key)}" if key in tiles else "&solid_tile" for key in "".join(rows))
    print(f"static const Tile *const cells[] = {braces(pointers)};")
    neighbours = {name: [numbers[name]] for name in rooms}
    for name, room in rooms.items():
        for other in room.get("portals", []):
            neighbours[name].append(numbers[other])
            neighbours[other].append(numbers[name])
    lists = (f"(const signed char[]){braces([*near, -1])}" for near in neighbours.values())
    print(f"static const signed char *const neighbourhoods[] = {braces(lists)};")
    cells = {(x, z): tiles.get(key, []) for z, row in enumerate(rows) for x, key in enumerate(row)}
    scenery = list(faces(cells, rooms))
    print(f"static const Face scenery[] = {braces(scenery)};")
    start, goal = level["start"], level["goal"]
    fields = [len(rows[0]), len(rows), "cells, neighbourhoods", value(start["at"])]
    fields += [value(goal["at"]), start.get("heading", 0), goal["radius"], len(scenery), "scenery"]
    print(f"const Level level = {braces(fields)};")


def main() -> None:
    level = tomllib.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    print('#include "game.h"')
    print_tables()
    print_objects(level)
    print_level(level)


if __name__ == "__main__":
    main()

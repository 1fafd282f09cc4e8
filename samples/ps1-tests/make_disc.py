"""Writes an ISO 9660 image (ECMA-119) with the given files in its root: make_disc.py OUT FILE..."""

import struct
import sys
from pathlib import Path

SECTOR = 2048
PATH_TABLE, ROOT, FIRST_FILE = 18, 19, 20


def both_orders(code: str, value: int) -> bytes:
    return struct.pack("<" + code, value) + struct.pack(">" + code, value)


def padded(data: bytes, multiple: int = SECTOR) -> bytes:
    return data + bytes(-len(data) % multiple)


def record(name: bytes, sector: int, size: int, flags: int = 0) -> bytes:
    place = both_orders("I", sector) + both_orders("I", size)
    body = place + bytes(7) + bytes([flags, 0, 0]) + both_orders("H", 1)
    body = padded(body + bytes([len(name)]) + name, 2)
    return bytes([len(body) + 2, 0]) + body


def image(files: list[Path]) -> bytes:
    this_folder = record(b"\0", ROOT, SECTOR, flags=2)
    root = this_folder + record(b"\1", ROOT, SECTOR, flags=2)
    contents = b""
    for file in files:
        data = file.read_bytes()
        sector = FIRST_FILE + len(contents) // SECTOR
        root += record(file.name.encode() + b";1", sector, len(data))
        contents += padded(data)

    path_table = struct.pack("<BBIH", 1, 0, ROOT, 1) + bytes(2)
    volume = b"\1CD001\1\0" + b"PLAYSTATION".ljust(32) + b"OVERLAYS".ljust(32)
    volume += bytes(8) + both_orders("I", FIRST_FILE + len(contents) // SECTOR)
    volume += bytes(32) + both_orders("H", 1) * 2 + both_orders("H", SECTOR)
    volume += both_orders("I", len(path_table))
    volume += struct.pack("<4I", PATH_TABLE, 0, 0, 0)
    sectors = [volume + this_folder, b"\xffCD001\1", path_table, root]
    return bytes(16 * SECTOR) + b"".join(map(padded, sectors)) + contents


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(image([Path(name) for name in sys.argv[2:]]))

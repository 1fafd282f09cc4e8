"""A whole function harness, on the PS2 sample. Expected values follow from samples/shop/shop.c."""

from dataclasses import dataclass, field
from pathlib import Path

import pytest
import sameframe
from sameframe import Call, Doubt, GuestFault, Oracle, Tick

FOLDER = Path(__file__).parents[3] / "samples/shop"
SHOP, FIRST, SECOND = FOLDER / "shop.toml", FOLDER / "shop1.elf", FOLDER / "shop2.elf"
STOCK = [("Herb", 10), ("Rope", 45), ("Lamp", 120), ("Key", 300)]

each_version = pytest.mark.parametrize("version", ["first", "second"])


@dataclass
class Shop:
    """The port. It has no `discount` yet, and borrows the original's."""

    gold: int = 1000
    bag: list[int] = field(default_factory=lambda: [0] * 4)
    cursor: int = 0
    alpha: float = 0

    def easeIn(self, _: Call | Tick, alpha: float) -> float:
        return alpha + (1 - alpha) / 2

    def itemName(self, _: Call | Tick, item: int) -> str:
        return STOCK[item & 3][0]

    def formatCount(self, _: Call, name: str, count: int) -> dict[str, object]:
        line = f"{name} x{min(count, 9)}"
        return {"line": line, "ret": len(line.encode())}

    def checksum(self, _: Call | Tick, data: bytes, length: int) -> int:
        return sum(byte * 3**power for power, byte in enumerate(reversed(data[:length]))) % 256

    def price(self, call: Call | Tick, item: int, owned: int) -> int:
        return STOCK[item][1] * (100 - int(call.borrow("discount", owned))) // 100

    def buy(self, call: Call | Tick, item: int) -> int:
        cost = self.price(call, item, self.bag[item])
        if cost > self.gold or self.bag[item] == 9:
            return -1
        self.bag[item] += 1
        self.gold -= cost
        return self.gold

    def sell(self, _: Call, item: int) -> int:
        if not self.bag[item]:
            return -1
        self.bag[item] -= 1
        self.gold += STOCK[item][1] // 2
        return self.gold

    def step(self, tick: Tick) -> dict[str, object]:
        self.alpha = self.easeIn(tick, self.alpha)
        if tick.number % 4 == 0:
            self.cursor = (self.cursor + 1) % 4
        else:
            self.buy(tick, self.cursor)
        tick.event("list", f"{self.itemName(tick, self.cursor)} x{self.bag[self.cursor]}", self.alpha)
        if tick.version == "second":
            tick.event("list", self.itemName(tick, self.cursor + 1), self.alpha / 4)
        packet = bytes([tick.number, self.cursor])
        tick.event("sendPacket", packet + bytes([self.checksum(tick, packet, 2)]))
        menu = {"frame": tick.number, "cursor": self.cursor, "items": 4, "alpha": self.alpha}
        return {"menu": menu, "gold": self.gold}


@each_version
def test_a_thread_is_ticked_and_its_struct_is_read_by_carried_offsets(version: str) -> None:
    oracle = Oracle(SHOP, version=version)
    oracle.tick(4)
    assert (oracle.field("menu.cursor"), oracle.field("menu.alpha")) == (1, 0.9375)
    assert oracle.events[0] == ("list", ["Rope x0", 0.9375])
    assert oracle.events[-1] == ("sendPacket", [bytes([4, 1, 13])])


@each_version
def test_the_port_plays_as_the_original_and_the_report_says_what_it_borrowed(version: str) -> None:
    comparison = sameframe.compare(SHOP, Shop(), version=version)
    comparison.assert_same()
    assert comparison.json["borrowed"] == [{"fn": "discount", "calls": 9}]


def test_calls_take_and_give_strings_bytes_and_floats() -> None:
    oracle = Oracle(SHOP, version="first")
    assert oracle.call("formatCount", "Lamp", 3) == {"line": "Lamp x3", "ret": 7}
    assert oracle.call("checksum", b"\x01\x02", 2) == 5
    assert oracle.call("easeIn", 0.5) == 0.75
    assert Oracle(FIRST).call("itemName", 3, returns="string") == "Key"


def test_stubs_allocate_write_and_compute_and_hold_inside_hooks() -> None:
    oracle, seen = Oracle(FIRST), []
    oracle.stub("allocate", lambda o: o.allocate(o.argument(0)))
    oracle.stub("readPad", lambda o: o.write(o.argument(0), 2) or 1)
    oracle.stub("discount", lambda o: 50 + o.argument(0))
    oracle.stub("easeIn", lambda o: o.float_argument(0) + 0.25)
    oracle.stub("drawText", lambda o: seen.append((o.read_string(o.argument(0)), o.float_argument(0))))
    oracle.stub("sendPacket")
    oracle.before("breath", lambda o: seen.append((o.read("[menu]"), o.call("price", 3, 10))) or o.stop())
    oracle.run(1)
    assert seen == [("Shop", 1), ("Herb x1", 0.25), (1, 120)]
    assert oracle.read("gold") == 995


@each_version
def test_every_function_and_sequence_agrees_on_generated_cases(version: str) -> None:
    sameframe.check(SHOP, Shop(), generate=50, version=version).assert_same()


def test_a_mistake_in_shared_state_shrinks_to_the_shortest_sequence() -> None:
    class Forgetful(Shop):
        def sell(self, call: Call, item: int) -> int:
            gold = super().sell(call, item)
            self.bag[item] += gold >= 0
            return gold

    check = sameframe.check(SHOP, Forgetful(), generate=20, version="first")
    assert check.failed == ["trade"]
    assert [call["fn"] for call in check.json["functions"][-1]["first"]["case"]["calls"]] == [
        "buy",
        "sell",
        "sell",
    ]


def test_a_ports_exception_reaches_the_test() -> None:
    with pytest.raises(IndexError):
        sameframe.check(SHOP, Shop(bag=[]), functions=["sell"], generate=1, version="first")


def test_calls_with_no_signature_are_checked_by_their_reads_and_writes(tmp_path: Path) -> None:
    gold, bag, stock = (Oracle(FIRST).address(name) for name in ("gold", "bag", "stock"))

    class Decompiled:
        def __init__(self, step: int) -> None:
            self.more = step

        def buy(self, call: Call) -> None:
            item = call.registers["a0"]
            owned, cost = (
                call.memory[bag + item],
                int.from_bytes(call.read(stock + 8 * item + 4, 4), "little"),
            )
            left = int.from_bytes(call.read(gold, 4), "little") - (cost * 3 // 4 if owned >= 2 else cost)
            call.write(gold, left.to_bytes(4, "little"))
            call.write(bag + item, bytes([owned + self.more]))

    calls, bare = tmp_path / "calls.jsonl", tmp_path / "bare.toml"
    bare.write_text(SHOP.read_text().split("[functions")[0].replace('"shop', f'"{FOLDER}/shop'))
    assert sameframe.capture(bare, ["buy"], calls, version="first") == 9
    sameframe.check(bare, Decompiled(1), files=[calls], version="first").assert_same()
    assert f"memory[{bag:#x}]" in str(sameframe.check(bare, Decompiled(2), files=[calls], version="first"))


def test_a_port_with_no_signature_gets_what_a_stub_wrote(tmp_path: Path) -> None:
    gold = Oracle(FIRST).address("gold")

    class Decompiled:
        def buy(self, call: Call) -> int:
            cost = call.stub("price")
            left = int.from_bytes(call.read(gold, 4), "little") - cost
            call.write(gold, left.to_bytes(4, "little"))
            call.write(bag, bytes([call.memory[bag] + 1]))
            return left

    bag, calls, scenario = Oracle(FIRST).address("bag"), tmp_path / "calls.jsonl", tmp_path / "gift.toml"
    scenario.write_text(f"""game = '{FIRST}'
        ticks = 3
        tick = {{ call = "buy", args = [0] }}
        [stubs]
        price = {{ returns = 5, write = {{ at = "gold", type = "i32", value = "100 * tick" }} }}""")
    sameframe.capture(scenario, ["buy"], calls)
    assert sameframe.check(scenario, Decompiled(), files=[calls]).verdict == "same"


def test_another_build_is_checked_function_by_function() -> None:
    assert sameframe.check_game(SHOP, FOLDER / "rebuilt.elf", version="first").failed == ["discount"]


def test_nonsense_is_not_silent() -> None:
    oracle = Oracle(FIRST)
    with pytest.warns(Doubt, match="start-up has not run"):
        oracle.call("allocate", 12)
    with pytest.warns(Doubt, match="leaves the float 0.75"):
        oracle.call("easeIn", 0.5)
    with pytest.raises(GuestFault, match="the stack overflowed"):
        oracle.call("descend", -1)


def test_an_integer_is_never_silently_taken_for_a_float() -> None:
    declared = Oracle(SHOP, version="first")
    assert declared.call("easeIn", 1, returns="f32") == 1
    declared.stub("easeIn", 3)
    assert declared.call("easeIn", 0.5) == 3
    with pytest.warns(Doubt, match="reads a float argument"):
        Oracle(FIRST).call("easeIn", 1, returns="f32")


@pytest.mark.filterwarnings("error")
def test_a_stub_takes_the_place_of_start_up_and_runs_only_once() -> None:
    oracle, sizes = Oracle(FIRST), []
    oracle.stub("allocate", lambda o: sizes.append(o.argument(0)) or 0x300000)
    assert (oracle.call("allocate", 12), sizes) == (0x300000, [12])


def test_a_budget_ends_a_call_and_can_be_raised() -> None:
    oracle = Oracle(FIRST, budget=1000)
    with pytest.raises(GuestFault, match="within 1000 cycles"):
        oracle.call("descend", 1000)
    assert oracle.call("descend", 1000, budget=100_000) == 500_500


def test_carry_finds_names_offsets_and_ranges_in_a_stripped_version() -> None:
    carried = sameframe.carry(FIRST, SECOND)
    assert carried.offsets("[menu]") == {0: 0, 4: 8, 6: 10, 8: 20, 12: 24}
    assert carried.size("[menu]", old_size=16) is None  # there is no array of menus
    assert Oracle(SECOND).call(carried.address("price"), 1, 2) == 33
    old, new = Oracle(FIRST).address("listEnd - listBegin"), carried.range("listBegin", "listEnd")
    assert new and new[1] - new[0] > old


def test_lint_reads_the_code_and_the_run() -> None:
    assert sameframe.lint(SHOP, version="first").open_findings == 0
    assert sameframe.lint(FOLDER.parent / "tube/tube.bin").open_findings > 0


def test_math_has_the_consoles_rounding() -> None:
    oracle, alpha = Oracle(SHOP, version="first"), sameframe.math.Float(0.1)
    assert oracle.call("easeIn", 0.1) == float(alpha + (1 - alpha) * 0.5)

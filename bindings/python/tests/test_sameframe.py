"""The package, on our sample games. Expected values follow from their sources in samples/."""

import gc
import signal
import weakref
from pathlib import Path

import pytest
import sameframe
from sameframe import Oracle, Pad

ROOT = Path(__file__).parents[3]
RUNNER = ROOT / "bindings/c/runner.toml"
PLAYROOM = ROOT / "samples/playroom/playroom.toml"


@pytest.fixture
def tube():
    """The cartridge, with its level started."""
    oracle = Oracle(RUNNER)
    oracle.tick(1, Pad())
    return oracle


@pytest.mark.parametrize("angle, folded", [(100, 100), (3000, -1096), (-3000, 1096)])
def test_a_c_function_is_called_by_name(angle, folded):
    assert Oracle(PLAYROOM).call("folded", angle) == folded


def test_a_stub_replaces_a_callee_and_sees_its_arguments():
    oracle = Oracle(PLAYROOM)
    handle = oracle.stub("sine", lambda o: o.argument(0) * 2)
    assert oracle.call("sine", -21) == -42
    oracle.remove(handle)
    assert oracle.call("sine", 1024) == 4096


def test_a_call_takes_registers_and_is_undone_unless_kept(tube):
    player = tube.address("Player_1")
    assert tube.call("Player_Steer", d0=-100, a1=player, returns="i16") == -100 + 0x20
    before = tube.state_hash()
    tube.call("Player_Start", a1=player, d2=77)
    assert tube.state_hash() == before
    tube.call("Player_Start", a1=player, d2=77, keep=True)
    assert tube.read("Player_1", "i16") == 77


def test_hooks_read_write_and_call_by_symbol(tube):
    seen = []
    tube.before("Read_Pad", lambda o: seen.append(o.read("Level_Frame", "u16")))
    tube.on_return("Camera_Follow", lambda o: o.write("Player_1 + 0x0E", -5, "i16"))
    tube.before("Camera_Follow", lambda o: o.call("Player_Start", a1=o.address("Player_1")))
    assert tube.tick(2)
    assert (seen, tube.field("speed")) == ([2, 2, 3, 3], -5)


def test_a_watch_and_why_agree_on_the_writer(tube):
    accesses = []
    tube.on_write("Level_Frame", 2, lambda _, access: accesses.append(access))
    tube.tick(2)
    assert [(a.old, a.new, a.source) for a in accesses] == [
        (1, 2, "CPU"),
        (2, 3, "CPU"),
    ]
    assert int(tube.why("level_frame")["writer"]["pc"], 16) == accesses[-1].pc


def test_a_snapshot_takes_back_what_the_pad_did(tube):
    start = tube.snapshot()
    tube.tick(3, Pad(["left"]))
    assert tube.read("Player_1 + 0x0E", "i16") == -3 * 0x30
    tube.restore(start)
    assert tube.read("Player_1 + 0x0E", "i16") == 0


def test_a_hook_can_stop_the_run(tube):
    tube.before("Camera_Follow", Oracle.stop)
    assert not tube.run(100)
    assert tube.pc == tube.address("Camera_Follow")


def test_an_exception_in_a_hook_reaches_the_caller_and_the_oracle_lives_on(tube):
    handle = tube.before("Read_Pad", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        tube.tick()
    tube.remove(handle)
    assert tube.tick()


def test_running_from_inside_a_hook_is_refused(tube):
    tube.before("Read_Pad", Oracle.tick)
    with pytest.raises(sameframe.Error, match="inside a hook"):
        tube.tick()


def test_ctrl_c_interrupts_a_long_run(tube):
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    with pytest.raises(KeyboardInterrupt):
        tube.run(10**9)
    signal.signal(signal.SIGALRM, previous)


def test_a_hook_that_holds_its_oracle_does_not_keep_it_alive():
    oracle = Oracle(RUNNER)
    oracle.before("Read_Pad", lambda _, kept=oracle: kept.pc)
    reference = weakref.ref(oracle)
    del oracle
    gc.collect()
    assert reference() is None


def test_errors_have_their_own_classes(tube, tmp_path):
    with pytest.raises(sameframe.Error, match="Player_1"):
        tube.read("Playr_1")
    with pytest.raises(sameframe.GuestFault):
        Oracle(PLAYROOM).call(0x40000000)
    (tmp_path / "absent.toml").write_text('game = "absent.bin"')
    with pytest.raises(sameframe.Skipped):
        Oracle(tmp_path / "absent.toml")


class Runner:
    def __init__(self, friction=0x20):
        self.x, self.speed, self.friction = 0, 0, friction

    def step(self, tick):
        pad = tick.pads[0]
        if tick.number == 1 or "start" in pad:
            tick.event("restart")
            self.x, self.speed = 72 << 16, 0
        push = 0x30 * (("right" in pad) - ("left" in pad))
        self.speed += push or -max(-self.friction, min(self.speed, self.friction))
        self.speed = max(-0x800, min(self.speed, 0x800))
        self.x += self.speed << 8
        if self.x < 16 << 16:
            self.x, self.speed = 16 << 16 | self.x & 0xFFFF, 0
        return {"level_frame": tick.number, "x": self.x >> 16, "speed": self.speed}


def test_a_faithful_port_is_the_same():
    comparison = sameframe.compare(RUNNER, Runner())
    comparison.assert_same()
    assert (comparison.json["ticks_compared"], comparison.first) == (156, None)


def test_wrong_friction_is_found_on_the_first_tick_of_coasting(tmp_path):
    comparison = sameframe.compare(RUNNER, Runner(0x21))
    since = {row["field"]: row["first_tick"] for row in comparison.json["differing"]}
    assert (comparison.first["tick"], since["speed"]) == (21, 21)
    with pytest.raises(AssertionError, match="speed"):
        comparison.assert_same()
    comparison.write_report(tmp_path / "report.html")
    assert "speed" in (tmp_path / "report.html").read_text()


def test_an_exception_in_a_port_reaches_the_caller():
    with pytest.raises(TypeError):
        sameframe.compare(RUNNER, Runner(friction=None))

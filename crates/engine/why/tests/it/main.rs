//! Reports on a small program, as users read them. Each address, value and dependency in them was
//! checked against its listing.

mod branches;
#[path = "../../../oracle/tests/it/cartridge.rs"]
mod cartridge;

use sameframe_machine::{Address, Machine, Moment};
use sameframe_oracle::{Limit, Oracle, Tooling};
use sameframe_why::{Explanation, Inquiry, Names, Origin};

const TOTAL: Address = 0xFF_0000;
const SPEED: Address = 0xFF_0002;
const PAUSED: Address = 0xFF_0004;
const LOOP: Address = 0x200;
const LOOP_END: Address = 0x202;

#[rustfmt::skip]
fn program() -> Oracle {
    cartridge::boot(&[
        0x6102,                 // 200  bsr.s 204
        0x60FC,                 // 202  bra.s 200
        0x4A79, 0x00FF, 0x0004, // 204  tst.w PAUSED
        0x6610,                 // 20A  bne.s 21C
        0x7005,                 // 20C  moveq #5,d0
        0x3239, 0x00FF, 0x0002, // 20E  move.w SPEED,d1
        0xD240,                 // 214  add.w d0,d1
        0x33C1, 0x00FF, 0x0000, // 216  move.w d1,TOTAL
        0x4E75,                 // 21C  rts
    ])
}

/// The moments at which ticks ended.
#[derive(Default)]
struct Ticks(Vec<Moment>);

impl Ticks {
    /// A tick is one pass of the loop.
    fn play(&mut self, oracle: &mut Oracle) {
        oracle.run_to(LOOP_END, Limit::VSyncs(1)).unwrap();
        oracle.run_to(LOOP, Limit::VSyncs(1)).unwrap();
        self.0.push(oracle.cycles());
    }
}

impl Names for Ticks {
    fn name(&self, _: &dyn Machine, at: Address) -> Option<String> {
        let symbols = [(TOTAL, "Total"), (SPEED, "Speed"), (PAUSED, "Paused"), (LOOP, "Loop")];
        symbols.iter().find(|&&(address, _)| address == at).map(|&(_, name)| name.into())
    }

    fn tick_at(&self, moment: Moment) -> u64 {
        self.0.partition_point(|&end| end < moment) as u64 + 1
    }
}

fn after_one_tick(at: Address) -> Explanation {
    let mut oracle = program();
    let mut ticks = Ticks::default();
    ticks.play(&mut oracle);
    Inquiry::new(oracle.past(), &ticks).memory(at, 2)
}

#[track_caller]
fn assert_text(lines: &[String], expected: &str) {
    let text = lines.join("\n");
    assert!(text == expected.trim_start_matches('\n'), "the report is:\n{text}");
}

#[test]
fn a_sum_is_traced_to_its_constant_and_its_variable() {
    let explanation = after_one_tick(TOTAL);
    assert_text(
        &explanation.lines(30),
        "
Written on tick 1 by 0x216: move.w d1,(Total).l
  called from Loop
  └ d1.w = 5         add.w d0,d1             0x214
    ├ d1.w = 0       move.w (Speed).l,d1     0x20e
    │ └ [Speed] = 0  as the game was loaded
    └ d0.w = 5       moveq #5,d0             0x20c
Decided by:
  0x20a: bne not taken, on [Paused] = 0",
    );
    let load = explanation.inputs[0].inputs.iter().find(|value| value.name == "d1.w").unwrap();
    assert_eq!(load.inputs[0].origin, Origin::Initial);
}

#[test]
fn a_short_report_keeps_the_nearest_values() {
    assert_text(
        &after_one_tick(TOTAL).lines(1),
        "
Written on tick 1 by 0x216: move.w d1,(Total).l
  called from Loop
  └ d1.w = 5  add.w d0,d1  0x214",
    );
}

#[test]
fn a_short_report_shows_both_operands_of_a_sum_or_neither() {
    let lines = after_one_tick(TOTAL).lines(2);
    assert_text(
        &lines[2..],
        "
  └ d1.w = 5    add.w d0,d1          0x214
    ├ d1.w = 0  move.w (Speed).l,d1  0x20e
    └ d0.w = 5  moveq #5,d0          0x20c",
    );
}

#[test]
fn each_register_of_an_address_is_traced_once() {
    // lea TOTAL,a0; add.w d0,(a0,d1.w); bra.s *
    let mut oracle = cartridge::boot(&[0x41F9, 0x00FF, 0x0000, 0xD170, 0x1000, 0x60FE]);
    oracle.run_to(0x206, Limit::VSyncs(1)).unwrap();
    let pointers = Inquiry::new(oracle.past(), &Ticks::default()).pointers(oracle.cycles()).inputs;
    let registers: Vec<_> = pointers.iter().map(|pointer| pointer.register).collect();
    assert_eq!(registers, [Some("a0"), Some("d1")]);
}

/// The registers' values are from Sega's description of a transfer to VRAM.
#[test]
#[rustfmt::skip]
fn video_memory_is_traced_through_dma_to_the_variable_that_was_sent() {
    let to_vdp = [0x8114, 0x8F02, 0x9302, 0x9400, 0x9500, 0x9680, 0x977F, 0x4000, 0x0080];
    let mut code = vec![0x33FC, 0x0123, 0x00FF, 0x0002];            // move.w #$123,SPEED
    code.extend(to_vdp.iter().flat_map(|&word| [0x33FC, word, 0x00C0, 0x0004]));
    code.extend([0x4E71, 0x60FE]);                                  // 250  nop; bra.s *
    let mut oracle = cartridge::boot(&code);
    oracle.run_to(0x252, Limit::VSyncs(1)).unwrap();
    let regions = oracle.machine().regions();
    let vram = regions.iter().find(|region| region.name == "VDP memory").unwrap().start;
    assert_text(
        &Inquiry::new(oracle.past(), &Ticks::default()).memory(vram + 2, 2).lines(30),
        "
Written on tick 1 by 0x248: VDP DMA
  └ [Speed] = 0x123 (291)  move.w #$123,(Speed).l  0x200 Loop",
    );
}

#[test]
fn memory_that_was_never_written_is_said_to_be() {
    let expected = "Nothing in the original has written it since the game was loaded.";
    assert_text(&after_one_tick(SPEED).lines(30), expected);
}

#[test]
fn why_not_names_the_branch_and_the_poke_that_turned_it() {
    let mut oracle = program();
    let mut ticks = Ticks::default();
    let start = oracle.cycles();
    ticks.play(&mut oracle);
    oracle.write(PAUSED, 1_u16).unwrap();
    ticks.play(&mut oracle);
    let mut past = oracle.past();
    let write = past.last_write(TOTAL, 2, past.span()).unwrap();
    let why_not =
        Inquiry::new(past, &ticks).why_not(&write, start..ticks.0[0], ticks.0[0]..ticks.0[1]);
    assert_text(
        &why_not.unwrap().lines(30),
        "
Why not: on tick 1 it was written by 0x216: move.w d1,(Total).l
This time the path turned off at 0x20a: bne.s $21C
  to 0x21c; on tick 1 it went to 0x20c, with Z = 1
  called from Loop
  └ Z = 0           tst.w (Paused).l              0x204
    └ [Paused] = 1  a poke from outside the game  0x200 Loop",
    );
}

#[test]
fn a_write_that_was_forgotten_is_not_said_never_to_have_happened() {
    let mut oracle = program();
    let mut ticks = Ticks::default();
    oracle.write(SPEED, 3_u16).unwrap();
    ticks.play(&mut oracle);
    let mut past = oracle.past();
    let first_write = past.last_write(TOTAL, 2, past.span()).unwrap();
    for _ in 0..1_600_000 {
        oracle.set_register_by_id(7, 0).unwrap();
    }
    ticks.play(&mut oracle);

    let mut inquiry = Inquiry::new(oracle.past(), &ticks);
    let expected = "The history does not reach far enough back to say what wrote it. Pokes and hooks \
                    changed so much that it begins only on tick 2; ask about an earlier tick.";
    assert_text(&inquiry.memory(SPEED, 2).lines(30), expected);
    assert_text(&inquiry.write(&first_write, TOTAL, 2).lines(30), expected);
    let trace = inquiry.memory(TOTAL, 2).lines(30);
    let speed = trace.iter().find(|line| line.contains("[Speed] = 3")).unwrap();
    assert!(speed.ends_with("older than the history"), "{speed}");
}

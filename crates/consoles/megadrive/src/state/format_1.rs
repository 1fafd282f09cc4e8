//! What a Mega Drive state of format 1 holds. Frozen: a change of layout is a migration.

use sameframe_state::format_1::{CALL_STACK, RAM_DELTA, Shape};
use sameframe_state::shape;

pub(super) const STATE: Shape = shape!({
    identity: u64, chips: CHIPS, call_stack: CALL_STACK, callers: [CALLER],
    memories: [RAM_DELTA; 5],
});

const CHIPS: Shape = shape!({
    cpu: CPU, board: BOARD_STATE, vdp: VDP_STATE, cartridge: LATCHES, vsyncs: u64,
});
const CPU: Shape = shape!({
    registers: [u32; 16], clock: CLOCK, instructions: u64, pc: u32, last_pc: u32,
    running_opcode: u16, opcode: u16, next_word: u16, flags: FLAGS, interrupt_mask: u8,
    supervisor: bool, tracing: bool, trace_pending: bool, level_7_taken: bool, inactive_sp: u32,
    status: STATUS,
});
const CLOCK: Shape = shape!({ now: u64 });
const FLAGS: Shape = shape!({
    carry: bool, overflow: bool, zero: bool, negative: bool, extend: bool,
});
const STATUS: Shape = shape!((enum Running, Stopped, Halted));
const BOARD_STATE: Shape = shape!({
    io: IO, sound: SOUND, open_bus: u16, tmss: (option [u8; 4]), locked_up: bool,
    interrupt_level: u8, next_event: u64, next_z80_turn: u64,
});
const IO: Shape = shape!({ version: u8, ports: [IO_PORT; 3] });
const IO_PORT: Shape = shape!({
    controller: CONTROLLER, held: u32, data: u8, direction: u8, transmit: u8, serial_control: u8,
    pulses: u8, last_pulse: u64,
});
const CONTROLLER: Shape = shape!((enum None, ThreeButton, SixButton));
const SOUND: Shape = shape!({
    z80: Z80, now: u64, bus_requested: bool, in_reset: bool, bank: u16, ym2612: YM2612,
    cycles_taken: u64,
});
const Z80: Shape = shape!({
    bytes: [u8; 12], alternates: [u16; 4], sp: u16, pc: u16, wz: u16, i: u8, refresh: u8,
    refresh_bit_7: u8, interrupt_mode: u8, iff1: bool, iff2: bool, halted: bool,
    last: LAST_INSTRUCTION,
});
const LAST_INSTRUCTION: Shape = shape!({ q: u8, kind: KIND });
const KIND: Shape = shape!((enum Ordinary, ReadIff2, DefersInterrupt));
const YM2612: Shape = shape!({
    register: u16, start_a: u16, start_b: u8, timers: [TIMER; 2], busy_until: u64,
});
const TIMER: Shape = shape!({ overflow_at: (option u64), sets_flag: bool, flag: bool });
const VDP_STATE: Shape = shape!({
    registers: [u8; 24], pal: bool, line: u16, line_start: u64, height: u16, interlace: u8,
    odd_field: bool, vblanks: u64, latched_counter: u16, lines_to_interrupt: u8,
    horizontal_pending: bool, vertical_pending: bool, vertical_due: bool,
    last_vertical: (option u64), sprite_overflow: bool, sprite_collision: bool,
    sprites_ran_out: bool, port: VDP_PORT, dma_time: (option u64), dma_pc: u32,
});
const VDP_PORT: Shape = shape!({
    code: u8, address: u32, awaits_second_word: bool, words: [u16; 4], leaves: [u64; 4],
});
const LATCHES: Shape = shape!({ control: u8, banks: [u8; 8] });
const CALLER: Shape = shape!({ cpu: CPU, call_stack: CALL_STACK });

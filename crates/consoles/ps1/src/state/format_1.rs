//! What a PlayStation state of format 1 holds. Frozen: a change of layout is a migration.

use sameframe_state::format_1::{CALL_STACK, RAM_DELTA, Shape};
use sameframe_state::shape;

pub(super) const STATE: Shape = shape!({
    unpaged: UNPAGED, devices: DEVICES, memories: [RAM_DELTA; 4],
});

const UNPAGED: Shape = shape!({
    clock: u64, cpu: CPU, chips: CHIPS, bios: BIOS, set_aside: [INTERRUPTED],
    call_stack: CALL_STACK, tty: bytes,
});
const CPU: Shape = shape!({
    regs: [u32; 32], hi: u32, lo: u32, pc: u32, branch_target: u32, load_reg: u32, load_value: u32,
    slot: SLOT, cop0: COP0, gte: [u32],
});
const SLOT: Shape = shape!((enum None, NotTaken, Jump, Call, Return));
const COP0: Shape = shape!({
    sr: u32, cause: u32, epc: u32, tar: u32, bad_vaddr: u32, debug: [u32; 5],
});
const CHIPS: Shape = shape!({
    schedule: SCHEDULE, interrupts: INTERRUPTS, timers: [TIMER; 3], dma: DMA, sio: SIO,
    latches: [u32; 13], vsyncs: u64,
});
const SCHEDULE: Shape = shape!({ due: [u64; 14], earliest: u64 });
const INTERRUPTS: Shape = shape!({ status: u32, mask: u32 });
const TIMER: Shape = shape!({
    number: u8, counter: u16, mode: u16, target: u16, has_fired: bool, as_of: u64,
});
const DMA: Shape = shape!({ channels: [CHANNEL; 7], enables: u32, interrupts: u32 });
const CHANNEL: Shape = shape!({
    address: u32, blocks: u32, control: u32, has_started: bool, has_moved: bool, started_by: u32,
});
const SIO: Shape = shape!({
    pads: [PAD; 2], cards: [CARD; 2], mode: u16, control: u16, baud: u16, queued: (option u8),
    received: (option u8), requesting: bool, talker: TALKER, phase: SIO_PHASE, next_event: u64,
});
const PAD: Shape = shape!({
    kind: CONTROLLER, held: u16, sticks: [u8; 4], analog: bool, locked: bool, configuring: bool,
    motor_map: [u8; 6], command: u8, reply: [u8; 8],
});
const CONTROLLER: Shape = shape!((enum None, Digital, DualShock, Analog));
const CARD: Shape = shape!({
    is_present: bool, is_new: bool, command: u8, sector: [u8; 2], previous: u8, incoming: [u8],
});
const TALKER: Shape = shape!((enum
    AwaitingAddress, Pad = { index: u8 }, Card = { index: u8 }, Nobody,
));
const SIO_PHASE: Shape = shape!((enum Idle, Sending = u8, AwaitingAck, Acknowledging));
const BIOS: Shape = shape!({
    interrupts: BIOS_INTERRUPTS, heap: HEAP, kernel_heap: HEAP, pads: PADS, cards: CARDS,
    files: FILES, drive: BIOS_DRIVE, next_token: u32,
});
const BIOS_INTERRUPTS: Shape = shape!({ hook: u32, acknowledged: u32, passed_on: [bool; 4] });
const HEAP: Shape = shape!({ start: u32, used: u32, size: u32 });
const PADS: Shape = shape!({
    buffers: [u32; 2], outputs: [u32; 2], buttons: u32, are_enabled: bool, users: [bool; 2],
    acknowledges_vblank: bool,
});
const CARDS: Shape = shape!({
    jobs: [(option JOB); 2], failures: [(option u16); 2], last_port: u32, ignores_change: bool,
    formats_by_itself: bool, finds_deleted: bool,
});
const JOB: Shape = shape!({ command: COMMAND, port: u32, vblanks_left: u32 });
const COMMAND: Shape = shape!((enum
    Info = bool, LoadDirectory, Read = { sector: u16, address: u32 },
    Write = { sector: u16, address: u32 }, WriteTest, File = TRANSFER,
));
const TRANSFER: Shape = shape!({
    file: u32, writes: bool, port: u32, first_block: u16, position: u32, address: u32, length: u32,
});
const FILES: Shape = shape!({ errno: u32, search_block: u32, search_position: u32 });
const BIOS_DRIVE: Shape = shape!({ head: u32, events: (option [u32; 5]) });
const INTERRUPTED: Shape = shape!({ cpu: CPU, call_stack: CALL_STACK });
const DEVICES: Shape = shape!({ gpu: GPU_STATE, cdrom: CDROM_STATE, spu: SPU_STATE, mdec: MDEC });
const GPU_STATE: Shape = shape!({ registers: REGISTERS, canvas: SAVED_CANVAS, batches: [BATCH] });
const REGISTERS: Shape = shape!({
    draw: DRAW_STATE, display: DISPLAY, beam: BEAM, input: INPUT, download: (option DOWNLOAD),
    gpuread: u32, dma_direction: u8, irq_flag: bool, irq_raised: bool, busy_until: u64,
});
const DRAW_STATE: Shape = shape!({
    mode: u32, window: u32, top_left: u32, bottom_right: u32, offset: u32, set_mask: bool,
    check_mask: bool, upper_vram_allowed: bool, clut: CLUT, rows: u8,
});
const CLUT: Shape = shape!({ place: u16, colours: u16 });
const DISPLAY: Shape = shape!({
    disabled: bool, start: u32, horizontal: u32, vertical: u32, mode: u8,
});
const BEAM: Shape = shape!({ current: RUN, next: (option RUN) });
const RUN: Shape = shape!({ timing: TIMING, start: u64, fields: u64, hblanks: u64, dots: u64 });
const TIMING: Shape = shape!({
    pal: bool, interlaced: bool, cycles_per_dot: u8, columns: (u16, u16), lines: (u16, u16),
});
const INPUT: Shape = shape!({ words: [u32], wanted: u32, in_polyline: bool });
const DOWNLOAD: Shape = shape!({ position: u32, size: u32, pixels_read: i32 });
const SAVED_CANVAS: Shape = shape!({ vram: halfwords, palette: [u16] });
const BATCH: Shape = shape!({ commands: COMMANDS, live: [AREA] });
const COMMANDS: Shape = shape!({
    start: DRAW_STATE, words: [u32], reads: [AREA], cover: (option AREA), indivisible: bool,
    inherits_clut: bool, last_clut: (option CLUT), ended: u64,
});
const AREA: Shape = shape!({ left: i32, top: i32, right: i32, bottom: i32, rows: u8 });
const CDROM_STATE: Shape = shape!({
    host: HOST, drive: DRIVE, audio: AUDIO, command: (option (u64, u8)),
    completion: (option (u64, COMPLETION)), waiting: [REPLY], quiet_until: u64,
});
const HOST: Shape = shape!({
    bank: u8, parameters: [u8], result: [u8; 16], result_read: u8, result_left: u8, flags: u8,
    mask: u8, irq_raised: bool, announced: (option [u8]), announced_is_new: bool,
    data: (option [u8]), data_read: u64,
});
const DRIVE: Shape = shape!({
    motion: MOTION, due: u64, mode: u8, whole_sectors: bool, filter: [u8; 2], target: (option i32),
    head: i32, next: i32, header: (option [u8; 8]), playing_track: (option u8), has_xa: bool,
    seek_failed: bool, lid_open: bool, lid_was_open: bool,
});
const MOTION: Shape = shape!((enum
    Stopped, SpinningUp, Paused, Seeking = GOAL, Reading, Playing = i8,
));
const GOAL: Shape = shape!((enum Header, Subchannel, Read, Play));
const AUDIO: Shape = shape!({
    muted: bool, xa_muted: bool, volumes: [[u8; 2]; 2], next_volumes: [[u8; 2]; 2],
    history: [[i16; 2]; 2], resampled: [[i16; 29]; 2], decoded: [(u64, [[i16; 2]])],
});
const COMPLETION: Shape = shape!((enum Status, Init, Identity, Contents = (u8, u8), NoSuchSession));
const REPLY: Shape = shape!({ kind: KIND, bytes: [u8], sector: (option [u8]) });
const KIND: Shape = shape!((enum DataReady, Complete, Acknowledge, DataEnd, Error));
const SPU_STATE: Shape = shape!({ chip: CHIP, ram: halfwords });
const CHIP: Shape = shape!({
    clock: u64, voices: [VOICE; 24], settings: [[u16; 32]; 4], main_volume: [VOLUME; 2],
    noise: NOISE, reverb: REVERB, cd: [(u64, [[i16; 2]])], transfer_address: u32, fifo: [u16],
    irq_flag: bool, irq_raised: bool,
});
const VOICE: Shape = shape!({
    volume: [VOLUME; 2], adsr: ADSR, ended: bool, pitch: u16, start: u16, repeat: u16,
    repeat_is_fixed: bool, address: u32, flags: (option u8), position: u32, samples: [i16; 31],
});
const VOLUME: Shape = shape!({ register: u16, ramp: RAMP });
const RAMP: Shape = shape!({ level: i16, counter: u16 });
const ADSR: Shape = shape!({ registers: [u16; 2], phase: ENVELOPE_PHASE, ramp: RAMP });
const ENVELOPE_PHASE: Shape = shape!((enum Attack, Decay, Sustain, Release, Off));
const NOISE: Shape = shape!({ timer: i32, level: u16 });
const REVERB: Shape = shape!({ base: u16, position: u32, history: [[[i16; 19]; 2]; 2] });
const MDEC: Shape = shape!({
    tables: TABLES, input_requests: bool, output_requests: bool, input: [u32], command: u32,
    received: u16, remaining: u16, idle_count: u16, coefficients: COEFFICIENTS,
    blocks: [[[i16; 8]; 8]], output: [u8], output_read: u64,
});
const TABLES: Shape = shape!({ quantisers: [[u8; 4]; 32], scales: [[i16; 8]; 8] });
const COEFFICIENTS: Shape = shape!({ values: [[i16; 8]; 8], progress: (option (u8, u8)) });

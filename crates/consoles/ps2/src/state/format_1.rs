//! What a PS2 state of format 1 holds. Frozen: a change of layout is a migration.

use sameframe_state::format_1::{CALL_STACK, RAM_DELTA, Shape};
use sameframe_state::shape;

pub(super) const STATE: Shape = shape!({ core: CORE, memory: RAM_DELTA });

const CORE: Shape = shape!({
    identity: u64, now: u64, running: CONTEXT, kernel: KERNEL, devices: DEVICES, calls: [CONTEXT],
});
const CONTEXT: Shape = shape!({ cpu: CPU, call_stack: CALL_STACK });
const CPU: Shape = shape!({
    low: [u64; 32], high: [u64; 32], hi: [u64; 2], lo: [u64; 2], sa: u8, pc: u32, next_pc: u32,
    slot: SLOT, cop0: COP0, fpu: FPU, vu0: VU0,
});
const SLOT: Shape = shape!((enum None, Branch, Call, RegisterJump));
const COP0: Shape = shape!({ registers: [u32; 32] });
const FPU: Shape = shape!({ registers: [u32; 32], accumulator: u32, flags: u32 });
const VU0: Shape = shape!({ vectors: [[u32; 4]; 32], accumulator: [u32; 4], control: [u32; 32] });
const KERNEL: Shape = shape!({
    scheduler: SCHEDULER, iop: IOP, handlers: (map u32 HANDLER), enabled: [u32; 2],
    interrupted: (option CONTEXT), main_stack: u32, heap_end: u32, settings: u32, gs_mask: u32,
    exit_status: i32,
});
const SCHEDULER: Shape = shape!({
    threads: (map u32 THREAD), semaphores: (map u32 SEMAPHORE), running: u32, tickets: u64,
});
const THREAD: Shape = shape!({
    parameters: [u32; 5], priority: u32, activity: ACTIVITY, is_suspended: bool, wakeups: u32,
    ticket: u64, context: (option CONTEXT),
});
const ACTIVITY: Shape = shape!((enum Dormant, Ready, Asleep, Waiting = u32));
const SEMAPHORE: Shape = shape!({ count: u32, parameters: [u32; 6] });
const IOP: Shape = shape!({ registers: (map u32 u32), receive_buffer: u32, answers: [[u32]] });
const HANDLER: Shape = shape!({
    is_dma: bool, cause: u32, function: u32, argument: u32, global_pointer: u32,
});
const DEVICES: Shape = shape!({ timers: [TIMER; 4], printed: bytes });
const TIMER: Shape = shape!({ count: u16, since: u64, mode: u32, compare: u16 });

//! Threads: control blocks that hold a set of registers. Only a system call switches between them.

use super::layout::{PROCESS, THREADS};
use super::{Flow, Kernel, image};
use crate::registers::{FP, GP, SP, V0};

pub const BLOCK_BYTES: u32 = 0xC0;
const REGISTERS: u32 = 0x08;
/// Followed by HI, LO, SR and CAUSE.
pub const EPC: u32 = 0x88;
pub const SR: u32 = 0x94;
pub const CAUSE: u32 = 0x98;

pub const FREE: u32 = 0x1000;
pub const USED: u32 = 0x4000;
const HANDLE: u32 = 0xFF00_0000;

pub fn current(k: &mut Kernel) -> u32 {
    let process = k.word(PROCESS);
    k.word(process)
}

/// Where a thread's control block keeps a general register.
pub fn register(thread: u32, number: usize) -> u32 {
    thread.wrapping_add(REGISTERS + 4 * number as u32)
}

pub fn free_slot(k: &mut Kernel) -> Option<u32> {
    k.blocks(THREADS, BLOCK_BYTES).position(|block| k.word(block) == FREE).map(|index| index as u32)
}

fn block(k: &mut Kernel, handle: u32) -> Option<u32> {
    k.blocks(THREADS, BLOCK_BYTES).nth(handle as usize & 0xFFFF)
}

/// As on a console, the new thread's SR is whatever its block held.
pub fn open_th(k: &mut Kernel) -> Flow {
    let [pc, sp, gp] = k.arguments();
    let Some((index, thread)) = free_slot(k).and_then(|index| Some((index, block(k, index)?)))
    else {
        return Flow::FAILED;
    };
    k.set_words(thread, &[USED, 0x1000]);
    for (number, value) in [(SP, sp), (FP, sp), (GP, gp)] {
        k.set_word(register(thread, number), value);
    }
    k.set_field(thread, EPC, pc);
    Flow::Return(HANDLE | index)
}

pub fn close_th(k: &mut Kernel) -> Flow {
    let handle = k.argument(0);
    if let Some(thread) = block(k, handle) {
        k.set_word(thread, FREE);
    }
    Flow::Return(1)
}

pub fn change_th(k: &mut Kernel) -> Flow {
    let handle = k.argument(0);
    match block(k, handle) {
        Some(thread) => k.tail_call(image::SYSTEM_CALL, &[3, thread]),
        None => k.fail(format_args!("was given {handle:#x}, which is no thread")),
    }
}

/// Makes the exception under way return to `next`.
pub fn switch(k: &mut Kernel, previous: u32, next: u32) {
    k.set_word(register(previous, V0), 1);
    let process = k.word(PROCESS);
    k.set_word(process, next);
    if next != previous {
        k.board.call_stack.clear();
    }
}

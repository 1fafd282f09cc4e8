//! Events: control blocks that the kernel or a program marks ready, or whose callback it runs.

use super::continuation::Then;
use super::layout::EVENTS;
use super::{Flow, Kernel, Service};
use crate::board::Board;

pub const BLOCK_BYTES: u32 = 0x1C;
const STATUS: u32 = 4;

const FREE: u32 = 0;
pub const DISABLED: u32 = 0x1000;
pub const ENABLED: u32 = 0x2000;
const READY: u32 = 0x4000;

const RUNS_CALLBACK: u32 = 0x1000;
pub const MARKS_READY: u32 = 0x2000;

const HANDLE: u32 = 0xF100_0000;

/// Classes and specs still to be delivered.
pub type Queue = [Option<(u32, u16)>; 3];

pub fn open(k: &mut Kernel, class: u32, spec: u32, mode: u32, callback: u32) -> Option<u32> {
    let index = free_slot(k)?;
    let block = block(k, index);
    k.set_words(block, &[class, DISABLED, spec, mode, callback]);
    Some(HANDLE | index)
}

pub fn free_slot(k: &mut Kernel) -> Option<u32> {
    k.blocks(EVENTS, BLOCK_BYTES)
        .position(|block| k.field(block, STATUS) == FREE)
        .map(|index| index as u32)
}

fn block(k: &mut Kernel, handle: u32) -> u32 {
    k.word(EVENTS).wrapping_add((handle & 0xFFFF) * BLOCK_BYTES)
}

/// The address of the status of the event with this handle, unless there is no such event.
fn status_address(k: &mut Kernel, handle: u32) -> Option<u32> {
    k.blocks(EVENTS, BLOCK_BYTES)
        .nth(handle as usize & 0xFFFF)
        .map(|block| block.wrapping_add(STATUS))
}

/// Changes the status of an event that is open.
pub fn set_status(k: &mut Kernel, handle: u32, status: u32) -> Flow {
    if let Some(address) = status_address(k, handle).filter(|&address| k.word(address) != FREE) {
        k.set_word(address, status);
    }
    Flow::Return(1)
}

pub fn open_event(k: &mut Kernel) -> Flow {
    let [class, spec, mode, callback] = k.arguments();
    open(k, class, spec, mode, callback).map_or(Flow::FAILED, Flow::Return)
}

pub fn close(k: &mut Kernel, handle: u32) -> Flow {
    set_status(k, handle, FREE)
}

/// The event's status. One that was ready is made to wait again.
fn consume(k: &mut Kernel) -> u32 {
    let handle = k.argument(0);
    let Some(address) = status_address(k, handle) else { return FREE };
    let status = k.word(address);
    if status == READY {
        k.set_word(address, ENABLED);
    }
    status
}

pub fn describe(board: &Board, handle: u32) -> String {
    let block = board.peek_word(EVENTS).wrapping_add((handle & 0xFFFF) * BLOCK_BYTES);
    let [class, status, spec] = [0, 4, 8].map(|offset| board.peek_word(block.wrapping_add(offset)));
    let remark = match status {
        FREE => ", not open",
        DISABLED => ", not enabled",
        _ => "",
    };
    format!("the event {handle:#x} (class {class:#x}, spec {spec:#x}{remark})")
}

pub fn test_event(k: &mut Kernel) -> Flow {
    Flow::truth(consume(k) == READY)
}

pub fn wait_event(k: &mut Kernel) -> Flow {
    match consume(k) {
        ENABLED => Flow::WAIT,
        status => Flow::truth(status == READY),
    }
}

/// False only if no event of the class is open.
pub fn is_any_open(k: &mut Kernel, class: u32) -> bool {
    k.blocks(EVENTS, BLOCK_BYTES).any(|block| k.board.peek_word(block) == class)
}

/// Delivers an event on the kernel's own account, and goes on with `then`.
pub fn deliver(k: &mut Kernel, class: u32, spec: u32, then: Then) -> Flow {
    // With no event of the class open, which is the usual case, there is nothing to call.
    if !is_any_open(k, class) {
        return then.run(k);
    }
    k.call(Service::DELIVER_EVENT.address(), &[class, spec], then)
}

pub fn deliver_all(k: &mut Kernel, mut queue: Queue, result: u32) -> Flow {
    match queue.iter_mut().find_map(Option::take) {
        Some((class, spec)) => deliver(k, class, spec.into(), Then::Deliver(queue, result)),
        None => Flow::Return(result),
    }
}

pub fn deliver_event(k: &mut Kernel) -> Flow {
    let [class, spec] = k.arguments();
    deliver_from(k, class, spec, 0)
}

pub fn deliver_from(k: &mut Kernel, class: u32, spec: u32, first: u32) -> Flow {
    for (block, index) in k.blocks(EVENTS, BLOCK_BYTES).zip(0..).skip(first as usize) {
        match matching(k, block, [class, ENABLED, spec]) {
            Some([MARKS_READY, _]) => k.set_field(block, STATUS, READY),
            Some([RUNS_CALLBACK, callback @ (1..)]) => {
                return k.call(callback, &[], Then::DeliverFrom { class, spec, index: index + 1 });
            }
            _ => {}
        }
    }
    Flow::Proceed
}

/// Delivers an event to those who wait for it, and runs no callback.
pub fn mark_ready(k: &mut Kernel, class: u32, spec: u32) {
    change_marks(k, [class, ENABLED, spec], READY);
}

pub fn undeliver(k: &mut Kernel, class: u32, spec: u32) -> Flow {
    change_marks(k, [class, READY, spec], ENABLED);
    Flow::Proceed
}

fn change_marks(k: &mut Kernel, wanted: [u32; 3], status: u32) {
    for block in k.blocks(EVENTS, BLOCK_BYTES) {
        if let Some([MARKS_READY, _]) = matching(k, block, wanted) {
            k.set_field(block, STATUS, status);
        }
    }
}

/// The mode and callback of an event that has this class, status and spec.
fn matching(k: &mut Kernel, block: u32, wanted: [u32; 3]) -> Option<[u32; 2]> {
    (k.word(block) == wanted[0] && k.words(block) == wanted)
        .then(|| k.words(block.wrapping_add(12)))
}

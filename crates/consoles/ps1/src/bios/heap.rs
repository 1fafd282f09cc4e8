//! The program's heap and the kernel's: first fit, with one word before each block that holds its size
//! and, in bit 0, whether it is free. psx-spx gives that much; the addresses may differ from Sony's.

use super::{Bios, Flow, Kernel};
use serde::{Deserialize, Serialize};

const FREE: u32 = 1;
const HEADER: u32 = 4;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Heap {
    start: u32,
    /// Where the blocks end. Nothing beyond has been written to, since programs often name more memory
    /// than they own.
    used: u32,
    size: u32,
}

impl Heap {
    pub fn new(start: u32, size: u32) -> Self {
        let skipped = start.wrapping_neg() & 3;
        Heap {
            start: start.wrapping_add(skipped),
            used: 0,
            size: size.saturating_sub(skipped).min(8 << 20) & !3,
        }
    }

    pub fn allocate(k: &mut Kernel, heap: fn(&mut Bios) -> &mut Heap, size: u32) -> Option<u32> {
        let Heap { start, used, size: capacity } = *heap(k.state);
        let needed = size.checked_next_multiple_of(4)?.checked_add(HEADER)?;
        // The blocks from `run` up to `next` are all free.
        let (mut run, mut next) = (0, 0);
        while next < used && next - run < needed {
            let header = k.word(start.wrapping_add(next));
            next = (next + HEADER).saturating_add(header & !3).min(used);
            if header & FREE == 0 {
                run = next;
            }
        }
        let end = run.checked_add(needed).filter(|&end| end <= capacity)?;
        if next == used {
            heap(k.state).used = end;
        } else if next > end {
            k.set_word(start.wrapping_add(end), (next - end - HEADER) | FREE);
        }
        k.set_word(start.wrapping_add(run), needed - HEADER);
        Some(start.wrapping_add(run + HEADER))
    }
}

fn allocate(k: &mut Kernel, size: u32) -> Option<u32> {
    Heap::allocate(k, |state| &mut state.heap, size)
}

fn release(k: &mut Kernel, block: u32) {
    if block != 0 {
        k.update_word(block.wrapping_sub(HEADER), |header| header | FREE);
    }
}

pub fn init_heap(k: &mut Kernel) -> Flow {
    let [start, size] = k.arguments();
    k.state.heap = Heap::new(start, size);
    Flow::Proceed
}

pub fn init_kernel_heap(k: &mut Kernel) -> Flow {
    let [start, size] = k.arguments();
    k.state.kernel_heap = Heap::new(start, size);
    Flow::Proceed
}

pub fn malloc(k: &mut Kernel) -> Flow {
    let size = k.argument(0);
    Flow::Return(allocate(k, size).unwrap_or(0))
}

pub fn alloc_kernel_memory(k: &mut Kernel) -> Flow {
    let size = k.argument(0);
    Flow::Return(Heap::allocate(k, |state| &mut state.kernel_heap, size).unwrap_or(0))
}

pub fn free(k: &mut Kernel) -> Flow {
    let block = k.argument(0);
    release(k, block);
    Flow::Proceed
}

pub fn calloc(k: &mut Kernel) -> Flow {
    let [count, width] = k.arguments();
    let size = count.wrapping_mul(width);
    Flow::Return(allocate(k, size).inspect(|&block| k.fill(block, size, 0)).unwrap_or(0))
}

pub fn realloc(k: &mut Kernel) -> Flow {
    let [old, size] = k.arguments();
    if old != 0 && size == 0 {
        release(k, old);
        return Flow::Return(0);
    }
    let Some(new) = allocate(k, size) else { return Flow::Return(0) };
    if old != 0 {
        let old_size = k.word(old.wrapping_sub(HEADER)) & !3;
        let contents = k.bytes(old, old_size.min(size));
        k.set_bytes(new, &contents);
        release(k, old);
    }
    Flow::Return(new)
}

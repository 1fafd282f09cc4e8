//! Starting the kernel, its configuration, and the routines that fit nowhere else.

use super::exceptions::{self, Link};
use super::heap::Heap;
use super::layout::*;
use super::programs::{self, Header};
use super::{Bios, Flow, Kernel, cdrom, events, files, image, root_counters, threads};
use crate::io::{DICR, DPCR, GP1, I_MASK, I_STAT, SPU};
use crate::registers::*;
use sameframe_mips::r3000::Cop0;

const DEFAULT_THREADS: u32 = 4;
const DEFAULT_EVENTS: u32 = 16;

/// Starts from cold, or again.
pub fn start(k: &mut Kernel, program: Option<Header>) -> Flow {
    *k.state = Bios::default();
    k.cpu.cop0.sr = Cop0::GTE_ENABLED;
    k.board.cache.flush();
    set_up_hardware(k);
    image::install(k);
    k.set_words(RAM_MEGABYTES, &[2, 0, 0xFF]);
    k.set_word(RANDOM_SEED, 0x2404_0001);
    k.set_byte(CURRENT_DIRECTORY, 0);
    exceptions::reset_entry_int(k);
    files::install_devices(k);
    (k.cpu.regs[SP], k.cpu.regs[FP]) = (DEFAULT_STACK, DEFAULT_STACK);

    if let Some(header) = program {
        configure(k, DEFAULT_THREADS, DEFAULT_EVENTS, DEFAULT_STACK);
        return programs::start(k, header);
    }
    let boot = match k.board.disc().map(|disc| disc.boot()) {
        Some(Ok(boot)) => boot,
        Some(Err(error)) => return k.fail(format_args!("could not start the disc: {error}")),
        None => return k.fail("has no disc to start"),
    };
    let stack = boot.stack.unwrap_or(DEFAULT_STACK);
    configure(
        k,
        boot.threads.unwrap_or(DEFAULT_THREADS),
        boot.events.unwrap_or(DEFAULT_EVENTS),
        stack,
    );
    k.set_string(COMMAND_LINE, &boot.argument.as_bytes()[..boot.argument.len().min(0x7F)]);
    cdrom::enable_interrupts(k);
    programs::load_and_start(k, &boot.file, [stack, 0])
}

/// Leaves the chips roughly as the opening logos do: video on, sound on and silent, interrupts masked.
fn set_up_hardware(k: &mut Kernel) {
    k.set_word(I_MASK, 0);
    k.set_word(I_STAT, 0);
    k.set_word(DPCR, 0x9099);
    k.set_word(DICR, 0);
    let mode = 0x0800_0001
        | u32::from(k.byte(image::REGION_LETTER) == crate::Region::Europe.letter()) << 3;
    [0, mode, 0x0300_0000].into_iter().for_each(|command| k.set_word(GP1, command));
    k.set_half(SPU + 0x1AA, 0xC000);
    k.set_half(SPU + 0x1AC, 0x0004);
}

/// Allocates all the control blocks afresh. The caller becomes the first thread.
fn configure(k: &mut Kernel, thread_count: u32, event_count: u32, stack: u32) {
    k.set_words(CONFIGURATION, &[thread_count, event_count, stack]);
    k.state.kernel_heap = Heap::new(KERNEL_HEAP, KERNEL_HEAP_BYTES);
    let sizes = [
        (CHAINS, 4 * 8),
        (EVENTS, event_count.saturating_mul(events::BLOCK_BYTES)),
        (PROCESS, 4),
        (THREADS, thread_count.max(1).saturating_mul(threads::BLOCK_BYTES)),
    ];
    for (table, size) in sizes {
        let Some(address) = Heap::allocate(k, |state| &mut state.kernel_heap, size) else {
            k.fail(format_args!("has no room for {thread_count} threads and {event_count} events"));
            return;
        };
        k.fill(address, size, 0);
        k.set_words(table, &[address, size]);
    }
    k.blocks(THREADS, threads::BLOCK_BYTES).for_each(|thread| k.set_word(thread, threads::FREE));
    let (process, first) = (k.word(PROCESS), k.word(THREADS));
    k.set_word(process, first);
    k.set_word(first, threads::USED);

    Link::SystemCall.enqueue(k, 0);
    root_counters::LINKS.into_iter().for_each(|link| link.enqueue(k, 1));
    Link::Defaults.enqueue(k, 3);
    cdrom::forget_events(k);
    let status = k.cpu.cop0.sr;
    cdrom::install(k);
    k.cpu.cop0.sr = status;
}

pub fn set_conf(k: &mut Kernel) -> Flow {
    let [event_count, thread_count, stack] = k.arguments();
    configure(k, thread_count, event_count, stack);
    Flow::Proceed
}

pub fn get_conf(k: &mut Kernel) -> Flow {
    let [thread_count, event_count, stack] = k.words(CONFIGURATION);
    for (address, value) in k.arguments::<3>().into_iter().zip([event_count, thread_count, stack]) {
        k.set_word(address, value);
    }
    Flow::Proceed
}

pub fn flush_cache(k: &mut Kernel) -> Flow {
    // Sony's clears each tag and each word with a store that is fetched from ROM.
    k.spend(25 * (256 + 1024));
    k.board.cache.flush();
    Flow::Return(k.cpu.regs[V0])
}

pub fn set_mem(k: &mut Kernel) -> Flow {
    if let megabytes @ (2 | 8) = k.argument(0) {
        k.set_word(RAM_MEGABYTES, megabytes);
    }
    Flow::Proceed
}

pub fn get_system_info(k: &mut Kernel) -> Flow {
    Flow::Return(match k.argument(0) {
        0 => image::KERNEL_DATE,
        1 => 3,
        2 => image::KERNEL_VERSION,
        5 => k.word(RAM_MEGABYTES) << 10,
        7 => 0x400,
        9 => 0x200,
        12..=14 => 1,
        _ => 0,
    })
}

/// The registers of a jump buffer, in its order.
const JUMP_BUFFER: [usize; 12] =
    [RA, SP, FP, S0, S0 + 1, S0 + 2, S0 + 3, S0 + 4, S0 + 5, S0 + 6, S0 + 7, GP];

pub fn setjmp(k: &mut Kernel) -> Flow {
    let buffer = k.argument(0);
    k.set_words(buffer, &JUMP_BUFFER.map(|number| k.cpu.regs[number]));
    Flow::Return(0)
}

pub fn jump_to_buffer(k: &mut Kernel, buffer: u32, value: u32) -> Flow {
    let saved: [u32; 12] = k.words(buffer);
    if k.fault.is_none() {
        JUMP_BUFFER.into_iter().zip(saved).for_each(|(number, value)| k.cpu.regs[number] = value);
        (k.cpu.regs[V0], k.cpu.pc) = (value, saved[0]);
    }
    Flow::Proceed
}

pub fn longjmp(k: &mut Kernel) -> Flow {
    let [buffer, value] = k.arguments();
    jump_to_buffer(k, buffer, value);
    k.board.call_stack.leave(k.cpu.pc, k.cpu.regs[SP]);
    Flow::Proceed
}

/// A console hangs here with its last picture on the screen, and so does this.
pub fn hang(_: &mut Kernel) -> Flow {
    Flow::WAIT
}

pub fn system_error(k: &mut Kernel) -> Flow {
    let [kind, code] = k.arguments();
    k.fail(format_args!(
        "was called with type {:?} and code {code:#x}; a console hangs here",
        char::from(kind as u8)
    ))
}

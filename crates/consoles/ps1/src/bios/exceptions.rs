//! The exception handler: saving and restoring a thread, the four chains of handlers, the program's
//! hook, and system calls.

use super::continuation::Then;
use super::layout::*;
use super::{Flow, Kernel, Service, events, image, root_counters, system, threads};
use crate::board::Board;
use crate::interrupts::Irq;
use crate::io::{I_MASK, I_STAT};
use crate::registers::*;
use serde::{Deserialize, Serialize};

const PRIORITIES: u32 = 4;
/// A link holds the next link, a handler, and a verifier that decides whether the handler runs.
const HANDLER: u32 = 4;
const VERIFIER: u32 = 8;
/// No real chain is this long, but one that loops would be.
const MAX_CHAIN_LINKS: usize = 256;

/// The bits of a saved SR that let device interrupts in.
const INTERRUPTS_ON: u32 = 0x404;
const INTERRUPT: u32 = 0;
const SYSCALL: u32 = 8;
const CRASH_CLASS: u32 = 0xF000_0010;

/// The kernel's own links.
#[derive(Clone, Copy)]
pub enum Link {
    SystemCall,
    Counter(u32),
    PadsAndCards,
    Defaults,
    Cdrom,
    CdromDma,
}

impl Link {
    pub fn address(self) -> u32 {
        let index = match self {
            Link::Counter(counter) => counter,
            Link::SystemCall => 4,
            Link::PadsAndCards => 5,
            Link::Defaults => 6,
            Link::Cdrom => 7,
            Link::CdromDma => 8,
        };
        CHAIN_LINKS + 16 * index
    }

    /// Puts the link at the head of a chain. Its verifier does all its work.
    pub fn enqueue(self, k: &mut Kernel, priority: u32) {
        let verifier = match self {
            Link::SystemCall => Service::SYSTEM_CALL,
            Link::Counter(counter) => Service::counter_interrupt(counter),
            Link::PadsAndCards => Service::PAD_INTERRUPT,
            Link::Defaults => Service::DEFAULT_INTERRUPTS,
            Link::Cdrom => Service::CDROM_INTERRUPT,
            Link::CdromDma => Service::CDROM_DMA_INTERRUPT,
        };
        enqueue(k, priority, self.address());
        k.set_words(self.address() + HANDLER, &[0, verifier.address()]);
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Interrupts {
    /// The jump buffer that the handler ends by jumping to.
    pub hook: u32,
    /// The interrupts that the default handler acknowledges.
    acknowledged: u32,
    /// The root counters whose interrupts are left for later handlers.
    pub passed_on: [bool; 4],
}

/// Whether a crash would go straight to `SystemErrorUnresolvedException`. If so the machine stops at the
/// guilty instruction instead, with its registers intact.
pub fn has_no_crash_handler(board: &Board) -> bool {
    let word = |address: u32| board.peek_word(address);
    let mut event_blocks =
        (0..word(EVENTS + 4).min(KERNEL_HEAP_BYTES)).step_by(events::BLOCK_BYTES as usize);
    let drivers_links = [Link::Cdrom, Link::CdromDma].map(Link::address);
    let mut links =
        std::iter::successors(Some(word(word(CHAINS))), |&link| Some(word(link))).take(3);
    (EXCEPTION_VECTOR..)
        .step_by(4)
        .zip(image::exception_vector())
        .all(|(address, expected)| word(address) == expected)
        && links.find(|link| !drivers_links.contains(link)) == Some(Link::SystemCall.address())
        && word(FUNCTION_TABLES[0] + 4 * 0x40) == Service::UNRESOLVED_EXCEPTION.address()
        && !event_blocks.any(|offset| word(word(EVENTS).wrapping_add(offset)) == CRASH_CLASS)
}

/// Takes over from the handler's MIPS code, which has saved `at`, `v0`, `v1` and `ra`.
pub fn handle(k: &mut Kernel) -> Flow {
    let thread = threads::current(k);
    let cpu = &*k.cpu;
    let (registers, rest) = (cpu.regs, [cpu.cop0.epc, cpu.hi, cpu.lo, cpu.cop0.sr, cpu.cop0.cause]);
    k.set_words(threads::register(thread, A0), &registers[A0..RA]);
    k.set_words(thread.wrapping_add(threads::EPC), &rest);
    k.cpu.regs[SP] = EXCEPTION_STACK;
    let first = head(k, 0);
    let link = k.word(first);
    walk(k, 0, link)
}

fn head(k: &mut Kernel, priority: u32) -> u32 {
    k.word(CHAINS).wrapping_add(8 * (priority % PRIORITIES))
}

/// The exception's code, as saved for the current thread.
fn cause(k: &mut Kernel) -> u32 {
    let thread = threads::current(k);
    k.field(thread, threads::CAUSE) >> 2 & 0x1F
}

/// Whether, during an interrupt, a verifier is the kernel's own and has nothing to do.
fn would_decline(k: &Kernel, verifier: u32) -> bool {
    let is_idle_counter = |counter| {
        verifier == Service::counter_interrupt(counter).address()
            && !root_counters::is_pending(k, counter)
    };
    let is_idle =
        |service: Service, irq: Irq| verifier == service.address() && pending(k) & irq.bit() == 0;
    verifier == Service::SYSTEM_CALL.address()
        || is_idle(Service::CDROM_INTERRUPT, Irq::Cdrom)
        || is_idle(Service::CDROM_DMA_INTERRUPT, Irq::Dma)
        || (0..4).any(is_idle_counter)
}

/// Calls the next verifier from `link` on, or else the hook.
fn walk(k: &mut Kernel, mut priority: u32, mut link: u32) -> Flow {
    for _ in 0..MAX_CHAIN_LINKS {
        if link != 0 {
            match k.field(link, VERIFIER) {
                verifier if verifier == Service::SYSTEM_CALL.address() && cause(k) != INTERRUPT => {
                    return system_call(k);
                }
                verifier if verifier == 0 || would_decline(k, verifier) => link = k.word(link),
                verifier => return k.call(verifier, &[], Then::Verified { priority, link }),
            }
        } else if priority < PRIORITIES - 1 {
            priority += 1;
            let head = head(k, priority);
            link = k.word(head);
        } else {
            return system::jump_to_buffer(k, k.state.interrupts.hook, 1);
        }
    }
    k.fail("found a chain of interrupt handlers that loops")
}

pub fn after_verifier(k: &mut Kernel, priority: u32, link: u32, verdict: u32) -> Flow {
    match k.field(link, HANDLER) {
        handler if handler != 0 && verdict != 0 => {
            k.call(handler, &[verdict], Then::Handled { priority, link })
        }
        _ => after_link(k, priority, link),
    }
}

pub fn after_link(k: &mut Kernel, priority: u32, link: u32) -> Flow {
    let next = k.word(link);
    walk(k, priority, next)
}

pub fn return_from_exception(k: &mut Kernel) -> Flow {
    let thread = threads::current(k);
    let saved: [u32; 36] = k.words(threads::register(thread, ZERO));
    if k.fault.is_none() {
        let cpu = &mut *k.cpu;
        cpu.regs[AT..].copy_from_slice(&saved[AT..32]);
        [cpu.regs[K0], cpu.hi, cpu.lo, cpu.cop0.sr] =
            [saved[32], saved[33], saved[34], saved[35] & !1];
        cpu.pc = image::LEAVE_EXCEPTION;
    }
    Flow::Proceed
}

/// The verifier that takes every exception but an interrupt.
pub fn system_call(k: &mut Kernel) -> Flow {
    let thread = threads::current(k);
    match cause(k) {
        INTERRUPT => return Flow::Return(0),
        SYSCALL => k.update_word(thread.wrapping_add(threads::EPC), |epc| epc.wrapping_add(4)),
        _ => return events::deliver(k, CRASH_CLASS, 0x1000, Then::UnresolvedException),
    }
    let [number, argument] = k.words(threads::register(thread, A0));
    let status = k.field(thread, threads::SR);
    match number {
        0 => {}
        1 => {
            k.set_word(
                threads::register(thread, V0),
                u32::from(status & INTERRUPTS_ON == INTERRUPTS_ON),
            );
            k.set_field(thread, threads::SR, status & !INTERRUPTS_ON);
        }
        2 => k.set_field(thread, threads::SR, status | INTERRUPTS_ON),
        3 => threads::switch(k, thread, argument),
        _ => return events::deliver(k, CRASH_CLASS, 0x4000, Then::ReturnFromException),
    }
    return_from_exception(k)
}

/// Goes through the table, since debuggers hook this entry.
pub fn give_up(k: &mut Kernel) -> Flow {
    let function = k.word(FUNCTION_TABLES[0] + 4 * 0x40);
    k.call(function, &[], Then::ReturnFromException)
}

pub fn unresolved_exception(k: &mut Kernel) -> Flow {
    let thread = threads::current(k);
    let code = cause(k);
    k.board.pc = k.field(thread, threads::EPC);
    k.fail(format_args!(
        "was reached: the program crashed with exception code {code}, and its handlers passed it on"
    ))
}

pub fn pending(k: &Kernel) -> u32 {
    k.board.chips.interrupts.pending()
}

pub fn acknowledge(k: &mut Kernel, bits: u32) {
    k.set_word(I_STAT, !bits);
}

pub fn unmask(k: &mut Kernel, bits: u32) {
    k.update_word(I_MASK, |mask| mask | bits);
}

/// What `EnterCriticalSection` and `ExitCriticalSection` do, for a routine that is not in an exception.
pub fn allow_interrupts(k: &mut Kernel, allowed: bool) {
    k.cpu.cop0.sr = k.cpu.cop0.sr & !0x401 | if allowed { 0x401 } else { 0 };
}

/// The last verifier of all: an event for each interrupt that is still pending.
pub fn deliver_defaults(k: &mut Kernel, from: u32) -> Flow {
    // Timer 2 shares timer 1's class.
    const CLASSES: [u32; 11] = [1, 2, 3, 4, 5, 6, 6, 8, 0xB, 9, 0xA];
    let Some(irq) = (from..CLASSES.len() as u32).find(|irq| pending(k) >> irq & 1 != 0) else {
        return Flow::Return(0);
    };
    if k.state.interrupts.acknowledged >> irq & 1 != 0 {
        acknowledge(k, 1 << irq);
    }
    events::deliver(
        k,
        0xF000_0000 + CLASSES[irq as usize],
        0x1000,
        Then::DefaultInterrupts { from: irq + 1 },
    )
}

pub fn set_irq_auto_ack(k: &mut Kernel) -> Flow {
    let [irq, flag] = k.arguments();
    let (bits, bit) = (&mut k.state.interrupts.acknowledged, 1 << (irq & 31));
    *bits = *bits & !bit | if flag != 0 { bit } else { 0 };
    Flow::Proceed
}

pub fn reset_entry_int(k: &mut Kernel) -> Flow {
    k.fill(DEFAULT_HOOK, 0x30, 0);
    k.set_words(DEFAULT_HOOK, &[Service::RETURN_FROM_EXCEPTION.address(), EXCEPTION_STACK - 4]);
    k.state.interrupts.hook = DEFAULT_HOOK;
    Flow::Return(DEFAULT_HOOK)
}

pub fn hook_entry_int(k: &mut Kernel) -> Flow {
    k.state.interrupts.hook = k.argument(0);
    Flow::Proceed
}

/// A link that is already in the chain moves to its head, where Sony's kernel would make a loop.
fn enqueue(k: &mut Kernel, priority: u32, link: u32) {
    dequeue(k, priority, link);
    let head = head(k, priority);
    let first = k.word(head);
    k.set_word(link, first);
    k.set_word(head, link);
}

pub fn dequeue(k: &mut Kernel, priority: u32, link: u32) -> bool {
    let mut previous = head(k, priority);
    for _ in 0..MAX_CHAIN_LINKS {
        match k.word(previous) {
            0 => break,
            next if next == link => {
                let after = k.word(link);
                k.set_word(previous, after);
                return true;
            }
            next => previous = next,
        }
    }
    false
}

pub fn sys_enq_int_rp(k: &mut Kernel) -> Flow {
    let [priority, link] = k.arguments();
    enqueue(k, priority, link);
    Flow::Return(0)
}

pub fn sys_deq_int_rp(k: &mut Kernel) -> Flow {
    let [priority, link] = k.arguments();
    Flow::Return(if dequeue(k, priority, link) { link } else { 0 })
}

/// Enqueues some of the kernel's links at the priority in the first argument.
pub fn enqueue_links(k: &mut Kernel, links: &[Link]) -> Flow {
    let priority = k.argument(0);
    links.iter().for_each(|link| link.enqueue(k, priority));
    Flow::Return(0)
}

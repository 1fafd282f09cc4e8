//! The root counters: the three timers, and the vertical blank as a fourth.

use super::continuation::Then;
use super::exceptions::{self, Link};
use super::{Flow, Kernel, events};
use crate::interrupts::Irq;
use crate::io::{I_MASK, TIMERS};

pub const VBLANK: usize = 3;
pub const LINKS: [Link; 4] =
    [Link::Counter(0), Link::Counter(1), Link::Counter(2), Link::Counter(3)];
const IRQS: [Irq; 4] = [Irq::Timer0, Irq::Timer1, Irq::Timer2, Irq::VBlank];
const CLASS: u32 = 0xF200_0000;
const INTERRUPTED: u32 = 2;

/// The number in the first argument, which may be given as an event class.
fn counter(k: &mut Kernel) -> usize {
    k.argument(0) as usize & 0xFFFF
}

/// Runs `act` on the ports of the timer in the first argument, or returns 0 if there is none.
fn with_timer(k: &mut Kernel, act: impl FnOnce(&mut Kernel, u32) -> u32) -> Flow {
    let counter = counter(k);
    Flow::Return(if counter < VBLANK { act(k, TIMERS + 0x10 * counter as u32) } else { 0 })
}

pub fn init_timer(k: &mut Kernel) -> Flow {
    let [_, target, flags] = k.arguments();
    let mode = 0x48 | flags >> 4 & 1 | (!flags & 1) << 8 | flags >> 8 & 0x10;
    with_timer(k, |k, ports| {
        [(4, 0), (8, target), (4, mode)]
            .into_iter()
            .for_each(|(port, value)| k.set_field(ports, port, value));
        1
    })
}

pub fn get_timer(k: &mut Kernel) -> Flow {
    with_timer(k, |k, ports| k.word(ports))
}

pub fn restart_timer(k: &mut Kernel) -> Flow {
    with_timer(k, |k, ports| {
        k.set_word(ports, 0);
        1
    })
}

pub fn enable_timer_irq(k: &mut Kernel) -> Flow {
    let counter = counter(k);
    exceptions::unmask(k, IRQS.get(counter).map_or(0, |irq| irq.bit()));
    Flow::truth(counter < VBLANK)
}

pub fn disable_timer_irq(k: &mut Kernel) -> Flow {
    let bit = IRQS.get(counter(k)).map_or(0, |irq| irq.bit());
    k.update_word(I_MASK, |mask| mask & !bit);
    Flow::Return(1)
}

pub fn change_clear_rcnt(k: &mut Kernel) -> Flow {
    let (counter, clears) = (counter(k), k.argument(1) != 0);
    let passed_on = k.state.interrupts.passed_on.get_mut(counter);
    Flow::truth(passed_on.is_some_and(|passed_on| !std::mem::replace(passed_on, !clears)))
}

pub fn is_pending(k: &Kernel, counter: u32) -> bool {
    exceptions::pending(k) & IRQS[counter as usize].bit() != 0
}

/// The verifier of one counter.
pub fn interrupt(k: &mut Kernel, counter: u32) -> Flow {
    if !is_pending(k, counter) {
        return Flow::Return(0);
    }
    events::deliver(k, CLASS + counter, INTERRUPTED, Then::CounterDelivered { counter })
}

pub fn after_delivery(k: &mut Kernel, counter: u32) -> Flow {
    let counter = counter as usize % IRQS.len();
    if k.state.interrupts.passed_on[counter] {
        return Flow::Return(0);
    }
    exceptions::acknowledge(k, IRQS[counter].bit());
    exceptions::return_from_exception(k)
}

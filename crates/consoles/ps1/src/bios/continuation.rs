//! How a routine calls guest code or lets time pass, and goes on afterwards.
//!
//! What is left to do is written to a frame on the guest's own stack. Threads, nested interrupts and
//! `longjmp` therefore treat it as they would the frame of a real routine.

use super::{
    Flow, Kernel, Service, cards, cdrom, cdrom_interrupts, events, exceptions, files, image, pads,
    programs, root_counters, sorting,
};
use crate::board::Board;
use crate::registers::{A0, RA, SP, T0, T1, T2, T8, V0};
use sameframe_mips::r3000::Cpu;
use serde::{Deserialize, Serialize};

/// The frame opens with the callee's four argument slots.
const HOME_BYTES: u32 = 16;
const RETURN_ADDRESS: u32 = 16;
const SERVICE: u32 = 20;
const WAKE_TIME: u32 = 24;
const NOTE: u32 = 32;
const FRAME_BYTES: u32 = 72;

/// What to do when the guest code has returned or the time has passed.
///
/// Saved states hold these in guest memory, by position: add variants at the end, and change none.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Then {
    Return(u32),
    /// Deliver what is left of these events, and return the value.
    Deliver(events::Queue, u32),
    DeliverFrom {
        class: u32,
        spec: u32,
        index: u32,
    },
    Verified {
        priority: u32,
        link: u32,
    },
    Handled {
        priority: u32,
        link: u32,
    },
    ReturnFromException,
    UnresolvedException,
    DefaultInterrupts {
        from: u32,
    },
    CounterDelivered {
        counter: u32,
    },
    CardsServed,
    CardsStarted {
        from: u32,
    },
    Opened {
        file: u32,
    },
    Closed {
        file: u32,
    },
    Transferred {
        file: u32,
    },
    Operated {
        block: u32,
    },
    GotCharacter,
    ReadSectors(cdrom::Read),
    Load {
        path: u32,
        header: u32,
        with_body: bool,
    },
    LoadAndExecute {
        stack: [u32; 2],
    },
    Sort(sorting::Sort),
    Search(sorting::Search),
    CdromDelivered {
        is_dma: bool,
    },
}

impl Then {
    pub fn run(self, k: &mut Kernel) -> Flow {
        let result = k.cpu.regs[V0];
        match self {
            Then::Return(value) => Flow::Return(value),
            Then::Deliver(queue, value) => events::deliver_all(k, queue, value),
            Then::DeliverFrom { class, spec, index } => events::deliver_from(k, class, spec, index),
            Then::Verified { priority, link } => {
                exceptions::after_verifier(k, priority, link, result)
            }
            Then::Handled { priority, link } => exceptions::after_link(k, priority, link),
            Then::ReturnFromException => exceptions::return_from_exception(k),
            Then::UnresolvedException => exceptions::give_up(k),
            Then::DefaultInterrupts { from } => exceptions::deliver_defaults(k, from),
            Then::CounterDelivered { counter } => root_counters::after_delivery(k, counter),
            Then::CardsServed => pads::acknowledge_vblank(k),
            Then::CardsStarted { from } => cards::read_directories(k, from),
            Then::Opened { file } => files::after_open(k, file, result),
            Then::Closed { file } => files::after_close(k, file, result),
            Then::Transferred { file } => files::after_transfer(k, file, result),
            Then::Operated { block } => files::after_operation(k, block, result),
            Then::GotCharacter => files::after_getc(k, result),
            Then::ReadSectors(read) => read.finish(k),
            Then::Load { path, header, with_body } => {
                programs::finish_load(k, path, header, with_body)
            }
            Then::LoadAndExecute { stack } => programs::finish_load_exec(k, stack),
            Then::Sort(sort) => sort.after_comparison(k, result as i32),
            Then::Search(search) => search.after_comparison(k, result as i32),
            Then::CdromDelivered { is_dma } => cdrom_interrupts::after_delivery(k, is_dma),
        }
    }
}

impl Kernel<'_> {
    /// Calls guest code with up to four arguments. Its result is in `v0` when `then` runs.
    pub fn call(&mut self, function: u32, arguments: &[u32], then: Then) -> Flow {
        self.push_frame(0, then);
        self.cpu.regs[A0..A0 + arguments.len()].copy_from_slice(arguments);
        (self.cpu.regs[T8], self.cpu.pc) = (function, image::CALL_GUEST);
        Flow::Proceed
    }

    /// Goes to guest code that will return straight to the routine's caller.
    pub fn tail_call(&mut self, function: u32, arguments: &[u32]) -> Flow {
        self.cpu.regs[A0..A0 + arguments.len()].copy_from_slice(arguments);
        self.cpu.pc = function;
        Flow::Proceed
    }

    /// Lets time pass, with interrupts as the program has them.
    pub fn sleep(&mut self, cycles: u64, then: Then) -> Flow {
        self.push_frame(self.board.clock + cycles, then);
        self.cpu.pc = image::RESUME;
        Flow::Proceed
    }

    /// Returns `result` once the time has passed. It needs no stack, as Sony's slow string routines do
    /// not: only the three registers that a call through a table uses anyway.
    pub fn return_later(&mut self, cycles: u64, result: u32) {
        let (registers, wake_time) = (&mut self.cpu.regs, self.board.clock + cycles);
        registers[V0] = result;
        [registers[T0], registers[T1]] = [wake_time as u32, (wake_time >> 32) as u32];
        registers[T2] = self.service.instruction();
        self.cpu.pc = Service::RETURN_LATER.address();
    }

    fn push_frame(&mut self, wake_time: u64, then: Then) {
        let mut frame = [0; FRAME_BYTES as usize];
        let mut put = |offset: u32, bytes: &[u8]| {
            frame[offset as usize..][..bytes.len()].copy_from_slice(bytes)
        };
        put(RETURN_ADDRESS, &self.cpu.regs[RA].to_le_bytes());
        put(SERVICE, &self.service.instruction().to_le_bytes());
        put(WAKE_TIME, &wake_time.to_le_bytes());
        postcard::to_slice(&then, &mut frame[NOTE as usize..])
            .expect("the frame has room for the longest note");
        let sp = self.cpu.regs[SP].wrapping_sub(FRAME_BYTES);
        self.cpu.regs[SP] = sp;
        self.set_bytes(sp.wrapping_add(HOME_BYTES), &frame[HOME_BYTES as usize..]);
    }
}

impl Service {
    /// The routine that the program called, where this is only the taking up of its continuation.
    pub fn on_behalf_of(self, cpu: &Cpu, board: &Board) -> Service {
        let suspended = match self {
            Service::RESUME => board.peek_word(cpu.regs[SP].wrapping_add(SERVICE)),
            Service::RETURN_LATER => cpu.regs[T2],
            _ => return self,
        };
        Service::from_instruction(suspended).unwrap_or(self)
    }
}

pub fn return_when_due(k: &mut Kernel) -> Flow {
    let wake_time = u64::from(k.cpu.regs[T1]) << 32 | u64::from(k.cpu.regs[T0]);
    if k.board.clock < wake_time { Flow::Retry(wake_time) } else { Flow::Proceed }
}

pub fn resume(k: &mut Kernel) -> Flow {
    let sp = k.cpu.regs[SP];
    let mut frame = [0; FRAME_BYTES as usize];
    let is_readable = k.board.peek(sp, &mut frame).is_ok();
    let word =
        |offset: u32| u32::from_le_bytes(std::array::from_fn(|byte| frame[offset as usize + byte]));
    let wake_time = u64::from(word(WAKE_TIME + 4)) << 32 | u64::from(word(WAKE_TIME));
    let note = postcard::from_bytes::<Then>(&frame[NOTE as usize..]);
    let (true, Some(service), Ok(then)) =
        (is_readable, Service::from_instruction(word(SERVICE)), note)
    else {
        return k.fail("found its stack frame overwritten");
    };
    if k.board.clock < wake_time {
        return Flow::Retry(wake_time);
    }
    (k.cpu.regs[SP], k.cpu.regs[RA]) = (sp.wrapping_add(FRAME_BYTES), word(RETURN_ADDRESS));
    k.act_for(service);
    then.run(k)
}

#[cfg(test)]
mod tests {
    use sameframe_state::Value;

    use super::*;

    /// The names and lengths are those of release b6c5464's variants, with every field zero.
    #[test]
    fn released_notes_keep_their_numbers_and_lengths() {
        let released = "Return:2 Deliver:5 DeliverFrom:4 Verified:3 Handled:3 ReturnFromException:1 \
            UnresolvedException:1 DefaultInterrupts:2 CounterDelivered:2 CardsServed:1 \
            CardsStarted:2 Opened:2 Closed:2 Transferred:2 Operated:2 GotCharacter:1 \
            ReadSectors:6 Load:4 LoadAndExecute:3 Sort:8 Search:8";
        for (number, expected) in (0..).zip(released.split(' ')) {
            let mut note = [0; 32];
            note[0] = number;
            let (then, rest) = postcard::take_from_bytes::<Then>(&note).unwrap();
            let tree = Value::serialized(&then).unwrap();
            let name = tree.as_map().map_or(&tree, |variant| &variant[0].0).as_text().unwrap();
            assert_eq!(format!("{name}:{}", note.len() - rest.len()), expected);
        }
    }
}

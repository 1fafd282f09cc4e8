//! Everything but the processor, and the bus that the processor sees it through.

use crate::bios::{self, Service};
use crate::card::CardData;
use crate::dma::Dma;
use crate::interrupts::Interrupts;
use crate::io::Latches;
use crate::memory::{self, Bank, Watches};
use crate::scheduler::Schedule;
use crate::sio::Sio;
use crate::state::Devices;
use crate::timers::Timer;
use crate::tty::Tty;
use sameframe_formats::Disc;
use sameframe_machine::{
    Access, CallFrame, CallStack, DeviceLog, Drawing, FrameKind, NoticeKind, Notices, Pace, Ram,
    Source,
};
use sameframe_mips::r3000::{Bus, Exception, InstructionCache, Transfer, cache};
use sameframe_ps1_devices::{Cdrom, Gpu, Mdec, Spu};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The small chips, whose state is copied whole.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Chips {
    pub schedule: Schedule,
    pub interrupts: Interrupts,
    pub timers: [Timer; 3],
    pub dma: Dma,
    pub sio: Sio,
    pub latches: Latches,
    pub vsyncs: u64,
    #[serde(default, skip_serializing_if = "Pace::is_default")]
    pub pace: Pace,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vblank_held_until: Option<u64>,
    /// Which of the discs is in the drive.
    #[serde(default)]
    pub disc: usize,
}

/// What an instruction leaves for the run loop to do.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Request {
    /// Run this routine of the replacement BIOS.
    Service(Service),
    /// Stop: the instruction raised an exception that nothing would handle.
    Withheld(Exception),
}

pub(crate) struct Board {
    pub clock: u64,
    /// The processor runs while `clock` is below this. Whatever needs the run loop's attention lowers it.
    pub deadline: u64,
    pub request: Option<Request>,
    /// The instruction that watches and notices blame.
    pub pc: u32,
    pub source: Source,

    pub ram: Ram,
    pub scratchpad: Ram,
    pub rom: Ram,
    pub cache: InstructionCache,
    pub cards: CardData,
    pub chips: Chips,
    pub gpu: Gpu,
    pub cdrom: Cdrom,
    pub spu: Spu,
    pub mdec: Mdec,
    /// What the four chips above equal, if nothing has reached them since a snapshot or restore.
    pub devices_as_saved: Option<Arc<Devices>>,
    pub discs: Arc<[Disc]>,
    /// False when the user's own BIOS dump is running.
    pub has_replacement_bios: bool,

    pub call_stack: CallStack,
    pub tty: Tty,
    pub watches: Watches,
    pub accesses: Vec<Access>,
    pub log: DeviceLog,
    /// What the last step drew at the followed pixel.
    pub drawing: Option<Drawing>,
    pub notices: Notices,
}

impl Board {
    /// The instruction that would run at an aligned address.
    #[inline]
    pub fn instruction_at(&self, address: u32) -> Option<u32> {
        self.cache.peek(address).or_else(|| self.instruction_in_memory(address))
    }

    /// Code runs from RAM and ROM only.
    #[inline(always)]
    fn instruction_in_memory(&self, address: u32) -> Option<u32> {
        let offset = memory::ram_offset(address);
        if memory::is_ram(address) && offset >= memory::NULL_CODE_BYTES {
            return Some(u32::from_le_bytes(self.ram.read(offset & !3)));
        }
        self.instruction_outside_programs(address)
    }

    fn instruction_outside_programs(&self, address: u32) -> Option<u32> {
        match memory::locate(address)? {
            (Bank::Scratchpad, _) => None,
            (Bank::Ram, _) if self.has_replacement_bios => None,
            (bank, offset) => Some(u32::from_le_bytes(self.bank(bank).read(offset & !3))),
        }
    }

    pub fn note(&mut self, kind: NoticeKind, address: u32, message: impl FnOnce() -> String) {
        self.notices.note(kind, self.pc, address, self.clock, message);
    }

    /// Undoes the fetch of an instruction that is not to run, and the cycles `spent` on it since.
    pub fn take_back(&mut self, spent: u32) {
        self.clock -= u64::from(spent);
        self.cache.undo_fill(&mut self.clock);
    }

    fn ask(&mut self, request: Request) {
        (self.request, self.deadline) = (Some(request), 0);
    }
}

impl Bus for Board {
    #[inline(always)]
    fn fetch(&mut self, address: u32) -> Option<u32> {
        self.pc = address;
        self.cache.peek(address).or_else(|| {
            let word = self.instruction_in_memory(address)?;
            if cache::is_cached(address) {
                self.cache.fill(address, self.ram.bytes(), &mut self.clock);
            }
            Some(word)
        })
    }

    #[inline(always)]
    fn peek_code(&self, address: u32) -> Option<u32> {
        self.instruction_in_memory(address)
    }

    #[inline(always)]
    fn load(&mut self, address: u32, size: u32) -> Option<u32> {
        if self.chips.latches.loads_fill_scratchpad() {
            self.fill_scratchpad(address);
        }
        match size {
            1 => self.read::<1>(address),
            2 => self.read::<2>(address),
            3 => self.read::<3>(address),
            _ => self.read::<4>(address),
        }
    }

    #[inline(always)]
    fn store(&mut self, address: u32, size: u32, value: u32) -> Option<()> {
        match size {
            1 => self.write::<1>(address, value),
            2 => self.write::<2>(address, value),
            3 => self.write::<3>(address, value),
            _ => self.write::<4>(address, value),
        }
    }

    #[inline(always)]
    fn spend(&mut self, cycles: u32) {
        self.clock += u64::from(cycles);
    }

    #[inline(always)]
    fn clock(&self) -> u64 {
        self.clock
    }

    /// Flushing the cache is all that programs do this for.
    fn store_isolated(&mut self, address: u32) {
        self.cache.invalidate(address);
    }

    #[inline(always)]
    fn wait_states(&self, address: u32, size: u32) -> u32 {
        memory::wait_states(address, size)
    }

    fn claim_reserved(&mut self, word: u32) -> bool {
        let service = Service::from_instruction(word).filter(|_| self.has_replacement_bios);
        service.map(|service| self.ask(Request::Service(service))).is_some()
    }

    fn withhold_exception(&mut self, exception: Exception, spent: u32) -> bool {
        let has_returned =
            exception == Exception::FetchBusError && self.pc == crate::calls::RETURN_ADDRESS;
        let is_fatal = !has_returned
            && exception != Exception::Syscall
            && self.has_replacement_bios
            && bios::has_no_crash_handler(self);
        if has_returned || is_fatal {
            self.take_back(spent);
            self.ask(Request::Withheld(exception));
        }
        has_returned || is_fatal
    }

    fn status_changed(&mut self) {
        self.deadline = 0;
    }

    #[inline]
    fn called(&mut self, Transfer { from, to, sp }: Transfer) {
        let return_to = from.wrapping_add(8);
        self.call_stack.enter(CallFrame {
            site: from,
            entry: to,
            return_to,
            stack_pointer: sp,
            kind: FrameKind::Call,
        });
    }

    #[inline]
    fn returned(&mut self, transfer: Transfer) {
        self.call_stack.leave(transfer.to, transfer.sp);
    }

    fn entered_exception(&mut self, exception: Exception, Transfer { from, to, sp }: Transfer) {
        let kind = FrameKind::Exception;
        self.call_stack.enter(CallFrame {
            site: from,
            entry: to,
            return_to: from,
            stack_pointer: sp,
            kind,
        });
        let (kind, address) = match exception {
            Exception::LoadAddress(address) | Exception::StoreAddress(address) => {
                (NoticeKind::AddressError, address)
            }
            Exception::DataBusError(address) => (NoticeKind::Unmapped, address),
            Exception::FetchBusError => (NoticeKind::Unmapped, from),
            Exception::ReservedInstruction => (NoticeKind::IllegalInstruction, from),
            _ => return,
        };
        self.notices.note(kind, from, address, self.clock, || exception.to_string());
    }

    fn left_exception(&mut self) {
        self.call_stack.leave_exception();
    }
}

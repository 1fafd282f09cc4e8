//! What the core's loads and stores reach, and everything that observes them.

use std::ops::Range;
use std::sync::Arc;

use sameframe_machine::{
    Access, AccessKind, Address, CallFrame, CallStack, FrameKind, Moment, NoticeKind, Notices,
    Source, TrapSet, flag,
};
use sameframe_mips::r5900;

use crate::devices::{self, Devices};
use crate::memory::{FIRST_MAPPED, Memory, RAM_SIZE, canonical, locate};

/// Why an access was refused.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Refusal {
    Null,
    Unseeded,
    Unmapped,
    Device(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct BadAccess {
    pub(crate) address: Address,
    /// `None` for an instruction fetch.
    pub(crate) kind: Option<AccessKind>,
    pub(crate) refusal: Refusal,
}

pub(crate) struct Bus {
    pub(crate) memory: Memory,
    pub(crate) devices: Arc<Devices>,
    pub(crate) call_stack: CallStack,
    pub(crate) traps: TrapSet,
    pub(crate) now: Moment,
    /// The run loop ends when `now` gets here.
    pub(crate) deadline: Moment,
    /// The instruction under way.
    pub(crate) pc: Address,
    pub(crate) source: Source,
    pub(crate) accesses: Vec<Access>,
    pub(crate) notices: Notices,
}

#[inline(always)]
fn translate(address: Address, length: usize) -> Result<Range<usize>, Refusal> {
    if (FIRST_MAPPED..RAM_SIZE).contains(&address) {
        return Ok(address as usize..address as usize + length);
    }
    // A field just before a null pointer is as null as one just after.
    if address.wrapping_add(0x8000) < FIRST_MAPPED + 0x8000 {
        return Err(Refusal::Null);
    }
    let start = locate(address, length).map_err(|_| Refusal::Unmapped)?.start;
    Ok(start..start + length)
}

fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

impl Bus {
    pub(crate) fn new(memory: Memory) -> Self {
        Self {
            memory,
            devices: Arc::default(),
            call_stack: CallStack::default(),
            traps: TrapSet::default(),
            now: 0,
            deadline: 0,
            pc: 0,
            source: Source::Cpu,
            accesses: Vec::new(),
            notices: Notices::default(),
        }
    }

    #[inline(always)]
    pub(crate) fn has_trap_at(&self, pc: Address) -> bool {
        self.traps.may_contain(pc) && self.traps.contains(canonical(pc))
    }

    pub(crate) fn not_modelled(&mut self, address: Address, message: impl FnOnce() -> String) {
        self.notices.note(NoticeKind::NotModelled, self.pc, address, self.now, message);
    }

    #[cold]
    fn report(&mut self, kind: AccessKind, address: Address, offset: usize, new: &[u8]) {
        for (skipped, new) in (0..).step_by(8).zip(new.chunks(8)) {
            let range = offset + skipped..offset + skipped + new.len();
            if self.memory.ram.is_range_watched(kind, range.clone()) {
                self.deadline = 0;
                self.accesses.push(Access {
                    kind,
                    address: canonical(address) + skipped as u32,
                    width: new.len() as u8,
                    old: number(&self.memory.ram.bytes()[range]),
                    new: number(new),
                    pc: self.pc,
                    source: self.source,
                });
            }
        }
    }

    #[cold]
    fn load_device(&mut self, address: Address, bytes: &mut [u8]) -> Result<(), Refusal> {
        let register = canonical(address);
        let name = devices::name(register).ok_or(Refusal::Unmapped)?;
        let value = self.devices.read(register, self.now).ok_or(Refusal::Device(name))?;
        bytes.copy_from_slice(&u128::from(value).to_le_bytes()[..bytes.len()]);
        Ok(())
    }

    #[cold]
    fn store_device(&mut self, address: Address, bytes: &[u8]) -> Result<(), Refusal> {
        let register = canonical(address);
        let name = devices::name(register).ok_or(Refusal::Unmapped)?;
        let value = number(&bytes[..bytes.len().min(4)]) as u32;
        if !Arc::make_mut(&mut self.devices).write(register, value, self.now) {
            self.not_modelled(address, || format!("a write to {name} was dropped"));
        }
        Ok(())
    }
}

impl r5900::Bus for Bus {
    type Error = BadAccess;

    #[inline(always)]
    fn fetch(&mut self, address: Address) -> Result<u32, BadAccess> {
        self.pc = address;
        let refused = |refusal| BadAccess { address, kind: None, refusal };
        let range = translate(address, 4).map_err(refused)?;
        let word = u32::from_le_bytes(self.memory.ram.read(range.start));
        // Memory that nothing wrote is zero.
        if word == 0 && !self.memory.is_seeded(&range) {
            return Err(refused(Refusal::Unseeded));
        }
        Ok(word)
    }

    #[inline(always)]
    fn load(&mut self, address: Address, bytes: &mut [u8]) -> Result<(), BadAccess> {
        let refused = |refusal| BadAccess { address, kind: Some(AccessKind::Read), refusal };
        let range = match translate(address, bytes.len()) {
            Err(Refusal::Unmapped) => return self.load_device(address, bytes).map_err(refused),
            other => other.map_err(refused)?,
        };
        if !self.memory.is_seeded(&range) {
            return Err(refused(Refusal::Unseeded));
        }
        bytes.copy_from_slice(&self.memory.ram.bytes()[range.clone()]);
        if self.memory.ram.page_flags(range.start) & flag::READ_WATCHED != 0 {
            self.report(AccessKind::Read, address, range.start, bytes);
        }
        Ok(())
    }

    #[inline(always)]
    fn store(&mut self, address: Address, bytes: &[u8]) -> Result<(), BadAccess> {
        let refused = |refusal| BadAccess { address, kind: Some(AccessKind::Write), refusal };
        let range = match translate(address, bytes.len()) {
            Err(Refusal::Unmapped) => return self.store_device(address, bytes).map_err(refused),
            other => other.map_err(refused)?,
        };
        if self.memory.ram.page_flags(range.start) & flag::WRITE_WATCHED != 0 {
            self.report(AccessKind::Write, address, range.start, bytes);
        }
        self.memory.write_small(range, bytes);
        Ok(())
    }

    #[inline(always)]
    fn cycles(&self) -> u64 {
        self.now
    }

    #[inline]
    fn called(&mut self, site: Address, entry: Address, stack_pointer: Address) {
        let (return_to, kind) = (site.wrapping_add(8), FrameKind::Call);
        self.call_stack.enter(CallFrame { site, entry, return_to, stack_pointer, kind });
    }

    #[inline]
    fn jumped(&mut self, target: Address, stack_pointer: Address) {
        self.call_stack.leave(target, stack_pointer);
    }
}

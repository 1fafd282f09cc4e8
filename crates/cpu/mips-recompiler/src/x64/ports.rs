//! The ports that generated code is polling, so that it need not ask the host until they change.
//!
//! Sony's waits for the GPU read a line counter that changes too often for their rounds to be
//! skipped. This keeps those rounds in generated code. Anything that the stepper has to do may
//! disturb a port, and forgets all their values.
#![allow(unsafe_code)]

use std::mem::{MaybeUninit, offset_of};

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};
use sameframe_mips::r3000::timing;

use super::block::Code;
use super::routines::field;
use crate::Host;

const SLOTS: usize = 8;
/// The top bits of an address times this choose its slot. It keeps the ports that are polled together apart.
const SCATTER: u32 = 0x150f_0000;
const SLOT_SHIFT: u32 = 32 - SLOTS.ilog2();

#[derive(Clone, Copy)]
#[repr(C)]
struct Port {
    /// The value holds while `overtime` is below this.
    until: i64,
    /// How much quicker it is than RAM.
    saving: u64,
    address: u32,
    size: u32,
    value: u64,
}
const _: () = assert!(size_of::<Port>() == 32);

#[repr(C)]
pub(super) struct RecentPorts {
    /// Filled only while `has_values` is set, so that entering generated code need not clear them.
    ports: MaybeUninit<[Port; SLOTS]>,
    has_values: bool,
}

impl Default for RecentPorts {
    #[inline]
    fn default() -> Self {
        Self { ports: MaybeUninit::uninit(), has_values: false }
    }
}

impl RecentPorts {
    #[inline]
    pub(super) fn forget_values(&mut self) {
        self.has_values = false;
    }

    #[inline]
    fn slots(&mut self) -> &mut [Port; SLOTS] {
        if !std::mem::replace(&mut self.has_values, true) {
            self.ports
                .write([Port { until: i64::MIN, saving: 0, address: 0, size: 0, value: 0 }; SLOTS]);
        }
        // SAFETY: they were filled when `has_values` was set.
        unsafe { self.ports.assume_init_mut() }
    }

    /// Reads a port into its slot, if that has no side effect. The host's clock must be that of the read.
    #[inline]
    pub(super) fn poll<H: Host>(
        &mut self,
        host: &mut H,
        address: u32,
        size: u32,
        deadline: u64,
    ) -> Option<()> {
        let is_port = |&wait: &u32| wait != 0 && H::locate(address).is_none();
        let wait = Some(host.wait_states(address, size)).filter(is_port)?;
        let saving = timing::RAM_WAIT.checked_sub(wait)?.into();
        let until = host.port_stable_until(address)?.min(deadline);
        (host.clock() < until).then_some(())?;
        let value = host.load(address, size).filter(|_| host.deadline() >= deadline)?.into();
        let until = until.wrapping_sub(deadline) as i64;
        self.slots()[(address.wrapping_mul(SCATTER) >> SLOT_SHIFT) as usize] =
            Port { until, saving, address, size, value };
        Some(())
    }
}

/// The part of a `locate` routine that returns if `edx` is a port whose value is known.
pub(super) fn look_up(code: &mut Code, size: i32) {
    asm!(code
        ; cmp BYTE [frame + field!(ports) + offset_of!(RecentPorts, has_values) as i32], 0
        ; je >unknown
        ; look_up:
        ; imul eax, edx, SCATTER as i32
        ; shr eax, SLOT_SHIFT as i8
        ; shl eax, size_of::<Port>().ilog2() as i8
        ; lea rax, [frame + rax + field!(ports) + offset_of!(RecentPorts, ports) as i32]
        ; cmp edx, [rax + offset_of!(Port, address) as i32]
        ; jne >unknown
        ; cmp DWORD [rax + offset_of!(Port, size) as i32], size
        ; jne >unknown
        ; cmp overtime, [rax + offset_of!(Port, until) as i32]
        ; jge >unknown
        ; sub overtime, [rax + offset_of!(Port, saving) as i32]
        ; add rax, offset_of!(Port, value) as i32
        ; xor ecx, ecx
        ; ret
        ; unknown:
    );
}

/// The end of that routine, for an address outside RAM and the scratchpad: has `poll` read it, and looks again.
pub(super) fn read_afresh(code: &mut Code, size: i32, poll: DynamicLabel) {
    asm!(code
        ; test edx, size - 1
        ; jnz >refused
        ; mov eax, size
        ; call =>poll
        ; jnz <look_up
        ; test rsp, rsp
        ; refused:
        ; ret
    );
}

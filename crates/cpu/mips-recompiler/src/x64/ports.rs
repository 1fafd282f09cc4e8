//! The ports that generated code is polling, so that it need not ask the host until they change.
//!
//! Sony's waits for the GPU read a line counter that changes too often for their rounds to be
//! skipped. This keeps those rounds in generated code. Anything else that the stepper has to do
//! may disturb a port, and forgets them all.

use std::mem::offset_of;

use dynasmrt::{DynasmApi, DynasmLabelApi};
use sameframe_mips::r3000::{Cpu, timing};
use sameframe_mips::word::Word;

use super::block::Code;
use crate::Host;
use crate::instruction::access_size;

const PORTS: usize = 4;

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Port {
    /// The size of the read, above its address; 0 in an unused entry.
    key: u64,
    value: u32,
    /// The value holds while `overtime` is below this.
    until: i64,
    /// How much quicker it is than RAM.
    saving: u64,
}

#[repr(C)]
pub(super) struct RecentPorts {
    ports: [Port; PORTS],
    oldest: usize,
}

/// A read that has no side effect: its entry, and the cycle at which its value may change.
pub(super) struct Poll(usize, u64);

impl RecentPorts {
    #[inline]
    pub(super) fn new() -> Self {
        Self { ports: [Port::default(); PORTS], oldest: 0 }
    }

    /// Looks at the instruction that the stepper is about to run. Asking the host about a port
    /// has a cost, so the first read of one is only noted.
    #[inline]
    pub(super) fn before_step<H: Host>(&mut self, word: Word, cpu: &Cpu, host: &H) -> Option<Poll> {
        let address = cpu.regs[word.rs()].wrapping_add_signed(word.signed());
        let is_load = matches!(word.opcode(), 0x20 | 0x21 | 0x23..=0x25) && word.rt() != 0;
        if !is_load || H::locate(address).is_some() {
            return None;
        }
        let wait = host.wait_states(address, access_size(word));
        let saving = timing::RAM_WAIT.checked_sub(wait).filter(|_| wait != 0)?.into();
        let key = u64::from(access_size(word)) << 32 | u64::from(address);
        let Some(index) = self.ports.iter().position(|port| port.key == key) else {
            self.ports[self.oldest] = Port { key, saving, value: 0, until: i64::MIN };
            self.oldest = (self.oldest + 1) % PORTS;
            return None;
        };
        Some(Poll(index, host.port_stable_until(address)?))
    }

    #[inline]
    pub(super) fn after_step(&mut self, poll: Option<Poll>, value: u32, deadline: u64) {
        match poll {
            Some(Poll(index, until)) => {
                let until = until.min(deadline).wrapping_sub(deadline) as i64;
                self.ports[index] = Port { value, until, ..self.ports[index] };
            }
            None => self.ports.iter_mut().for_each(|port| port.until = i64::MIN),
        }
    }
}

/// Finishes a `locate` routine for the port at `edx`, with the [`RecentPorts`] at `offset` in the frame.
/// `overtime` counts the whole stretch under way, so it is never earlier than the read.
pub(super) fn look_up(code: &mut Code, offset: i32, size: i32) {
    asm!(code; mov rcx, QWORD i64::from(size) << 32; or rcx, rdx);
    for index in 0..PORTS {
        let port = offset + (offset_of!(RecentPorts, ports) + index * size_of::<Port>()) as i32;
        asm!(code; lea rax, [frame + port]; cmp rcx, [rax + offset_of!(Port, key) as i32]; je >found);
    }
    asm!(code
        ; ret
        ; found:
        ; cmp overtime, [rax + offset_of!(Port, until) as i32]
        ; jl >unchanged
        ; test rax, rax
        ; ret
        ; unchanged:
        ; sub overtime, [rax + offset_of!(Port, saving) as i32]
        ; add rax, offset_of!(Port, value) as i32
        ; sub rax, ram
        ; xor ecx, ecx
    );
}

//! The guest's registers. Each is always written to memory, and a block's busiest are also held in
//! host registers, so any place in a block can be left or jumped to.

use sameframe_mips::r5900::internals::LOW;

use super::block::Compiler;
use super::scan::Instruction;

pub(super) const RAX: u8 = 0;
pub(super) const RCX: u8 = 1;
/// `rsi`, `rdi` and `r8` to `r12`.
const HOSTS: [u8; 7] = [6, 7, 8, 9, 10, 11, 12];

/// The host register that holds each of the guest's, if one does.
pub(super) type Allocation = [Option<u8>; 32];

/// Counting the fields that are usually registers is near enough. A loop's count many times over.
pub(super) fn allocate(block: &[Instruction]) -> Allocation {
    let mut uses = [0_u32; 32];
    for &Instruction { pc, word, .. } in block {
        let is_in_loop = block.iter().any(|it| {
            let target = it.branch.and_then(|branch| branch.target);
            pc <= it.pc + 4 && target.is_some_and(|target| (block[0].pc..=pc).contains(&target))
        });
        let fields: &[usize] = match word.opcode() {
            0x00 => &[word.rs(), word.rt(), word.rd()],
            0x02 | 0x03 | 0x10..=0x12 | 0x1c => &[],
            0x01 | 0x31 | 0x39 => &[word.rs()],
            _ => &[word.rs(), word.rt()],
        };
        fields.iter().for_each(|&index| uses[index] += if is_in_loop { 8 } else { 1 });
    }
    let mut busiest: Vec<_> = (1..32).filter(|&index| uses[index] > 2).collect();
    busiest.sort_by_key(|&index| std::cmp::Reverse(uses[index]));
    let mut allocation = [None; 32];
    busiest.into_iter().zip(HOSTS).for_each(|(index, host)| allocation[index] = Some(host));
    allocation
}

fn place(index: usize) -> i32 {
    (LOW + 8 * index) as i32
}

impl Compiler<'_> {
    pub fn load_allocated(&mut self) {
        for (index, host) in self.allocation.into_iter().enumerate() {
            if let Some(host) = host {
                asm!(self.code; mov Rq(host), [cpu + place(index)]);
            }
        }
    }

    /// The host register with a guest register's value: its own, or else `scratch`.
    pub fn read(&mut self, index: usize, scratch: u8) -> u8 {
        self.allocation[index].unwrap_or_else(|| {
            match index {
                0 => asm!(self.code; mov Rd(scratch), 0),
                _ => asm!(self.code; mov Rq(scratch), [cpu + place(index)]),
            }
            scratch
        })
    }

    pub fn copy_to(&mut self, scratch: u8, index: usize) {
        let host = self.read(index, scratch);
        if host != scratch {
            asm!(self.code; mov Rq(scratch), Rq(host));
        }
    }

    /// Writes a guest register with what `make` puts in the host register that it is given.
    pub fn write_with(&mut self, index: usize, make: impl FnOnce(&mut Self, u8)) {
        if index != 0 {
            let host = self.allocation[index].unwrap_or(RAX);
            make(self, host);
            asm!(self.code; mov [cpu + place(index)], Rq(host));
        }
    }

    /// Writes `rax`.
    pub fn write_double(&mut self, index: usize) {
        self.write_with(index, |this, host| {
            if host != RAX {
                asm!(this.code; mov Rq(host), rax);
            }
        });
    }

    /// Writes `eax`, sign-extended.
    pub fn write_word(&mut self, index: usize) {
        self.write_with(index, |this, host| asm!(this.code; movsxd Rq(host), eax));
    }

    /// It keeps the host's flags.
    pub fn write_constant(&mut self, index: usize, value: i32) {
        self.write_with(index, |this, host| asm!(this.code; mov Rq(host), DWORD value));
    }
}

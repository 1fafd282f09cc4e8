//! The few MIPS instructions that the kernel's own code is made of.

pub const NOP: u32 = 0;
pub const SYSCALL: u32 = 0x0C;
pub const RFE: u32 = 0x4200_0010;

const fn immediate(opcode: u32, rt: usize, rs: usize, value: u32) -> u32 {
    opcode << 26 | (rs as u32) << 21 | (rt as u32) << 16 | value & 0xFFFF
}

const fn special(function: u32, rd: usize, rs: usize, rt: usize) -> u32 {
    immediate(0, rt, rs, (rd as u32) << 11 | function)
}

pub const fn addi(rt: usize, rs: usize, value: u32) -> u32 {
    immediate(0x08, rt, rs, value)
}

pub const fn addiu(rt: usize, rs: usize, value: u32) -> u32 {
    immediate(0x09, rt, rs, value)
}

pub const fn lui(rt: usize, value: u32) -> u32 {
    immediate(0x0F, rt, 0, value)
}

pub const fn lw(rt: usize, offset: u32, base: usize) -> u32 {
    immediate(0x23, rt, base, offset)
}

pub const fn sw(rt: usize, offset: u32, base: usize) -> u32 {
    immediate(0x2B, rt, base, offset)
}

pub const fn mfc0(rt: usize, register: u32) -> u32 {
    immediate(0x10, rt, 0, register << 11)
}

pub const fn sll(rd: usize, rt: usize, shift: u32) -> u32 {
    special(shift << 6, rd, 0, rt)
}

pub const fn addu(rd: usize, rs: usize, rt: usize) -> u32 {
    special(0x21, rd, rs, rt)
}

pub const fn jr(rs: usize) -> u32 {
    special(0x08, 0, rs, 0)
}

pub const fn jalr(rs: usize) -> u32 {
    special(0x09, crate::registers::RA, rs, 0)
}

pub fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

//! Decoding, and the arithmetic and branch instructions. Unused fields of an instruction are ignored.

use super::{Bus, Cpu, Exception, Issued, Slot, started, timing, wait_until};

const RA: usize = 31;

impl Cpu {
    /// Runs an instruction. `pc` already holds the address of the one that follows it.
    #[inline(always)]
    pub(super) fn execute<B: Bus>(&mut self, bus: &mut B, issued: Issued) -> Result<(), Exception> {
        let Issued { word, s, t, .. } = issued;
        let (rt, signed) = (word.rt(), word.signed_immediate());
        let in_region = self.pc & 0xF000_0000 | word.0 << 2 & 0x0FFF_FFFF;
        match word.opcode() {
            0x00 => return self.special(bus, issued),
            0x01 => {
                // Only bit 0 of rt picks the condition, and only 10000b and 10001b link, taken or not.
                let links = rt & 0x1E == 0x10;
                self.branch(issued, ((s as i32) < 0) != (rt & 1 != 0));
                if links {
                    self.regs[RA] = self.pc.wrapping_add(4);
                    if self.slot.is_taken() {
                        self.slot = Slot::Call;
                    }
                }
            }
            0x02 => (self.slot, self.branch_target) = (Slot::Jump, in_region),
            0x03 => self.call(RA, in_region),
            0x04 => self.branch(issued, s == t),
            0x05 => self.branch(issued, s != t),
            0x06 => self.branch(issued, s as i32 <= 0),
            0x07 => self.branch(issued, s as i32 > 0),
            0x08 => self.regs[rt] = trapping((s as i32).checked_add(signed as i32))?,
            0x09 => self.regs[rt] = s.wrapping_add(signed),
            0x0A => self.regs[rt] = u32::from((s as i32) < signed as i32),
            0x0B => self.regs[rt] = u32::from(s < signed),
            0x0C => self.regs[rt] = s & word.immediate(),
            0x0D => self.regs[rt] = s | word.immediate(),
            0x0E => self.regs[rt] = s ^ word.immediate(),
            0x0F => self.regs[rt] = word.immediate() << 16,
            0x10 => return self.system_control(bus, issued),
            0x12 => return self.geometry(bus, issued),
            0x20 => return self.load(bus, issued, 1, |byte| byte as i8 as u32),
            0x21 => return self.load(bus, issued, 2, |half| half as i16 as u32),
            0x22 => return self.load_left(bus, issued),
            0x23 => return self.load(bus, issued, 4, |word| word),
            0x24 => return self.load(bus, issued, 1, |byte| byte),
            0x25 => return self.load(bus, issued, 2, |half| half),
            0x26 => return self.load_right(bus, issued),
            0x28 => return self.store(bus, issued, 1, t),
            0x29 => return self.store(bus, issued, 2, t),
            0x2A => return self.store_left(bus, issued),
            0x2B => return self.store(bus, issued, 4, t),
            0x2E => return self.store_right(bus, issued),
            0x32 => return self.load_gte(bus, issued),
            0x3A => return self.store_gte(bus, issued),
            0x11 | 0x13 | 0x30 | 0x31 | 0x33 | 0x38 | 0x39 | 0x3B => {
                return self.absent_coprocessor(word);
            }
            _ if bus.claim_reserved(word.0) => {}
            _ => return Err(Exception::ReservedInstruction),
        }
        Ok(())
    }

    #[inline(always)]
    fn special<B: Bus>(&mut self, bus: &mut B, issued: Issued) -> Result<(), Exception> {
        let Issued { word, s, t, .. } = issued;
        let rd = word.rd();
        match word.function() {
            0x10 | 0x12 => wait_until(bus, self.product_ready),
            0x18 => self.start_multiplier(bus, timing::multiply(s ^ (s as i32 >> 31) as u32)),
            0x19 => self.start_multiplier(bus, timing::multiply(s)),
            0x1A | 0x1B => self.start_multiplier(bus, timing::DIVIDE),
            _ => {}
        }
        match word.function() {
            0x00 => self.regs[rd] = t << word.shift(),
            0x02 => self.regs[rd] = t >> word.shift(),
            0x03 => self.regs[rd] = (t as i32 >> word.shift()) as u32,
            0x04 => self.regs[rd] = t << (s & 31),
            0x06 => self.regs[rd] = t >> (s & 31),
            0x07 => self.regs[rd] = (t as i32 >> (s & 31)) as u32,
            0x08 => {
                (self.slot, self.branch_target) =
                    (if word.rs() == RA { Slot::Return } else { Slot::Jump }, s)
            }
            0x09 => self.call(rd, s),
            0x0C => return Err(Exception::Syscall),
            0x0D => return Err(Exception::Break),
            0x10 => self.regs[rd] = self.hi,
            0x11 => self.hi = s,
            0x12 => self.regs[rd] = self.lo,
            0x13 => self.lo = s,
            0x18 => self.set_product((i64::from(s as i32) * i64::from(t as i32)) as u64),
            0x19 => self.set_product(u64::from(s) * u64::from(t)),
            0x1A => (self.lo, self.hi) = divide(s as i32, t as i32),
            0x1B => {
                (self.lo, self.hi) =
                    s.checked_div(t).map_or((u32::MAX, s), |quotient| (quotient, s % t))
            }
            0x20 => self.regs[rd] = trapping((s as i32).checked_add(t as i32))?,
            0x21 => self.regs[rd] = s.wrapping_add(t),
            0x22 => self.regs[rd] = trapping((s as i32).checked_sub(t as i32))?,
            0x23 => self.regs[rd] = s.wrapping_sub(t),
            0x24 => self.regs[rd] = s & t,
            0x25 => self.regs[rd] = s | t,
            0x26 => self.regs[rd] = s ^ t,
            0x27 => self.regs[rd] = !(s | t),
            0x2A => self.regs[rd] = u32::from((s as i32) < t as i32),
            0x2B => self.regs[rd] = u32::from(s < t),
            _ => return Err(Exception::ReservedInstruction),
        }
        Ok(())
    }

    /// The offset counts from the next instruction to run, which for a branch that is itself in a
    /// delay slot is the first branch's target.
    #[inline(always)]
    pub(super) fn branch(&mut self, issued: Issued, taken: bool) {
        if taken {
            self.slot = Slot::Jump;
            self.branch_target = self.pc.wrapping_add(issued.word.signed_immediate() << 2);
        } else {
            self.slot = Slot::NotTaken;
        }
    }

    #[inline(always)]
    fn call(&mut self, link: usize, target: u32) {
        self.regs[link] = self.pc.wrapping_add(4);
        (self.slot, self.branch_target) = (if link == 0 { Slot::Jump } else { Slot::Call }, target);
    }

    fn start_multiplier<B: Bus>(&mut self, bus: &B, cycles: u32) {
        self.product_ready = started(bus) + u64::from(cycles);
    }

    fn set_product(&mut self, product: u64) {
        (self.hi, self.lo) = ((product >> 32) as u32, product as u32);
    }
}

fn trapping(result: Option<i32>) -> Result<u32, Exception> {
    result.map(|value| value as u32).ok_or(Exception::Overflow)
}

/// The quotient and remainder. Division by zero gives -1 or 1, against the dividend's sign.
fn divide(dividend: i32, divisor: i32) -> (u32, u32) {
    match divisor {
        0 => (if dividend < 0 { 1 } else { u32::MAX }, dividend as u32),
        _ => (dividend.wrapping_div(divisor) as u32, dividend.wrapping_rem(divisor) as u32),
    }
}

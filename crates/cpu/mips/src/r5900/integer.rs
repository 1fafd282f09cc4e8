//! The main decoder, with the arithmetic, branch and trap instructions.

use super::{Bus, Cpu, Exception, Executed, Slot, Word, extend};

impl Cpu {
    #[inline(always)]
    pub(super) fn execute<B: Bus>(&mut self, bus: &mut B, word: Word, pc: u32) -> Executed<B> {
        let (s, t, rt) = (self.low[word.rs()], self.low[word.rt()], word.rt());
        let immediate = i64::from(word.signed());
        let address = (s as u32).wrapping_add_signed(word.signed());
        let likely = word.opcode() >= 0x14;
        match word.opcode() {
            0x00 => return self.special(word, pc, s, t),
            0x01 => return self.register_immediate(word, pc, s),
            0x02 => self.jump(word.jump_target(pc), Slot::Branch),
            0x03 => {
                self.set_word(31, pc.wrapping_add(8));
                self.jump(word.jump_target(pc), Slot::Call);
            }
            0x04 | 0x14 => self.branch(word, pc, s == t, likely),
            0x05 | 0x15 => self.branch(word, pc, s != t, likely),
            0x06 | 0x16 => self.branch(word, pc, s as i64 <= 0, likely),
            0x07 | 0x17 => self.branch(word, pc, s as i64 > 0, likely),
            0x08 => return self.set_checked(rt, (s as i32).checked_add(word.signed())),
            0x09 => self.set_word(rt, address),
            0x0a => self.set_double(rt, ((s as i64) < immediate).into()),
            0x0b => self.set_double(rt, (s < immediate as u64).into()),
            0x0c => self.set_double(rt, s & u64::from(word.unsigned())),
            0x0d => self.set_double(rt, s | u64::from(word.unsigned())),
            0x0e => self.set_double(rt, s ^ u64::from(word.unsigned())),
            0x0f => self.set_word(rt, word.unsigned() << 16),
            0x10 => return self.system_control(word, bus.cycles()),
            0x11 => return self.floating_point(word, pc),
            0x12 => return self.vector_unit(bus, word, pc),
            0x18 => return self.set_checked(rt, (s as i64).checked_add(immediate)),
            0x19 => self.set_double(rt, s.wrapping_add_signed(immediate)),
            0x1c => return self.multimedia(word).ok_or(Exception::Reserved),
            _ => return self.load_or_store(bus, word, address),
        }
        Ok(())
    }

    #[inline(always)]
    fn special<E>(&mut self, word: Word, pc: u32, s: u64, t: u64) -> Result<(), Exception<E>> {
        let (rd, sa) = (word.rd(), word.sa());
        let (s32, t32) = (s as u32, t as u32);
        match word.function() {
            0x00 => self.set_word(rd, t32 << sa),
            0x02 => self.set_word(rd, t32 >> sa),
            0x03 => self.set_word(rd, (t as i32 >> sa) as u32),
            0x04 => self.set_word(rd, t32.wrapping_shl(s32)),
            0x06 => self.set_word(rd, t32.wrapping_shr(s32)),
            0x07 => self.set_word(rd, (t as i32).wrapping_shr(s32) as u32),
            0x08 => self.jump(s32, Slot::RegisterJump),
            0x09 => {
                self.set_word(rd, pc.wrapping_add(8));
                self.jump(s32, if rd == 0 { Slot::RegisterJump } else { Slot::Call });
            }
            0x0a => self.set_double(rd, if t == 0 { s } else { self.low[rd] }),
            0x0b => self.set_double(rd, if t != 0 { s } else { self.low[rd] }),
            0x0c => return Err(Exception::Syscall),
            0x0d => return Err(Exception::Break),
            0x0f => {} // SYNC
            0x10..=0x13 | 0x18..=0x1b => self.multiplier(word, 0),
            0x14 => self.set_double(rd, t.wrapping_shl(s32)),
            0x16 => self.set_double(rd, t.wrapping_shr(s32)),
            0x17 => self.set_double(rd, (t as i64).wrapping_shr(s32) as u64),
            0x20 => return self.set_checked(rd, (s as i32).checked_add(t as i32)),
            0x21 => self.set_word(rd, s32.wrapping_add(t32)),
            0x22 => return self.set_checked(rd, (s as i32).checked_sub(t as i32)),
            0x23 => self.set_word(rd, s32.wrapping_sub(t32)),
            0x24 => self.set_double(rd, s & t),
            0x25 => self.set_double(rd, s | t),
            0x26 => self.set_double(rd, s ^ t),
            0x27 => self.set_double(rd, !(s | t)),
            0x28 => self.set_double(rd, self.sa.into()),
            0x29 => self.sa = s as u8 & 15,
            0x2a => self.set_double(rd, ((s as i64) < t as i64).into()),
            0x2b => self.set_double(rd, (s < t).into()),
            0x2c => return self.set_checked(rd, (s as i64).checked_add(t as i64)),
            0x2d => self.set_double(rd, s.wrapping_add(t)),
            0x2e => return self.set_checked(rd, (s as i64).checked_sub(t as i64)),
            0x2f => self.set_double(rd, s.wrapping_sub(t)),
            0x30..=0x37 => return trap(word.function(), s, t),
            0x38 => self.set_double(rd, t << sa),
            0x3a => self.set_double(rd, t >> sa),
            0x3b => self.set_double(rd, (t as i64 >> sa) as u64),
            0x3c => self.set_double(rd, t << (sa + 32)),
            0x3e => self.set_double(rd, t >> (sa + 32)),
            0x3f => self.set_double(rd, (t as i64 >> (sa + 32)) as u64),
            _ => return Err(Exception::Reserved),
        }
        Ok(())
    }

    fn register_immediate<E>(&mut self, word: Word, pc: u32, s: u64) -> Result<(), Exception<E>> {
        let kind = word.rt() as u32;
        match kind {
            0x00..=0x03 | 0x10..=0x13 => {
                let taken = (s as i64 >= 0) == (kind & 1 != 0);
                self.branch(word, pc, taken, kind & 2 != 0);
                if kind & 0x10 != 0 {
                    self.set_word(31, pc.wrapping_add(8));
                    if taken {
                        self.slot = Slot::Call;
                    }
                }
            }
            0x08..=0x0f => return trap(kind, s, extend(word.signed() as u32)),
            0x18 => self.sa = (s as u8 ^ word.unsigned() as u8) & 15,
            0x19 => self.sa = ((s as u8 ^ word.unsigned() as u8) & 7) * 2,
            _ => return Err(Exception::Reserved),
        }
        Ok(())
    }

    fn set_checked<E>(
        &mut self,
        index: usize,
        result: Option<impl Into<i64>>,
    ) -> Result<(), Exception<E>> {
        self.set_double(index, result.ok_or(Exception::Overflow)?.into() as u64);
        Ok(())
    }
}

/// `TGE` to `TNE`; their immediate forms number the conditions the same way.
fn trap<E>(condition: u32, a: u64, b: u64) -> Result<(), Exception<E>> {
    let holds = match condition & 7 {
        0 => a as i64 >= b as i64,
        1 => a >= b,
        2 => (a as i64) < b as i64,
        3 => a < b,
        4 => a == b,
        6 => a != b,
        _ => return Err(Exception::Reserved),
    };
    if holds { Err(Exception::Trap) } else { Ok(()) }
}

//! Loads and stores. The unaligned ones touch only the bytes they move, so a watch is exact.

use super::{Bus, Cpu, Exception, Executed, Word};

#[inline(always)]
fn aligned<E>(address: u32, size: usize) -> Result<u32, Exception<E>> {
    if (address as usize).is_multiple_of(size) {
        Ok(address)
    } else {
        Err(Exception::Misaligned(address))
    }
}

#[inline(always)]
pub(super) fn load<B: Bus, const N: usize>(
    bus: &mut B,
    address: u32,
) -> Result<[u8; N], Exception<B::Error>> {
    let mut bytes = [0; N];
    bus.load(aligned(address, N)?, &mut bytes).map_err(Exception::Bus)?;
    Ok(bytes)
}

#[inline(always)]
fn store<B: Bus, const N: usize>(bus: &mut B, address: u32, bytes: [u8; N]) -> Executed<B> {
    bus.store(aligned(address, N)?, &bytes).map_err(Exception::Bus)
}

/// For `LWL`, `SDR` and their kin: the first address moved, and which bytes of the register.
fn unaligned_part(address: u32, size: usize, left: bool) -> (u32, core::ops::Range<usize>) {
    let offset = address as usize % size;
    if left {
        (address - offset as u32, size - 1 - offset..size)
    } else {
        (address, 0..size - offset)
    }
}

impl Cpu {
    #[inline(always)]
    pub(super) fn load_or_store<B: Bus>(
        &mut self,
        bus: &mut B,
        word: Word,
        at: u32,
    ) -> Executed<B> {
        let (rt, t) = (word.rt(), self.low[word.rt()]);
        match word.opcode() {
            0x1a => self.load_part(bus, rt, at, 8, true)?,
            0x1b => self.load_part(bus, rt, at, 8, false)?,
            // Quadword accesses ignore the address's low bits.
            0x1e => self.set_quad(rt, u128::from_le_bytes(load(bus, at & !15)?)),
            0x1f => store(bus, at & !15, self.quad(rt).to_le_bytes())?,
            0x20 => self.set_double(rt, i8::from_le_bytes(load(bus, at)?) as u64),
            0x21 => self.set_double(rt, i16::from_le_bytes(load(bus, at)?) as u64),
            0x22 => self.load_part(bus, rt, at, 4, true)?,
            0x23 => self.set_word(rt, u32::from_le_bytes(load(bus, at)?)),
            0x24 => self.set_double(rt, u8::from_le_bytes(load(bus, at)?).into()),
            0x25 => self.set_double(rt, u16::from_le_bytes(load(bus, at)?).into()),
            0x26 => self.load_part(bus, rt, at, 4, false)?,
            0x27 => self.set_double(rt, u32::from_le_bytes(load(bus, at)?).into()),
            0x28 => store(bus, at, [t as u8])?,
            0x29 => store(bus, at, (t as u16).to_le_bytes())?,
            0x2a => store_part(bus, t, at, 4, true)?,
            0x2b => store(bus, at, (t as u32).to_le_bytes())?,
            0x2c => store_part(bus, t, at, 8, true)?,
            0x2d => store_part(bus, t, at, 8, false)?,
            0x2e => store_part(bus, t, at, 4, false)?,
            0x2f | 0x33 => {} // CACHE and PREF
            0x31 => self.fpu.registers[rt] = u32::from_le_bytes(load(bus, at)?),
            0x36 => self.vu0.set_quad(rt, u128::from_le_bytes(load(bus, at & !15)?)),
            0x37 => self.set_double(rt, u64::from_le_bytes(load(bus, at)?)),
            0x39 => store(bus, at, self.fpu.registers[rt].to_le_bytes())?,
            0x3e => store(bus, at & !15, self.vu0.quad(rt).to_le_bytes())?,
            0x3f => store(bus, at, t.to_le_bytes())?,
            _ => return Err(Exception::Reserved),
        }
        Ok(())
    }

    #[inline(never)]
    fn load_part<B: Bus>(
        &mut self,
        bus: &mut B,
        rt: usize,
        address: u32,
        size: usize,
        left: bool,
    ) -> Executed<B> {
        let (first, part) = unaligned_part(address, size, left);
        let loads_a_words_sign = size == 4 && part.end == 4;
        let mut bytes = self.low[rt].to_le_bytes();
        bus.load(first, &mut bytes[part]).map_err(Exception::Bus)?;
        let value = u64::from_le_bytes(bytes);
        if loads_a_words_sign {
            self.set_word(rt, value as u32);
        } else {
            self.set_double(rt, value);
        }
        Ok(())
    }
}

#[inline(never)]
fn store_part<B: Bus>(
    bus: &mut B,
    value: u64,
    address: u32,
    size: usize,
    left: bool,
) -> Executed<B> {
    let (first, part) = unaligned_part(address, size, left);
    bus.store(first, &value.to_le_bytes()[part]).map_err(Exception::Bus)
}

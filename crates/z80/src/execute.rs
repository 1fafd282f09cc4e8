//! Fetching, interrupts, and the unprefixed instructions with their IX and IY forms.
//!
//! The const parameter `X` is the pair that stands for HL: HL itself, IX or IY.

use crate::Bus;
use crate::alu::{CARRY, HALF, PARITY};
use crate::registers::{A, B, BC, DE, F, H, HL, IX, IY, L, Z80};

impl Z80 {
    /// Runs one instruction with its prefix, or one round of a repeating one, and returns its T-states.
    #[inline(always)]
    pub fn step(&mut self, bus: &mut impl Bus) -> u32 {
        let q = std::mem::take(&mut self.last).q;
        if self.halted {
            self.refresh = self.refresh.wrapping_add(1);
            return 4;
        }
        let opcode = self.opcode(bus);
        self.execute::<HL>(bus, opcode, q)
    }

    /// Whether it would take a maskable interrupt before its next instruction.
    #[inline]
    pub fn accepts_interrupt(&self) -> bool {
        self.iff1 && !self.last.defers_interrupt
    }

    /// Takes a maskable interrupt with $FF on the data bus, and returns its T-states.
    pub fn interrupt(&mut self, bus: &mut impl Bus) -> u32 {
        if std::mem::take(&mut self.last).read_iff2 {
            self.bytes[F] &= !PARITY;
        }
        (self.iff1, self.iff2, self.halted) = (false, false, false);
        self.refresh = self.refresh.wrapping_add(1);
        // In mode 0, $FF is `RST $38`, which is what mode 1 does.
        self.call(bus, 0x38);
        if self.interrupt_mode != 2 {
            return 13;
        }
        let handler = read_word(bus, u16::from_be_bytes([self.i, 0xFF]));
        self.jump(handler);
        19
    }

    /// A `DJNZ` to itself is how sound drivers wait, so its jumping rounds are run at once where the bus allows.
    #[inline(always)]
    fn count_down_and_jump(&mut self, bus: &mut impl Bus, may_repeat: bool) -> u32 {
        let at = self.pc.wrapping_sub(1);
        self.bytes[B] = self.bytes[B].wrapping_sub(1);
        let cycles = 1 + self.jump_relative(bus, self.bytes[B] != 0);
        if self.pc != at || !may_repeat {
            return cycles;
        }
        let more = (bus.spare_cycles() / u64::from(cycles))
            .saturating_sub(1)
            .min(u64::from(self.bytes[B] - 1)) as u8;
        self.bytes[B] -= more;
        self.refresh = self.refresh.wrapping_add(more);
        cycles * (1 + u32::from(more))
    }

    #[inline(never)]
    fn prefixed<const X: usize>(&mut self, bus: &mut impl Bus, q: u8) -> u32 {
        // A run of prefixes is taken one at a time, so that a step is always short.
        if matches!(bus.fetch(self.pc), 0xDD | 0xFD) {
            self.last.defers_interrupt = true;
            return 4;
        }
        let opcode = self.opcode(bus);
        4 + self.execute::<X>(bus, opcode, q)
    }

    #[inline(always)]
    #[rustfmt::skip]
    fn execute<const X: usize>(&mut self, bus: &mut impl Bus, opcode: u8, q: u8) -> u32 {
        let (row, column) = (opcode >> 3 & 7, opcode & 7);
        // Adding the displacement of (IX+d) takes eight T-states.
        let indexing = if X == HL { 0 } else { 8 };
        match opcode {
            0x00 => 4,
            0x76 => { self.halted = true; 4 }
            0xF3 => { (self.iff1, self.iff2) = (false, false); 4 }
            0xFB => { (self.iff1, self.iff2, self.last.defers_interrupt) = (true, true, true); 4 }

            // Byte loads.
            0x06 | 0x0E | 0x16 | 0x1E | 0x26 | 0x2E | 0x3E => { self.bytes[place::<X>(row)] = self.byte(bus); 7 }
            0x36 => { let at = self.operand::<X>(bus); let value = self.byte(bus); bus.write(at, value); if X == HL { 10 } else { 15 } }
            0x46 | 0x4E | 0x56 | 0x5E | 0x66 | 0x6E | 0x7E => { let at = self.operand::<X>(bus); self.bytes[usize::from(row)] = bus.read(at); 7 + indexing }
            0x70 | 0x71 | 0x72 | 0x73 | 0x74 | 0x75 | 0x77 => { let at = self.operand::<X>(bus); bus.write(at, self.bytes[usize::from(column)]); 7 + indexing }
            0x02 => { self.store_a(bus, self.pair(BC)); 7 }
            0x12 => { self.store_a(bus, self.pair(DE)); 7 }
            0x32 => { let at = self.word(bus); self.store_a(bus, at); 13 }
            0x0A => { self.load_a(bus, self.pair(BC)); 7 }
            0x1A => { self.load_a(bus, self.pair(DE)); 7 }
            0x3A => { let at = self.word(bus); self.load_a(bus, at); 13 }

            // Word loads, the stack and exchanges.
            0x01 | 0x11 | 0x21 | 0x31 => { let value = self.word(bus); self.set_coded_pair::<X>(opcode, value); 10 }
            0x22 => { self.store_absolute(bus, self.pair(X)); 16 }
            0x2A => { let value = self.load_absolute(bus); self.set_pair(X, value); 16 }
            0xF9 => { self.sp = self.pair(X); 6 }
            0xC1 | 0xD1 | 0xE1 => { let value = self.pop(bus); self.set_coded_pair::<X>(opcode, value); 10 }
            0xF1 => { let value = self.pop(bus); self.set_af(value); 10 }
            0xC5 | 0xD5 | 0xE5 => { self.push(bus, self.coded_pair::<X>(opcode)); 11 }
            0xF5 => { self.push(bus, self.af()); 11 }
            0x08 => { let af = self.af(); self.set_af(self.alternates[3]); self.alternates[3] = af; 4 }
            0xD9 => { self.exchange_pairs(); 4 }
            0xEB => { let de = self.pair(DE); self.set_pair(DE, self.pair(HL)); self.set_pair(HL, de); 4 }
            0xE3 => { self.wz = self.pop(bus); self.push(bus, self.pair(X)); self.set_pair(X, self.wz); 19 }

            // Arithmetic.
            0x04 | 0x0C | 0x14 | 0x1C | 0x24 | 0x2C | 0x3C => { let at = place::<X>(row); self.bytes[at] = self.increment(self.bytes[at]); 4 }
            0x05 | 0x0D | 0x15 | 0x1D | 0x25 | 0x2D | 0x3D => { let at = place::<X>(row); self.bytes[at] = self.decrement(self.bytes[at]); 4 }
            0x34 => { let at = self.operand::<X>(bus); let value = self.increment(bus.read(at)); bus.write(at, value); 11 + indexing }
            0x35 => { let at = self.operand::<X>(bus); let value = self.decrement(bus.read(at)); bus.write(at, value); 11 + indexing }
            0x03 | 0x13 | 0x23 | 0x33 => { self.set_coded_pair::<X>(opcode, self.coded_pair::<X>(opcode).wrapping_add(1)); 6 }
            0x0B | 0x1B | 0x2B | 0x3B => { self.set_coded_pair::<X>(opcode, self.coded_pair::<X>(opcode).wrapping_sub(1)); 6 }
            0x09 | 0x19 | 0x29 | 0x39 => { self.add_pair(X, self.coded_pair::<X>(opcode)); 11 }
            0x86 | 0x8E | 0x96 | 0x9E | 0xA6 | 0xAE | 0xB6 | 0xBE => { let at = self.operand::<X>(bus); self.accumulate(row, bus.read(at)); 7 + indexing }
            0xC6 | 0xCE | 0xD6 | 0xDE | 0xE6 | 0xEE | 0xF6 | 0xFE => { let value = self.byte(bus); self.accumulate(row, value); 7 }
            0x07 => { self.rotate_a(0); 4 }
            0x0F => { self.rotate_a(1); 4 }
            0x17 => { self.rotate_a(2); 4 }
            0x1F => { self.rotate_a(3); 4 }
            0x27 => { self.decimal_adjust(); 4 }
            0x2F => { self.complement_a(); 4 }
            0x37 => { self.replace_carry(CARRY, q); 4 }
            0x3F => { self.replace_carry(if self.carry() == 0 { CARRY } else { HALF }, q); 4 }

            // Jumps, calls and returns.
            0x10 => self.count_down_and_jump(bus, X == HL),
            0x18 => self.jump_relative(bus, true),
            0x20 | 0x28 | 0x30 | 0x38 => self.jump_relative(bus, self.condition(row & 3)),
            0xC3 => { let target = self.word(bus); self.jump(target); 10 }
            0xC2 | 0xCA | 0xD2 | 0xDA | 0xE2 | 0xEA | 0xF2 | 0xFA => { self.wz = self.word(bus); if self.condition(row) { self.pc = self.wz; } 10 }
            0xE9 => { self.pc = self.pair(X); 4 }
            0xCD => { let target = self.word(bus); self.call(bus, target); 17 }
            0xC4 | 0xCC | 0xD4 | 0xDC | 0xE4 | 0xEC | 0xF4 | 0xFC => { self.wz = self.word(bus); if self.condition(row) { self.call(bus, self.wz); 17 } else { 10 } }
            0xC7 | 0xCF | 0xD7 | 0xDF | 0xE7 | 0xEF | 0xF7 | 0xFF => { self.call(bus, u16::from(row) * 8); 11 }
            0xC9 => { self.return_from_call(bus); 10 }
            0xC0 | 0xC8 | 0xD0 | 0xD8 | 0xE0 | 0xE8 | 0xF0 | 0xF8 => if self.condition(row) { self.return_from_call(bus); 11 } else { 5 },

            // Ports.
            0xD3 => { let port = self.port(bus); bus.output(port, self.bytes[A]); self.note_store_of_a(port); 11 }
            0xDB => { let port = self.port(bus); self.bytes[A] = bus.input(port); self.wz = port.wrapping_add(1); 11 }

            // Prefixes.
            0xCB if X == HL => self.bit_instruction(bus),
            0xCB => { let at = self.operand::<X>(bus); self.indexed_bit_instruction(bus, at) }
            0xED => self.extended_instruction(bus),
            0xDD => self.prefixed::<IX>(bus, q),
            0xFD => self.prefixed::<IY>(bus, q),

            // What is left of $40 to $BF works on registers alone.
            _ if opcode < 0x80 => { self.bytes[place::<X>(row)] = self.bytes[place::<X>(column)]; 4 }
            _ => { self.accumulate(row, self.bytes[place::<X>(column)]); 4 }
        }
    }

    #[inline(always)]
    pub(crate) fn opcode(&mut self, bus: &mut impl Bus) -> u8 {
        self.refresh = self.refresh.wrapping_add(1);
        self.byte(bus)
    }

    #[inline(always)]
    pub(crate) fn byte(&mut self, bus: &mut impl Bus) -> u8 {
        let at = self.pc;
        self.pc = at.wrapping_add(1);
        bus.fetch(at)
    }

    #[inline(always)]
    fn word(&mut self, bus: &mut impl Bus) -> u16 {
        u16::from_le_bytes([self.byte(bus), self.byte(bus)])
    }

    #[inline(always)]
    fn port(&mut self, bus: &mut impl Bus) -> u16 {
        u16::from_le_bytes([self.byte(bus), self.bytes[A]])
    }

    /// The address of (HL), (IX+d) or (IY+d).
    #[inline(always)]
    fn operand<const X: usize>(&mut self, bus: &mut impl Bus) -> u16 {
        if X == HL {
            return self.pair(HL);
        }
        self.wz = self.pair(X).wrapping_add_signed((self.byte(bus) as i8).into());
        self.wz
    }

    #[inline(always)]
    fn load_a(&mut self, bus: &mut impl Bus, address: u16) {
        self.bytes[A] = bus.read(address);
        self.wz = address.wrapping_add(1);
    }

    #[inline(always)]
    fn store_a(&mut self, bus: &mut impl Bus, address: u16) {
        bus.write(address, self.bytes[A]);
        self.note_store_of_a(address);
    }

    #[inline(always)]
    fn note_store_of_a(&mut self, address: u16) {
        self.wz = u16::from_be_bytes([self.bytes[A], (address as u8).wrapping_add(1)]);
    }

    #[inline]
    pub(crate) fn load_absolute(&mut self, bus: &mut impl Bus) -> u16 {
        let address = self.word(bus);
        self.wz = address.wrapping_add(1);
        read_word(bus, address)
    }

    #[inline]
    pub(crate) fn store_absolute(&mut self, bus: &mut impl Bus, value: u16) {
        let address = self.word(bus);
        self.wz = address.wrapping_add(1);
        bus.write(address, value as u8);
        bus.write(self.wz, (value >> 8) as u8);
    }

    #[inline(always)]
    fn exchange_pairs(&mut self) {
        for (alternate, at) in [BC, DE, HL].into_iter().enumerate() {
            let value = self.pair(at);
            self.set_pair(at, self.alternates[alternate]);
            self.alternates[alternate] = value;
        }
    }

    #[inline(always)]
    fn push(&mut self, bus: &mut impl Bus, value: u16) {
        bus.write(self.sp.wrapping_sub(1), (value >> 8) as u8);
        self.sp = self.sp.wrapping_sub(2);
        bus.write(self.sp, value as u8);
    }

    #[inline(always)]
    fn pop(&mut self, bus: &mut impl Bus) -> u16 {
        let value = read_word(bus, self.sp);
        self.sp = self.sp.wrapping_add(2);
        value
    }

    #[inline(always)]
    fn jump(&mut self, target: u16) {
        (self.pc, self.wz) = (target, target);
    }

    #[inline(always)]
    fn jump_relative(&mut self, bus: &mut impl Bus, taken: bool) -> u32 {
        let offset = self.byte(bus) as i8;
        if !taken {
            return 7;
        }
        self.jump(self.pc.wrapping_add_signed(offset.into()));
        12
    }

    #[inline(always)]
    fn call(&mut self, bus: &mut impl Bus, target: u16) {
        self.push(bus, self.pc);
        self.jump(target);
    }

    #[inline(always)]
    pub(crate) fn return_from_call(&mut self, bus: &mut impl Bus) {
        let target = self.pop(bus);
        self.jump(target);
    }
}

/// Where the byte register with this number lives: after a prefix, H and L are the halves of IX or IY.
#[inline(always)]
fn place<const X: usize>(code: u8) -> usize {
    match usize::from(code) {
        H => X,
        L => X + 1,
        other => other,
    }
}

#[inline(always)]
fn read_word(bus: &mut impl Bus, address: u16) -> u16 {
    u16::from_le_bytes([bus.read(address), bus.read(address.wrapping_add(1))])
}

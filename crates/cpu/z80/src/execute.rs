//! Fetching, interrupts, and the unprefixed instructions with their IX and IY forms.
//!
//! The const parameter `X` is the pair that stands for HL: HL itself, IX or IY.

use crate::Bus;
use crate::alu::{CARRY, HALF, PARITY};
use crate::registers::{A, B, BC, DE, F, H, HL, IX, IY, Kind, L, Z80};

/// A Z80 that is running. It holds the fields that every instruction touches, so that they can stay
/// in the host's registers, and puts them back when it is dropped.
pub(crate) struct Core<'a> {
    pub z80: &'a mut Z80,
    pub pc: u16,
    pub refresh: u8,
}

impl Drop for Core<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        (self.z80.pc, self.z80.refresh) = (self.pc, self.refresh);
    }
}

/// A `match` on a byte whose every arm is `$body`, with `$name` a constant that the compiler folds into it.
#[rustfmt::skip]
macro_rules! for_each_value {
    ($byte:expr, $name:ident => $body:expr) => {
        for_each_value!($byte, $name => $body;
            0x00 0x01 0x02 0x03 0x04 0x05 0x06 0x07 0x08 0x09 0x0A 0x0B 0x0C 0x0D 0x0E 0x0F
            0x10 0x11 0x12 0x13 0x14 0x15 0x16 0x17 0x18 0x19 0x1A 0x1B 0x1C 0x1D 0x1E 0x1F
            0x20 0x21 0x22 0x23 0x24 0x25 0x26 0x27 0x28 0x29 0x2A 0x2B 0x2C 0x2D 0x2E 0x2F
            0x30 0x31 0x32 0x33 0x34 0x35 0x36 0x37 0x38 0x39 0x3A 0x3B 0x3C 0x3D 0x3E 0x3F
            0x40 0x41 0x42 0x43 0x44 0x45 0x46 0x47 0x48 0x49 0x4A 0x4B 0x4C 0x4D 0x4E 0x4F
            0x50 0x51 0x52 0x53 0x54 0x55 0x56 0x57 0x58 0x59 0x5A 0x5B 0x5C 0x5D 0x5E 0x5F
            0x60 0x61 0x62 0x63 0x64 0x65 0x66 0x67 0x68 0x69 0x6A 0x6B 0x6C 0x6D 0x6E 0x6F
            0x70 0x71 0x72 0x73 0x74 0x75 0x76 0x77 0x78 0x79 0x7A 0x7B 0x7C 0x7D 0x7E 0x7F
            0x80 0x81 0x82 0x83 0x84 0x85 0x86 0x87 0x88 0x89 0x8A 0x8B 0x8C 0x8D 0x8E 0x8F
            0x90 0x91 0x92 0x93 0x94 0x95 0x96 0x97 0x98 0x99 0x9A 0x9B 0x9C 0x9D 0x9E 0x9F
            0xA0 0xA1 0xA2 0xA3 0xA4 0xA5 0xA6 0xA7 0xA8 0xA9 0xAA 0xAB 0xAC 0xAD 0xAE 0xAF
            0xB0 0xB1 0xB2 0xB3 0xB4 0xB5 0xB6 0xB7 0xB8 0xB9 0xBA 0xBB 0xBC 0xBD 0xBE 0xBF
            0xC0 0xC1 0xC2 0xC3 0xC4 0xC5 0xC6 0xC7 0xC8 0xC9 0xCA 0xCB 0xCC 0xCD 0xCE 0xCF
            0xD0 0xD1 0xD2 0xD3 0xD4 0xD5 0xD6 0xD7 0xD8 0xD9 0xDA 0xDB 0xDC 0xDD 0xDE 0xDF
            0xE0 0xE1 0xE2 0xE3 0xE4 0xE5 0xE6 0xE7 0xE8 0xE9 0xEA 0xEB 0xEC 0xED 0xEE 0xEF
            0xF0 0xF1 0xF2 0xF3 0xF4 0xF5 0xF6 0xF7 0xF8 0xF9 0xFA 0xFB 0xFC 0xFD 0xFE 0xFF)
    };
    ($byte:expr, $name:ident => $body:expr; $($value:literal)*) => {
        match $byte { $($value => { const $name: u8 = $value; $body })* }
    };
}

impl Z80 {
    /// Runs one instruction with its prefix, or one round of a repeating one, and returns its T-states.
    pub fn step(&mut self, bus: &mut impl Bus) -> u32 {
        let mut total = 0;
        self.run(bus, |_, cycles, _| {
            total = cycles;
            false
        });
        total
    }

    /// Takes steps for as long as `goes_on`, which is told each one's T-states and the next one's address.
    #[inline(always)]
    pub fn run<B: Bus>(&mut self, bus: &mut B, mut goes_on: impl FnMut(&mut B, u32, u16) -> bool) {
        let mut core = self.core();
        while !core.z80.halted {
            let q = std::mem::take(&mut core.z80.last).q;
            let opcode = core.opcode(bus);
            let cycles = for_each_value!(opcode, OPCODE => core.execute::<HL>(bus, OPCODE, q));
            if !goes_on(bus, cycles, core.pc) {
                return;
            }
        }
        core.z80.last = Default::default();
        loop {
            core.refresh = core.refresh.wrapping_add(1);
            if !goes_on(bus, 4, core.pc) {
                return;
            }
        }
    }

    /// Whether it would take a maskable interrupt before its next instruction.
    #[inline]
    pub fn accepts_interrupt(&self) -> bool {
        self.iff1 && self.last.kind != Kind::DefersInterrupt
    }

    /// Takes a maskable interrupt with $FF on the data bus, and returns its T-states.
    pub fn interrupt(&mut self, bus: &mut impl Bus) -> u32 {
        let mut core = self.core();
        if std::mem::take(&mut core.z80.last).kind == Kind::ReadIff2 {
            core.z80.bytes[F] &= !PARITY;
        }
        (core.z80.iff1, core.z80.iff2, core.z80.halted) = (false, false, false);
        core.refresh = core.refresh.wrapping_add(1);
        // In mode 0, $FF is `RST $38`, which is what mode 1 does.
        core.call(bus, 0x38);
        if core.z80.interrupt_mode != 2 {
            return 13;
        }
        let handler = read_word(bus, u16::from_be_bytes([core.z80.i, 0xFF]));
        core.jump(handler);
        19
    }

    #[inline(always)]
    fn core(&mut self) -> Core<'_> {
        Core { pc: self.pc, refresh: self.refresh, z80: self }
    }
}

impl Core<'_> {
    /// Runs code that is not inlined on a copy, so that this one's address is never taken.
    #[inline(always)]
    fn out_of_line(&mut self, run: impl FnOnce(&mut Core) -> u32) -> u32 {
        let mut copy = Core { z80: self.z80, pc: self.pc, refresh: self.refresh };
        let cycles = run(&mut copy);
        (self.pc, self.refresh) = (copy.pc, copy.refresh);
        cycles
    }

    /// A `DJNZ` to itself is how sound drivers wait, so its jumping rounds are run at once where the bus allows.
    #[inline(always)]
    fn count_down_and_jump(&mut self, bus: &mut impl Bus, may_repeat: bool) -> u32 {
        let at = self.pc.wrapping_sub(1);
        self.z80.bytes[B] = self.z80.bytes[B].wrapping_sub(1);
        let cycles = 1 + self.jump_relative(bus, self.z80.bytes[B] != 0);
        if self.pc != at || !may_repeat {
            return cycles;
        }
        let more = (bus.spare_cycles() / u64::from(cycles))
            .saturating_sub(1)
            .min(u64::from(self.z80.bytes[B] - 1)) as u8;
        self.z80.bytes[B] -= more;
        self.refresh = self.refresh.wrapping_add(more);
        cycles * (1 + u32::from(more))
    }

    #[inline(never)]
    fn prefixed<const X: usize>(&mut self, bus: &mut impl Bus, q: u8) -> u32 {
        // A run of prefixes is taken one at a time, so that a step is always short.
        if matches!(bus.fetch(self.pc), 0xDD | 0xFD) {
            self.z80.last.kind = Kind::DefersInterrupt;
            return 4;
        }
        let opcode = self.opcode(bus);
        4 + self.execute::<X>(bus, opcode, q)
    }

    // A debug build would not fold the 256 copies, and would take minutes over them.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[rustfmt::skip]
    fn execute<const X: usize>(&mut self, bus: &mut impl Bus, opcode: u8, q: u8) -> u32 {
        let (row, column) = (opcode >> 3 & 7, opcode & 7);
        // Adding the displacement of (IX+d) takes eight T-states.
        let indexing = if X == HL { 0 } else { 8 };
        match opcode {
            0x00 => 4,
            0x76 => { self.z80.halted = true; 4 }
            0xF3 => { (self.z80.iff1, self.z80.iff2) = (false, false); 4 }
            0xFB => { (self.z80.iff1, self.z80.iff2, self.z80.last.kind) = (true, true, Kind::DefersInterrupt); 4 }

            // Byte loads.
            0x06 | 0x0E | 0x16 | 0x1E | 0x26 | 0x2E | 0x3E => { self.z80.bytes[place::<X>(row)] = self.byte(bus); 7 }
            0x36 => { let at = self.operand::<X>(bus); let value = self.byte(bus); bus.write(at, value); if X == HL { 10 } else { 15 } }
            0x46 | 0x4E | 0x56 | 0x5E | 0x66 | 0x6E | 0x7E => { let at = self.operand::<X>(bus); self.z80.bytes[usize::from(row)] = bus.read(at); 7 + indexing }
            0x70 | 0x71 | 0x72 | 0x73 | 0x74 | 0x75 | 0x77 => { let at = self.operand::<X>(bus); bus.write(at, self.z80.bytes[usize::from(column)]); 7 + indexing }
            0x02 => { self.store_a(bus, self.z80.pair(BC)); 7 }
            0x12 => { self.store_a(bus, self.z80.pair(DE)); 7 }
            0x32 => { let at = self.word(bus); self.store_a(bus, at); 13 }
            0x0A => { self.load_a(bus, self.z80.pair(BC)); 7 }
            0x1A => { self.load_a(bus, self.z80.pair(DE)); 7 }
            0x3A => { let at = self.word(bus); self.load_a(bus, at); 13 }

            // Word loads, the stack and exchanges.
            0x01 | 0x11 | 0x21 | 0x31 => { let value = self.word(bus); self.z80.set_coded_pair::<X>(opcode, value); 10 }
            0x22 => { self.store_absolute(bus, self.z80.pair(X)); 16 }
            0x2A => { let value = self.load_absolute(bus); self.z80.set_pair(X, value); 16 }
            0xF9 => { self.z80.sp = self.z80.pair(X); 6 }
            0xC1 | 0xD1 | 0xE1 => { let value = self.pop(bus); self.z80.set_coded_pair::<X>(opcode, value); 10 }
            0xF1 => { let value = self.pop(bus); self.z80.set_af(value); 10 }
            0xC5 | 0xD5 | 0xE5 => { self.push(bus, self.z80.coded_pair::<X>(opcode)); 11 }
            0xF5 => { self.push(bus, self.z80.af()); 11 }
            0x08 => { let af = self.z80.af(); self.z80.set_af(self.z80.alternates[3]); self.z80.alternates[3] = af; 4 }
            0xD9 => { self.exchange_pairs(); 4 }
            0xEB => { let de = self.z80.pair(DE); self.z80.set_pair(DE, self.z80.pair(HL)); self.z80.set_pair(HL, de); 4 }
            0xE3 => { self.z80.wz = self.pop(bus); self.push(bus, self.z80.pair(X)); self.z80.set_pair(X, self.z80.wz); 19 }

            // Arithmetic.
            0x04 | 0x0C | 0x14 | 0x1C | 0x24 | 0x2C | 0x3C => { let at = place::<X>(row); self.z80.bytes[at] = self.z80.increment(self.z80.bytes[at]); 4 }
            0x05 | 0x0D | 0x15 | 0x1D | 0x25 | 0x2D | 0x3D => { let at = place::<X>(row); self.z80.bytes[at] = self.z80.decrement(self.z80.bytes[at]); 4 }
            0x34 => { let at = self.operand::<X>(bus); let value = self.z80.increment(bus.read(at)); bus.write(at, value); 11 + indexing }
            0x35 => { let at = self.operand::<X>(bus); let value = self.z80.decrement(bus.read(at)); bus.write(at, value); 11 + indexing }
            0x03 | 0x13 | 0x23 | 0x33 => { self.z80.set_coded_pair::<X>(opcode, self.z80.coded_pair::<X>(opcode).wrapping_add(1)); 6 }
            0x0B | 0x1B | 0x2B | 0x3B => { self.z80.set_coded_pair::<X>(opcode, self.z80.coded_pair::<X>(opcode).wrapping_sub(1)); 6 }
            0x09 | 0x19 | 0x29 | 0x39 => { self.z80.add_pair(X, self.z80.coded_pair::<X>(opcode)); 11 }
            0x86 | 0x8E | 0x96 | 0x9E | 0xA6 | 0xAE | 0xB6 | 0xBE => { let at = self.operand::<X>(bus); self.z80.accumulate(row, bus.read(at)); 7 + indexing }
            0xC6 | 0xCE | 0xD6 | 0xDE | 0xE6 | 0xEE | 0xF6 | 0xFE => { let value = self.byte(bus); self.z80.accumulate(row, value); 7 }
            0x07 => { self.z80.rotate_a(0); 4 }
            0x0F => { self.z80.rotate_a(1); 4 }
            0x17 => { self.z80.rotate_a(2); 4 }
            0x1F => { self.z80.rotate_a(3); 4 }
            0x27 => { self.z80.decimal_adjust(); 4 }
            0x2F => { self.z80.complement_a(); 4 }
            0x37 => { self.z80.replace_carry(CARRY, q); 4 }
            0x3F => { self.z80.replace_carry(if self.z80.carry() == 0 { CARRY } else { HALF }, q); 4 }

            // Jumps, calls and returns.
            0x10 => self.count_down_and_jump(bus, X == HL),
            0x18 => self.jump_relative(bus, true),
            0x20 | 0x28 | 0x30 | 0x38 => self.jump_relative(bus, self.z80.condition(row & 3)),
            0xC3 => { let target = self.word(bus); self.jump(target); 10 }
            0xC2 | 0xCA | 0xD2 | 0xDA | 0xE2 | 0xEA | 0xF2 | 0xFA => { self.z80.wz = self.word(bus); if self.z80.condition(row) { self.pc = self.z80.wz; } 10 }
            0xE9 => { self.pc = self.z80.pair(X); 4 }
            0xCD => { let target = self.word(bus); self.call(bus, target); 17 }
            0xC4 | 0xCC | 0xD4 | 0xDC | 0xE4 | 0xEC | 0xF4 | 0xFC => { self.z80.wz = self.word(bus); if self.z80.condition(row) { self.call(bus, self.z80.wz); 17 } else { 10 } }
            0xC7 | 0xCF | 0xD7 | 0xDF | 0xE7 | 0xEF | 0xF7 | 0xFF => { self.call(bus, u16::from(row) * 8); 11 }
            0xC9 => { self.return_from_call(bus); 10 }
            0xC0 | 0xC8 | 0xD0 | 0xD8 | 0xE0 | 0xE8 | 0xF0 | 0xF8 => if self.z80.condition(row) { self.return_from_call(bus); 11 } else { 5 },

            // Ports.
            0xD3 => { let port = self.port(bus); bus.output(port, self.z80.bytes[A]); self.note_store_of_a(port); 11 }
            0xDB => { let port = self.port(bus); self.z80.bytes[A] = bus.input(port); self.z80.wz = port.wrapping_add(1); 11 }

            // Prefixes.
            0xCB if X == HL => self.out_of_line(|core| core.bit_instruction(bus)),
            0xCB => { let at = self.operand::<X>(bus); self.indexed_bit_instruction(bus, at) }
            0xED => self.out_of_line(|core| core.extended_instruction(bus)),
            0xDD => self.out_of_line(|core| core.prefixed::<IX>(bus, q)),
            0xFD => self.out_of_line(|core| core.prefixed::<IY>(bus, q)),

            // What is left of $40 to $BF works on registers alone.
            _ if opcode < 0x80 => { self.z80.bytes[place::<X>(row)] = self.z80.bytes[place::<X>(column)]; 4 }
            _ => { self.z80.accumulate(row, self.z80.bytes[place::<X>(column)]); 4 }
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
        u16::from_le_bytes([self.byte(bus), self.z80.bytes[A]])
    }

    /// The address of (HL), (IX+d) or (IY+d).
    #[inline(always)]
    fn operand<const X: usize>(&mut self, bus: &mut impl Bus) -> u16 {
        if X == HL {
            return self.z80.pair(HL);
        }
        self.z80.wz = self.z80.pair(X).wrapping_add_signed((self.byte(bus) as i8).into());
        self.z80.wz
    }

    #[inline(always)]
    fn load_a(&mut self, bus: &mut impl Bus, address: u16) {
        self.z80.bytes[A] = bus.read(address);
        self.z80.wz = address.wrapping_add(1);
    }

    #[inline(always)]
    fn store_a(&mut self, bus: &mut impl Bus, address: u16) {
        bus.write(address, self.z80.bytes[A]);
        self.note_store_of_a(address);
    }

    #[inline(always)]
    fn note_store_of_a(&mut self, address: u16) {
        self.z80.wz = u16::from_be_bytes([self.z80.bytes[A], (address as u8).wrapping_add(1)]);
    }

    #[inline(always)]
    pub(crate) fn load_absolute(&mut self, bus: &mut impl Bus) -> u16 {
        let address = self.word(bus);
        self.z80.wz = address.wrapping_add(1);
        read_word(bus, address)
    }

    #[inline(always)]
    pub(crate) fn store_absolute(&mut self, bus: &mut impl Bus, value: u16) {
        let address = self.word(bus);
        self.z80.wz = address.wrapping_add(1);
        bus.write(address, value as u8);
        bus.write(self.z80.wz, (value >> 8) as u8);
    }

    #[inline(always)]
    fn exchange_pairs(&mut self) {
        for (alternate, at) in [BC, DE, HL].into_iter().enumerate() {
            let value = self.z80.pair(at);
            self.z80.set_pair(at, self.z80.alternates[alternate]);
            self.z80.alternates[alternate] = value;
        }
    }

    #[inline(always)]
    fn push(&mut self, bus: &mut impl Bus, value: u16) {
        bus.write(self.z80.sp.wrapping_sub(1), (value >> 8) as u8);
        self.z80.sp = self.z80.sp.wrapping_sub(2);
        bus.write(self.z80.sp, value as u8);
    }

    #[inline(always)]
    fn pop(&mut self, bus: &mut impl Bus) -> u16 {
        let value = read_word(bus, self.z80.sp);
        self.z80.sp = self.z80.sp.wrapping_add(2);
        value
    }

    #[inline(always)]
    fn jump(&mut self, target: u16) {
        (self.pc, self.z80.wz) = (target, target);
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

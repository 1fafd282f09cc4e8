//! The R5900's multimedia instructions, lane by lane where lanes move and word by word elsewhere.

use sameframe_machine::isa::Operand;

use super::builder::{Builder, part};
use crate::r5900::registers::{HI, LO, SA};

#[rustfmt::skip]
const NAMES: [&str; 64] = [
    "madd", "maddu", "", "", "plzcw", "", "", "", "", "", "", "", "", "", "", "",
    "mfhi1", "mthi1", "mflo1", "mtlo1", "", "", "", "", "mult1", "multu1", "div1", "divu1", "", "", "", "",
    "madd1", "maddu1", "", "", "", "", "", "", "", "", "", "", "", "", "", "",
    "", "", "", "", "psllh", "", "psrlh", "psrah", "", "", "", "", "psllw", "", "psrlw", "psraw",
];

/// MMI0 to MMI3.
#[rustfmt::skip]
const TABLES: [[&str; 32]; 4] = [
    [
        "paddw", "psubw", "pcgtw", "pmaxw", "paddh", "psubh", "pcgth", "pmaxh",
        "paddb", "psubb", "pcgtb", "", "", "", "", "",
        "paddsw", "psubsw", "pextlw", "ppacw", "paddsh", "psubsh", "pextlh", "ppach",
        "paddsb", "psubsb", "pextlb", "ppacb", "", "", "pext5", "ppac5",
    ],
    [
        "", "pabsw", "pceqw", "pminw", "padsbh", "pabsh", "pceqh", "pminh",
        "", "", "pceqb", "", "", "", "", "",
        "padduw", "psubuw", "pextuw", "", "padduh", "psubuh", "pextuh", "",
        "paddub", "psubub", "pextub", "qfsrv", "", "", "", "",
    ],
    [
        "pmaddw", "", "psllvw", "psrlvw", "pmsubw", "", "", "",
        "pmfhi", "pmflo", "pinth", "", "pmultw", "pdivw", "pcpyld", "",
        "pmaddh", "phmadh", "pand", "pxor", "pmsubh", "phmsbh", "", "",
        "", "", "pexeh", "prevh", "pmulth", "pdivbw", "pexew", "prot3w",
    ],
    [
        "pmadduw", "", "", "psravw", "", "", "", "",
        "pmthi", "pmtlo", "pinteh", "", "pmultuw", "pdivuw", "pcpyud", "",
        "", "", "por", "pnor", "", "", "", "",
        "", "", "pexch", "pcpyh", "", "", "pexcw", "",
    ],
];

/// Accumulator `index` of the eight words in HI and LO.
fn accumulator(index: usize) -> Operand {
    part(if index & 2 == 0 { LO } else { HI }, 64 * (index / 4) + 32 * (index & 1), 32)
}

impl Builder {
    pub(super) fn multimedia(&mut self) -> Option<()> {
        let (function, sa) = (self.word.function() as usize, self.word.sa());
        let mnemonic = match function {
            0x08 | 0x28 | 0x09 | 0x29 => TABLES[2 * (function & 1) + (function >> 5)][sa],
            0x30 => ["pmfhl.lw", "pmfhl.uw", "pmfhl.slw", "pmfhl.lh", "pmfhl.sh"].get(sa)?,
            0x31 => ["pmthl.lw"].get(sa)?,
            _ => NAMES[function],
        };
        let syntax = match function {
            0x00 | 0x01 => self.multiplier(0),
            0x10..=0x21 => self.multiplier(1),
            0x30 => self.gather(sa),
            0x34.. => self.in_lanes(32, &[self.word.rt()], " d,t,h"),
            _ => self.parallel(mnemonic),
        };
        self.name(mnemonic, syntax)
    }

    fn lane(index: usize, bits: usize, lane: usize) -> Operand {
        part(index as u8, bits * lane, bits)
    }

    /// Each lane of `rd` comes from the same lane of the `sources`.
    fn in_lanes(&mut self, bits: usize, sources: &[usize], syntax: &'static str) -> &'static str {
        for lane in 0..128 / bits {
            let sources: Vec<_> = sources.iter().map(|&r| Self::lane(r, bits, lane)).collect();
            self.compute(Self::lane(self.word.rd(), bits, lane), &sources);
        }
        syntax
    }

    /// Each lane of `rd` is a copy of the one that `pick` gives: a register and a lane.
    fn permute(&mut self, bits: usize, pick: impl Fn(usize) -> (usize, usize)) -> &'static str {
        for lane in 0..128 / bits {
            let (register, from) = pick(lane);
            self.copy(Self::lane(self.word.rd(), bits, lane), Self::lane(register, bits, from));
        }
        " d,s,t"
    }

    fn shuffle(&mut self, bits: usize, order: [usize; 4]) -> &'static str {
        let rt = self.word.rt();
        self.permute(bits, |lane| (rt, lane & 4 | order[lane % 4]));
        " d,t"
    }

    fn parallel(&mut self, mnemonic: &str) -> &'static str {
        let (rs, rt) = (self.word.rs(), self.word.rt());
        let bits = [("b", 8), ("h", 16)].iter().find(|(end, _)| mnemonic.ends_with(end));
        let bits = bits.map_or(32, |&(_, bits)| bits);
        let (half, pair) = (64 / bits, [rt, rs]);
        let adds = mnemonic == "por" || mnemonic.starts_with("padd");
        match mnemonic {
            // Compilers move a whole register with these.
            _ if adds && (rs == 0 || rt == 0) => self.permute(128, |_| (rs | rt, 0)),
            "plzcw" => {
                (0..2).for_each(|lane| {
                    self.compute(Self::lane(self.word.rd(), 32, lane), &[Self::lane(rs, 32, lane)]);
                });
                " d,s"
            }
            "pextlw" | "pextlh" | "pextlb" => self.permute(bits, |i| (pair[i % 2], i / 2)),
            "pextuw" | "pextuh" | "pextub" => self.permute(bits, |i| (pair[i % 2], half + i / 2)),
            "ppacw" | "ppach" | "ppacb" => self.permute(bits, |i| (pair[i / half], i % half * 2)),
            "pinth" => self.permute(16, |i| (pair[i % 2], i % 2 * 4 + i / 2)),
            "pinteh" => self.permute(16, |i| (pair[i % 2], i & 6)),
            "pcpyld" => self.permute(64, |i| (pair[i], 0)),
            "pcpyud" => self.permute(64, |i| (pair[1 - i], 1)),
            "pexeh" | "pexew" => self.shuffle(bits, [2, 1, 0, 3]),
            "pexch" | "pexcw" => self.shuffle(bits, [0, 2, 1, 3]),
            "prevh" => self.shuffle(16, [3, 2, 1, 0]),
            "prot3w" => self.shuffle(32, [1, 2, 0, 3]),
            "pcpyh" => self.shuffle(16, [0; 4]),
            "pabsw" | "pabsh" | "pext5" | "ppac5" => self.in_lanes(32, &[rt], " d,t"),
            "psllvw" | "psrlvw" | "psravw" => self.in_lanes(64, &[rt, rs], " d,t,s"),
            "qfsrv" => {
                self.compute(self.d(128), &[self.s(128), self.t(128), part(SA, 0, 32)]);
                " d,s,t"
            }
            "pmfhi" | "pmflo" => {
                self.copy(self.d(128), part(HI + self.word.sa() as u8 % 2, 0, 128));
                " d"
            }
            "pmthi" | "pmtlo" => {
                self.copy(part(HI + self.word.sa() as u8 % 2, 0, 128), self.s(128));
                " s"
            }
            "pmthl.lw" => {
                (0..4).for_each(|lane| self.copy(accumulator(2 * lane), Self::lane(rs, 32, lane)));
                " s"
            }
            "pdivbw" => {
                for (id, lane) in [LO, HI].into_iter().flat_map(|id| (0..4).map(move |l| (id, l))) {
                    self.compute(part(id, 32 * lane, 32), &[Self::lane(rs, 32, lane), self.t(16)]);
                }
                " s,t"
            }
            "pmulth" | "pmaddh" | "pmsubh" | "phmadh" | "phmsbh" => {
                self.halfword_products(mnemonic)
            }
            "pmultw" | "pmultuw" | "pmaddw" | "pmadduw" | "pmsubw" | "pdivw" | "pdivuw" => {
                self.word_products(mnemonic)
            }
            _ => self.in_lanes(32, &[rs, rt], " d,s,t"),
        }
    }

    fn word_products(&mut self, mnemonic: &str) -> &'static str {
        let divides = mnemonic.starts_with("pdiv");
        let accumulates = !divides && !mnemonic.starts_with("pmult");
        for pipe in 0..2 {
            let sources = [self.word.rs() as u8, self.word.rt() as u8, LO, HI];
            let sources = sources.map(|id| part(id, 64 * pipe, 32));
            let sources = &sources[..if accumulates { 4 } else { 2 }];
            self.compute(part(LO, 64 * pipe, 64), sources);
            self.compute(part(HI, 64 * pipe, 64), sources);
            if !divides {
                self.compute(Self::lane(self.word.rd(), 64, pipe), sources);
            }
        }
        if divides { " s,t" } else { " d,s,t" }
    }

    fn halfword_products(&mut self, mnemonic: &str) -> &'static str {
        for index in 0..8 {
            let bits = if mnemonic.starts_with("ph") && index % 2 == 0 { 32 } else { 16 };
            let [s, t] = [self.word.rs(), self.word.rt()].map(|r| part(r as u8, 16 * index, bits));
            let sources = [s, t, accumulator(index)];
            let sources = &sources[..if matches!(mnemonic, "pmaddh" | "pmsubh") { 3 } else { 2 }];
            self.compute(accumulator(index), sources);
            if index % 2 == 0 {
                self.compute(Self::lane(self.word.rd(), 32, index / 2), sources);
            }
        }
        " d,s,t"
    }

    /// `PMFHL`.
    fn gather(&mut self, format: usize) -> &'static str {
        let bits = [32, 32, 64, 16, 16][format];
        for lane in 0..128 / bits {
            let target = Self::lane(self.word.rd(), bits, lane);
            match format {
                0 | 1 => self.copy(target, accumulator(2 * lane + format)),
                2 => self.compute(target, &[accumulator(4 * lane), accumulator(4 * lane + 2)]),
                3 => self.copy(target, accumulator(lane)),
                _ => self.compute(target, &[accumulator(lane)]),
            }
        }
        " d"
    }
}

//! The GTE's transfers, and which inputs decide each result of each command.
//!
//! A command is followed through the stages that psx-spx gives it, with sets of register halves
//! in place of numbers. So RTPT's second screen x is known to come from V1 and two matrix rows.

use std::array::from_fn;

use sameframe_machine::isa::{Op, Operand, Span};
use sameframe_math::gte::{command, control, data};

use super::builder::{Builder, part};
use super::names::GTE;

/// One bit for each half of each of the 64 registers.
type Halves = u128;
type Triple = [Halves; 3];

const CONTROL: usize = 32;

fn register(index: usize) -> Operand {
    part(GTE + index as u8, 0, 32)
}

fn operands(halves: Halves) -> Vec<Operand> {
    let operand = |index: usize| match halves >> (2 * index) & 3 {
        0 => None,
        3 => Some(register(index)),
        half => Some(part(GTE + index as u8, 16 * (half as usize - 1), 16)),
    };
    (0..64).filter_map(operand).collect()
}

fn union(a: Triple, b: Triple) -> Triple {
    from_fn(|i| a[i] | b[i])
}

/// What each half of a register has come from so far.
struct Pipeline {
    origins: [Halves; 128],
    /// The register whose old value each one holds unchanged, if any does.
    copy_of: [Option<usize>; 64],
    read: Halves,
}

impl Pipeline {
    fn half(&mut self, index: usize) -> Halves {
        self.read |= self.origins[index];
        self.origins[index]
    }

    fn get(&mut self, register: usize) -> Halves {
        self.half(2 * register) | self.half(2 * register + 1)
    }

    fn triple(&mut self, first: usize) -> Triple {
        from_fn(|i| self.get(first + i))
    }

    fn vertex(&mut self, number: usize) -> Triple {
        from_fn(|i| self.half(4 * number + i))
    }

    fn element(&mut self, matrix: usize, index: usize) -> Halves {
        self.half(2 * (CONTROL + matrix) + index)
    }

    fn set(&mut self, register: usize, halves: [Halves; 2]) {
        self.origins[2 * register..][..2].copy_from_slice(&halves);
        self.copy_of[register] = None;
    }

    fn push(&mut self, oldest: usize, newest: usize, halves: [Halves; 2]) {
        self.origins.copy_within(2 * oldest + 2..2 * newest + 2, 2 * oldest);
        self.copy_of.copy_within(oldest + 1..=newest, oldest);
        self.set(newest, halves);
    }

    fn store(&mut self, sums: Triple) {
        for (i, sum) in sums.into_iter().enumerate() {
            self.set(data::MAC1 + i, [sum; 2]);
            self.set(data::IR1 + i, [sum; 2]);
        }
    }

    fn transform(&mut self, matrix: usize, vector: Triple, offset: Option<usize>) -> Triple {
        let offset = offset.map_or([0; 3], |first| self.triple(CONTROL + first));
        from_fn(|i| {
            (0..3).fold(offset[i], |all, j| all | self.element(matrix, 3 * i + j) | vector[j])
        })
    }

    fn project(&mut self, vertices: usize) {
        for number in 0..vertices {
            let vertex = self.vertex(number);
            let [x, y, z] = self.transform(control::RT11RT12, vertex, Some(control::TRX));
            self.store([x, y, z]);
            self.push(data::SZ0, data::SZ3, [z; 2]);
            let scale = z | self.get(CONTROL + control::H);
            let [offset_x, offset_y] = from_fn(|axis| self.get(CONTROL + control::OFX + axis));
            self.push(data::SXY0, data::SXY2, [x | scale | offset_x, y | scale | offset_y]);
            let fog = scale | self.get(CONTROL + control::DQA) | self.get(CONTROL + control::DQB);
            self.set(data::MAC0, [fog; 2]);
            self.set(data::IR0, [fog; 2]);
        }
    }

    fn average_depth(&mut self, oldest: usize, scale: usize) {
        let all = (oldest..=data::SZ3).fold(self.get(CONTROL + scale), |all, z| all | self.get(z));
        self.set(data::MAC0, [all; 2]);
        self.set(data::OTZ, [all; 2]);
    }

    fn multiply_and_add(&mut self, word: u32) {
        let [offset, vector, matrix] = [13, 15, 17].map(|bit| (word >> bit & 3) as usize);
        let vector = if vector == 3 { self.triple(data::IR1) } else { self.vertex(vector) };
        let mut sums =
            self.transform(8 * (matrix % 3), vector, (offset < 3).then_some(5 + 8 * offset));
        if matrix == 3 {
            // The matrix that does not exist is made of these.
            let stray = self.get(data::RGBC) | self.get(data::IR0);
            sums = union(sums, [stray, self.element(0, 2), self.element(0, 4)]);
        }
        self.store(sums);
    }

    fn channels(&mut self, register: usize) -> Triple {
        from_fn(|i| self.half(2 * register + i / 2))
    }

    /// The last stages of every colour command.
    fn finish(&mut self, mut colour: Triple, tint: bool, fog: bool) {
        if tint {
            colour = union(colour, self.channels(data::RGBC));
        }
        if fog {
            let far = self.triple(CONTROL + control::RFC);
            colour = union(union(colour, far), [self.get(data::IR0); 3]);
        }
        self.store(colour);
        let code = self.half(2 * data::RGBC + 1);
        self.push(data::RGB0, data::RGB2, [colour[0] | colour[1], colour[2] | code]);
    }

    fn colour_lights(&mut self, intensities: Triple, tint: bool, fog: bool) {
        let colour = self.transform(control::LR1LR2, intensities, Some(control::RBK));
        self.finish(colour, tint, fog);
    }

    fn light(&mut self, normals: usize, tint: bool, fog: bool) {
        for number in 0..normals {
            let normal = self.vertex(number);
            let intensities = self.transform(control::L11L12, normal, None);
            self.colour_lights(intensities, tint, fog);
        }
    }

    fn fog_colour(&mut self, register: usize) {
        let colour = self.channels(register);
        self.finish(colour, false, true);
    }

    /// The commands that start from IR1 to IR3.
    fn continue_from_results(&mut self, number: u32) {
        let ir = self.triple(data::IR1);
        match number {
            command::SQR => self.store(ir),
            command::OP => {
                let terms: Triple = from_fn(|i| self.element(0, 4 * i) | ir[i]);
                self.store(from_fn(|i| terms[(i + 1) % 3] | terms[(i + 2) % 3]));
            }
            command::CC | command::CDP => self.colour_lights(ir, true, number == command::CDP),
            command::DCPL | command::INTPL => self.finish(ir, number == command::DCPL, true),
            _ => {
                let base = if number == command::GPL { self.triple(data::MAC1) } else { [0; 3] };
                let factor = [self.get(data::IR0); 3];
                self.finish(union(union(ir, base), factor), false, false);
            }
        }
    }

    fn run(&mut self, word: u32) {
        use command::*;
        match word & NUMBER {
            RTPS => self.project(1),
            RTPT => self.project(3),
            NCLIP => {
                let [a, b, c] = self.triple(data::SXY0);
                self.set(data::MAC0, [a | b | c; 2]);
            }
            AVSZ3 => self.average_depth(data::SZ1, control::ZSF3),
            AVSZ4 => self.average_depth(data::SZ0, control::ZSF4),
            MVMVA => self.multiply_and_add(word),
            number @ (NCS | NCCS | NCDS) => self.light(1, number != NCS, number == NCDS),
            number @ (NCT | NCCT | NCDT) => self.light(3, number != NCT, number == NCDT),
            DPCS => self.fog_colour(data::RGBC),
            DPCT => (0..3).for_each(|_| self.fog_colour(data::RGB0)),
            number => self.continue_from_results(number),
        }
        self.set(CONTROL + control::FLAG, [self.read; 2]);
    }
}

#[rustfmt::skip]
const COMMANDS: [&str; 64] = [
    "", "rtps", "", "", "", "", "nclip", "", "", "", "", "", "op", "", "", "",
    "dpcs", "intpl", "mvmva", "ncds", "cdp", "", "ncdt", "", "", "", "", "nccs", "cc", "", "ncs", "",
    "nct", "", "", "", "", "", "", "", "sqr", "dcpl", "dpct", "", "", "avsz3", "avsz4", "",
    "rtpt", "", "", "", "", "", "", "", "", "", "", "", "", "gpf", "gpl", "ncct",
];

impl Builder {
    pub(super) fn geometry(&mut self) -> Option<()> {
        let (rs, rt, rd) = (self.word.rs(), self.word.rt(), self.word.rd());
        let bank = if rs & 2 == 0 { 0 } else { CONTROL };
        let syntax = if bank == 0 { " t,g" } else { " t,G" };
        match (self.word.opcode(), rs) {
            (0x32, _) => {
                self.write_gte(rt, self.memory(4, Span::Whole), self.memory(2, Span::Whole));
                self.name("lwc2", " w,m")
            }
            (0x3a, _) => {
                self.read_gte(self.memory(4, Span::Whole), rt);
                self.name("swc2", " w,m")
            }
            (_, 0 | 2) => {
                self.read_gte(self.t(32), bank + rd);
                self.delay_load();
                self.name(if bank == 0 { "mfc2" } else { "cfc2" }, syntax)
            }
            (_, 4 | 6) => {
                self.write_gte(bank + rd, self.t(32), self.t(16));
                self.name(if bank == 0 { "mtc2" } else { "ctc2" }, syntax)
            }
            (_, 8) => self.branch_on_coprocessor(["bc2f", "bc2t", "", ""], &[]),
            (_, 16..) => self.gte_command(),
            _ => None,
        }
    }

    fn read_gte(&mut self, target: Operand, index: usize) {
        match index {
            data::SXYP => self.copy(target, register(data::SXY2)),
            data::IRGB | data::ORGB => {
                self.compute(target, &[data::IR1, data::IR2, data::IR3].map(register));
            }
            data::LZCR => self.compute(target, &[register(data::LZCS)]),
            _ => self.copy(target, register(index)),
        }
    }

    fn write_gte(&mut self, index: usize, word: Operand, half: Operand) {
        use control::{DQA, FLAG, H, L33, LB3, RT33, ZSF3, ZSF4};
        let target = register(index);
        match (index, index.checked_sub(CONTROL)) {
            (data::VZ0 | data::VZ1 | data::VZ2 | data::IR0..=data::IR3, _)
            | (_, Some(RT33 | L33 | LB3 | H | DQA | ZSF3 | ZSF4)) => {
                self.write(target, Op::SignExtend, &[half]);
            }
            (data::OTZ | data::SZ0..=data::SZ3, _) => self.copy(target, half),
            (data::SXYP, _) => {
                self.copy(register(data::SXY0), register(data::SXY1));
                self.copy(register(data::SXY1), register(data::SXY2));
                self.copy(register(data::SXY2), word);
            }
            (data::IRGB, _) => (0..3).for_each(|i| self.compute(register(data::IR1 + i), &[half])),
            (data::ORGB | data::LZCR, _) => {}
            (_, Some(FLAG)) => self.compute(target, &[word]),
            _ => self.copy(target, word),
        }
    }

    fn gte_command(&mut self) -> Option<()> {
        let function = self.word.function();
        self.name(
            COMMANDS[function as usize],
            if function == command::MVMVA { " Mo" } else { " o" },
        )?;
        let mut pipeline =
            Pipeline { origins: from_fn(|i| 1 << i), copy_of: from_fn(Some), read: 0 };
        pipeline.run(self.word.0);
        for (index, &[low, high]) in pipeline.origins.as_chunks().0.iter().enumerate() {
            match pipeline.copy_of[index] {
                Some(from) if from == index => {}
                Some(from) => self.copy(register(index), register(from)),
                None if low == high => self.compute(register(index), &operands(low)),
                None => {
                    self.compute(part(GTE + index as u8, 0, 16), &operands(low));
                    self.compute(part(GTE + index as u8, 16, 16), &operands(high));
                }
            }
        }
        Some(())
    }
}

//! The PlayStation's Geometry Transformation Engine (coprocessor 2): 64 registers and 22 commands.
//!
//! Source: psx-spx, "Geometry Transformation Engine". A command's results are ready at once here;
//! an emulator stalls its CPU for [`cycles`]. What the 42 unassigned command numbers do on a console
//! is not documented, and they change nothing here.
//!
//! ```
//! use sameframe_math::gte::{Gte, command, data};
//!
//! let mut gte = Gte::new();
//! gte.write_data(data::IR1, 300);
//! gte.execute(command::SQR);
//! assert_eq!(gte.read_data(data::MAC1), 90_000);
//! assert_eq!(gte.read_data(data::IR1), 0x7FFF);
//! ```

mod colour;
mod divide;
mod geometry;
mod names;
mod pipeline;

pub use divide::divide;
pub use names::{command, control, data, flag};

use pipeline::Pipeline;

/// The GTE's whole state.
///
/// Register numbers are taken modulo 32, as the five bits of an instruction give them.
///
/// In memory it is the 32 data registers and then the 32 control registers, for generated code.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Gte {
    /// Each as MFC2 reads it. SXYP, IRGB, ORGB and LZCR are views of others, and their slots stay 0.
    data: [u32; 32],
    /// Each as CFC2 reads it.
    control: [u32; 32],
}

impl Gte {
    /// A GTE with every register zero.
    pub const fn new() -> Self {
        Self { data: [0; 32], control: [0; 32] }
    }

    /// Reads a [`data`] register, as MFC2 and SWC2 do.
    #[inline]
    pub fn read_data(&self, register: usize) -> u32 {
        match register % 32 {
            data::SXYP => self.data[data::SXY2],
            data::IRGB | data::ORGB => {
                let channel = |i: usize| (self.data[data::IR1 + i] as i32 >> 7).clamp(0, 31) as u32;
                channel(0) | channel(1) << 5 | channel(2) << 10
            }
            data::LZCR => {
                let source = self.data[data::LZCS];
                source.leading_zeros().max(source.leading_ones())
            }
            register => self.data[register],
        }
    }

    /// Writes a [`data`] register, as MTC2 and LWC2 do.
    #[inline]
    pub fn write_data(&mut self, register: usize, value: u32) {
        match register % 32 {
            register @ (data::VZ0 | data::VZ1 | data::VZ2 | data::IR0..=data::IR3) => {
                self.data[register] = value as i16 as u32;
            }
            register @ (data::OTZ | data::SZ0..=data::SZ3) => self.data[register] = value & 0xFFFF,
            data::SXYP => self.push::<3>(data::SXY0, value),
            data::IRGB => {
                for i in 0..3 {
                    self.data[data::IR1 + i] = (value >> (5 * i) & 31) << 7;
                }
            }
            data::ORGB | data::LZCR => {}
            register => self.data[register] = value,
        }
    }

    /// Reads a [`control`] register, as CFC2 does.
    #[inline]
    pub fn read_control(&self, register: usize) -> u32 {
        self.control[register % 32]
    }

    /// Writes a [`control`] register, as CTC2 does.
    #[inline]
    pub fn write_control(&mut self, register: usize, value: u32) {
        use control::{DQA, FLAG, H, L33, LB3, RT33, ZSF3, ZSF4};
        let register = register % 32;
        self.control[register] = match register {
            // H is unsigned in use, but reads back sign-extended like the others.
            RT33 | L33 | LB3 | H | DQA | ZSF3 | ZSF4 => value as i16 as u32,
            FLAG => flag::summarised(value),
            _ => value,
        };
    }

    /// Runs a [`command`]. Bits 20 and up are ignored, so a whole COP2 instruction word will do.
    #[inline]
    pub fn execute(&mut self, command: u32) {
        // Each command is a function of its own, which a caller that knows the number calls directly.
        macro_rules! commands {
            ($p:ident, $word:ident: $($name:ident => $stages:expr,)*) => {
                match command & command::NUMBER {
                    $(command::$name => {
                        #[inline(never)]
                        fn run(gte: &mut Gte, $word: u32) {
                            let $p = &mut Pipeline::new(gte, $word);
                            $stages;
                            $p.gte.control[control::FLAG] = flag::summarised($p.flags);
                        }
                        run(self, command);
                    })*
                    _ => {}
                }
            };
        }
        commands! { p, word:
            RTPS => p.project::<1>(),
            RTPT => p.project::<3>(),
            NCLIP => p.winding(),
            OP => p.cross_product(),
            MVMVA => p.multiply_and_add(word),
            SQR => p.square(),
            AVSZ3 => p.average_depth(data::SZ1, control::ZSF3),
            AVSZ4 => p.average_depth(data::SZ0, control::ZSF4),
            NCS => p.light(1, Pipeline::push_colour),
            NCT => p.light(3, Pipeline::push_colour),
            NCCS => p.light(1, Pipeline::tint),
            NCCT => p.light(3, Pipeline::tint),
            NCDS => p.light(1, Pipeline::tint_and_fog),
            NCDT => p.light(3, Pipeline::tint_and_fog),
            CC => p.colour_lights(Pipeline::tint),
            CDP => p.colour_lights(Pipeline::tint_and_fog),
            DCPL => p.tint_and_fog(),
            DPCS => p.fog_colour(data::RGBC),
            DPCT => (0..3).for_each(|_| p.fog_colour(data::RGB0)),
            INTPL => p.fog_vector(),
            GPF => p.interpolate([0; 3]),
            GPL => p.interpolate_from_accumulators(),
        }
    }

    /// The 32 data registers and then the 32 control registers, each as the CPU reads it.
    pub fn to_words(&self) -> [u32; 64] {
        core::array::from_fn(|i| if i < 32 { self.read_data(i) } else { self.read_control(i) })
    }

    /// The inverse of [`to_words`](Self::to_words). Bits that a register cannot hold are dropped,
    /// and so are the four registers that only show others (SXYP, IRGB, ORGB and LZCR).
    pub fn from_words(words: &[u32; 64]) -> Self {
        let mut gte = Self::new();
        for register in 0..32 {
            if !matches!(register, data::SXYP | data::IRGB) {
                gte.write_data(register, words[register]);
            }
            gte.write_control(register, words[32 + register]);
        }
        gte
    }

    #[inline(always)]
    fn push<const STAGES: usize>(&mut self, oldest: usize, value: u32) {
        for stage in oldest..oldest + STAGES - 1 {
            self.data[stage] = self.data[stage + 1];
        }
        self.data[oldest + STAGES - 1] = value;
    }
}

/// How many CPU cycles a command keeps the GTE busy; 0 for a number that is no command.
#[inline]
pub const fn cycles(command: u32) -> u32 {
    use command::*;
    match command & NUMBER {
        SQR | AVSZ3 | GPF | GPL => 5,
        OP | AVSZ4 => 6,
        NCLIP | DPCS | INTPL | MVMVA | DCPL => 8,
        CC => 11,
        CDP => 13,
        NCS => 14,
        RTPS => 15,
        NCCS | DPCT => 17,
        NCDS => 19,
        RTPT => 23,
        NCT => 30,
        NCCT => 39,
        NCDT => 44,
        _ => 0,
    }
}

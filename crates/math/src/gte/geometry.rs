//! The GTE's commands on positions and vectors (psx-spx, "GTE Coordinate Calculation Commands" and
//! "GTE General Purpose Calculation Commands").

use super::pipeline::{IR_MAX, IR_MIN, Pipeline, Triple, half, signed, triple};
use super::{control, data, divide, flag};

impl Pipeline<'_> {
    /// RTPS and RTPT.
    #[inline(always)]
    pub(super) fn project<const VERTICES: usize>(&mut self) {
        let rotation = self.matrix(control::RT11RT12);
        let translation = self.control_vector(control::TRX);
        let mut scale = 0;
        for vertex in 0..VERTICES {
            let position = self.transform(&rotation, self.vertex(vertex), translation);
            scale = self.push_position(position);
        }
        let [slope, offset, _] = self.control_vector(control::DQA);
        let fog = self.store_scalar(scale * slope + offset) >> 12;
        self.gte.data[data::IR0] = self.saturate(fog, 0, 0x1000, flag::IR0) as u32;
    }

    /// Queues a position's depth and place on screen, and gives the perspective scale.
    #[inline(always)]
    fn push_position(&mut self, [x, y, z]: Triple) -> i64 {
        self.store_component(0, x, flag::IR1);
        self.store_component(1, y, flag::IR1 >> 1);
        // IR3 obeys sf and lm, but its flag is worked out as if sf were 1 and lm 0.
        self.store_component(2, z, 0);
        self.saturate(z >> 12, IR_MIN, IR_MAX, flag::IR1 >> 2);

        let depth = self.saturate(z >> 12, 0, 0xFFFF, flag::DEPTH);
        self.gte.push::<4>(data::SZ0, depth as u32);
        let scale = divide(self.gte.control[control::H] as u16, depth as u16);
        let scale = i64::from(scale.unwrap_or_else(|| {
            self.flags |= flag::DIVIDE;
            0x1FFFF
        }));
        let screen = self.screen_coordinate(0, scale) | self.screen_coordinate(1, scale) << 16;
        self.gte.push::<3>(data::SXY0, screen);
        scale
    }

    #[inline(always)]
    fn screen_coordinate(&mut self, axis: usize, scale: i64) -> u32 {
        let offset = signed(self.gte.control[control::OFX + axis]);
        let sum = self.store_scalar(scale * signed(self.gte.data[data::IR1 + axis]) + offset);
        self.saturate(sum >> 16, -0x400, 0x3FF, flag::SX >> axis) as u32 & 0xFFFF
    }

    /// NCLIP.
    #[inline(always)]
    pub(super) fn winding(&mut self) {
        let [x0, x1, x2] = triple!(|i| half(&self.gte.data, 2 * (data::SXY0 + i)));
        let [y0, y1, y2] = triple!(|i| half(&self.gte.data, 2 * (data::SXY0 + i) + 1));
        self.store_scalar(x0 * (y1 - y2) + x1 * (y2 - y0) + x2 * (y0 - y1));
    }

    /// AVSZ3 and AVSZ4.
    #[inline(always)]
    pub(super) fn average_depth(&mut self, oldest: usize, scale: usize) {
        let total: u32 = self.gte.data[oldest..=data::SZ3].iter().sum();
        let average = self.store_scalar(i64::from(total) * signed(self.gte.control[scale])) >> 12;
        self.gte.data[data::OTZ] = self.saturate(average, 0, 0xFFFF, flag::DEPTH) as u32;
    }

    /// OP.
    #[inline(always)]
    pub(super) fn cross_product(&mut self) {
        let [[d1, ..], [_, d2, _], [.., d3]] = self.matrix(control::RT11RT12);
        let [x, y, z] = self.data_vector(data::IR1);
        self.store([z * d2 - y * d3, x * d3 - z * d1, y * d1 - x * d2]);
    }

    /// SQR.
    #[inline(always)]
    pub(super) fn square(&mut self) {
        self.store(self.data_vector(data::IR1).map(|component| component * component));
    }

    /// MVMVA.
    #[inline(always)]
    pub(super) fn multiply_and_add(&mut self, command: u32) {
        let field = |lowest_bit: u32| (command >> lowest_bit & 3) as usize;
        let matrix = match field(17) {
            3 => self.reserved_matrix(),
            number => self.matrix(8 * number),
        };
        let vector = match field(15) {
            3 => self.data_vector(data::IR1),
            number => self.vertex(number),
        };
        let sums = match field(13) {
            3 => self.transform(&matrix, vector, [0; 3]),
            2 => {
                // The far colour and the first column reach the flags, and are then lost.
                let [x, y, z] = vector;
                let lost = self.transform(&matrix, [x, 0, 0], self.control_vector(control::RFC));
                for (i, sum) in lost.into_iter().enumerate() {
                    self.saturate(self.shifted(sum), IR_MIN, IR_MAX, flag::IR1 >> i);
                }
                self.transform(&matrix, [0, y, z], [0; 3])
            }
            number => {
                self.transform(&matrix, vector, self.control_vector(control::TRX + 8 * number))
            }
        };
        self.store(sums);
    }

    fn reserved_matrix(&self) -> [Triple; 3] {
        let red = i64::from(self.gte.data[data::RGBC] & 0xFF) << 4;
        let [[.., rt13], [_, rt22, _], _] = self.matrix(control::RT11RT12);
        [[-red, red, signed(self.gte.data[data::IR0])], [rt13; 3], [rt22; 3]]
    }
}

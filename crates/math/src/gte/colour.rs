//! The GTE's lighting, depth cueing and interpolation (psx-spx, "GTE Color Calculation Commands").

use super::pipeline::{IR_MAX, IR_MIN, Pipeline, Triple, signed, triple};
use super::{control, data, flag};

impl Pipeline<'_> {
    /// The NC commands: lights each normal, and lets `finish` make a colour of it.
    #[inline(always)]
    pub(super) fn light(&mut self, normals: usize, finish: impl Fn(&mut Self)) {
        let directions = self.matrix(control::L11L12);
        for normal in 0..normals {
            let intensities = self.transform(&directions, self.vertex(normal), [0; 3]);
            self.store(intensities);
            self.colour_lights(&finish);
        }
    }

    /// Turns three lights' intensities into red, green and blue.
    #[inline(always)]
    pub(super) fn colour_lights(&mut self, finish: impl Fn(&mut Self)) {
        let colours = self.matrix(control::LR1LR2);
        let ambient = self.control_vector(control::RBK);
        let sums = self.transform(&colours, self.data_vector(data::IR1), ambient);
        self.store(sums);
        finish(self);
    }

    #[inline(always)]
    pub(super) fn tint(&mut self) {
        self.store(self.tinted());
        self.push_colour();
    }

    #[inline(always)]
    pub(super) fn tint_and_fog(&mut self) {
        self.fog(self.tinted());
    }

    #[inline(always)]
    pub(super) fn fog_colour(&mut self, register: usize) {
        self.fog(self.channels(register).map(|channel| channel << 16));
    }

    #[inline(always)]
    pub(super) fn fog_vector(&mut self) {
        self.fog(self.data_vector(data::IR1).map(|component| component << 12));
    }

    #[inline(always)]
    pub(super) fn interpolate_from_accumulators(&mut self) {
        self.interpolate(self.data_vector(data::MAC1).map(|sum| sum << self.shift));
    }

    /// Outputs `base + IR * IR0`.
    #[inline(always)]
    pub(super) fn interpolate(&mut self, base: Triple) {
        let factor = signed(self.gte.data[data::IR0]);
        let step = self.data_vector(data::IR1);
        let sums = triple!(|i| self.accumulate(i, base[i] + step[i] * factor));
        self.store(sums);
        self.push_colour();
    }

    #[inline(always)]
    pub(super) fn push_colour(&mut self) {
        let mut colour = self.gte.data[data::RGBC] & 0xFF00_0000;
        for (i, sum) in self.data_vector(data::MAC1).into_iter().enumerate() {
            colour |= (self.saturate(sum >> 4, 0, 0xFF, flag::RED >> i) as u32) << (8 * i);
        }
        self.gte.push::<3>(data::RGB0, colour);
    }

    /// Outputs `near` moved towards the far colour by IR0.
    #[inline(always)]
    fn fog(&mut self, near: Triple) {
        let far = self.control_vector(control::RFC);
        for i in 0..3 {
            let gap = self.accumulate(i, (far[i] << 12) - near[i]);
            let gap = self.saturate(self.shifted(gap), IR_MIN, IR_MAX, flag::IR1 >> i);
            self.gte.data[data::IR1 + i] = gap as u32;
        }
        self.interpolate(near);
    }

    #[inline(always)]
    fn tinted(&self) -> Triple {
        let (surface, light) = (self.channels(data::RGBC), self.data_vector(data::IR1));
        triple!(|i| (surface[i] * light[i]) << 4)
    }

    #[inline(always)]
    fn channels(&self, register: usize) -> Triple {
        triple!(|i| i64::from(self.gte.data[register] >> (8 * i) & 0xFF))
    }
}

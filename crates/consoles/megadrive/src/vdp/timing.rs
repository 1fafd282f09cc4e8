//! Where things fall within a line, in master clocks from the moment the V counter steps.
//!
//! The counter ranges and flag positions are Nemesis's logic-analyser figures; the order of the
//! memory slots is from Kabuto's notes. The slow pixels of the 40-cell mode's sync are taken as
//! one run, which moves nothing by more than a pixel.

use crate::clock::LINE;

const CLOCKS: usize = LINE as usize;

/// The times in a line at which the VDP's memory is free for the 68000 or DMA.
pub(super) struct Slots {
    times: [u16; 210],
    pub count: usize,
    /// How many slots are not after each time.
    passed: [u8; CLOCKS],
}

impl Slots {
    #[inline]
    pub fn time(&self, index: usize) -> u64 {
        self.times[index].into()
    }

    #[inline]
    pub fn passed(&self, offset: u64) -> usize {
        self.passed[(offset as usize).min(CLOCKS - 1)].into()
    }
}

pub(super) struct LineTiming {
    /// The H counter as the 68000 reads it.
    pub counter: [u8; CLOCKS],
    pub hblank: std::ops::Range<u64>,
    pub vertical_interrupt: u64,
    pub first_pixel: u64,
    pub drawing: Slots,
    pub blank: Slots,
    /// A transfer that needs a word from the 68000's bus for every slot also loses the one after each refresh.
    pub blank_fetching: Slots,
}

/// For 32 and 40 cells.
pub(super) static LINE_TIMING: [LineTiming; 2] = [Mode::H32.timing(), Mode::H40.timing()];

/// A width, in terms of the nine-bit pixel counter.
struct Mode {
    pixels: usize,
    /// The counter when a line starts, and the two ends of its jump.
    start: usize,
    jump: (usize, usize),
    hblank: (usize, usize),
    /// Pairs of cells in the picture.
    columns: usize,
    /// Free slots after the picture, counted from its end.
    late_slots: &'static [usize],
}

#[derive(Clone, Copy)]
enum Load {
    Drawing,
    Blank,
    BlankFetching,
}

impl Mode {
    const H32: Self = Self {
        pixels: 342,
        start: 0x10A,
        jump: (0x127, 0x1D2),
        hblank: (0x126, 0x00A),
        columns: 16,
        late_slots: &[0, 1, 15, 29],
    };
    const H40: Self = Self {
        pixels: 420,
        start: 0x14A,
        jump: (0x16C, 0x1C9),
        hblank: (0x166, 0x00B),
        columns: 20,
        late_slots: &[0, 1, 25],
    };

    /// How many pixels into the line the counter has this value.
    const fn pixel(&self, counter: usize) -> usize {
        if counter >= self.start && counter <= self.jump.0 {
            counter - self.start
        } else {
            self.jump.0 + 1 - self.start + (counter + 512 - self.jump.1) % 512
        }
    }

    const fn time(&self, pixel: usize) -> usize {
        const SLOW_PIXELS: usize = 30;
        if self.pixels * 10 == CLOCKS {
            return pixel * 10;
        }
        let into_sync = pixel.saturating_sub(self.pixel(0x1CD));
        pixel * 8 + 2 * if into_sync < SLOW_PIXELS { into_sync } else { SLOW_PIXELS }
    }

    const fn time_of(&self, counter: usize) -> u64 {
        self.time(self.pixel(counter)) as u64
    }

    /// Slot 0 fetches the horizontal scroll. Thirteen slots on, each pair of cells has eight, of
    /// which the second is free three times and a refresh the fourth.
    const fn is_free(&self, slot: usize, load: Load) -> bool {
        let Some(slot) = slot.checked_sub(13) else { return !matches!(load, Load::Drawing) };
        let in_picture = slot < self.columns * 8;
        let refresh = in_picture && slot % 32 == 25;
        match load {
            Load::Blank => !refresh,
            Load::BlankFetching => !(refresh || in_picture && slot % 32 == 26),
            Load::Drawing if in_picture => slot % 8 == 1 && !refresh,
            Load::Drawing => {
                let mut index = 0;
                while index < self.late_slots.len()
                    && self.late_slots[index] != slot - self.columns * 8
                {
                    index += 1;
                }
                index < self.late_slots.len()
            }
        }
    }

    const fn slots(&self, load: Load) -> Slots {
        let mut slots = Slots { times: [0; 210], count: 0, passed: [0; CLOCKS] };
        let mut pixel = 0;
        while pixel < self.pixels {
            let since_first = (pixel + self.pixels - self.pixel(0x1E9)) % self.pixels;
            let mut time = self.time(pixel);
            if since_first.is_multiple_of(2) && self.is_free(since_first / 2, load) {
                slots.times[slots.count] = time as u16;
                slots.count += 1;
            }
            pixel += 1;
            while time < self.time(pixel) {
                slots.passed[time] = slots.count as u8;
                time += 1;
            }
        }
        slots
    }

    const fn timing(&self) -> LineTiming {
        let mut counter = [0; CLOCKS];
        let (mut pixel, mut value, mut time) = (0, self.start, 0);
        while time < CLOCKS {
            if time == self.time(pixel + 1) {
                pixel += 1;
                value = if value == self.jump.0 { self.jump.1 } else { (value + 1) % 512 };
            }
            counter[time] = (value / 2) as u8;
            time += 1;
        }
        LineTiming {
            counter,
            hblank: self.time_of(self.hblank.0)..self.time_of(self.hblank.1),
            vertical_interrupt: self.time_of(0x001),
            first_pixel: self.time_of(0x018),
            drawing: self.slots(Load::Drawing),
            blank: self.slots(Load::Blank),
            blank_fetching: self.slots(Load::BlankFetching),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    // The figures are those of Sega's table of DMA capacity, in bytes per line.
    #[test]
    fn a_line_has_as_many_slots_as_the_manual_says() {
        let counts = LINE_TIMING.each_ref().map(|line| (line.drawing.count, line.blank.count));
        assert_eq!(counts, [(16, 167), (18, 205)]);
    }

    // The ranges are those that Nemesis sampled on two consoles.
    #[test]
    fn the_h_counter_jumps_where_a_console_does() {
        for (line, expected) in LINE_TIMING.iter().zip([(0x93, 0xE9), (0xB6, 0xE4)]) {
            let steps = line.counter.windows(2).map(|pair| (pair[0], pair[1]));
            assert_eq!(
                steps.filter(|(from, to)| to.wrapping_sub(*from) > 1).collect::<Vec<_>>(),
                [expected]
            );
        }
    }
}

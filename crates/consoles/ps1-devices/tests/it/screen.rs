//! A GPU with shorthand for writing commands.

use sameframe_ps1_devices::Gpu;

pub type Point = (i32, i32);

pub fn xy((x, y): Point) -> u32 {
    x as u32 & 0xFFFF | (y as u32) << 16
}

pub struct Screen(pub Gpu);

impl Screen {
    /// A black VRAM that can all be drawn on.
    pub fn new(lazy: bool) -> Self {
        let mut screen = Self(Gpu::new(false));
        screen.0.set_lazy(lazy);
        screen.send(&[0xE100_0400, 0xE300_0000, 0xE407_FFFF]);
        screen
    }

    pub fn send(&mut self, words: &[u32]) {
        self.0.write_gp0_words(0, words);
    }

    pub fn fill(&mut self, colour: u32, at: Point, size: Point) {
        self.send(&[0x0200_0000 | colour, xy(at), xy(size)]);
    }

    pub fn upload(&mut self, at: Point, size: Point, pixel: impl Fn(i32, i32) -> i32) {
        let pixel = |index: i32| u32::from(pixel(index % size.0, index / size.0) as u16);
        let pairs = (0..size.0 * size.1).step_by(2).map(|at| pixel(at) | pixel(at + 1) << 16);
        self.send(&[0xA000_0000, xy(at), xy(size)]);
        self.send(&pairs.collect::<Vec<_>>());
    }

    pub fn pixel(&mut self, (x, y): Point) -> u16 {
        self.0.vram()[(y * 1024 + x) as usize]
    }
}

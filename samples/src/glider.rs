//! Glider, our Mega Drive sample whose time step follows lag, and its native port. The source is in `samples/glider`.

/// Its scenarios and everything that they name, by file name.
pub const FILES: [(&str, &[u8]); 5] = [
    ("glider.toml", include_bytes!("../glider/glider.toml")),
    ("given.toml", include_bytes!("../glider/given.toml")),
    ("glider.bin", include_bytes!("../glider/glider.bin")),
    ("glider.sym", include_bytes!("../glider/glider.sym")),
    ("glider.pad", include_bytes!("../glider/glider.pad")),
];

const TOP_SPEED: u16 = 12;

/// The game's state.
#[derive(Clone, Debug, Default)]
pub struct Game {
    /// In distance for each VSync.
    pub speed: u16,
    /// How far it has flown.
    pub distance: u16,
    last_count: u16,
}

impl Game {
    /// Runs one pass of the main loop. Unless it is told the count of VSyncs, one has passed.
    pub fn step(&mut self, holds_right: bool, vsync_count: Option<u16>) {
        self.speed += u16::from(holds_right && self.speed < TOP_SPEED);
        let count = vsync_count.unwrap_or(self.last_count.wrapping_add(1));
        let time_step = count.wrapping_sub(std::mem::replace(&mut self.last_count, count));
        self.distance = self.distance.wrapping_add(self.speed.wrapping_mul(time_step));
    }
}

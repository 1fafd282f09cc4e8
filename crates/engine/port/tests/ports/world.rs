//! The game of `world.c`, written apart in Rust. Serde and `to_be_bytes` give the expected forms.

use sameframe_machine::{Button, Picture};
use sameframe_oracle::Result;
use sameframe_port::{Data, Input, Location, Port};
use sameframe_types::Value;
use serde::Serialize;

pub const FIELDS: [&str; 6] = ["toys", "ram", "records", "screen", "score", "doubled"];

#[derive(Clone, Default, Serialize)]
struct Point {
    x: i16,
    y: i16,
}

#[derive(Clone, Default, Serialize)]
struct Toy {
    id: u8,
    at: Point,
    trail: [Point; 2],
    turn: f32,
    cells: [[i8; 2]; 2],
    tags: [u64; 1],
}

#[derive(Clone)]
pub struct World {
    toys: [Toy; 3],
    ram: Vec<u8>,
    records: [[u8; 8]; 40],
    screen: [[u32; 20]; 3],
    clock: i16,
    score: i64,
    tick: usize,
}

impl World {
    pub fn new() -> Self {
        let (toys, screen, clock, score, tick) = Default::default();
        Self { toys, ram: vec![0; 5000], records: [[0; 8]; 40], screen, clock, score, tick }
    }

    fn picture(&self) -> Picture {
        let width = if self.tick.is_multiple_of(16) { 10 } else { 20 };
        let pixels = self.screen.iter().flat_map(|row| &row[..width]).copied().collect();
        Picture { width: width as u32, height: 3, pixels }
    }
}

impl Port for World {
    fn give(&mut self, _: &str, clock: Data) -> Result<()> {
        self.clock = clock.parse()?;
        Ok(())
    }

    fn step(&mut self, input: &Input) -> Result<()> {
        let tick = input.tick as usize;
        let toy = &mut self.toys[tick % 3];
        toy.at.x += 2 * i16::from(input.pads[0].buttons.contains(Button::Right)) - self.clock;
        toy.id = 200;
        toy.trail[1].y = -(tick as i16);
        toy.turn += 0.25;
        toy.cells[1][0] = -3;
        toy.tags = [u64::MAX];
        self.ram[tick * 37 % 4900..][..tick % 100].fill(tick as u8);
        self.records[tick % 40] = (0x0011_2200_4455_6677 + (input.tick << 32)).to_be_bytes();
        self.screen[tick % 3][tick % 20] = (tick as u32 * 0x01_0203) & 0xFF_FFFF;
        self.score += tick as i64;
        self.tick = tick;
        Ok(())
    }

    fn data(&self, name: &str) -> Option<Data<'_>> {
        Some(match name {
            "toys" => Data::of(&self.toys),
            "ram" => Data::bytes(&self.ram),
            "records" => Data::bytes(self.records.as_flattened()),
            "screen" if self.tick.is_multiple_of(11) => Data::Number(Value::Absent),
            "screen" => Data::Picture(std::borrow::Cow::Owned(self.picture())),
            "score" => Data::of(&self.score),
            _ => Data::of(&(2 * self.tick)),
        })
    }

    fn locate(&self, name: &str) -> Option<Location> {
        (name == "toys").then(|| Location::of_items(&self.toys))
    }
}

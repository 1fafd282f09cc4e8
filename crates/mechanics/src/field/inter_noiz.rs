//! interNoiz: the standing level of interference, evaluated just before the noise is drawn.
//!
//! Arguments are drawn from left to right, which has not been confirmed on the game.

use super::{Cycle, Direction, Event, Field, Place, Power, Random, ShakeRequest, Volume};

const FULL: [i32; 3] = [255; 3];
const RUMBLE_SOUND: u16 = 258;
const QUAKE: ShakeRequest = ShakeRequest {
    power: Power::Heavy,
    cycle: Cycle::Medium,
    frames: 30,
    direction: Direction::Rotating,
};

/// What the player is doing, as far as level 1 cares.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Activity {
    /// Riding a Grunty.
    pub riding_grunty: bool,
    /// The menu that is open.
    pub menu: Option<u16>,
    /// A menu is opening or closing.
    pub menu_changing: bool,
    /// Menus are forbidden.
    pub menu_ban: bool,
    /// An event is running.
    pub in_event: bool,
}

impl Activity {
    fn is_free(&self) -> bool {
        self.riding_grunty
            || !(self.menu.is_some() || self.menu_changing || self.menu_ban || self.in_event)
    }
}

impl<R: Random> Field<R> {
    /// Evaluates the level once (Mutation's `0x005403c8`).
    pub fn run_inter_noiz(&mut self) {
        match (self.inter_noiz, self.volume, self.place) {
            (2, ..) => {
                self.set_noiz([12; 3]);
                self.inter_noiz = 0;
            }
            (3, Volume::Infection, Place::Town(4)) => self.haunt_town(),
            (1, ..) | (3, Volume::Infection, _) => self.flicker(),
            (_, Volume::Infection, _) => {}
            (3, ..) => self.burst_now_and_then(),
            (4, ..) if self.every(16) => self.set_noiz(FULL),
            (5, ..) => self.quake(),
            _ => {}
        }
    }

    fn every(&self, frames: u32) -> bool {
        self.count.is_multiple_of(frames)
    }

    fn flicker(&mut self) {
        if !self.activity.is_free() {
            if !matches!(self.activity.menu, Some(62 | 66)) {
                self.set_noiz([0; 3]);
            }
        } else if self.every(64) && self.random.draw() & 3 == 0 {
            let frames = self.random.draw() % 9 + 4;
            self.set_noiz([frames; 3]);
        }
    }

    fn haunt_town(&mut self) {
        if self.every(16) {
            let frames = [self.random.draw() % 10 + 4, 255, self.random.draw() % 10 + 4];
            self.set_noiz(frames);
        }
    }

    fn burst_now_and_then(&mut self) {
        if self.every(64) && (self.every(128) || self.random.draw() & 1 != 0) {
            self.burst();
        }
    }

    fn quake(&mut self) {
        if self.every(32) {
            if self.count & 64 == 0 || self.random.draw() & 3 == 0 {
                self.burst();
            } else {
                self.set_noiz(FULL);
            }
            self.camera_shake(QUAKE);
        }
        if self.every(8) {
            self.events.push(Event::Sound(RUMBLE_SOUND));
        }
    }

    fn burst(&mut self) {
        let frames = [10, 15, 4].map(|least| self.random.draw() % 10 + least);
        self.set_noiz(frames);
    }
}

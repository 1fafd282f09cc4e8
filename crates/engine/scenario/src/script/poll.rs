//! `tick = "poll"`: a tick ends just before the game first reads the pad in a frame.
//!
//! A read is heard of only once it has happened, too late for the next tick's buttons. So a copy of
//! the machine goes ahead in each frame to find the instruction, and the tick ends on arriving there.

use sameframe_formats::Milestone;
use sameframe_machine::{Address, Device, Devices, Machine, Moment, Stop};
use sameframe_oracle::{Countdown, Oracle, Tooling};
use serde::{Deserialize, Serialize};

use super::timing::frame_cycles;

/// A frame is longer than usual while its VSync is held.
const MAX_LOOK_FRAMES: u64 = 32;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Polls {
    /// The last frame that was looked into, from 1.
    frame: u64,
    pub next: Option<Countdown>,
    /// A read before this belongs to the last poll, even if a VSync came between.
    quiet_until: Moment,
}

impl Polls {
    pub fn look_into_frame(&mut self, oracle: &mut Oracle) {
        if self.frame != oracle.vsyncs() + 1 {
            self.frame = oracle.vsyncs() + 1;
            let until = oracle.cycles() + MAX_LOOK_FRAMES * frame_cycles(oracle);
            let reader = oracle.look_ahead(|machine| next_reader(machine, self.quiet_until, until));
            self.next = reader.map(|address| Countdown::to(Milestone { address, count: 1 }));
        }
    }

    /// Whether this arrival is the poll.
    pub fn arrive(&mut self, oracle: &Oracle, at: Address) -> bool {
        let is_poll = oracle.cycles() >= self.quiet_until
            && self.next.take_if(|countdown| countdown.arrive(at)).is_some();
        if is_poll {
            self.quiet_until = oracle.cycles() + frame_cycles(oracle) / 32;
        }
        is_poll
    }
}

/// The first instruction to read the pad after `from`, before the next VSync and `until`.
fn next_reader(machine: &mut dyn Machine, from: Moment, until: Moment) -> Option<Address> {
    let (vsyncs, mut reader) = (machine.vsyncs(), None);
    machine.set_logged_devices([Device::Pad].into_iter().collect());
    while reader.is_none()
        && machine.vsyncs() == vsyncs
        && machine.now() < until
        && machine.run(until, false) == Stop::Paused
    {
        let read = machine.device_events().first().filter(|_| machine.now() > from);
        reader = read.map(|read| machine.canonical(read.sender.pc));
    }
    machine.set_logged_devices(Devices::NONE);
    reader
}

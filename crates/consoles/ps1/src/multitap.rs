//! The multitap (psx-spx, "Controller and Memory Card Multitap Adaptor").
//!
//! Its first slot holds the port's own pad and card. Input is for two players, so the second slot may
//! hold a pad, and the last two are empty.

use crate::pad::{Controller, Pad, READ};
use serde::{Deserialize, Serialize};

const ID: [u8; 2] = [0x80, 0x5A];
const SLOT_BYTES: u8 = 8;
const LONG_BYTES: u8 = 2 + 4 * SLOT_BYTES;

/// What an access to the first slot is answered with.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Answer {
    FirstSlot,
    AllSlots,
    /// The multitap's ID and one byte more.
    CutShort,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Multitap {
    pub second: Pad,
    answer: Answer,
    /// The last access asked that the next be of all slots.
    is_requested: bool,
    /// The last access was of all slots, and had no command for the first.
    lacked_command: bool,
    /// The pad in the slot being read has more to say.
    is_slot_talking: bool,
}

impl Multitap {
    pub fn new(second: Controller) -> Self {
        Multitap {
            second: Pad::new(second),
            answer: Answer::FirstSlot,
            is_requested: false,
            lacked_command: false,
            is_slot_talking: false,
        }
    }

    /// As [`Pad::exchange`], for an access to the address of `first`.
    pub fn exchange(&mut self, first: &mut Pad, index: u8, sent: u8) -> (u8, bool) {
        match index {
            0 => self.begin(sent),
            1 => self.is_requested = sent == 1,
            _ => {}
        }
        match (self.answer, index) {
            (Answer::FirstSlot, _) => first.exchange(index, sent),
            (_, 0 | 1) => (ID[usize::from(index)], true),
            (Answer::CutShort, _) => (first.exchange(0, READ).0, false),
            (Answer::AllSlots, _) => (self.pass_on(first, index - 2, sent), index + 1 < LONG_BYTES),
        }
    }

    fn begin(&mut self, command: u8) {
        let lacked_command = std::mem::take(&mut self.lacked_command);
        self.answer = match (self.is_requested && command == READ, lacked_command) {
            (false, _) => Answer::FirstSlot,
            (true, false) => Answer::AllSlots,
            (true, true) => Answer::CutShort,
        };
    }

    /// Each slot gets its own eight bytes. Where they are zeros, its pad is read.
    fn pass_on(&mut self, first: &mut Pad, position: u8, mut sent: u8) -> u8 {
        let (slot, index) = (position / SLOT_BYTES, position % SLOT_BYTES);
        let pad = match slot {
            0 => first,
            1 => &mut self.second,
            _ => return 0xFF,
        };
        if index == 0 {
            self.is_slot_talking = pad.is_present();
            self.lacked_command |= slot == 0 && sent == 0;
            sent = if sent == 0 { READ } else { sent };
        }
        if !self.is_slot_talking {
            return 0xFF;
        }
        let (answer, more) = pad.exchange(index, sent);
        self.is_slot_talking = more;
        answer
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use sameframe_machine::{Button, Pad as Input};

    /// Expected bytes: psx-spx, "Multitap Controller Access, Method 1 Details".
    #[test]
    fn a_request_is_answered_by_the_next_access() {
        let (mut tap, mut first) =
            (Multitap::new(Controller::Digital), Pad::new(Controller::Digital));
        tap.second.set_input(&Input::holding(&[Button::Cross]));
        let mut ask = |command: &[u8]| {
            let mut answers = Vec::new();
            loop {
                let sent = command.get(answers.len()).copied().unwrap_or(0);
                let (answer, more) = tap.exchange(&mut first, answers.len() as u8, sent);
                answers.push(answer);
                if !more {
                    return answers;
                }
            }
        };
        let (a, b) = ([0x41, 0x5A, 0xFF, 0xFF], [0x41, 0x5A, 0xFF, 0xBF]);
        let all = [&ID[..], &a, &[0xFF; 4], &b, &[0xFF; 20]].concat();
        assert_eq!(ask(&[READ, 1]), a);
        assert_eq!(ask(&[READ, 1]), all);
        assert_eq!(ask(&[READ, 1]), [0x80, 0x5A, 0x41]);
        assert_eq!(ask(&[READ, 0]), all);
        assert_eq!(ask(&[READ, 0]), a);
    }
}

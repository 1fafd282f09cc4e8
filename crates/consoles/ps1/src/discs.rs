//! The game's discs, and changing from one to another.

use crate::board::Board;
use crate::io::CDROM;
use sameframe_formats::Disc;
use sameframe_machine::{Button, Buttons, NoticeKind};

impl Board {
    /// The disc that can be read now.
    pub fn disc(&self) -> Option<&Disc> {
        self.discs.get(self.chips.disc).filter(|_| !self.cdrom.is_lid_open())
    }

    /// Keeps the lid open while a disc's button is held, with that disc in the drive.
    pub fn hold_lid(&mut self, held: Buttons) {
        let wanted = Button::DISCS.iter().position(|&button| held.contains(button));
        if wanted.is_some() != self.cdrom.is_lid_open() {
            self.devices_as_saved = None;
            self.cdrom.set_lid(self.clock, wanted.is_some());
            self.poll_cdrom();
        }
        let Some(index) = wanted else { return };
        if index >= self.discs.len() {
            self.note(NoticeKind::NotModelled, CDROM, || {
                format!(
                    "the input asks for disc {}, which was not given, so the drive is left empty; \
                     list the discs in an .m3u file or in `more_discs`",
                    index + 1
                )
            });
        }
        self.choose_disc(index);
    }

    /// The drive's own state does not say which disc it holds.
    pub fn choose_disc(&mut self, index: usize) {
        if std::mem::replace(&mut self.chips.disc, index) != index {
            self.cdrom.insert(self.discs.get(index).cloned());
        }
    }
}

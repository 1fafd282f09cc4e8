//! Gens movies: a 64-byte header, then three bytes a frame in which a clear bit is a held button.

use sameframe_machine::Button::{self, A, B, C, Down, Left, Mode, Right, Start, Up, X, Y, Z};
use sameframe_machine::{Pad, Pads};

use super::{Movie, PadScript, starts_from};
use crate::{Console, Error, Result};

pub(super) const MAGIC: &[u8] = b"Gens Movie TEST";
const HEADER: usize = 64;
const BUTTONS: [Button; 12] = [Up, Down, Left, Right, A, B, C, Start, X, Y, Z, Mode];

pub(super) fn read(file: &[u8]) -> Result<PadScript> {
    let (header, frames) =
        file.split_at_checked(HEADER).ok_or_else(|| Error::new("this .gmv movie is cut short"))?;
    // Flags came with version `A`.
    let flags = if header[15] >= b'A' { header[0x16] } else { 0 };
    if flags & 0x40 != 0 {
        return Err(starts_from("a save state"));
    }
    let three_players = flags & 0x20 != 0;
    let six_buttons = [header[0x14], header[0x15]].map(|kind| kind == b'6');
    let mut script = PadScript::of_movie(Movie {
        pal: flags & 0x80 != 0,
        six_buttons,
        ..Movie::new("gmv", Some(Console::MegaDrive))
    });
    if three_players {
        script.warnings.push("the movie has a third pad, which is not played".into());
    }
    for &[first, second, third] in frames.as_chunks().0 {
        let extra = if three_players { 0xFF } else { third };
        let pads: Pads = [[first, extra & 15], [second, extra >> 4]]
            .map(|bytes| held(&BUTTONS, u16::from_le_bytes(bytes)));
        script.push(1, pads);
    }
    Ok(script)
}

/// The pad on which `buttons[n]` is held if bit `n` is clear.
pub(super) fn held(buttons: &[Button], released: u16) -> Pad {
    let held = buttons.iter().enumerate().filter(|(bit, _)| released >> bit & 1 == 0);
    Pad { buttons: held.map(|(_, &button)| button).collect(), ..Pad::default() }
}

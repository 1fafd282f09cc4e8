//! PCSX2's movies: a 570-byte header, then for each field two ports of 18 bytes. Pressures are left out.

use sameframe_machine::Button::{
    self, Circle, Cross, Down, L1, L2, L3, Left, R1, R2, R3, Right, Select, Square, Start,
    Triangle, Up,
};
use sameframe_machine::Pad;

use super::gmv::held;
use super::{Movie, PadScript, starts_from};
use crate::cursor::word_at;
use crate::{Console, Error, Result, text};

const GAME_NAME: usize = 306;
const FRAME_COUNT: usize = 561;
const FROM_STATE: usize = 569;
const HEADER: usize = 570;
const PORT: usize = 18;
/// In the order of the pad's own reply.
const BUTTONS: [Button; 16] =
    [Select, L3, R3, Start, Up, Right, Down, Left, L2, R2, L1, R1, Triangle, Circle, Cross, Square];

pub(super) fn detect(file: &[u8]) -> bool {
    file.starts_with(b"\x01PCSX2")
}

pub(super) fn read(file: &[u8]) -> Result<PadScript> {
    let (header, records) =
        file.split_at_checked(HEADER).ok_or_else(|| Error::new("this .p2m2 movie is cut short"))?;
    if header[FROM_STATE] != 0 {
        return Err(starts_from("a save state"));
    }
    let game_name = text::from_padded(&header[GAME_NAME..FRAME_COUNT]);
    let mut script =
        PadScript::of_movie(Movie { game_name, ..Movie::new("p2m2", Some(Console::PlayStation2)) });
    // Frames count from 1, and record 0 is never written. A port may be missing from the last record.
    for record in records.chunks(2 * PORT).skip(1).take(word_at(header, FRAME_COUNT) as usize) {
        script.push(
            1,
            [0, PORT].map(|start| record.get(start..start + PORT).map_or_else(Pad::default, pad)),
        );
    }
    Ok(script)
}

fn pad(port: &[u8]) -> Pad {
    // A port that was never polled is all zeros, which would read as everything pressed.
    if port.iter().all(|&byte| byte == 0) {
        return Pad::default();
    }
    // PCSX2's sticks rest at 127.
    let sticks = [port[4], port[5], port[2], port[3]]
        .map(|position| if position == 127 { Pad::CENTRE } else { position });
    Pad { sticks, ..held(&BUTTONS, u16::from_le_bytes([port[0], port[1]])) }
}

//! A small disc: 200 data sectors, then two audio tracks of 150 sectors.

use sameframe_formats::Disc;

/// From here to sector 150, sectors are XA audio on channels 0 and 1, then data, in turn.
pub const XA_START: u8 = 99;
/// This sector's subchannel Q is damaged. It is at 00:02:30.
pub const DAMAGED: u8 = 30;
pub const AUDIO_SAMPLE: [i16; 2] = [1000, -2000];
/// Every sample of XA channel 1; channel 0 is silent.
pub const XA_SAMPLE: i16 = 0x1000;

pub fn time(sector: u32) -> [u8; 3] {
    [0, (sector + 150) / 75, (sector + 150) % 75].map(|part| (part / 10 * 16 + part % 10) as u8)
}

/// A data sector is filled with its number.
fn sector(number: u8) -> Vec<u8> {
    let channel =
        Some(number % 3).filter(|&channel| channel < 2 && (XA_START..150).contains(&number));
    let subheader = channel.map_or([0, 0, 0x08, 0], |channel| [1, channel, 0x64, 1]);
    let mut sector =
        [&[0][..], &[0xFF; 10], &[0], &time(number.into()), &[2], &subheader, &subheader].concat();
    sector.extend((0..2328).map(|at| match channel {
        Some(channel) => u8::from(at % 128 >= 16) * channel * 0x11,
        None => number,
    }));
    sector
}

pub fn disc() -> Disc {
    let sheet = "FILE \"a.bin\" BINARY\nTRACK 01 MODE2/2352\nINDEX 01 00:00:00\n\
                 TRACK 02 AUDIO\nINDEX 00 00:02:50\nINDEX 01 00:03:00\nTRACK 03 AUDIO\nINDEX 01 00:04:50\n";
    let frame = AUDIO_SAMPLE.map(i16::to_le_bytes).concat();
    let image = (0..200).flat_map(sector).chain(frame.repeat(300 * 588)).collect();
    let sbi = [b"SBI\0", &time(DAMAGED.into())[..], &[1], &[0; 10]].concat();
    Disc::from_cue_and_files("a.cue", sheet, vec![("a.bin".into(), image), ("a.sbi".into(), sbi)])
        .unwrap()
}

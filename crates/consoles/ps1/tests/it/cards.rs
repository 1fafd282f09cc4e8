//! Saving to and loading from memory cards. Expected values: psx-spx, "BIOS Memory Card Functions" and
//! "Memory Card Data Format".

use crate::rig::{assert_prints, output, sample};
use sameframe_machine::Machine;
use sameframe_ps1::{CARD_BYTES, CardSlot, Options, PlayStation};

const LISTING: [&str; 2] =
    ["  BASAME-00000SAVE, 16384 bytes, at sector 64", "  OTHER, 8192 bytes, at sector 128"];

fn with_card(card: CardSlot) -> PlayStation {
    sample("card.exe", &Options { cards: [card, CardSlot::Empty], ..Options::default() })
}

#[test]
fn a_game_saved_in_one_run_is_a_standard_card_image_and_loads_in_the_next() {
    let opening = ["port 00: done", "port 10: no card", "directory: done"];
    let saving = [
        "erased 1",
        "wrote 256",
        "part of a sector 0, errno 2",
        "renamed 1",
        "again -1, errno 11",
        "too large -1, errno 1c",
    ];
    let mut first = with_card(CardSlot::Blank);
    assert_prints(&mut first, &[&opening[..], &saving, &LISTING].concat());

    let [save] = &first.saves()[..] else { panic!("one card is inserted") };
    let sectors = save.bytes.as_chunks::<128>().0;
    assert!(sectors[..36].iter().all(|sector| sector.iter().fold(0, |sum, byte| sum ^ byte) == 0));
    assert!(sectors[1].starts_with(b"\x51\0\0\0\0\x40\0\0\x02\0BASAME-00000SAVE\0"));
    assert!(sectors[3].starts_with(b"\x53\0\0\0\0\0\0\0\xFF\xFF"));
    assert_eq!(sectors[127][..4], 0xC0DE_0000u32.to_le_bytes());

    let loading = ["read began with 0, done: c0de0000 to c0de003f", "status 1: c0de0020"];
    let mut second = with_card(CardSlot::Image(save.bytes.clone()));
    assert_prints(&mut second, &[&opening[..], &loading, &LISTING].concat());
}

#[test]
fn an_unformatted_card_is_reported_and_can_be_formatted() {
    let text = output(&mut with_card(CardSlot::Image(vec![0; CARD_BYTES])));
    assert!(
        text.contains("directory: new card\nformatted 1\n") && text.ends_with(LISTING[1]),
        "{text}"
    );
}

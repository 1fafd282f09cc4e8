//! `carry` on pairs of builds whose true symbols come from a linker or an assembler.
//!
//! Run with `--nocapture` to see the figures. `SAMEFRAME_CARRY_SEEDS` says how many programs to
//! generate for each compiler.

mod arrays;
mod generated;
mod marks;
mod source;
mod structs;

use std::path::Path;

use sameframe_carry::Carry;
use sameframe_codemap::Program;
use sameframe_formats::{Game, Symbols};
use sameframe_testkit::{Need, game, test};

use marks::Marks;

const SONIC_3: &str = "75e9c4705259d84112b3e697a6c00a0813d47d71";
const SONIC_AND_KNUCKLES: &str = "88d6499d874dcb5721ff58d76fe1b9af811192e3";
const PS2_ENGINE: &str = "34cb51662486159ed9f9a392864adfa7cd1119e0";
const PS2_RACING: &str = "12f6de244d7ac29b1b47f169ab489eccc80a919a";

/// Each side is a game and its symbols. The new side's only mark the answers.
fn mark_real(old: [&Path; 2], new: [&Path; 2]) -> Marks {
    let [old_symbols, truth] = [old[1], new[1]].map(|path| Symbols::open(path).unwrap());
    let [old, new] = [old[0], new[0]].map(|path| Game::open(path).unwrap());
    let [from, to] = [&old, &new].map(|game| Program::from_game(game).unwrap());
    let marks = Marks::new(&Carry::new(&from, &old_symbols, &to).unwrap(), &truth);
    println!(
        "{:?} to {:?}: {marks}",
        old.path().file_name().unwrap(),
        new.path().file_name().unwrap()
    );
    marks
}

/// A listing holds the time that it was made, so it is found by name, beside its game.
fn listing(sha1: &str, name: &str) -> Need {
    let path = game(sha1)?.with_file_name(name);
    path.is_file().then_some(path).ok_or_else(|| format!("{name} beside its game"))
}

fn main() {
    let mut tests = generated::tests();
    tests.extend(structs::tests());
    tests.extend(arrays::tests());
    let programs = [PS2_ENGINE, PS2_RACING].map(game);
    tests.push(test("two_ps2_programs_share_their_libraries", programs, |[engine, racing]| {
        for (old, new) in [(&engine, &racing), (&racing, &engine)] {
            mark_real([old, old], [new, new]).require(0.9, 0.7, 0.01);
        }
    }));
    let sonic = [
        game(SONIC_3),
        listing(SONIC_3, "s3.lst"),
        game(SONIC_AND_KNUCKLES),
        listing(SONIC_AND_KNUCKLES, "sonic3k.lst"),
    ];
    tests.push(test(
        "sonic_3_carries_to_sonic_and_knuckles",
        sonic,
        |[s3, s3_listing, sk, sk_listing]| {
            mark_real([&s3, &s3_listing], [&sk, &sk_listing]).require(0.9, 0.7, 0.01);
        },
    ));
    sameframe_testkit::run(tests);
}

//! The homebrew listed in `docs/playstation.md`.
//!
//! The expected colours were measured on PCSX-ReARMed's picture at the same VSync.

use sameframe_formats::{Disc, Game};
use sameframe_machine::Button::{self, *};
use sameframe_machine::{Machine, Pad, Picture, Stop, contract};
use sameframe_ps1::{Options, PlayStation};
use sameframe_testkit::{Trial, game, test};

const VSYNCS: u64 = 600;
/// Out of 255. The two emulators' animations are a few frames apart, and they widen colours differently.
const TOLERANCE: u8 = 16;

/// A name, a SHA-1, the mean colour of each quarter of the picture from the top, and buttons that
/// change the picture, if the program reads the pad.
type Program = (&'static str, &'static str, [u32; 4], &'static [Button]);

#[rustfmt::skip]
const PROGRAMS: &[Program] = &[
    ("psx3d", "8fc08bd818967e2dc7f67390abd5817da97b579e", [0x232DD3, 0x5A585A, 0x595759, 0x5C5B5C], &[Cross, Left]),
    ("nyorai", "64e8aa75f412917fa3c5ae77301a39bf038de757", [0xCAE3BD, 0x94CD72, 0x7CC053, 0x7BA447], &[Down]),
    ("3dcam", "c0347c0375f0c7cd9271ddc5143a6861ff24459f", [0x3D3640, 0x453C3E, 0x514338, 0x5E4B38], &[Select, Right]),
    ("cubewave", "bb38e7e48b3c32a195cbe048dafbbbf4a3a9bad6", [0x3A7A7C, 0x5A8576, 0x5D6984, 0x3D757C], &[Left, L1, Cross]),
    ("flappy", "6ca53321f7863b4f1484ba8e80e48825457bdc40", [0x74BA8E, 0x76BCA5, 0xC3DFBA, 0xA5C975], &[]),
    ("gtetest", "96cbc8577113e3715d8fc539cf58a18c674c66cf", [0x1E1D58, 0x282760, 0x1C1B56, 0x050545], &[Down]),
    ("asteroids", "07b417a973cfd2f906f042cc803c66f43414da50", [0x000000, 0x050505, 0x020202, 0x000000], &[Down]),
    ("survival", "5626f964a932bdc052a3e8627a512cd1d1f1a59e", [0x3E200F, 0x3C1A07, 0x6E3310, 0x6D3210], &[Up, Left]),
    ("pong", "ab83c7aa19addb84de5bc1280511850300b63343", [0x040304, 0x0A0A0A, 0x141414, 0x0E0E0E], &[Down]),
    ("bow", "f8ff1662285d3ba046a1c839c3a5167a0825106a", [0xC6D7DB, 0xC7B5AE, 0xC8BA97, 0xC0C77A], &[Circle]),
    ("cube", "c55acfedbba81526a777595274aff63b76ec876d", [0xFFFBFF, 0xFDF1F2, 0xFDF0F1, 0xFFFBFF], &[Left, Cross]),
    ("niccc", "f9ae0917413e6966a36a1c94f6de14c9efa5eb0a", [0x2C290D, 0x493E1D, 0x45452D, 0x1D190D], &[]),
    ("blasteroids", "96a4392b4836197ba0d23389706562d2316f9b3d", [0x40087C, 0x400D7E, 0x44119D, 0x6B369B], &[Start]),
    ("ps1game", "1bc4079ef330a9622b8def309924249b1dbe20a8", [0x7B2052, 0x7B2052, 0x7B2052, 0x7B2052], &[]),
    ("memcardwrite", "36a23859fc985e50b7179e0f62a4953440f6a376", [0x0A0A0A, 0x000000, 0x000000, 0x000000], &[]),
    ("yaroze_2d", "09e15f69830720184c302ca96000107f066bac77", [0x423003, 0x4A3A0C, 0x413003, 0x3F2E03], &[Left]),
    ("yaroze_check", "4abd362be21a3090e170a5a6613b6e0fe5d24ef3", [0x417E80, 0x3C7B7D, 0x39787A, 0x39787A], &[Up]),
    ("suite_240p", "c11bb89898f6143b832a70f2ec7de37df86f6ba9", [0x557DBE, 0x636C81, 0x636A7C, 0x467BCA], &[Down]),
    ("sokoban", "693a69d14084b4c46942b6dc2994f8cfde3a5cde", [0x7A9196, 0x63777B, 0x748A8F, 0x7A9196], &[Down]),
    ("texture_cd", "3233a48b4c5539cc51b3b06ee1ee740259b54cf2", [0x181C1D, 0x000000, 0x000000, 0x000000], &[]),
    ("ball", "548bf148b4ff1f0acb308151fb0479bc48a74ef9", [0xAEAEAB, 0xA9A9A6, 0xAEAEAB, 0xA9A9A6], &[]),
];

/// Its rocks take their colours from a seed that it reads from a timer.
const RANDOMLY_COLOURED: &str = "blasteroids";
/// These leave their stack alone at that moment. The contract fails unless a watch on it fires.
const STACK_AT_REST: [&str; 3] = ["cube", "niccc", "blasteroids"];
/// The contract's random input presses Select, on which this one returns to a monitor that is not there.
const QUITS: &str = "yaroze_check";

pub fn tests() -> Vec<Trial> {
    let trial = |&(name, sha1, colours, buttons): &Program| {
        let claim = format!("{name}_runs_as_in_another_emulator");
        test(claim, [game(sha1)], move |[path]| {
            // One executable looks for sound files on a disc, and goes on only once it has read one.
            let disc = Disc::open(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/../../../samples/ps1-tests/overlays.iso"
            ));
            let options = Options { disc: Some(disc.unwrap()), ..Options::default() };
            let mut machine = PlayStation::new(&Game::open(path).unwrap(), &options).unwrap();
            let bands = band_colours(&picture_at(&mut machine, VSYNCS));
            assert!(bands != [0; 4], "the picture is black");
            let channels = |bands: [u32; 4]| bands.into_iter().flat_map(u32::to_be_bytes);
            let is_close = channels(bands)
                .zip(channels(colours))
                .all(|(ours, theirs)| ours.abs_diff(theirs) <= TOLERANCE);
            assert!(is_close || name == RANDOMLY_COLOURED, "{bands:06X?}, not {colours:06X?}");

            if !STACK_AT_REST.contains(&name) && name != QUITS {
                assert_eq!(contract::check(&mut machine, 2_500_000, 1), Ok(()));
            }

            if !buttons.is_empty() {
                let mut played = machine.fork();
                played.set_pads(&[Pad::holding(buttons), Pad::default()]);
                picture_at(played.as_mut(), VSYNCS + 8);
                played.set_pads(&Default::default());
                let [idle, played] =
                    [&mut machine, played.as_mut()].map(|machine| picture_at(machine, VSYNCS + 16));
                assert!(idle != played, "{buttons:?} changed nothing");
            }
        })
    };
    PROGRAMS.iter().map(trial).collect()
}

fn picture_at(machine: &mut dyn Machine, vsync: u64) -> Picture {
    while machine.vsyncs() < vsync {
        assert_eq!(machine.run(u64::MAX, false), Stop::Paused);
    }
    machine.picture().unwrap()
}

fn band_colours(picture: &Picture) -> [u32; 4] {
    std::array::from_fn(|band| {
        let pixels = picture.pixels.chunks(picture.pixels.len() / 4).nth(band).unwrap();
        let mean = |shift: u32| {
            pixels.iter().map(|pixel| pixel >> shift & 0xFF).sum::<u32>() / pixels.len() as u32
        };
        mean(16) << 16 | mean(8) << 8 | mean(0)
    })
}

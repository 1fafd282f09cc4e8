//! The recorder here is our own console at another speed, which tries the search and no more.
//! `sameframe`'s outside tests follow other emulators.

use std::path::Path;

use sameframe_formats::PadScript;
use sameframe_libretro::RamChanges;
use sameframe_retime::{Follower, Report};
use sameframe_scenario::{Scenario, Session, Settings};
use sameframe_testkit::lagging;

const FRAMES: u64 = 250;

fn start(folder: &Path, more: &str) -> Session {
    let mut settings = Settings::default();
    settings.no_cache = true;
    let scenarios =
        Scenario::parse_all(&folder.join("s.toml"), &lagging::scenario(more), &settings);
    Session::start(&scenarios.unwrap()[0]).unwrap()
}

/// Writes `out.pad`. `meddle` may change the recorder's RAM after each frame.
fn retime(folder: &Path, recorder: &str, meddle: impl Fn(u64, &mut [u8])) -> Report {
    let mut recorder = start(folder, recorder);
    let mut follower = Follower::new(start(folder, "").into_oracle(), 0x1_0000).unwrap();
    let (mut known, mut ram) = (Vec::new(), vec![0; 0x1_0000]);
    for frame in 1..=FRAMES {
        recorder.tick().unwrap();
        recorder.context().emulator.peek(0xFF_0000, &mut ram).unwrap();
        meddle(frame, &mut ram);
        follower.follow(&Default::default(), &RamChanges::between(&mut known, &ram, 1)).unwrap();
    }
    let (retiming, report) = follower.finish();
    let rows = PadScript::parse(&format!("{FRAMES} -")).unwrap();
    std::fs::write(folder.join("out.pad"), rows.retimed_text(&retiming)).unwrap();
    report
}

/// Every frame's fields, and the warnings.
fn play(folder: &Path, more: &str) -> (String, Vec<String>) {
    let mut session = start(folder, more);
    let rows =
        (0..FRAMES).map(|_| session.tick().map(|_| format!("{:?}\n", session.row())).unwrap());
    (rows.collect(), session.take_warnings())
}

#[test]
fn a_retimed_movie_lags_where_its_recorder_did_even_after_our_timing_changes() {
    let folder = lagging::folder();
    for speed in ["0.8", "1.3"] {
        let recorder = format!("[console]\ncpu_speed = {speed}");
        let report = retime(folder.path(), &recorder, |_, _| {});
        assert!(report.lost.is_none() && report.frames == FRAMES, "{report}");
        let recorded = play(folder.path(), &recorder);
        assert_ne!(play(folder.path(), ""), recorded);
        for ours in ["1", "0.98", "1.02"] {
            let played =
                play(folder.path(), &format!("input = 'out.pad'\n[console]\ncpu_speed = {ours}"));
            let unlike = played.0.lines().zip(recorded.0.lines()).find(|(a, b)| a != b);
            assert_eq!(
                (unlike, played.1.first()),
                (None, None),
                "recorded at {speed}, played at {ours}"
            );
        }
    }
}

#[test]
fn a_run_that_leaves_the_movie_is_told_between_which_frames() {
    let folder = lagging::folder();
    retime(folder.path(), "", |_, _| {});
    let (_, warnings) =
        play(folder.path(), "input = 'out.pad'\npoke = [{ field = 'sum', value = 1, tick = 130 }]");
    let numbers = warnings[0].split([' ', ',', '.']).filter_map(|word| word.parse().ok());
    let [good, bad] = numbers.collect::<Vec<u64>>()[..] else { panic!("{warnings:?}") };
    assert!((70..130).contains(&good) && (130..195).contains(&bad), "{warnings:?}");
}

#[test]
fn a_few_bytes_that_differ_to_the_end_are_listed() {
    let report = retime(lagging::folder().path(), "", |_, ram| ram[0x101..0x103].fill(7));
    assert!(report.lost.is_none(), "{report}");
    assert_eq!((report.differing_bytes, report.differing_at[0].0), (2, 0xFF_0101));
}

#[test]
fn a_recorder_that_does_something_else_is_given_up_at_that_frame() {
    let meddle =
        |frame, ram: &mut [u8]| ram[0x100..0x140].fill(if frame < 70 { 0 } else { frame as u8 });
    let lost = retime(lagging::folder().path(), "", meddle).lost.unwrap();
    assert_eq!((lost.frame, lost.differing, lost.addresses[0].0), (70, 64, 0xFF_0100));
}

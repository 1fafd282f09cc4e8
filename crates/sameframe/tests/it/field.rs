//! Our PS2 sample against its port. Expected values are the sample's own, run on the emulated R5900.

use sameframe_math::ee::Float;
use sameframe_mechanics::field::{Field, Place, View, Volume};
use sameframe_samples::field::FILES;

use crate::program::Scratch;

#[test]
fn the_demo_carries_finds_the_null_read_and_checks_both_volumes() {
    let acts = Scratch::with(&[]).run(&["demo", "field", "--json"]).json(0)["acts"].take();
    assert!(acts[1]["result"]["error"].as_str().unwrap().contains("firstEvents"));
    assert_eq!(acts[4]["result"]["functions"][1]["status"], "skipped");
}

#[test]
fn the_port_takes_its_volume_from_the_scenarios_version() {
    let scratch = Scratch::with(&FILES);
    let check = |port| scratch.run(&["check", "field.toml", "--generate", "20", "--port", port]);
    check("sameframe port field").expect(0, &["volume1", "volume2", "no lessons"]);
    check("sameframe port field --volume 2").expect(1, &["Disp"]);
}

/// The sum that the sample's `watchLevel` prints, which holds every bit of the shaken camera.
fn watch(field: &mut Field, level: i32) -> u32 {
    let point = |xyz: [f32; 3]| xyz.map(Float::from_f32);
    let resting = View { eye: point([10.0, 20.0, 150.0]), target: point([100.0, -140.0, 90.0]) };
    field.inter_noiz = level;
    let mut sum = 0_u32;
    for frame in 0..512 {
        field.place = if frame < 256 { Place::Area } else { Place::Town(4) };
        let alpha = field.run_frame().ghost_alpha;
        let top = if field.noise.frames[0] == 0 { 0 } else { field.noise.bands[7].top };
        let view = field.run_camera(1, resting);
        let bits = view.eye.into_iter().chain(view.target).map(Float::to_bits);
        sum = [u32::from(alpha) + top as u32]
            .into_iter()
            .chain(bits)
            .fold(sum, |sum, n| sum.wrapping_mul(31).wrapping_add(n));
    }
    sum
}

#[test]
fn noise_and_shake_match_the_whole_program_bit_for_bit() {
    let scratch = Scratch::with(&FILES);
    for (file, volume) in [("volume1.elf", Volume::Infection), ("volume2.elf", Volume::Mutation)] {
        let mut field = Field::new(volume);
        let sums: Vec<_> =
            (1..=5).map(|level| format!("noise {:08x}\n", watch(&mut field, level))).collect();
        scratch.run(&["run", file]).expect(0, &[&sums.concat()]);
    }
}

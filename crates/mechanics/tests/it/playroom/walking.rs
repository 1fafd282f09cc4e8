use sameframe_mechanics::playroom::arithmetic::{scale, unit};
use sameframe_mechanics::playroom::{Character, Exceptions, Pose, Rules, hint, sound};

use super::*;

const MIDDLE: [i32; 3] = [16384, 0, 16384];

fn heading(game: &Game) -> i32 {
    game.player().heading.0
}

/// Reproduced.
#[test]
fn a_run_is_170_a_frame() {
    let mut game = play(field(""), MIDDLE, 1024);
    let steps: Vec<_> = (0..4).map(|_| next_step(&mut game, "up").to_array()).collect();
    // Input is a frame late, and the first frame from standing does not move.
    assert_eq!(steps, [[0; 3], [0; 3], [170, 0, 0], [170, 0, 0]]);
}

/// Reproduced.
#[test]
fn the_way_is_4103_long_at_heading_1430() {
    let way = Pose::facing(Angle(1430)).way();
    assert_eq!((way.to_array(), way.length()), ([3333, 0, -2394], 4103));
}

/// The description counts these to warn that the figure above is weak evidence.
#[test]
fn the_way_is_4103_long_at_1074_headings() {
    let lengths = (0..4096).map(|heading| Pose::facing(Angle(heading)).way().length());
    assert_eq!(lengths.filter(|&length| length == 4103).count(), 1074);
}

/// Reproduced, both figures: heading 1430 into a face whose normal is (-4096, 0, 0).
#[test]
fn a_slide_is_171_a_frame_where_scaling_to_4096_gives_170() {
    struct ScaledTo4096;
    impl Rules for ScaledTo4096 {
        fn slide(&self, tangent: Vector, _: Vector) -> Vector {
            unit(scale(tangent, 4096))
        }
    }
    let door = "objects = [{ template = 'door', at = [17408, 0, 16384] }]\n\
        templates.door.boxes = [{ low = [-59, -2048, -4000], high = [59, 0, 1000] }]";
    let mut game = play(field(door), MIDDLE, 1430);
    hold(&mut game, 8, "up");
    let mut mistaken = game.clone();
    let before = feet(&game);
    assert_eq!(next_step(&mut game, "up").to_array(), [0, 0, -171]);
    assert_eq!(heading(&game), 1430);
    mistaken.step_with(pad("up"), &ScaledTo4096);
    assert_eq!((feet(&mistaken) - before).to_array(), [0, 0, -170]);
}

/// Reported.
#[test]
fn the_way_is_taken_before_the_frames_turn() {
    let mut game = play(field(""), MIDDLE, 0);
    hold(&mut game, 3, "up");
    hold(&mut game, 1, "right");
    assert_eq!(next_step(&mut game, "right").to_array(), [0, 0, 170]);
    assert_eq!(heading(&game), 160);
}

/// Reported: a run along a door into the corner ends in the bump. Its 13 frames are a rule.
#[test]
fn a_slide_into_a_corner_ends_in_one_bump_of_13_frames() {
    let mut game = play(field(""), [31744, 0, 3000], 1430);
    hold_until(&mut game, "up", doing(Action::Bumping));
    assert!(feet(&game).z < 600 && feet(&game).x > 32000);
    assert_eq!(hold_until(&mut game, "up", doing(Action::Standing)), 13);
    for _ in 0..40 {
        assert_eq!(next_step(&mut game, "up"), Vector::ZERO);
        assert_eq!(game.player().action, Action::Standing);
    }
}

/// Rule.
#[test]
fn characters_walk_run_and_turn_by_their_data() {
    for (character, run, walk, turn, on_the_spot) in
        [(Character::TODDLER, 170, 80, 160, 160), (Character::DOG, 200, 100, 46, 69)]
    {
        let mut level = field("");
        level.character = character;
        let mut game = play(level, MIDDLE, 0);
        hold(&mut game, 2, "up");
        assert_eq!(next_step(&mut game, "up square").z, run);
        assert_eq!(next_step(&mut game, "right").z, walk);
        hold(&mut game, 1, "down");
        assert_eq!(heading(&game), turn);
        assert_eq!(next_step(&mut game, "down"), Vector::ZERO);
        assert_eq!(heading(&game), turn + on_the_spot);
    }
}

/// Rule.
#[test]
fn the_stick_is_dead_under_71() {
    for (push, turned) in [(70, 0), (71, 160)] {
        let mut game = play(field(""), MIDDLE, 0);
        let mut input = Input::default();
        input.stick = [push, 0];
        game.step(input);
        game.step(input);
        assert_eq!(heading(&game), turned);
    }
}

/// Reported: a slippery floor turns walls' ways off them.
#[test]
fn a_slippery_floor_reflects_the_way_off_a_wall() {
    let way_after_wall = |slippery| {
        let level = with_far_floor(&format!("slippery = {slippery}"));
        let mut game = play(level, [15500, 0, 10000], 512);
        hold_until(&mut game, "up", |game| game.player().way.x < 2000);
        game.player().way
    };
    assert!(way_after_wall(false).x.abs() < 32);
    assert!((way_after_wall(true).x + 2896).abs() < 64);
}

/// Rule.
#[test]
fn running_onto_a_slippery_floor_slips_and_walking_does_not() {
    let mut game = play(with_far_floor("slippery = true"), RUN_UP, 0);
    assert_eq!(hold(&mut game.clone(), 60, "up square"), []);
    assert_eq!(
        hold(&mut game, 45, "up"),
        [Event::Hint(hint::SLIPPERY), Event::Sound(sound::SLIP), Event::Hint(hint::TUMBLE)]
    );
    assert_eq!(game.player().health, 95);
}

/// Rule: a diagonal's normal is 2896 twice, so a run north slides north-east along it.
#[test]
fn a_diagonal_wall_deflects_along_itself() {
    let rows = ["###/", "##/.", "#/..", "/..."];
    let level = level(&rows, 2, "tiles.'/' = [{ room = 'r', part = 'south_east' }]");
    let mut game = play(level, [1024, 0, 1024], 0);
    hold(&mut game, 16, "up");
    let step = next_step(&mut game, "up");
    assert!((119..=121).contains(&step.x) && (119..=121).contains(&step.z), "{step:?}");
}

/// Reported: climbed only with flag 64, and hint 29 without.
#[test]
fn an_object_met_head_on_is_climbed_only_if_its_type_says_so() {
    let mut game = play(with_crate(700, "climbable = true"), RUN_UP, 0);
    hold_until(&mut game, "up", doing(Action::Landing));
    assert_eq!((feet(&game).y, game.player().stood_on.unwrap().object), (-700, 0));

    let mut game = play(with_crate(700, ""), RUN_UP, 0);
    assert_eq!(hold(&mut game, 60, "up"), [Event::Hint(hint::NOT_CLIMBABLE)]);
    assert_eq!(feet(&game).y, 0);
}

/// Rule.
#[test]
fn a_rise_is_climbed_up_to_1033_and_hinted_at_up_to_3071() {
    let too_high = &[Event::Hint(hint::TOO_HIGH)][..];
    for (rise, climbed, events) in [
        (1033, true, &[][..]),
        (1034, false, too_high),
        (3071, false, too_high),
        (3072, false, &[]),
    ] {
        let mut game = play(with_crate(rise, "climbable = true"), RUN_UP, 0);
        assert_eq!(hold(&mut game, 26, "up"), events, "{rise}");
        assert_eq!(feet(&game).y == -rise, climbed, "{rise}");
    }
    let mut game = play(with_far_floor("floor = -1024"), RUN_UP, 0);
    hold(&mut game, 40, "up");
    assert_eq!(feet(&game).y, -1024);
    let mut game = play(with_far_floor("floor = -1152"), RUN_UP, 0);
    assert_eq!(hold(&mut game, 40, "up"), too_high);
}

/// Reported: the bump takes its template's damage. The exceptions are rules.
#[test]
fn a_bump_takes_the_templates_damage() {
    for (number, buttons, health) in [(3, "up", 90), (3, "up square", 100), (17, "up", 100)] {
        let mut level = with_crate(4000, "damage = 10");
        level.exceptions = Exceptions::of_level(number);
        let mut game = play(level, RUN_UP, 0);
        hold(&mut game, 60, buttons);
        assert_eq!(game.player().health, health);
    }
}

/// Rule.
#[test]
fn with_no_ledge_in_reach_a_runner_just_stands_at_a_pickable_or_in_level_7() {
    for (number, height, keys, action) in [
        (3, 2000, "", Action::Bumping),
        (3, 2000, "pickable = true", Action::Standing),
        (7, 2000, "", Action::Standing),
        (7, 700, "", Action::Bumping),
    ] {
        let mut level = with_crate(height, keys);
        level.exceptions = Exceptions::of_level(number);
        let mut game = play(level, RUN_UP, 0);
        hold(&mut game, 14, "up");
        assert_eq!(game.player().action, action, "level {number}, {height}, {keys}");
    }
}

/// Rule.
#[test]
fn a_gap_that_blocks_both_sides_is_a_dead_stop() {
    let posts = "objects = [{ template = 'post', at = [7792, 0, 8192] }, \
        { template = 'post', at = [8592, 0, 8192] }]\n[templates.post]\nclimbable = true\n\
        boxes = [{ low = [-300, -500, -300], high = [300, 0, 300] }]";
    let mut game = play(field(posts), RUN_UP, 0);
    hold_until(&mut game, "up", doing(Action::Bumping));
    let blocked: Vec<_> = game.player().probes.iter().map(|ray| ray.blocked).collect();
    assert_eq!(blocked, [false, true, true]);
}

/// Rule.
#[test]
fn a_drop_is_stepped_down_within_the_limit_and_fallen_beyond_it() {
    for (drop, falls) in [(256, false), (384, true)] {
        let mut game = play(with_far_floor(&format!("floor = {drop}")), RUN_UP, 0);
        hold_until(&mut game, "up", |game| feet(game).z >= 8192);
        assert_eq!((game.player().action == Action::Airborne, feet(&game).y), (falls, 0));
        hold(&mut game, 20, "up");
        assert_eq!(feet(&game).y, drop);
    }
}

/// Rule.
#[test]
fn slopes_are_followed_up_and_down() {
    for rise in [128, 384, 1024, 2048] {
        let tiles = format!(
            "tiles.s = [{{ room = 'r', slope = [0, -{rise}] }}]\n\
             tiles.t = [{{ room = 'r', floor = -{rise} }}]"
        );
        let level = level(&["ttt", "ttt", "ttt", "sss"], 3, &tiles);
        for (start, heading) in [([1536, 0, 1536], 0), ([1536, -rise, 5632], 2048)] {
            let mut game = play(level.clone(), start, heading);
            hold(&mut game, 2, "up");
            for _ in 0..22 {
                assert_eq!(next_step(&mut game, "up").z.abs(), 170, "{rise}");
                let Vector { y, z, .. } = feet(&game);
                assert_eq!(y, (-rise * (z - 3072).clamp(0, 1024)) >> 10, "{rise} at {z}");
            }
        }
    }
}

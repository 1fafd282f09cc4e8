use sameframe_mechanics::playroom::{Character, Exceptions, Pose, hint};

use super::*;

/// A game in the frame of a running jump's launch, with `then` held from the next frame.
fn launched(level: Level, from: [i32; 3], heading: i32, then: &str) -> Game {
    let mut game = play(level, from, heading);
    hold(&mut game, 2, "up");
    hold(&mut game, 1, "up cross");
    hold(&mut game, 1, then);
    assert_eq!(game.player().action, Action::Airborne);
    game
}

/// Reproduced.
#[test]
fn air_steps_are_111_122_132_142_152_160_168() {
    let mut game = launched(field(""), RUN_UP, 1024, "up cross");
    let steps: Vec<_> = (0..7).map(|_| next_step(&mut game, "up cross").x).collect();
    assert_eq!(steps, [111, 122, 132, 142, 152, 160, 168]);
}

/// Reproduced: the eighth frame splits into 5 lifted and 4 unlifted.
#[test]
fn a_held_jump_has_vy_of_minus_370_then_minus_269() {
    let mut game = launched(field(""), RUN_UP, 1024, "up cross");
    hold(&mut game, 7, "up cross");
    assert_eq!(game.player().velocity.y, -370);
    hold(&mut game, 1, "up cross");
    assert_eq!(game.player().velocity.y, -269);
}

/// The description gives both figures; which heading the reported launch had needs the game's data.
#[test]
fn the_launch_is_the_way_scaled_and_turned_into_the_body() {
    let launch = |heading| launched(field(""), RUN_UP, heading, "").player().velocity.to_array();
    assert_eq!(launch(1246), [0, -1000, 679]);
    let level = field("");
    let headings = (0..4096).filter(|&heading| {
        launched(level.clone(), RUN_UP, heading, "").player().velocity
            == Vector::new(-1, -1000, 679)
    });
    assert_eq!(headings.count(), 876);
}

/// Reported.
#[test]
fn the_launch_comes_a_frame_before_the_first_air_step_with_that_frames_heading() {
    let mut game = play(field(""), RUN_UP, 0);
    hold(&mut game, 2, "up");
    hold(&mut game, 2, "right cross");
    // Heading 0 has exact matrices, and 160, to which the frame then turns, does not.
    assert_eq!(game.player().velocity.to_array(), [0, -1000, 680]);
    assert_eq!((feet(&game).y, game.player().heading), (0, Angle(160)));
    assert!(next_step(&mut game, "right cross").y < 0);
    assert_eq!(game.player().heading, Angle(160));
}

/// Reported. The normalised matrix's last row is the way that was measured.
#[test]
fn into_the_body_and_back_are_normalised_matrices_not_sines() {
    let (heading, body) = (Angle(1430), Pose::facing(Angle(1430)));
    assert_eq!(body.outward(Vector::new(0, 0, 4096)).x, 3333);
    assert_eq!(heading.sin(), 3327);
    assert_ne!(body.inward(body.way()), Vector::new(0, 0, 4096));
}

/// Rule.
#[test]
fn a_slow_jump_crouches_first_and_multiplies_by_12() {
    let mut game = play(field(""), RUN_UP, 0);
    hold(&mut game, 2, "up square");
    hold(&mut game, 2, "up square cross");
    assert_eq!(game.player().action, Action::Crouching);
    hold_until(&mut game, "", doing(Action::Airborne));
    assert_eq!(game.player().velocity.to_array(), [0, -1000, 96]);
}

/// Rule.
#[test]
fn the_dog_jumps_by_its_own_figures() {
    for (dog, velocity) in
        [(Character::DOG, [0, -1400, 1000]), (Character::LEAPING_DOG, [0, -1700, 400])]
    {
        let mut level = field("");
        level.character = dog;
        assert_eq!(launched(level, RUN_UP, 0, "").player().velocity.to_array(), velocity);
    }
}

/// Rule.
#[test]
fn a_wall_near_the_launch_costs_only_the_frames_move() {
    let mut game = launched(with_far_floor("floor = -4096"), [8192, 0, 7500], 0, "up cross");
    hold(&mut game, 2, "up cross");
    let step = next_step(&mut game, "up cross");
    assert!(step.z == 0 && step.y < 0 && game.player().velocity.z > 680, "{step:?}");
}

/// Rule: the velocity becomes zero, and the repeated step then adds one frame's gravity.
#[test]
fn a_wall_further_on_stops_the_jump_and_that_frame_steps_twice() {
    let mut game = launched(with_far_floor("floor = -4096"), [8192, 0, 6900], 0, "up cross");
    hold_until(&mut game, "up cross", |game| game.player().velocity.z == 0);
    assert_eq!(game.player().velocity.to_array(), [0, 140, 0]);
    hold(&mut game, 1, "up cross");
    assert_eq!(game.player().velocity.to_array(), [0, 280, 0], "push stays off");
}

/// Rule.
#[test]
fn an_overhang_turns_the_velocity_along_it() {
    let mut game = launched(with_far_floor("ceiling = -1152"), [8192, 0, 9000], 0, "");
    hold_until(&mut game, "", |game| game.player().velocity.y >= 0);
    let velocity = game.player().velocity;
    assert!(velocity.y == 140 && velocity.z > 850, "{velocity:?}");
}

/// Reported: the segments at the top, at the bottom and at the far end each
/// find something that the others pass.
#[test]
fn the_five_segments_outline_the_body() {
    let stopped_by = |top: i32, bottom: i32| {
        let bar = format!(
            "objects = [{{ template = 'bar', at = [8192, 0, 8192] }}]\n\
             templates.bar.boxes = [{{ low = [-900, {top}, -900], high = [900, {bottom}, 900] }}]"
        );
        let mut game = launched(field(&bar), [8192, 0, 6100], 0, "up cross");
        hold_until(&mut game, "up cross", |game| game.player().velocity.z == 0);
        feet(&game).z < 7292
    };
    assert!(stopped_by(-3000, -1500) && stopped_by(-1000, 0) && stopped_by(-1300, -1200));
}

/// Rule: 193 is first reached in the twentieth frame, and 19 frames fall 3,940.
#[test]
fn a_long_fall_hurts_except_in_some_levels_and_as_the_dog() {
    for (height, number, character, hurts) in [
        (3900, 3, Character::TODDLER, false),
        (4000, 3, Character::TODDLER, true),
        (4000, 2, Character::TODDLER, false),
        (4000, 3, Character::DOG, false),
    ] {
        let mut level = field("");
        (level.start.at.y, level.character) = (-height, character);
        level.exceptions = Exceptions::of_level(number);
        let mut game = Game::new(level).unwrap();
        let events = hold(&mut game, 40, "");
        assert_eq!(events == [Event::Hint(hint::LONG_FALL)], hurts, "{height}");
        assert_eq!((game.player().health, feet(&game).y), (if hurts { 95 } else { 100 }, 0));
    }
}

use sameframe_mechanics::playroom::{Behaviour, Door, Exceptions, State, hint, sound};

use super::*;

/// A door of one of the game's templates, hinged at (8192, 8192) and reaching east.
fn hinged(template: u32) -> Level {
    let mut level = field(
        "objects = [{ template = 'door', at = [8192, 0, 8192] }]\n\
         templates.door.boxes = [{ low = [0, -2048, -59], high = [2048, 0, 59] }]",
    );
    level.templates.get_mut("door").unwrap().behaviour = Behaviour::of_template(template).unwrap();
    level
}

/// The back door, with the place, heading and thickness that the description gives.
fn back_door() -> Game {
    let mut level = field(
        "objects = [{ template = 'door', at = [7155, 0, 23483], rotation.angles = [2048, 0, 0] }]\n\
         templates.door.boxes = [{ low = [-1024, -2048, -59], high = [1024, 0, 59] }]",
    );
    level.templates.get_mut("door").unwrap().behaviour = Behaviour::of_template(337).unwrap();
    play(level, [7155, 0, 22000], 0)
}

const NORTH_SIDE: [i32; 3] = [9216, 0, 8560];
const SOUTH_SIDE: [i32; 3] = [9216, 0, 7824];
const AWAY: [i32; 3] = [20000, 0, 20000];

fn door(game: &Game) -> Door {
    let State::Door(door) = game.objects()[0].state else { panic!("not a door") };
    door
}

/// The frames of movement, counting that of the use.
fn frames_to_rest(game: &mut Game) -> usize {
    1 + hold_until(game, "", |game| !door(game).moving)
}

fn go_to(game: &mut Game, feet: [i32; 3], heading: i32) {
    assert!(game.teleport(feet.into(), Angle(heading)));
}

/// Reproduced, both ways.
#[test]
fn door_218_takes_53_frames_and_swings_away_from_the_facing() {
    for (side, heading, swing) in [(SOUTH_SIDE, 0, -896), (NORTH_SIDE, 2048, 896)] {
        let mut game = play(hinged(218), side, heading);
        assert_eq!(press_triangle(&mut game), [Event::Sound(sound::DOOR_OPENS)]);
        assert_eq!(frames_to_rest(&mut game), 53);
        assert_eq!((door(&game).swing, door(&game).open), (swing, true));
        assert_eq!(game.objects()[0].pose.orientation().heading, Angle(swing));
    }
}

/// Reported: facing away, it is blocked by the player. It waits and pushes nothing.
#[test]
fn door_218_used_facing_away_is_blocked_by_the_player() {
    let mut game = play(hinged(218), SOUTH_SIDE, 2048);
    press_triangle(&mut game);
    assert_eq!(hold(&mut game, 200, ""), []);
    assert!(door(&game).blocked && (1..100).contains(&door(&game).swing));
    assert_eq!(feet(&game).to_array(), SOUTH_SIDE);
    go_to(&mut game, AWAY, 0);
    frames_to_rest(&mut game);
    assert_eq!(door(&game).swing, 896);
}

/// Reported.
#[test]
fn a_character_blocks_a_door_unless_the_door_has_flag_8() {
    for (character, ghost, blocked) in
        [(true, false, true), (false, false, false), (true, true, false)]
    {
        let mut level = hinged(213);
        let mut bystander = with_crate(900, &format!("character = {character}"));
        bystander.objects[0].at = Vector::new(9000, 0, 7000);
        level.templates.append(&mut bystander.templates);
        level.objects.append(&mut bystander.objects);
        level.templates.get_mut("door").unwrap().ghost = ghost;
        let mut game = play(level, NORTH_SIDE, 2048);
        press_triangle(&mut game);
        hold(&mut game, 80, "");
        assert_eq!((door(&game).blocked, door(&game).open), (blocked, !blocked));
    }
}

/// Reproduced. It is also reported that it opens only when faced against, and then refuses use.
#[test]
fn the_gate_alternates_1249_and_1250_for_ever() {
    let mut game = play(hinged(431), SOUTH_SIDE, 0);
    press_triangle(&mut game);
    assert!(!door(&game).moving);
    go_to(&mut game, NORTH_SIDE, 2048);
    assert_eq!(press_triangle(&mut game), [], "the gate is silent");
    assert_eq!(1 + hold_until(&mut game, "", |game| door(game).swing == 1250), 1250);
    go_to(&mut game, [7500, 0, 7300], 1024);
    press_triangle(&mut game);
    for swing in [1249, 1250].repeat(500) {
        hold(&mut game, 1, "");
        assert_eq!((door(&game).swing, door(&game).open), (swing, false));
    }
}

/// Rule: only a positive target that the step divides never stops.
#[test]
fn a_negative_target_that_the_step_divides_does_stop() {
    let mut level = hinged(431);
    let Behaviour::Hinged(gate) = &mut level.templates.get_mut("door").unwrap().behaviour else {
        panic!("not hinged")
    };
    gate.open_angle = -100;
    let mut game = play(level, SOUTH_SIDE, 2048);
    press_triangle(&mut game);
    assert_eq!((frames_to_rest(&mut game), door(&game).swing), (101, -100));
}

/// Reported: the facing rule for closing, the stop on a change of sign, and sounds 15 and 54.
#[test]
fn closing_needs_the_right_facing_and_ends_with_the_latch() {
    for latch in [true, false] {
        let mut level = hinged(213);
        if let Behaviour::Hinged(door) = &mut level.templates.get_mut("door").unwrap().behaviour {
            door.latch = latch;
        }
        let mut game = play(level, NORTH_SIDE, 2048);
        press_triangle(&mut game);
        frames_to_rest(&mut game);
        go_to(&mut game, [7850, 0, 7000], 1024);
        assert_eq!(press_triangle(&mut game), []);
        go_to(&mut game, [7850, 0, 7000], 3072);
        assert_eq!(press_triangle(&mut game), [Event::Sound(sound::DOOR_CLOSES)]);
        assert_eq!(hold(&mut game, 60, "") == [Event::Sound(sound::LATCH)], latch);
        assert_eq!((door(&game).swing, door(&game).moving, door(&game).open), (0, false, false));
    }
}

/// Reproduced: no snap, so it overshoots 2048 by 32.
#[test]
fn door_337_slides_from_7155_to_5075_in_26_frames() {
    let mut game = back_door();
    go_to(&mut game, [6400, 0, 23120], 0);
    assert_eq!(press_triangle(&mut game), [Event::Sound(sound::SLIDES_OPEN)]);
    assert_eq!((frames_to_rest(&mut game), object_at(&game).x), (26, 5075));
    go_to(&mut game, [6000, 0, 23120], 1024);
    assert_eq!(press_triangle(&mut game), [Event::Sound(sound::SLIDES_SHUT)]);
    assert_eq!((frames_to_rest(&mut game), object_at(&game).x), (26, 7155));
}

/// Rule. The reported 23020 is a port's figure, and the original's 23134 needs that run's start.
#[test]
fn the_shut_back_door_stops_a_run_at_23020_and_a_walk_at_23120_until_triangle_opens_it() {
    for (buttons, stop) in [("up", 23020), ("up square", 23120)] {
        let mut game = back_door();
        hold(&mut game, 40, buttons);
        assert_eq!(feet(&game).z, stop);
        press_triangle(&mut game);
        frames_to_rest(&mut game);
        hold(&mut game, 30, buttons);
        assert!(feet(&game).z > 25000);
    }
}

/// Reported, with the description's "seen 9 frames later".
#[test]
fn use_is_seen_9_frames_after_the_press_and_refused_while_the_door_moves() {
    let mut game = back_door();
    go_to(&mut game, [6400, 0, 23120], 0);
    hold(&mut game, 1, "triangle");
    assert_eq!(hold_until(&mut game, "", |game| door(game).moving), 9);
    assert_eq!(press_triangle(&mut game), []);
    assert!(door(&game).moving && !door(&game).open);
}

/// Reported: within the body's depth plus 150, with height overlap. The lean of 64 is chosen.
#[test]
fn the_door_used_is_the_one_touched() {
    for (feet, touched) in
        [([7155, 0, 22960], true), ([7155, 0, 22959], false), ([7155, -2048, 23120], false)]
    {
        let mut game = back_door();
        go_to(&mut game, feet, 0);
        press_triangle(&mut game);
        assert_eq!(door(&game).moving, touched, "{feet:?}");
    }
}

/// Reported.
#[test]
fn level_16_plays_170_and_raises_hint_24_when_blocked() {
    let mut level = hinged(218);
    level.exceptions = Exceptions::of_level(16);
    let mut game = play(level, SOUTH_SIDE, 2048);
    assert_eq!(press_triangle(&mut game), [Event::Sound(170)]);
    assert_eq!(hold(&mut game, 50, ""), [Event::Hint(hint::DOOR_BLOCKED)]);
}

/// Reported of the refrigerator, and described for level 18.
#[test]
fn the_refrigerator_plays_its_cinematic_and_level_18_allows_no_use() {
    let mut level = hinged(213);
    level.templates.get_mut("door").unwrap().cinematic = Some(67);
    let mut game = play(level.clone(), NORTH_SIDE, 2048);
    assert_eq!(press_triangle(&mut game), [Event::Cinematic(67)]);
    assert!(!door(&game).moving);
    level.exceptions = Exceptions::of_level(18);
    assert_eq!(press_triangle(&mut play(level, NORTH_SIDE, 2048)), []);
}

/// Reported: a door's swing is added to its angles, and it is solid where it is.
#[test]
fn an_open_door_is_solid_where_it_has_swung_to() {
    let mut game = play(hinged(213), NORTH_SIDE, 2048);
    press_triangle(&mut game);
    frames_to_rest(&mut game);
    go_to(&mut game, [6000, 0, 7000], 1024);
    hold_until(&mut game, "up", doing(Action::Bumping));
    assert!((7700..8133).contains(&feet(&game).x));
}

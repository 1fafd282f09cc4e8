use sameframe_mechanics::playroom::{Behaviour, Orientation, Pose, State};

use super::*;

/// Level 5's elevator, by the description's figures, in a shaft. The player starts `above` its top.
fn elevator(above: i32, keys: &str) -> Level {
    let mut level = level(
        &["ssss"; 4],
        1,
        &format!(
            "tiles.s = [{{ room = 'r', floor = 8192 }}]\n\
             objects = [{{ template = 'lift', at = [2048, -4578, 3072] }}]\n[templates.lift]\n\
             boxes = [{{ low = [-1000, -512, -1000], high = [1000, 0, 1000] }}]\n\
             behaviour.mover = {{ step = [0, 60, 0], range = [0, 12288, 0], ridden_only = true{keys} }}"
        ),
    );
    level.start.at = Vector::new(2048, -5090 - above, 3072);
    level
}

fn armed(game: &Game) -> bool {
    matches!(game.objects()[0].state, State::Mover(journey) if journey.armed)
}

/// Reproduced: 205 steps to y 7722. It is reported to be still there 750 frames later.
#[test]
fn the_elevator_rests_at_7722_and_stays_down_while_ridden() {
    let mut game = Game::new(elevator(100, "")).unwrap();
    hold_until(&mut game, "", armed);
    assert_eq!(object_at(&game).y, -4518);
    assert_eq!(1 + hold_until(&mut game, "", |game| object_at(game).y >= 7722), 205);
    hold(&mut game, 750, "");
    assert_eq!((object_at(&game).y, armed(&game)), (7722, false));
}

/// Reported; that the rider follows a frame later is the description's inference.
#[test]
fn the_elevator_carries_its_rider() {
    let mut game = Game::new(elevator(100, "")).unwrap();
    hold_until(&mut game, "", armed);
    for _ in 0..220 {
        let top = object_at(&game).y - 512;
        hold(&mut game, 1, "");
        assert_eq!(feet(&game).y, top);
    }
}

/// Reported.
#[test]
fn the_elevator_arms_on_landing_and_not_on_teleporting() {
    let mut level = elevator(0, "");
    level.start.at = Vector::new(512, 0, 512);
    let mut game = play(level, [2048, -5090, 3072], 0);
    hold(&mut game, 60, "");
    assert_eq!((game.player().stood_on, armed(&game)), (None, false));
    hold(&mut game, 1, "cross");
    hold_until(&mut game, "", doing(Action::Landing));
    assert!(game.player().stood_on.is_some() && armed(&game));
}

/// Rule.
#[test]
fn a_fresh_landing_sends_the_elevator_back_up() {
    let mut game = Game::new(elevator(100, "")).unwrap();
    hold(&mut game, 250, "");
    hold(&mut game, 1, "cross");
    hold(&mut game, 300, "");
    assert_eq!((object_at(&game).y, feet(&game).y), (-4578, -5090));
}

/// Reported: a rider who walks steps off at the bottom.
#[test]
fn the_rider_steps_off_at_the_bottom() {
    let mut game = Game::new(elevator(100, "")).unwrap();
    hold(&mut game, 250, "");
    hold(&mut game, 40, "up");
    assert_eq!((feet(&game).y, game.player().stood_on, object_at(&game).y), (8192, None, 7722));
}

/// Rule, reported but unconfirmed.
#[test]
fn an_abandoned_elevator_moves_only_in_the_far_half() {
    for (frames, rests_at) in [(50, None), (150, Some(7722))] {
        let mut game = Game::new(elevator(100, ", waits_for_rider = true")).unwrap();
        hold(&mut game, frames, "");
        assert!(game.teleport(Vector::new(512, 0, 512), Angle(0)));
        let left_at = object_at(&game).y;
        hold(&mut game, 200, "");
        assert_eq!(object_at(&game).y, rests_at.unwrap_or(left_at));
    }
}

/// Rule.
#[test]
fn an_unridden_mover_waits_for_the_player_to_get_out_of_the_way() {
    let keys = "behaviour.mover = { step = [0, 0, -50], range = [0, 0, 4000], trigger = 9000 }";
    let mut game = play(with_crate(2000, keys), RUN_UP, 1024);
    hold(&mut game, 100, "");
    assert_eq!((object_at(&game).z, feet(&game).to_array()), (6942, RUN_UP));
    hold(&mut game, 100, "up");
    assert_eq!(object_at(&game).z, 4192);
}

/// Rule.
#[test]
fn level_5s_door_rises_5120_when_the_player_comes_within_5000() {
    let mut level = with_crate(2000, "");
    level.templates.get_mut("crate").unwrap().behaviour = Behaviour::of_template(843).unwrap();
    let mut game = play(level, [8192, 0, 2000], 0);
    hold_until(&mut game, "up", armed);
    assert!((3192..3400).contains(&feet(&game).z));
    hold(&mut game, 9, "up");
    assert_eq!(object_at(&game).y, -5120);
    hold(&mut game, 60, "up");
    assert_eq!(object_at(&game).y, -5120);
}

/// Rule.
#[test]
fn the_golf_door_cycles_for_ever_and_pauses_15_frames_at_each_end() {
    let keys = "behaviour.mover = { step = [100, 0, 0], range = [300, 0, 0], trigger = 9000, \
        looping = true, pause = 15 }";
    let mut game = play(with_crate(2000, keys), RUN_UP, 0);
    let cycle = [&[100, 200][..], &[300; 16], &[200, 100], &[0; 16]].concat();
    for travelled in cycle.repeat(5) {
        hold(&mut game, 1, "");
        assert_eq!(object_at(&game).x - 8192, travelled);
    }
}

/// A stand-in for level 3's tipped toy, whose own box is game data, beside a run along z 4290.
fn tipped_toy(trigger: i32) -> Level {
    field(&format!(
        "objects = [{{ template = 'toy', at = [8192, -1500, 4290], rotation.angles = [0, 0, -1024] }}]\n\
         [templates.toy]\nboxes = [{{ low = [-138, -1200, -160], high = [138, 1200, 160] }}]\n\
         behaviour.spinner = {{ rate = [35, 0, 0], trigger = {trigger} }}"
    ))
}

/// Reproduced.
#[test]
fn a_spinner_gains_70_a_frame_while_its_roll_holds() {
    let mut game = play(tipped_toy(9000), [4096, 0, 4290], 1024);
    for frame in 1..=58 {
        hold(&mut game, 1, "");
        assert_eq!(game.objects()[0].pose.orientation(), Orientation::new(70 * frame, 0, -1024));
    }
}

/// Reported: its height is constant, and a run under it is never stopped at any of four phases.
#[test]
fn a_spinner_turns_about_its_own_upright() {
    for phase in [0, 15, 29, 44] {
        let mut game = play(tipped_toy(20000), [4096, 0, 4290], 1024);
        hold(&mut game, phase, "");
        hold(&mut game, 2, "up");
        for _ in 0..60 {
            assert_eq!(next_step(&mut game, "up").x, 170);
            let toy = &game.objects()[0];
            let (top, bottom) = toy.template.boxes[0].height_range(&toy.pose);
            assert!((top + 1638).abs() <= 2 && (bottom + 1362).abs() <= 2, "{top}..{bottom}");
        }
    }
    let tipped = Pose::new(Vector::ZERO, Orientation::new(700, 0, -1024));
    assert_eq!(tipped.outward(Vector::new(4096, 0, 0)).to_array(), [0, -4096, 0]);
}

/// Rule: it adds the VSyncs since it last ran, so it catches up.
#[test]
fn a_spinner_rests_out_of_range_or_six_frames_out_of_view() {
    let heading = |game: &Game| game.objects()[0].pose.orientation().heading.0;
    let mut game = play(tipped_toy(7000), [16000, 0, 4290], 3072);
    hold(&mut game, 10, "");
    assert_eq!(heading(&game), 0);
    assert!(game.teleport(Vector::new(14000, 0, 4290), Angle(3072)));
    hold(&mut game, 1, "");
    assert_eq!(heading(&game), 11 * 70);
    assert!(game.teleport(Vector::new(14000, 0, 4290), Angle(1024)));
    hold(&mut game, 20, "");
    assert_eq!(heading(&game), 16 * 70);
}

use sameframe_mechanics::playroom::{Orientation, Pose, Rotation, Solid, hint};

use super::*;

/// Reported. All three rotations are a quarter turn about y.
#[test]
fn objects_are_solid_at_their_angles_however_they_were_placed() {
    let stop = |rotation| {
        let mut level = field(
            "objects = [{ template = 'plank', at = [8192, 0, 10240] }]\n\
             templates.plank.boxes = [{ low = [0, -2000, -400], high = [2000, 0, 400] }]",
        );
        level.objects[0].rotation = rotation;
        let mut game = play(level, RUN_UP, 0);
        hold(&mut game, 60, "up");
        feet(&game).z
    };
    assert!(stop(Rotation::default()) > 9400);
    assert_eq!(stop(Rotation::Angles([1024, 0, 0])), 7844);
    assert_eq!(stop(Rotation::Quaternion([0, 2896, 0, 2896])), 7844);
    assert_eq!(stop(Rotation::Matrix([0, 0, 4096, 0, 4096, 0, -4096, 0, 0])), 7844);
}

/// Reported: things and movers get their angles from their matrix.
#[test]
fn angles_are_recovered_from_their_matrix() {
    let mut random = fastrand::Rng::with_seed(4);
    for case in 0..2000 {
        let pitch = if case < 20 { [-1024, 1024][case % 2] } else { random.i32(-900..900) };
        let angles = Orientation::new(random.i32(0..4096), pitch, random.i32(0..4096));
        let pose = Pose::new(Vector::ZERO, angles);
        let recovered = Pose::new(Vector::ZERO, Orientation::from_matrix(pose.matrix()));
        let [ours, theirs] = [pose, recovered].map(|pose| <[i16; 9]>::from(*pose.matrix()));
        assert!(ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() < 64), "{angles:?}");
    }
}

/// Reported.
#[test]
fn the_thing_stood_on_is_carried_between_frames_as_its_object_and_box() {
    let mut level = field(
        "objects = [{ template = 'bench', at = [8192, 0, 8192] }]\ntemplates.bench.boxes = [\
         { low = [-500, -200, -500], high = [500, 0, 0] }, \
         { low = [-500, -200, 1], high = [500, 0, 900] }]",
    );
    level.start.at = Vector::new(8192, -300, 7800);
    let mut game = Game::new(level).unwrap();
    hold(&mut game, 20, "");
    let mut seen = vec![game.player().stood_on];
    for _ in 0..20 {
        hold(&mut game, 1, "up");
        seen.push(game.player().stood_on);
    }
    seen.dedup();
    assert_eq!(
        seen,
        [Some(Solid { object: 0, part: 0 }), Some(Solid { object: 0, part: 1 }), None]
    );
    assert_eq!(feet(&game).y, 0);
}

/// Reported.
#[test]
fn template_flag_8_and_attached_objects_are_skipped() {
    for (ghost, attached, passes) in
        [(false, false, false), (true, false, true), (false, true, true)]
    {
        let mut level = with_crate(2000, &format!("ghost = {ghost}"));
        level.objects[0].attached = attached;
        let mut game = play(level, RUN_UP, 0);
        hold(&mut game, 14, "up");
        assert_eq!(game.nearby().is_empty(), attached);
        hold(&mut game, 20, "up");
        assert_eq!(feet(&game).z > 9000, passes);
    }
}

/// Reported; the order and the sizes are rules.
#[test]
fn the_nearby_list_takes_the_players_room_and_those_a_portal_away_in_reverse() {
    let level = Level::from_toml(
        "map = ['aaaaaaaaaaaa']\nstart.at = [512, 0, 512]\ntiles.a = [{ room = 'a' }]\n\
         rooms = [{ name = 'a' }, { name = 'b', portals = ['a', 'c'] }, { name = 'c' }]\n\
         templates.dot.boxes = [{ low = [0, 0, 0], high = [100, 0, 0] }]\n\
         templates.cat = { character = true, boxes = [{ low = [0, 0, 0], high = [100, 0, 0] }] }\n\
         objects = [\
           { template = 'dot', at = [900, 0, 512], room = 'b' },\
           { template = 'dot', at = [900, 0, 512], room = 'c' },\
           { template = 'dot', at = [1362, 0, 512] },\
           { template = 'dot', at = [1363, 0, 512] },\
           { template = 'dot', at = [900, -1301, 512] },\
           { template = 'cat', at = [9454, 0, 512] },\
           { template = 'cat', at = [9455, 0, 512] }]",
    );
    let mut game = Game::new(level.unwrap()).unwrap();
    hold(&mut game, 1, "");
    assert_eq!(game.nearby(), [0, 5, 2]);
}

/// Reported: a walker's boxes take its heading. Its steering is chosen.
#[test]
fn a_walker_patrols_with_boxes_that_turn_and_waits_for_the_player() {
    let level = field(
        "objects = [{ template = 'dog', at = [8192, 0, 8192], \
         path = [[12192, 0, 8192], [8192, 0, 8192]] }]\n[templates.dog]\ncharacter = true\n\
         boxes = [{ low = [-200, -2000, -900], high = [200, 0, 900] }]\n\
         behaviour.walker = { step = 50, turn = 128 }",
    );
    let mut game = play(level, [11000, 0, 8192], 3072);
    hold(&mut game, 100, "");
    let waits_at = object_at(&game).x;
    assert!((9800..9900).contains(&waits_at), "its length, not its width, is between them");
    assert_eq!(hold(&mut game, 10, "up"), [Event::Hint(hint::TOO_HIGH)]);
    assert!(game.teleport(Vector::new(512, 0, 512), Angle(0)));
    for (x, heading) in [(12192, 1024), (8192, 3072), (12192, 1024)] {
        hold_until(&mut game, "", |game| object_at(game).x == x);
        assert_eq!(game.objects()[0].pose.orientation().heading, Angle(heading));
    }
}

/// The limit of 521 is a rule; the handling is chosen.
#[test]
fn a_carried_thing_lowers_the_climb_until_it_is_put_down() {
    let mut level = with_far_floor("floor = -640");
    let mut ball = field(
        "objects = [{ template = 'ball', at = [8192, 0, 6600] }]\n[templates.ball]\n\
         pickable = true\nboxes = [{ low = [-100, -200, -100], high = [100, 0, 100] }]",
    );
    (level.objects, level.templates) = (ball.objects.split_off(0), ball.templates);
    let mut game = play(level, RUN_UP, 0);
    press_triangle(&mut game);
    assert_eq!(hold(&mut game, 40, "up"), [Event::Hint(hint::TOO_HIGH)]);
    assert_eq!(object_at(&game), game.player().top());
    press_triangle(&mut game);
    assert_eq!(game.player().carrying, Some(0), "there is no room in front of the ledge");
    hold(&mut game, 14, "down");
    hold(&mut game, 2, "");
    press_triangle(&mut game);
    assert_eq!((game.player().carrying, object_at(&game).y), (None, 0));
    hold(&mut game, 80, "up");
    assert_eq!(feet(&game).y, -640);
}

/// Chosen.
#[test]
fn running_out_of_health_goes_back_to_the_start() {
    let mut game = play(with_crate(4000, "damage = 100"), RUN_UP, 0);
    hold_until(&mut game, "up", |game| game.events() == [Event::Restart]);
    assert_eq!((feet(&game).to_array(), game.player().health), ([512, 0, 512], 100));
}

/// Worked by hand: the wall is 2048 along a segment of 8192, and the floor 500 along one of 1000.
#[test]
fn the_grid_says_how_far_a_segment_gets() {
    let game = Game::new(with_far_floor("floor = -4096")).unwrap();
    let from = Vector::new(8192, -500, 6144);
    let reach = |offset: [i32; 3]| game.grid().obstruction(from, from + offset.into());
    assert_eq!(reach([0, 0, 8192]), Some(1024));
    assert_eq!(reach([0, 1000, 0]), Some(2048));
    assert_eq!(reach([3000, -3000, 2000]), None);
    assert!(game.grid().obstruction(from, Vector::new(i32::MIN, i32::MAX, i32::MIN)).is_some());
}

//! Expected values are worked by hand from the behavioural description. Rides recorded from the
//! retail game are replayed by this crate's `outside` tests.

use super::*;

struct Scene {
    tube: Tube,
    players: [Player; 2],
    art: ArtSet,
    loader: ArtLoader,
}

impl Scene {
    /// Player 1 at `dx` from a tube at (1000, 500), and player 2 far away.
    fn new(subtype: u8, dx: i16, speed: i16) -> Self {
        let mut art = ArtSet::sonic_and_knuckles_layout();
        for frame in 0x49..0x78 {
            art.sonic.frames.set(frame, [Piece(0x3010), Piece(0x0123)]);
        }
        let mut runner = Player::new(Character::Sonic, 19, 9);
        (runner.x, runner.y) = (1000 + dx, 500);
        (runner.x_speed, runner.ground_speed) = (speed, speed);
        Self {
            tube: Tube::new(ObjectId(7), 1000, 500, subtype),
            players: [runner, Player::new(Character::Tails, 15, 9)],
            art,
            loader: ArtLoader::default(),
        }
    }

    fn update(&mut self, behaviour: Behaviour) -> [Option<Departure>; 2] {
        self.tube.update(&mut self.players, &self.art, &mut self.loader, behaviour)
    }

    fn catches(mut self) -> bool {
        self.update(Behaviour::Faithful);
        self.tube.status & Tube::RIDDEN_BY[0] != 0
    }
}

#[test]
fn a_player_is_caught_only_in_a_mouth_at_speed() {
    for (dx, caught) in [(-193, false), (-192, true), (-176, true), (-175, false)] {
        assert_eq!(Scene::new(1, dx, 0x400).catches(), caught, "dx {dx}");
    }
    assert!(!Scene::new(1, -180, 0x3FF).catches());
    assert!(!Scene::new(1, 180, -0x400).catches(), "a helix has one entrance");
    assert!(Scene::new(0, 180, -0x400).catches(), "a straight tube has two");
}

#[test]
fn a_mirrored_tube_carries_its_rider_up_and_out_to_the_left() {
    let mut scene = Scene::new(2, 190, -0x800);
    scene.tube = scene.tube.mirrored();
    scene.update(Behaviour::Faithful);
    let mut frames = 0;
    while scene.players[0].control != 0 && frames < 1000 {
        scene.players[0].x -= 8;
        scene.update(Behaviour::Faithful);
        frames += 1;
    }
    let rider = &scene.players[0];
    assert!(rider.x < 1000 - 192);
    assert_eq!((rider.y, rider.draw_flags), (500 - 512 + 4, Player::MIRROR_X));
    assert_eq!(scene.tube.status, Tube::MIRRORED);
}

#[test]
fn a_slow_rider_tumbles_off_at_half_speed() {
    let mut scene = Scene::new(1, -180, 0x400);
    scene.update(Behaviour::Faithful);
    (scene.players[0].ground_speed, scene.players[0].x_speed) = (0x3FF, -3);
    scene.update(Behaviour::Faithful);
    let rider = &scene.players[0];
    assert_eq!((rider.x_speed, rider.status, rider.control), (-2, Player::AIRBORNE, 0));
    assert_eq!((rider.tumble.angle, rider.tumble.rate, scene.tube.status), (0xC0, 4, 0));
}

#[test]
fn the_fault_gives_player_2_bit_1_in_the_tube_and_in_the_object_he_leaves() {
    for (behaviour, status_mask) in [(Behaviour::Faithful, 0x02), (Behaviour::Fixed, 0x10)] {
        let mut scene = Scene::new(1, -180, 0x400);
        scene.players[1] = Player {
            character: Character::Tails,
            status: Player::ON_OBJECT,
            standing_on: ObjectId(9),
            ..scene.players[0].clone()
        };
        let from = ObjectId(9);
        assert_eq!(scene.update(behaviour), [None, Some(Departure { from, status_mask })]);
        assert_eq!(scene.tube.status, 0x08 | status_mask);
    }
}

#[test]
fn a_new_frame_queues_its_pieces_end_to_end_once() {
    let mut scene = Scene::new(1, -180, 0x400);
    scene.update(Behaviour::Faithful);
    scene.update(Behaviour::Faithful);
    let queue = &mut scene.loader.queue;
    assert_eq!(queue.memory()[0], [0x9340, 0x9400, 0x9500, 0x9601, 0x9708, 0x5000, 0x0083]);
    let mut sent = Vec::new();
    queue.drain(|transfer| sent.push((transfer.source, transfer.vram, transfer.words)));
    assert_eq!(sent, [(0x10_0200, 0xD000, 64), (0x10_2460, 0xD080, 16)]);
    queue.drain(|transfer| panic!("{transfer:?} was sent twice"));
}

#[test]
fn a_full_queue_loses_a_frame_for_good() {
    let Scene { art, mut loader, .. } = Scene::new(0, 0, 0);
    for frame in 0x50..0x5A {
        assert_eq!(loader.load(&art, Character::Sonic, frame), Some(0x10_0000));
    }
    let mut sent = 0;
    loader.queue.drain(|_| sent += 1);
    assert_eq!(sent, 18);
    assert_eq!(loader.load(&art, Character::Sonic, 0x59), None);
}

#[test]
fn later_frames_come_from_the_second_bank() {
    let mut art = ArtSet::sonic_and_knuckles_layout();
    art.tails.frames.set(0xD0, [Piece(0)]);
    art.tails.frames.set(0xD1, [Piece(0)]);
    let mut loader = ArtLoader::default();
    assert_eq!(loader.load(&art, Character::Tails, 0xD0), Some(0x32_00E0));
    assert_eq!(loader.load(&art, Character::Tails, 0xD1), Some(0x14_3D00));
}

#[test]
fn a_table_may_point_backwards_but_not_outside_its_image() {
    let image = [0, 1, 0x20, 0x05, 0xFF, 0xFC, 0x7F, 0x00];
    assert_eq!(FrameTable::read(&image, 4, 1).unwrap().pieces(0), [Piece(0x2005)]);
    assert_eq!(FrameTable::read(&image, 4, 2), Err(TableError { table: 4, frame: 1 }));
}

#[test]
fn a_tube_is_removed_behind_the_camera_or_far_ahead_of_it() {
    let tube = Tube::new(ObjectId(0), 0x3FF, 0, 0);
    let removed = [0x80, 0x100, 0x380, 0x400].map(|camera| tube.is_out_of_range(camera));
    assert_eq!(removed, [true, false, false, true]);
}

use sameframe_mechanics::playroom::{Character, Object};

use super::*;

/// Plays seeded input in stretches, as a restless player would, and shows `check` every step.
fn wander(game: &mut Game, seed: u64, frames: usize, acts: bool, check: impl Fn(Vector, &Game)) {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut input = Input::default();
    for _ in 0..frames {
        if random.u8(..12) == 0 {
            input.stick = [random.i16(-5000..5000), random.i16(-3000..8000)];
            (input.walk, input.look_left) = (random.u8(..6) == 0, random.u8(..8) == 0);
        }
        input.jump ^= random.u8(..if input.jump { 8 } else { 40 }) == 0;
        input.act = acts && random.u8(..20) == 0;
        let before = game.player().position;
        if !game.step(input).contains(&Event::Restart) {
            check(before, game);
        }
    }
}

const ROOMS: [([i32; 3], &str); 5] = [
    ([5120, 0, 7168], "nursery"),
    ([5120, 0, 10240], "living room"),
    ([17408, 0, 15360], "kitchen"),
    ([14336, 384, 22528], "yard"),
    ([11264, 384, 22528], "garden"),
];

/// Judged by rooms alone, with none of the game's own collision code.
#[test]
fn no_input_gets_the_player_through_a_shut_door() {
    for (seed, character) in [(1, Character::TODDLER), (2, Character::DOG), (3, Character::TODDLER)]
    {
        for (start, room) in ROOMS {
            let mut level = Level::house();
            (level.character, level.start.at) = (character, start.into());
            let mut game = Game::new(level).unwrap();
            wander(&mut game, seed, 8000, false, |_, game| {
                let Vector { x, z, .. } = game.player().position;
                let on_its_side = match room {
                    "nursery" => z < 8704,
                    "living room" | "kitchen" => (8704..16896).contains(&z),
                    "yard" => z > 16896 && x > 12800,
                    _ => z > 16896 && x < 12800,
                };
                assert!(on_its_side, "from the {room} to {x}, {z}");
            });
        }
    }
}

fn is_deep_inside(object: &Object, point: Vector) -> bool {
    let point = object.pose.to_body(point);
    let inside =
        |low: Vector, high: Vector| (0..3).all(|i| low[i] < point[i] && point[i] < high[i]);
    object.template.boxes.iter().any(|part| inside(part.low, part.high))
}

/// Judged by the map's own characters along each step, with doors opening and closing meanwhile.
#[test]
fn no_input_gets_the_player_into_a_wall_or_a_door() {
    for (seed, (start, _)) in ROOMS.into_iter().cycle().take(15).enumerate() {
        let mut level = Level::house();
        level.start.at = start.into();
        level.character = if seed < 10 { Character::TODDLER } else { Character::DOG };
        let mut game = Game::new(level).unwrap();
        wander(&mut game, seed as u64, 8000, true, |before, game| {
            let (map, after) = (&game.level().map, game.player().position);
            for eighths in 0..=8 {
                let Vector { x, z, .. } = before + (((after - before) * eighths) >> 3);
                let row = &map[map.len() - 1 - z as usize / 1024];
                assert_ne!(row.as_bytes()[x as usize / 1024], b'#', "{before:?} to {after:?}");
            }
            assert!(game.grid().span_at(after).is_some());
            let mut doors = game.objects().iter().filter(|object| object.name.ends_with("door"));
            assert!(!doors.any(|door| is_deep_inside(door, after)), "{after:?}");
        });
    }
}

#[test]
fn a_clone_is_a_save_state() {
    let mut game = Game::new(Level::house()).unwrap();
    wander(&mut game, 1, 500, true, |_, _| {});
    let saved = game.clone();
    wander(&mut game, 2, 500, true, |_, _| {});
    assert_ne!(game, saved);
    let mut replayed = saved;
    wander(&mut replayed, 2, 500, true, |_, _| {});
    assert_eq!(game, replayed);
}

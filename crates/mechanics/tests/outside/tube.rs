//! Rides through Flying Battery's first tube, recorded from the retail game in Genesis Plus GX.
//!
//! The port runs freely from the rides' starting state. The players' own movement is not part of it,
//! so here they run level at their starting speed, and each is compared only while the tube, in the
//! trace or in the port, holds them, and on the frame that it lets go.

use std::collections::HashMap;
use std::path::Path;

use sameframe_mechanics::tube::{
    ArtLoader, ArtSet, Behaviour, Character, ObjectId, Piece, Player, Tube,
};
use sameframe_testkit::{Trial, data, game, test};

const LOCKED_ON: &str = "cfbf98c36c776677290a872547ac47c53d2761d6";
const SPEED: i16 = 0xA00;

pub fn tests() -> Vec<Trial> {
    let rides = [
        ("mild", 20, Behaviour::Faithful, Behaviour::Fixed),
        ("severe", 30, Behaviour::Faithful, Behaviour::Fixed),
        ("fixed", 30, Behaviour::Fixed, Behaviour::Faithful),
    ];
    let ride_test = |(name, gap, right, wrong)| {
        let trace = data(&format!("traces/tube_{name}.csv"));
        test(format!("the_{name}_ride_matches_one_behaviour_only"), [trace], move |[trace]| {
            let compared = replay(&trace, gap, right).unwrap();
            assert!(compared >= 2 * 141, "only {compared} players' rows were compared");
            assert!(replay(&trace, gap, wrong).is_err());
        })
    };
    let mut tests = Vec::from(rides.map(ride_test));
    tests.push(test("retail_tube_frames_have_the_described_sizes", [game(LOCKED_ON)], |[rom]| {
        let art = ArtSet::from_sonic_and_knuckles(&std::fs::read(rom).unwrap()).unwrap();
        for frame in [0x49, 0x52, 0x53, 0x54].into_iter().chain(0x6C..0x78) {
            for character in [&art.sonic, &art.tails, &art.knuckles] {
                let pieces = character.frames.pieces(frame);
                let tiles: u16 = pieces.iter().map(|piece| piece.tiles()).sum();
                assert!((1..=4).contains(&pieces.len()) && (8..=21).contains(&tiles), "{frame:#x}");
            }
        }
    }));
    tests
}

/// Returns how many players' rows were compared, or the first difference.
fn replay(trace: &Path, gap: i16, behaviour: Behaviour) -> Result<usize, String> {
    // The fault depends only on the art's address and on each frame having some piece.
    let mut art = ArtSet::sonic_and_knuckles_layout();
    (0..=u8::MAX).for_each(|frame| art.sonic.frames.set(frame, [Piece(0)]));
    let mut loader = ArtLoader::default();
    let mut tube = Tube::new(ObjectId(1), 0x380, 0x56C, 1);
    let starts = [(Character::Sonic, 19, 0x2B8, 0x56C), (Character::Tails, 15, 0x2B8 - gap, 0x570)];
    let mut players = starts.map(|(character, half_height, x, y)| {
        let mut player = Player::new(character, half_height, 9);
        (player.x, player.y, player.x_speed, player.ground_speed) = (x, y, SPEED, SPEED);
        player
    });

    let text = std::fs::read_to_string(trace).unwrap();
    let mut lines = text.lines();
    let header: Vec<_> = lines.next().unwrap().split(',').collect();
    let mut compared = 0;
    for line in lines {
        let values = line.split(',').map(|value| value.parse::<i16>().unwrap());
        let row: HashMap<_, _> = header.iter().copied().zip(values).collect();
        let expect = |field: &str, value: i16| match row[field] {
            retail if retail == value => Ok(()),
            retail => {
                Err(format!("frame {}: {field} is {value}, not {retail}", row["level_frame"]))
            }
        };

        let were_held = [0, 1].map(|index| players[index].control != 0);
        players.iter_mut().for_each(|player| player.x += SPEED >> 8);
        tube.update(&mut players, &art, &mut loader, behaviour);
        loader.queue.drain(|_| {});

        expect("tube_status", tube.status.into())?;
        for (index, player) in players.iter().enumerate() {
            let expect = |field: &str, value| expect(&format!("p{}_{field}", index + 1), value);
            expect("ctl", player.control.into())?;
            if were_held[index] || player.control != 0 {
                expect("x", player.x)?;
                expect("y", player.y)?;
                expect("gvel", player.ground_speed)?;
                expect("frame", player.mapping_frame.into())?;
                expect("status", player.status.into())?;
                expect("dist", tube.rides[index].distance())?;
                compared += 1;
            }
        }
    }
    Ok(compared)
}

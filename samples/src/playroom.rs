//! The playroom, our PlayStation sample: the game of `sameframe_mechanics::playroom`, in C.
//!
//! The source is in `samples/playroom`. This module also gives the native port's state the names
//! that the sample's scenario uses.

use sameframe_mechanics::playroom::{Event, Game};

/// The PS-X EXE.
pub const EXECUTABLE: &[u8] = include_bytes!("../playroom/playroom.exe");
/// Its symbols, in splat's format.
pub const SYMBOLS: &str = include_str!("../playroom/playroom.sym");
/// A scenario, which expects the other [`FILES`] beside it.
pub const SCENARIO: &str = include_str!("../playroom/playroom.toml");
/// The scenario's pad script: a tour that meets every mechanic and ends at the goal.
pub const PAD_SCRIPT: &str = include_str!("../playroom/playroom.pad");

/// The scenario and everything that it names, by file name.
pub const FILES: [(&str, &[u8]); 4] = [
    ("playroom.toml", SCENARIO.as_bytes()),
    ("playroom.exe", EXECUTABLE),
    ("playroom.sym", SYMBOLS.as_bytes()),
    ("playroom.pad", PAD_SCRIPT.as_bytes()),
];

/// The port's value for a field: one of the player's, or an object's name followed by `_x`, `_y`,
/// `_z`, `_heading`, `_pitch` or `_roll`.
pub fn field(game: &Game, name: &str) -> Option<i32> {
    let player = game.player();
    let number = |object: Option<usize>| object.map_or(-1, |index| index as i32);
    Some(match name {
        "action" => player.action as i32,
        "timer" => player.timer,
        "heading" => player.heading.0,
        "speed" => player.speed,
        "way_x" => player.way.x,
        "way_z" => player.way.z,
        "vx" => player.velocity.x,
        "vy" => player.velocity.y,
        "vz" => player.velocity.z,
        "x" => player.position.x,
        "y" => player.position.y,
        "z" => player.position.z,
        "floor" => player.floor,
        "stood_on" => number(player.stood_on.map(|solid| solid.object)),
        "carrying" => number(player.carrying),
        "room" => player.room as i32,
        "health" => player.health,
        "nearby" => game.nearby().len() as i32,
        "camera_heading" => game.camera().heading.0,
        "won" => game.is_won().into(),
        _ => return object_field(game, name),
    })
}

fn object_field(game: &Game, name: &str) -> Option<i32> {
    let (object, part) = name.rsplit_once('_')?;
    let pose = game.object(object)?.pose;
    Some(match part {
        "x" => pose.position.x,
        "y" => pose.position.y,
        "z" => pose.position.z,
        "heading" => pose.orientation().heading.0,
        "pitch" => pose.orientation().pitch.0,
        "roll" => pose.orientation().roll.0,
        _ => return None,
    })
}

/// The scenario's name for an event of the port, and its argument if it has one.
pub fn event(event: Event) -> Option<(&'static str, Option<u16>)> {
    Some(match event {
        Event::Sound(number) => ("sound", Some(number)),
        Event::Hint(number) => ("hint", Some(number)),
        Event::Cinematic(number) => ("cinematic", Some(number)),
        Event::Goal => ("goal", None),
        Event::Restart => ("restart", None),
        _ => return None,
    })
}

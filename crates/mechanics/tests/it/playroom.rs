//! The playroom against its source: the description of the game in the public repository Toyz/rugrats.
//!
//! "Reproduced" marks a figure that the description reports as measured on the original game. "Reported"
//! marks behaviour that its author reports from porting the game. "Rule" marks a figure that follows
//! from the description's rules alone, and "chosen" one of our own choices.

mod air;
mod doors;
mod house;
mod level_files;
mod movers;
mod objects;
mod walking;

use sameframe_math::{Angle, Vector};
use sameframe_mechanics::playroom::{Action, Event, Game, Input, Level};

/// A level whose camera stays put. `rows` are its northern rows, above `open` rows of open floor at
/// y 0; `.` is that floor, and the start is in cell (0, 0) unless a test teleports.
fn level(rows: &[&str], open: usize, toml: &str) -> Level {
    let width = rows.first().map_or(32, |row| row.len());
    let mut map: Vec<String> = rows.iter().map(|&row| row.into()).collect();
    map.resize(rows.len() + open, ".".repeat(width));
    let text = format!(
        "camera_follow = 0\nmap = {map:?}\nrooms = [{{ name = 'r' }}]\nstart.at = [512, 0, 512]\n\
         tiles.'.' = [{{ room = 'r' }}]\n{toml}"
    );
    Level::from_toml(&text).unwrap_or_else(|error| panic!("{error}"))
}

fn field(toml: &str) -> Level {
    level(&[], 32, toml)
}

/// A game with the player's feet at `feet`.
fn play(level: Level, feet: [i32; 3], heading: i32) -> Game {
    let mut game = Game::new(level).unwrap();
    assert!(game.teleport(feet.into(), Angle(heading)));
    game
}

fn pad(buttons: &str) -> Input {
    Input::from_pad(|button| buttons.split(' ').any(|held| held == button), [128, 128])
}

fn hold(game: &mut Game, frames: usize, buttons: &str) -> Vec<Event> {
    (0..frames).flat_map(|_| game.step(pad(buttons)).to_vec()).collect()
}

/// Gives the number of frames that it took.
#[track_caller]
fn hold_until(game: &mut Game, buttons: &str, done: impl Fn(&Game) -> bool) -> usize {
    let frames = (1..3000).find(|_| {
        game.step(pad(buttons));
        done(game)
    });
    frames.unwrap_or_else(|| panic!("it never happened: {:#?}", game.player()))
}

fn doing(action: Action) -> impl Fn(&Game) -> bool {
    move |game| game.player().action == action
}

/// Presses Triangle from standing, and plays up to the frame of the use.
fn press_triangle(game: &mut Game) -> Vec<Event> {
    [hold(game, 1, "triangle"), hold(game, 9, "")].concat()
}

fn feet(game: &Game) -> Vector {
    game.player().feet()
}

/// The first object's position.
fn object_at(game: &Game) -> Vector {
    game.objects()[0].pose.position
}

/// The player's next step.
fn next_step(game: &mut Game, buttons: &str) -> Vector {
    let before = feet(game);
    hold(game, 1, buttons);
    feet(game) - before
}

/// A crate 1000 square at (8192, 8192), `height` high, with further template keys.
fn with_crate(height: i32, keys: &str) -> Level {
    field(&format!(
        "objects = [{{ template = 'crate', at = [8192, 0, 8192] }}]\n[templates.crate]\n\
         boxes = [{{ low = [-500, -{height}, -500], high = [500, 0, 500] }}]\n{keys}"
    ))
}

/// Open floor up to z 8192, and beyond it cells of one span with these keys.
fn with_far_floor(keys: &str) -> Level {
    let far = "xxxxxxxxxxxxxxxx";
    level(&[far; 8], 8, &format!("tiles.x = [{{ room = 'r', {keys} }}]"))
}

/// Six cells south of the crate or the far floor, facing it.
const RUN_UP: [i32; 3] = [8192, 0, 6144];

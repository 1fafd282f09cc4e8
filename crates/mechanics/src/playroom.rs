//! Movement, objects and doors after *Rugrats: Search for Reptar* (PlayStation), in the console's
//! integers.
//!
//! The rules come from a published description of that game. `docs/playroom.md` lists what was chosen
//! where the description is silent, and comments mark those places with "Chosen". Animation, sound
//! output and drawing are left out: sounds and hints come out as [`Event`]s.
//!
//! Positions are 32-bit and **y grows downward**. Heading 0 faces +z and 1024 faces +x. A frame is
//! two VSyncs.
//!
//! ```
//! # #[cfg(feature = "level-files")] {
//! use sameframe_mechanics::playroom::{Game, Input, Level};
//!
//! let mut game = Game::new(Level::house()).unwrap();
//! let start = game.player().position;
//! let up = Input::from_pad(|button| button == "up", [128, 128]);
//! // Input arrives a frame late, and the first frame from standing does not move.
//! for _ in 0..3 {
//!     game.step(up);
//! }
//! assert_eq!(game.player().position.z - start.z, 170);
//! # }
//! ```

#![warn(missing_docs)]

mod air;
pub mod arithmetic;
mod camera;
mod character;
mod check;
mod door;
mod event;
mod game;
mod grid;
mod hands;
mod input;
mod level;
#[cfg(feature = "level-files")]
mod level_file;
mod mover;
mod object;
mod player;
mod pose;
mod probe;
mod rules;
mod solid;
mod spinner;
mod template;
mod walker;
mod walking;
mod world;

pub use camera::Camera;
pub use character::Character;
pub use check::LevelError;
pub use door::{Door, Hinged, Sliding};
pub use event::{Event, hint, sound};
pub use game::Game;
pub use grid::{CELL, Grid, Part, Span};
pub use input::Input;
pub use level::{Exceptions, Goal, Level, Placement, Room, Start};
pub use mover::{Journey, Mover};
pub use object::{Object, State};
pub use player::{Action, Player, Ray};
pub use pose::{Orientation, Pose, Rotation};
pub use rules::{Original, Rules};
pub use solid::{ModelBox, Solid};
pub use spinner::{Spin, Spinner};
pub use template::{Behaviour, Template};
pub use walker::Walker;

/// A frame in 300ths of a second.
const DT: i32 = 10;
/// A frame in 4096ths of a second.
const TICK: i32 = 136;

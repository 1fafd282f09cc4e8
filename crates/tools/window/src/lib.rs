//! `sameframe play`: the native playroom, an original, or an original beside its port, in a window.
//!
//! A [`Stage`] is something to play. A [`Deck`] feeds it input, keeps that input and rewinds it, with
//! or without a [`Window`]. Pictures are drawn in software. Sound is left out.

mod canvas;
mod controls;
mod deck;
#[cfg(feature = "gamepad")]
mod gamepad;
#[cfg(all(unix, not(target_os = "macos")))]
mod libraries;
mod original;
mod playroom;
mod raster;
mod stage;
mod window;

pub use deck::{Deck, Ending};
pub use original::{OriginalStage, PairStage};
pub use playroom::PlayroomStage;
pub use stage::Stage;
pub use window::Window;

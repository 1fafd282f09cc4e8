//! The types of a game's data, their values, and the judge of whether two are the same.
//!
//! Fields and functions' arguments share all of it. A [`Type`] is a tree whose leaves are
//! [`Number`]s, and a value of it is the flat list of those leaves' [`Value`]s.

mod blob;
mod event;
mod json;
mod judge;
mod layout;
mod names;
mod number;
mod pattern;
mod primitive;
mod stored;
mod value;

pub use blob::Blob;
pub use event::Event;
pub use judge::{Accepted, AcceptedUse, Judge, Ruling};
pub use layout::{Form, Leaf, Member, TooLarge, Type};
pub use names::{nearest_name, plural, suggestion};
pub use number::{Domain, Number};
pub use pattern::Pattern;
pub use primitive::Primitive;
pub use value::Value;

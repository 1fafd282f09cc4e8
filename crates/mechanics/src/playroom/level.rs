//! A level as its author writes it. [`Game::new`](super::Game::new) checks it.

use std::collections::BTreeMap;

use sameframe_math::Vector;

use super::{Character, Rotation, Span, Template, sound};

/// A level. Its fields are the keys of a level file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "level-files",
    derive(serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Level {
    /// Its title.
    pub name: String,
    /// Who is played.
    #[cfg_attr(feature = "level-files", serde(with = "super::level_file::character"))]
    pub character: Character,
    /// The share of the gap to the player's heading that the camera closes in a frame, in 4096ths.
    pub camera_follow: i32,
    /// Where play begins.
    pub start: Start,
    /// Where it is won.
    pub goal: Option<Goal>,
    /// How it differs from other levels.
    pub exceptions: Exceptions,
    /// The cells, one character each, with north (+z) at the top. `#` and space are solid.
    pub map: Vec<String>,
    /// The spans that each character of the map stands for.
    pub tiles: BTreeMap<char, Vec<Span>>,
    /// The rooms that spans and objects belong to.
    pub rooms: Vec<Room>,
    /// The kinds of object, by name.
    pub templates: BTreeMap<String, Template>,
    /// The objects, in the order in which they think.
    pub objects: Vec<Placement>,
}

impl Default for Level {
    fn default() -> Self {
        Self {
            name: String::new(),
            character: Character::default(),
            camera_follow: 96,
            start: Start::default(),
            goal: None,
            exceptions: Exceptions::default(),
            map: Vec::new(),
            tiles: BTreeMap::new(),
            rooms: Vec::new(),
            templates: BTreeMap::new(),
            objects: Vec::new(),
        }
    }
}

/// Where the player begins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "level-files",
    derive(serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Start {
    /// The feet. Above the floor, play begins with a fall.
    #[cfg_attr(feature = "level-files", serde(with = "super::level_file::array"))]
    pub at: Vector,
    /// The player's heading and the camera's.
    pub heading: i32,
}

/// A ball that the player's origin has to enter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "level-files", derive(serde::Deserialize), serde(deny_unknown_fields))]
#[non_exhaustive]
pub struct Goal {
    /// Its centre.
    #[cfg_attr(feature = "level-files", serde(with = "super::level_file::array"))]
    pub at: Vector,
    /// Its radius.
    pub radius: i32,
}

/// A group of spans and objects. Objects are solid from their own room and those a portal away.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "level-files",
    derive(serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Room {
    /// What spans, objects and other rooms call it.
    pub name: String,
    /// The rooms that it opens onto. A portal needs naming from one side only.
    pub portals: Vec<String>,
    /// Its walls' red, green and blue.
    pub colour: [u8; 3],
    /// For drawing only: it has sky rather than a ceiling.
    pub outdoors: bool,
}

impl Default for Room {
    fn default() -> Self {
        Self { name: String::new(), portals: Vec::new(), colour: [220; 3], outdoors: false }
    }
}

/// One object of a level.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "level-files",
    derive(serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Placement {
    /// The name of its [`Template`].
    pub template: String,
    /// Its own name, where that is not its template's.
    pub name: Option<String>,
    /// Its origin.
    #[cfg_attr(feature = "level-files", serde(with = "super::level_file::array"))]
    pub at: Vector,
    /// How it is turned.
    pub rotation: Rotation,
    /// Its room, where that is not the one that its middle is in.
    pub room: Option<String>,
    /// The game's object flag 0x80000: it is part of another body, and never in the nearby list.
    pub attached: bool,
    /// The points that a walker visits, round and round.
    #[cfg_attr(feature = "level-files", serde(with = "super::level_file::points"))]
    pub path: Vec<Vector>,
}

/// The rules that the game changes from level to level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "level-files",
    derive(serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Exceptions {
    /// Running into an object costs its template's damage.
    pub bump_damage: bool,
    /// A long fall costs health.
    pub fall_damage: bool,
    /// A runner bumps even where there is no ledge in reach.
    pub bump_without_ledge: bool,
    /// Triangle does anything.
    pub use_allowed: bool,
    /// A blocked door raises a hint.
    pub blocked_door_hint: bool,
    /// What a hinged door plays on opening and on closing.
    #[cfg_attr(feature = "level-files", serde(with = "super::level_file::array"))]
    pub door_sounds: [u16; 2],
}

impl Default for Exceptions {
    fn default() -> Self {
        Self {
            bump_damage: true,
            fall_damage: true,
            bump_without_ledge: true,
            use_allowed: true,
            blocked_door_hint: false,
            door_sounds: [sound::DOOR_OPENS, sound::DOOR_CLOSES],
        }
    }
}

impl Exceptions {
    /// Those of the game's level with this number.
    pub fn of_level(number: u32) -> Self {
        Self {
            bump_damage: !matches!(number, 1 | 11 | 17),
            fall_damage: !matches!(number, 1 | 2 | 11),
            bump_without_ledge: number != 7,
            use_allowed: number != 18,
            blocked_door_hint: number == 16,
            door_sounds: if number == 16 { [170; 2] } else { Self::default().door_sounds },
        }
    }
}

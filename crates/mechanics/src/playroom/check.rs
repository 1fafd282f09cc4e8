//! Checks a [`Level`] and builds its world. The bounds keep all of a frame's arithmetic in 32 bits.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use sameframe_math::{Matrix, ShortVector, Vector, libgte};

use super::arithmetic::{dot, down, len};
use super::world::World;
use super::{Behaviour, CELL, Character, Grid, Level, Object, Placement, Pose, Rotation};
use super::{Span, State, Template};

const POSITION: RangeInclusive<i32> = -1_000_000..=1_000_000;
const EXTENT: RangeInclusive<i32> = -16384..=16384;
const TURN: RangeInclusive<i32> = -4096..=4096;
const DISTANCE: RangeInclusive<i32> = 0..=1_000_000;
const MAX_CELLS: usize = 512;

/// What is wrong with a level, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LevelError {
    pub(super) path: Vec<String>,
    pub(super) message: String,
    /// The line's number and text.
    pub(super) line: Option<(usize, String)>,
}

impl LevelError {
    /// The line of the level file, counted from 1.
    pub fn line(&self) -> Option<usize> {
        self.line.as_ref().map(|&(number, _)| number)
    }
}

impl fmt::Display for LevelError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(number) = self.line() {
            write!(formatter, "line {number}: ")?;
        }
        if !self.path.is_empty() {
            write!(formatter, "{}: ", self.path.join("."))?;
        }
        formatter.write_str(&self.message)?;
        self.line.iter().try_for_each(|(number, text)| write!(formatter, "\n{number:>5} | {text}"))
    }
}

impl std::error::Error for LevelError {}

type Checked<T = ()> = Result<T, LevelError>;

/// The keys that lead to a part of the level.
#[derive(Default)]
struct Place(Vec<String>);

impl Place {
    fn at(&self, key: impl ToString) -> Self {
        Self(self.0.iter().cloned().chain([key.to_string()]).collect())
    }

    fn error(&self, message: impl Into<String>) -> LevelError {
        LevelError { path: self.0.clone(), message: message.into(), line: None }
    }

    fn require(&self, holds: bool, message: impl Into<String>) -> Checked {
        if holds { Ok(()) } else { Err(self.error(message)) }
    }

    fn number(&self, key: &str, value: i32, range: RangeInclusive<i32>) -> Checked {
        let message = format!("{value} is not between {} and {}", range.start(), range.end());
        self.at(key).require(range.contains(&value), message)
    }

    fn numbers(
        &self,
        key: &str,
        values: impl Into<[i32; 3]>,
        range: RangeInclusive<i32>,
    ) -> Checked {
        values.into().into_iter().try_for_each(|value| self.number(key, value, range.clone()))
    }

    fn unknown<'a>(
        &self,
        kind: &str,
        name: &str,
        known: impl Iterator<Item = &'a String>,
    ) -> LevelError {
        let known: Vec<_> = known.map(|name| format!("`{name}`")).collect();
        let known = if known.is_empty() { "none".into() } else { known.join(", ") };
        self.error(format!("there is no {kind} named `{name}`; the level has {known}"))
    }

    fn room(&self, name: &str, level: &Level) -> Checked<usize> {
        let names = || level.rooms.iter().map(|room| &room.name);
        names().position(|known| known == name).ok_or_else(|| self.unknown("room", name, names()))
    }
}

pub(super) fn build(level: &Level) -> Checked<World> {
    let root = Place::default();
    character(&level.character, &root.at("character"))?;
    root.number("camera_follow", level.camera_follow, 0..=4096)?;
    let neighbourhoods = neighbourhoods(level, &root.at("rooms"))?.into();
    let grid = grid(level, &root)?;

    let start = root.at("start");
    start.numbers("at", level.start.at, POSITION)?;
    let body = [level.start.at, level.start.at - down(level.character.half_height)];
    start.at("at").require(
        body.iter().all(|&point| grid.span_at(point).is_some()),
        "the start is in a wall, floor or ceiling (a cell is 1024 wide, and y grows downward)",
    )?;
    if let Some(goal) = level.goal {
        root.at("goal").numbers("at", goal.at, POSITION)?;
        root.at("goal").number("radius", goal.radius, DISTANCE)?;
    }
    for (name, kind) in &level.templates {
        template(kind, &root.at("templates").at(name))?;
    }
    let objects = (level.objects.iter().enumerate())
        .map(|(index, placement)| object(placement, level, &grid, &root.at("objects").at(index)))
        .collect::<Checked<_>>()?;
    Ok(World { grid: Arc::new(grid), neighbourhoods, objects, nearby: Vec::new() })
}

fn character(character: &Character, place: &Place) -> Checked {
    place.number("run", character.run, 1..=64)?;
    place.number("walk", character.walk, 1..=64)?;
    place.number("turn", character.turn, 1..=2048)?;
    place.number("turn_on_the_spot", character.turn_on_the_spot, 1..=2048)?;
    place.number("head_on_slant", character.head_on_slant, 0..=1024)?;
    place.number("step_down", character.step_down, 0..=4096)?;
    place.number("depth", character.depth, 128..=4096)?;
    place.number("half_width", character.half_width, 128..=4096)?;
    place.number("half_height", character.half_height, 128..=4096)?;
    place.number("jump_rise", character.jump_rise, -4096..=0)?;
    place.number("jump_multiplier", character.jump_multiplier, 0..=64)?;
    place.number("bump_frames", character.bump_frames, 1..=1000)
}

fn neighbourhoods(level: &Level, place: &Place) -> Checked<Vec<Vec<usize>>> {
    let mut neighbourhoods: Vec<_> = (0..level.rooms.len()).map(|room| vec![room]).collect();
    for (index, room) in level.rooms.iter().enumerate() {
        let place = place.at(index);
        let first = place.room(&room.name, level)?;
        place.at("name").require(first == index, "another room has this name")?;
        for name in &room.portals {
            let other = place.at("portals").room(name, level)?;
            if !neighbourhoods[index].contains(&other) {
                neighbourhoods[index].push(other);
                neighbourhoods[other].push(index);
            }
        }
    }
    Ok(neighbourhoods)
}

fn grid(level: &Level, root: &Place) -> Checked<Grid> {
    let mut tiles = Vec::new();
    for (&symbol, spans) in &level.tiles {
        let place = root.at("tiles").at(symbol);
        place.require(!matches!(symbol, '#' | ' '), "`#` and space are always solid")?;
        tiles.push(tile(spans, level, &place)?);
    }
    let map = root.at("map");
    let columns = level.map.first().map_or(0, |row| row.chars().count());
    let fits = [columns, level.map.len()].iter().all(|count| (1..=MAX_CELLS).contains(count));
    map.require(fits, format!("a map needs 1 to {MAX_CELLS} rows and columns"))?;
    let mut rows = Vec::new();
    for (index, row) in level.map.iter().enumerate() {
        let (place, count) = (map.at(index), row.chars().count());
        place.require(
            count == columns,
            format!("this row has {count} cells, and the first {columns}"),
        )?;
        let cell = |symbol| match level.tiles.keys().position(|&known| known == symbol) {
            Some(tile) => Ok(Some(tile as u32)),
            None if matches!(symbol, '#' | ' ') => Ok(None),
            None => Err(place.error(format!("`{symbol}` is not in [tiles]"))),
        };
        rows.push(row.chars().map(cell).collect::<Checked<Vec<_>>>()?);
    }
    let cells = rows.into_iter().rev().flatten().collect();
    Ok(Grid { columns: columns as i32, rows: level.map.len() as i32, cells, tiles })
}

fn tile(spans: &[Span], level: &Level, place: &Place) -> Checked<Vec<Span>> {
    let floors = |span: &Span| {
        [(0, 0), (CELL, 0), (0, CELL), (CELL, CELL)].map(|(x, z)| span.floor_at(x, z))
    };
    let is_above = |upper: &Span, lower: &Span| floors(upper).iter().all(|&y| y < lower.ceiling);
    let mut checked: Vec<Span> = Vec::new();
    for (index, span) in spans.iter().enumerate() {
        let place = place.at(index);
        let heights = [("floor", span.floor, POSITION), ("ceiling", span.ceiling, POSITION)];
        let slopes = span.slope.map(|slope| ("slope", slope, EXTENT));
        for (key, value, range) in heights.into_iter().chain(slopes) {
            place.number(key, value, range)?;
            place.at(key).require(value % 128 == 0, format!("{value} is not a multiple of 128"))?;
        }
        place.at("ceiling").require(
            floors(span).iter().all(|&floor| span.ceiling < floor),
            "the ceiling is not above the floor (y grows downward)",
        )?;
        for other in &checked {
            let diagonals = span.part.diagonal().zip(other.part.diagonal());
            let agree = diagonals.is_none_or(|(ours, theirs)| ours == theirs);
            place.at("part").require(agree, "a cell can be split along only one diagonal")?;
            let shared =
                [false, true].iter().any(|&east| span.part.covers(east) && other.part.covers(east));
            let apart = !shared || is_above(span, other) || is_above(other, span);
            place.require(apart, "this span overlaps an earlier one")?;
        }
        checked
            .push(Span { room_index: place.at("room").room(&span.room, level)?, ..span.clone() });
    }
    Ok(checked)
}

fn template(template: &Template, place: &Place) -> Checked {
    place.at("boxes").require(!template.boxes.is_empty(), "a template needs at least one box")?;
    for (index, part) in template.boxes.iter().enumerate() {
        let place = place.at("boxes").at(index);
        place.numbers("low", part.low, EXTENT)?;
        place.numbers("high", part.high, EXTENT)?;
        let ordered = (0..3).all(|axis| part.low[axis] <= part.high[axis]);
        place
            .require(ordered, "`low` is beyond `high` (y grows downward, so `low` has the top)")?;
    }
    place.number("damage", template.damage, 0..=1000)?;
    let still = template.behaviour == Behaviour::Still;
    place
        .at("pickable")
        .require(still || !template.pickable, "a pickable cannot have a behaviour")?;
    behaviour(template.behaviour, &place.at("behaviour"))
}

fn behaviour(behaviour: Behaviour, place: &Place) -> Checked {
    match behaviour {
        Behaviour::Still => Ok(()),
        Behaviour::Mover(mover) => {
            let place = place.at("mover");
            place.numbers("step", mover.step, -1024..=1024)?;
            place.numbers("range", mover.range, POSITION)?;
            let arrives = (0..3).all(|axis| mover.range[axis] == 0 || mover.step[axis] != 0);
            place.at("step").require(arrives, "an axis with a range needs a step")?;
            place.number("trigger", mover.trigger, DISTANCE)?;
            place.number("pause", mover.pause, 0..=100_000)
        }
        Behaviour::Spinner(spinner) => {
            place.at("spinner").numbers("rate", spinner.rate, TURN)?;
            place.at("spinner").number("trigger", spinner.trigger, DISTANCE)
        }
        Behaviour::Hinged(hinged) => {
            let place = place.at("hinged");
            // Below 31 the frame's step is 0.
            place.number("speed", hinged.speed, 31..=8192)?;
            place.number("open_angle", hinged.open_angle, TURN)?;
            place.at("open_angle").require(hinged.open_angle != 0, "0 is the angle when shut")
        }
        Behaviour::Sliding(sliding) => {
            let place = place.at("sliding");
            place.numbers("step", sliding.step, 0..=512)?;
            place.at("step").require(sliding.step != Vector::ZERO, "the door would never move")?;
            place.number("shut_end", sliding.shut_end, EXTENT)?;
            place.number("open_end", sliding.open_end, *EXTENT.start()..=sliding.shut_end - 1)
        }
        Behaviour::Walker(walker) => {
            place.at("walker").number("step", walker.step, 2..=1024)?;
            place.at("walker").number("turn", walker.turn, 1..=2048)
        }
    }
}

fn object(placement: &Placement, level: &Level, grid: &Grid, place: &Place) -> Checked<Object> {
    let template = level.templates.get(&placement.template).ok_or_else(|| {
        place.at("template").unknown("template", &placement.template, level.templates.keys())
    })?;
    place.numbers("at", placement.at, POSITION)?;
    rotation(placement.rotation, &place.at("rotation"))?;
    placement.path.iter().try_for_each(|&point| place.numbers("path", point, POSITION))?;
    let walks = matches!(template.behaviour, Behaviour::Walker(_));
    place
        .at("path")
        .require(walks != placement.path.is_empty(), "walkers, and only walkers, need a path")?;

    let pose = Pose::new(placement.at, placement.rotation.into());
    let middle = template.bounds().centre();
    let room = match (&placement.room, grid.span_near(pose.to_world(middle))) {
        (Some(name), _) => place.at("room").room(name, level)?,
        (None, Some(span)) => span.room_index,
        (None, None) => {
            return Err(place.at("at").error("this is in no room; move it, or give `room`"));
        }
    };
    Ok(Object {
        name: placement.name.as_deref().unwrap_or(&placement.template).into(),
        template: Arc::new(template.clone()),
        pose,
        home: pose,
        room,
        attached: placement.attached,
        state: State::initial(template.behaviour),
        size: template.size(),
        middle,
    })
}

fn rotation(rotation: Rotation, place: &Place) -> Checked {
    let about_one = |length: i32| (3968..=4224).contains(&length);
    match rotation {
        Rotation::Angles(angles) => place.numbers("angles", angles, TURN),
        Rotation::Quaternion([x, y, z, w]) => {
            let axis = len(ShortVector::new(x, y, z).into());
            let length = len(Vector::new(axis, w.into(), 0));
            place.require(about_one(length), format!("a quaternion is 4096 long, not {length}"))
        }
        Rotation::Matrix(elements) => {
            let [a, b, c] = Matrix::from(elements).rows.map(|row| ShortVector::from(row).into());
            let volume = dot(libgte::outer_product12(a, b), c);
            let rigid = [len(a), len(b), len(c), volume].into_iter().all(about_one);
            place.require(rigid, "this is no rotation: rows are 4096 long, square and not mirrored")
        }
    }
}

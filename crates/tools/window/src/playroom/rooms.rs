//! The floors, ceilings and walls of the cells around the player.

use sameframe_mechanics::playroom::{CELL, Game, Part, Room, Span};

use crate::canvas::{Colour, INK, WHITE, mix, rgb};
use crate::raster::{Finish, HAZE, Point, Raster};

/// Outdoor walls are drawn this far above their room's highest floor, and are unseen above that.
const FENCE: i32 = 2200;
const SKIRTING: f32 = 170.0;

/// A point of the map.
type Spot = (i32, i32);

/// A span where it lies.
#[derive(Clone, Copy)]
struct Placed<'a> {
    span: &'a Span,
    cell: Spot,
}

impl Placed<'_> {
    fn floor(&self, (x, z): Spot) -> f32 {
        self.span.floor_at(x - self.cell.0 * CELL, z - self.cell.1 * CELL) as f32
    }

    /// Anticlockwise, with north at the top.
    fn outline(&self) -> Vec<Spot> {
        let corners: &[Spot] = match self.span.part {
            Part::NorthWest => &[(0, 0), (1, 1), (0, 1)],
            Part::SouthEast => &[(0, 0), (1, 0), (1, 1)],
            Part::SouthWest => &[(0, 0), (1, 0), (0, 1)],
            Part::NorthEast => &[(1, 0), (1, 1), (0, 1)],
            Part::Whole => &[(0, 0), (1, 0), (1, 1), (0, 1)],
        };
        corners.iter().map(|(x, z)| ((self.cell.0 + x) * CELL, (self.cell.1 + z) * CELL)).collect()
    }

    fn covers(&self, (x, z): Spot) -> bool {
        edges(&self.outline()).all(|[a, b]| (b.0 - a.0) * (z - a.1) >= (b.1 - a.1) * (x - a.0))
    }

    /// Alternate cells are a little darker, which shows distance and speed.
    fn chequered(&self, colour: Colour, depth: u32) -> Colour {
        mix(colour, INK, depth * ((self.cell.0 + self.cell.1) & 1) as u32)
    }
}

fn edges(outline: &[Spot]) -> impl Iterator<Item = [Spot; 2]> {
    (0..outline.len()).map(|index| [outline[index], outline[(index + 1) % outline.len()]])
}

fn point((x, z): Spot, y: f32) -> Point {
    Point::new(x as f32, y, z as f32)
}

/// The cells within `reach` of the player's.
pub fn cells_around(game: &Game, reach: i32) -> impl Iterator<Item = Spot> {
    let (at, (columns, rows)) = (game.player().position, game.grid().size());
    let near =
        move |at: i32, count: i32| (at / CELL - reach).max(0)..(at / CELL + reach + 1).min(count);
    near(at.z, rows).flat_map(move |row| near(at.x, columns).map(move |column| (column, row)))
}

struct Rooms<'a> {
    game: &'a Game,
    /// Each room, with the y that its walls are drawn up to.
    tops: Vec<(&'a Room, i32)>,
}

pub fn draw(raster: &mut Raster, game: &Game) {
    let level = game.level();
    let top = |room: &Room| {
        let spans =
            level.tiles.values().flatten().filter(|span| room.outdoors && span.room == room.name);
        spans.map(|span| span.floor - FENCE).min().unwrap_or(i32::MIN)
    };
    let rooms = Rooms { game, tops: level.rooms.iter().map(|room| (room, top(room))).collect() };
    for cell in cells_around(game, HAZE[1] as i32 / CELL) {
        rooms.spans(cell).for_each(|placed| rooms.draw_span(raster, placed));
    }
}

impl<'a> Rooms<'a> {
    fn spans(&self, cell: Spot) -> impl Iterator<Item = Placed<'a>> + use<'a> {
        self.game.grid().spans(cell.0, cell.1).iter().map(move |span| Placed { span, cell })
    }

    fn room(&self, span: &Span) -> Option<(&Room, i32)> {
        self.tops.iter().copied().find(|(room, _)| room.name == span.room)
    }

    fn draw_span(&self, raster: &mut Raster, placed: Placed) {
        let (span, outline) = (placed.span, placed.outline());
        let Some((room, top)) = self.room(span) else { return };
        let floor: Vec<_> = outline.iter().map(|&spot| point(spot, placed.floor(spot))).collect();
        let normal = Point::new(span.slope[0] as f32, -CELL as f32, span.slope[1] as f32);
        raster.face(&floor, normal, placed.chequered(rgb(span.colour), 16), Finish::Opaque);
        if span.ceiling > top {
            let ceiling: Vec<_> =
                outline.iter().map(|&spot| point(spot, span.ceiling as f32)).collect();
            let colour = placed.chequered(mix(rgb(room.colour), WHITE, 190), 5);
            raster.face(&ceiling, Point::UP * -1.0, colour, Finish::Opaque);
        }
        for edge in edges(&outline) {
            self.draw_wall(raster, placed, edge, (placed.chequered(rgb(room.colour), 7), top));
        }
    }

    /// What is solid beyond one edge of a span: all of its height but the spans on the other side.
    fn draw_wall(
        &self,
        raster: &mut Raster,
        placed: Placed,
        [a, b]: [Spot; 2],
        (paint, top): (Colour, i32),
    ) {
        let inward = (a.1 - b.1, b.0 - a.0);
        let normal = point(inward, 0.0);
        if normal.dot(raster.eye - point(a, 0.0)) <= 0.0 {
            return;
        }
        let beyond = ((a.0 + b.0) / 2 - inward.0 / 64, (a.1 + b.1) / 2 - inward.1 / 64);
        let cell = (beyond.0.div_euclid(CELL), beyond.1.div_euclid(CELL));
        let mut openings: Vec<_> = self.spans(cell).filter(|other| other.covers(beyond)).collect();
        openings.sort_by_key(|other| other.span.ceiling);

        let floor = [a, b].map(|spot| placed.floor(spot));
        let mut strip = |upper: [f32; 2], lower: [f32; 2], colour| {
            let lower = [0, 1].map(|end| lower[end].min(floor[end]).max(upper[end]));
            if lower != upper {
                let corners = [
                    point(a, upper[0]),
                    point(b, upper[1]),
                    point(b, lower[1]),
                    point(a, lower[0]),
                ];
                raster.face(&corners, normal, colour, Finish::Opaque);
            }
        };
        let top = if top > placed.span.ceiling { top.min(self.eaves(cell)) } else { top };
        let (mut upper, mut colour) = ([top.max(placed.span.ceiling) as f32; 2], paint);
        for opening in &openings {
            strip(upper, [opening.span.ceiling as f32; 2], colour);
            let sill = [a, b].map(|spot| opening.floor(spot));
            if sill[0] > upper[0] || sill[1] > upper[1] {
                upper = [0, 1].map(|end| upper[end].max(sill[end]));
                colour = placed.chequered(mix(rgb(opening.span.colour), INK, 36), 7);
            }
        }
        if openings.is_empty() {
            let board = [0, 1].map(|end| (floor[end] - SKIRTING).max(upper[end]));
            strip(upper, board, colour);
            (upper, colour) = (board, mix(paint, INK, 80));
        }
        strip(upper, floor, colour);
    }

    /// The highest indoor ceiling next to a cell, so that a house is as tall outside as in.
    fn eaves(&self, (column, row): Spot) -> i32 {
        let around = (-1..=1).flat_map(|x| (-1..=1).map(move |z| (column + x, row + z)));
        (around.flat_map(|cell| self.spans(cell)))
            .filter(|placed| self.room(placed.span).is_some_and(|(room, _)| !room.outdoors))
            .fold(i32::MAX, |highest, placed| highest.min(placed.span.ceiling))
    }
}

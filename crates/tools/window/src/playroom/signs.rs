//! The words and the map over the picture.

use sameframe_math::Vector;
use sameframe_mechanics::playroom::{Behaviour, CELL, Game, Object, State};

use super::camera::ahead;
use super::figures::FLAG_HEIGHT;
use super::rooms::cells_around;
use crate::canvas::{
    Canvas, Colour, GOLD, GREEN, GREY, INK, LINE, RED, Rect, WHITE, rgb, text_width,
};
use crate::raster::{Point, Raster};

/// Things further from the player than this have no label.
const LABEL_RANGE: f32 = 10_000.0;
/// The map's cells across, and each one's pixels.
const MAP_CELLS: i32 = 29;
const MAP_SCALE: i32 = 4;

struct Label {
    at: Point,
    /// How far in front of `at` the thing itself reaches.
    size: f32,
    name: String,
    about: &'static str,
    colour: Colour,
}

pub fn draw(raster: &mut Raster, game: &Game, overlay: bool) {
    let mut taken = vec![draw_status(raster.canvas, game, overlay), draw_map(raster.canvas, game)];
    taken.extend(area_of_player(raster, game));
    let player = Point::from(game.player().position);
    let distance = |label: &Label| (label.at - player).length();
    let mut labels: Vec<_> =
        game.objects().iter().map(label_of).chain(slippery_floor(game)).collect();
    labels.retain(|label| distance(label) < LABEL_RANGE);
    labels.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
    let goal = game.level().goal.as_ref().filter(|_| !game.is_won()).map(|goal| Label {
        at: Point::from(goal.at) + Point::UP * FLAG_HEIGHT as f32,
        size: 1000.0,
        name: "GOAL".into(),
        about: "",
        colour: GOLD,
    });
    for label in goal.into_iter().chain(labels) {
        let Some((x, y)) = raster.locate(label.at, label.size) else { continue };
        let width = text_width(&label.name).max(text_width(label.about)) + 10;
        let height = if label.about.is_empty() { LINE + 3 } else { 2 * LINE + 1 };
        let left = (x - width / 2).min(raster.canvas.width - width).max(0);
        let mut places = (8..140)
            .step_by(LINE as usize)
            .map(|stem| Rect::new(left, y - stem - height, width, height));
        let is_free = |area: &Rect| area.y >= 0 && !taken.iter().any(|other| area.overlaps(*other));
        let Some(area) = places.find(is_free) else { continue };
        let canvas = &mut *raster.canvas;
        canvas.panel(area);
        canvas.fill(Rect::new(x, area.y + height, 1, y - area.y - height), INK);
        for (text, y, colour) in [(&*label.name, 2, WHITE), (label.about, LINE, label.colour)] {
            canvas.text(left + (width - text_width(text)) / 2, area.y + y, text, colour);
        }
        taken.push(area);
    }
}

fn area_of_player(raster: &Raster, game: &Game) -> Option<Rect> {
    let [top, feet] = [game.player().top(), game.player().feet()]
        .map(|end| raster.locate(end.into(), f32::INFINITY));
    let ((x, top), (_, bottom)) = top.zip(feet)?;
    let height = bottom - top;
    Some(Rect::new(x - height / 3, top - height / 8, height * 2 / 3, height))
}

fn label_of(object: &Object) -> Label {
    let template = &object.template;
    let is_open = matches!(object.state, State::Door(door) if door.open);
    let (about, colour) = match template.behaviour {
        _ if template.cinematic.is_some() => ("E: look", GOLD),
        Behaviour::Hinged(_) | Behaviour::Sliding(_) if is_open => ("E: shut", GOLD),
        Behaviour::Hinged(door) if door.either_way => ("E: open, from either side", GOLD),
        Behaviour::Hinged(_) => ("E: open, from one side", GOLD),
        Behaviour::Sliding(_) => ("E: slide open", GOLD),
        _ if template.pickable && object.attached => ("E: put down", GOLD),
        _ if template.pickable => ("E: pick up", GOLD),
        _ if template.damage > 0 => ("hurts", RED),
        Behaviour::Mover(mover) if mover.ridden_only => ("jump on to ride", GREEN),
        Behaviour::Mover(_) => ("moves when you are near", GREY),
        _ if template.ghost || object.attached => ("not solid", GREY),
        Behaviour::Spinner(_) => ("spins", GREY),
        Behaviour::Walker(_) => ("patrols", GREY),
        _ if template.climbable => ("push to climb", GREEN),
        _ => ("", GREY),
    };
    let bounds = template.bounds();
    let [low, high] =
        [bounds.low, bounds.high].map(|corner| Point::from(object.pose.to_world(corner)));
    let (top, bottom) = bounds.height_range(&object.pose);
    // A tall thing is labelled at a height that is in view from beside it.
    let at = Point { y: top.max(bottom - 1300) as f32, ..low.towards(high, 0.5) };
    let size = ((high - low).length() / 2.0).min(900.0);
    Label { at, size, name: object.name.replace('_', " "), about, colour }
}

/// The slippery cell that is nearest to where the camera looks.
fn slippery_floor(game: &Game) -> Option<Label> {
    let focus = Point::from(game.player().position) + ahead(game) * 3000.0;
    let middles = cells_around(game, 9).filter_map(|(column, row)| {
        let span = game.grid().spans(column, row).iter().find(|span| span.slippery)?;
        let y = span.floor_at(CELL / 2, CELL / 2);
        Some(Point::from(Vector::new(column * CELL + CELL / 2, y, row * CELL + CELL / 2)))
    });
    let at = middles.min_by(|&a, &b| (a - focus).length().total_cmp(&(b - focus).length()))?;
    Some(Label {
        at,
        size: 400.0,
        name: "slippery floor".into(),
        about: "Shift: walk",
        colour: GOLD,
    })
}

fn draw_status(canvas: &mut Canvas, game: &Game, overlay: bool) -> Rect {
    let (player, level) = (game.player(), game.level());
    let Vector { x, y, z } = player.position;
    let mut lines = vec![(level.rooms[player.room].name.clone(), WHITE), ("health".into(), GREY)];
    if overlay {
        let stood_on =
            player.stood_on.map_or("the floor", |solid| &game.objects()[solid.object].name);
        lines.extend([
            (format!("{:?}, on {stood_on}", player.action), WHITE),
            (format!("x {x}  y {y}  z {z}"), WHITE),
            (format!("heading {}  speed {}", player.heading.0, player.speed), WHITE),
            (format!("way {}, {}", player.way.x, player.way.z), WHITE),
            ("probe, clear".into(), GREEN),
            ("probe, blocked".into(), RED),
        ]);
    }
    let width = lines.iter().map(|(text, _)| text_width(text)).fold(152, i32::max) + 16;
    let area = Rect::new(8, 8, width, lines.len() as i32 * LINE + 12);
    canvas.panel(area);
    for ((text, colour), y) in lines.iter().zip((14..).step_by(LINE as usize)) {
        canvas.text(16, y, text, *colour);
    }
    canvas.fill(Rect::new(68, 18 + LINE, 100, 8), RED);
    canvas.fill(Rect::new(68, 18 + LINE, player.health, 8), GREEN);
    area
}

/// The cells around the player with north at the top. A goal that is off the map is on its edge.
fn draw_map(canvas: &mut Canvas, game: &Game) -> Rect {
    let side = MAP_CELLS * MAP_SCALE;
    let area = Rect::new(canvas.width - side - 16, 8, side + 8, side + 8);
    canvas.panel(area);
    let (player, (columns, rows)) = (game.player().position, game.grid().size());
    let first = |at: i32, count: i32| match count - MAP_CELLS {
        spare @ ..=0 => spare / 2,
        spare => (at / CELL - MAP_CELLS / 2).clamp(0, spare),
    };
    let (west, south) = (first(player.x, columns), first(player.z, rows));
    let place = |at: Point| {
        let pixels =
            |at: f32, first: i32| (at as i32 * MAP_SCALE / CELL - first * MAP_SCALE).clamp(0, side);
        (area.x + 4 + pixels(at.x, west), area.y + 4 + side - pixels(at.z, south))
    };
    for (column, row) in
        (0..MAP_CELLS).flat_map(|x| (0..MAP_CELLS).map(move |z| (west + x, south + z)))
    {
        if let Some(span) = game.grid().spans(column, row).first() {
            let (x, y) = place(Vector::new(column * CELL, 0, (row + 1) * CELL).into());
            canvas.fill(Rect::new(x, y, MAP_SCALE, MAP_SCALE), rgb(span.colour));
        }
    }
    let mut mark = |at: Point, radius: i32, colour| {
        let (x, y) = place(at);
        for (radius, colour) in [(radius + 1, INK), (radius, colour)] {
            canvas.fill(Rect::new(x - radius, y - radius, 2 * radius, 2 * radius), colour);
        }
    };
    if let Some(goal) = &game.level().goal {
        mark(goal.at.into(), 3, GOLD);
    }
    mark(Point::from(player) + ahead(game) * 1500.0, 1, WHITE);
    mark(player.into(), 2, WHITE);
    area
}

//! The objects, the player and the goal's flag, all made of boxes; and the overlay of boxes and probes.

use std::f32::consts::TAU;

use sameframe_math::Vector;
use sameframe_mechanics::playroom::{
    Action, Behaviour, CELL, Game, ModelBox, Object, Orientation, Player, Pose,
};

use crate::canvas::{Colour, GOLD, GREEN, GREY, INK, RED, Rect, WHITE, rgb};
use crate::raster::{Finish, Point, Raster};

const SKIN: Colour = 0xFA_C8_A0;
const SHIRT: Colour = 0x32_78_E6;
const HAIR: Colour = 0x8C_46_1E;
const FUR: Colour = 0xD2_8C_46;
const NEARBY: Colour = 0x28_F0_FF;

/// The height of the goal's flag above the goal.
pub const FLAG_HEIGHT: i32 = 1500;

/// Part of a figure: two corners in hundredths of the body's half sizes, its colour, and which way it
/// swings in a stride.
type Limb = ([i32; 3], [i32; 3], Colour, i32);

const ON_TWO_LEGS: &[Limb] = &[
    ([-62, 42, -30], [-10, 100, 34], SKIN, 1),
    ([10, 42, -30], [62, 100, 34], SKIN, -1),
    ([-68, 20, -48], [68, 50, 48], WHITE, 0),
    ([-64, -30, -44], [64, 20, 44], SHIRT, 0),
    ([-100, -26, -20], [-64, 24, 20], SKIN, -1),
    ([64, -26, -20], [100, 24, 20], SKIN, 1),
    ([-66, -90, -58], [66, -30, 66], SKIN, 0),
    ([-72, -100, -68], [72, -78, 70], HAIR, 0),
    ([-72, -78, -68], [72, -48, -30], HAIR, 0),
    ([-42, -70, 66], [-18, -56, 72], INK, 0),
    ([18, -70, 66], [42, -56, 72], INK, 0),
];

const ON_FOUR_LEGS: &[Limb] = &[
    ([-80, -40, -50], [80, 40, 40], FUR, 0),
    ([-66, -100, 30], [66, -20, 58], FUR, 0),
    ([-36, -56, 58], [36, -20, 72], HAIR, 0),
    ([-92, -96, 34], [92, -50, 44], HAIR, 0),
    ([-14, -84, -56], [14, -20, -50], HAIR, 0),
    ([-76, 40, 22], [-24, 100, 36], HAIR, 1),
    ([24, 40, 22], [76, 100, 36], HAIR, -1),
    ([-76, 40, -46], [-24, 100, -32], HAIR, -1),
    ([24, 40, -46], [76, 100, -32], HAIR, 1),
];

pub fn draw(raster: &mut Raster, game: &Game) {
    let player = game.player();
    let (in_the_way, clear): (Vec<_>, Vec<_>) = game
        .objects()
        .iter()
        .partition(|object| crosses(object, raster.eye.rounded(), player.position));
    clear.into_iter().for_each(|object| draw_object(raster, object, Finish::Opaque));
    draw_player(raster, player, game.frame());
    if let Some(goal) = &game.level().goal {
        let pose = Pose::new(goal.at, Orientation::new((game.frame() % 256 * 16) as i32, 0, 0));
        let pole =
            ModelBox::new(Vector::new(-36, -FLAG_HEIGHT, -36), Vector::new(36, goal.radius, 36));
        let cloth = ModelBox::new(
            Vector::new(36, -FLAG_HEIGHT, -16),
            Vector::new(900, 560 - FLAG_HEIGHT, 16),
        );
        draw_box(raster, &pole, &pose, WHITE, Finish::Opaque);
        draw_box(raster, &cloth, &pose, GOLD, Finish::Opaque);
    }
    draw_shadow(raster, game);
    in_the_way.into_iter().for_each(|object| draw_object(raster, object, Finish::Glass));
}

/// Whether a segment passes through one of an object's boxes.
fn crosses(object: &Object, from: Vector, to: Vector) -> bool {
    let axes = |at: Vector| [at.x as f32, at.y as f32, at.z as f32];
    let [from, to] = [from, to].map(|end| axes(object.pose.to_body(end)));
    object.template.boxes.iter().any(|part| {
        let (enter, leave) = (0..3).fold((0.0_f32, 1.0_f32), |(enter, leave), axis| {
            let [a, b] = [part.low, part.high]
                .map(|side| (axes(side)[axis] - from[axis]) / (to[axis] - from[axis]));
            (enter.max(a.min(b)), leave.min(a.max(b)))
        });
        enter < leave
    })
}

fn draw_object(raster: &mut Raster, object: &Object, finish: Finish) {
    let template = &object.template;
    for part in &template.boxes {
        draw_box(raster, part, &object.pose, rgb(part.colour.unwrap_or(template.colour)), finish);
    }
    if matches!(template.behaviour, Behaviour::Hinged(_) | Behaviour::Sliding(_)) {
        let ModelBox { low, high, .. } = template.bounds();
        let middle = (low.y + high.y) / 2;
        let far_edge = if high.x >= -low.x { high.x - 240 } else { low.x + 240 };
        let handle = ModelBox::new(
            Vector::new(far_edge - 60, middle - 60, low.z - 70),
            Vector::new(far_edge + 60, middle + 60, high.z + 70),
        );
        draw_box(raster, &handle, &object.pose, GOLD, finish);
    }
}

fn draw_box(raster: &mut Raster, part: &ModelBox, pose: &Pose, colour: Colour, finish: Finish) {
    let corners = part.corners(pose).map(Point::from);
    let axes = [Vector::new(4096, 0, 0), Vector::new(0, 4096, 0), Vector::new(0, 0, 4096)];
    for (axis, [own, u, v]) in axes.into_iter().zip([[1, 2, 4], [2, 4, 1], [4, 1, 2]]) {
        let normal = Point::from(pose.outward(axis));
        for (side, sign) in [(0, -1.0), (own, 1.0)] {
            let face = [0, u, u + v, v].map(|corner| corners[side + corner]);
            raster.face(&face, normal * sign, colour, finish);
        }
    }
}

fn pose_of(player: &Player) -> Pose {
    Pose::new(player.position, Orientation { heading: player.heading, ..Orientation::default() })
}

fn half_sizes(player: &Player) -> Vector {
    Vector::new(player.character.half_width, player.character.half_height, player.character.depth)
}

fn draw_player(raster: &mut Raster, player: &Player, frame: u32) {
    let (pose, half) = (pose_of(player), half_sizes(player));
    let stride = match player.action {
        Action::Moving | Action::Climbing => ((frame % 10) as f32 * TAU / 10.0).sin() * 110.0,
        Action::Airborne => 120.0,
        _ => 0.0,
    };
    for &(low, high, colour, swing) in if half.z > half.y { ON_FOUR_LEGS } else { ON_TWO_LEGS } {
        let [low, high] = [low, high].map(|[x, y, z]| {
            Vector::new(x, y, z).zip(half, |share, half| share * half / 100)
                + Vector::new(0, 0, swing * stride as i32)
        });
        draw_box(raster, &ModelBox::new(low, high), &pose, colour, Finish::Opaque);
    }
}

/// The shadow shows where a jump will come down.
fn draw_shadow(raster: &mut Raster, game: &Game) {
    let player = game.player();
    let at = player.position;
    let floor = match game.grid().span_at(at) {
        Some(span) if player.stood_on.is_none() || player.action == Action::Airborne => {
            span.floor_at(at.x % CELL, at.z % CELL)
        }
        _ => player.floor,
    };
    let (centre, radius) = (
        Point::from(Vector::new(at.x, floor - 12, at.z)),
        player.character.half_width as f32 * 1.3,
    );
    let disc: [Point; 16] = std::array::from_fn(|step| {
        let (sin, cos) = (step as f32 * TAU / 16.0).sin_cos();
        centre + Point::new(sin, 0.0, cos) * radius
    });
    raster.face(&disc, Point::UP, INK, Finish::Glass);
}

/// The boxes of the nearby list, the box stood on, the body, and the last frame's probes.
pub fn draw_overlay(raster: &mut Raster, game: &Game) {
    let player = game.player();
    for &index in game.nearby() {
        let object = &game.objects()[index];
        for (number, part) in object.template.boxes.iter().enumerate() {
            let colour = match player.stood_on {
                Some(solid) if (solid.object, solid.part) == (index, number) => GOLD,
                _ if object.template.ghost => GREY,
                _ => NEARBY,
            };
            draw_edges(raster, part, &object.pose, colour);
        }
    }
    let half = half_sizes(player);
    draw_edges(raster, &ModelBox::new(Vector::ZERO - half, half), &pose_of(player), WHITE);
    for probe in &player.probes {
        let colour = if probe.blocked { RED } else { GREEN };
        raster.line(probe.from.into(), probe.to.into(), colour);
        if let Some((x, y)) = raster.locate(probe.to.into(), f32::INFINITY) {
            raster.canvas.fill(Rect::new(x - 2, y - 2, 5, 5), colour);
        }
    }
}

fn draw_edges(raster: &mut Raster, part: &ModelBox, pose: &Pose, colour: Colour) {
    let corners = part.corners(pose).map(Point::from);
    for (index, &corner) in corners.iter().enumerate() {
        for bit in [1, 2, 4].into_iter().filter(|bit| index & bit == 0) {
            raster.line(corner, corners[index | bit], colour);
        }
    }
}

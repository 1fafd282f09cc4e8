//! Everything that can be hit: the grid, the objects, and the list of those near the player.

use std::sync::Arc;

use sameframe_math::Vector;

use super::arithmetic::{flat, len};
use super::solid::Hit;
use super::{Character, Grid, ModelBox, Object, Player, Pose, Solid};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct World {
    pub grid: Arc<Grid>,
    /// For each room: itself, then the rooms a portal away.
    pub neighbourhoods: Arc<[Vec<usize>]>,
    pub objects: Vec<Object>,
    /// In the order of testing, which is the reverse of the order of finding.
    pub nearby: Vec<usize>,
}

impl World {
    pub fn gather_nearby(&mut self, centre: Vector, room: usize, character: &Character) {
        let radius = 3 * character.depth.max(character.half_width);
        let half_height = 3 * character.half_height / 2;
        self.nearby.clear();
        for &room in &self.neighbourhoods[room] {
            let near = self.objects.iter().enumerate().filter(|(_, object)| {
                let offset = object.pose.position - centre;
                object.room == room
                    && !object.attached
                    && offset.y.abs() <= object.size + half_height
                    && len(flat(offset)) <= object.size + radius
            });
            self.nearby.extend(near.map(|(index, _)| index));
        }
        self.nearby.reverse();
    }

    /// The boxes that probes can meet, in the order of testing.
    pub fn solids(&self) -> impl Iterator<Item = Solid> {
        self.nearby.iter().flat_map(|&object| {
            let template = &self.objects[object].template;
            let parts = if template.ghost { 0 } else { template.boxes.len() };
            (0..parts).map(move |part| Solid { object, part })
        })
    }

    pub fn shape(&self, solid: Solid) -> (&ModelBox, &Pose) {
        let object = &self.objects[solid.object];
        (&object.template.boxes[solid.part], &object.pose)
    }

    pub fn cast_at(&self, solid: Solid, from: Vector, to: Vector) -> Option<Hit> {
        let (shape, pose) = self.shape(solid);
        shape.cast(pose, from, to)
    }

    pub fn surface(&self, solid: Solid, point: Vector) -> Option<i32> {
        let (shape, pose) = self.shape(solid);
        shape.surface(pose, point)
    }

    /// A segment against each nearby object and then the grid. The first hit wins, near or far.
    pub fn cast(&self, from: Vector, to: Vector) -> Option<Hit> {
        let object = self.solids().find_map(|solid| self.cast_at(solid, from, to));
        object.or_else(|| self.grid.cast(from, to))
    }

    /// The highest box that a downward segment meets, and the y at which it does.
    pub fn box_below(&self, from: Vector, to: Vector) -> Option<(Solid, i32)> {
        let height = |solid| Some((solid, self.cast_at(solid, from, to)?.point.y));
        self.solids().filter_map(height).min_by_key(|&(_, y)| y)
    }

    /// Whether an object cannot take `pose`, because it would cover the player or a character.
    pub fn is_blocked(&self, index: usize, pose: &Pose, player: &Player) -> bool {
        let object = &self.objects[index];
        let others = self.objects.iter().enumerate().filter(|&(other, _)| other != index);
        let characters = others.filter(|(_, other)| other.template.character && !other.attached);
        let mut bodies = characters.map(|(_, other)| other.body()).chain([player.body()]);
        !object.template.ghost && bodies.any(|body| object.covers(pose, body))
    }

    /// Moves an object that travels, and so may change rooms.
    pub fn relocate(&mut self, index: usize, pose: Pose) {
        let object = &mut self.objects[index];
        object.pose = pose;
        if let Some(span) = self.grid.span_at(pose.to_world(object.middle)) {
            object.room = span.room_index;
        }
    }
}

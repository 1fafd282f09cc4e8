//! Where the picture is taken from. The game gives only the heading; this keeps the eye out of walls.

use std::f32::consts::TAU;

use sameframe_mechanics::playroom::Game;

use crate::raster::Point;

/// From the middle of the player to the boom's pivot, which passes under a door's lintel.
const RISE: f32 = 1350.0;
const BOOM: f32 = 3600.0;
/// What the boom climbs along its length.
const CLIMB: f32 = 700.0;
/// The gap that the eye keeps from walls and ceilings.
const CLEARANCE: f32 = 160.0;

/// How much of the rise and of the boom is in use. Each shortens at once and lengthens slowly.
#[derive(Clone, Copy)]
pub struct FollowCamera {
    rise: f32,
    boom: f32,
}

impl FollowCamera {
    pub fn new(game: &Game) -> Self {
        let mut camera = Self { rise: 1.0, boom: 1.0 };
        camera.follow(game);
        camera
    }

    pub fn follow(&mut self, game: &Game) {
        let ease = |share: f32, free: f32| free.min(share + (free - share) / 8.0);
        self.rise =
            ease(self.rise, free_share(game, game.player().position.into(), Point::UP * RISE));
        let (pivot, boom) = (self.pivot(game), boom(game));
        let free = free_share(game, pivot, boom);
        // A ledge that the boom passes over can still hide the player.
        let sees_player = |&share: &f32| {
            game.grid()
                .obstruction(game.player().position, (pivot + boom * share).rounded())
                .is_none()
        };
        let clear =
            (1..=16).rev().map(|sixteenths| free * sixteenths as f32 / 16.0).find(sees_player);
        self.boom = ease(self.boom, clear.unwrap_or(0.0));
    }

    pub fn eye_and_target(&self, game: &Game) -> (Point, Point) {
        let lead = ahead(game) * (350.0 + 900.0 * self.boom) + Point::UP * (250.0 * self.boom);
        (self.pivot(game) + boom(game) * self.boom, Point::from(game.player().position) + lead)
    }

    fn pivot(&self, game: &Game) -> Point {
        Point::from(game.player().position) + Point::UP * (RISE * self.rise)
    }
}

pub fn ahead(game: &Game) -> Point {
    let (sin, cos) = (game.camera().heading.0 as f32 * TAU / 4096.0).sin_cos();
    Point::new(sin, 0.0, cos)
}

fn boom(game: &Game) -> Point {
    Point::UP * CLIMB - ahead(game) * BOOM
}

/// How much of `reach` is in open space.
fn free_share(game: &Game, from: Point, reach: Point) -> f32 {
    let spare = CLEARANCE / reach.length();
    let hit = game.grid().obstruction(from.rounded(), (from + reach * (1.0 + spare)).rounded());
    hit.map_or(1.0, |hit| (hit as f32 / 4096.0 * (1.0 + spare) - spare).max(0.0))
}

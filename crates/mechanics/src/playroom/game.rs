//! A level in play, and the order of a frame: player, camera, objects, then the goal.

use std::sync::Arc;

use sameframe_math::{Angle, Vector};

use super::arithmetic::{down, len};
use super::player::FULL_HEALTH;
use super::world::World;
use super::{Camera, Event, Grid, Input, Level, LevelError, Object, Original, Player, Rules};
use super::{check, object};

/// A level in play. Cloning it is cheap and keeps everything, so a clone is a save state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Game {
    level: Arc<Level>,
    world: World,
    player: Player,
    camera: Camera,
    events: Vec<Event>,
    frame: u32,
    won: bool,
    /// The last step's input, which the next acts on, and the input before that.
    inputs: [Input; 2],
}

/// What the player and the objects work with during one frame.
pub(super) struct Frame<'a> {
    pub number: u32,
    pub level: &'a Level,
    pub rules: &'a dyn Rules,
    pub world: &'a mut World,
    pub events: &'a mut Vec<Event>,
    pub camera: &'a mut Camera,
    pub input: Input,
    pub pressed_jump: bool,
    pub pressed_act: bool,
}

impl Game {
    /// Starts a level, or says what is wrong with it.
    pub fn new(level: Level) -> Result<Self, LevelError> {
        let world = check::build(&level)?;
        let heading = Angle(level.start.heading).wrapped();
        let mut game = Self {
            player: Player::new(level.character, level.start.at, heading, 0),
            camera: Camera { heading },
            level: Arc::new(level),
            world,
            events: Vec::new(),
            frame: 0,
            won: false,
            inputs: [Input::default(); 2],
        };
        game.go_to_start();
        Ok(game)
    }

    /// Plays one frame and gives its events. `input` is acted on in the next frame, as in the game.
    pub fn step(&mut self, input: Input) -> &[Event] {
        self.step_with(input, &Original)
    }

    /// [`step`](Self::step), with some decisions made by `rules`.
    pub fn step_with(&mut self, input: Input, rules: &dyn Rules) -> &[Event] {
        let [now, before] = self.inputs;
        self.inputs = [input, now];
        self.frame = self.frame.wrapping_add(1);
        self.events.clear();
        let mut frame = Frame {
            number: self.frame,
            level: &self.level,
            rules,
            world: &mut self.world,
            events: &mut self.events,
            camera: &mut self.camera,
            input: now,
            pressed_jump: now.jump && !before.jump,
            pressed_act: now.act && !before.act,
        };
        self.player.update(&mut frame);
        frame.camera.update(&self.player, now, self.level.camera_follow);
        for index in 0..frame.world.objects.len() {
            object::think(index, &self.player, &mut frame);
        }
        self.judge();
        &self.events
    }

    /// Puts the player's feet at a point, standing, with the camera behind. This is not a landing:
    /// nothing becomes the thing stood on, and nothing is armed.
    ///
    /// Gives `false`, and does nothing, if the body's middle would not be in open space.
    #[must_use]
    pub fn teleport(&mut self, feet: Vector, heading: Angle) -> bool {
        let Player { character, health, carrying, .. } = self.player;
        let Some(span) = self.world.grid.span_at(feet - down(character.half_height)) else {
            return false;
        };
        self.player =
            Player { health, carrying, ..Player::new(character, feet, heading, span.room_index) };
        self.camera.heading = self.player.heading;
        true
    }

    /// The level as it was written.
    pub fn level(&self) -> &Level {
        &self.level
    }

    /// Its cells.
    pub fn grid(&self) -> &Grid {
        &self.world.grid
    }

    /// Its objects, in the order of the level's placements.
    pub fn objects(&self) -> &[Object] {
        &self.world.objects
    }

    /// The first object with this name.
    pub fn object(&self, name: &str) -> Option<&Object> {
        self.world.objects.iter().find(|object| &*object.name == name)
    }

    /// The objects that the last frame's probes considered, in the order in which they did.
    pub fn nearby(&self) -> &[usize] {
        &self.world.nearby
    }

    /// The player.
    pub fn player(&self) -> &Player {
        &self.player
    }

    /// The camera.
    pub fn camera(&self) -> &Camera {
        &self.camera
    }

    /// The last frame's events.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// How many frames have been played.
    pub fn frame(&self) -> u32 {
        self.frame
    }

    /// Whether the goal has been reached. Play goes on afterwards.
    pub fn is_won(&self) -> bool {
        self.won
    }

    /// Chosen: the goal, and what happens when health runs out.
    fn judge(&mut self) {
        let position = self.player.position;
        if !self.won && self.level.goal.is_some_and(|goal| len(position - goal.at) <= goal.radius) {
            self.won = true;
            self.events.push(Event::Goal);
        }
        if self.player.health <= 0 {
            self.player.health = FULL_HEALTH;
            self.go_to_start();
            self.events.push(Event::Restart);
        }
    }

    fn go_to_start(&mut self) {
        let feet = self.level.start.at;
        if self.teleport(feet, Angle(self.level.start.heading))
            && self.grid().span_at(feet).is_some_and(|span| span.floor_under(feet) > feet.y)
        {
            self.player.fall(0);
        }
    }
}

//! The native playroom as a stage.

mod camera;
mod figures;
mod rooms;
mod signs;

use std::time::Duration;

use sameframe_formats::PadScript;
use sameframe_machine::Button;
use sameframe_mechanics::playroom::{Event, Game, Input, hint};
use sameframe_oracle::Result;

use self::camera::FollowCamera;
use crate::canvas::{Canvas, GOLD, Rect, WHITE, mix};
use crate::controls::Layout;
use crate::raster::{HORIZON, Raster};
use crate::stage::{Outcome, Stage};

const SKY: u32 = 0x6E_AA_EB;
const MESSAGE_FRAMES: u32 = 90;

#[derive(Clone)]
pub struct PlayroomStage {
    game: Game,
    camera: FollowCamera,
    /// The last thing that the game said, and on which frame.
    message: Option<(String, u32)>,
}

impl PlayroomStage {
    pub fn new(game: Game) -> Self {
        let aim = "Find the way to the gold flag. Stop at a door and press E to open it.";
        let message = game.level().goal.is_some().then(|| (aim.into(), 2 * MESSAGE_FRAMES));
        Self { camera: FollowCamera::new(&game), game, message }
    }

    pub fn game(&self) -> &Game {
        &self.game
    }
}

impl Stage for PlayroomStage {
    type Saved = Self;

    fn name(&self) -> String {
        self.game.level().name.clone()
    }

    fn layout(&self) -> Layout {
        Layout::Playroom
    }

    fn advance(&mut self, input: &PadScript, tick: u64) -> Result<Outcome> {
        let [pad, _] = input.pads_at(tick);
        let held =
            |name: &str| Button::from_name(name).is_some_and(|button| pad.buttons.contains(button));
        let events = self.game.step(Input::from_pad(held, [pad.sticks[0], pad.sticks[1]]));
        if let Some(words) = events.iter().rev().find_map(|&event| words_for(event)) {
            self.message = Some((words, self.game.frame()));
        }
        self.camera.follow(&self.game);
        Ok(Outcome::Played)
    }

    fn tick_time(&self) -> Duration {
        Duration::from_secs(1) / 30
    }

    fn save(&mut self) -> Option<Self> {
        Some(self.clone())
    }

    fn restore(&mut self, saved: &Self) -> Result<()> {
        self.clone_from(saved);
        Ok(())
    }

    fn draw(&mut self, canvas: &mut Canvas, overlay: bool) {
        let (game, width, height) = (&self.game, canvas.width, canvas.height);
        for y in 0..height {
            canvas.fill(
                Rect::new(0, y, width, 1),
                mix(SKY, HORIZON, (y * 640 / height).min(256) as u32),
            );
        }
        let (eye, target) = self.camera.eye_and_target(game);
        let mut raster = Raster::new(canvas, eye, target);
        rooms::draw(&mut raster, game);
        figures::draw(&mut raster, game);
        if overlay {
            figures::draw_overlay(&mut raster, game);
        }
        signs::draw(&mut raster, game, overlay);
        match &self.message {
            Some((words, since)) if game.frame() < since + MESSAGE_FRAMES => {
                canvas.banner(width, height - 16, words, WHITE);
            }
            _ if game.is_won() => {
                canvas.banner(width, height - 16, "You have reached the goal!", GOLD)
            }
            _ => {}
        }
    }
}

fn words_for(event: Event) -> Option<String> {
    match event {
        Event::Hint(number) => hint::text(number).map(String::from),
        Event::Cinematic(number) => Some(format!("The game would play film {number} here.")),
        Event::Restart => Some("Out of health: back to the start.".into()),
        _ => None,
    }
}

//! An object in play, and the dispatch of its think.

use std::sync::Arc;

use sameframe_math::Vector;

use super::game::Frame;
use super::solid::Body;
use super::{Behaviour, Door, Journey, Player, Pose, Spin, Template};

/// An object in play.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Object {
    /// Its placement's name, or else its template's.
    pub name: Arc<str>,
    /// Its kind.
    pub template: Arc<Template>,
    /// Where it is now. It is solid there.
    pub pose: Pose,
    /// Where the level put it.
    pub home: Pose,
    /// An index into the level's rooms.
    pub room: usize,
    /// It is part of another body, such as the player who carries it.
    pub attached: bool,
    /// What its behaviour remembers.
    pub state: State,
    pub(super) size: i32,
    /// The middle of its boxes, in its own axes.
    pub(super) middle: Vector,
}

/// What an object's behaviour remembers between frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum State {
    /// Nothing.
    Still,
    /// A mover's.
    Mover(Journey),
    /// A spinner's.
    Spinner(Spin),
    /// A hinged or sliding door's.
    Door(Door),
    /// A walker's: the index of the point that it is making for.
    Walker(usize),
}

impl State {
    pub(super) fn initial(behaviour: Behaviour) -> Self {
        match behaviour {
            Behaviour::Still => Self::Still,
            Behaviour::Mover(_) => Self::Mover(Journey::default()),
            Behaviour::Spinner(_) => Self::Spinner(Spin::default()),
            Behaviour::Hinged(_) | Behaviour::Sliding(_) => Self::Door(Door::default()),
            Behaviour::Walker(_) => Self::Walker(0),
        }
    }
}

impl Object {
    /// Whether it would overlap `body`, were it at `pose`.
    pub(super) fn covers(&self, pose: &Pose, body: Body) -> bool {
        self.template.boxes.iter().any(|part| part.covers(pose, body))
    }

    /// Chosen: a character's body is the widest cylinder inside its boxes' bounds.
    pub(super) fn body(&self) -> Body {
        let half = self.template.bounds().high - self.middle;
        let centre = self.pose.to_world(self.middle);
        Body { centre, radius: half.x.min(half.z), half_height: half.y }
    }
}

pub(super) fn think(index: usize, player: &Player, frame: &mut Frame) {
    let object = &frame.world.objects[index];
    let mut state = object.state;
    match (object.template.behaviour, &mut state) {
        (Behaviour::Mover(mover), State::Mover(journey)) => {
            mover.think(journey, index, player, frame);
        }
        (Behaviour::Spinner(spinner), State::Spinner(spin)) => {
            spinner.think(spin, index, player, frame);
        }
        (Behaviour::Hinged(hinged), State::Door(door)) => hinged.think(door, index, player, frame),
        (Behaviour::Sliding(sliding), State::Door(door)) => {
            sliding.think(door, index, player, frame);
        }
        (Behaviour::Walker(walker), State::Walker(next)) => {
            walker.think(next, index, player, frame)
        }
        _ => return,
    }
    frame.world.objects[index].state = state;
}

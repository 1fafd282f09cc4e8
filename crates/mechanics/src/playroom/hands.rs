//! Triangle: using what is touched, and carrying.
//!
//! Chosen: how things are picked up, held and put down.

use super::arithmetic::{at_height, down, flat, scale};
use super::game::Frame;
use super::solid::Body;
use super::world::World;
use super::{Action, Event, Player, door};

/// With the frame by which input is late, the use is seen nine frames after the press.
const USE_FRAMES: i32 = 8;
const TOUCH_MARGIN: i32 = 150;
/// Chosen: the animation leans this far forward, so that a door is in reach wherever it stops a run.
const LEAN: i32 = 64;

impl Player {
    pub(super) fn reach_out(&mut self, frame: &Frame) {
        if frame.level.exceptions.use_allowed {
            self.begin(Action::Using, USE_FRAMES);
        }
    }

    /// The use animation's event. A door comes before a load, so that one can be carried through.
    pub(super) fn use_hands(&mut self, frame: &mut Frame) {
        self.action = Action::Standing;
        let Some(index) = self.touched(frame.world) else { return self.put_down(frame.world) };
        let object = &mut frame.world.objects[index];
        if let Some(film) = object.template.cinematic {
            frame.events.push(Event::Cinematic(film));
        } else if !object.template.pickable {
            door::operate(index, self.way, frame);
        } else if self.carrying.is_none() {
            (object.attached, self.carrying) = (true, Some(index));
        }
    }

    /// Keeps the load on the player's head.
    pub(super) fn hold_load(&self, world: &mut World) {
        if let Some(index) = self.carrying {
            let load = &mut world.objects[index];
            load.pose.position = self.top() - down(load.template.bounds().high.y);
            load.room = self.room;
        }
    }

    fn touched(&self, world: &World) -> Option<usize> {
        let centre = self.position + flat(scale(self.way, LEAN));
        let reach = Body { centre, radius: self.character.depth + TOUCH_MARGIN, ..self.body() };
        world.nearby.iter().copied().find(|&index| {
            let object = &world.objects[index];
            object.template.is_usable() && !self.rides(index) && object.covers(&object.pose, reach)
        })
    }

    /// The load goes down just ahead, if the floor there is clear and level with the player's.
    fn put_down(&mut self, world: &mut World) {
        let Some(index) = self.carrying else { return };
        let load = &world.objects[index];
        let offset = flat(scale(self.way, self.character.depth + load.size));
        let place = self.probe(offset, world);
        let spot = self.position + offset;
        if place.delta == 0 && place.solid.is_none() && world.cast(self.position, spot).is_none() {
            let pose =
                load.pose.moved_to(at_height(spot, self.floor - load.template.bounds().high.y));
            world.relocate(index, pose);
            (world.objects[index].attached, self.carrying) = (false, None);
        }
    }
}

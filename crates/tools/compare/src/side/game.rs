//! A game in our oracle or in a core: the original, or another build that stands in for the port.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use sameframe_machine::{Pads, Picture};
use sameframe_oracle::{Oracle, Result};
use sameframe_port::Input;
use sameframe_scenario::schema::Schema;
use sameframe_scenario::{Advance, Checkpoint, Runner, Sampler, Scenario, Session};

use super::cannot_go_back;
use crate::{Answer, Row, Side};

pub struct GameSide<R: Runner> {
    session: Session<R>,
    sampler: Sampler,
    name: String,
    saves: HashMap<u32, Checkpoint>,
}

impl<R: Runner> GameSide<R> {
    pub fn new(mut session: Session<R>) -> Self {
        let place = if R::debuggable(&mut session).is_some() { "" } else { " in the core" };
        let name = format!("{}{place}", session.original().game.path().display());
        Self { sampler: Sampler::on_every_tick(&mut session), name, session, saves: HashMap::new() }
    }
}

impl GameSide<Oracle> {
    /// Starts a scenario in our own oracle.
    ///
    /// This is not generic, so what runs on every tick is compiled here, with optimisation.
    #[inline(never)]
    pub fn start(scenario: &Scenario) -> Result<Box<dyn Side>> {
        Ok(Box::new(Self::new(Session::start(scenario)?)))
    }
}

impl<R: Runner> Side for GameSide<R> {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn schema(&self) -> &Arc<Schema> {
        self.session.schema()
    }

    fn play(&mut self, input: &Input, _: Option<&Row>, row: &mut Row) -> Result<Answer> {
        let pads = self.movie_pads().is_none().then_some(&input.pads);
        let answer = match self.session.advance(pads, &mut (), None)? {
            Advance::Exited(status) => return Ok(Answer::Exited(status)),
            Advance::Stopped | Advance::Paused => Answer::Stopped,
            Advance::TickEnded => Answer::Row,
        };
        self.sampler.read(&mut self.session, &mut row.fields);
        self.session.events().clone_into(&mut row.events);
        Ok(answer)
    }

    fn movie_pads(&self) -> Option<Pads> {
        self.session.input().is_movie().then(|| self.session.held_pads())
    }

    fn dead_stack(&mut self, field: usize, suspects: &[u32]) -> Range<u32> {
        self.sampler.dead_stack(&mut self.session, field, suspects)
    }

    fn save(&mut self, slot: u32) -> Result<()> {
        let session = R::debuggable(&mut self.session).ok_or_else(|| cannot_go_back(&self.name))?;
        self.saves.insert(slot, session.checkpoint());
        Ok(())
    }

    fn restore(&mut self, slot: u32) -> Result<()> {
        self.sampler = Sampler::on_every_tick(&mut self.session);
        let saved = R::debuggable(&mut self.session).zip(self.saves.get(&slot));
        let (session, checkpoint) = saved.ok_or_else(|| cannot_go_back(&self.name))?;
        session.restore(checkpoint)
    }

    fn session(&mut self) -> Option<&mut Session> {
        R::debuggable(&mut self.session)
    }

    fn picture(&mut self) -> Option<Picture> {
        self.session.runner_mut().picture()
    }

    fn take_warnings(&mut self) -> Vec<String> {
        self.session.take_warnings()
    }
}

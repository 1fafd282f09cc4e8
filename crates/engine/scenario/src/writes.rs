//! The writes of the tick that has just ended, the next one, and what other values would have changed.

use sameframe_machine::{Access, AccessKind, Address, Machine, Moment, Source, Watch};
use sameframe_oracle::{Past, Tooling};
use sameframe_types::Value;
use sameframe_why::{Hex, Names};
use serde::Serialize;

use crate::{Advance, Cell, FieldWatch, Seen, Session};

/// One write by a game's own code.
#[derive(Clone, Debug, Serialize)]
pub struct GameWrite {
    pub pc: Hex,
    pub tick: u64,
    pub symbol: Option<String>,
    pub instruction: String,
    /// Its place in the source, if the game has debug information.
    pub file: Option<String>,
    pub line: Option<u32>,
    /// What the number held afterwards.
    pub value: Value,
}

impl Session {
    fn is_big_endian(&self) -> bool {
        self.original().console().is_big_endian()
    }

    /// Replays the last tick, and shows `visit` each write to any of these cells.
    fn replay_writes(
        &self,
        past: &mut Past,
        cells: &[Cell],
        mut visit: impl FnMut(&dyn Machine, &Access),
    ) {
        let Some(span) = self.tick_span(self.ticks()) else { return };
        let watch = |cell: &Cell| {
            let (start, length) = cell.bytes(self.is_big_endian());
            Watch { start, length, kind: AccessKind::Write }
        };
        past.seek(span.start);
        past.with_breakpoints(&[], &cells.iter().map(watch).collect::<Vec<_>>(), |past| {
            past.run_through(span.end, |machine, _| {
                machine.accesses().iter().for_each(|access| visit(machine, access))
            });
        });
    }

    fn game_write(&self, machine: &dyn Machine, access: &Access, cell: &Cell) -> GameWrite {
        let instruction = match access.source {
            Source::Bios(routine) => format!("the BIOS's {routine}"),
            Source::Dma(channel) => format!("DMA ({channel})"),
            Source::Coprocessor(name) => format!("the {name}"),
            _ => self.disassemble(machine, access.pc),
        };
        let (tick, symbol) = (self.tick_at(machine.now()), self.name(machine, access.pc));
        let source = self.original().resident_source_line(machine, access.pc);
        let (file, line) = source.map(|source| (source.file.to_string(), source.line)).unzip();
        GameWrite {
            pc: Hex(access.pc),
            tick,
            symbol,
            instruction,
            file,
            line,
            value: cell.read(machine),
        }
    }

    /// The last tick's writes to a cell, in order. Of more than `limit`, the last are given.
    pub fn writes_to(&mut self, cell: &Cell, limit: usize) -> Vec<GameWrite> {
        let (mut past, mut writes) = (self.runner.past(), std::collections::VecDeque::new());
        self.replay_writes(&mut past, std::slice::from_ref(cell), |machine, access| {
            writes.drain(..(writes.len() + 1).saturating_sub(limit));
            writes.push_back(self.game_write(machine, access, cell));
        });
        writes.into()
    }

    /// For each cell, when the last tick last wrote it.
    pub fn last_write_moments(&mut self, cells: &[Cell]) -> Vec<Option<Moment>> {
        let (mut past, mut moments) = (self.runner.past(), vec![None; cells.len()]);
        let spans: Vec<_> = cells.iter().map(|cell| cell.bytes(self.is_big_endian())).collect();
        self.replay_writes(&mut past, cells, |machine, access| {
            let touched = moments
                .iter_mut()
                .zip(&spans)
                .filter(|&(_, &(at, length))| access.overlaps(at, length));
            touched.for_each(|(moment, _)| *moment = Some(machine.now()));
        });
        moments
    }

    /// The first write that changes a cell within so many more ticks of the scenario's input.
    pub fn next_write(&mut self, cell: &Cell, ticks: u64) -> Option<GameWrite> {
        let (mut ahead, now) = (self.fork(), cell.read(self.context().emulator));
        let mut watch =
            FieldWatch::new(Some(cell.bytes(self.is_big_endian())), ahead.oracle().cycles());
        for _ in 0..ticks {
            ahead
                .advance(None, &mut watch, None)
                .ok()
                .filter(|&advance| advance == Advance::TickEnded)?;
            if matches!(watch.seen(), Some(Seen::Write(_)))
                && cell.read(ahead.context().emulator) != now
            {
                return ahead.writes_to(cell, 64).into_iter().find(|write| write.value != now);
            }
            watch.end_of_tick(ahead.oracle().cycles());
        }
        None
    }

    /// What `cells` would hold now, had the last tick had these bytes poked at these moments, which rise.
    pub fn what_if(&mut self, pokes: &[(Moment, Address, Vec<u8>)], cells: &[Cell]) -> Vec<Value> {
        let mut past = self.runner.past();
        past.seek(pokes.first().map_or(0, |&(moment, ..)| moment));
        for (moment, at, bytes) in pokes {
            past.run_through(*moment, |_, _| {});
            _ = past.machine_mut().poke(*at, bytes);
        }
        past.run_through(Moment::MAX, |_, _| {});
        cells.iter().map(|cell| cell.read(past.machine())).collect()
    }
}

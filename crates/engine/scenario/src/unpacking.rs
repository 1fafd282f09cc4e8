//! The code of a packed executable, which is there only once the game has run.

use sameframe_carry::Carry;
use sameframe_codemap::Program;
use sameframe_formats::{Game, Symbols};
use sameframe_machine::isa::Flow;
use sameframe_oracle::{Result, Tooling};

use crate::{Scenario, Session, Settings};

/// An unpacker has fewer returns than this, with those that packed data holds by chance.
const MIN_RETURNS: usize = 32;
const TICKS_BETWEEN_LOOKS: u64 = 60;
const MAX_LOOKS: u64 = 30;

/// Matches two games, either of which may be packed. `symbols` are `old`'s.
pub fn carry_between(old: &Game, symbols: &Symbols, new: &Game) -> Result<Carry> {
    let carry = Carry::new(&unpacked_program(old)?, symbols, &unpacked_program(new)?);
    Ok(carry.map_err(|error| error.in_file(new.path()))?)
}

/// What a game's file holds; or, if that is only an unpacker, what memory holds once it has run.
pub fn unpacked_program(game: &Game) -> Result<Program> {
    let stored = Program::from_game(game)?;
    // Only a program that is loaded into RAM can unpack itself, and only one with video is run by ticks.
    let console = game.console().description();
    let may_be_packed = console.has_video
        && !console.kernel_ram.is_empty()
        && returns(&stored).nth(MIN_RETURNS).is_none();
    Ok(may_be_packed.then(|| after_unpacking(game)).flatten().unwrap_or(stored))
}

/// `None` if no code appears, as in a game that is only small.
fn after_unpacking(game: &Game) -> Option<Program> {
    let mut session =
        Session::start(&Scenario::load(game.path(), &Settings::default()).ok()?).ok()?;
    let at_start = returns(&in_memory(&session)?).count();
    let mut before = at_start;
    for look in 1..=MAX_LOOKS {
        session.play(look * TICKS_BETWEEN_LOOKS).ok()?;
        let mut program = in_memory(&session)?;
        let now = returns(&program).count();
        if now == before {
            program.entries.extend(session.oracle().call_stack().iter().map(|frame| frame.entry));
            return (now > at_start + MIN_RETURNS).then_some(program);
        }
        before = now;
    }
    None
}

/// RAM, less the BIOS's part, into which the game's calls must not be followed.
fn in_memory(session: &Session) -> Option<Program> {
    let whole = Program::from_machine(session.oracle().machine());
    let start = session.original().console().description().kernel_ram.end;
    let mut program = Program::new(whole.isa());
    program.add_code(start, Some(whole.bytes(start)).filter(|bytes| !bytes.is_empty())?);
    program.global_pointer = whole.global_pointer;
    Some(program)
}

fn returns(program: &Program) -> impl Iterator<Item = u32> {
    let places = program
        .code_spans()
        .iter()
        .flat_map(|span| span.clone().step_by(program.alignment() as usize));
    places.filter(|&at| program.read(at, 4) != Some(0) && program.describe(at).flow == Flow::Return)
}

//! What a scenario file says, as typed data.
//!
//! A file is read once, here, and every mistake of form is found then, whichever command runs. Names
//! are looked up later, when the game and its symbols are at hand.

mod accept;
mod console;
mod device_event;
mod field;
mod function;
mod game;
mod input;
mod lint;
mod object;
mod poke;
mod sequence;
mod start;
mod stub;
mod tick;
mod types;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use sameframe_formats::Radix;
use sameframe_oracle::Result;
use sameframe_types::{Accepted, Pattern};

pub use console::ConsoleSpec;
pub(crate) use console::TimingSpec;
pub(crate) use device_event::DeviceEventSpec;
pub(crate) use field::{BlockSpec, Holds, Source, TypedSpec};
pub use field::{FieldSpec, Fields, Location};
pub use function::{CaseSpec, Extent, FunctionSpec, ItemSpec, Literal};
pub(crate) use game::{GameSpec, MarkSource, OverlaySpec, SymbolFile};
pub(crate) use input::InputSpec;
pub use lint::AcceptedFinding;
pub(crate) use object::{ObjectSpec, SearchSpec, Stepping};
pub(crate) use poke::{ActionSpec, NOT_POKABLE, PokeSpec, TriggerSpec, WriteSpec};
pub use sequence::SequenceSpec;
pub(crate) use start::StartStepSpec;
pub use stub::StubSpec;
pub(crate) use stub::{ArgumentSpec, Callers, LoggedSpec, Reading};
pub(crate) use tick::{CallSpec, Passed, TickSpec};
pub use types::TypeSpec;
pub(crate) use types::{DomainSpec, StructSpec};

use crate::document::{Content, Located, Node};
use crate::expression::Formula;

pub(crate) const KEYS: &[&str] = &[
    "game",
    "sha1",
    "symbols",
    "input",
    "tick",
    "ticks",
    "align",
    "strict",
    "ignore",
    "fields",
    "objects",
    "events",
    "stubs",
    "start",
    "stop",
    "poke",
    "patch",
    "accept",
    "latency",
    "tick_within",
    "trace_radix",
    "parameters",
    "console",
    "state",
    "overlays",
    "skip",
    "versions",
    "functions",
    "sequences",
    "budget",
    "heap",
    "structs",
    "lint",
];

/// One version of a scenario. The runs of a sweep share it.
#[derive(Clone, Debug)]
pub struct Spec {
    pub(crate) file: Arc<Path>,
    pub(crate) game: GameSpec,
    pub console: ConsoleSpec,
    pub(crate) state: Option<PathBuf>,
    pub(crate) input: Option<InputSpec>,
    /// How many ticks later than the original the port is given each input.
    pub(crate) latency: i64,
    pub(crate) start: Vec<StartStepSpec>,
    pub(crate) tick: TickSpec,
    /// The VSyncs to wait for the end of one tick.
    pub(crate) tick_within: Option<u64>,
    pub(crate) ticks: Option<u64>,
    pub(crate) stop: Option<Formula>,
    pub(crate) skips: Vec<SkipSpec>,
    pub(crate) pokes: Vec<PokeSpec>,
    pub(crate) objects: Vec<(String, ObjectSpec)>,
    pub(crate) structs: Vec<StructSpec>,
    pub fields: Fields,
    pub(crate) events: Vec<LoggedSpec>,
    pub(crate) device_events: Vec<DeviceEventSpec>,
    pub(crate) stubs: Vec<StubSpec>,
    /// The fields by which a trace's rows are matched.
    pub align: Vec<usize>,
    /// Anything that was asked for and not compared is an error.
    pub is_strict: bool,
    pub(crate) ignored: Vec<Located<Pattern>>,
    pub accepted: Vec<Located<Accepted>>,
    pub trace_radix: Radix,
    pub functions: Vec<FunctionSpec>,
    pub sequences: Vec<SequenceSpec>,
    /// In cycles, for the calls that have none of their own.
    pub(crate) budget: Option<u64>,
    /// The start and end of the memory that stubs allocate.
    pub(crate) heap: Option<[Formula; 2]>,
    pub accepted_findings: Vec<AcceptedFinding>,
}

/// A reason not to run a scenario, or some of its functions, on one version of a game.
#[derive(Clone, Debug)]
pub(crate) struct SkipSpec {
    pub when: Formula,
    pub reason: String,
    pub functions: Vec<String>,
}

impl Spec {
    pub(crate) fn read(root: &Node) -> Result<Self> {
        let fields = Fields::new(root.each_entry("fields", FieldSpec::read)?);
        let mut pokes = root.each("patch", |node| PokeSpec::read(node, &fields, true))?;
        pokes.extend(root.each("poke", |node| PokeSpec::read(node, &fields, false))?);
        let mut functions =
            root.each_entry("functions", |node| FunctionSpec::read(node, &fields))?;
        let (of_devices, of_calls): (Vec<_>, Vec<_>) =
            root.table("events")?.iter().partition(|node| DeviceEventSpec::is_one(node));
        Ok(Self {
            file: root.file().into(),
            game: GameSpec::read(root)?,
            console: root.optional("console", ConsoleSpec::read)?.unwrap_or_default(),
            state: root.optional("state", Node::path)?,
            input: root.optional("input", InputSpec::read)?,
            latency: root.optional("latency", |node| node.integer(-60..=60))?.unwrap_or(0),
            start: root.each("start", |node| StartStepSpec::read(node, &fields))?,
            tick: root.optional("tick", TickSpec::read)?.unwrap_or(TickSpec::VSyncs(1)),
            tick_within: root.optional("tick_within", Node::count)?,
            ticks: root.optional("ticks", Node::count)?,
            stop: root.optional("stop", Formula::read)?,
            skips: root.each("skip", SkipSpec::read)?,
            objects: root
                .each_entry("objects", |node| Ok((node.key.clone(), ObjectSpec::read(node)?)))?,
            structs: root.each_entry("structs", StructSpec::read)?,
            events: of_calls.into_iter().map(LoggedSpec::read_event).collect::<Result<_>>()?,
            device_events: of_devices
                .into_iter()
                .map(DeviceEventSpec::read)
                .collect::<Result<_>>()?,
            stubs: root.each_entry("stubs", |node| StubSpec::read(node, &fields))?,
            align: root.each("align", |name| aligned_field(name, &fields))?,
            is_strict: root.optional("strict", Node::flag)?.unwrap_or(false),
            ignored: root.each("ignore", |pattern| fields.pattern(pattern))?,
            accepted: accept::read_all(root.list("accept"), &fields, &mut functions)?,
            trace_radix: root.optional("trace_radix", radix)?.unwrap_or_default(),
            accepted_findings: root.optional("lint", lint::read)?.unwrap_or_default(),
            sequences: root.each_entry("sequences", |node| SequenceSpec::read(node, &functions))?,
            budget: budget(root)?,
            heap: root.optional("heap", heap)?,
            functions,
            pokes,
            fields,
        })
    }

    /// Whether its author has said what is to run before the first tick.
    pub fn has_start(&self) -> bool {
        !self.start.is_empty()
    }

    pub fn event_names(&self) -> impl Iterator<Item = &str> {
        let of_devices = self.device_events.iter().map(|event| event.name.as_str());
        self.events.iter().map(|event| event.name.as_str()).chain(of_devices)
    }
}

impl SkipSpec {
    fn read(node: &Node) -> Result<Self> {
        node.expect_keys(&["when", "reason", "functions"])?;
        Ok(Self {
            when: Formula::read(node.require("when")?)?,
            reason: node.require("reason")?.text()?.into(),
            functions: node.each("functions", |name| name.text().map(String::from))?,
        })
    }
}

fn aligned_field(name: &Node, fields: &Fields) -> Result<usize> {
    let field = fields.named_by(name)?;
    match fields[field].number() {
        Some(_) => Ok(field),
        None => {
            Err(name.error("`align` takes fields that are one number, with a `type` such as u16"))
        }
    }
}

/// The key `budget` of a table.
fn budget(node: &Node) -> Result<Option<u64>> {
    node.optional("budget", |budget| budget.integer(1..=1 << 40))
}

fn heap(node: &Node) -> Result<[Formula; 2]> {
    match node.items() {
        [start, end] => Ok([Formula::read(start)?, Formula::read(end)?]),
        _ => Err(node.error("`heap` is [START, END], of memory that the game does not use")),
    }
}

fn radix(node: &Node) -> Result<Radix> {
    match node.content {
        Content::Integer(10) => Ok(Radix::Decimal),
        Content::Integer(16) => Ok(Radix::Hexadecimal),
        _ => Err(node.error("`trace_radix` must be 10 or 16")),
    }
}

//! Runs an old console game's own machine code beside its port, and says on which tick and in
//! which field they first differ, which instruction wrote that field, and from what.
//!
//! Implement [`Port`], and hold it to the original in a test:
//!
//! ```no_run
//! use sameframe::{Button, Input, Port, Result, Scenario, Value};
//!
//! #[derive(Default)]
//! struct Game {
//!     x: i16,
//! }
//!
//! impl Port for Game {
//!     fn step(&mut self, input: &Input) -> Result<()> {
//!         self.x += i16::from(input.pads[0].buttons.contains(Button::Right));
//!         Ok(())
//!     }
//!
//!     fn field(&self, name: &str) -> Option<Value> {
//!         (name == "x").then(|| self.x.into())
//!     }
//! }
//!
//! Scenario::load("walk.toml")?.compare(&mut Game::default())?.assert_same();
//! # Ok::<(), sameframe::Error>(())
//! ```
//!
//! Or ask the original directly. Hooks can borrow the test's own variables:
//!
//! ```
//! use sameframe::{Hooks, Limit};
//!
//! # let cartridge = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/tube/tube.bin");
//! let mut oracle = sameframe::open(cartridge)?;
//! let mut writers = Vec::new();
//! let mut hooks = Hooks::new();
//! hooks.on_write(0xFF0000..0xFF0100, |_, access| {
//!     writers.push(access.pc);
//!     Ok(())
//! });
//! oracle.run_with(&mut hooks, Limit::VSyncs(60))?;
//! drop(hooks);
//! assert!(!writers.is_empty());
//! # Ok::<(), sameframe::Error>(())
//! ```

#![warn(missing_docs)]

mod carry;
mod check;
mod comparison;
mod explanation;
mod inspector;
mod lint;
mod run;
mod scenario;

pub use carry::Carry;
pub use check::Check;
pub use comparison::{Comparison, Difference};
pub use explanation::{Explanation, Writer};
pub use inspector::Inspector;
pub use lint::Lint;
pub use run::Run;
pub use sameframe_calls::CheckOptions;
pub use sameframe_compare::Status;
pub use sameframe_harness::{Functions, NamedCall};
pub use sameframe_machine::{
    Access, AccessKind, Button, Buttons, Console, Notice, NoticeKind, Pad, Pads, Picture, Source,
};
pub use sameframe_oracle::{
    Call, Error, ErrorKind, HookId, Hooks, Limit, Oracle, Outcome, Result, Scalar, Snapshot,
    StackFrame,
};
pub use sameframe_port::{
    Ability, Data, Hello, Input, Lender, Location, Port, PortCall, PortReply, Saveable, StubWrite,
    serve,
};
pub use sameframe_scenario::Settings;
pub use sameframe_types::{Event, Value};
pub use scenario::Scenario;
/// The JSON values of [`PortCall`], [`PortReply`] and reports.
pub use serde_json;

/// Switches a console on with this game in it: a ROM, an executable or a disc image.
///
/// Given a scenario file, it plays the scenario's start first. For its symbols, pokes and stubs to
/// apply from there on, use [`Scenario::start`].
pub fn open(game: impl AsRef<std::path::Path>) -> Result<Oracle> {
    Ok(Scenario::load(game)?.start()?.into_oracle())
}

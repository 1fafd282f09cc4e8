//! The questions of `survey`, `find`, `peek`, `log`, `xrefs`, `why` and `disasm`, from a program.

use sameframe_inspect::{Ask, Playback, Question};
use serde_json::Value as Json;

use crate::Result;

/// One run that is kept warm, so that a question about any tick that has been played is quick.
pub struct Inspector(pub(crate) Playback<'static>);

impl Inspector {
    /// Asks as the command of this name does, and gives its JSON; a log's lines are under `entries`.
    ///
    /// `options` is an object of the command's options, with `_` for `-`: `{"expression": "x", "tick": 48}`.
    pub fn ask(&mut self, command: &str, options: &Json) -> Result<Json> {
        Ok(Question::from_json(command, options)?.ask(&mut self.0)?.into_object(command))
    }
}

//! `[lint]`: findings that have been looked at, and are to be lived with.

use sameframe_oracle::Result;

use crate::document::{Located, Node, Place};
use crate::expression::Formula;

/// One `[[lint.accept]]`.
#[derive(Clone, Debug)]
pub struct AcceptedFinding {
    pub place: Place,
    pub at: Formula,
    pub kind: Option<Located<String>>,
    pub register: Option<Located<String>>,
    pub reason: String,
}

pub(super) fn read(lint: &Node) -> Result<Vec<AcceptedFinding>> {
    lint.expect_keys(&["accept"])?.each("accept", |node| {
        node.expect_keys(&["at", "kind", "register", "reason"])?;
        Ok(AcceptedFinding {
            place: node.place(),
            at: Formula::read(node.require("at")?)?,
            kind: node.optional("kind", Node::located_text)?,
            register: node.optional("register", Node::located_text)?,
            reason: node.require("reason")?.reason("an accepted finding")?,
        })
    })
}

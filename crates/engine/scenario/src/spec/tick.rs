//! `tick`: what ends one.

use sameframe_oracle::Result;

use crate::document::{Content, Node};
use crate::expression::Formula;

#[derive(Clone, Debug)]
pub(crate) enum TickSpec {
    VSyncs(u64),
    Arrival {
        at: Formula,
        when: Option<Formula>,
    },
    Call(CallSpec),
    /// Each poll of the pad, unless the game has a symbol of that name.
    Poll(Formula),
}

/// A call that a scenario makes, whose changes to memory stay.
#[derive(Clone, Debug)]
pub(crate) struct CallSpec {
    pub function: Formula,
    pub args: Vec<Formula>,
}

impl TickSpec {
    pub(super) fn read(node: &Node) -> Result<Self> {
        match node.content {
            Content::Integer(_) => node.integer(1..=600).map(Self::VSyncs).map_err(|_| {
                node.error("as a number, `tick` is the VSyncs in a tick, from 1 to 600; put an address in quotes")
            }),
            Content::Table(_) if node.get("call").is_some() => {
                CallSpec::read(node.expect_keys(&["call", "args"])?).map(Self::Call)
            }
            Content::Table(_) => Ok(Self::Arrival {
                at: Formula::read(node.expect_keys(&["at", "when", "call"])?.require("at")?)?,
                when: node.optional("when", Formula::read)?,
            }),
            Content::Text(_) if node.text()? == "poll" => Formula::read(node).map(Self::Poll),
            _ => Ok(Self::Arrival { at: Formula::read(node)?, when: None }),
        }
    }
}

impl CallSpec {
    /// Reads the keys `call` and `args`.
    pub(super) fn read(node: &Node) -> Result<Self> {
        Ok(Self {
            function: Formula::read(node.require("call")?)?,
            args: node.each("args", Formula::read)?,
        })
    }
}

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
    /// A call that never returns, and the functions in which it waits for the next tick.
    Thread(CallSpec, Vec<Formula>),
    /// Each poll of the pad, unless the game has a symbol of that name.
    Poll(Formula),
}

/// A call that a scenario makes, whose changes to memory stay.
#[derive(Clone, Debug)]
pub(crate) struct CallSpec {
    pub function: Formula,
    pub args: Vec<Passed<Formula>>,
    pub budget: Option<u64>,
}

/// An argument of such a call.
#[derive(Clone, Debug)]
pub(crate) enum Passed<N> {
    Number(N),
    Float(f32),
    /// A pointer to them is passed.
    Bytes(Vec<u8>),
}

impl Passed<Formula> {
    fn read(node: &Node) -> Result<Self> {
        match node.content {
            Content::Float(value) => Ok(Self::Float(value as f32)),
            Content::Table(_) => match node.expect_keys(&["string", "bytes"])?.get("string") {
                Some(text) => Ok(Self::Bytes([text.text()?.as_bytes(), &[0]].concat())),
                None => node.require("bytes")?.bytes().map(Self::Bytes),
            },
            _ => Formula::read(node).map(Self::Number),
        }
    }
}

impl TickSpec {
    pub(super) fn read(node: &Node) -> Result<Self> {
        match node.content {
            Content::Integer(_) => node.integer(1..=600).map(Self::VSyncs).map_err(|_| {
                node.error("as a number, `tick` is the VSyncs in a tick, from 1 to 600; put an address in quotes")
            }),
            Content::Table(_) if node.get("call").is_some() => {
                let call = CallSpec::read(node.expect_keys(&["call", "args", "budget", "yields"])?)?;
                let yields = node.each("yields", Formula::read)?;
                Ok(if yields.is_empty() { Self::Call(call) } else { Self::Thread(call, yields) })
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
    /// Reads the keys `call`, `args` and `budget`.
    pub(super) fn read(node: &Node) -> Result<Self> {
        Ok(Self {
            function: Formula::read(node.require("call")?)?,
            args: node.each("args", Passed::read)?,
            budget: super::budget(node)?,
        })
    }
}

//! `[objects]`: names for addresses, and for records that are found by a search.

use sameframe_oracle::Result;

use crate::document::{Node, Place};
use crate::expression::Formula;

#[derive(Clone, Debug)]
pub(crate) enum ObjectSpec {
    Address(Formula),
    Search(Box<SearchSpec>),
}

#[derive(Clone, Debug)]
pub(crate) struct SearchSpec {
    pub place: Place,
    pub first: Formula,
    pub stepping: Stepping,
    pub count: u32,
    pub condition: Formula,
}

/// How to get from one record to the next.
#[derive(Clone, Debug)]
pub(crate) enum Stepping {
    Stride(Formula),
    Next(Formula),
}

impl ObjectSpec {
    pub(super) fn read(node: &Node) -> Result<Self> {
        if !node.is_table() {
            return Formula::read(node).map(Self::Address);
        }
        node.expect_keys(&["first", "stride", "next", "count", "where"])?;
        Ok(Self::Search(Box::new(SearchSpec {
            place: node.place(),
            first: Formula::read(node.require("first")?)?,
            count: node.require("count")?.integer(1..=65_536)?,
            stepping: match node.get("next") {
                Some(next) => Stepping::Next(Formula::read(next)?),
                None => Stepping::Stride(Formula::read(node.require("stride")?)?),
            },
            condition: Formula::read(node.require("where")?)?,
        })))
    }
}

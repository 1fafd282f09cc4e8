//! Entries of `[events]` that log a chip, and not a function.

use std::ops::RangeInclusive;

use sameframe_oracle::Result;

use super::stub::check_event_name;
use crate::document::{Content, Located, Node, Place};
use crate::expression::Formula;

#[derive(Clone, Debug)]
pub(crate) struct DeviceEventSpec {
    pub name: String,
    pub place: Place,
    pub device: Located<String>,
    /// The registers or command codes that count. With none, all do.
    pub only: Vec<RangeInclusive<i64>>,
    pub when: Option<Formula>,
}

impl DeviceEventSpec {
    pub(super) fn is_one(node: &Node) -> bool {
        node.get("device").is_some()
    }

    pub(super) fn read(node: &Node) -> Result<Self> {
        check_event_name(node)?;
        node.expect_keys(&["device", "only", "when"])?;
        Ok(Self {
            name: node.key.clone(),
            place: node.place(),
            device: node.require("device")?.located_text()?,
            only: node.each("only", |item| match item.content {
                Content::Integer(one) => Ok(one..=one),
                _ => item.range(),
            })?,
            when: node.optional("when", Formula::read)?,
        })
    }
}

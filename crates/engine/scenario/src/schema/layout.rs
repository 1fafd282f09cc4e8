//! The facts about fields that only the game can tell. A trace holds them, so that it needs no game.

use std::collections::BTreeMap;

use sameframe_machine::Address;
use sameframe_types::{Number, Type};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Layout {
    pub(crate) is_big_endian: bool,
    pub(crate) address_mask: Address,
    /// Those that the fields' rules name.
    pub(crate) symbols: Vec<(String, i64)>,
    /// All but those that the scenario says are one number.
    pub(crate) fields: BTreeMap<String, Extent>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Extent {
    Number(Number),
    /// A linked list has the type of an array with room for its longest.
    Objects(Type),
    /// `start` is 0 if it has no fixed address.
    Block {
        start: Address,
        length: u32,
    },
    Picture,
}

impl Layout {
    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }
}

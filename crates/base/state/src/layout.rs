//! A machine's state as bytes: a little-endian `u32` layout version, then CBOR with named fields.

use ciborium::Value;
use sameframe_machine::StateError;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::format_1::Shape;
use crate::{cut_short, damaged};

/// The version of the states in files of format 1, whose fields have no names.
pub(crate) const POSITIONAL: u32 = 1;
const FIRST_NAMED: u32 = 2;

/// Rewrites a state of one layout version as one of the next. `None` if it lacks what it should
/// have. A migration names no live type, since those go on changing.
pub type Migration = fn(&mut Value) -> Option<()>;

/// The history of one console's saved state.
///
/// A new field needs only `#[serde(default)]`. To rename, move, resize or drop one, or to work a
/// new one out from others, append a migration.
#[derive(Clone, Copy)]
pub struct Layout<'a> {
    /// What files of format 1 hold, if the console is that old.
    pub format_1: Option<&'a Shape>,
    /// Oldest first. Each raises the layout's version by one.
    pub migrations: &'a [Migration],
}

impl Layout<'_> {
    pub fn encode(&self, state: &impl Serialize) -> Vec<u8> {
        self.encode_tree(&tree_of(state))
    }

    /// Refuses a state with a field that `T` would drop, so that nothing is lost in silence.
    pub fn decode<T: Serialize + DeserializeOwned>(&self, bytes: &[u8]) -> Result<T, StateError> {
        let tree = self.decode_tree(bytes)?;
        let state = tree.deserialized().map_err(|ciborium::value::Error::Custom(e)| damaged(e))?;
        match dropped_field(&tree, &tree_of(&state)) {
            Some(name) => Err(StateError::Newer(format!("it has a field `{name}`"))),
            None => Ok(state),
        }
    }

    fn version(&self) -> u32 {
        FIRST_NAMED + self.migrations.len() as u32
    }

    fn encode_tree(&self, tree: &Value) -> Vec<u8> {
        let mut bytes = self.version().to_le_bytes().to_vec();
        ciborium::into_writer(tree, &mut bytes).expect("plain data always encodes");
        bytes
    }

    fn decode_tree(&self, bytes: &[u8]) -> Result<Value, StateError> {
        let (version, body) = bytes.split_first_chunk().ok_or_else(cut_short)?;
        let version = u32::from_le_bytes(*version);
        if version > self.version() {
            return Err(StateError::newer_version("layout", version, self.version()));
        }
        let tree = match version {
            POSITIONAL => self.format_1.and_then(|shape| shape.read_whole(body)),
            FIRST_NAMED.. => ciborium::from_reader(body).ok(),
            _ => None,
        };
        let mut tree = tree.ok_or_else(cut_short)?;
        for (migrate, from) in self.migrations.iter().zip(FIRST_NAMED..) {
            if from >= version {
                migrate(&mut tree).ok_or_else(|| damaged(format!("it is not of layout {from}")))?;
            }
        }
        Ok(tree)
    }
}

/// For migrations: the value at a path such as `chips.timers.0.mode`.
pub fn field_mut<'a>(tree: &'a mut Value, path: &str) -> Option<&'a mut Value> {
    path.split('.').try_fold(tree, |value, name| match value {
        Value::Array(items) => items.get_mut(name.parse::<usize>().ok()?),
        Value::Map(fields) => {
            fields.iter_mut().find(|(key, _)| key.as_text() == Some(name)).map(|(_, value)| value)
        }
        _ => None,
    })
}

/// For migrations: removes a struct's field, and returns it.
pub fn take_field(parent: &mut Value, name: &str) -> Option<Value> {
    let fields = parent.as_map_mut()?;
    let index = fields.iter().position(|(key, _)| key.as_text() == Some(name))?;
    Some(fields.remove(index).1)
}

fn tree_of(state: &impl Serialize) -> Value {
    Value::serialized(state).expect("plain data always encodes")
}

/// The path of the first named field of `saved` that `kept` lacks.
fn dropped_field(saved: &Value, kept: &Value) -> Option<String> {
    match (saved, kept) {
        (Value::Array(saved), Value::Array(kept)) => {
            saved.iter().zip(kept).find_map(|(saved, kept)| dropped_field(saved, kept))
        }
        (Value::Map(saved), Value::Map(kept)) => {
            saved.iter().enumerate().find_map(|(index, (key, saved))| {
                // Keys that are not names are a sorted collection's, and so in the same places.
                let Some(name) = key.as_text() else {
                    return dropped_field(saved, &kept.get(index)?.1);
                };
                match kept.iter().find(|(other, _)| other == key) {
                    Some((_, kept)) => Some(format!("{name}.{}", dropped_field(saved, kept)?)),
                    None => Some(name.to_owned()),
                }
            })
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;
    use crate::shape;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Old {
        count: u32,
    }

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct New {
        half_counts: u32,
    }

    const OLD: Layout = Layout { format_1: Some(&shape!({ count: u32 })), migrations: &[] };
    const NEW: Layout = Layout { migrations: &[count_in_halves], ..OLD };

    fn count_in_halves(state: &mut Value) -> Option<()> {
        let count = u32::try_from(take_field(state, "count")?.as_integer()?).ok()?;
        state.as_map_mut()?.push(("half_counts".into(), count.checked_mul(2)?.into()));
        Some(())
    }

    #[test]
    fn a_migration_runs_once_on_every_older_layout() {
        let positional = vec![1, 0, 0, 0, 21];
        for bytes in
            [positional, OLD.encode(&Old { count: 21 }), NEW.encode(&New { half_counts: 42 })]
        {
            assert_eq!(NEW.decode(&bytes), Ok(New { half_counts: 42 }));
        }
    }

    #[test]
    fn a_newer_layout_is_refused() {
        let refusal = OLD.decode::<Old>(&NEW.encode(&New { half_counts: 2 }));
        assert_eq!(refusal, Err(StateError::newer_version("layout", 3, 2)));
    }

    #[test]
    fn a_field_that_would_be_dropped_is_named() {
        let mut tree = tree_of(&[Old { count: 1 }]);
        field_mut(&mut tree, "0").unwrap().as_map_mut().unwrap().push(("cache".into(), 5.into()));
        let refusal = OLD.decode::<[Old; 1]>(&OLD.encode_tree(&tree));
        assert_eq!(refusal, Err(StateError::Newer("it has a field `cache`".into())));
    }
}

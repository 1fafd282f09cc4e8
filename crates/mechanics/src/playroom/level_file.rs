//! Levels as TOML. `docs/playroom.md` describes the format.

use serde::de::{self, Deserialize, Deserializer};
use toml::de::{DeTable, DeValue};

use super::{Level, LevelError, check};

impl Level {
    /// The source of [`house`](Self::house), to start a level of one's own from.
    pub const HOUSE_TOML: &str = include_str!("../../levels/house.toml");

    /// A small house and yard of our own design, with one of everything and a goal to reach.
    pub fn house() -> Self {
        Self::from_toml(Self::HOUSE_TOML).expect("the bundled level is valid")
    }

    /// Reads and checks a level file. An error gives the line.
    pub fn from_toml(text: &str) -> Result<Self, LevelError> {
        let level = toml::from_str(text).map_err(|error: toml::de::Error| LevelError {
            path: Vec::new(),
            message: error.message().to_owned(),
            line: error.span().map(|span| line_at(text, span.start)),
        })?;
        match check::build(&level) {
            Ok(_) => Ok(level),
            Err(error) => {
                let line = offset_of(text, &error.path).map(|offset| line_at(text, offset));
                Err(LevelError { line, ..error })
            }
        }
    }
}

/// Where the value at `path` starts or, if it was left out, the table that it belongs in.
fn offset_of(text: &str, path: &[String]) -> Option<usize> {
    let root = DeTable::parse(text).ok()?;
    let mut value = root.get_ref().get(path.first()?.as_str())?;
    for key in &path[1..] {
        let inner = match value.get_ref() {
            DeValue::Table(table) => table.get(key.as_str()),
            DeValue::Array(array) => key.parse().ok().and_then(|index: usize| array.get(index)),
            _ => None,
        };
        let Some(inner) = inner else { break };
        value = inner;
    }
    Some(value.span().start)
}

fn line_at(text: &str, offset: usize) -> (usize, String) {
    let index = text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
    (index + 1, text.lines().nth(index).unwrap_or_default().chars().take(160).collect())
}

/// An array of exactly the right length. Serde's own would ignore extra elements.
pub(super) mod array {
    use super::{Deserialize, Deserializer, de};

    pub trait Fixed: Sized {
        type Element;
        const LENGTH: usize;
        fn from_elements(elements: Vec<Self::Element>) -> Option<Self>;
    }

    impl<T, const N: usize> Fixed for [T; N] {
        type Element = T;
        const LENGTH: usize = N;
        fn from_elements(elements: Vec<T>) -> Option<Self> {
            elements.try_into().ok()
        }
    }

    impl Fixed for sameframe_math::Vector {
        type Element = i32;
        const LENGTH: usize = 3;
        fn from_elements(elements: Vec<i32>) -> Option<Self> {
            <[i32; 3]>::from_elements(elements).map(Self::from)
        }
    }

    pub fn deserialize<'de, D, A>(deserializer: D) -> Result<A, D::Error>
    where
        D: Deserializer<'de>,
        A: Fixed<Element: Deserialize<'de>>,
    {
        let elements = Vec::deserialize(deserializer)?;
        let message = format!("expected {} numbers, found {}", A::LENGTH, elements.len());
        A::from_elements(elements).ok_or_else(|| de::Error::custom(message))
    }
}

pub(super) mod points {
    use sameframe_math::Vector;

    use super::{Deserialize, Deserializer};

    #[derive(serde::Deserialize)]
    struct Point(#[serde(with = "super::array")] Vector);

    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Vec<Vector>, D::Error> {
        Ok(Vec::deserialize(deserializer)?.into_iter().map(|Point(point)| point).collect())
    }
}

/// A character by name, or as a table of changes to the toddler.
pub(super) mod character {
    use super::{Deserialize, Deserializer, de};
    use crate::playroom::Character;

    struct Visitor;

    impl<'de> de::Visitor<'de> for Visitor {
        type Value = Character;

        fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            formatter.write_str("\"toddler\", \"dog\", \"leaping_dog\" or a table")
        }

        fn visit_str<E: de::Error>(self, name: &str) -> Result<Character, E> {
            match name {
                "toddler" => Ok(Character::TODDLER),
                "dog" => Ok(Character::DOG),
                "leaping_dog" => Ok(Character::LEAPING_DOG),
                _ => Err(E::invalid_value(de::Unexpected::Str(name), &self)),
            }
        }

        fn visit_map<A: de::MapAccess<'de>>(self, table: A) -> Result<Character, A::Error> {
            Character::deserialize(de::value::MapAccessDeserializer::new(table))
        }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Character, D::Error> {
        deserializer.deserialize_any(Visitor)
    }
}

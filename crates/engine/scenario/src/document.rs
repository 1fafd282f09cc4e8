//! A TOML file as a tree in which every value knows its line, so that every error can point at one.

mod place;

use std::collections::HashMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sameframe_oracle::{Error, Result};
use sameframe_types::suggestion;
use toml::de::{DeTable, DeValue};

pub use place::{Located, Place};

/// One value of a document.
#[derive(Clone, Debug)]
pub struct Node {
    file: Arc<Path>,
    line: usize,
    /// The key that it stands under; for an item of a list, the list's.
    pub key: String,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub enum Content {
    Text(String),
    Integer(i64),
    Float(f64),
    Flag(bool),
    List(Vec<Node>),
    Table(Vec<Node>),
}

impl Node {
    /// Parses `text`. Paths in it are relative to `file`.
    pub fn parse(file: &Path, text: &str) -> Result<Self> {
        let line_starts: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
        let line_at = |offset: usize| 1 + line_starts.partition_point(|&at| at < offset);
        let root =
            Self { file: file.into(), line: 1, key: String::new(), content: Content::Flag(false) };
        let table = DeTable::parse(text).map_err(|error| {
            let line = line_at(error.span().map_or(0, |span| span.start));
            let has_backslash = text.lines().nth(line - 1).is_some_and(|text| text.contains('\\'));
            let hint =
                if has_backslash { "; write paths with / or in 'single quotes'" } else { "" };
            Self { line, ..root.clone() }
                .error(format_args!("not valid TOML: {}{hint}", error.message()))
        })?;
        root.convert(String::new(), 1, &DeValue::Table(table.into_inner()), &line_at)
    }

    /// A document of one key, for a game named on the command line.
    pub(crate) fn of_game(game: &Path) -> Self {
        let node =
            |key: &str, content| Self { file: game.into(), line: 0, key: key.into(), content };
        let name = game.file_name().unwrap_or_default().to_string_lossy().into_owned();
        node("", Content::Table(vec![node("game", Content::Text(name))]))
    }

    /// The value of an option on the command line.
    pub(crate) fn of_option(option: &str, text: &str) -> Self {
        Self {
            file: Path::new(option).into(),
            line: 0,
            key: option.into(),
            content: Content::Text(text.into()),
        }
    }

    /// A value that a caller gives in place of a file's. Messages call it `source`.
    pub(crate) fn of_json(source: &str, key: &str, json: &serde_json::Value) -> Self {
        use serde_json::Value as Json;
        let content = match json {
            Json::Null => Content::Flag(false),
            Json::Bool(flag) => Content::Flag(*flag),
            Json::Number(number) => number
                .as_i64()
                .map_or_else(|| Content::Float(number.as_f64().unwrap_or(0.0)), Content::Integer),
            Json::String(text) => Content::Text(text.clone()),
            Json::Array(items) => {
                Content::List(items.iter().map(|item| Self::of_json(source, key, item)).collect())
            }
            Json::Object(entries) => Content::Table(
                entries.iter().map(|(key, value)| Self::of_json(source, key, value)).collect(),
            ),
        };
        Self { file: Path::new(source).into(), line: 0, key: key.into(), content }
    }

    fn convert(
        &self,
        key: String,
        line: usize,
        value: &DeValue,
        line_at: &dyn Fn(usize) -> usize,
    ) -> Result<Self> {
        let mut node = Self { file: self.file.clone(), line, key, content: Content::Flag(false) };
        let child =
            |key: &str, offset, value| self.convert(key.into(), line_at(offset), value, line_at);
        node.content = match value {
            DeValue::String(text) => Content::Text(text.to_string()),
            DeValue::Integer(n) => Content::Integer(
                (i64::from_str_radix(n.as_str(), n.radix()))
                    .or_else(|_| u64::from_str_radix(n.as_str(), n.radix()).map(|bits| bits as i64))
                    .map_err(|_| node.error("this number does not fit 64 bits"))?,
            ),
            DeValue::Float(n) => {
                Content::Float(n.as_str().parse().map_err(|_| node.error("not a number"))?)
            }
            DeValue::Boolean(flag) => Content::Flag(*flag),
            DeValue::Datetime(_) => {
                return Err(node.error("a date means nothing here; put it in quotes"));
            }
            DeValue::Array(items) => Content::List(
                items
                    .iter()
                    .map(|item| child(&node.key, item.span().start, item.get_ref()))
                    .collect::<Result<_>>()?,
            ),
            DeValue::Table(table) => {
                let mut entries: Vec<_> = table.iter().collect();
                entries.sort_by_key(|(key, _)| key.span().start);
                let children = entries
                    .iter()
                    .map(|(key, value)| child(key.get_ref(), key.span().start, value.get_ref()));
                Content::Table(children.collect::<Result<_>>()?)
            }
        };
        Ok(node)
    }

    pub fn file(&self) -> &Path {
        &self.file
    }

    pub fn place(&self) -> Place {
        Place::new(self.file.clone(), self.line)
    }

    /// An error about this value.
    pub fn error(&self, cause: impl Display) -> Error {
        self.place().error(cause)
    }

    pub fn located_text(&self) -> Result<Located<String>> {
        Ok(Located { value: self.text()?.into(), place: self.place() })
    }

    /// Text that says why, which must not be blank. `what` needs it.
    pub fn reason(&self, what: &str) -> Result<String> {
        match self.text()? {
            blank if blank.trim().is_empty() => {
                Err(self.error(format_args!("{what} needs a reason")))
            }
            reason => Ok(reason.into()),
        }
    }

    fn wrong(&self, expected: &str) -> Error {
        self.error(format_args!("`{}` must be {expected}", self.key))
    }

    pub fn text(&self) -> Result<&str> {
        match &self.content {
            Content::Text(text) => Ok(text),
            _ => Err(self.wrong("text in quotes")),
        }
    }

    pub fn integer<T: TryFrom<i64> + PartialOrd + Display>(
        &self,
        range: std::ops::RangeInclusive<T>,
    ) -> Result<T> {
        let value =
            if let Content::Integer(value) = self.content { T::try_from(value).ok() } else { None };
        (value.filter(|value| range.contains(value))).ok_or_else(|| {
            self.wrong(&format!("a whole number from {} to {}", range.start(), range.end()))
        })
    }

    /// A number of ticks, VSyncs or the like.
    pub fn count(&self) -> Result<u64> {
        self.integer(0..=u32::MAX.into())
    }

    /// `[LOW, HIGH]`, both included.
    pub fn range(&self) -> Result<std::ops::RangeInclusive<i64>> {
        match self.items() {
            [
                Node { content: Content::Integer(low), .. },
                Node { content: Content::Integer(high), .. },
            ] if low <= high => Ok(*low..=*high),
            _ => Err(self.wrong("[LOW, HIGH], two whole numbers")),
        }
    }

    pub fn flag(&self) -> Result<bool> {
        match self.content {
            Content::Flag(flag) => Ok(flag),
            _ => Err(self.wrong("true or false")),
        }
    }

    /// The value that goes with this text, in any letter case.
    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        let text = self.text()?.trim();
        let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
        chosen.map(|&(_, value)| value).ok_or_else(|| {
            let hint = suggestion(text, choices.iter().map(|&(name, _)| name));
            self.error(format_args!("unknown {} `{text}`; {hint}", self.key))
        })
    }

    /// A path, relative to the document. Backslashes separate folders too.
    pub fn path(&self) -> Result<PathBuf> {
        let folder = self.file.parent().unwrap_or(Path::new(""));
        let as_written = folder.join(self.text()?);
        Ok(if as_written.exists() {
            as_written
        } else {
            folder.join(self.text()?.replace('\\', "/"))
        })
    }

    /// Bytes in hex, such as `"7C04"` or `"27 bd ff e8"`.
    pub fn bytes(&self) -> Result<Vec<u8>> {
        let digits: Option<Vec<_>> =
            self.text()?.chars().filter(|c| !c.is_whitespace()).map(|c| c.to_digit(16)).collect();
        match digits {
            Some(digits) if !digits.is_empty() && digits.len() % 2 == 0 => {
                Ok(digits.chunks(2).map(|pair| (pair[0] * 16 + pair[1]) as u8).collect())
            }
            _ => Err(self.wrong("pairs of hex digits in memory order, such as \"7C04\"")),
        }
    }

    /// A list's items. Anything else is a list of one.
    pub fn items(&self) -> &[Node] {
        match &self.content {
            Content::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn is_table(&self) -> bool {
        matches!(self.content, Content::Table(_))
    }

    /// The entries of a table whose keys the user chooses.
    pub fn entries(&self) -> Result<&[Node]> {
        match &self.content {
            Content::Table(entries) => Ok(entries),
            _ => Err(self.wrong("a table")),
        }
    }

    /// Checks that this is a table with only `known` keys, each once, in any letter case.
    pub fn expect_keys(&self, known: &[&str]) -> Result<&Self> {
        let entries = self.entries()?;
        for (index, entry) in entries.iter().enumerate() {
            if !known.iter().any(|key| key.eq_ignore_ascii_case(&entry.key)) {
                let within =
                    if self.key.is_empty() { String::new() } else { format!(" in `{}`", self.key) };
                let hint = suggestion(&entry.key, known.iter().copied());
                return Err(
                    entry.error(format_args!("unknown key `{}`{within}; {hint}", entry.key))
                );
            }
            if entries[..index].iter().any(|earlier| earlier.key.eq_ignore_ascii_case(&entry.key)) {
                return Err(entry.error(format_args!("`{}` is given twice", entry.key)));
            }
        }
        Ok(self)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().ok()?.iter().find(|entry| entry.key.eq_ignore_ascii_case(key))
    }

    pub fn require(&self, key: &str) -> Result<&Node> {
        self.get(key).ok_or_else(|| match self.key.as_str() {
            "" => Error::bad_input(format!("{}: the key `{key}` is missing", self.file.display())),
            own => self.error(format_args!("`{own}` needs the key `{key}`")),
        })
    }

    /// Reads the value under `key`, if there is one.
    pub fn optional<'a, T>(
        &'a self,
        key: &str,
        read: impl FnOnce(&'a Node) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// The items of the list under `key`; none if it is missing.
    pub fn list(&self, key: &str) -> &[Node] {
        self.get(key).map_or(&[], Node::items)
    }

    /// The entries of the table under `key`; none if it is missing.
    pub fn table(&self, key: &str) -> Result<&[Node]> {
        self.get(key).map_or(Ok(&[]), Node::entries)
    }

    /// Reads each item of the list under `key`.
    pub fn each<T>(&self, key: &str, read: impl FnMut(&Node) -> Result<T>) -> Result<Vec<T>> {
        self.list(key).iter().map(read).collect()
    }

    /// Reads each entry of the table under `key`.
    pub fn each_entry<T>(&self, key: &str, read: impl FnMut(&Node) -> Result<T>) -> Result<Vec<T>> {
        self.table(key)?.iter().map(read).collect()
    }

    /// Lays another table over this one: tables merge key by key, and all else is replaced.
    pub(crate) fn overlay(&mut self, over: &Node) {
        let (Content::Table(ours), Content::Table(theirs)) = (&mut self.content, &over.content)
        else {
            *self = over.clone();
            return;
        };
        let keys = ours.iter().enumerate().rev();
        let known: HashMap<_, _> =
            keys.map(|(at, own)| (own.key.to_ascii_lowercase(), at)).collect();
        for entry in theirs {
            match known.get(&entry.key.to_ascii_lowercase()) {
                Some(&at) => ours[at].overlay(entry),
                None => ours.push(entry.clone()),
            }
        }
    }
}

//! Names of fields and of their parts, with wildcards: `objects[*].render`, `ram[0xd000..0xd040]`.

use std::fmt;
use std::ops::Range;

/// It matches a part, and all that lies inside that part.
#[derive(Clone, Debug)]
pub struct Pattern {
    text: String,
    tokens: Vec<Token>,
}

#[derive(Clone, Debug, PartialEq)]
enum Token {
    /// `*`: any text.
    Any,
    Char(char),
    /// `[*]`, `[3]` or `[3..9]`: one index, in either radix.
    Index(Range<u64>),
}

impl Pattern {
    pub fn new(text: &str) -> Self {
        let (mut rest, mut tokens) = (text.trim(), Vec::new());
        while let Some(first) = rest.chars().next() {
            let (token, after) =
                match bracketed(rest).and_then(|(inside, after)| Some((indices(inside)?, after))) {
                    Some((range, after)) => (Token::Index(range), after),
                    None if first == '*' => (Token::Any, &rest[1..]),
                    None => (Token::Char(first), &rest[first.len_utf8()..]),
                };
            tokens.push(token);
            rest = after;
        }
        Self { text: text.trim().into(), tokens }
    }

    /// The pattern of just this name, whatever characters it has.
    pub fn exact(name: &str) -> Self {
        Self { text: name.into(), tokens: name.chars().map(Token::Char).collect() }
    }

    /// Whether it covers the part `path` (such as `[3].x`, or nothing) of the field `name`.
    pub fn matches(&self, name: &str, path: &str) -> bool {
        let whole = [name, path].concat();
        let inner_ends = path.match_indices(['.', '[']).map(|(at, _)| name.len() + at);
        inner_ends.chain([whole.len()]).any(|end| self.matches_all(&whole[..end]))
    }

    /// The items that it covers of the field `name`, which is a plain list such as a block of bytes.
    pub fn indices_in(&self, name: &str) -> Option<Range<u64>> {
        match self.tokens.split_last() {
            _ if self.matches(name, "") => Some(0..u64::MAX),
            Some((Token::Index(range), list)) => {
                let list = Self { text: String::new(), tokens: list.to_vec() };
                list.matches_all(name).then(|| range.clone())
            }
            _ => None,
        }
    }

    /// Only the last `*` ever needs to take more text, so this never takes exponential time.
    fn matches_all(&self, mut text: &str) -> bool {
        let (mut next, mut last_star) = (0, None);
        loop {
            let after = match self.tokens.get(next) {
                None if text.is_empty() => return true,
                None => None,
                Some(Token::Any) => {
                    last_star = Some((next, text));
                    Some(text)
                }
                Some(Token::Char(c)) => text.strip_prefix(*c),
                Some(Token::Index(range)) => bracketed(text)
                    .filter(|(inside, _)| index(inside).is_some_and(|index| range.contains(&index)))
                    .map(|(_, after)| after),
            };
            (next, text) = match (after, last_star) {
                (Some(after), _) => (next + 1, after),
                (None, Some((star, from))) if let Some(c) = from.chars().next() => {
                    (star, &from[c.len_utf8()..])
                }
                (None, _) => return false,
            };
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// What is inside the brackets that `text` starts with, and what follows them.
fn bracketed(text: &str) -> Option<(&str, &str)> {
    text.strip_prefix('[')?.split_once(']')
}

fn indices(text: &str) -> Option<Range<u64>> {
    match text.split_once("..") {
        _ if text.trim() == "*" => Some(0..u64::MAX),
        Some((first, end)) => Some(index(first)?..index(end)?),
        None => index(text).map(|only| only..only.saturating_add(1)),
    }
}

fn index(text: &str) -> Option<u64> {
    match text.trim().strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.trim().parse().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_covers_the_parts_inside_what_it_names() {
        for (pattern, name, path, matches) in [
            ("objects[*].render", "objects", "[33].render", true),
            ("objects[*].render", "objects", "[33].renderer", false),
            ("objects[*].x", "objects", "[3].cells[1].x", false),
            ("objects[3]", "objects", "[3].x", true),
            ("objects[3]", "objects", "[33].x", false),
            ("*.x", "objects", "[3].x", true),
            ("p*_x", "p1_x", "", true),
            ("p*_x", "p1_xsp", "", false),
            ("ram[0xd000..0xd040]", "ram", "[0xd03f]", true),
            ("ram[0xd000..0xd040]", "ram", "[0xd040]", false),
            ("ram[16]", "ram", "[0x10]", true),
            ("player", "player.x", "", false),
        ] {
            assert_eq!(
                Pattern::new(pattern).matches(name, path),
                matches,
                "{pattern} {name}{path}"
            );
        }
    }
}

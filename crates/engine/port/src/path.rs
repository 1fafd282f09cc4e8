//! Paths to a part of a field, such as `[33].x`, `[0xd008]` and `[0xd008..0xd00a]`.

use std::ops::Range;

/// The index or range that a path starts with, and the rest of it.
pub(crate) fn split_index(path: &str) -> Option<(Range<usize>, &str)> {
    let number = |text: &str| match text.strip_prefix("0x") {
        Some(digits) => usize::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    };
    let (inside, rest) = path.strip_prefix('[')?.split_once(']')?;
    let range = match inside.split_once("..") {
        Some((start, end)) => number(start)?..number(end)?,
        None => number(inside)?..number(inside)?.checked_add(1)?,
    };
    (!range.is_empty()).then_some((range, rest))
}

/// The whole number at a path, if there is one.
#[cfg(target_os = "linux")]
pub(crate) fn integer_at(data: &crate::Data, mut path: &str) -> Option<i128> {
    use crate::Data;

    let mut tree = match data {
        Data::Number(sameframe_types::Value::Integer(value)) if path.is_empty() => {
            return Some(*value);
        }
        Data::Bytes(bytes) => {
            let (range, _) = split_index(path).filter(|(range, _)| range.len() == 1)?;
            return bytes.get(range.start).map(|&byte| byte.into());
        }
        Data::Tree(tree) => &**tree,
        _ => return None,
    };
    while !path.is_empty() {
        (tree, path) = match split_index(path) {
            Some((range, rest)) => (tree.get(range.start)?, rest),
            None => {
                let member = path.strip_prefix('.')?;
                let (name, rest) = member.split_at(member.find(['.', '[']).unwrap_or(member.len()));
                (tree.get(name)?, rest)
            }
        };
    }
    tree.as_number()?.as_i128()
}

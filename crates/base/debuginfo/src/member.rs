//! Naming some bytes of a value by the member that holds them.

use std::fmt::Write;
use std::ops::Range;

use sameframe_types::{Form, Type};

/// `[3].pos.x`: the way to the smallest part of `ty` that holds `length` bytes at `offset`, with
/// `+0x1` if they start further in. `None` if they start outside it.
pub(crate) fn path(
    mut ty: &Type,
    mut offset: u32,
    length: u32,
    is_big_endian: bool,
) -> Option<String> {
    if offset >= ty.size() {
        return None;
    }
    let mut path = String::new();
    loop {
        let end = offset.saturating_add(length);
        match ty.form() {
            Form::Array { item, .. }
                if (offset % item.size()).saturating_add(length) <= item.size() =>
            {
                _ = write!(path, "[{}]", offset / item.size());
                offset %= item.size();
                ty = item;
            }
            Form::Struct(members) => {
                let holders = members.iter().filter(|member| {
                    let held = held_bytes(&member.ty, is_big_endian);
                    member.offset + held.start <= offset && end <= member.offset + held.end
                });
                // Of a union's members, one of just this size is the likeliest.
                let is_inexact = |ty: &Type| ty.size() != length || length == 1;
                let Some(member) = holders.min_by_key(|member| is_inexact(&member.ty)) else {
                    break;
                };
                _ = write!(path, ".{}", member.name);
                offset -= member.offset + held_bytes(&member.ty, is_big_endian).start;
                ty = &member.ty;
            }
            Form::Array { .. } | Form::Number(_) => break,
        }
    }
    if offset != 0 {
        _ = write!(path, "+{offset:#x}");
    }
    Some(path)
}

/// A bit field holds only some bytes of its word.
fn held_bytes(ty: &Type, is_big_endian: bool) -> Range<u32> {
    ty.as_number().map_or(0..ty.size(), |number| number.kept_bytes(is_big_endian))
}

//! The C library's memory and string routines, with the refusals and bugs that psx-spx records.

use super::layout::TOKEN_BUFFER;
use super::{Flow, Kernel};

/// psx-spx, "BIOS Memory Fill/Copy/Compare", less what the kernel counts for any block.
const CYCLES_PER_BYTE_COPIED: u64 = 157;
const CYCLES_PER_BYTE_FILLED: u64 = 104;

fn offset(address: u32, index: usize) -> u32 {
    address.wrapping_add(index as u32)
}

/// The address of the byte that a search found, or null.
fn found(address: u32, index: Option<usize>) -> Flow {
    Flow::Return(index.map_or(0, |index| offset(address, index)))
}

/// Copies a byte at a time from the start, so an overlap repeats the source's first bytes.
fn copy_forwards(k: &mut Kernel, to: u32, from: u32, length: u32) {
    if length as i32 > 0 {
        let mut bytes = k.bytes(from, length);
        k.spend(CYCLES_PER_BYTE_COPIED * bytes.len() as u64);
        let period = to.wrapping_sub(from) as usize;
        (period..bytes.len()).for_each(|index| bytes[index] = bytes[index - period]);
        k.set_bytes(to, &bytes);
    }
}

pub fn memcpy(k: &mut Kernel) -> Flow {
    let [to, from, length] = k.arguments();
    copy_forwards(k, to, from, if to == 0 { 0 } else { length });
    Flow::Return(to)
}

pub fn bcopy(k: &mut Kernel) -> Flow {
    let [from, to, length] = k.arguments();
    copy_forwards(k, to, from, if from == 0 { 0 } else { length });
    Flow::Return(from)
}

/// When it copies backwards it moves one byte too many.
pub fn memmove(k: &mut Kernel) -> Flow {
    let [to, from, length] = k.arguments();
    if to == 0 || length as i32 <= 0 || !(1..length).contains(&to.wrapping_sub(from)) {
        return memcpy(k);
    }
    let bytes = k.bytes(from, length + 1);
    k.spend(CYCLES_PER_BYTE_COPIED * bytes.len() as u64);
    k.set_bytes(to, &bytes);
    Flow::Return(to)
}

pub fn memset(k: &mut Kernel) -> Flow {
    let arguments = k.arguments();
    fill(k, arguments)
}

pub fn bzero(k: &mut Kernel) -> Flow {
    let [to, length] = k.arguments();
    fill(k, [to, 0, length])
}

fn fill(k: &mut Kernel, [to, byte, length]: [u32; 3]) -> Flow {
    if to == 0 || length as i32 <= 0 {
        return Flow::Return(0);
    }
    k.fill(to, length, byte as u8);
    k.spend(CYCLES_PER_BYTE_FILLED * u64::from(length));
    Flow::Return(to)
}

/// It returns the difference of the bytes after the first that differ.
pub fn memcmp(k: &mut Kernel) -> Flow {
    let [a, b, length] = k.arguments();
    let length = if a == 0 || b == 0 { 0 } else { (length as i32).max(0) as usize };
    let mut pair = |index| [a, b].map(|address| u32::from(k.byte(offset(address, index))));
    let mismatch = (0..length.min(8 << 20)).find(|&index| matches!(pair(index), [a, b] if a != b));
    let [a, b] = mismatch.map_or([0; 2], |index| pair(index + 1));
    Flow::Return(a.wrapping_sub(b))
}

pub fn memchr(k: &mut Kernel) -> Flow {
    let [address, byte, length] = k.arguments();
    let length = if address == 0 { 0 } else { (length as i32).clamp(0, 8 << 20) as usize };
    found(address, (0..length).find(|&index| k.byte(offset(address, index)) == byte as u8))
}

/// Runs a routine of two pointers, which returns null if either is null.
fn with_pointers(k: &mut Kernel, act: impl FnOnce(&mut Kernel, u32, u32)) -> Flow {
    let [to, from] = k.arguments();
    if to == 0 || from == 0 {
        return Flow::Return(0);
    }
    act(k, to, from);
    Flow::Return(to)
}

/// The length limit in the third argument.
fn limit(k: &mut Kernel) -> u32 {
    (k.argument(2) as i32).clamp(0, UNLIMITED as i32) as u32
}

pub const UNLIMITED: u32 = crate::memory::RAM_BYTES as u32;

pub fn concatenate(k: &mut Kernel, limit: u32) -> Flow {
    with_pointers(k, |k, to, from| {
        let (end, text) = (offset(to, k.string(to).len()), k.string_up_to(from, limit));
        k.set_string(end, &text);
    })
}

pub fn strncat(k: &mut Kernel) -> Flow {
    let limit = limit(k);
    concatenate(k, limit)
}

pub fn strncmp(k: &mut Kernel) -> Flow {
    let limit = limit(k);
    compare(k, limit)
}

pub fn strcpy(k: &mut Kernel) -> Flow {
    with_pointers(k, |k, to, from| {
        let text = k.string(from);
        k.set_string(to, &text);
    })
}

pub fn strncpy(k: &mut Kernel) -> Flow {
    let limit = limit(k);
    with_pointers(k, |k, to, from| {
        let mut text = k.string_up_to(from, limit);
        text.resize(limit as usize, 0);
        k.set_bytes(to, &text);
    })
}

pub fn compare(k: &mut Kernel, limit: u32) -> Flow {
    let [a, b] = k.arguments();
    if a == 0 || b == 0 {
        return Flow::Return(u32::from(a != 0).wrapping_sub(u32::from(b != 0)));
    }
    let mut pairs =
        (0..limit).map(|index| [a, b].map(|address| k.byte(address.wrapping_add(index)) as i8));
    let [a, b] = pairs.find(|&[a, b]| a != b || a == 0).unwrap_or_default();
    Flow::Return((i32::from(a) - i32::from(b)) as u32)
}

/// The string that an argument points to; empty for null.
fn text(k: &mut Kernel, argument: usize) -> Vec<u8> {
    match k.argument(argument) {
        0 => Vec::new(),
        address => k.string(address),
    }
}

pub fn strlen(k: &mut Kernel) -> Flow {
    Flow::Return(text(k, 0).len() as u32)
}

/// `strchr` and `strrchr`. Either can find the terminator.
pub fn find_character(k: &mut Kernel, last: bool) -> Flow {
    let [address, wanted] = k.arguments();
    let text = [text(k, 0), vec![0]].concat();
    let is_wanted = |&byte: &u8| byte == wanted as u8;
    found(
        address,
        if last { text.iter().rposition(is_wanted) } else { text.iter().position(is_wanted) },
    )
}

/// Finding nothing in a string that is not empty, it returns the string.
pub fn strpbrk(k: &mut Kernel) -> Flow {
    let (address, text, list) = (k.argument(0), text(k, 0), text(k, 1));
    found(
        address,
        text.iter().position(|byte| list.contains(byte)).or((!text.is_empty()).then_some(0)),
    )
}

/// `strspn` and `strcspn`.
pub fn span(k: &mut Kernel, inside: bool) -> Flow {
    let (text, list) = (text(k, 0), text(k, 1));
    Flow::Return(text.iter().take_while(|byte| list.contains(byte) == inside).count() as u32)
}

/// It works on a copy, and skips a run of separators only when there is one kind of them.
pub fn strtok(k: &mut Kernel) -> Flow {
    if k.argument(0) != 0 {
        let text = text(k, 0);
        k.keep_text(TOKEN_BUFFER, &text);
        k.state.next_token = TOKEN_BUFFER;
    }
    let token = std::mem::take(&mut k.state.next_token);
    let (rest, separators) = (if token == 0 { Vec::new() } else { k.string(token) }, text(k, 1));
    if let Some(end) = rest.iter().position(|byte| separators.contains(byte)) {
        let run = rest[end..].iter().take_while(|&&byte| separators == [byte]).count().max(1);
        k.set_byte(offset(token, end), 0);
        k.state.next_token = offset(token, end + run);
    }
    Flow::Return(if rest.is_empty() { 0 } else { token })
}

/// After a partial match it goes on after the byte that differed, so it misses "aab" in "aaab".
pub fn strstr(k: &mut Kernel) -> Flow {
    let (address, text, wanted) = (k.argument(0), text(k, 0), text(k, 1));
    let mut start = 0;
    while start < text.len() {
        match text[start..].iter().zip(&wanted).take_while(|(a, b)| a == b).count() {
            matched if matched == wanted.len() => return found(address, Some(start)),
            matched => start += matched + 1,
        }
    }
    Flow::Return(0)
}

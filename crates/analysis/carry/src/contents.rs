//! The bytes of data: comparing them with pointers masked, searching for them, and following those
//! pointers.

use rustc_hash::FxHashMap;
use sameframe_codemap::Program;
use sameframe_machine::Address;

use crate::body::UseKind;
use crate::build::Build;
use crate::data::Object;
use crate::links::{Link, Places, Trust};
use crate::memory::{pointer_at, text_at};

/// The bytes that are searched for.
const KEY_BYTES: usize = 8;
/// A key with fewer different bytes than this turns up by chance.
const KEY_VARIETY: usize = 4;
/// How far into an object a key is looked for, and how many places that hold it are tried.
const KEY_REACH: usize = 256;
const MAX_SIGHTINGS: usize = 16;
/// Bytes that say something, or pointers to the same things, that make a match more than chance.
const TELLING_BYTES: usize = 3;

/// How an object's bytes compare with those at a place in the new build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Comparison {
    /// Equal, and telling.
    Same,
    /// Equal but nearly all zeros, or not in the file.
    Blank,
    /// At least half are equal.
    Edited,
    Unlike,
}

pub(crate) struct Contents<'a> {
    pub old: &'a Build,
    pub new: &'a Build,
    pub places: &'a Places,
}

/// A pointer of an object, or a byte that is not part of one, with its counterpart.
enum Cell {
    Bytes(u8, Option<u8>),
    Pointers(Address, Address),
}

impl Contents<'_> {
    fn cells(&self, object: Object, at: Address) -> impl Iterator<Item = Cell> {
        let (old, new) = (&self.old.program, &self.new.program);
        let (a, b) = (old.bytes(object.address), new.bytes(at));
        let length = a.len().min(object.extent as usize);
        let mut offset = 0;
        std::iter::from_fn(move || {
            let byte = *a[..length].get(offset)?;
            let pointer =
                |program, start: Address| pointer_at(program, start.wrapping_add(offset as u32));
            let pointers = (offset + 4 <= length)
                .then(|| Some((pointer(old, object.address)?, pointer(new, at)?)))
                .flatten();
            // A number can look like a pointer. Equal ones are numbers unless they name something known.
            let pointers = pointers.filter(|&(a, b)| {
                self.old.entered_at(a).is_some()
                    || self.places.in_new(a).is_some()
                    || a != b && self.may_be_one_thing(a, b)
            });
            let cell = pointers
                .map_or(Cell::Bytes(byte, b.get(offset).copied()), |(a, b)| Cell::Pointers(a, b));
            offset += if pointers.is_some() { 4 } else { 1 };
            Some(cell)
        })
    }

    fn may_be_one_thing(&self, old: Address, new: Address) -> bool {
        self.old.is_code(old) == self.new.is_code(new)
            && self.old.program.bytes(old).is_empty() == self.new.program.bytes(new).is_empty()
    }

    fn agree(&self, old: Address, new: Address) -> Option<bool> {
        let texts = text_at(&self.old.program, old).zip(text_at(&self.new.program, new));
        texts
            .filter(|_| !self.old.is_code(old))
            .map(|(a, b)| a == b)
            .or_else(|| self.places.agree(old, new))
    }

    pub fn compare(&self, object: Object, at: Address) -> Comparison {
        let (mut equal, mut unequal) = (0, 0);
        if self.old.program.bytes(object.address).is_empty() {
            unequal = self
                .new
                .program
                .bytes(at)
                .iter()
                .take(object.extent as usize)
                .filter(|&&byte| byte != 0)
                .count();
        }
        for cell in self.cells(object, at) {
            match cell {
                Cell::Bytes(a, b) if a != b.unwrap_or(0) => unequal += 1,
                Cell::Bytes(a, _) => equal += usize::from(a != 0 && a != 0xFF),
                Cell::Pointers(a, b) => match self.agree(a, b) {
                    Some(true) => equal += TELLING_BYTES,
                    Some(false) => unequal += TELLING_BYTES,
                    None => {}
                },
            }
        }
        match (equal, unequal) {
            (TELLING_BYTES.., 0) => Comparison::Same,
            (_, 0) => Comparison::Blank,
            _ if equal >= unequal => Comparison::Edited,
            _ => Comparison::Unlike,
        }
    }

    /// The links that a placed object's pointers make. An entry may have been added to a table or
    /// taken from it, so where known entries disagree, only those between agreeing ones are linked.
    pub fn links(&self, object: Object, at: Address) -> Vec<Link> {
        let mut entries = Vec::new();
        for cell in self.cells(object, at) {
            match cell {
                Cell::Pointers(old, new) => entries.push((Some((old, new)), self.agree(old, new))),
                Cell::Bytes(a, b) if Some(a) != b => entries.push((None, Some(false))),
                Cell::Bytes(..) => {}
            }
        }
        let is_intact = entries.iter().all(|entry| entry.1 != Some(false));
        let trust = if is_intact { Trust::Exact } else { Trust::Firm };
        let runs = entries.split(|entry| entry.1 == Some(false)).enumerate();
        let sound = runs.flat_map(|(index, run)| {
            let agrees = |entry: &(_, Option<bool>)| entry.1.is_some();
            let first =
                if index == 0 { 0 } else { run.iter().position(agrees).unwrap_or(run.len()) };
            let end = if is_intact {
                run.len()
            } else {
                run.iter().rposition(agrees).map_or(0, |last| last + 1)
            };
            run.get(first..end).unwrap_or_default()
        });
        let link =
            |(old, new)| Link { old, new, kind: UseKind::Access, trust, source: object.address };
        // A word that has not changed is more likely a number, unless what it names is known to stay.
        let moved = sound.filter_map(|&(pointers, agrees)| {
            pointers.filter(|(old, new)| old != new || agrees.is_some())
        });
        moved.map(link).collect()
    }

    /// For each object, the one place where the new build has its bytes, if the old has no second.
    pub fn search(&self, objects: &[Object]) -> Vec<Option<Address>> {
        let keys: Vec<_> = objects.iter().map(|&object| key(&self.old.program, object)).collect();
        let [in_old, in_new] = [self.old, self.new]
            .map(|build| occurrences(&build.program, keys.iter().flatten().map(|key| key.0)));
        let nothing_placed = Places::default();
        let itself = Contents { old: self.old, new: self.old, places: &nothing_placed };
        let only = |contents: &Contents, places: &[Address], object: Object, offset: u32| {
            let starts = places.iter().map(|at| at.wrapping_sub(offset));
            let mut same = starts.filter(|&at| contents.compare(object, at) == Comparison::Same);
            same.next().filter(|_| places.len() < MAX_SIGHTINGS && same.next().is_none())
        };
        let search = |(&object, key): (&Object, &Option<(u64, u32)>)| {
            let (key, offset) = (*key)?;
            only(&itself, &in_old[&key], object, offset)?;
            only(self, &in_new[&key], object, offset)
                .filter(|&at| !self.new.is_code(at) || self.old.is_code(object.address))
        };
        objects.iter().zip(&keys).map(search).collect()
    }
}

/// The object's most varied run of bytes that holds no pointer into the program, and its offset.
fn key(program: &Program, object: Object) -> Option<(u64, u32)> {
    let bytes = program.bytes(object.address);
    let bytes = &bytes[..bytes.len().min(object.extent as usize).min(KEY_REACH)];
    let mut is_masked = vec![false; bytes.len() + 4];
    for offset in (0..bytes.len())
        .filter(|&offset| pointer_at(program, object.address + offset as u32).is_some())
    {
        is_masked[offset..offset + 4].fill(true);
    }
    let variety = |run: &[u8]| (0..run.len()).filter(|&n| !run[..n].contains(&run[n])).count();
    let runs = bytes
        .windows(KEY_BYTES)
        .enumerate()
        .filter(|(offset, _)| !is_masked[*offset..][..KEY_BYTES].contains(&true));
    let (offset, run) =
        runs.max_by_key(|(_, run)| variety(run)).filter(|(_, run)| variety(run) >= KEY_VARIETY)?;
    Some((u64::from_le_bytes(*run.first_chunk()?), offset as u32))
}

fn occurrences(program: &Program, keys: impl Iterator<Item = u64>) -> FxHashMap<u64, Vec<Address>> {
    let mut found: FxHashMap<_, _> = keys.map(|key| (key, Vec::new())).collect();
    for (start, bytes) in program.segments() {
        for (run, at) in bytes.array_windows().zip(start..) {
            if let Some(places) =
                found.get_mut(&u64::from_le_bytes(*run)).filter(|it| it.len() < MAX_SIGHTINGS)
            {
                places.push(at);
            }
        }
    }
    found
}

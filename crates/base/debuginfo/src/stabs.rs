//! GCC's stabs, from the `.mdebug` section of the PS2's period compilers, or from `.stab`.
//!
//! Source: "The stabs debug format", by Menapace, Kingdon and MacKenzie. Left out: lines, variables on
//! the stack, and virtual bases.

mod parse;

use std::collections::HashMap;

use sameframe_formats::debug::{Stab, mdebug_stabs};
use sameframe_formats::{Error, Result};

use self::parse::Parser;
use crate::catalogue::{Catalogue, Id};
use crate::elf::OlderElf;

/// With its continuations.
const MAX_STAB_BYTES: usize = 1 << 20;
/// Stabs may share their text, so a small file could otherwise stand for an enormous one.
const MAX_TEXT_BYTES: usize = 512 << 20;

const UNIT_HEADER: u8 = 0x00;
const SOURCE_FILE: u8 = 0x64;
const INCLUDE: u8 = 0x82;
/// An include whose stabs the linker left out, since an earlier file has them.
const REPEATED_INCLUDE: u8 = 0xC2;
/// Globals, functions, statics of three kinds, registers, types and locals, and parameters.
const TYPED: [u8; 8] = [0x20, 0x24, 0x26, 0x28, 0x2C, 0x40, 0x80, 0xA0];

/// An id has the number of the stab that first names it in its upper half.
fn place(id: Id) -> String {
    format!("stab {}", id >> 32)
}

/// All that stabs know of the types before them.
struct Reader {
    catalogue: Catalogue,
    /// By an include's number in the whole file, and the type's in that.
    ids: HashMap<(usize, i64), Id>,
    /// Those numbers, for the present source file and each of its includes.
    files: Vec<usize>,
    includes: HashMap<(Vec<u8>, u32), usize>,
    file_count: usize,
    next_id: Id,
    /// Of the types that are one number, to tell bit fields from whole members.
    bits: HashMap<Id, u64>,
    /// Of the ranges, for arrays.
    lengths: HashMap<Id, Option<u64>>,
}

pub(crate) fn read_types(file: &OlderElf) -> Catalogue {
    let mut reader = Reader {
        catalogue: Catalogue::new(place),
        ids: HashMap::new(),
        files: vec![0],
        includes: HashMap::new(),
        file_count: 1,
        next_id: 0,
        bits: HashMap::new(),
        lengths: HashMap::new(),
    };
    let stabs = match file.section(".mdebug") {
        [] => Some(Vec::new()),
        section => mdebug_stabs(section),
    };
    let outcome = match stabs {
        Some(stabs) => reader.read(stabs.into_iter().chain(plain_stabs(file))),
        None => Err(Error::new("the section is damaged, so its types are missing").at(".mdebug")),
    };
    reader.catalogue.with_damage(outcome.err())
}

/// Each unit's strings count from the end of the last one's.
fn plain_stabs<'a>(file: &OlderElf<'a>) -> Vec<Stab<'a>> {
    let (strings, mut start, mut next_start) = (file.section(".stabstr"), 0, 0usize);
    let stab = |entry: &[u8; 12]| {
        let (code, value) = (entry[4], file.number(&entry[8..]) as u32);
        if code == UNIT_HEADER {
            (start, next_start) = (next_start, next_start.saturating_add(value as usize));
        }
        let text = strings.get(start.saturating_add(file.number(&entry[..4]) as usize)..);
        Stab { code, text: text.unwrap_or_default(), value }
    };
    file.section(".stab").as_chunks().0.iter().map(stab).collect()
}

impl Reader {
    /// Gives the first damage. One stab that is not understood does not hide the others.
    fn read<'a>(&mut self, stabs: impl Iterator<Item = Stab<'a>>) -> Result<()> {
        let (mut whole, mut total, mut outcome) = (Vec::new(), 0, Ok(()));
        for (number, Stab { code, text, value }) in (0..).zip(stabs) {
            let is_of_file = [SOURCE_FILE, INCLUDE, REPEATED_INCLUDE].contains(&code);
            if !is_of_file && !TYPED.contains(&code) {
                continue;
            }
            let text =
                &text[..text.iter().take(MAX_STAB_BYTES).take_while(|&&byte| byte != 0).count()];
            total += text.len();
            self.next_id = number << 32;
            if total > MAX_TEXT_BYTES || whole.len() > MAX_STAB_BYTES {
                return Err(self
                    .catalogue
                    .error(self.next_id, "a stab may have 1 MiB, and all of them 512 MiB"));
            }
            if is_of_file {
                self.begin_file(code, text, value);
                continue;
            }
            whole.extend_from_slice(text);
            if whole.pop_if(|last| *last == b'\\').is_none() {
                self.catalogue.count(self.next_id)?;
                if Parser::new(self, &whole).stab(value).is_none() {
                    outcome = outcome.and(Err(self
                        .catalogue
                        .error(number << 32, "this stab is not understood")));
                }
                whole.clear();
            }
        }
        outcome
    }

    fn begin_file(&mut self, code: u8, name: &[u8], checksum: u32) {
        if code == SOURCE_FILE {
            self.files.clear();
        }
        let key = (name.to_vec(), checksum);
        let known = self.includes.get(&key).copied().filter(|_| code == REPEATED_INCLUDE);
        self.files.push(known.unwrap_or(self.file_count));
        if code == INCLUDE {
            self.includes.insert(key, self.file_count);
        }
        self.file_count += 1;
    }

    fn new_id(&mut self) -> Id {
        self.next_id += 1;
        self.next_id
    }

    fn id_of(&mut self, file: usize, number: i64) -> Option<Id> {
        let (key, fresh) = ((*self.files.get(file)?, number), self.new_id());
        Some(*self.ids.entry(key).or_insert(fresh))
    }
}

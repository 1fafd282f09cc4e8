//! Which code reads and writes each offset of some data, and the struct that this suggests.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use sameframe_codemap::CodeMap;
use sameframe_machine::isa::Op;
use sameframe_machine::{Access, AccessKind, Address, Source, Watch};
use sameframe_oracle::{Breakpoints, Error, Observer, Oracle, Result, Tooling};
use sameframe_scenario::Session;
use serde::Serialize;

use super::Xrefs;
use crate::place::Named;
use crate::{Answer, Playback, listing};

const DEFAULT_BYTES: u32 = 64;
const MAX_BYTES: u64 = 2 << 20;
const MAX_SHOWN: usize = 3;
/// An instruction that touches more offsets than this clears or copies, and says nothing of a member.
const MAX_OFFSETS_OF_A_MEMBER: usize = 3;

struct Uses {
    breakpoints: Arc<Breakpoints>,
    start: Address,
    length: u32,
    stride: u32,
    /// By offset and width, each instruction's reads and writes.
    counts: BTreeMap<(u32, u8), BTreeMap<Address, [u64; 2]>>,
}

#[derive(Serialize)]
struct User {
    #[serde(flatten)]
    code: Named,
    count: u64,
}

#[derive(Serialize)]
struct Offset {
    offset: u32,
    width: u8,
    /// Busiest first.
    readers: Vec<User>,
    writers: Vec<User>,
}

#[derive(Serialize)]
struct Data {
    #[serde(flatten)]
    start: Named,
    /// Instructions that name an address in it, whether or not they ran.
    references: Vec<Named>,
    offsets: Vec<Offset>,
    /// TOML for a scenario.
    draft: String,
}

impl Observer for Uses {
    fn breakpoints(&self, plant: &mut dyn FnMut(&Arc<Breakpoints>)) {
        plant(&self.breakpoints);
    }

    fn accessed(&mut self, _: &mut Oracle, access: &Access) -> Result<()> {
        let offset = access.address.wrapping_sub(self.start);
        if offset < self.length && access.source == Source::Cpu {
            let users = self.counts.entry((offset % self.stride, access.width)).or_default();
            users.entry(access.pc).or_default()[usize::from(access.kind == AccessKind::Write)] += 1;
        }
        Ok(())
    }
}

impl Xrefs {
    pub(super) fn ask_data(
        &self,
        playback: &mut Playback,
        map: &CodeMap,
        (start, length): (Address, Option<u32>),
        last: u64,
    ) -> Result<Answer> {
        let stride =
            self.stride.as_ref().map(|stride| playback.session.address(stride)).transpose()?;
        let records =
            stride.zip(self.count).map(|(stride, count)| u64::from(stride).saturating_mul(count));
        let length = records.or(length.or(stride).map(u64::from)).unwrap_or(DEFAULT_BYTES.into());
        if !(1..=MAX_BYTES).contains(&length) || stride == Some(0) {
            return Err(Error::bad_input(
                "the data must have from 1 byte to 2 MiB, and a stride must not be 0",
            ));
        }
        let length = length as u32;
        let watches =
            [AccessKind::Read, AccessKind::Write].map(|kind| Watch { start, length, kind }).into();
        let breakpoints = Arc::new(Breakpoints { watches, ..Breakpoints::default() });
        let mut uses = Uses {
            breakpoints,
            start,
            length,
            stride: stride.unwrap_or(length),
            counts: BTreeMap::new(),
        };
        playback.observe(1..=last, &mut uses, |_, _, _| {})?;

        let session = &playback.session;
        let canonical = |at| session.oracle().machine().canonical(at);
        let references = map
            .references()
            .iter()
            .filter(|reference| canonical(reference.to).wrapping_sub(start) < length);
        let references: Vec<_> =
            references.map(|reference| Named::new(session, reference.from)).collect();
        if uses.counts.is_empty() && references.is_empty() {
            return Err(listing::nothing_found(format!(
                "no code names {start:#x}, or used it in {last} ticks; try more ticks, other input, or a larger --bytes"
            )));
        }
        let data = Data {
            start: Named::new(session, start),
            references,
            offsets: uses.offsets(session),
            draft: uses.draft(session),
        };
        Ok(Answer::new(&data, self.data_lines(&data).join("\n")))
    }

    fn data_lines(&self, data: &Data) -> Vec<String> {
        let users = |verb: &str, users: &[User]| {
            let mut names: Vec<_> = users
                .iter()
                .take(MAX_SHOWN)
                .map(|user| user.code.symbol.clone().unwrap_or(user.code.address.to_string()))
                .collect();
            names.extend(users.get(MAX_SHOWN).map(|_| format!("{} more", users.len() - MAX_SHOWN)));
            if names.is_empty() { String::new() } else { format!("  {verb} {}", names.join(", ")) }
        };
        let line = |own: &Offset| {
            format!(
                "  +{:#04x} {:>2} bits{}{}",
                own.offset,
                8 * own.width,
                users("written by", &own.writers),
                users("read by", &own.readers)
            )
        };
        let mut lines = vec![format!(
            "{}, named by {}:",
            data.start,
            sameframe_types::plural(data.references.len() as u64, "instruction")
        )];
        lines.extend(listing::first_lines(data.offsets.iter().map(line), self.limit));
        lines.extend([String::new()].into_iter().chain(listing::first_lines(
            data.draft.lines().map(String::from).collect::<Vec<_>>().into_iter(),
            self.limit,
        )));
        lines
    }
}

impl Uses {
    fn offsets(&self, session: &Session) -> Vec<Offset> {
        let users = |counts: &BTreeMap<Address, [u64; 2]>, kind: usize| {
            let users = counts.iter().filter(|(_, counts)| counts[kind] > 0);
            let mut users: Vec<_> = users
                .map(|(&pc, counts)| User { code: Named::new(session, pc), count: counts[kind] })
                .collect();
            users.sort_by_key(|user| std::cmp::Reverse(user.count));
            users
        };
        self.counts
            .iter()
            .map(|(&(offset, width), counts)| Offset {
                offset,
                width,
                readers: users(counts, 0),
                writers: users(counts, 1),
            })
            .collect()
    }

    /// Where uses overlap, the one that more instructions make wins.
    fn draft(&self, session: &Session) -> String {
        let mut offsets_touched = HashMap::<Address, usize>::new();
        self.counts
            .values()
            .flat_map(BTreeMap::keys)
            .for_each(|&pc| *offsets_touched.entry(pc).or_default() += 1);
        let votes = |users: &BTreeMap<Address, _>| {
            users.keys().filter(|pc| offsets_touched[pc] <= MAX_OFFSETS_OF_A_MEMBER).count()
        };
        let mut uses: Vec<_> = self
            .counts
            .iter()
            .filter(|&(&(_, width), users)| width.is_power_of_two() && votes(users) > 0)
            .collect();
        uses.sort_by_key(|(_, users)| std::cmp::Reverse(votes(users)));

        let mut members = BTreeMap::<u32, (u32, bool)>::new();
        for (&(offset, width), users) in uses {
            let end = offset + u32::from(width);
            if end <= self.stride
                && members
                    .range(..end)
                    .next_back()
                    .is_none_or(|(&start, &(width, _))| start + width <= offset)
            {
                let extends = |&pc: &Address| {
                    session
                        .oracle()
                        .describe(pc)
                        .effects
                        .iter()
                        .any(|effect| effect.op == Op::SignExtend)
                };
                members.insert(offset, (width.into(), width > 1 || users.keys().any(extends)));
            }
        }
        let member = |(offset, (width, is_signed)): (u32, (u32, bool))| {
            format!(
                "\nat_{offset:02x} = {{ type = \"{}{}\", at = {offset:#04x} }}",
                if is_signed { 'i' } else { 'u' },
                8 * width
            )
        };
        std::iter::once("[structs.Record]".into()).chain(members.into_iter().map(member)).collect()
    }
}

//! Sorting the parts that differ into independent differences and their followers.
//!
//! It is done by experiment, so it needs the original in our oracle. Across ticks, the `shadow` shows
//! what the original would do from the port's state. Within one, `groups` tries the port's values in turn.

mod groups;
mod shadow;

use std::collections::HashSet;

use sameframe_machine::Address;
use sameframe_port::Input;
use sameframe_scenario::schema::{Schema, Shape};
use sameframe_why::{Hex, TracedValue};

use self::shadow::Shadow;
use crate::diagnosis::Scene;
use crate::findings::{Findings, Fresh};
use crate::scan::{Mismatch, Part, Presence};
use crate::timing::{self, Trail};
use crate::{Difference, Options};

const MAX_DIFFERENCES: usize = 20;
/// Each takes a few replays of a tick. Past this, the parts that begin to differ all count as followers.
const MAX_INQUIRIES: usize = 400;
const MAX_FOLLOWERS_TRACED: usize = 40;
const MAX_FOLLOWERS_LISTED: usize = 100;

/// Parts with the same fingerprint are one mistake, seen in several objects or bytes.
#[derive(Clone, Debug, PartialEq)]
struct Fingerprint {
    field: usize,
    member: Option<usize>,
    label: Option<String>,
    presence: Presence,
    writer: Option<Writer>,
}

#[derive(Clone, Debug, PartialEq)]
enum Writer {
    Instruction(Hex),
    /// For a byte of a block. A routine that fills a table has an instruction for each column, and they go wrong together.
    OfVariable {
        variable: String,
        routine: Option<String>,
    },
}

#[derive(Clone)]
struct Root {
    difference: Difference,
    fingerprint: Fingerprint,
    record: usize,
    followers: Vec<usize>,
    /// The objects and the memory that it and its followers are in.
    objects: HashSet<(usize, usize)>,
    addresses: HashSet<Address>,
}

#[derive(Default)]
pub(crate) struct Causes {
    roots: Vec<Root>,
    shadow: Option<Box<Shadow>>,
    /// From this tick on, nothing could be told apart.
    pub unsorted_from: Option<u64>,
    pub trail: Trail,
    inquiries: usize,
    followers_traced: usize,
}

impl Causes {
    pub fn first(&self) -> Option<&Difference> {
        self.roots.first().map(|root| &root.difference)
    }

    pub fn differences(&self) -> impl Iterator<Item = &Difference> {
        self.roots.iter().map(|root| &root.difference)
    }

    pub fn fork(&mut self) -> Self {
        let shadow = self.shadow.as_mut().map(|shadow| Box::new(shadow.fork()));
        Self { roots: self.roots.clone(), shadow, trail: self.trail.clone(), ..*self }
    }

    pub fn root_records(&self) -> impl Iterator<Item = usize> {
        self.roots.iter().map(|root| root.record)
    }

    /// Plays the shadow. Call it for every tick that the original plays, whether or not it is judged.
    pub fn play(&mut self, input: &Input, cycles: u64) {
        if self.shadow.as_mut().is_some_and(|shadow| !shadow.play(input, cycles)) {
            self.give_up(input.tick);
        }
    }

    fn give_up(&mut self, tick: u64) {
        self.shadow = None;
        self.unsorted_from.get_or_insert(tick);
    }

    /// Takes the parts that began to differ on a tick that has been judged.
    pub fn take(&mut self, scene: &mut Scene, fresh: Vec<Fresh>, options: &Options) {
        let is_first = self.roots.is_empty();
        if is_first && fresh.is_empty() {
            return;
        }
        if options.identifies || scene.tick < options.explains_from {
            self.followers_traced = MAX_FOLLOWERS_TRACED;
        }
        if let Some(shadow) = &mut self.shadow {
            shadow.scan(scene);
        }
        let (suspects, followers): (Vec<_>, Vec<_>) = fresh.into_iter().partition(|fresh| {
            is_first
                || (options.resets && self.unsorted_from.is_none())
                || self
                    .shadow
                    .as_ref()
                    .is_some_and(|shadow| shadow.mismatch_like(&fresh.mismatch).is_some())
        });
        for group in self.group(scene, &suspects, options) {
            self.take_group(scene, group.iter().map(|&index| &suspects[index]).collect(), options);
        }
        for follower in followers {
            let root = self.leader_of(scene, &follower);
            self.fold(scene, root, &follower);
        }
        if is_first && options.separates && !options.resets {
            self.shadow = Shadow::start(scene).map(Box::new);
        }
        let is_spent = self.roots.len() >= MAX_DIFFERENCES || self.inquiries >= MAX_INQUIRIES;
        // A port that is reset needs no shadow: it starts each tick from the original's own state.
        let goes_on =
            options.resets || self.shadow.as_mut().is_some_and(|shadow| shadow.follow_port(scene));
        if is_spent || !goes_on {
            self.give_up(scene.tick + 1);
        }
    }

    /// Each group's first is its cause.
    fn group(
        &mut self,
        scene: &mut Scene,
        suspects: &[Fresh],
        options: &Options,
    ) -> Vec<Vec<usize>> {
        let Some(first) = suspects.first() else { return Vec::new() };
        let schema = scene.scanner.schema.clone();
        let real = suspects.iter().map(|fresh| fresh.mismatch);
        let mut groups = match (&mut self.shadow, scene.sides[0].session()) {
            (Some(shadow), _) => {
                let own: Vec<Mismatch> =
                    real.filter_map(|mismatch| shadow.mismatch_like(&mismatch)).collect();
                groups::by_experiment(shadow.session(), &own)
            }
            (None, Some(session)) if options.explains || options.identifies => {
                groups::by_experiment(session, &real.collect::<Vec<_>>())
            }
            (None, _) => vec![(0..suspects.len()).collect()],
        };
        // Among fields that are one number, the scenario's order decides which is first.
        let is_number = |part: Part| {
            matches!(
                schema.fields.get(part.field).map(|field| &field.shape),
                Some(Shape::Number(_))
            )
        };
        if self.roots.is_empty() && is_number(first.mismatch.part) {
            groups.sort_by_key(|group| !group.contains(&0));
            groups[0].sort_by_key(|&index| index != 0);
        }
        groups
    }

    fn take_group(&mut self, scene: &mut Scene, group: Vec<&Fresh>, options: &Options) {
        let head = group[0];
        self.inquiries += 1;
        let mut difference = scene.describe(head);
        if options.explains || options.identifies {
            scene.identify(&head.mismatch, &mut difference);
        }
        let fingerprint = fingerprint(&scene.scanner.schema, &head.mismatch, &difference);
        // Where only one changed instruction has run, it is the mistake, wherever that shows.
        let changed = |difference: &Difference| {
            if let [only] = &difference.changed_code[..] { Some(only.pc) } else { None }
        };
        let is_same_change = |root: &Root| {
            changed(&difference).is_some_and(|pc| changed(&root.difference) == Some(pc))
        };
        let known = self
            .roots
            .iter()
            .position(|root| root.fingerprint == fingerprint || is_same_change(root));
        let root = known.unwrap_or(self.roots.len());
        if known.is_none() {
            difference.cause = format!("{fingerprint:?}");
            difference.stands_alone =
                self.shadow.as_ref().is_none_or(|shadow| shadow.agrees(scene, &head.mismatch));
            if options.explains && scene.tick >= options.explains_from {
                scene.ask_original(&head.mismatch, &mut difference);
                scene.ask_port(&head.mismatch, &mut difference);
                timing::ask(scene, &mut self.trail, &head.mismatch, &mut difference);
            }
            let (objects, addresses) = Default::default();
            self.roots.push(Root {
                difference,
                fingerprint,
                record: head.record,
                followers: Vec::new(),
                objects,
                addresses,
            });
        }
        group.into_iter().for_each(|member| self.fold(scene, root, member));
    }

    fn fold(&mut self, scene: &mut Scene, root: usize, fresh: &Fresh) {
        let root = &mut self.roots[root];
        root.followers.extend((fresh.record != root.record).then_some(fresh.record));
        root.objects.extend(object_of(&scene.scanner.schema, fresh.mismatch.part));
        root.addresses.extend(scene.cell(&fresh.mismatch).map(|cell| cell.at));
    }

    /// The difference that a follower most likely comes from: one that its value was made from, or
    /// else one in the same object, or else the latest.
    fn leader_of(&mut self, scene: &mut Scene, follower: &Fresh) -> usize {
        let latest = self.roots.len() - 1;
        let mut inputs = Vec::new();
        if latest > 0 && self.followers_traced < MAX_FOLLOWERS_TRACED {
            self.followers_traced += 1;
            collect_bytes(&scene.explain(&follower.mismatch).inputs, &mut inputs);
        }
        let object = object_of(&scene.scanner.schema, follower.mismatch.part);
        (inputs
            .iter()
            .find_map(|at| self.roots.iter().position(|root| root.addresses.contains(at))))
        .or_else(|| {
            self.roots
                .iter()
                .rposition(|root| object.is_some_and(|object| root.objects.contains(&object)))
        })
        .unwrap_or(latest)
    }

    pub fn into_differences(self, findings: &mut Findings) -> Vec<Difference> {
        for root in &self.roots {
            root.followers.iter().for_each(|&record| {
                findings.records[record].follows = Some(root.difference.field.clone())
            });
        }
        let finish = |root: Root| Difference {
            ticks: findings.records[root.record].ticks,
            follower_count: root.followers.len(),
            followers: root
                .followers
                .iter()
                .take(MAX_FOLLOWERS_LISTED)
                .map(|&record| findings.records[record].tally())
                .collect(),
            ..root.difference
        };
        self.roots.into_iter().map(finish).collect()
    }
}

fn collect_bytes(inputs: &[TracedValue], bytes: &mut Vec<Address>) {
    for input in inputs {
        if let Some(Hex(at)) = input.address {
            bytes.extend((0..u32::from(input.bits / 8)).map(|offset| at.wrapping_add(offset)));
        }
        collect_bytes(&input.inputs, bytes);
    }
}

/// The field and slot, for a part of one of a list's structs.
fn object_of(schema: &Schema, part: Part) -> Option<(usize, usize)> {
    match &schema.fields.get(part.field)?.shape {
        Shape::Objects(objects) if objects.is_list => {
            Some((part.field, part.index / objects.leaves.len()))
        }
        _ => None,
    }
}

fn fingerprint(schema: &Schema, mismatch: &Mismatch, difference: &Difference) -> Fingerprint {
    let Part { field, index } = mismatch.part;
    let writer = writer(difference);
    let member = match schema.fields.get(field).map(|field| &field.shape) {
        Some(Shape::Objects(objects)) => Some(index % objects.leaves.len()),
        _ => writer.is_none().then_some(index),
    };
    Fingerprint {
        field,
        member,
        label: difference.label.clone(),
        presence: mismatch.presence,
        writer,
    }
}

fn writer(difference: &Difference) -> Option<Writer> {
    let write = difference.writes.original.last();
    let (Some(byte), None | Some(Some(_))) = (&difference.symbol, write.map(|write| &write.symbol))
    else {
        return write.map(|write| Writer::Instruction(write.pc));
    };
    let before = |text: &str, ends: &[char]| text.split(ends).next().unwrap_or_default().to_owned();
    // `objects[3].x+0x1` is of the same variable as `objects[4].x`.
    let variable = before(byte, &['+']).split(['[', ']']).step_by(2).collect();
    let routine = write.and_then(|write| Some(before(write.symbol.as_ref()?, &['+', '.'])));
    Some(Writer::OfVariable { variable, routine })
}

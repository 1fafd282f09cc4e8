//! All that can be said of one difference, on the tick on which it begins.

use sameframe_machine::Address;
use sameframe_oracle::Tooling;
use sameframe_port::PortWrite;
use sameframe_scenario::schema::{Role, Sample, Screen, Shape};
use sameframe_scenario::{Cell, GameWrite, Session};
use sameframe_types::{Event, Value, plural};
use sameframe_why::{Explanation, Hex};
use serde_json::json;

use crate::comparison::Pixels;
use crate::findings::Fresh;
use crate::scan::{Mismatch, Part, Presence, Scanner};
use crate::{Difference, Row, Side, picture};

const MAX_WRITES: usize = 16;
/// How far ahead the original's next write is looked for.
const NEXT_WRITE_TICKS: u64 = 600;

/// Both sides, as a tick has ended.
pub(crate) struct Scene<'a, 'b> {
    pub tick: u64,
    pub sides: &'a mut [Box<dyn Side + 'b>; 2],
    pub rows: &'a [Row; 2],
    pub scanner: &'a Scanner,
}

impl Scene<'_, '_> {
    /// `None` for the events.
    fn shape(&self, part: Part) -> Option<&Shape> {
        self.scanner.schema.fields.get(part.field).map(|field| &field.shape)
    }

    fn first_differing_event(&self) -> usize {
        Event::first_difference(&self.rows[0].events, &self.rows[1].events).unwrap_or(0)
    }

    /// Where the part is in the original. An object that only the port has, by its key, is nowhere.
    pub fn cell(&mut self, mismatch: &Mismatch) -> Option<Cell> {
        let has_key =
            matches!(self.shape(mismatch.part)?, Shape::Objects(objects) if objects.has_key());
        let session = self.sides[0]
            .session()
            .filter(|_| !(has_key && mismatch.presence == Presence::OnlyPort))?;
        session.cell(mismatch.part.field, mismatch.part.index)
    }

    /// Whether the port has the original's value of these bytes: it is given them, or is compared in them and agrees.
    pub fn port_knows(&mut self, at: Address, length: u32) -> bool {
        let [original, port] = &mut *self.sides;
        let Some(session) = original.session() else { return false };
        if let Some(other) = port.session() {
            let read = |session: &Session| {
                session.oracle().read_unsigned(at, length.clamp(1, 8) as usize).ok()
            };
            return read(session) == read(other);
        }
        let mut answers = (0..length)
            .flat_map(|offset| session.parts_at(at.wrapping_add(offset)))
            .filter_map(|(field, index)| {
                let own = &self.scanner.schema.fields[field];
                let agrees = || {
                    let [ours, theirs] = self.scanner.values(
                        Part { field, index },
                        self.rows.each_ref().map(|row| &row.fields[field]),
                    );
                    own.shape.number(index).same(ours, theirs)
                };
                match own.role {
                    Role::Given => Some(true),
                    Role::Compared if own.shape.is_compared(index) => Some(agrees()),
                    _ => None,
                }
            });
        answers.next().is_some_and(|first| first && answers.all(|agrees| agrees))
    }

    /// What can be said with no questions to either side.
    pub fn describe(&mut self, Fresh { mismatch, note, .. }: &Fresh) -> Difference {
        let Part { field, index } = mismatch.part;
        let Some(own) = self.scanner.schema.fields.get(field) else {
            return self.describe_events();
        };
        let cell = self.cell(mismatch);
        let mut difference = Difference {
            tick: self.tick,
            field: own.part_name(index),
            original: json!(mismatch.values[0]),
            port: json!(mismatch.values[1]),
            shown: mismatch.values.map(|value| own.shape.number(index).show(value)),
            address: cell.as_ref().map(|cell| Hex(cell.at)),
            note: note.clone(),
            ..Difference::default()
        };
        match &own.shape {
            Shape::Number(_) => {}
            Shape::Block(_) => {
                difference.symbol =
                    cell.and_then(|cell| self.sides[0].session()?.name_of_byte(cell.at));
            }
            Shape::Objects(objects) => {
                let (side, slot) = (
                    usize::from(mismatch.presence == Presence::OnlyPort),
                    index / objects.leaves.len(),
                );
                let label = objects.view(&self.rows[side].fields[field]).label(slot);
                difference.label = label.map(|label| objects.show_label(label));
                difference.port_field =
                    (mismatch.port_index != index).then(|| own.part_name(mismatch.port_index));
                difference.note = difference.note.or(match mismatch.presence {
                    Presence::Both => None,
                    Presence::OnlyOriginal => Some("Only the original has this object.".into()),
                    Presence::OnlyPort => Some("Only the port has this object.".into()),
                });
            }
            Shape::Picture(rule) => self.describe_picture(field, rule.tolerance, &mut difference),
        }
        difference
    }

    fn describe_events(&self) -> Difference {
        let index = self.first_differing_event();
        let pair = self.rows.each_ref().map(|row| row.events.get(index));
        Difference {
            tick: self.tick,
            field: "events".into(),
            original: json!(pair[0]),
            port: json!(pair[1]),
            shown: pair.map(|event| event.map_or_else(|| "no event".into(), Event::to_string)),
            note: (index > 0).then(|| {
                format!("This is event {} of the tick; those before it are the same.", index + 1)
            }),
            ..Difference::default()
        }
    }

    fn describe_picture(&self, field: usize, tolerance: u8, difference: &mut Difference) {
        let frames = self.scanner.states[field].frames.as_ref();
        let Some(([Screen::Pixels(ours), Screen::Pixels(theirs)], count)) = frames else {
            difference.shown = frames
                .map_or(["a picture".into(), "absent".into()], |(frames, _)| {
                    frames.each_ref().map(Screen::digest)
                });
            [difference.original, difference.port] =
                difference.shown.each_ref().map(|text| json!(text));
            difference.note = frames.map(|_| {
                "A trace keeps only a picture's size and hash, so no tolerance applies.".into()
            });
            return;
        };
        let pictures = [&**ours, &**theirs];
        difference.pictures =
            pictures.into_iter().cloned().chain(picture::difference(pictures, tolerance)).collect();
        difference.shown = pictures.map(|picture| format!("{}x{}", picture.width, picture.height));
        if let (Some((x, y, colours)), &Value::Integer(count)) =
            (picture::first_differing(pictures, tolerance), count)
        {
            difference.shown = colours.map(|colour| format!("#{colour:06x}"));
            difference.pixels =
                Some(Pixels { count: count as u64, x, y, drawn_by: None, drawn_by_text: None });
        }
        [difference.original, difference.port] =
            difference.shown.each_ref().map(|text| json!(text));
    }

    /// Who wrote the original's value, and from what.
    pub fn explain(&mut self, mismatch: &Mismatch) -> Explanation {
        self.try_to_explain(mismatch).unwrap_or_default()
    }

    fn try_to_explain(&mut self, mismatch: &Mismatch) -> Option<Explanation> {
        let (cell, event) = (self.cell(mismatch), self.first_differing_event());
        let is_number = self.shape(mismatch.part).map(|shape| matches!(shape, Shape::Number(_)));
        let session = self.sides[0].session()?;
        match is_number {
            None => (event < session.events().len()).then(|| session.explain_event(event)),
            Some(true) => (mismatch.values[0] != Value::Absent)
                .then(|| session.explain(mismatch.part.field, None)),
            Some(false) => Some(session.explain_cell(&cell?, None)),
        }
    }

    /// Explains the original's value. [`Scene::identify`] must have been called first.
    pub fn ask_original(&mut self, mismatch: &Mismatch, difference: &mut Difference) {
        let (explanation, cell) = (self.try_to_explain(mismatch), self.cell(mismatch));
        difference.is_explained = explanation.is_some();
        difference.explanation = explanation.unwrap_or_default();
        let Some(session) = self.sides[0].session() else { return };
        if let Some(pixels) = &mut difference.pixels {
            let source = session.explain_pixel(pixels.x, pixels.y);
            pixels.drawn_by_text = source.as_ref().map(ToString::to_string);
            pixels.drawn_by = source.map(|source| json!(source));
        }
        let Some(cell) = cell else { return };
        if difference.writes.original.is_empty() {
            difference.next_write = session.next_write(&cell, NEXT_WRITE_TICKS);
        }
        difference.cell = Some(cell);
    }

    /// Finds just enough to tell one mistake from another: the original's writes, and changed code.
    pub fn identify(&mut self, mismatch: &Mismatch, difference: &mut Difference) {
        let cell = self.cell(mismatch);
        let [original, port] = &mut *self.sides;
        let Some(ours) = original.session() else { return };
        difference.writes.original =
            cell.as_ref().map_or(Vec::new(), |cell| ours.writes_to(cell, MAX_WRITES));
        difference.changed_code =
            port.session().map_or(Vec::new(), |theirs| ours.changed_code(theirs, cell.as_ref()));
    }

    /// Finds the port's writes.
    pub fn ask_port(&mut self, mismatch: &Mismatch, difference: &mut Difference) {
        match self.port_writes(mismatch) {
            Some(Ok(writes)) => {
                difference.port_writer =
                    departing_write(&difference.writes.original, &writes).cloned();
                difference.writes.port = Some(writes);
            }
            Some(Err(reason)) => difference.port_writer_reason = Some(reason),
            None => {}
        }
    }

    /// `None` if there is no such thing to ask.
    fn port_writes(&mut self, mismatch: &Mismatch) -> Option<Result<Vec<PortWrite>, String>> {
        let (field, index) = (mismatch.part.field, mismatch.port_index);
        let own = self.scanner.schema.fields.get(field)?;
        let path = match (&own.shape, &self.rows[1].fields[field]) {
            (Shape::Picture(_), _) => return None,
            (Shape::Objects(objects), _)
                if objects.has_key() && mismatch.presence == Presence::OnlyOriginal =>
            {
                return None;
            }
            (Shape::Objects(objects), Sample::Bytes(_)) => {
                let leaf = &objects.leaves[index % objects.leaves.len()];
                let start = index / objects.leaves.len() * objects.item.size() as usize
                    + leaf.offset as usize;
                format!("[{start:#x}..{:#x}]", start + leaf.number.primitive.width())
            }
            (shape, _) => shape.path(index),
        };
        if let Some(session) = self.sides[1].session() {
            let name = own.part_name(index);
            return game_writes(session, field, &name).map(Ok);
        }
        let port = self.sides[1].port()?;
        Some(port.writes_of(self.tick, &own.name, &path))
    }
}

/// The writes of another build, which goes by the part's name since its layout may differ.
fn game_writes(session: &mut Session, field: usize, name: &str) -> Option<Vec<PortWrite>> {
    let cell = session.cell_named(name).unwrap_or_else(|_| session.cell(field, 0))?;
    let writes = session.writes_to(&cell, MAX_WRITES);
    let as_port_write = |write: GameWrite| PortWrite {
        function: Some(write.symbol.map_or(write.pc.to_string(), |symbol| {
            symbol.split('+').next().unwrap_or_default().into()
        })),
        file: write.file,
        line: write.line,
        value: if let Value::Integer(value) = write.value { value.try_into().ok() } else { None },
        callers: Vec::new(),
    };
    Some(writes.into_iter().map(as_port_write).collect())
}

/// The port's first write of a value that the original never stored on this tick; or else its last.
fn departing_write<'a>(original: &[GameWrite], port: &'a [PortWrite]) -> Option<&'a PortWrite> {
    // The port may hold the same bits in a type of another sign or width.
    let low_bits = |value: i128| value as u16;
    let is_same = |a: i128, b: i128| a == b || ((a < 0) != (b < 0) && low_bits(a) == low_bits(b));
    let is_stored = |value: i64| {
        let mut stored = original.iter().map(|write| write.value);
        stored.any(|own| matches!(own, Value::Integer(own) if is_same(own, value.into())))
    };
    port.iter().find(|write| write.value.is_some_and(|value| !is_stored(value))).or(port.last())
}

impl Pixels {
    pub(crate) fn sentence(&self, field: &str, [original, port]: &[String; 2]) -> String {
        let (count, x, y) = (plural(self.count, "pixel"), self.x, self.y);
        format!(
            "{field} differs in {count}; the first, at ({x}, {y}), is {original} in the original and {port} in the port"
        )
    }
}

//! A [`Port`] as a side.

use std::ops::DerefMut;
use std::sync::Arc;

use sameframe_harness::{Borrowed, Library};
use sameframe_oracle::{Error, ErrorKind, Result};
use sameframe_port::{Data, Hello, Input, Port};
use sameframe_scenario::Scenario;
use sameframe_scenario::schema::{Role, Sample, Schema, Shape};

use crate::{Answer, Row, Side, intake};

/// It is not generic, so that what runs on every tick is compiled here, with optimisation.
pub struct PortSide<'a> {
    port: Box<dyn DerefMut<Target = dyn Port + 'a> + 'a>,
    name: String,
    schema: Arc<Schema>,
    /// `None` after a restore, when the bytes that changed since the last tick are not known.
    last_tick: Option<u64>,
    library: Library,
}

impl<'a> PortSide<'a> {
    /// Greets the port, which is a box or a reference. The schema is the original's.
    pub fn start(
        mut port: impl DerefMut<Target = dyn Port + 'a> + 'a,
        name: &str,
        scenario: &Scenario,
        schema: &Arc<Schema>,
    ) -> Result<Self> {
        let named = |role| {
            schema
                .fields
                .iter()
                .filter(move |field| field.role == role)
                .map(|field| field.name.clone())
        };
        let mut hello = Hello::of(scenario);
        hello.fields = named(Role::Compared).collect();
        hello.given = named(Role::Given).collect();
        let library = Library::new(scenario, 0);
        hello.lender = library.lender();
        port.start(&hello)?;
        Ok(Self {
            port: Box::new(port),
            name: name.into(),
            schema: schema.clone(),
            last_tick: Some(0),
            library,
        })
    }

    fn give(&mut self, original: &Row) -> Result<()> {
        let fields = self.schema.fields.iter().zip(&original.fields);
        (fields.filter(|(field, _)| field.role == Role::Given)).try_for_each(|(field, sample)| {
            self.port.give(&field.name, intake::to_data(&field.shape, sample))
        })
    }
}

impl Side for PortSide<'_> {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn play(&mut self, input: &Input, original: Option<&Row>, row: &mut Row) -> Result<Answer> {
        original.map(|original| self.give(original)).transpose()?;
        self.library.begin_tick(input);
        let port = &mut **self.port;
        port.step(input)?;
        self.library.end_tick();
        let follows_on = self.last_tick.replace(input.tick) == Some(input.tick - 1);
        row.fields.resize_with(self.schema.fields.len(), Sample::default);
        let fields = self.schema.fields.iter().zip(&mut row.fields);
        for (field, sample) in fields.filter(|(field, _)| field.role == Role::Compared) {
            let data = port.data(&field.name).ok_or_else(|| no_value(&field.name, input.tick))?;
            if let (Shape::Number(_), Data::Number(value)) = (&field.shape, &data) {
                *sample = Sample::Number(*value);
                continue;
            }
            let has_changes = follows_on && matches!(data, Data::Bytes(_));
            let changed = has_changes.then(|| port.changed_bytes(&field.name)).flatten();
            intake::take(field, data, changed, sample).map_err(|cause| {
                Error::new(
                    ErrorKind::Port,
                    format!("in the port's answer on tick {}, {cause}", input.tick),
                )
            })?;
        }
        row.events = port.events();
        Ok(Answer::Row)
    }

    fn save(&mut self, slot: u32) -> Result<()> {
        self.library.save(slot);
        self.port.save(slot)
    }

    fn restore(&mut self, slot: u32) -> Result<()> {
        self.last_tick = None;
        self.library.restore(slot);
        self.port.restore(slot)
    }

    fn take_borrowed(&mut self) -> Vec<Borrowed> {
        self.library.take_borrowed()
    }

    fn take_warnings(&mut self) -> Vec<String> {
        self.library.take_warnings()
    }

    fn port(&mut self) -> Option<&mut dyn Port> {
        Some(&mut **self.port)
    }
}

fn no_value(field: &str, tick: u64) -> Error {
    let message = format!(
        "the port gave no number for the field `{field}` on tick {tick}; it must give every field of \
         the scenario, or null for one that is absent"
    );
    Error::new(ErrorKind::Port, message)
}

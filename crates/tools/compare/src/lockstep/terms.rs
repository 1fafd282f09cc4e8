//! What a comparison will cover: what the scenario asks for, less what a trace lacks.

use std::sync::Arc;

use sameframe_scenario::schema::{Role, Schema, Shape};
use sameframe_scenario::{InputSource, Scenario};

use crate::account::Account;
use crate::{Options, Side, intake};

pub(super) struct Terms {
    /// The original's, with the parts that a trace lacks marked as ignored.
    pub schema: Arc<Schema>,
    /// `None` if events are not compared. If empty, those of every name are.
    pub event_names: Option<Vec<String>>,
    /// The fields by which the port's rows are matched, if they are.
    pub aligned: Vec<usize>,
    /// The fields that another build lays out differently.
    pub laid_out_apart: Vec<usize>,
    /// Whether the port can begin a tick before the original has ended it.
    pub can_announce: bool,
}

impl Terms {
    pub fn agree(
        scenario: &Scenario,
        input: &InputSource,
        sides: &[Box<dyn Side + '_>; 2],
        options: &Options,
    ) -> (Self, Account) {
        let traces: Vec<_> = sides.iter().filter_map(|side| side.trace()).collect();
        let (mut schema, mut account) = (Schema::clone(sides[0].schema()), Account::default());
        for (index, field) in
            schema.fields.iter_mut().enumerate().filter(|(_, field)| field.role == Role::Compared)
        {
            if traces.iter().any(|trace| !trace.has_field(index)) {
                field.role = Role::Ignored;
                account.not_compared.push(field.name.clone());
            } else if let Shape::Objects(objects) = &mut field.shape {
                for part in traces.iter().flat_map(|trace| trace.missing_parts(index)) {
                    let was_ignored = std::mem::replace(&mut objects.ignored[part], true);
                    account
                        .not_compared
                        .extend((!was_ignored).then(|| field.name.clone() + &objects.path(part)));
                }
            }
        }
        let wants_events = scenario.has_events() && !schema.ignores_events;
        let compares_events = wants_events && traces.iter().all(|trace| trace.has_events());
        account.not_compared.extend((wants_events && !compares_events).then(|| "events".into()));

        let with_role = |role| {
            (0..schema.fields.len())
                .filter(|&field| schema.fields[field].role == role)
                .collect::<Vec<_>>()
        };
        let compared = with_role(Role::Compared);
        let aligned =
            if sides[1].trace().is_some() { scenario.spec().align.clone() } else { Vec::new() };
        let planned_ticks = scenario.planned_ticks(input);
        let last_rows = traces.iter().filter_map(|trace| trace.last_tick());
        account.ticks_asked = scenario.ticks().or(last_rows.chain(planned_ticks).max());
        account.is_original_recorded = sides[0].trace().is_some();
        account.fields_compared = compared.len();
        account.can_differ =
            compares_events || !compared.iter().all(|field| aligned.contains(field));
        account.given = with_role(Role::Given)
            .into_iter()
            .map(|field| schema.fields[field].name.clone())
            .collect();
        account.left_out.clone_from(&schema.selections);

        let port_schema = sides[1].schema();
        let is_apart = |&field: &usize| {
            !Arc::ptr_eq(sides[0].schema(), port_schema)
                && !intake::is_laid_out_alike(
                    &schema.fields[field].shape,
                    &port_schema.fields[field].shape,
                )
        };
        let terms = Self {
            event_names: compares_events
                .then(|| scenario.spec().event_names().map(String::from).collect()),
            laid_out_apart: compared.iter().copied().filter(is_apart).collect(),
            can_announce: account.given.is_empty() && !options.resets && !scenario.sends_pokes(),
            schema: Arc::new(schema),
            aligned,
        };
        (terms, account)
    }
}

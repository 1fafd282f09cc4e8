//! Which fields ever changed in the original, and which ports report bits that a mask hides.

use sameframe_scenario::schema::{Sample, Schema, Shape};
use sameframe_types::Value;

use crate::Row;
use crate::scan::is_same_sample;

#[derive(Clone)]
pub(crate) struct Activity {
    /// The fields that have not changed yet, each with its first sample.
    still: Vec<(usize, Option<Sample>)>,
    /// The masked fields in which the port has not yet had other bits.
    masked: Vec<usize>,
    pub warnings: Vec<String>,
}

impl Activity {
    pub fn new(schema: &Schema, compared: &[usize]) -> Self {
        let is_masked = |&field: &usize| matches!(&schema.fields[field].shape, Shape::Number(number) if number.mask.is_some());
        Self {
            still: compared.iter().map(|&field| (field, None)).collect(),
            masked: compared.iter().copied().filter(is_masked).collect(),
            warnings: Vec::new(),
        }
    }

    pub fn record(&mut self, tick: u64, [original, port]: &[Row; 2], schema: &Schema) {
        self.still.retain_mut(|(field, first)| {
            let now = &original.fields[*field];
            is_same_sample(first.get_or_insert_with(|| now.clone()), now)
        });
        self.masked.retain(|&field| {
            let (own, value) = (&schema.fields[field], port.fields[field].number());
            let is_hidden = matches!(value, Value::Integer(_)) && own.shape.number(0).masked(value) != value;
            self.warnings.extend(is_hidden.then(|| {
                format!("on tick {tick} the port's `{}` is {value}, with bits outside its mask. They are not compared, so a value that fails to wrap would pass", own.name)
            }));
            !is_hidden
        });
    }

    pub fn never_changed(&self) -> impl Iterator<Item = usize> {
        self.still.iter().map(|&(field, _)| field)
    }
}

//! Finding a column by name, at a cost that does not grow with the trace's width.

use std::collections::HashMap;

#[derive(Debug, Clone, Default)]
pub(super) struct ColumnIndex {
    exact: HashMap<String, Vec<usize>>,
    folded: HashMap<String, Vec<usize>>,
}

impl ColumnIndex {
    pub fn new(names: &[String]) -> Self {
        let mut index = Self::default();
        for (position, name) in names.iter().enumerate() {
            index.exact.entry(name.clone()).or_default().push(position);
            index.folded.entry(fold(name)).or_default().push(position);
        }
        index
    }

    /// The columns of this name; failing that, those that differ from it only in case and spaces.
    pub fn matching(&self, name: &str) -> &[usize] {
        self.exact.get(name).or_else(|| self.folded.get(&fold(name))).map_or(&[], Vec::as_slice)
    }
}

fn fold(name: &str) -> String {
    name.to_lowercase().replace(' ', "_")
}

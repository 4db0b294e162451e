//! A row of a table whose rows have children.

use std::sync::Arc;

use super::sheet::{Link, Sheet};
use crate::query::Cell;

/// Stays the same for a row while the selection changes.
pub type RowId = u64;

#[derive(Clone)]
pub struct TreeRow {
    pub id: RowId,
    pub depth: usize,
    pub is_expanded: bool,
    pub(crate) sheet: Arc<Sheet>,
    pub(crate) index: usize,
}

impl TreeRow {
    pub fn cells(&self) -> &[Cell] {
        &self.sheet.table.rows[self.index]
    }

    pub fn cell(&self, key: &str) -> Option<&Cell> {
        self.cells().get(self.sheet.table.column(key)?)
    }

    pub fn link(&self) -> &Link {
        &self.sheet.links[self.index]
    }
}

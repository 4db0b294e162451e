//! A row of a table whose rows have children.

use std::sync::Arc;

use super::key::ColumnKey;
use crate::query::{Cell, Link, Table};

/// Identifies a row, and stays the same while the selection changes.
pub type RowId = u64;

#[derive(Clone)]
pub struct TreeRow {
    pub id: RowId,
    pub depth: usize,
    pub is_expanded: bool,
    pub(crate) sheet: Arc<Table>,
    pub(crate) index: usize,
}

impl TreeRow {
    pub fn cells(&self) -> &[Cell] {
        &self.sheet.rows[self.index]
    }

    pub fn cell(&self, key: ColumnKey) -> Option<&Cell> {
        self.cells().get(self.sheet.find(key)?)
    }

    pub fn link(&self) -> &Link {
        self.sheet.link(self.index)
    }
}

impl PartialEq for TreeRow {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.sheet, &other.sheet) && self.index == other.index
    }
}

//! Gives any table a baseline.

use std::sync::Arc;

use super::comparison::Comparison;
use super::join;
use crate::Result;
use crate::analysis::table::{TableDef, TableOptions};
use crate::model::Source;
use crate::query::{Query, Table};

impl TableOptions {
    /// The chosen source, or else the first kind of sample that every run has.
    pub fn source(&self, query: Query) -> Result<Source> {
        match (&self.source, query.baseline) {
            (None, Some(baseline)) => Comparison::new(query, baseline)?.default_source(),
            _ => self.own_source(query),
        }
    }
}

impl TableDef {
    /// With a baseline, each row also has the baseline's figures and a verdict.
    pub fn sheet(&self, query: Query, options: &TableOptions) -> Result<Arc<Table>> {
        let Some(baseline) = query.baseline else { return self.own_sheet(query, options) };
        self.cached(query, options, false, || {
            let comparison = Comparison::new(query, baseline)?;
            let source = Some(options.source(query)?);
            let options = &TableOptions { source, ..options.clone() };
            let of_run = |run: Query| {
                let run = Query { is_for_others: query.is_for_others, ..run };
                self.cached(run, options, true, || self.run(run, options))
            };
            join::joined(&comparison, &comparison.each(of_run)?)
        })
    }
}

//! The tables that can be asked for by name.

use super::{Source, events, methods};
use crate::query::{Query, Table};
use crate::{Error, Result};

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// `None` for [`Source::default_for`].
    pub source: Option<Source>,
    pub keeps_hidden_frames: bool,
}

impl Options {
    pub fn source(&self, query: Query) -> Result<Source> {
        self.source.clone().map_or_else(|| Source::default_for(query), Ok)
    }
}

pub struct View {
    pub name: &'static str,
    pub description: &'static str,
    pub run: fn(Query, &Options) -> Result<Table>,
}

pub const VIEWS: &[View] = &[
    View {
        name: "events-by-count",
        description: "How many events there are of each type",
        run: |query, _| events::by_count(query),
    },
    View {
        name: "hot-methods",
        description: "Self and total weight of each method, for any source",
        run: |query, options| {
            methods::hot_methods(query, &options.source(query)?, options.keeps_hidden_frames)
        },
    },
];

pub fn find(name: &str) -> Result<&'static View> {
    let unknown = || Error::unknown("view", name, VIEWS.iter().map(|view| view.name));
    VIEWS.iter().find(|view| view.name == name).ok_or_else(unknown)
}

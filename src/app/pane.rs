//! Which panes there are.

use egui::Key;

use crate::analysis::table;
use crate::catalog::TableGroup;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pane {
    Changes,
    Overview,
    Flame,
    Methods,
    Gc,
    Locks,
    Latencies,
    Memory,
    Io,
    Exceptions,
    Events,
    Jvm,
}

impl Pane {
    pub const ALL: [Self; 12] = [
        Self::Changes,
        Self::Overview,
        Self::Flame,
        Self::Methods,
        Self::Gc,
        Self::Locks,
        Self::Latencies,
        Self::Memory,
        Self::Io,
        Self::Exceptions,
        Self::Events,
        Self::Jvm,
    ];

    fn definition(self) -> (&'static str, Key, Option<TableGroup>) {
        match self {
            Self::Changes => ("Changes", Key::Num0, None),
            Self::Overview => ("Overview", Key::O, None),
            Self::Flame => ("Flame graph", Key::Num1, None),
            Self::Methods => ("Methods", Key::Num2, Some(TableGroup::Methods)),
            Self::Gc => ("GC", Key::Num3, Some(TableGroup::Gc)),
            Self::Locks => ("Locks", Key::Num4, Some(TableGroup::Locks)),
            Self::Latencies => ("Latencies", Key::Num5, Some(TableGroup::Latencies)),
            Self::Memory => ("Memory", Key::Num6, Some(TableGroup::Memory)),
            Self::Io => ("I/O", Key::Num7, Some(TableGroup::Io)),
            Self::Exceptions => ("Exceptions", Key::Num8, Some(TableGroup::Exceptions)),
            Self::Events => ("Events", Key::Num9, Some(TableGroup::Events)),
            Self::Jvm => ("JVM", Key::J, Some(TableGroup::Jvm)),
        }
    }

    pub fn of(table: &table::TableDef) -> Option<Self> {
        Self::ALL.into_iter().find(|pane| pane.definition().2 == Some(table.group()))
    }

    pub fn title(self) -> &'static str {
        self.definition().0
    }

    /// The pane's name in investigations, which must stay the same even if its title changes.
    pub fn stored_name(self) -> &'static str {
        match self {
            Self::Changes => "Changes",
            Self::Overview => "Overview",
            Self::Flame => "Flame graph",
            Self::Methods => "Methods",
            Self::Gc => "GC",
            Self::Locks => "Locks",
            Self::Latencies => "Latencies",
            Self::Memory => "Memory",
            Self::Io => "I/O",
            Self::Exceptions => "Exceptions",
            Self::Events => "Events",
            Self::Jvm => "JVM",
        }
    }

    pub fn key(self) -> Key {
        self.definition().1
    }

    pub(crate) fn tables(self) -> impl Iterator<Item = &'static table::TableDef> {
        self.definition().2.into_iter().flat_map(TableGroup::views)
    }

    pub fn has_table(self) -> bool {
        self.definition().2.is_some()
    }

    pub(crate) fn has_side_list(self) -> bool {
        matches!(self, Self::Events | Self::Jvm)
    }

    pub fn first_table(self) -> &'static str {
        match self {
            Self::Events => LIST,
            _ => self.tables().next().map_or("", |table| table.name),
        }
    }
}

/// Stands in for a table's name, to mean the list of single events.
pub const LIST: &str = "event-list";

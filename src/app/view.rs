//! What the user is looking at, as a plain value.

use std::sync::Arc;

use super::loading::Opened;
use super::panes::Pane;
use crate::analysis::browser::Breakdown;
use crate::analysis::compare::{Baseline, Per};
use crate::analysis::flame::{Label, Shape, Step};
use crate::analysis::notes::advice::Jdk;
use crate::analysis::{Source, views};
use crate::query::{Filter, Query, Selection, TimeRange};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    Baseline,
    Current,
}

impl Side {
    pub fn title(self) -> &'static str {
        ["Baseline", "Current"][self as usize]
    }
}

/// An entry in the history.
#[derive(Clone, PartialEq)]
pub struct View {
    /// Never empty. The first is on show, and any others are further runs in a comparison.
    pub runs: Vec<Arc<Opened>>,
    pub against: Option<Against>,
    pub pane: Pane,
    /// For each pane, the view that its table shows.
    pub tables: [&'static str; Pane::ALL.len()],
    pub selection: Selection,
    pub source: Source,
    pub shape: Shape,
    /// The labels that lead to the frame which fills the flame graph's width.
    pub zoom: Vec<Label>,
    /// What the Events pane shows. With no types, it picks one.
    pub events: Breakdown,
    /// The field of those events that is plotted.
    pub plotted: Option<String>,
    /// This is never saved.
    pub reveals_secrets: bool,
}

/// The baseline of a comparison.
#[derive(Clone, Default, PartialEq)]
pub struct Against {
    /// Never empty.
    pub runs: Vec<Arc<Opened>>,
    /// `None` while it is linked to the selection's.
    pub range: Option<TimeRange>,
    pub per: Per,
    /// Otherwise there is one differential flame graph.
    pub is_side_by_side: bool,
}

impl View {
    pub fn new(opened: Arc<Opened>) -> Self {
        Self {
            source: opened.first_source.clone(),
            runs: vec![opened],
            against: None,
            pane: Pane::Overview,
            tables: Pane::ALL.map(Pane::first_table),
            selection: Selection::default(),
            shape: Shape::default(),
            zoom: Vec::new(),
            events: Breakdown::default(),
            plotted: None,
            reveals_secrets: false,
        }
    }

    pub fn table(&self) -> &'static str {
        self.tables[self.pane as usize]
    }

    pub fn show_table(&mut self, pane: Pane, table: &'static str) {
        (self.pane, self.tables[pane as usize]) = (pane, table);
    }

    pub fn show_flame_graph(&mut self, source: Source, steps: Vec<Step>) {
        self.shape = Shape { steps, ..Shape::default() };
        (self.pane, self.source, self.zoom) = (Pane::Flame, source, Vec::new());
    }

    pub fn show_view(&mut self, name: &str) {
        if let Ok(table) = views::find(name)
            && let Some(pane) = Pane::of(table)
        {
            self.show_table(pane, table.name);
        }
    }

    pub fn runs_of(&self, side: Side) -> &[Arc<Opened>] {
        match side {
            Side::Baseline => self.against.as_ref().map_or(&[], |against| &against.runs),
            Side::Current => &self.runs,
        }
    }

    pub fn all_runs(&self) -> impl Iterator<Item = &Arc<Opened>> {
        self.runs.iter().chain(self.runs_of(Side::Baseline))
    }

    /// That of the recording on show.
    pub fn jdk(&self) -> crate::Result<Arc<Jdk>> {
        Jdk::of(Query::new(&self.runs[0].recording, &self.selection, &crate::Task::default()))
    }

    pub fn baseline(&self) -> Option<Baseline> {
        let recordings =
            |runs: &[Arc<Opened>]| runs.iter().map(|run| run.recording.clone()).collect();
        self.against.as_ref().map(|against| Baseline {
            runs: recordings(&against.runs),
            more_runs: recordings(&self.runs[1..]),
            range: against.range,
            per: against.per.clone(),
        })
    }

    /// A linked range moves on both sides.
    pub fn set_range(&mut self, side: Side, range: TimeRange) {
        match self.against.as_mut().and_then(|against| against.range.as_mut()) {
            Some(own) if side == Side::Baseline => *own = range,
            _ => self.selection.range = range,
        }
    }

    pub fn clear_selection(&mut self) {
        self.selection = self.selection.cleared();
        self.set_range(Side::Baseline, TimeRange::ALL);
    }

    /// Starts comparing if that is its first baseline.
    pub fn add_run(&mut self, side: Side, run: Arc<Opened>) {
        if self.runs_of(side).contains(&run) {
            return;
        }
        if self.against.is_none() && side == Side::Baseline {
            self.pane = Pane::Changes;
            // Each may have kinds of sample that the other lacks.
            let mut shared = self.runs[0].sources.iter().filter(|it| run.sources.contains(it));
            if !run.sources.contains(&self.source) && self.source == self.runs[0].first_source {
                self.source = shared.next().unwrap_or(&self.source).clone();
            }
            (self.shape.by_line, self.zoom) = (false, Vec::new());
        }
        match side {
            Side::Baseline => self.against.get_or_insert_default().runs.push(run),
            Side::Current => self.runs.push(run),
        }
    }

    pub fn replace(&mut self, old: &Arc<Opened>, new: &Arc<Opened>) {
        let runs = self.runs.iter_mut().chain(self.against.iter_mut().flat_map(|it| &mut it.runs));
        runs.filter(|run| *run == old).for_each(|run| *run = new.clone());
        // Another run has another process id.
        let is_known =
            |filter: &Filter| new.recording.jvms.iter().any(|jvm| Filter::jvm(jvm) == *filter);
        if self.runs[0] == *new {
            self.selection.filters.retain(|it| !matches!(it, Filter::Jvm { .. }) || is_known(it));
        }
    }

    /// Without its last run, a side ends the comparison and leaves the other on show.
    pub fn remove_run(&mut self, side: Side, index: usize) {
        match (side, self.runs_of(side).len(), &mut self.against) {
            (Side::Baseline, 2.., Some(against)) => drop(against.runs.remove(index)),
            (Side::Current, 2.., _) => drop(self.runs.remove(index)),
            (Side::Baseline, ..) => self.stop_comparing(),
            (Side::Current, ..) => {
                self.swap();
                self.stop_comparing();
            }
        }
    }

    /// The selected range against what came before it, or else the second half against the first.
    pub fn compare_ranges(&mut self) {
        let (range, length) = (self.selection.range, self.runs[0].recording.duration_ns);
        let (start, end) = (i64::MIN, i64::MAX);
        let (own, current) = match range {
            TimeRange { start: from @ 1.., .. } => (TimeRange { start, end: from }, range),
            TimeRange { end: to, .. } if to < length => (range, TimeRange { start: to, end }),
            _ => (TimeRange { start, end: length / 2 }, TimeRange { start: length / 2, end }),
        };
        self.stop_comparing();
        self.add_run(Side::Baseline, self.runs[0].clone());
        self.against.get_or_insert_default().range = Some(own);
        self.selection.range = current;
    }

    pub fn stop_comparing(&mut self) {
        self.runs.truncate(1);
        if self.against.take().is_some() {
            self.zoom.clear();
        }
        if self.pane == Pane::Changes {
            self.pane = Pane::Flame;
        }
    }

    pub fn swap(&mut self) {
        let Some(against) = &mut self.against else { return };
        std::mem::swap(&mut self.runs, &mut against.runs);
        if let Some(own) = &mut against.range {
            std::mem::swap(own, &mut self.selection.range);
        }
        against.per = against.per.clone().swapped();
        if self.runs[0] != against.runs[0] {
            self.selection.filters.retain(|filter| !matches!(filter, Filter::Jvm { .. }));
        }
    }
}

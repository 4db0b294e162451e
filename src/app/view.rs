//! What the user is looking at, as a plain value.

use std::sync::Arc;

use crate::Task;
use crate::analysis::flame::{Label, Shape};
use crate::analysis::table::{EventGrouping, TableDef};
use crate::app::{OpenRecording, Pane};
use crate::jvm::advice::Jdk;
use crate::model::{Source, TimeRange};
use crate::query::{Baseline, Filter, Normalization, Selection};
use crate::session::{Request, Session};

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
pub struct ViewState {
    /// Never empty. The first is on show, and any others are further runs in a comparison.
    pub runs: Vec<Arc<OpenRecording>>,
    pub baseline: Option<BaselineState>,
    pub pane: Pane,
    /// For each pane, the view that its table shows.
    pub tables: [&'static str; Pane::ALL.len()],
    pub selection: Selection,
    pub source: Source,
    pub shape: Shape,
    /// The labels that lead to the frame which fills the flame graph's width.
    pub zoom: Vec<Label>,
    /// What the Events pane shows. With no types, it picks one.
    pub events: EventGrouping,
    /// The field of those events that is plotted.
    pub plotted: Option<String>,
    /// This is never saved.
    pub reveals_secrets: bool,
}

/// The baseline of a comparison.
#[derive(Clone, Default, PartialEq)]
pub struct BaselineState {
    /// Never empty.
    pub runs: Vec<Arc<OpenRecording>>,
    /// `None` while it is linked to the selection's.
    pub range: Option<TimeRange>,
    pub per: Normalization,
    /// Otherwise there is one differential flame graph.
    pub is_side_by_side: bool,
}

impl ViewState {
    pub fn new(opened: Arc<OpenRecording>) -> Self {
        Self {
            source: opened.first_source.clone(),
            runs: vec![opened],
            baseline: None,
            pane: Pane::Overview,
            tables: Pane::ALL.map(Pane::first_table),
            selection: Selection::default(),
            shape: Shape::default(),
            zoom: Vec::new(),
            events: EventGrouping::default(),
            plotted: None,
            reveals_secrets: false,
        }
    }

    pub fn table(&self) -> &'static str {
        self.tables[self.pane as usize]
    }

    pub fn shows(&self, tables: &[&TableDef]) -> bool {
        tables.iter().any(|table| table.name == self.table())
    }

    pub fn offers(&self, pane: Pane) -> bool {
        pane != Pane::Changes || self.baseline.is_some()
    }

    pub fn show_table(&mut self, pane: Pane, table: &'static str) {
        (self.pane, self.tables[pane as usize]) = (pane, table);
    }

    /// Turns to a table, in the pane that it belongs to.
    pub fn turn_to(&mut self, table: &TableDef) {
        if let Some(pane) = Pane::of(table) {
            self.show_table(pane, table.name);
        }
    }

    pub fn runs_of(&self, side: Side) -> &[Arc<OpenRecording>] {
        match side {
            Side::Baseline => self.baseline.as_ref().map_or(&[], |baseline| &baseline.runs),
            Side::Current => &self.runs,
        }
    }

    pub fn all_runs(&self) -> impl Iterator<Item = &Arc<OpenRecording>> {
        self.runs.iter().chain(self.runs_of(Side::Baseline))
    }

    /// That of the recording on show.
    pub fn jdk(&self) -> crate::Result<Arc<Jdk>> {
        let request = Request::new(self.selection.clone(), ());
        self.session().answer(&request, &Task::default(), |query, ()| Jdk::of(query))
    }

    pub fn session(&self) -> Session {
        let recordings =
            |runs: &[Arc<OpenRecording>]| runs.iter().map(|run| run.recording.clone()).collect();
        let baseline = self.baseline.as_ref().map(|baseline| Baseline {
            runs: recordings(&baseline.runs),
            more_runs: recordings(&self.runs[1..]),
            range: baseline.range,
            per: baseline.per.clone(),
        });
        Session { recording: self.runs[0].recording.clone(), baseline }
    }

    /// A linked range moves on both sides.
    pub fn set_range(&mut self, side: Side, range: TimeRange) {
        match self.baseline.as_mut().and_then(|baseline| baseline.range.as_mut()) {
            Some(own) if side == Side::Baseline => *own = range,
            _ => self.selection.range = range,
        }
    }

    pub fn clear_selection(&mut self) {
        self.selection = self.selection.cleared();
        self.set_range(Side::Baseline, TimeRange::ALL);
    }

    /// Starts comparing if that is its first baseline.
    pub fn add_run(&mut self, side: Side, run: Arc<OpenRecording>) {
        if self.runs_of(side).contains(&run) {
            return;
        }
        if self.baseline.is_none() && side == Side::Baseline {
            self.pane = Pane::Changes;
            // Each may have kinds of sample that the other lacks.
            let mut shared = self.runs[0].sources.iter().filter(|it| run.sources.contains(it));
            if !run.sources.contains(&self.source) && self.source == self.runs[0].first_source {
                self.source = shared.next().unwrap_or(&self.source).clone();
            }
            (self.shape.by_line, self.zoom) = (false, Vec::new());
        }
        match side {
            Side::Baseline => self.baseline.get_or_insert_default().runs.push(run),
            Side::Current => self.runs.push(run),
        }
    }

    pub fn replace(&mut self, old: &Arc<OpenRecording>, new: &Arc<OpenRecording>) {
        let runs = self.runs.iter_mut().chain(self.baseline.iter_mut().flat_map(|it| &mut it.runs));
        runs.filter(|run| *run == old).for_each(|run| *run = new.clone());
        // Another run has another process id.
        let is_known =
            |filter: &Filter| new.recording.jvms.iter().any(|jvm| Filter::jvm(jvm) == *filter);
        if self.runs[0] == *new {
            self.selection.filters.retain(|it| !matches!(it, Filter::Jvm { .. }) || is_known(it));
        }
    }

    /// The same for a later snapshot, whose times count from another start if old chunks have gone.
    pub fn follow(&mut self, old: &Arc<OpenRecording>, new: &Arc<OpenRecording>) {
        let later = new.recording.start_ns - old.recording.start_ns;
        if self.runs[0] == *old {
            self.selection.rebase(later);
        }
        if let Some(baseline) = self.baseline.as_mut().filter(|it| it.runs[0] == *old) {
            baseline.range = baseline.range.map(|range| range.rebased(later));
        }
        self.replace(old, new);
    }

    /// Without its last run, a side ends the comparison and leaves the other on show.
    pub fn remove_run(&mut self, side: Side, index: usize) {
        match (side, self.runs_of(side).len(), &mut self.baseline) {
            (Side::Baseline, 2.., Some(baseline)) => drop(baseline.runs.remove(index)),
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
        self.baseline.get_or_insert_default().range = Some(own);
        self.selection.range = current;
    }

    pub fn stop_comparing(&mut self) {
        self.runs.truncate(1);
        if self.baseline.take().is_some() {
            self.zoom.clear();
        }
        if self.pane == Pane::Changes {
            self.pane = Pane::Flame;
        }
    }

    pub fn swap(&mut self) {
        let Some(baseline) = &mut self.baseline else { return };
        std::mem::swap(&mut self.runs, &mut baseline.runs);
        if let Some(own) = &mut baseline.range {
            std::mem::swap(own, &mut self.selection.range);
        }
        baseline.per = baseline.per.clone().swapped();
        if self.runs[0] != baseline.runs[0] {
            self.selection.filters.retain(|filter| !matches!(filter, Filter::Jvm { .. }));
        }
    }
}

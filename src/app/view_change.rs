//! What the user can do to a view. Each change makes an entry in the history.

use std::sync::Arc;

use super::pane::LIST;
use crate::analysis::diagnosis::Drilldown;
use crate::analysis::flame::{Graph, Label, Shape, Step, StepKind};
use crate::analysis::table::{EventGrouping, TableDef};
use crate::analysis::threads::budget;
use crate::analysis::{cpu, locks, threads};
use crate::app::{OpenRecording, Pane, Side, ViewState};
use crate::model::{Source, TimeRange, event};
use crate::query::{EventSet, Filter, FramePattern, Normalization};
use crate::store::Method;

pub enum ViewChange {
    SelectRange(Side, TimeRange),
    /// Keeps only what the filters keep too. See [`Selection::narrowed`](crate::query::Selection::narrowed).
    Narrow(Vec<Filter>),
    /// Beside any alternatives, as when a second thread is chosen.
    AddFilter(Filter),
    ReplaceFilters {
        removed: Vec<Filter>,
        added: Vec<Filter>,
    },
    /// In the pane that it belongs to.
    ShowTable(&'static TableDef),
    /// In the pane that is on show.
    ChooseTable(&'static TableDef),
    /// Lists the events of these types.
    ShowEvents(Vec<String>),
    /// With the name of the table that is to show them.
    GroupEvents(EventGrouping, &'static str),
    Plot(Option<String>),
    FocusOn(Arc<Method>),
    ChooseSource(Source),
    Reshape(Shape),
    Zoom(Vec<Label>),
    /// Goes to the evidence for a statement.
    Follow(Box<Drilldown>),
    /// Goes to the pane that shows these events best.
    Reveal(EventSet),
    /// Shows what other threads did while the events lasted.
    ShowMeanwhile(Filter),
    /// Shows where the time of some events went. One event also brings its own time into view.
    Explain(Filter, Option<TimeRange>),
    /// Chooses the event type whose time is explained, or else the selected threads and range.
    ExplainType(Option<String>),
    AddRun(Side, Arc<OpenRecording>),
    RemoveRun(Side, usize),
    /// Whether the baseline has the same range as the other side.
    LinkRanges(bool),
    Normalize(Normalization),
    /// To a bookmark, or to the same view with other files.
    Restore(Box<ViewState>),
}

impl ViewState {
    pub fn apply(&mut self, change: ViewChange) {
        match change {
            ViewChange::SelectRange(side, range) => self.set_range(side, range),
            ViewChange::Narrow(filters) => self.narrow(&filters),
            ViewChange::AddFilter(filter) => self.selection.add(filter),
            ViewChange::ReplaceFilters { removed, added } => {
                self.selection.filters.retain(|filter| !removed.contains(filter));
                self.selection.filters.extend(added);
            }
            ViewChange::ShowTable(table) => self.turn_to(table),
            ViewChange::ChooseTable(table) => self.show_table(self.pane, table.name),
            ViewChange::ShowEvents(types) => {
                self.apply(ViewChange::GroupEvents(
                    EventGrouping { types, ..Default::default() },
                    LIST,
                ));
            }
            ViewChange::GroupEvents(grouping, table) => {
                self.events = grouping;
                self.show_table(Pane::Events, table);
            }
            ViewChange::Plot(field) => self.plotted = field,
            ViewChange::FocusOn(method) => self.show_flame_graph(self.source.clone(), Some(method)),
            ViewChange::ChooseSource(source) => {
                self.shape.by_class &= Graph::has_classes(&self.runs[0].recording, &source);
                (self.source, self.zoom) = (source, Vec::new());
            }
            // The path that was zoomed to means nothing in another shape.
            ViewChange::Reshape(shape) => (self.shape, self.zoom) = (shape, Vec::new()),
            ViewChange::Zoom(path) => self.zoom = path,
            ViewChange::Follow(drilldown) => self.drill_down(*drilldown),
            ViewChange::Reveal(event_set) => self.reveal(&event_set),
            ViewChange::ShowMeanwhile(during) => {
                self.narrow(&[during]);
                match self.pane {
                    // Nothing runs in a pause, but threads go on waiting.
                    Pane::Gc => self.turn_to(&threads::LATENCIES_BY_SITE),
                    _ => self.pane = Pane::Flame,
                }
            }
            ViewChange::Explain(during, span) => {
                self.narrow(&[during]);
                self.selection.range = span.unwrap_or(self.selection.range);
                self.turn_to(&threads::TIME_BUDGET);
            }
            ViewChange::ExplainType(name) => self.explain_type(name),
            ViewChange::AddRun(side, run) => self.add_run(side, run),
            ViewChange::RemoveRun(side, index) => self.remove_run(side, index),
            ViewChange::LinkRanges(is_linked) => {
                let own = (!is_linked).then_some(self.selection.range);
                self.baseline.iter_mut().for_each(|baseline| baseline.range = own);
            }
            ViewChange::Normalize(per) => {
                self.baseline.iter_mut().for_each(|baseline| baseline.per = per.clone());
            }
            ViewChange::Restore(view) => *self = *view,
        }
    }

    fn narrow(&mut self, filters: &[Filter]) {
        self.selection = self.selection.narrowed(filters);
    }

    fn show_flame_graph(&mut self, source: Source, focus: Option<Arc<Method>>) {
        let steps = Vec::from_iter(focus.map(|method| Step { kind: StepKind::Focus, method }));
        self.shape = Shape { steps, ..Shape::default() };
        (self.pane, self.source, self.zoom) = (Pane::Flame, source, Vec::new());
    }

    fn drill_down(&mut self, drilldown: Drilldown) {
        self.narrow(&drilldown.filters);
        self.selection.range = drilldown.range.unwrap_or(self.selection.range);
        let source = drilldown.source.unwrap_or(self.source.clone());
        let Some(table) = drilldown.table else { return self.show_flame_graph(source, None) };
        self.turn_to(table);
        if self.pane == Pane::Methods {
            self.source = source;
        }
    }

    fn reveal(&mut self, event_set: &EventSet) {
        match &event_set.source {
            Source::Lock => self.turn_to(&locks::LOCKS),
            Source::Waits { activity: Some(_), .. } => self.turn_to(&threads::LATENCIES_BY_SITE),
            Source::Waits { .. } => self.turn_to(&threads::LATENCIES_BY_KIND),
            Source::Timed(name) if name == event::METHOD_TRACE => self.turn_to(&cpu::METHOD_CALLS),
            Source::Timed(_) if event_set.is_worth_explaining() => {
                self.narrow(event_set.during(false).as_slice());
                self.turn_to(&threads::TIME_BUDGET);
            }
            Source::Timed(_) => self.pane = Pane::Gc,
            source => {
                let focus = event_set.filters.iter().find_map(|filter| match filter {
                    Filter::Frame { pattern: FramePattern::Overload(it), .. } => Some(it.clone()),
                    _ => None,
                });
                self.show_flame_graph(source.clone(), focus);
            }
        }
    }

    fn explain_type(&mut self, name: Option<String>) {
        let subject = budget::subject(&self.selection).cloned().map(Filter::During);
        self.selection.filters.retain(|filter| Some(filter) != subject.as_ref());
        if self.table() != threads::SLOWEST_EVENTS.name || name.is_none() {
            self.turn_to(&threads::TIME_BUDGET);
        }
        self.selection.filters.extend(name.map(|name| Filter::during(name, false)));
    }
}

//! The tables that can be asked for by name.

use std::sync::Arc;

use super::compare::{self, Baseline, Comparison};
use super::latencies::{self, Split};
use super::methods::{self, Grain};
use super::{Sheet, Source, Topic, budget, events, gc, holders, locks, timing};
use crate::query::{Nature, Query};
use crate::{Error, Result};

#[derive(Clone, Default, PartialEq)]
pub struct Options {
    /// `None` for [`Source::default_for`].
    pub source: Option<Source>,
    pub keeps_hidden_frames: bool,
    pub grain: Grain,
    /// The rows whose children are wanted, from the top level down.
    pub parents: Vec<Topic>,
    pub baseline: Option<Baseline>,
}

impl Options {
    pub fn source(&self, query: Query) -> Result<Source> {
        match (&self.source, &self.baseline) {
            (Some(source), _) => Ok(source.clone()),
            (None, Some(baseline)) => Comparison::new(query, baseline)?.default_source(),
            (None, None) => Source::default_for(query),
        }
    }
}

pub struct View {
    pub name: &'static str,
    pub description: &'static str,
    run: Run,
}

type Run = fn(Query, &Options) -> Result<Sheet>;

impl View {
    /// The plentiful event types that it reads. This only saves time.
    pub fn expected_types(&self) -> &'static [&'static str] {
        match self.name.split('-').next() {
            Some("contention" | "locks") => {
                &[super::source::MONITOR_ENTER, crate::query::waits::PARK]
            }
            Some("lock" | "latencies" | "idle" | "time") => &crate::query::WAIT_TYPES,
            _ => &[],
        }
    }

    /// With a baseline, each row also has the baseline's figures and a verdict.
    pub fn sheet(&self, query: Query, options: &Options) -> Result<Arc<Sheet>> {
        self.cached(query, options, false, || match &options.baseline {
            Some(baseline) => {
                let comparison = Comparison::new(query, baseline)?;
                let source = Some(options.source(query)?);
                let options = &Options { source, baseline: None, ..options.clone() };
                let of_run =
                    |run: Query| self.cached(run, options, true, || (self.run)(run, options));
                compare::sheet(&comparison, &comparison.each(of_run)?)
            }
            None => {
                let mut sheet = (self.run)(query, options)?;
                sheet.table.retain_columns(|heading| heading.nature != Nature::Squares);
                Ok(sheet)
            }
        })
    }

    fn cached(
        &self,
        query: Query,
        options: &Options,
        has_squares: bool,
        compute: impl FnOnce() -> Result<Sheet>,
    ) -> Result<Arc<Sheet>> {
        let Options { source, keeps_hidden_frames, grain, parents, baseline } = options;
        let key = (
            (self.name, has_squares, baseline.as_ref().map(Baseline::key)),
            (query.task.is_draft(), query.is_matched, query.selection.clone()),
            (parents.last().cloned(), parents.len(), source.clone(), *grain, *keeps_hidden_frames),
        );
        query.recording.recent.get_or_compute(key, compute)
    }
}

const fn view(name: &'static str, description: &'static str, run: Run) -> View {
    View { name, description, run }
}

#[rustfmt::skip]
pub const VIEWS: &[View] = &[
    view("events-by-count", "How many events there are of each type", |q, _| events::by_count(q)),
    view("hot-methods", "Self and total weight of each method, line, class or package", methods::hot_methods),
    view("call-tree", "Total and self weight along each path of calls", methods::call_tree),
    view("method-timing", "Measured calls and times of the timed methods", |q, _| timing::timed(q)),
    view("method-calls", "Percentiles of the traced calls of each method", |q, _| timing::traced(q)),
    view("slowest-calls", "The slowest traced calls", |q, _| latencies::slowest(q, timing::TRACE)),
    view("gc", "Each garbage collection", |q, _| gc::collections(q)),
    view("gc-pauses", "Pause percentiles, the share of time paused, the worst second, and stalls", |q, _| gc::pause_summary(q)),
    view("gc-pause-phases", "The phases within pauses", |q, _| gc::phases(q, gc::PAUSE_PHASES)),
    view("gc-concurrent-phases", "The phases of concurrent work", |q, _| gc::phases(q, gc::CONCURRENT_PHASES)),
    view("gc-references", "References processed, by type", |q, _| gc::references(q)),
    view("gc-tenuring", "Surviving bytes, by age", |q, _| gc::tenuring(q)),
    view("gc-configuration", "The collector's and the heap's settings", |q, _| gc::configuration(q)),
    view("locks", "Contended locks: class, then instance, then thread and site", locks::outline),
    view("contention-by-class", "Time blocked, by the lock's class", |q, _| locks::by_class(q)),
    view("contention-by-site", "Time blocked, by the waiting method", |q, _| latencies::split(q, &Source::Lock, Split::Site)),
    view("contention-by-thread", "Time blocked, by the waiting thread", |q, _| latencies::split(q, &Source::Lock, Split::Thread)),
    view("lock-holders", "What the holders of locks were doing while others waited", |q, _| holders::table(q)),
    view("latencies-by-type", "All waits, idle ones too, by event type", |q, _| latencies::by_type(q)),
    view("latencies-by-kind", "Waits that are not idle, by kind", |q, _| latencies::by_kind(q)),
    view("latencies-by-site", "Waits that are not idle, by the waiting method", |q, _| latencies::split(q, &latencies::BUSY, Split::Site)),
    view("latencies-by-thread", "Waits that are not idle, by thread", |q, _| latencies::split(q, &latencies::BUSY, Split::Thread)),
    view("idle-waits", "Waits that are judged to be idle, by the waiting method", |q, _| latencies::split(q, &latencies::IDLE, Split::Site)),
    view("time-budget", "Where the time of the --during events, or else of the threads, went", |q, _| budget::table(q)),
    view("slowest-events", "The slowest of the --during events", |q, _| budget::slowest(q)),
];

pub fn find(name: &str) -> Result<&'static View> {
    let unknown = || Error::unknown("view", name, VIEWS.iter().map(|view| view.name));
    VIEWS.iter().find(|view| view.name == name).ok_or_else(unknown)
}

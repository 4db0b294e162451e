//! The tables that can be asked for by name.

mod code;
mod environment;
mod form;
mod io;
mod jvm;
mod memory;

use std::sync::{Arc, LazyLock};

use itertools::Itertools;

use super::browser::Breakdown;
use super::compare::{self, Baseline, Comparison};
use super::methods::Grain;
use super::recipe::Recipe;
use super::{Sheet, Source, Topic, dumps, overview};
use crate::query::{Cell, Nature, Query, WAIT_TYPES, secrets};
use crate::{Error, Result};

#[derive(Clone, Default, PartialEq)]
pub struct Options {
    /// `None` for [`Source::default_for`].
    pub source: Option<Source>,
    pub keeps_hidden_frames: bool,
    pub grain: Grain,
    /// The row whose children are wanted, if any.
    pub parents: Vec<Topic>,
    /// The names of it and the rows above it, in a view whose rows no filter can tell apart.
    pub path: Vec<Cell>,
    pub baseline: Option<Baseline>,
    /// What [`EVENTS_BY_FIELD`] shows.
    pub breakdown: Breakdown,
    pub reveals_secrets: bool,
    /// For scripts: a form stays one row of raw values, and is not turned into names and texts.
    pub keeps_forms_raw: bool,
    /// Only this many rows will be read, and no row's topic. The others may be in any order.
    pub printed_rows: Option<usize>,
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

/// The pane that a view belongs in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Group {
    Overview,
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

impl Group {
    /// Those of a section stand together, and the first is the one to show first.
    pub fn views(self) -> impl Iterator<Item = &'static View> {
        VIEWS.iter().filter(move |view| view.group == self)
    }
}

/// What a search in a view looks at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Search {
    TopRows,
    /// It becomes a frame filter, and opens the rows that lead to the frame.
    Frames,
}

pub struct View {
    pub name: &'static str,
    /// For the window. It is unique within its section.
    pub title: &'static str,
    pub description: &'static str,
    pub group: Group,
    /// A heading for it and its neighbours, such as `Compiler`.
    pub section: &'static str,
    /// It describes one thing, by names and values.
    pub is_form: bool,
    pub(super) search: Search,
    /// It finds a row's children by [`Options::path`].
    pub(super) descends_by_name: bool,
    expected_types: Vec<String>,
    run: Run,
}

enum Run {
    Code(fn(Query, &Options) -> Result<Sheet>),
    Recipe(Box<Recipe<'static>>),
}

/// A view's name, title and description.
type Names = [&'static str; 3];

impl View {
    fn new([name, title, description]: Names, run: Run) -> Self {
        Self {
            name,
            title,
            description,
            group: Group::Events,
            section: "",
            is_form: false,
            search: Search::TopRows,
            descends_by_name: false,
            expected_types: Vec::new(),
            run,
        }
    }

    fn expecting(self, types: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { expected_types: types.into_iter().map(|name| name.to_string()).collect(), ..self }
    }

    /// The plentiful event types that it reads. This only saves time.
    pub fn expected_types(&self) -> Vec<&str> {
        self.expected_types.iter().map(String::as_str).collect()
    }

    pub fn may_hold_secrets(&self, options: &Options) -> bool {
        let mut types = self.expected_types.iter().chain(&options.breakdown.types);
        types.any(|name| secrets::is_watched(name))
    }

    /// With a baseline, each row also has the baseline's figures and a verdict.
    pub fn sheet(&self, query: Query, options: &Options) -> Result<Arc<Sheet>> {
        self.cached(query, options, false, || match &options.baseline {
            Some(baseline) => {
                let comparison = Comparison::new(query, baseline)?;
                let source = Some(options.source(query)?);
                let options = &Options { source, baseline: None, ..options.clone() };
                let of_run = |run: Query| {
                    let run = Query { is_for_others: query.is_for_others, ..run };
                    self.cached(run, options, true, || self.run(run, options))
                };
                compare::sheet(&comparison, &comparison.each(of_run)?)
            }
            None => {
                let mut sheet = self.run(query, options)?;
                sheet.table.retain_columns(|heading| heading.nature != Nature::Squares);
                Ok(sheet)
            }
        })
    }

    fn run(&self, query: Query, options: &Options) -> Result<Sheet> {
        let query = Query { reveals_secrets: options.reveals_secrets, ..query };
        let mut sheet = match &self.run {
            Run::Code(run) => run(query, options)?,
            Run::Recipe(recipe) => recipe.sheet(query, options.printed_rows)?,
        };
        if options.reveals_secrets && self.may_hold_secrets(options) {
            // A row's filters can be saved and reported, so they must not hold a secret.
            sheet.links.iter_mut().for_each(|link| link.topic = None);
        }
        if self.group == Group::Locks && options.parents.is_empty() {
            sheet.table.notes.extend(dumps::unseen_by_lock_events(query)?);
        }
        // Notes are read as one paragraph, and an option has no full stop to end it.
        if let [_, others @ ..] = &mut sheet.table.notes[..] {
            others.sort_by_key(|note| !note.ends_with(['.', ')']));
        }
        Ok(if self.is_form && !options.keeps_forms_raw {
            form::turned(query, sheet)
        } else {
            sheet
        })
    }

    fn cached(
        &self,
        query: Query,
        options: &Options,
        has_squares: bool,
        compute: impl FnOnce() -> Result<Sheet>,
    ) -> Result<Arc<Sheet>> {
        let Options { source, keeps_hidden_frames, grain, parents, path, baseline, .. } = options;
        let Options { breakdown, reveals_secrets, keeps_forms_raw, printed_rows, .. } = options;
        let key = (
            query.is_for_others && self.may_hold_secrets(options),
            (self.name, has_squares, baseline.as_ref().map(Baseline::key)),
            (query.task.is_draft(), query.is_matched, query.selection.clone()),
            (parents.last().cloned(), parents.len(), source.clone(), *grain, *keeps_hidden_frames),
            (path.clone(), breakdown.clone(), *reveals_secrets, *keeps_forms_raw, *printed_rows),
        );
        query.recording.recent.get_or_compute(key, compute)
    }
}

fn code(names: Names, run: fn(Query, &Options) -> Result<Sheet>) -> View {
    View::new(names, Run::Code(run))
}

fn table(names: Names, recipe: Recipe<'static>) -> View {
    let types = recipe.types().to_vec();
    View::new(names, Run::Recipe(recipe.into())).expecting(types)
}

/// The recipe has no keys.
fn form(names: Names, recipe: Recipe<'static>) -> View {
    View { is_form: true, ..table(names, recipe) }
}

/// The view that groups any event type, as [`Options::breakdown`] says.
pub const EVENTS_BY_FIELD: &str = "events-by-field";

pub static VIEWS: LazyLock<Vec<View>> = LazyLock::new(|| {
    let findings =
        ["findings", "Findings", "What limits the program, and what to try, worst first"];
    let sections = [
        (
            Group::Overview,
            "Overview",
            vec![code(findings, |q, _| overview::table(q)).expecting(WAIT_TYPES)],
        ),
        (Group::Methods, "Methods", code::methods()),
        (Group::Gc, "Garbage collection", code::gc()),
        (Group::Locks, "Locks", code::locks()),
        (Group::Latencies, "Latencies", code::latencies()),
        (Group::Latencies, "Thread dumps", code::dumps()),
        (Group::Memory, "Allocation", memory::allocation()),
        (Group::Memory, "Heap", memory::heap()),
        (Group::Memory, "Native memory", memory::native()),
        (Group::Io, "I/O", io::files_and_sockets()),
        (Group::Exceptions, "Exceptions", io::exceptions()),
        (Group::Events, "Events", code::events()),
        (Group::Jvm, "JVM", jvm::identity()),
        (Group::Jvm, "Machine", environment::machine()),
        (Group::Jvm, "Container", environment::container()),
        (Group::Jvm, "Threads", jvm::threads()),
        (Group::Jvm, "Compiler", jvm::compiler()),
        (Group::Jvm, "Classes", jvm::classes()),
        (Group::Jvm, "Security", environment::security()),
        (Group::Jvm, "Recording", environment::recording()),
    ];
    let place = |(group, section, views): (Group, &'static str, Vec<View>)| {
        views.into_iter().map(move |view| View { group, section, ..view })
    };
    sections.into_iter().flat_map(place).collect_vec()
});

pub fn find(name: &str) -> Result<&'static View> {
    let unknown = || Error::unknown("view", name, VIEWS.iter().map(|view| view.name));
    VIEWS.iter().find(|view| view.name == name).ok_or_else(unknown)
}

//! The command line's grammar.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::Result;
use crate::analysis::table::{Granularity, TableOptions};
use crate::export::stacks::StackFormat;
use crate::model::{Source, TimeRange};
use crate::query::{
    Clock, Condition, Filter, FramePattern, Operations, Selection, ThreadPattern, TimeMode,
};
use crate::session::investigation::SavedView;
use crate::store::Recording;

/// A viewer for Java Flight Recorder files. With no command, it opens a window.
#[derive(Parser)]
#[command(name = "debrief", version, args_conflicts_with_subcommands = true)]
pub struct Arguments {
    /// Recordings to open, each in a tab
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Compare the first recording with this one. Repeat it for more runs
    #[arg(long, value_name = "PATH", requires = "paths")]
    pub baseline: Vec<PathBuf>,
    /// A further run on the first recording's side
    #[arg(long, value_name = "PATH", requires = "baseline")]
    pub run: Vec<PathBuf>,
    /// Open a window of its own, even if one is running
    #[arg(long)]
    pub new_window: bool,
    #[command(subcommand)]
    pub command: Option<CliCommand>,
}

#[derive(Subcommand)]
pub enum CliCommand {
    /// Print one table
    View {
        /// The view, such as hot-methods, or an event type
        #[arg(required_unless_present = "list")]
        name: Option<String>,
        /// Files that together form one recording
        #[arg(value_name = "PATH", required_unless_present = "list")]
        paths: Vec<PathBuf>,
        /// Name the views
        #[arg(long, exclusive = true)]
        list: bool,
        #[command(flatten)]
        output: OutputOptions,
        #[command(flatten)]
        events: EventOptions,
        #[command(flatten)]
        stacks: StackOptions,
        #[command(flatten)]
        selection: SelectionOptions,
        #[command(flatten)]
        compare: CompareOptions,
    },
    /// Print what limits the program, and the findings, as Markdown for a ticket
    Report {
        /// Files that together form one recording
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        selection: SelectionOptions,
    },
    /// Print events with all their fields
    Print {
        /// Files that together form one recording
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<PathBuf>,
        /// Event types, such as 'jdk.GC*,ThreadPark'
        #[arg(long, value_name = "GLOB", value_delimiter = ',', default_value = "*")]
        events: Vec<String>,
        /// Frames to show of each stack [default: 5 in a table, otherwise all]
        #[arg(long, value_name = "N")]
        stack_depth: Option<usize>,
        #[command(flatten)]
        output: OutputOptions,
        #[command(flatten)]
        selection: SelectionOptions,
    },
    /// Write the selected stacks as a flame graph, or for another tool
    Export(ExportOptions),
    /// Exit with 1 if something got significantly worse than in a baseline
    Check {
        /// Files that together form one recording
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<PathBuf>,
        /// How much a change must add to all CPU time, allocation or the like [default: 5]
        #[arg(long, value_name = "PERCENT", value_parser = fraction)]
        threshold: Option<f64>,
        #[arg(long, default_value = "markdown")]
        format: ReportFormat,
        #[command(flatten)]
        selection: SelectionOptions,
        #[command(flatten)]
        compare: CompareOptions,
    },
}

fn fraction(percent: &str) -> Result<f64, &'static str> {
    let number =
        percent.trim_end_matches('%').parse::<f64>().ok().filter(|it| *it >= 0.0 && it.is_finite());
    number.map(|number| number / 100.0).ok_or("give a percentage, such as 10")
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ReportFormat {
    #[value(alias = "table")]
    Markdown,
    Json,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Comparing")]
pub struct CompareOptions {
    /// Compare with this recording. Repeat it for more runs
    #[arg(long, value_name = "PATH")]
    pub baseline: Vec<PathBuf>,
    /// A further run on the recording's own side. It can be repeated
    #[arg(long, value_name = "PATH")]
    pub run: Vec<PathBuf>,
    /// Give the baseline its own range. Without --baseline, it is a range of the same recording
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    pub baseline_from: Option<String>,
    /// The end of that range
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    pub baseline_to: Option<String>,
    /// total, second, share, or the event type that is one operation [default: second]
    #[arg(long, value_name = "WHAT")]
    pub per: Option<String>,
    /// Compare per operation: a run's count (20000) or score (530ops/s, 1.9ms/op)
    #[arg(long, value_name = "N", requires = "baseline_operations", conflicts_with = "per")]
    pub operations: Option<Operations>,
    /// The same for the baseline
    #[arg(long, value_name = "N", requires = "operations")]
    pub baseline_operations: Option<Operations>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum TableFormat {
    Table,
    Json,
    Csv,
}

#[derive(Args)]
pub struct OutputOptions {
    #[arg(long, default_value = "table")]
    pub format: TableFormat,
    /// Rows or events to show [default: 25 in a table, otherwise all]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Stop masking values that look like secrets
    #[arg(long)]
    pub reveal_secrets: bool,
}

impl OutputOptions {
    pub fn limit(&self) -> usize {
        self.limit.unwrap_or(if self.format == TableFormat::Table { 25 } else { usize::MAX })
    }
}

#[derive(Args)]
pub struct EventOptions {
    /// Group the event type by this field. It can be repeated
    #[arg(long, value_name = "FIELD", value_delimiter = ',')]
    pub group_by: Vec<String>,
    /// The field that each group adds up and takes percentiles of [default: duration]
    #[arg(long, value_name = "FIELD")]
    pub measure: Option<String>,
}

#[derive(Args)]
pub struct StackOptions {
    /// cpu-time, cpu, wall, native, elapsed, alloc, lock, wait, latency, io, exceptions, or an event
    /// type
    /// [default: the first of cpu-time, cpu and wall that was recorded]
    #[arg(long, value_name = "NAME")]
    source: Option<String>,
    /// Keep lambda and method-handle glue, whose weight otherwise goes to the caller
    #[arg(long)]
    hidden_frames: bool,
    /// What a row of hot-methods stands for
    #[arg(long, default_value = "method")]
    by: Granularity,
}

impl StackOptions {
    pub fn resolve(&self, recording: &Recording, saved: &SavedView) -> Result<TableOptions> {
        let source = self.source.as_ref().map(|name| Source::parse(name, recording)).transpose()?;
        Ok(TableOptions {
            source: source.or(saved.source.clone()),
            keeps_hidden_frames: self.hidden_frames,
            granularity: self.by,
            ..Default::default()
        })
    }
}

#[derive(Args, Default)]
#[command(next_help_heading = "Selection")]
pub struct SelectionOptions {
    /// Time since the start (1.5s, 2m), local time of day (03:00:15), or RFC 3339
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    from: Option<String>,
    /// The end of the range, which is not part of it
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    to: Option<String>,
    /// Only this JVM. This and the options below can be repeated
    #[arg(long, value_name = "PID")]
    jvm: Vec<i64>,
    /// Only threads with such a name
    #[arg(long, value_name = "GLOB")]
    thread: Vec<String>,
    /// Only stacks with a method in which this is found
    #[arg(long, value_name = "REGEX")]
    frame: Vec<String>,
    /// Only stacks without such a method
    #[arg(long, value_name = "REGEX")]
    exclude_frame: Vec<String>,
    /// Only events of that type whose field matches; also !=, <, <=, >, >= and ~ for a regex
    #[arg(long, value_name = "TYPE.FIELD=VALUE")]
    r#where: Vec<String>,
    /// Only what happened during that type's selected events, on their threads
    #[arg(long, value_name = "TYPE")]
    during: Vec<String>,
    /// The same, on all threads
    #[arg(long, value_name = "TYPE")]
    during_all: Vec<String>,
    /// Count the waits at this site (package.Class.method) as idle
    #[arg(long, value_name = "SITE")]
    idle: Vec<String>,
    /// Count them as not idle
    #[arg(long, value_name = "SITE")]
    not_idle: Vec<String>,
}

impl SelectionOptions {
    pub fn resolve(&self, recording: &Recording) -> Result<Selection> {
        let mut filters = Vec::new();
        for &pid in &self.jvm {
            let pids: Vec<_> =
                recording.jvms.iter().filter_map(|jvm| Some(jvm.pid?.to_string())).collect();
            if !pids.contains(&pid.to_string()) {
                return Err(crate::Error::unknown(
                    "JVM",
                    &pid.to_string(),
                    pids.iter().map(String::as_str),
                ));
            }
            filters.push(Filter::Jvm { pid: Some(pid), start_ns: None });
        }
        filters.extend(self.thread.iter().cloned().map(ThreadPattern::Glob).map(Filter::Thread));
        for (patterns, is_excluded) in [(&self.frame, false), (&self.exclude_frame, true)] {
            let patterns = patterns.iter().cloned().map(FramePattern::Regex);
            filters.extend(patterns.map(|pattern| Filter::Frame { pattern, is_excluded }));
        }
        for (sites, is_idle) in [(&self.idle, true), (&self.not_idle, false)] {
            filters.extend(sites.iter().cloned().map(|site| Filter::Idle { site, is_idle }));
        }
        for text in &self.r#where {
            filters.push(Filter::Field(Condition::parse(text, recording)?));
        }
        for (names, on_all_threads) in [(&self.during, false), (&self.during_all, true)] {
            for name in names {
                let name = recording.find_event_type(name)?.name.to_string();
                filters.push(Filter::during(name, on_all_threads));
            }
        }
        let selection = Selection { range: range(recording, &self.from, &self.to)?, filters };
        selection.check(recording).map(|()| selection)
    }
}

pub fn range(
    recording: &Recording,
    from: &Option<String>,
    to: &Option<String>,
) -> Result<TimeRange> {
    let time = |text: &Option<String>, unbounded| match text {
        Some(text) => Clock::new(recording, TimeMode::Local).parse(text),
        None => Ok(unbounded),
    };
    TimeRange { start: time(from, i64::MIN)?, end: time(to, i64::MAX)? }.checked()
}

#[derive(Args)]
pub struct ExportOptions {
    pub(super) format: StackFormat,
    /// Files that together form one recording
    #[arg(value_name = "PATH", required = true)]
    pub(super) paths: Vec<PathBuf>,
    /// Write to a file instead of standard output, which is -
    #[arg(short, long, value_name = "FILE")]
    pub(super) output: Option<PathBuf>,
    /// The heading [default: the names of the files]
    #[arg(long, value_name = "TEXT")]
    pub(super) title: Option<String>,
    /// Colour this package as your own code. It can be repeated [default: a guess]
    #[arg(long, value_name = "NAME")]
    pub(super) package: Vec<String>,
    /// Leave out the thinnest boxes to stay under this many [default: 200000 in html, 20000 in svg]
    #[arg(long, value_name = "N")]
    pub(super) boxes: Option<usize>,
    /// Go from the innermost frames towards their callers
    #[arg(long)]
    pub(super) invert: bool,
    /// Start each stack with its thread
    #[arg(long)]
    pub(super) threads: bool,
    /// Tell the lines of a method apart
    #[arg(long)]
    pub(super) lines: bool,
    /// End each stack with the class that was allocated, thrown or locked
    #[arg(long)]
    pub(super) classes: bool,
    #[command(flatten)]
    pub(super) stacks: StackOptions,
    #[command(flatten)]
    pub(super) selection: SelectionOptions,
    #[command(flatten)]
    pub(super) compare: CompareOptions,
}

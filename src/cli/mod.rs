//! The command line: arguments in, tables out.

mod arguments;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use itertools::Itertools;

use self::arguments::{Arguments, Command, ExportFormat, Format, OutputOptions, SelectionOptions};
use crate::Task;
use crate::analysis::flame::{Graph, Shape};
use crate::analysis::views::{self, View};
use crate::analysis::{events, notes, outline, summary};
use crate::export::text::{printable, printable_lines};
use crate::export::{self, write_atomically};
use crate::query::{Clock, Query, TimeMode, units};
use crate::store::{Access, Recording};

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Request(#[from] crate::Error),
    #[error("Cannot write the output: {0}.")]
    Output(#[from] io::Error),
    #[error("Cannot write {}: {}.", .0.display(), .1)]
    File(PathBuf, io::Error),
}

type Outcome = Result<(), Failure>;

/// `open_window` returns when the window is closed, or says why there can be none.
pub fn main(open_window: impl FnOnce(&[PathBuf]) -> Result<(), String>) -> ExitCode {
    let arguments = Arguments::parse();
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout());
    let outcome = match arguments.command {
        Some(command) => run(command, &mut out),
        None if let [word, _, ..] = &arguments.paths[..]
            && !word.exists()
            && word.extension().is_none() =>
        {
            Err(crate::Error::unknown(
                "command or file",
                &word.to_string_lossy(),
                ["view", "print", "export"],
            )
            .into())
        }
        None => {
            open_window(&arguments.paths).or_else(|why| summarise(&arguments.paths, &why, &mut out))
        }
    };
    match outcome.and_then(|()| Ok(out.flush()?)) {
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
            ExitCode::SUCCESS
        }
        Err(failure) => {
            say(&failure.to_string());
            ExitCode::from(2)
        }
        Ok(()) => ExitCode::SUCCESS,
    }
}

fn say(message: &str) {
    // With standard error closed there is nowhere left to complain.
    let _ = writeln!(io::stderr(), "debrief: {}", printable_lines(message));
}

fn run(command: Command, out: &mut dyn Write) -> Outcome {
    match command {
        Command::View { name: None, .. } => {
            let width = views::VIEWS.iter().map(|view| view.name.len()).max().unwrap_or(0);
            let mut lines = views::VIEWS.iter();
            Ok(lines
                .try_for_each(|view| writeln!(out, "{:width$}  {}", view.name, view.description))?)
        }
        Command::View { name: Some(name), paths, output, stacks, selection, .. } => {
            let view = views::find(&name)?;
            with_query(&paths, view.expected_types(), &selection, |query| {
                print_view(query, view, &stacks.resolve(query.recording)?, &output, out)
            })
        }
        Command::Print { paths, events, stack_depth, output, selection } => {
            with_query(&paths, &[], &selection, |query| {
                print_events(query, &events, stack_depth, &output, out)
            })
        }
        Command::Export { format: ExportFormat::Collapsed, paths, output, stacks, selection } => {
            with_query(&paths, &[], &selection, |query| {
                let options = stacks.resolve(query.recording)?;
                let source = options.source(query)?;
                let keeps_hidden_frames = options.keeps_hidden_frames;
                let shape =
                    Shape { keeps_hidden_frames, joins_overloads: true, ..Shape::default() };
                let graph = Graph::of(query, &source, &shape)?;
                if graph.total() == 0 {
                    say(&notes::of_source(query, &source)?.sentences.join(" "));
                } else {
                    let warnings = notes::left_alone(query, &source)
                        .into_iter()
                        .chain(notes::unjudged(query, &source)?);
                    warnings.for_each(|warning| say(&warning));
                }
                let write = |out: &mut dyn Write| export::collapsed::write(out, &graph);
                match output {
                    Some(path) => {
                        write_atomically(&path, write).map_err(|error| Failure::File(path, error))
                    }
                    None => Ok(write(out)?),
                }
            })
        }
    }
}

fn with_query(
    paths: &[PathBuf],
    expected: &[&str],
    options: &SelectionOptions,
    answer: impl FnOnce(Query) -> Outcome,
) -> Outcome {
    let task = Task::default();
    let recording = Recording::open_expecting(paths, Access::Brief, expected, &task)?;
    let selection = options.resolve(&recording)?;
    let outcome = answer(Query { recording: &recording, selection: &selection, task: &task });
    recording.warnings().iter().for_each(|warning| say(warning));
    // The process is about to end, which frees millions of stacks faster than dropping them would.
    std::mem::forget(recording);
    outcome
}

fn print_view(
    query: Query,
    view: &View,
    options: &views::Options,
    output: &OutputOptions,
    out: &mut dyn Write,
) -> Outcome {
    let mut table = outline::unfolded(query, view, options)?;
    let (rows, limit) = (table.rows.len(), output.limit());
    if rows > limit {
        table.rows.truncate(limit);
        table.notes.push(format!(
            "The first {limit} of {} rows; --limit shows more.",
            units::count(rows as i64)
        ));
    }
    let clock = Clock::new(query.recording, TimeMode::Elapsed);
    match output.format {
        Format::Table => export::table::write_text(out, &table, &clock)?,
        Format::Json => {
            table.notes.extend(query.recording.warnings());
            export::table::write_json(out, view.name, &table, &clock)?;
        }
        Format::Csv => {
            table.notes.iter().for_each(|note| say(note));
            export::table::write_csv(out, &table, &clock)?;
        }
    }
    Ok(())
}

fn print_events(
    query: Query,
    globs: &[String],
    stack_depth: Option<usize>,
    output: &OutputOptions,
    out: &mut dyn Write,
) -> Outcome {
    let types = events::matching_types(query.recording, globs)?;
    let listing = events::Listing {
        limit: output.limit(),
        stack_depth: stack_depth.unwrap_or(if output.format == Format::Table {
            5
        } else {
            usize::MAX
        }),
        reveals_secrets: output.reveal_secrets,
    };
    let clock = Clock::new(query.recording, TimeMode::Local);
    let list = |write: &mut dyn FnMut(&_) -> io::Result<()>| {
        events::list(query, &types, &listing, |event| write(&event).map_err(Failure::Output))
    };
    let is_cut_short = match output.format {
        Format::Table => list(&mut |event| export::events::write_text(out, event, &clock))?,
        Format::Json => list(&mut |event| export::events::write_json(out, event))?,
        Format::Csv => {
            let fields = types.iter().filter(|ty| ty.count > 0).flat_map(|ty| &ty.recorded_fields);
            let mut csv = export::events::Csv::new(out, fields.unique().cloned().collect())?;
            let is_cut_short = list(&mut |event| csv.write(event, &clock))?;
            csv.finish()?;
            is_cut_short
        }
    };
    out.flush()?;
    if is_cut_short {
        say(&format!("These are the first {} events; --limit shows more.", listing.limit));
    } else if types.iter().all(|ty| ty.count == 0) {
        say(&format!("The recording has no events of {}.", globs.join(", ")));
    }
    Ok(())
}

/// Stands in for the window.
fn summarise(paths: &[PathBuf], why: &str, out: &mut dyn Write) -> Outcome {
    if paths.is_empty() {
        return Err(crate::Error::Invalid(format!(
            "{why} The commands in 'debrief --help' need none."
        ))
        .into());
    }
    say(&format!("{why} Here is a summary; 'debrief --help' lists more."));
    paths.iter().try_for_each(|path| {
        with_query(std::slice::from_ref(path), &[], &SelectionOptions::default(), |query| {
            let heading = format!("{}: {}", path.display(), summary::headline(query)?);
            writeln!(out, "{}\n", printable(&heading))?;
            print_view(
                query,
                views::find("hot-methods")?,
                &views::Options::default(),
                &OutputOptions::TABLE,
                out,
            )
        })
    })
}

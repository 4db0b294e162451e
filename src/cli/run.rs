//! Runs the command that the arguments name.

use std::io;
use std::io::{BufWriter, Write};
use std::process::ExitCode;

use clap::Parser;
use itertools::Itertools;

use super::arguments::{
    Arguments, CliCommand, CompareOptions, OutputOptions, ReportFormat, SelectionOptions,
    TableFormat,
};
use super::invocation::Invocation;
use super::launch::Launch;
use super::outcome::{Failure, Outcome, say};
use super::{check, stacks, view};
use crate::analysis::compare::summary::DEFAULT_THRESHOLD;
use crate::analysis::events::listing;
use crate::export::events;
use crate::export::overview::{overview_markdown, overview_text};
use crate::model::event;
use crate::query::{Clock, Query, TimeMode};
use crate::session::Sides;

/// The grammar from which the man pages and shell completions are made.
pub fn grammar() -> clap::Command {
    <Arguments as clap::CommandFactory>::command()
}

/// `open_window` returns when the window is closed, or says why there can be none.
pub fn main(open_window: impl FnOnce(&Launch) -> Result<(), String>) -> ExitCode {
    let arguments = Arguments::parse();
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout());
    let outcome = match arguments.command {
        Some(command) => run(&command, &mut out),
        None if let [word, _, ..] = &arguments.paths[..]
            && !word.exists()
            && word.extension().is_none() =>
        {
            Err(crate::Error::unknown(
                "command or file",
                &word.to_string_lossy(),
                ["view", "report", "print", "export", "check"],
            )
            .into())
        }
        None => {
            let launch = Launch {
                paths: arguments.paths,
                baseline: arguments.baseline,
                runs: arguments.run,
                wants_new_window: arguments.new_window,
            };
            open_window(&launch)
                .or_else(|why| summarise(&launch, &why, &mut out))
                .map(|()| ExitCode::SUCCESS)
        }
    };
    let flushed = |code| match out.flush() {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(code),
    };
    match outcome.and_then(flushed) {
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
            ExitCode::SUCCESS
        }
        Err(failure) => {
            say(&failure.to_string());
            ExitCode::from(2)
        }
        Ok(code) => code,
    }
}

fn run(command: &CliCommand, out: &mut dyn Write) -> Outcome<ExitCode> {
    match command {
        CliCommand::View { name: None, .. } => view::list(out)?,
        CliCommand::View {
            name: Some(name),
            paths,
            output,
            events,
            stacks,
            selection,
            compare,
            ..
        } => {
            let open = |expected: &[&str]| Invocation::open(paths, expected, selection, compare);
            view::run(name, open, (stacks, events, output), out)?;
        }
        CliCommand::Report { paths, selection } => {
            let invocation =
                Invocation::open(paths, &event::WAITS, selection, &Default::default())?;
            let title = paths[0].to_string_lossy();
            write!(
                out,
                "{}",
                invocation.answer(Sides::Current, |it| overview_markdown(it, &title))?
            )?;
        }
        CliCommand::Print { paths, events, stack_depth, output, selection } => {
            Invocation::open(paths, &[], selection, &Default::default())?
                .answer(Sides::Current, |query| {
                    print_events(query, events, *stack_depth, output, out)
                })?;
        }
        CliCommand::Export(options) => stacks::run(options, out)?,
        CliCommand::Check { paths, threshold, format, selection, compare } => {
            let invocation = Invocation::open(paths, &event::WAITS, selection, compare)?;
            return check::run(&invocation, threshold.unwrap_or(DEFAULT_THRESHOLD), *format, out);
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn print_events(
    query: Query,
    globs: &[String],
    stack_depth: Option<usize>,
    output: &OutputOptions,
    out: &mut dyn Write,
) -> Outcome {
    let types = listing::matching_types(query.recording, globs)?;
    let listing = listing::RecordOptions {
        limit: output.limit(),
        stack_depth: stack_depth.unwrap_or(if output.format == TableFormat::Table {
            5
        } else {
            usize::MAX
        }),
        reveals_secrets: output.reveal_secrets,
    };
    let clock = Clock::new(query.recording, TimeMode::Local);
    let list = |write: &mut dyn FnMut(&_) -> io::Result<()>| {
        listing::list(query, &types, &listing, |event| write(&event).map_err(Failure::Output))
    };
    let is_cut_short = match output.format {
        TableFormat::Table => list(&mut |event| events::write_text(out, event, &clock))?,
        TableFormat::Json => list(&mut |event| events::write_json(out, event))?,
        TableFormat::Csv => {
            let fields = types.iter().filter(|ty| ty.count > 0).flat_map(|ty| &ty.recorded_fields);
            let mut csv = events::Csv::new(out, fields.unique().cloned().collect())?;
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
fn summarise(launch: &Launch, why: &str, out: &mut dyn Write) -> Outcome {
    let Some(first) = launch.paths.get(..1) else {
        return Err(crate::Error::Usage(format!(
            "{why} The commands in 'debrief --help' need none."
        ))
        .into());
    };
    say(&format!("{why} Here is a summary; 'debrief --help' lists more."));
    let compare = CompareOptions {
        baseline: launch.baseline.clone(),
        run: launch.runs.clone(),
        ..Default::default()
    };
    let open = |paths| Invocation::open(paths, &[], &SelectionOptions::default(), &compare);
    if !launch.baseline.is_empty() {
        return check::run(&open(first)?, DEFAULT_THRESHOLD, ReportFormat::Markdown, out).map(drop);
    }
    launch.paths.chunks(1).try_for_each(|paths| {
        let title = paths[0].to_string_lossy();
        Ok(writeln!(
            out,
            "{}",
            open(paths)?.answer(Sides::Current, |it| overview_text(it, &title))?
        )?)
    })
}

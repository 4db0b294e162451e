//! `debrief export`: the selected stacks as a flame graph, or for another tool.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use clap::Args;

use super::arguments::{CompareOptions, SelectionOptions, StackOptions};
use super::inputs::Inputs;
use super::{Failure, Outcome, say};
use crate::Error;
use crate::analysis::flame::Shape;
use crate::export::stacks::{Format, Request, prepare};
use crate::export::write_atomically;

#[derive(Args)]
pub struct ExportOptions {
    format: Format,
    /// Files that together form one recording
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Write to a file instead of standard output, which is -
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The heading [default: the names of the files]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// Colour this package as your own code. It can be repeated [default: a guess]
    #[arg(long, value_name = "NAME")]
    package: Vec<String>,
    /// Leave out the thinnest boxes to stay under this many [default: 200000 in html, 20000 in svg]
    #[arg(long, value_name = "N")]
    boxes: Option<usize>,
    /// Go from the innermost frames towards their callers
    #[arg(long)]
    invert: bool,
    /// Start each stack with its thread
    #[arg(long)]
    threads: bool,
    /// Tell the lines of a method apart
    #[arg(long)]
    lines: bool,
    /// End each stack with the class that was allocated, thrown or locked
    #[arg(long)]
    classes: bool,
    #[command(flatten)]
    stacks: StackOptions,
    #[command(flatten)]
    selection: SelectionOptions,
    #[command(flatten)]
    compare: CompareOptions,
}

pub fn run(options: &ExportOptions, out: &mut dyn Write) -> Outcome {
    let ExportOptions { format, paths, output, selection, compare, .. } = options;
    let output = output.as_ref().filter(|path| path.as_os_str() != "-");
    if format.is_binary() && output.is_none() && io::stdout().is_terminal() {
        return Err(Error::Invalid(format!(
            "A {} is binary, so it is not written to a terminal. Add -o profile.{}, or pipe it.",
            format.title(),
            format.extension()
        ))
        .into());
    }
    let inputs = Inputs { paths, expected: &[], selection, compare };
    let title = match (&options.title, inputs.names()?) {
        (Some(title), _) => title.clone(),
        (None, (own, None)) => own,
        (None, (own, Some(baseline))) => format!("{own} against {baseline}"),
    };
    inputs.answer(|query, given| {
        let stacks = options.stacks.resolve(query.recording, given)?;
        let shape = Shape {
            is_inverted: options.invert,
            by_thread: options.threads,
            by_line: options.lines,
            by_class: options.classes,
            keeps_hidden_frames: stacks.keeps_hidden_frames,
            ..Shape::default()
        };
        let request = Request {
            format: *format,
            source: &stacks.source(query)?,
            shape: &shape,
            baseline: stacks.baseline.as_ref(),
            title: &title,
            your_packages: (!options.package.is_empty()).then_some(&options.package),
            most_boxes: options.boxes,
        };
        let export = prepare(query, request)?;
        export.warnings.iter().for_each(|warning| say(warning));
        let Some(path) = output else { return Ok(export.write(out)?) };
        let inputs = [&paths[..], &compare.baseline, &compare.run].concat();
        write_atomically(path, &inputs, |out| export.write(out)).map_err(|error| {
            match error.kind() {
                io::ErrorKind::BrokenPipe => Failure::Output(error),
                _ => Failure::File(path.clone(), error),
            }
        })
    })
}

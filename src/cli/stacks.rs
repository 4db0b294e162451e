//! `debrief export`: the selected stacks as a flame graph, or for another tool.

use std::io;
use std::io::{IsTerminal, Write};

use super::arguments::ExportOptions;
use super::inputs::Inputs;
use super::outcome::{Failure, Outcome, say};
use crate::Error;
use crate::analysis::flame::Shape;
use crate::export::stacks::{ExportRequest, prepare};
use crate::export::write_atomically;

pub fn run(options: &ExportOptions, out: &mut dyn Write) -> Outcome {
    let ExportOptions { format, paths, output, selection, compare, .. } = options;
    let output = output.as_ref().filter(|path| path.as_os_str() != "-");
    if format.is_binary() && output.is_none() && io::stdout().is_terminal() {
        return Err(Error::Usage(format!(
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
        let request = ExportRequest {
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
                _ => Error::unwritable(path, error).into(),
            }
        })
    })
}

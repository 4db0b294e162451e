//! `debrief export`: the selected stacks as a flame graph, or for another tool.

use std::io;
use std::io::{IsTerminal, Write};

use itertools::Itertools;

use super::arguments::ExportOptions;
use super::invocation::Invocation;
use super::outcome::{Failure, Outcome, say};
use crate::Error;
use crate::analysis::flame::Shape;
use crate::export::stacks::{StackExport, prepare};
use crate::export::write_atomically;
use crate::session::Sides;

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
    let invocation = Invocation::open(paths, &[], selection, compare)?;
    let title = match (&options.title, invocation.inputs.names()) {
        (Some(title), _) => title.clone(),
        (None, (own, None)) => own,
        (None, (own, Some(baseline))) => format!("{own} against {baseline}"),
    };
    invocation.answer(Sides::Both, |query| {
        let stacks = options.stacks.resolve(query.recording, &invocation.inputs.view)?;
        let shape = Shape {
            is_inverted: options.invert,
            by_thread: options.threads,
            by_line: options.lines,
            by_class: options.classes,
            keeps_hidden_frames: stacks.keeps_hidden_frames,
            ..Shape::default()
        };
        let request = StackExport {
            format: *format,
            source: stacks.source(query)?,
            shape,
            title,
            your_packages: (!options.package.is_empty()).then(|| options.package.clone()),
            most_boxes: options.boxes,
        };
        let export = prepare(query, &request)?;
        export.warnings.iter().for_each(|warning| say(warning));
        let Some(path) = output else { return Ok(export.write(out)?) };
        let inputs = paths.iter().chain(invocation.inputs.files()).cloned().collect_vec();
        write_atomically(path, &inputs, |out| export.write(out)).map_err(|error| {
            match error.kind() {
                io::ErrorKind::BrokenPipe => Failure::Output(error),
                _ => Error::unwritable(path, error).into(),
            }
        })
    })
}

//! Computes an export, ready to be written.

use std::io;
use std::io::Write;

use super::caption::Caption;
use super::picture::{ExportedGraph, Limits};
use super::request::{StackExport, StackFormat};
use super::sides::SideStacks;
use super::{collapsed, html, pprof, speedscope, svg};
use crate::Result;
use crate::analysis::compare::DiffTree;
use crate::analysis::flame::{Graph, Shape};
use crate::query::Query;

type ExportWriter = dyn Fn(&mut dyn Write) -> io::Result<()> + Send + Sync;

/// An export that can be written on any thread and without the recording.
pub struct Export {
    /// What the user should hear at once, such as why it is empty.
    pub warnings: Vec<String>,
    writer: Box<ExportWriter>,
}

impl Export {
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        (self.writer)(out)
    }
}

pub fn prepare(query: Query, request: &StackExport) -> Result<Export> {
    let StackExport { format, source, shape, your_packages, most_boxes, .. } = request;
    // Other tools know a frame by its name alone.
    let joins_overloads = shape.joins_overloads || !format.is_picture();
    let shape = Shape { joins_overloads, ..shape.clone() };
    let sides = match query.baseline {
        Some(baseline) => SideStacks::Two(DiffTree::of(query, baseline, source, &shape)?),
        None => SideStacks::One(Graph::of(query, source, &shape)?),
    };
    let mut caption = Caption::of(query, request)?;
    let warnings = std::mem::take(&mut caption.warnings);
    let picture = |usual: Limits| {
        let limits = Limits { boxes: most_boxes.unwrap_or(usual.boxes), ..usual };
        ExportedGraph::of(query, &sides, your_packages.as_deref(), limits)
    };
    let writer: Box<ExportWriter> = match format {
        StackFormat::Html => {
            let picture = picture(html::LIMITS)?;
            Box::new(move |out| html::write(out, &sides, &picture, &caption))
        }
        StackFormat::Svg => {
            let picture = picture(svg::LIMITS)?;
            Box::new(move |out| svg::write(out, &picture, &caption))
        }
        StackFormat::Collapsed => Box::new(move |out| collapsed::write(out, &sides)),
        StackFormat::Speedscope => Box::new(move |out| speedscope::write(out, &sides, &caption)),
        StackFormat::Pprof => Box::new(move |out| pprof::write(out, &sides, &caption)),
    };
    Ok(Export { warnings, writer })
}

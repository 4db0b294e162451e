//! The selected stacks, as a flame graph to look at or as a file for another tool.

mod caption;
mod collapsed;
mod html;
mod picture;
mod pprof;
mod sides;
mod speedscope;
mod svg;

use std::io::{self, Write};

use self::caption::Caption;
use self::picture::{Limits, Picture};
use self::sides::Sides;
use crate::Result;
use crate::analysis::Source;
use crate::analysis::compare::Baseline;
use crate::analysis::flame::{Contrast, Graph, Shape};
use crate::query::Query;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Format {
    /// An interactive flame graph in one file
    Html,
    /// A flame graph as a picture
    Svg,
    /// One line for each stack: root;caller;leaf weight
    Collapsed,
    /// JSON for the speedscope viewer
    Speedscope,
    /// A gzipped profile for go tool pprof
    Pprof,
}

impl Format {
    pub const ALL: [Self; 5] =
        [Self::Html, Self::Svg, Self::Collapsed, Self::Speedscope, Self::Pprof];

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Html => ("HTML flame graph", "html"),
            Self::Svg => ("SVG flame graph", "svg"),
            Self::Collapsed => ("Collapsed stacks", "collapsed"),
            Self::Speedscope => ("speedscope profile", "speedscope.json"),
            Self::Pprof => ("pprof profile", "pb.gz"),
        }
    }

    pub fn title(self) -> &'static str {
        self.names().0
    }

    /// Without the leading dot.
    pub fn extension(self) -> &'static str {
        self.names().1
    }

    pub fn is_binary(self) -> bool {
        self == Self::Pprof
    }

    fn is_picture(self) -> bool {
        matches!(self, Self::Html | Self::Svg)
    }
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub format: Format,
    pub source: &'a Source,
    pub shape: &'a Shape,
    pub baseline: Option<&'a Baseline>,
    pub title: &'a str,
    /// The packages to colour as the user's own. With `None` they are guessed.
    pub your_packages: Option<&'a [String]>,
    /// Where a picture stops adding thinner boxes. With `None` the format decides.
    pub most_boxes: Option<usize>,
}

type Writer = dyn Fn(&mut dyn Write) -> io::Result<()> + Send + Sync;

/// Ready to be written, on any thread and without the recording.
pub struct Export {
    /// What the user should hear at once, such as why it is empty.
    pub warnings: Vec<String>,
    writer: Box<Writer>,
}

impl Export {
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        (self.writer)(out)
    }
}

pub fn prepare(query: Query, request: Request) -> Result<Export> {
    let Request { format, source, shape, baseline, your_packages, most_boxes, .. } = request;
    // Other tools know a frame by its name alone.
    let joins_overloads = shape.joins_overloads || !format.is_picture();
    let shape = Shape { joins_overloads, ..shape.clone() };
    let sides = match baseline {
        Some(baseline) => Sides::Two(Contrast::of(query, baseline, source, &shape)?),
        None => Sides::One(Graph::of(query, source, &shape)?),
    };
    let mut caption = Caption::of(query, request)?;
    let warnings = std::mem::take(&mut caption.warnings);
    let picture = |usual: Limits| {
        let limits = Limits { boxes: most_boxes.unwrap_or(usual.boxes), ..usual };
        Picture::of(query, &sides, your_packages, limits)
    };
    let writer: Box<Writer> = match format {
        Format::Html => {
            let picture = picture(html::LIMITS)?;
            Box::new(move |out| html::write(out, &sides, &picture, &caption))
        }
        Format::Svg => {
            let picture = picture(svg::LIMITS)?;
            Box::new(move |out| svg::write(out, &picture, &caption))
        }
        Format::Collapsed => Box::new(move |out| collapsed::write(out, &sides)),
        Format::Speedscope => Box::new(move |out| speedscope::write(out, &sides, &caption)),
        Format::Pprof => Box::new(move |out| pprof::write(out, &sides, &caption)),
    };
    Ok(Export { warnings, writer })
}

//! What can be asked of an export.

use crate::analysis::flame::Shape;
use crate::model::Source;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum StackFormat {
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

impl StackFormat {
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

    /// The file extension, without the leading dot.
    pub fn extension(self) -> &'static str {
        self.names().1
    }

    pub fn is_binary(self) -> bool {
        self == Self::Pprof
    }

    pub(super) fn is_picture(self) -> bool {
        matches!(self, Self::Html | Self::Svg)
    }
}

/// What to export, besides the selection and the baseline.
#[derive(Clone)]
pub struct StackExport {
    pub format: StackFormat,
    pub source: Source,
    pub shape: Shape,
    pub title: String,
    /// The packages to colour as the user's own. With `None` they are guessed.
    pub your_packages: Option<Vec<String>>,
    /// Where a picture stops adding thinner boxes. With `None` the format decides.
    pub most_boxes: Option<usize>,
}

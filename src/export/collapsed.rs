//! Collapsed stacks: `root;caller;leaf weight`, one line for each.

use std::io::{self, Write};

use itertools::Itertools;

use super::text::printable;
use crate::analysis::flame::{Contrast, Graph, Showing};

pub fn write(out: &mut dyn Write, graph: &Graph) -> io::Result<()> {
    let mut lines = Lines::new(graph);
    graph.try_for_each_stack(|labels, weight| lines.write(out, labels, &[weight]))
}

/// With the baseline's weight before the other, as differential flame graph tools take it.
pub fn write_both(out: &mut dyn Write, contrast: &Contrast) -> io::Result<()> {
    let mut lines = Lines::new(contrast.graph(Showing::Both));
    contrast.try_for_each_stack(|labels, weights| lines.write(out, labels, &weights))
}

struct Lines {
    names: Vec<String>,
    line: Vec<u8>,
}

impl Lines {
    fn new(graph: &Graph) -> Self {
        // The format has no way to quote its separator.
        let names = graph.labels().iter().map(|label| printable(label.name()).replace(';', ":"));
        Self { names: names.collect(), line: Vec::new() }
    }

    fn write(&mut self, out: &mut dyn Write, labels: &[u32], weights: &[i64]) -> io::Result<()> {
        self.line.clear();
        for &label in labels {
            self.line.extend_from_slice(self.names[label as usize].as_bytes());
            self.line.push(b';');
        }
        self.line.pop();
        writeln!(self.line, " {}", weights.iter().format(" "))?;
        out.write_all(&self.line)
    }
}

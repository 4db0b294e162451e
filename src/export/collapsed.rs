//! Collapsed stacks: `root;caller;leaf weight`, one line for each.

use std::io::{self, Write};

use itertools::Itertools;

use super::text::printable;
use crate::analysis::flame::Graph;

pub fn write(out: &mut dyn Write, graph: &Graph) -> io::Result<()> {
    // The format has no way to quote its separator.
    let names = graph.labels().iter().map(|label| printable(label.name()).replace(';', ":"));
    let names = names.collect_vec();
    let mut line = Vec::new();
    graph.try_for_each_stack(|labels, weight| {
        line.clear();
        for &label in labels {
            line.extend_from_slice(names[label as usize].as_bytes());
            line.push(b';');
        }
        line.pop();
        writeln!(line, " {weight}")?;
        out.write_all(&line)
    })
}

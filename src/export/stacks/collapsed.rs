//! Collapsed stacks: `root;caller;leaf weight`, one line for each.

use std::io;
use std::io::Write;

use itertools::Itertools;

use super::sides::{SideStacks, frame_name};

/// A baseline's weight comes before the other, as differential flame graph tools take it.
pub fn write(out: &mut dyn Write, sides: &SideStacks) -> io::Result<()> {
    // The format has no way to quote its separator.
    let names = sides.graph().labels().iter().map(|it| frame_name(it, "").replace(';', ":"));
    let (names, mut line) = (names.collect_vec(), Vec::new());
    sides.try_for_each_path(|path, weights| {
        line.clear();
        for &label in path {
            line.extend_from_slice(names[label as usize].as_bytes());
            line.push(b';');
        }
        line.pop();
        writeln!(line, " {}", weights.iter().format(" "))?;
        out.write_all(&line)
    })
}

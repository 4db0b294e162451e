//! How a command ends, and what it says on the way.

use std::io;
use std::io::Write;

use crate::export::text::printable_lines;

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error(transparent)]
    Request(#[from] crate::Error),
    #[error("Cannot write the output: {0}.")]
    Output(#[from] io::Error),
}

pub(super) type Outcome<T = ()> = Result<T, Failure>;

pub(super) fn say(message: &str) {
    // With standard error closed there is nowhere left to complain.
    let _ = writeln!(io::stderr(), "debrief: {}", printable_lines(message));
}

//! Turns the bytes of a file into events.

mod foreign;
pub(crate) mod jfr;
mod unpack;

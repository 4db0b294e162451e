//! A table's definition as data: which events, which columns, and in what shape.

mod builder;
mod link;
mod run;

pub(crate) use self::builder::{Recipe, key_suffix};
pub(crate) use self::link::{link_to_event, source_of};

//! What a user has open, and saves.

pub mod investigation;
mod schema;

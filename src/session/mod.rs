//! What a user has open, asks of it, and saves.

mod inputs;
pub mod investigation;
mod request;
mod schema;

pub use self::inputs::Inputs;
#[cfg(feature = "gui")]
pub(crate) use self::investigation::Investigation;
pub use self::request::{Request, Session, SessionKey, Sides};

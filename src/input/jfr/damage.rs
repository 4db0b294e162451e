//! What can be wrong with a chunk's bytes.

/// What is wrong with bytes that should have followed the format.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Damage(pub(crate) &'static str);

pub(super) type Decoded<T> = Result<T, Damage>;

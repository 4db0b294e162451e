//! What is shown in place of a value.

/// Stands for what looks like a secret.
pub const MASK: &str = "********";

/// Stands for what is not known to be harmless.
pub const WITHHELD: &str = "…";

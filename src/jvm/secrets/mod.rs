//! Keeps the secrets in a JVM's environment, properties and arguments out of results.
//!
//! What looks like a secret is always masked. No such test is complete, so a result that is
//! [for others](Query::is_for_others) also withholds every value that is not known to be harmless.

mod harmless;
mod marks;
mod masking;
mod suspect;

pub use self::harmless::withheld_options;
pub(crate) use self::masking::masked;
pub use self::masking::{PLACES, count, event_types, is_watched, mask, may_be_in, withhold_filter};
pub use self::suspect::mask_options;

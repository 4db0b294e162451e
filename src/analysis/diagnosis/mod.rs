//! What limits the program, what stands out, and what to try. See `docs/reference/findings.md`.
//!
//! The verdict follows the time of threads. Each rule reads a table, so that what it finds leads to
//! the row that proves it.

mod allocation;
mod causes;
mod drilldown;
mod evidence;
mod finding;
mod findings;
mod gc_cause;
mod hang;
mod holdup;
mod limit;
mod other_side;
mod rules;
mod site;
mod tables;
mod top_lists;
mod trend;
mod verdict;
mod warm_up;

pub use self::drilldown::Drilldown;
pub use self::finding::{Finding, Growth, Severity};
pub use self::findings::{Check, Findings, findings, rule_names};
pub use self::limit::{ChainLink, Limit};
pub use self::site::Site;
pub(crate) use self::tables::{DIAGNOSIS, FINDINGS};
pub use self::top_lists::{TOP_LISTS, TopList};
pub use self::verdict::{Diagnosis, diagnosis};
pub use self::warm_up::warm_up;

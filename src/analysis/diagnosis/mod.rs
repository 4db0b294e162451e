//! What limits the program, what stands out, and what to try. See `docs/reference/findings.md`.
//!
//! Figures are read from the views, so that each statement leads to the row that proves it.

mod allocation;
mod bottleneck;
mod drilldown;
mod evidence;
mod finding;
pub(crate) mod findings;
mod rules;
mod top_lists;
mod warm_up;

pub use self::bottleneck::{Diagnosis, Limit, diagnosis};
pub use self::drilldown::Drilldown;
pub use self::finding::{Finding, Severity};
pub use self::findings::{Findings, findings, rule_names};
pub use self::top_lists::{TOP_LISTS, TopList};
pub use self::warm_up::warm_up;

//! The panes, each of which answers one kind of question under the shared selection.

mod all;
mod chain;
mod changes;
mod chart;
mod dumps;
mod events;
pub(crate) mod flame;
mod gc;
mod lanes;
mod latencies;
mod layout;
mod locks;
mod methods;
mod overview;
mod row_details;
mod sheet;
mod subject;
mod tables;
mod tabs;
mod time_chart;

pub use self::all::Panes;
use self::layout::*;

pub use self::tabs::show_tabs;

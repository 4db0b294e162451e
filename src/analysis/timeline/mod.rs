//! What happened when, thinned to fit the screen.

mod density;
pub mod gc_chart;
pub mod lanes;
pub mod plotted;
pub mod series;
mod vitals;

pub use self::density::{Density, density};
#[cfg(feature = "gui")]
pub(crate) use self::plotted::Plotted;
pub use self::vitals::{Vitals, vitals};

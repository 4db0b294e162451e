//! A source's weight over time.

use std::sync::Arc;

use itertools::izip;

use crate::Result;
use crate::analysis::Bins;
use crate::analysis::bins::Spread;
use crate::analysis::flame::Highlight;
use crate::jvm::WeightedRows;
use crate::model::Source;
use crate::query::{Measure, Query, Selection};
use crate::store::START;

#[derive(Debug, Clone, PartialEq)]
pub struct Density {
    pub bins: Bins,
    pub weights: Vec<f64>,
}

/// The weight in each bin, under the selection's filters but outside its range too.
/// With a `highlight`, only of the events that pass through that frame.
pub fn density(
    query: Query,
    source: &Source,
    bins: Bins,
    highlight: Option<&Highlight>,
) -> Result<Arc<Density>> {
    let selection = Selection { range: bins.range(), filters: query.selection.filters.clone() };
    let add = |sums: &mut Spread, mut block: WeightedRows| {
        if let Some(highlight) = highlight {
            highlight.keep_own(&mut block);
        }
        if block.measure == Measure::Time {
            for (span, weight) in
                izip!(block.rows.spans(), block.weights).filter(|&(_, it)| it != 0)
            {
                sums.add(bins.position(span.start), bins.position(span.end), weight as f64);
            }
        } else if let Some(batches) = block.batches {
            for (span, weight) in izip!(batches, block.weights) {
                sums.add(bins.position(span.start), bins.position(span.end), weight as f64);
            }
        } else {
            for (start, weight) in izip!(block.rows.column(START).values(), block.weights) {
                sums.within[bins.position(start) as usize] += weight as f64;
            }
        }
    };
    let mut weights = vec![0.0; bins.count];
    for sums in
        source.fold(query.with(&selection), (&[START], false), || Spread::new(bins.count), add)?
    {
        sums.add_to(&mut weights);
    }
    Ok(Arc::new(Density { bins, weights }))
}

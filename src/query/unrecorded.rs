//! Finds the events that were already under way when recording began.
//!
//! The JVM writes a wait when it ends, with its whole duration. Only the part that was recorded is
//! the recording's time, or a thread could wait for an hour in a recording of a minute.

use std::sync::Arc;

use itertools::{Itertools, izip};

use super::context::Query;
use crate::Result;
use crate::model::{IntervalSet, NULL, TimeRange};
use crate::store::{EventType, Footprint, JvmId, START, Vectors};

#[derive(Default)]
pub(super) struct EarlyStarts {
    /// For each block, the rows of such events and their starts.
    by_block: Vec<Vec<(usize, i64)>>,
    /// For each JVM, when it was recorded. The end is open, since a live chunk outgrows its header.
    recorded: Vec<IntervalSet>,
}

impl Footprint for EarlyStarts {
    fn bytes(&self) -> usize {
        self.by_block.iter().map(|rows| size_of_val(rows) + rows.bytes()).sum()
    }
}

impl EarlyStarts {
    pub fn of(query: Query, ty: &EventType, durations: &Vectors) -> Result<Arc<Self>> {
        query.recording.cache.get_or_compute(ty.name.clone(), || Self::find(query, ty, durations))
    }

    fn find(query: Query, ty: &EventType, durations: &Vectors) -> Result<Self> {
        let (recording, runs) = (query.recording, query.recording.runs());
        let began = |chunk: usize| recording.segment_start(runs[chunk]);
        // An event ends within its chunk, so few blocks need their starts decoded.
        let reaches_back = |&index: &usize| {
            let chunk = ty.blocks[index].segment;
            let since = recording.segment_start(chunk).saturating_sub(began(chunk));
            durations.0[index].bounds().is_some_and(|it| *it.end() > since)
        };
        let suspects = (0..ty.blocks.len()).filter(reaches_back).collect_vec();
        let known = recording.decoded_column(ty, START);
        let blocks = suspects.iter().filter(|_| known.is_none()).map(|&it| ty.blocks[it].clone());
        let decoded = recording.columns_of_blocks(ty, blocks.collect(), &[START], query.task)?;
        let mut by_block = vec![Vec::new(); ty.blocks.len()];
        for (place, index) in izip!(0.., suspects) {
            let starts = known.as_ref().map_or_else(|| &decoded[0].0[place], |it| &it.0[index]);
            let early = NULL + 1..began(ty.blocks[index].segment);
            if starts.bounds().is_some_and(|it| early.contains(it.start())) {
                let starts = starts.values().into_iter().enumerate();
                by_block[index] = starts.filter(|(_, start)| early.contains(start)).collect();
            }
        }
        let with_open_end = |times: IntervalSet| {
            let rest = times.ranges().last().map(|&last| TimeRange { end: i64::MAX, ..last });
            IntervalSet::new(times.ranges().iter().copied().chain(rest).collect())
        };
        let recorded = query.unfiltered().recorded_times().into_iter().map(with_open_end);
        Ok(Self { by_block, recorded: recorded.collect() })
    }

    pub fn in_block(&self, index: usize) -> &[(usize, i64)] {
        self.by_block.get(index).map_or(&[], Vec::as_slice)
    }

    pub fn recorded(&self, jvm: JvmId) -> &IntervalSet {
        &self.recorded[jvm.0 as usize]
    }
}

//! Counts the selected events, and those among them whose stacks are cut or missing.

use std::sync::Arc;

use itertools::{Itertools, izip};
use rayon::prelude::*;

use crate::Result;
use crate::jvm::WeightedRows;
use crate::jvm::advice::Jdk;
use crate::model::{NULL, Source, units};
use crate::query::{Filter, Query};
use crate::store::{EventType, Footprint, STACK, StackId, Vector, Vectors};

/// The JVM allows no greater `stackdepth`.
const DEEPEST_RECORDED: i64 = 2048;

#[derive(Default, Clone, Copy)]
pub struct Tally {
    pub events: i64,
    pub weight: i64,
    /// The events that are wall-clock samples, in a source of waits.
    pub samples: i64,
    /// The weight of the heaviest allocation sample.
    pub heaviest: i64,
    cut: i64,
    cut_depth: i64,
    without_stack: i64,
}

impl Footprint for Tally {
    fn bytes(&self) -> usize {
        size_of::<Self>()
    }
}

/// The depth at which each event's stack was cut: zero for no stack, and null for a whole one.
struct CutDepths(Vectors);

impl Footprint for CutDepths {
    fn bytes(&self) -> usize {
        self.0.bytes()
    }
}

/// Looking at the stacks decodes them all, which takes longer than the rest.
pub fn tally(query: Query, source: &Source, with_stacks: bool) -> Result<Tally> {
    let parts = source.parts_in(query.recording).into_iter();
    let types = parts.map(|part| query.recording.event_type(&part.input.event_type));
    let depths: Vec<_> =
        types.filter(|_| with_stacks).map(|ty| cut_depths(query, &ty)).try_collect()?;
    let parts =
        source.fold_in_parts(query, with_stacks, (&[], false), |tally: &mut Tally, block| {
            let involved = block.involved();
            if *source == Source::Allocation {
                let heaviest = block.weights.iter().copied().max();
                tally.heaviest = tally.heaviest.max(heaviest.unwrap_or(0));
            }
            if block.rows.are_samples() {
                tally.samples += involved.iter().filter(|&&is_counted| is_counted).count() as i64;
            }
            tally.events += involved.iter().filter(|&&is_counted| is_counted).count() as i64;
            tally.weight =
                block.weights.iter().fold(tally.weight, |sum, &weight| sum.wrapping_add(weight));
            let depths = depths.get(block.part).map(|it| &it.0.0[block.rows.index]);
            if let Some(depths) = depths.filter(|it| it.bounds().is_some()) {
                for (depth, is_counted) in izip!(depths.values(), involved) {
                    tally.cut += i64::from(is_counted & (depth > 0));
                    tally.without_stack += i64::from(is_counted & (depth == 0));
                    tally.cut_depth = tally.cut_depth.max(if is_counted { depth } else { 0 });
                }
            }
        })?;
    Ok(parts.into_iter().fold(Tally::default(), |a, b| Tally {
        events: a.events + b.events,
        weight: a.weight.wrapping_add(b.weight),
        samples: a.samples + b.samples,
        heaviest: a.heaviest.max(b.heaviest),
        cut: a.cut + b.cut,
        cut_depth: a.cut_depth.max(b.cut_depth),
        without_stack: a.without_stack + b.without_stack,
    }))
}

fn cut_depths(query: Query, ty: &EventType) -> Result<Arc<CutDepths>> {
    query.recording.cache.get_or_compute(ty.name.clone(), || {
        let depth =
            |cell| match StackId::from_cell(cell).map(|id| query.recording.symbols.stack(id)) {
                Some(stack) if !stack.is_truncated && !stack.frames.is_empty() => NULL,
                stack => stack.map_or(0, |stack| stack.frames.len() as i64),
            };
        let stacks = query.column(ty, STACK)?;
        Ok(CutDepths(Vectors(
            stacks.0.par_iter().map(|stacks| Vector::new(stacks.map(depth))).collect(),
        )))
    })
}

pub fn stack_notes(query: Query, tally: Tally) -> Result<Vec<String>> {
    const DEEPER: &str = "-XX:FlightRecorderOptions=stackdepth=2048";
    let share = |count| units::percent(units::share(count, tally.events));
    let mut notes = Vec::new();
    if tally.cut > 0 {
        let is_worth_it = tally.cut * 10 > tally.events && tally.cut_depth < DEEPEST_RECORDED;
        let remedy = match is_worth_it && Jdk::of(query)?.takes(DEEPER) {
            true => format!("; record with {DEEPER} to see their roots"),
            false => String::new(),
        };
        notes.push(format!(
            "{} of stacks are cut at {} frames{remedy}.",
            share(tally.cut),
            tally.cut_depth
        ));
    }
    if tally.without_stack > 0 {
        notes.push(format!("{} have no stack.", share(tally.without_stack)));
    }
    Ok(notes)
}

/// Counts the events that a frame filter might have judged otherwise, had their stacks been whole.
pub fn unjudged(query: Query, source: &Source) -> Result<Option<String>> {
    let Some(verdicts) = query.frame_verdicts()? else { return Ok(None) };
    let others = query.selection.without(|filter| matches!(filter, Filter::Frame { .. }));
    let count = |[kept, dropped]: &mut [i64; 2], block: WeightedRows| {
        let verdicts = block.rows.column(STACK).map(|cell| verdicts.of(StackId::from_cell(cell)));
        for (verdict, _) in
            izip!(verdicts, block.involved()).filter(|(it, counted)| it.is_in_doubt && *counted)
        {
            *(if verdict.is_kept { &mut *kept } else { &mut *dropped }) += 1;
        }
    };
    let counts = source.fold(query.with(&others), (&[STACK], false), Default::default, count)?;
    let [kept, dropped] = [0, 1].map(|which| counts.iter().map(|count| count[which]).sum::<i64>());
    let fate = match (kept, dropped) {
        (0, 0) => return Ok(None),
        (0, _) => "left out".to_owned(),
        (_, 0) => "kept".to_owned(),
        _ => format!("{} of them kept", units::count(kept)),
    };
    let stacks = units::counted(kept + dropped, "cut or missing stack");
    Ok(Some(format!("The frame filter could not judge {stacks} ({fate}).")))
}

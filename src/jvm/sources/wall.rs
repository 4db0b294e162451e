//! Works out from wall-clock samples what threads were doing, where no event says so.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::{Itertools, izip};

use super::part::SourcePart;
use crate::Result;
use crate::jvm::sampling::{Sampler, Samplings};
use crate::jvm::settings::text;
use crate::jvm::waits::activity::Doing;
use crate::jvm::waits::{idle, wait};
use crate::model::{Activity, Source, event, field};
use crate::query::{Correction, Input, Mask, Measure, Query, Rows, Subset};
use crate::store::{
    Block, DURATION, EventType, Footprint, JvmId, Recording, STACK, Vector, Vectors,
};

/// Those that [`WallClassifier::doings`] reads.
pub(super) const FIELDS: [&str; 2] = [STACK, field::state];

pub(crate) struct WallClassifier {
    /// What a thread that is not running is doing, by its stack.
    waits: HashMap<i64, Doing>,
    /// What each JVM has better evidence of. Samples of it would count the same time again.
    recorded: HashSet<(JvmId, Activity)>,
}

impl Footprint for WallClassifier {
    fn bytes(&self) -> usize {
        16 * (self.waits.len() + self.recorded.len())
    }
}

impl WallClassifier {
    pub fn of(query: Query, samples: &Input) -> Result<Arc<Self>> {
        let overrides = query.selection.cleared();
        let query = query.with(&overrides);
        query.recording.cache.get_or_compute((samples.clone(), overrides.clone()), || {
            Ok(Self {
                waits: idle::doings(query, &samples.event_type, |it| {
                    wait::activity(it).or(Some(Activity::Wait))
                })?,
                recorded: recorded(query)?,
            })
        })
    }

    /// Clears the weights of the samples that are not needed.
    pub fn doings(&self, query: Query, rows: &Rows, weights: &mut [i64]) -> Vec<Doing> {
        // Datadog's profiler gives the Java state, in which a thread that reads a socket is runnable.
        let has_java_states = &*rows.event_type().name == event::DATADOG_METHOD_SAMPLE;
        let judge = |(row, weight): (usize, &mut i64)| {
            let wait = self.waits.get(&rows.column(STACK).get(row)).copied();
            let wait = wait.unwrap_or((true, Activity::Wait));
            let doing = match text(query, rows, field::state, row).as_deref() {
                Some("CONTENDED" | "BLOCKED") => (false, Activity::Lock),
                _ if has_java_states && wait.1 == Activity::Socket => wait,
                Some("STATE_RUNNABLE" | "RUNNABLE") => (false, Activity::Running),
                _ => wait,
            };
            if self.recorded.contains(&(rows.block.jvm, doing.1)) {
                *weight = 0;
            }
            doing
        };
        weights.iter_mut().enumerate().map(judge).collect()
    }
}

/// The samples that stand for waits of an activity, or of any, where no event records them.
pub(super) fn waits(
    recording: &Recording,
    activity: Option<Activity>,
    is_idle: bool,
) -> Vec<SourcePart> {
    macro_rules! subsets {
        ($($is_idle:literal $activity:ident),*) => {[$((
            ($is_idle, Activity::$activity),
            Subset {
                name: concat!("wall samples: ", stringify!($is_idle $activity)),
                fields: &FIELDS,
                mask: |query, ty| doing(query, ty, ($is_idle, Activity::$activity)),
            },
        )),*]};
    }
    static SUBSETS: [(Doing, Subset); 10] = subsets![
        false Lock, false File, false Wait, false Park, false Sleep, false Socket,
        true Wait, true Park, true Sleep, true Socket
    ];
    static SPANS: Correction =
        Correction { name: "wall spans", fields: &[DURATION], is_of_samples: true, correct: spans };
    let is_present = |samples: &SourcePart| {
        let ty = recording.event_type(&samples.input.event_type);
        // The JVM's own samples are never of wall time, and there may be millions.
        let is_possible =
            |it: &Block| samples.input.subset.is_none() || recording.is_from_profiler(it.segment);
        ty.blocks.iter().any(is_possible)
    };
    let wanted =
        SUBSETS.iter().filter(|(it, _)| it.0 == is_idle && activity.is_none_or(|own| own == it.1));
    let all = Source::Wall.parts().into_iter().filter(is_present).cartesian_product(wanted);
    let part = |(samples, (doing, subset)): (SourcePart, &'static (Doing, Subset))| SourcePart {
        activity: Some(doing.1),
        is_idle,
        ..SourcePart::new(samples.input.only(subset).corrected(&SPANS), Measure::Time)
    };
    all.map(part).collect()
}

fn samples_of(ty: &EventType) -> SourcePart {
    let mut parts = Source::Wall.parts().into_iter();
    parts.find(|part| part.input.event_type == ty.name).expect("it is a type of wall-clock samples")
}

fn doing(query: Query, ty: &EventType, wanted: Doing) -> Result<Mask> {
    let (samples, mut kept) = (samples_of(ty).input, vec![None; ty.blocks.len()]);
    let scan = query.scan(&samples, &FIELDS)?;
    if scan.blocks().next().is_some() {
        let judge = WallClassifier::of(query, &samples)?;
        for rows in scan.blocks() {
            let mut weights = rows.weights(Measure::Count, &rows.counted());
            let doings = izip!(judge.doings(query, &rows, &mut weights), weights);
            kept[rows.index] = Some(doings.map(|it| it == (wanted, 1)).collect_vec());
        }
    }
    Ok(Mask::by_block(kept.len(), |block| kept[block].clone().unwrap_or_default()))
}

/// A sample lasts its period, and a batch that of each sample in it.
fn spans(query: Query, ty: &EventType, _: &str) -> Result<Option<Vectors>> {
    let (weighing, samplings) = (samples_of(ty).weighing(), Samplings::of(query)?);
    let scan = query.scan(&Input::new(&ty.name), &weighing.fields().collect_vec())?;
    let columns = scan.blocks().map(|rows| {
        let period = samplings.0[rows.block.segment].period(Sampler::Wall);
        let counts = weighing.weights(&rows, &rows.counted()).into_iter();
        Vector::new(counts.map(|count| count.saturating_mul(period)).collect())
    });
    Ok(Some(Vectors(columns.collect())))
}

fn recorded(query: Query) -> Result<HashSet<(JvmId, Activity)>> {
    let (recording, mut recorded) = (query.recording, HashSet::default());
    for source in [Source::CpuTime, Source::Cpu] {
        if source == Source::CpuTime || source.period(query)?.is_some() {
            recorded.extend(source.jvms(query)?.into_iter().map(|jvm| (jvm, Activity::Running)));
        }
    }
    for part in super::waits::parts() {
        let ty = recording.event_type(&part.input.event_type);
        // async-profiler records only the parks that acquire a lock.
        let blocks = ty.blocks.iter().filter(|block| {
            part.activity == Some(Activity::Lock) || !recording.is_from_profiler(block.segment)
        });
        recorded.extend(blocks.filter_map(|block| Some((block.jvm, part.activity?))));
    }
    let pauses = recording.event_type(event::GC_PHASE_PAUSE);
    recorded.extend(pauses.blocks.iter().map(|block| (block.jvm, Activity::Safepoint)));
    Ok(recorded)
}

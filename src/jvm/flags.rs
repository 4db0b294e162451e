//! The values of a JVM's `-XX` flags, whoever set them.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::izip;

use crate::Result;
use crate::input::FieldKind;
use crate::model::{event, field};
use crate::query::Query;
use crate::store::{Footprint, JvmId, TextId};

const TYPES: [&str; 5] = [
    event::BOOLEAN_FLAG,
    event::INT_FLAG,
    event::UNSIGNED_INT_FLAG,
    event::LONG_FLAG,
    event::UNSIGNED_LONG_FLAG,
];

#[derive(Clone, Copy)]
pub(super) struct Flag {
    /// A switch is 0 or 1.
    pub value: i64,
    /// The JVM chose the value, and no option did.
    pub is_automatic: bool,
}

#[derive(Default)]
pub(super) struct Flags(HashMap<Arc<str>, Flag>);

impl Footprint for Flags {
    fn bytes(&self) -> usize {
        40 * self.0.len()
    }
}

impl Flags {
    pub fn of(query: Query, jvm: JvmId) -> Result<Arc<Self>> {
        let (recording, mut flags) = (query.recording, Self::default());
        let text = |cell| TextId::from_cell(cell).map(|id| recording.symbols.text(id));
        recording.cache.get_or_compute(jvm, || {
            for ty in TYPES.map(|name| recording.event_type(name)) {
                // Every chunk repeats them.
                let Some(block) = ty.blocks.iter().find(|block| block.jvm == jvm) else { continue };
                let field = |name| if ty.has(name, FieldKind::Text) { name } else { "" };
                let fields = [field(field::name), field::value, field(field::origin)];
                let columns =
                    recording.columns_of_blocks(&ty, vec![block.clone()], &fields, query.task)?;
                let [names, values, origins] = [0, 1, 2].map(|at| columns[at].0[0].values());
                flags.0.extend(izip!(names, values, origins).filter_map(
                    |(name, value, origin)| {
                        let is_automatic =
                            text(origin).is_some_and(|it| matches!(&**it, "Default" | "Ergonomic"));
                        Some((text(name)?.clone(), Flag { value, is_automatic }))
                    },
                ));
            }
            Ok(flags)
        })
    }

    pub fn get(&self, name: &str) -> Option<Flag> {
        self.0.get(name).copied()
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.get(name).is_some_and(|flag| flag.value == 1)
    }
}

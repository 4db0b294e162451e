//! Carries decoded columns over to the next snapshot of a recording that is being followed.

use std::sync::Arc;

use foldhash::HashMap;

use super::column::Vector;
use super::event_type::{Block, EventType};
use super::recording::Recording;
use crate::input::{FieldInfo, FieldKind, Segment};
use crate::model::Unit;

/// A finished segment, an event type, a field and a block's rows.
type BlockKey = ([i64; 3], Arc<str>, String, std::ops::Range<usize>);

/// The columns that the snapshot before had decoded, until this one asks for them.
#[derive(Default)]
pub(super) struct Inheritance(parking_lot::Mutex<HashMap<BlockKey, Vector>>);

impl Inheritance {
    /// Collects columns for a snapshot that starts `later` ns after `old` and shares its symbols.
    pub fn of(old: &Recording, later: i64) -> Self {
        let mut columns = HashMap::default();
        for ty in old.event_types().filter(|ty| ty.count > 0) {
            for field in &ty.fields {
                let Some(decoded) = old.decoded_column(ty, &field.name) else { continue };
                let shift = if field.kind == FieldKind::Integer(Unit::Instant) { later } else { 0 };
                for (block, values) in ty.blocks.iter().zip(&decoded.0) {
                    let key = key(&*old.segments[block.segment], ty, field, block);
                    columns.extend(key.map(|key| (key, values.lowered(shift))));
                }
            }
        }
        Self(columns.into())
    }

    /// The fields of each block, if all of them are here.
    pub fn take(
        &self,
        segment: &dyn Segment,
        ty: &EventType,
        blocks: &[Block],
        fields: &[&FieldInfo],
    ) -> Option<Vec<Vec<Vector>>> {
        let mut columns = self.0.lock();
        if columns.is_empty() {
            return None;
        }
        let of_block =
            |block| fields.iter().map(|it| columns.remove(&key(segment, ty, it, block)?)).collect();
        blocks.iter().map(of_block).collect()
    }
}

fn key(
    segment: &dyn Segment,
    ty: &EventType,
    field: &FieldInfo,
    block: &Block,
) -> Option<BlockKey> {
    Some((segment.lasting_id()?, ty.name.clone(), field.name.clone(), block.rows.clone()))
}

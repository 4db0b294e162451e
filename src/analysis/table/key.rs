//! The columns that rules and panes read from tables, spelled as their keys in JSON.

#![allow(non_upper_case_globals)]

use crate::query::Table;

/// Only this file can make one, so a misspelled key does not compile.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ColumnKey(&'static str);

impl ColumnKey {
    pub const SELF: Self = Self("self");
    pub const TYPE: Self = Self("type");
}

impl Table {
    /// The position of a column.
    pub fn find(&self, key: ColumnKey) -> Option<usize> {
        self.column(key.0)
    }
}

macro_rules! keys {
    ($($name:ident)*) => { $(pub const $name: ColumnKey = ColumnKey(stringify!($name));)* };
}

keys! {
    algorithm bytes category cause class collector count deadlock dumps duration_ns finalized
    growth_bytes heap_after_bytes id invocations issuer jvm_arguments key_bits key_type kind
    line loaded lock longest_pause_ns lost max_age_ns max_bytes max_ns method min_age_ns
    min_free_bytes operation p50_age_ns p50_ns p99_ns path pause_ns periods real_ns reason
    safepoint samples self_share share stack stall_ns stalls start state stuck_ns subject
    system_ns thread threads throttled_ns times_full total_ns total_share unloaded user_ns
    valid_until worst_second_ns
}

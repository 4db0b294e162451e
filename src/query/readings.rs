//! The first and last readings of gauges and counters, which periodic events report.

use foldhash::HashMap;

use super::table::Cell;
use crate::store::JvmId;

/// One gauge or counter: its JVM, and the value that tells it from the others in its group.
pub(super) type Meter = (JvmId, i64);

type Reading = (i64, Cell);

/// For each meter, its first and its last reading.
#[derive(Clone, Default)]
pub(super) struct Readings(HashMap<Meter, [Reading; 2]>);

impl Readings {
    pub fn add(&mut self, meter: Meter, reading: Reading) {
        match self.0.get_mut(&meter) {
            Some([_, last]) if reading > *last => *last = reading,
            Some([first, _]) if reading < *first => *first = reading,
            Some(_) => {}
            None => drop(self.0.insert(meter, [reading.clone(), reading])),
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (meter, ends) in other.0 {
            ends.into_iter().for_each(|reading| self.add(meter, reading));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Starts each meter from the last of its `earlier` readings, so that adjacent ranges add up.
    pub fn continue_from(&mut self, earlier: Self) {
        for (meter, [_, last]) in earlier.0 {
            self.0.entry(meter).and_modify(|[first, _]| *first = last);
        }
    }

    pub fn last_times(&self) -> impl Iterator<Item = (JvmId, i64)> {
        self.0.iter().map(|(&(jvm, _), [_, last])| (jvm, last.0))
    }

    /// Forgets the meters that were not read at their JVM's time.
    pub fn retain_read_at(&mut self, times: &HashMap<JvmId, i64>) {
        self.0.retain(|(jvm, _), [_, last]| times.get(jvm) == Some(&last.0));
    }

    pub fn first(&self) -> Cell {
        total(self.0.values().map(|[first, _]| first.clone()))
    }

    pub fn last(&self) -> Cell {
        total(self.0.values().map(|[_, last]| last.clone()))
    }

    /// The growth is null, rather than zero, until some meter has been read twice.
    pub fn growth(&self) -> Cell {
        match (self.first(), self.last()) {
            _ if self.0.values().all(|[first, last]| first.0 == last.0) => Cell::Null,
            (Cell::Integer(first), Cell::Integer(last)) => last.saturating_sub(first).into(),
            (Cell::Float(first), Cell::Float(last)) => Cell::Float(last - first),
            _ => Cell::Null,
        }
    }
}

/// The numbers of several meters add up. For any other value, the latest wins.
fn total(readings: impl Iterator<Item = Reading>) -> Cell {
    let add = |earlier, later| match (earlier, later) {
        (Cell::Integer(a), Cell::Integer(b)) => Cell::Integer(a.saturating_add(b)),
        (Cell::Float(a), Cell::Float(b)) => Cell::Float(a + b),
        (_, later) => later,
    };
    itertools::sorted(readings).map(|(_, value)| value).reduce(add).unwrap_or_default()
}

//! The history behind Back and Forward.

const MAX_ENTRIES: usize = 500;

pub struct History<T> {
    /// There is always at least one entry.
    entries: Vec<T>,
    current: usize,
}

impl<T: PartialEq> History<T> {
    pub fn new(first: T) -> Self {
        Self { entries: vec![first], current: 0 }
    }

    pub fn current(&self) -> &T {
        &self.entries[self.current]
    }

    /// Adds an entry, and forgets those that were ahead.
    pub fn push(&mut self, entry: T) {
        if entry != *self.current() {
            self.entries.truncate(self.current + 1);
            self.entries.drain(..self.entries.len().saturating_sub(MAX_ENTRIES));
            self.current = self.entries.len();
            self.entries.push(entry);
        }
    }

    pub fn entries_mut(&mut self) -> &mut [T] {
        &mut self.entries
    }

    pub fn can_go(&self, steps: isize) -> bool {
        self.current.checked_add_signed(steps).is_some_and(|index| index < self.entries.len())
    }

    pub fn go(&mut self, steps: isize) {
        self.current = self.current.saturating_add_signed(steps).min(self.entries.len() - 1);
    }
}

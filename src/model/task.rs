//! A handle on long work, through which it is cancelled and reports its progress.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use super::error::{Error, Result};

#[derive(Debug, Clone, Default)]
pub struct Task(Arc<State>);

#[derive(Debug, Default)]
struct State {
    is_draft: bool,
    is_cancelled: AtomicBool,
    done: AtomicUsize,
    total: AtomicUsize,
}

impl Task {
    /// For a result that is shown for a moment during a drag. It may be an estimate.
    pub fn draft() -> Self {
        Self(Arc::new(State { is_draft: true, ..State::default() }))
    }

    pub fn is_draft(&self) -> bool {
        self.0.is_draft
    }

    pub fn cancel(&self) {
        self.0.is_cancelled.store(true, Relaxed);
    }

    /// Fails once the task is cancelled. Work calls this every few milliseconds.
    pub fn check(&self) -> Result<()> {
        if self.0.is_cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    pub fn add_work(&self, amount: usize) {
        self.0.total.fetch_add(amount, Relaxed);
    }

    pub fn advance(&self, amount: usize) {
        self.0.done.fetch_add(amount, Relaxed);
    }

    /// From 0 to 1.
    pub fn progress(&self) -> f32 {
        self.0.done.load(Relaxed) as f32 / self.0.total.load(Relaxed).max(1) as f32
    }
}

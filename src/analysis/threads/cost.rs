//! Time that threads spent in one place.

use crate::jvm::origin::OwnCode;
use crate::jvm::waits::activity::Doing;
use crate::jvm::waits::wait;
use crate::jvm::waits::wait::{Wait, WaitKind};
use crate::model::{Activity, NULL};
use crate::store::{Method, StackId, Symbols};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Cost {
    pub activity: Activity,
    pub is_idle: bool,
    /// It is `None` for running, and for time that the JVM stops threads.
    pub kind: Option<WaitKind>,
    /// It is a wait inside the client of a network protocol.
    pub is_in_client: bool,
    pub stack: Option<StackId>,
    pub time: i64,
    /// How many events recorded it. Time that is only inferred has none.
    pub count: i64,
}

impl Cost {
    pub fn new((is_idle, activity): Doing, stack: i64, time: i64, count: i64) -> Self {
        let stack = StackId::from_cell(stack);
        Self { activity, is_idle, kind: None, is_in_client: false, stack, time, count }
    }

    pub fn methods<'a>(&self, symbols: &'a Symbols) -> Vec<&'a Method> {
        wait::methods(symbols, self.stack.map_or(NULL, |id| id.0.into()))
    }

    /// Reads from its stack what it is a wait for.
    pub fn classified(self, frames: &[&Method], own_code: &OwnCode) -> Self {
        if matches!(self.activity, Activity::Running | Activity::Stall | Activity::Safepoint) {
            return self;
        }
        let wait = Wait::new(frames, self.activity, own_code);
        Self { kind: Some(wait.kind), is_in_client: wait.is_in_client(), ..self }
    }
}

pub(crate) fn time_of<'a>(costs: impl IntoIterator<Item = &'a Cost>) -> i64 {
    costs.into_iter().map(|cost| cost.time).fold(0, i64::saturating_add)
}

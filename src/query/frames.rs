//! Judges stacks by the selection's frame filters.

use rayon::prelude::*;

use super::Filter;
use crate::Result;
use crate::store::{Footprint, Stack, StackId, Symbols};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Verdict {
    /// Going by the frames that were recorded.
    pub is_kept: bool,
    /// Frames that are missing from the stack could have changed the answer.
    pub is_in_doubt: bool,
}

/// For every stack that had been decoded when it was made.
pub struct FrameVerdicts {
    by_stack: Vec<Verdict>,
    without_stack: Verdict,
}

impl FrameVerdicts {
    pub(super) fn new(symbols: &Symbols, stack_count: usize, filters: &[Filter]) -> Result<Self> {
        let frames: Vec<_> = symbols.frames().collect();
        let methods: Vec<_> = symbols.methods().collect();
        // For each filter, whether it excludes, and which frames match.
        let mut tests = Vec::new();
        for filter in filters {
            if let Filter::Frame { pattern, is_excluded } = filter {
                let regex = pattern.compile()?;
                let by_method: Vec<_> =
                    methods.iter().map(|method| regex.is_match(&method.name)).collect();
                let by_frame: Vec<_> =
                    frames.iter().map(|frame| by_method[frame.method.index()]).collect();
                tests.push((*is_excluded, by_frame));
            }
        }
        let judge = |stack: &Stack| {
            let mut verdict = Verdict { is_kept: true, is_in_doubt: false };
            for (is_excluded, matches) in &tests {
                let is_found = stack.frames.iter().any(|frame| matches[frame.index()]);
                if is_found && *is_excluded {
                    return Verdict { is_kept: false, is_in_doubt: false };
                }
                verdict.is_kept &= is_found || *is_excluded;
                verdict.is_in_doubt |= !is_found && stack.is_truncated;
            }
            verdict
        };
        let stacks = (0..stack_count as u32).into_par_iter();
        Ok(Self {
            by_stack: stacks.map(|id| judge(symbols.stack(StackId(id)))).collect(),
            without_stack: judge(&Stack { frames: Box::default(), is_truncated: true }),
        })
    }

    #[inline]
    pub fn of(&self, stack: Option<StackId>) -> Verdict {
        stack.map_or(self.without_stack, |id| self.by_stack[id.index()])
    }
}

impl Footprint for FrameVerdicts {
    fn bytes(&self) -> usize {
        self.by_stack.bytes()
    }
}

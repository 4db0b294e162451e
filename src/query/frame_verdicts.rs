//! Judges every stack by the selection's frame filters.

use rayon::prelude::*;

use super::frames::FramePattern;
use super::selection::Filter;
use crate::Result;
use crate::store::{Footprint, Stack, StackId, Symbols};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FrameVerdict {
    /// Whether the frames that were recorded pass the filters.
    pub is_kept: bool,
    /// Frames that are missing from the stack could have changed the answer.
    pub is_in_doubt: bool,
}

/// The verdicts on all stacks that had been decoded when this was made.
pub struct FrameVerdicts {
    by_stack: Vec<FrameVerdict>,
    without_stack: FrameVerdict,
}

impl FrameVerdicts {
    pub(super) fn new(symbols: &Symbols, stack_count: usize, filters: &[Filter]) -> Result<Self> {
        let mut tests = Vec::new();
        for filter in filters {
            if let Filter::Frame { pattern, is_excluded } = filter {
                // These go by the stack as it was recorded, so a lost end leaves no doubt.
                let is_certain = matches!(
                    pattern,
                    FramePattern::NoStack
                        | FramePattern::Site(_)
                        | FramePattern::Innermost(_)
                        | FramePattern::Path(_)
                );
                tests.push((*is_excluded, is_certain, pattern.test(symbols)?));
            }
        }
        let judge = |stack: &Stack| {
            let mut verdict = FrameVerdict { is_kept: true, is_in_doubt: false };
            for (is_excluded, is_certain, test) in &tests {
                let is_found = test(stack);
                if is_found && *is_excluded {
                    return FrameVerdict { is_kept: false, is_in_doubt: false };
                }
                verdict.is_kept &= is_found || *is_excluded;
                verdict.is_in_doubt |= !is_found && stack.is_truncated && !is_certain;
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
    pub fn of(&self, stack: Option<StackId>) -> FrameVerdict {
        stack.map_or(self.without_stack, |id| self.by_stack[id.index()])
    }
}

impl Footprint for FrameVerdicts {
    fn bytes(&self) -> usize {
        self.by_stack.bytes()
    }
}

//! A recording's texts, threads, methods, frames and stacks, merged across segments by content.
//!
//! Ids depend on the order in which threads decode, so no output may be ordered by them.

use std::sync::{Arc, OnceLock};

use super::class_names::takes_stacks;
use super::generated::stable_class_name;
use super::interner::Interner;
use super::jvm::JvmId;
use super::method::Method;
use super::thread::{Successions, Thread};
use crate::input::{FrameKind, Interning, RecordedMethod, RecordedThread};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            /// The id in a column, unless that is null.
            #[inline]
            pub fn from_cell(cell: i64) -> Option<Self> {
                u32::try_from(cell).ok().map(Self)
            }

            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

id!(TextId);
id!(ThreadId);
id!(MethodId);
id!(
    /// A method together with how it was recorded. Columns hold these.
    RecordedMethodId
);
id!(FrameId);
id!(StackId);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Frame {
    pub method: MethodId,
    /// The class as the JVM knew it, with any address or counter.
    pub real_class: TextId,
    /// Glue for lambdas, method handles or sampling, which Java's own stack traces leave out.
    pub is_hidden: bool,
    pub line: Option<u32>,
    pub kind: FrameKind,
}

#[derive(Debug)]
pub struct Stack {
    /// The frames run from the outermost caller to the innermost frame.
    pub frames: Box<[FrameId]>,
    /// The outer end is missing.
    pub is_truncated: bool,
}

#[derive(Default)]
pub struct Symbols {
    texts: Interner<Arc<str>>,
    threads: Interner<Thread>,
    methods: Interner<Arc<Method>>,
    /// Each method as a frame without a line or kind, with the text that it was recorded as.
    recorded_methods: Interner<(Frame, [Box<str>; 3])>,
    frames: Interner<Frame>,
    stacks: Interner<Stack>,
    pub(super) successions: OnceLock<Successions>,
}

impl Symbols {
    pub fn text(&self, id: TextId) -> &Arc<str> {
        self.texts.get(id.0)
    }

    pub fn thread(&self, id: ThreadId) -> &Thread {
        self.threads.get(id.0)
    }

    pub fn method(&self, id: MethodId) -> &Arc<Method> {
        self.methods.get(id.0)
    }

    pub fn recorded_method(&self, id: RecordedMethodId) -> Frame {
        self.recorded_methods.get(id.0).0
    }

    #[inline]
    pub fn frame(&self, id: FrameId) -> Frame {
        *self.frames.get(id.0)
    }

    #[inline]
    pub fn stack(&self, id: StackId) -> &Stack {
        self.stacks.get(id.0)
    }

    /// The methods of the stack in a column's cell, innermost first, including hidden ones.
    pub fn innermost_methods(&self, cell: i64) -> impl Iterator<Item = &Method> {
        let frames =
            StackId::from_cell(cell).into_iter().flat_map(|id| self.stack(id).frames.iter().rev());
        frames.map(|&frame| &**self.method(self.frame(frame).method))
    }

    /// The frames that are not hidden, from the innermost outwards.
    pub fn visible_frames<'a>(
        &'a self,
        stack: &'a Stack,
    ) -> impl DoubleEndedIterator<Item = (Frame, &'a Arc<Method>)> {
        let frames = stack.frames.iter().rev().map(|&id| self.frame(id));
        frames.filter(|frame| !frame.is_hidden).map(|frame| (frame, self.method(frame.method)))
    }

    /// The threads in order of id. This and its siblings give what has been decoded so far.
    pub fn threads(&self) -> impl ExactSizeIterator<Item = &Thread> {
        (0..self.threads.len() as u32).map(|id| self.threads.get(id))
    }

    pub fn methods(&self) -> impl ExactSizeIterator<Item = &Arc<Method>> {
        (0..self.methods.len() as u32).map(|id| self.methods.get(id))
    }

    pub fn frames(&self) -> impl ExactSizeIterator<Item = Frame> {
        (0..self.frames.len() as u32).map(|id| *self.frames.get(id))
    }

    pub fn stack_count(&self) -> usize {
        self.stacks.len()
    }

    /// `callers`, with a frame of `method` as the innermost.
    pub(super) fn push_frame(&self, callers: Option<StackId>, method: RecordedMethodId) -> StackId {
        let callers = callers.map(|id| self.stack(id));
        let outer = callers.iter().flat_map(|stack| stack.frames.iter().map(|frame| frame.0));
        let innermost = self.frames.intern(&self.recorded_method(method));
        let frames: Vec<_> = outer.chain([innermost]).collect();
        StackId(self.intern_stack(&frames, callers.is_some_and(|stack| stack.is_truncated)))
    }

    pub fn intern_text(&self, text: &str) -> u32 {
        self.texts.intern_with(text, |known| &**known == text, || text.into())
    }

    fn intern_stack(&self, frames: &[u32], is_truncated: bool) -> u32 {
        // With no early exit, this compares many frames at once.
        let is_same = |known: &Stack| {
            (known.is_truncated, known.frames.len()) == (is_truncated, frames.len())
                && known.frames.iter().zip(frames).fold(0, |differ, (a, b)| differ | (a.0 ^ b)) == 0
        };
        let make = || Stack { frames: frames.iter().copied().map(FrameId).collect(), is_truncated };
        self.stacks.intern_with(frames, is_same, make)
    }
}

/// Interns what the segments of one JVM hold.
pub(super) struct JvmSymbols<'a>(pub &'a Symbols, pub JvmId);

impl Interning for JvmSymbols<'_> {
    fn text(&self, text: &str) -> u32 {
        self.0.intern_text(text)
    }

    fn class(&self, name: &str) -> u32 {
        self.0.intern_text(&stable_class_name(name))
    }

    fn thread(&self, thread: RecordedThread) -> u32 {
        self.0.threads.intern(&Thread::new(&thread, self.1))
    }

    fn method(&self, recorded: RecordedMethod) -> u32 {
        let texts = [&*recorded.class, &*recorded.name, &*recorded.descriptor];
        let matches = |(frame, known): &(Frame, [Box<str>; 3])| {
            known.each_ref().map(|text| &**text) == texts
                && frame.is_hidden
                    == (recorded.is_hidden || takes_stacks(self.0.method(frame.method).class()))
        };
        self.0.recorded_methods.intern_with(texts, matches, || {
            let method = Method::new(&recorded);
            let frame = Frame {
                is_hidden: recorded.is_hidden || takes_stacks(method.class()),
                method: MethodId(self.0.methods.intern(&Arc::new(method))),
                real_class: TextId(
                    self.0.intern_text(&super::class_names::java_class_name(&recorded.class)),
                ),
                line: None,
                kind: FrameKind::Unknown,
            };
            (frame, texts.map(Box::from))
        })
    }

    fn frame(&self, method: Option<u32>, line: i32, kind: FrameKind) -> u32 {
        let method = method.unwrap_or_else(|| {
            let (class, descriptor) = Default::default();
            self.method(RecordedMethod {
                class,
                name: "[unknown]".into(),
                descriptor,
                is_hidden: false,
            })
        });
        let line = u32::try_from(line).ok().filter(|&line| line > 0);
        self.0.frames.intern(&Frame {
            line,
            kind,
            ..self.0.recorded_method(RecordedMethodId(method))
        })
    }

    fn stack(&self, frames: &[u32], is_truncated: bool) -> u32 {
        self.0.intern_stack(frames, is_truncated)
    }
}

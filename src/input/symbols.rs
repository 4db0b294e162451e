//! The texts, threads, methods and stacks that columns refer to by id.

use std::borrow::Cow;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum FrameKind {
    Interpreted,
    Compiled,
    Inlined,
    /// A Java method declared `native`.
    Native,
    /// C, C++ or kernel code, which only async-profiler sees.
    Foreign,
    Unknown,
}

impl FrameKind {
    pub const ALL: [Self; 6] = [
        Self::Interpreted,
        Self::Compiled,
        Self::Inlined,
        Self::Native,
        Self::Foreign,
        Self::Unknown,
    ];
}

#[derive(Clone)]
pub struct RecordedThread<'a> {
    pub java_name: Cow<'a, str>,
    pub os_name: Cow<'a, str>,
    pub java_id: i64,
    pub os_id: i64,
    pub is_virtual: bool,
}

pub struct RecordedMethod<'a> {
    pub class: Cow<'a, str>,
    pub name: Cow<'a, str>,
    pub descriptor: Cow<'a, str>,
    pub is_hidden: bool,
}

/// Gives equal things equal ids, whichever segment they come from.
pub trait Interning: Sync {
    fn text(&self, text: &str) -> u32;
    /// The id of a text, for a class name as the JVM writes it.
    fn class(&self, name: &str) -> u32;
    fn thread(&self, thread: RecordedThread) -> u32;
    fn method(&self, method: RecordedMethod) -> u32;
    fn frame(&self, method: Option<u32>, line: i32, kind: FrameKind) -> u32;
    /// `frames` start with the outermost.
    fn stack(&self, frames: &[u32], is_truncated: bool) -> u32;
}

//! Judges stacks by the selection's frame filters.

use std::fmt;
use std::sync::Arc;

use rayon::prelude::*;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::Filter;
use super::selection::compile_regex;
use crate::Result;
use crate::store::{CallPath, Footprint, Frame, Method, Stack, StackId, Symbols, simple_name};

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FramePattern {
    /// `package.Class.name`, with all its overloads.
    Method(String),
    /// Searched for anywhere in that name.
    Regex(String),
    Overload(Arc<Method>),
    Line(Arc<Method>, Option<u32>),
    Class(String),
    Package(String),
    /// The method is the stack's [site](site_of).
    Site(Arc<Method>),
    /// The method is the stack's top frame.
    Innermost(Arc<Method>),
    NoStack,
    /// The stack starts with these calls.
    Path(CallPath),
}

type Test<'a> = Box<dyn Fn(&Stack) -> bool + Sync + 'a>;

impl FramePattern {
    /// A pasted name such as `Outer$Inner.run` is also meant as it stands.
    pub fn regex(pattern: &str) -> Result<Regex> {
        compile_regex(pattern)?;
        compile_regex(&format!("(?:{pattern})|{}", regex::escape(pattern)))
    }

    /// The one method that it is about, if there is one.
    pub fn method(&self) -> Option<&Arc<Method>> {
        match self {
            Self::Overload(method)
            | Self::Line(method, _)
            | Self::Site(method)
            | Self::Innermost(method) => Some(method),
            Self::Path(path) => path.method(),
            _ => None,
        }
    }

    /// For the frames that have been decoded so far.
    pub fn test<'a>(&'a self, symbols: &'a Symbols) -> Result<Test<'a>> {
        let frames: Vec<_> = symbols.frames().collect();
        let anywhere = |matches: &dyn Fn(&Method) -> bool, line: Option<Option<u32>>| -> Test {
            let by_method: Vec<_> = symbols.methods().map(|method| matches(method)).collect();
            let is_match = |frame: &Frame| {
                by_method[frame.method.index()] && line.is_none_or(|line| line == frame.line)
            };
            let by_frame: Vec<_> = frames.iter().map(is_match).collect();
            Box::new(move |stack| stack.frames.iter().any(|frame| by_frame[frame.index()]))
        };
        Ok(match self {
            Self::Method(name) => anywhere(&|method| method.is_named(name), None),
            Self::Regex(pattern) => {
                let regex = Self::regex(pattern)?;
                anywhere(&|method| regex.is_match(&method.name), None)
            }
            Self::Overload(wanted) => anywhere(&|method| method.is(wanted), None),
            Self::Line(wanted, line) => anywhere(&|method| method.is(wanted), Some(*line)),
            Self::Class(name) => anywhere(&|method| method.class() == name, None),
            Self::Package(name) => anywhere(&|method| method.package() == name, None),
            Self::Site(wanted) => {
                Box::new(move |stack| site_of(stack, symbols).is_some_and(|site| site.is(wanted)))
            }
            Self::Innermost(wanted) => Box::new(move |stack| {
                stack
                    .frames
                    .last()
                    .is_some_and(|&id| symbols.method(symbols.frame(id).method).is(wanted))
            }),
            Self::NoStack => Box::new(|stack| stack.frames.is_empty()),
            Self::Path(path) => {
                let path = Vec::from(path.clone());
                Box::new(move |stack| {
                    let methods =
                        symbols.visible_frames(stack).rev().map(|(_, method)| Some(method));
                    let start = stack.is_truncated.then_some(None).into_iter().chain(methods);
                    let is_same = |(step, wanted): &(
                        Option<&Arc<Method>>,
                        &Option<Arc<Method>>,
                    )| match (step, wanted) {
                        (Some(step), Some(wanted)) => step.is(wanted),
                        _ => step.is_none() && wanted.is_none(),
                    };
                    start.zip(&path).take_while(is_same).count() == path.len()
                })
            }
        })
    }
}

impl fmt::Display for FramePattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Regex(regex) => write!(f, "/{regex}/"),
            Self::Method(name) => {
                f.write_str(&name[name.rmatch_indices('.').nth(1).map_or(0, |(at, _)| at + 1)..])
            }
            Self::Line(method, Some(line)) => write!(f, "{}:{line}", method.short_name()),
            Self::Overload(method) | Self::Line(method, None) => f.write_str(method.short_name()),
            Self::Class(name) => write!(f, "class {}", simple_name(name)),
            Self::Package(name) => write!(f, "package {name}"),
            Self::Site(method) => write!(f, "site {}", method.short_name()),
            Self::Innermost(method) => write!(f, "{} on top", method.short_name()),
            Self::NoStack => f.write_str("no stack"),
            Self::Path(_) => {
                write!(f, "path to {}", self.method().map_or("[truncated]", |it| it.short_name()))
            }
        }
    }
}

/// Where a wait was asked for: the innermost frame outside the JDK. In a stack that is all the
/// JDK's, it is the innermost that is not part of the machinery of waiting. The
/// constructors on top of a new throwable's stack are passed over.
pub fn site_of<'a>(stack: &'a Stack, symbols: &'a Symbols) -> Option<&'a Arc<Method>> {
    const MACHINERY: [&str; 7] = [
        "java.util.concurrent.locks.",
        "jdk.internal.",
        "sun.nio.",
        "java.net.",
        "java.io.",
        "java.lang.Object.",
        "java.lang.Thread.sleep",
    ];
    let all = || symbols.visible_frames(stack).map(|(_, method)| method).filter(|it| it.is_java());
    let constructors = throwable_constructors(all());
    let methods = || all().skip(constructors);
    let in_jdk =
        || methods().find(|method| !MACHINERY.iter().any(|prefix| method.name.starts_with(prefix)));
    methods().find(|method| !method.is_jdk).or_else(in_jdk).or_else(|| all().next())
}

/// How many of a stack's innermost methods only construct the throwable that it is of.
pub fn throwable_constructors<'a>(methods: impl Iterator<Item = &'a Arc<Method>>) -> usize {
    let mut methods = methods.peekable();
    let is_throwable = methods.peek().is_some_and(|top| {
        matches!(&*top.name, "java.lang.Throwable.<init>" | "java.lang.Error.<init>")
    });
    methods.take_while(|it| is_throwable && it.bare_name() == "<init>").count()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Judgement {
    /// Going by the frames that were recorded.
    pub is_kept: bool,
    /// Frames that are missing from the stack could have changed the answer.
    pub is_in_doubt: bool,
}

/// For every stack that had been decoded when it was made.
pub struct FrameVerdicts {
    by_stack: Vec<Judgement>,
    without_stack: Judgement,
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
            let mut verdict = Judgement { is_kept: true, is_in_doubt: false };
            for (is_excluded, is_certain, test) in &tests {
                let is_found = test(stack);
                if is_found && *is_excluded {
                    return Judgement { is_kept: false, is_in_doubt: false };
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
    pub fn of(&self, stack: Option<StackId>) -> Judgement {
        stack.map_or(self.without_stack, |id| self.by_stack[id.index()])
    }
}

impl Footprint for FrameVerdicts {
    fn bytes(&self) -> usize {
        self.by_stack.bytes()
    }
}

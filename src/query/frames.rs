//! Patterns that pick stacks by their frames.

use std::fmt;
use std::sync::Arc;

use regex::Regex;

use crate::store::{CallPath, Frame, Method, Stack, Symbols, simple_name, site_of};
use crate::{Error, Result};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum FramePattern {
    /// `package.Class.name`, with all its overloads.
    Method(String),
    /// A pattern that may match anywhere in `package.Class.name`.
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

type StackPredicate<'a> = Box<dyn Fn(&Stack) -> bool + Sync + 'a>;

impl FramePattern {
    /// The pattern also matches literally, so that a pasted name such as `Outer$Inner.run` works.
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

    /// Makes a predicate that knows the frames that have been decoded so far.
    pub fn test<'a>(&'a self, symbols: &'a Symbols) -> Result<StackPredicate<'a>> {
        let frames: Vec<_> = symbols.frames().collect();
        let anywhere =
            |matches: &dyn Fn(&Method) -> bool, line: Option<Option<u32>>| -> StackPredicate {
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

pub(super) fn compile_regex(pattern: &str) -> Result<Regex> {
    Regex::new(pattern).map_err(|error| {
        let error = error.to_string();
        let cause = error.rsplit("error: ").next().unwrap_or_default();
        Error::Usage(format!("'{pattern}' is not a valid regular expression: {cause}."))
    })
}

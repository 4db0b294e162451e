//! How a stack becomes a path in the graph.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use crate::model::Activity;
use crate::query::Query;
use crate::store::{Frame, Method, StackId, Symbols, TextId, Thread, ThreadId, simple_name};

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Shape {
    /// Whether paths run from the innermost frames towards their callers.
    pub is_inverted: bool,
    pub by_thread: bool,
    pub by_line: bool,
    /// Adds the class that was allocated, thrown or locked, as an innermost frame.
    pub by_class: bool,
    pub keeps_hidden_frames: bool,
    /// Whether overloads share a box, for formats that name a frame without its parameters.
    pub joins_overloads: bool,
    /// The steps are applied in order.
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Step {
    pub kind: StepKind,
    pub method: Arc<Method>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum StepKind {
    /// Starts every stack at the method's outermost call, and drops stacks without it.
    Focus,
    /// Ends every stack at its innermost call, drops the others, and inverts the graph.
    Callers,
    /// Removes its frames, so that their weight and callees go to the caller.
    Merge,
    /// Joins its outermost call to its innermost, removing what is between them.
    CollapseRecursion,
    /// Drops the stacks that have it.
    Hide,
}

/// What a box stands for. The order is that of siblings.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Label {
    /// The root.
    All,
    Method {
        method: Arc<Method>,
        line: Option<u32>,
    },
    Thread(Arc<str>),
    Class(Arc<str>),
    /// Stands where the outer frames of a truncated stack would.
    Truncated,
    NoStack,
}

impl std::fmt::Display for Step {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let verb = match self.kind {
            StepKind::Focus => "Focus on",
            StepKind::Callers => "Callers of",
            StepKind::Merge => "Merged",
            StepKind::CollapseRecursion => "Collapsed",
            StepKind::Hide => "Hidden:",
        };
        write!(out, "{verb} {}", self.method.short_name())
    }
}

impl Shape {
    /// Turns the graph round. A view of callers has no other direction, so those steps go.
    pub fn invert(&mut self) {
        self.is_inverted = !self.shows_callers();
        self.steps.retain(|step| step.kind != StepKind::Callers);
    }

    pub fn shows_callers(&self) -> bool {
        self.is_inverted || self.steps.iter().any(|step| step.kind == StepKind::Callers)
    }
}

impl Label {
    pub fn method(&self) -> Option<&Arc<Method>> {
        if let Self::Method { method, .. } = self { Some(method) } else { None }
    }

    /// `package.Class.name`, or the like for what is not a method.
    pub fn name(&self) -> &str {
        match self {
            Self::All => "All",
            Self::Method { method, .. } => &method.name,
            Self::Thread(name) | Self::Class(name) => name,
            Self::Truncated => "[truncated]",
            Self::NoStack => "[no stack]",
        }
    }

    /// The name without its package, and then without its class too.
    pub fn short_names(&self) -> [Cow<'_, str>; 2] {
        match self {
            Self::Method { method, line } => [method.short_name(), method.bare_name()]
                .map(|name| line.map_or(name.into(), |line| format!("{name}:{line}").into())),
            Self::Class(name) => [simple_name(name); 2].map(Cow::from),
            other => [other.name(); 2].map(Cow::from),
        }
    }
}

/// What decides the path of an event.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Leaf {
    pub stack: Option<StackId>,
    pub thread: Option<ThreadId>,
    pub class: Option<TextId>,
    /// This is set only where the source mixes running with waiting.
    pub activity: Option<Activity>,
}

/// A place in a path: a frame's id, or a higher number for anything else.
pub(super) type PathItem = u32;

/// A [`Shape`], prepared for the symbols of one recording.
pub(crate) struct Shaper {
    is_inverted: bool,
    frames: Vec<Frame>,
    /// Whether each frame is folded into its caller.
    is_folded: Vec<bool>,
    /// Each step, with a flag for each frame that says whether it is of the step's method.
    steps: Vec<(StepKind, Vec<bool>)>,
    threads: HashMap<ThreadId, PathItem>,
    classes: HashMap<TextId, PathItem>,
    pub label_of_item: Vec<u32>,
}

impl Shaper {
    /// Also returns the sorted labels that [`Self::label_of_item`] points into.
    pub fn new(query: Query, shape: &Shape, leaves: &[Leaf]) -> (Self, Vec<Label>) {
        // Lines move from one version of a program to the next.
        let (symbols, by_line) = (&query.recording.symbols, shape.by_line && !query.is_matched);
        let frames = symbols.frames().collect_vec();
        let threads = leaves.iter().filter_map(|leaf| leaf.thread).unique().collect_vec();
        let classes = leaves.iter().filter_map(|leaf| leaf.class).unique().collect_vec();

        // Frames far outnumber their labels, which are slow to compare.
        let places = frames.iter().map(|frame| (frame.method, frame.line.filter(|_| by_line)));
        let (mut unsorted, mut known) = (vec![Label::All], HashMap::default());
        let mut add = |label| {
            unsorted.push(label);
            unsorted.len() - 1
        };
        let mut items = Vec::from_iter(places.map(|(method, line)| {
            let label = || {
                let method = query.name_of(symbols.method(method));
                let method =
                    if shape.joins_overloads { method.without_parameters().into() } else { method };
                add(Label::Method { method, line })
            };
            *known.entry((method, line)).or_insert_with(label)
        }));
        items.extend([Label::Truncated, Label::NoStack].map(&mut add));
        let first_thread = items.len() as PathItem;
        let thread_name =
            |it: &Thread| if query.is_matched { it.pool().into() } else { it.name.clone() };
        items.extend(threads.iter().map(|&id| add(Label::Thread(thread_name(symbols.thread(id))))));
        let first_class = items.len() as PathItem;
        items.extend(classes.iter().map(|&id| add(Label::Class(symbols.text(id).clone()))));

        let (mut labels, mut ranks) = (Vec::new(), vec![0; unsorted.len()]);
        for (label, index) in unsorted.into_iter().zip(0..).sorted_unstable() {
            if labels.last() != Some(&label) {
                labels.push(label);
            }
            ranks[index] = labels.len() as u32 - 1;
        }
        let step = |step: &Step| {
            let is_wanted = symbols.methods().map(|method| method.is(&step.method)).collect_vec();
            (step.kind, frames.iter().map(|frame| is_wanted[frame.method.index()]).collect())
        };
        let shaper = Self {
            is_inverted: shape.shows_callers(),
            is_folded: frames
                .iter()
                .map(|frame| frame.is_hidden && !shape.keeps_hidden_frames)
                .collect(),
            steps: shape.steps.iter().map(step).collect(),
            threads: threads.into_iter().zip(first_thread..).collect(),
            classes: classes.into_iter().zip(first_class..).collect(),
            label_of_item: items.into_iter().map(|index| ranks[index]).collect(),
            frames,
        };
        (shaper, labels)
    }

    pub fn is_inverted(&self) -> bool {
        self.is_inverted
    }

    pub fn frame(&self, item: PathItem) -> Option<Frame> {
        self.frames.get(item as usize).copied()
    }

    /// Replaces `path` with that of `leaf`, unless a step drops it.
    pub fn path(&self, leaf: Leaf, symbols: &Symbols, path: &mut Vec<PathItem>) -> Option<()> {
        let (truncated, no_stack) =
            (self.frames.len() as PathItem, self.frames.len() as PathItem + 1);
        path.clear();
        match leaf.stack.map(|id| symbols.stack(id)).filter(|stack| !stack.frames.is_empty()) {
            None => path.push(no_stack),
            Some(stack) => {
                path.extend(stack.is_truncated.then_some(truncated));
                let (first, mut end) = (path.len(), path.len());
                path.extend(stack.frames.iter().map(|frame| frame.0));
                // Which frames are hidden cannot be predicted, so this does not branch on it.
                for frame in &stack.frames {
                    path[end] = frame.0;
                    end += usize::from(!self.is_folded[frame.index()]);
                }
                match end > first {
                    true => path.truncate(end),
                    // With no caller to take their weight, hidden frames stay.
                    false => path[first] = stack.frames[0].0,
                }
            }
        }
        path.extend(leaf.class.map(|class| self.classes[&class]));
        for (kind, is_method) in &self.steps {
            let is_method = |&item: &PathItem| is_method.get(item as usize) == Some(&true);
            let (outermost, innermost) =
                (path.iter().position(is_method), path.iter().rposition(is_method));
            match kind {
                StepKind::Focus => drop(path.drain(..outermost?)),
                StepKind::Callers => path.truncate(innermost? + 1),
                StepKind::Merge => path.retain(|item| !is_method(item)),
                StepKind::CollapseRecursion => {
                    drop(path.drain(outermost.unwrap_or(0)..innermost.unwrap_or(0)))
                }
                StepKind::Hide if outermost.is_some() => return None,
                StepKind::Hide => {}
            }
        }
        if self.is_inverted {
            path.reverse();
        }
        if let Some(thread) = leaf.thread {
            path.insert(0, self.threads[&thread]);
        }
        Some(())
    }
}

//! Finds the user's method and line that are responsible for some stacks.

use std::fmt;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use crate::Result;
use crate::analysis::table::stacks;
use crate::jvm::origin::OwnCode;
use crate::jvm::sources::weighing::stack_weights;
use crate::model::Source;
use crate::query::{EventSet, Query};
use crate::store::{Frame, Method, MethodId, Stack, StackId, Symbols, simple_name};

/// A method that is innermost in this part of the weight is responsible, whatever calls it.
const DOMINANT_SHARE: f64 = 0.35;
/// With less of the weight under the user's code, a library is responsible.
const LEAST_OWN_SHARE: f64 = 0.1;

#[derive(Debug, Clone, PartialEq)]
pub struct Site {
    pub method: Arc<Method>,
    pub line: Option<u32>,
    /// What that line calls, if it is outside the user's code.
    pub call: Option<Arc<Method>>,
    /// The user's method from which most of the calls come.
    pub caller: Option<Arc<Method>>,
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.method.short_name())?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

impl Site {
    /// As in `OrderDao.find:21, at its call of Queue.take`.
    pub fn described(&self) -> String {
        let call = self.call.as_ref().map(|it| format!(", at its call of {}", it.short_name()));
        format!("{self}{}", call.unwrap_or_default())
    }

    /// That of one stack, which is given with the innermost frame first.
    pub(super) fn in_stack(
        frames: &[(Arc<Method>, Option<u32>)],
        own_code: &OwnCode,
    ) -> Option<Self> {
        let is_own = |at: &usize| own_code.has(&frames[*at].0) && !is_helper(&frames[*at].0);
        let at =
            (0..frames.len()).find(is_own).or_else(|| frames.iter().position(|it| !it.0.is_jdk))?;
        Some(Self::at(frames, at, own_code))
    }

    fn at(frames: &[(Arc<Method>, Option<u32>)], at: usize, own_code: &OwnCode) -> Self {
        let (method, line) = frames[at].clone();
        let call = frames[..at]
            .iter()
            .rev()
            .map(|it| &it.0)
            .find(|it| it.is_java() && !(own_code.has(it) && is_helper(it)));
        let caller = frames[at + 1..]
            .iter()
            .map(|it| &it.0)
            .find(|it| own_code.has(it) && !it.is_lambda_proxy() && **it != method);
        Self {
            call: call.filter(|it| !own_code.has(it)).cloned(),
            caller: caller.cloned(),
            method,
            line,
        }
    }

    /// The site that is responsible for most of the weight, with its share of it.
    pub(super) fn responsible(
        query: Query,
        stacks: impl IntoIterator<Item = (Option<StackId>, i64)>,
    ) -> Result<Option<(Self, f64)>> {
        Self::other_than(query, stacks, None)
    }

    /// The same, but a method that several of the user's call is a helper, if one of them dominates.
    pub(super) fn behind_helper(
        query: Query,
        stacks: Vec<(Option<StackId>, i64)>,
    ) -> Result<Option<(Self, f64)>> {
        let found = Self::responsible(query, stacks.iter().copied())?;
        let Some((Self { method, caller: Some(caller), .. }, _)) = &found else { return Ok(found) };
        let symbols = &query.recording.symbols;
        let has_other_caller = stacks.iter().filter_map(|it| it.0).any(|id| {
            let methods = symbols.visible_frames(symbols.stack(id)).map(|it| it.1);
            methods.tuple_windows().any(|(inner, outer)| {
                inner == method
                    && outer != caller
                    && outer.class() != method.class()
                    && !outer.is_jdk
            })
        });
        if has_other_caller { Self::other_than(query, stacks, Some(method)) } else { Ok(found) }
    }

    fn other_than(
        query: Query,
        stacks: impl IntoIterator<Item = (Option<StackId>, i64)>,
        helper: Option<&Method>,
    ) -> Result<Option<(Self, f64)>> {
        let (symbols, own_code) = (&query.recording.symbols, OwnCode::of(query)?);
        let stacks =
            stacks.into_iter().filter_map(|(id, weight)| Some((symbols.stack(id?), weight as f64)));
        let stacks = stacks.filter(|it| it.1 > 0.0).collect_vec();
        let whole: f64 = stacks.iter().map(|it| it.1).sum();
        let by_frame = |has: &dyn Fn(&Method) -> bool| {
            let methods = symbols.methods().map(|it| has(it)).collect_vec();
            let is_wanted =
                |frame: Frame| !frame.is_hidden && methods.get(frame.method.index()) == Some(&true);
            symbols.frames().map(|frame| is_wanted(frame).then_some(frame.method)).collect_vec()
        };
        let own = by_frame(&|it| own_code.has(it) && !is_helper(it) && Some(it) != helper);
        let in_library = || {
            heaviest(
                symbols,
                &stacks,
                &by_frame(&|it| it.is_java() && !it.is_jdk && !is_helper(it)),
                whole,
            )
        };
        let Some((method, weight)) = heaviest(symbols, &stacks, &own, whole).or_else(in_library)
        else {
            return Ok(None);
        };
        // Only the frames next to it matter from here on, and many stacks share those.
        let has_it =
            |stack: &Stack| stack.frames.iter().any(|&frame| symbols.frame(frame).method == method);
        let examples = stacks.iter().filter(|it| has_it(it.0));
        let mut places = HashMap::<_, (f64, &Stack)>::default();
        for &(stack, weight) in examples {
            let at = stack
                .frames
                .iter()
                .rposition(|&frame| symbols.frame(frame).method == method)
                .unwrap_or(0);
            let is_innermost =
                stack.frames[at + 1..].iter().all(|frame| own[frame.index()].is_none());
            let place = places
                .entry((
                    is_innermost,
                    &stack.frames[at.saturating_sub(1)..stack.frames.len().min(at + 2)],
                ))
                .or_insert((0.0, stack));
            place.0 += weight;
        }
        let sites = places.into_iter().map(|((is_innermost, _), (weight, stack))| {
            let lines = stacks::lines(stack, symbols);
            let at = lines.iter().position(|it| it.0 == *symbols.method(method)).unwrap_or(0);
            (is_innermost, weight, Self::at(&lines, at, &own_code))
        });
        let sites = sites.collect_vec();
        let has_own_weight =
            sites.iter().filter(|it| it.0).map(|it| it.1).sum::<f64>() >= weight / 2.0;
        let lines = sites
            .iter()
            .filter(|it| it.0 || !has_own_weight)
            .map(|it| ((it.2.line, &it.2.call), it.1));
        let Some(((line, call), _)) = most(lines) else { return Ok(None) };
        let caller =
            most(sites.iter().map(|it| (&it.2.caller, it.1))).filter(|it| it.1 >= 0.6 * weight);
        let (call, caller) = (call.clone(), caller.and_then(|it| it.0.clone()));
        Ok(Some((
            Self { method: symbols.method(method).clone(), line, call, caller },
            weight / whole,
        )))
    }

    /// ` in Class.method`, or nothing if the site is not known.
    pub fn place(site: &Option<Self>) -> String {
        site.as_ref().map(|it| format!(" in {}", it.method.short_name())).unwrap_or_default()
    }

    /// The site that is responsible for the events behind a row.
    pub(super) fn of_events(query: Query, events: &EventSet) -> Result<Option<Self>> {
        let selection = query.selection.narrowed(&events.filters);
        Ok(Self::of_source(query.with(&selection), &events.source)?.map(|it| it.0))
    }

    /// The site that is responsible for the selected events of a source, with its share of them.
    pub(super) fn of_source(query: Query, source: &Source) -> Result<Option<(Self, f64)>> {
        let weights = stack_weights(query, source)?.0.into_iter().map(|sum| sum.total);
        Self::responsible(query, (0..).map(|id| Some(StackId(id))).zip(weights))
    }
}

/// Whether a method only does what its caller asked for, and so is never to blame by itself.
fn is_helper(method: &Method) -> bool {
    let (class, name) = (simple_name(method.class()), method.bare_name());
    ["Util", "Utils", "Helper", "Helpers"].iter().any(|it| class.ends_with(it))
        || ["equals", "hashCode", "compareTo", "toString"].contains(&name)
        || ["sleep", "pause", "nap", "access$"].iter().any(|it| name.starts_with(it))
}

/// The innermost of the `wanted` methods that carries most of the weight. If the weight is spread
/// over many, it is the caller that has half of it beneath it.
fn heaviest(
    symbols: &Symbols,
    stacks: &[(&Stack, f64)],
    wanted: &[Option<MethodId>],
    whole: f64,
) -> Option<(MethodId, f64)> {
    let methods = |stack: &Stack| {
        stack.frames.iter().rev().filter_map(|frame| wanted[frame.index()]).collect_vec()
    };
    let innermost = stacks.iter().filter_map(|&(stack, weight)| {
        Some((stack.frames.iter().rev().find_map(|it| wanted[it.index()])?, weight))
    });
    let innermost = innermost.into_grouping_map().sum();
    let covered: f64 = innermost.values().sum();
    let by_weight = |a: &(MethodId, f64), b: &(MethodId, f64)| {
        a.1.total_cmp(&b.1).then_with(|| symbols.method(b.0).cmp(symbols.method(a.0)))
    };
    let top =
        innermost.into_iter().max_by(by_weight).filter(|_| covered >= LEAST_OWN_SHARE * whole)?;
    if top.1 >= DOMINANT_SHARE * covered {
        return Some(top);
    }
    // The outermost frames are those of every request, and so blame nothing.
    let mut totals = HashMap::<MethodId, (f64, usize)>::default();
    for (index, &(stack, weight)) in stacks.iter().enumerate() {
        for method in methods(stack).into_iter().dropping_back(1) {
            let total = totals.entry(method).or_insert((0.0, usize::MAX));
            *total = (total.0 + if total.1 == index { 0.0 } else { weight }, index);
        }
    }
    let totals = totals.into_iter().map(|(method, total)| (method, total.0));
    let callers = totals.filter(|it| (0.5 * covered..0.9 * covered).contains(&it.1));
    callers.min_by(by_weight).or(Some(top))
}

fn most<K: Ord + std::hash::Hash>(items: impl Iterator<Item = (K, f64)>) -> Option<(K, f64)> {
    let sums = items.into_grouping_map().sum();
    sums.into_iter().max_by(|a, b| a.1.total_cmp(&b.1).then_with(|| b.0.cmp(&a.0)))
}

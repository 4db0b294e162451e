//! Finds the frames that are responsible for a change, rather than all their callers.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::comparison::Comparison;
use super::judge::Judge;
use crate::Result;
use crate::jvm::sources::weighing::stack_weights;
use crate::model::Source;
use crate::query::{Change, Query, Sum};
use crate::store::{Footprint, FrameId, Method, StackId};

/// The limit applies to each direction separately.
const MOST_CULPRITS: usize = 6;
/// Stands for the whole source, and for frames that are hidden.
const NO_METHOD: usize = 0;

pub(super) struct Culprit {
    /// A change that is spread over everything has no method.
    pub method: Option<Arc<Method>>,
    /// The nearest caller outside the JDK, if most of the change comes through one.
    pub under: Option<Arc<Method>>,
    pub change: Change,
    /// The method is new or gone, or the change is in its own frame rather than in its callees.
    pub is_pinpointed: bool,
}

/// A stack with weight, down to the first of the JDK's frames that it ends in.
#[derive(Clone, Copy)]
struct StackWeights<'a> {
    run: usize,
    sum: Sum,
    frames: &'a [FrameId],
}

/// A stack, and how many of its frames lead to the callees of the method in question.
type StackRef<'a> = (StackWeights<'a>, usize);

pub(super) struct ComparedStacks<'a> {
    known: Arc<Numbered>,
    stacks: Vec<StackWeights<'a>>,
}

/// The methods of all runs, matched by name.
struct Numbered {
    methods: Vec<Option<Arc<Method>>>,
    is_platform: Vec<bool>,
    /// Each frame's method number, indexed by run and then by frame.
    method_of: Vec<Vec<usize>>,
}

impl Footprint for Numbered {
    fn bytes(&self) -> usize {
        size_of_val(&self.methods[..]) + self.method_of.iter().map(Vec::bytes).sum::<usize>()
    }
}

/// Whether this is code that the user cannot change, only stop calling.
fn is_platform(method: &Method) -> bool {
    !method.is_java() || (method.is_jdk && !method.name.starts_with("com.sun.tools."))
}

impl Numbered {
    /// Numbers the methods of the frames that have been decoded so far.
    fn of(comparison: &Comparison) -> Result<Arc<Self>> {
        let decoded =
            |query: Query| (query.recording.serial, query.recording.symbols.frames().len());
        let key = comparison.queries().map(decoded).collect_vec();
        comparison.firsts()[1].recording.cache.get_or_compute(key, || Ok(Self::new(comparison)))
    }

    fn new(comparison: &Comparison) -> Self {
        let (mut methods, mut known, mut method_of) = (vec![None], HashMap::default(), Vec::new());
        for query in comparison.queries() {
            let number = |method| {
                *known.entry(query.name_of(method)).or_insert_with_key(|method| {
                    methods.push(Some(method.clone()));
                    methods.len() - 1
                })
            };
            let frames = query.recording.symbols.frames().collect_vec();
            let by_method = query.recording.symbols.methods().map(number).collect_vec();
            let by_frame = frames
                .iter()
                .map(|it| if it.is_hidden { NO_METHOD } else { by_method[it.method.index()] });
            method_of.push(by_frame.collect_vec());
        }
        let is_platform =
            methods.iter().map(|it| it.as_deref().is_none_or(is_platform)).collect_vec();
        Self { methods, is_platform, method_of }
    }

    /// A stack's frames, down to the first of the JDK's that it ends in.
    fn shorten<'a>(&self, run: usize, frames: &'a [FrameId]) -> &'a [FrameId] {
        let method = |frame: &FrameId| self.method_of[run][frame.index()];
        let after_own =
            frames.iter().rposition(|it| !self.is_platform[method(it)]).map(|at| at + 1);
        let entry = after_own
            .and_then(|at| Some(at + frames[at..].iter().position(|it| method(it) != NO_METHOD)?));
        &frames[..entry.map_or(frames.len(), |at| at + 1)]
    }
}

impl<'a> ComparedStacks<'a> {
    pub fn of(comparison: &'a Comparison, source: &Source) -> Result<Self> {
        let weights = comparison.each(|query| stack_weights(query, source))?;
        let (known, mut stacks) = (Numbered::of(comparison)?, Vec::new());
        for (run, (query, (weights, whole))) in comparison.queries().zip(weights).enumerate() {
            stacks.push(StackWeights {
                run,
                sum: whole - weights.iter().copied().sum(),
                frames: &[],
            });
            let weighed = weights.into_par_iter().enumerate().filter(|(_, sum)| sum.total > 0);
            stacks.par_extend(weighed.map(|(id, sum)| {
                let frames = &query.recording.symbols.stack(StackId(id as u32)).frames;
                StackWeights { run, sum, frames: known.shorten(run, frames) }
            }));
        }
        Ok(Self { known, stacks })
    }

    /// The method that most of a side's weight ends in, and that part of the weight.
    pub fn hot_spots(&self, comparison: &Comparison) -> [Option<(Arc<Method>, f64)>; 2] {
        [false, true].map(|is_current| {
            let own =
                self.stacks.iter().filter(|it| (it.run >= comparison.baseline_runs) == is_current);
            let mut weights = vec![0.0; self.known.methods.len()];
            for stack in own {
                let end = self.methods_in(stack, 0).next_back().map_or(NO_METHOD, |it| it.1);
                weights[end] += stack.sum.total as f64;
            }
            let named =
                self.known.methods.iter().zip(&weights).filter(|(_, weight)| **weight > 0.0);
            let named = named.filter_map(|(method, &weight)| Some((method.as_ref()?, weight)));
            let (method, weight) =
                named.max_by(|a, b| a.1.total_cmp(&b.1).then_with(|| b.0.cmp(a.0)))?;
            Some((method.clone(), weight / weights.iter().sum::<f64>()))
        })
    }

    /// Takes the most surprising change, narrows it down, sets its stacks aside, and repeats.
    /// `families` is how many such searches are read together.
    pub fn culprits(
        mut self,
        judge: Judge,
        families: usize,
        least_difference: f64,
    ) -> Vec<Culprit> {
        let runs = self.known.method_of.len();
        let (mut totals, depths) = self.totals(&self.stacks);
        let tests = totals.chunks(runs).filter(|sums| judge.is_testable(sums)).count();
        // Whether everything slowed down is one question, however many methods there are.
        let judges = [judge.clone().among(families), judge.among(tests * families)];
        let (mut culprits, of_whole) =
            (Vec::<Culprit>::new(), judges[0].change(&totals[..runs]).direction());
        loop {
            let is_changed = |&(method, sums): &(usize, &[Sum])| {
                let [baseline, current] = judges[1].rates(sums);
                let way = (current - baseline).signum() as i8;
                // What is left over names no cause, and counts only if the whole went the same way.
                (current - baseline).abs() >= least_difference
                    && (method != NO_METHOD || way == of_whole)
                    && culprits.iter().filter(|it| it.change.direction() == way).count()
                        < MOST_CULPRITS
                    && judges[usize::from(method != NO_METHOD)].change(sums).direction() != 0
            };
            let rank = |&(method, sums): &(usize, &[Sum])| {
                (judges[1].surprise(sums).abs(), depths[method], &self.known.methods[method])
            };
            let changed = totals.chunks(runs).enumerate().filter(is_changed);
            let most = changed.max_by(|a, b| {
                let (a, b) = (rank(a), rank(b));
                a.0.total_cmp(&b.0).then((b.1, b.2).cmp(&(a.1, a.2)))
            });
            let Some((method, _)) = most else { break };
            let place = |stack: &StackWeights| match method {
                NO_METHOD => Some(0),
                _ => self.methods_in(stack, 0).find(|it| it.1 == method).map(|it| it.0 + 1),
            };
            let members = self.stacks.par_iter().filter_map(|it| Some((*it, place(it)?))).collect();
            let (method, members) = self.narrow(&judges[1], method, members);
            let change = judges[usize::from(method != NO_METHOD)].change(&self.sums(&members));
            let under = self.caller(&judges[1], method, &members, change.difference());
            let ends_here =
                |(stack, at): &&StackRef<'a>| self.methods_in(stack, *at).next().is_none();
            let [was, now] = judges[1]
                .rates(&self.sums(&members.iter().filter(ends_here).copied().collect_vec()));
            let is_pinpointed =
                (now - was) / change.difference() >= 0.5 || change.values().contains(&0.0);
            culprits.push(Culprit {
                method: self.known.methods[method].clone(),
                under,
                change,
                is_pinpointed,
            });

            let taken = members.iter().map(|member| member.0).collect_vec();
            totals.iter_mut().zip(self.totals(&taken).0).for_each(|(sum, less)| *sum = *sum - less);
            // Both lists are in the same order.
            let mut taken = taken.iter().peekable();
            let is_same = |a: &StackWeights, b: &StackWeights| {
                a.run == b.run && std::ptr::eq(a.frames, b.frames)
            };
            self.stacks.retain(|stack| taken.next_if(|taken| is_same(taken, stack)).is_none());
        }
        culprits
    }

    /// Goes down to a callee for as long as the change is that callee's rather than the method's.
    fn narrow(
        &self,
        judge: &Judge,
        mut method: usize,
        mut members: Vec<StackRef<'a>>,
    ) -> (usize, Vec<StackRef<'a>>) {
        loop {
            let whole = judge.change(&self.sums(&members));
            let step = |&(stack, at): &StackRef<'a>| {
                self.methods_in(&stack, at).next().map(|(at, it)| (it, (stack, at + 1)))
            };
            let Some((callee, sums, part)) =
                self.largest_part(judge, &members, |it| Some(step(it)?.0), whole.difference())
            else {
                return (method, members);
            };
            let change = judge.change(&sums);
            let (less, more) = if whole.difference() > 0.0 { (0, 1) } else { (1, 0) };
            let share = |side: usize| change.values()[side] / whole.values()[side];
            let has_grown_in_it = share(more) > share(less) + 0.05 && part >= 1.0 / 3.0;
            // A thread's entry has nearly all the weight, and so changes with whatever it calls.
            let is_trunk = whole.values()[more] >= 0.5 * judge.whole_rates()[more] && part >= 0.9;
            // Naming a call into the JDK names its caller too, so nothing is lost by it.
            let is_costly_call = self.known.is_platform[callee]
                && !self.known.is_platform[method]
                && part >= 2.0 / 3.0;
            if change.direction() == 0 || !(has_grown_in_it || is_trunk || is_costly_call) {
                return (method, members);
            }
            members = members
                .par_iter()
                .filter_map(step)
                .filter(|it| it.0 == callee)
                .map(|it| it.1)
                .collect();
            method = callee;
        }
    }

    fn caller(
        &self,
        judge: &Judge,
        method: usize,
        members: &[StackRef<'a>],
        difference: f64,
    ) -> Option<Arc<Method>> {
        let nearest = |&(stack, at): &StackRef<'a>| {
            let callers = StackWeights { frames: &stack.frames[..at.checked_sub(1)?], ..stack };
            Some(
                self.methods_in(&callers, 0)
                    .rfind(|it| !self.known.is_platform[it.1] && it.1 != method)?
                    .1,
            )
        };
        let (caller, _, part) = self.largest_part(judge, members, nearest, difference)?;
        self.known.methods[caller].clone().filter(|_| part >= 0.5)
    }

    /// Of the methods that `group` puts members under, the one with most of a difference, its sums,
    /// and its part of that difference.
    fn largest_part(
        &self,
        judge: &Judge,
        members: &[StackRef<'a>],
        group: impl Fn(&StackRef<'a>) -> Option<usize> + Sync,
        difference: f64,
    ) -> Option<(usize, Vec<Sum>, f64)> {
        let add = |mut sums: HashMap<_, Sum>, member: &StackRef<'a>| {
            group(member).inspect(|&method| {
                *sums.entry((method, member.0.run)).or_default() += member.0.sum
            });
            sums
        };
        let mut by_method = HashMap::default();
        for ((method, run), sum) in
            members.par_iter().fold(HashMap::default, add).collect::<Vec<_>>().into_iter().flatten()
        {
            by_method
                .entry(method)
                .or_insert_with(|| vec![Sum::default(); self.known.method_of.len()])[run] += sum;
        }
        let parts = by_method.into_iter().map(|(method, sums)| {
            let [baseline, current] = judge.rates(&sums);
            (method, sums, (current - baseline) / difference)
        });
        parts.max_by(|a, b| {
            a.2.total_cmp(&b.2).then_with(|| self.known.methods[b.0].cmp(&self.known.methods[a.0]))
        })
    }

    /// The visible methods from a position on, each with its own position.
    fn methods_in(
        &self,
        stack: &StackWeights<'a>,
        from: usize,
    ) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        let (method_of, frames) = (&self.known.method_of[stack.run], stack.frames);
        (from..frames.len())
            .map(|at| (at, method_of[frames[at].index()]))
            .filter(|it| it.1 != NO_METHOD)
    }

    fn sums(&self, members: &[StackRef]) -> Vec<Sum> {
        let mut sums = vec![Sum::default(); self.known.method_of.len()];
        members.iter().for_each(|(stack, _)| sums[stack.run] += stack.sum);
        sums
    }

    /// Each method's sum in each run, with recursion counted once, and its least depth.
    fn totals(&self, stacks: &[StackWeights<'a>]) -> (Vec<Sum>, Vec<usize>) {
        let (runs, methods) = (self.known.method_of.len(), self.known.methods.len());
        let none = || (vec![Sum::default(); methods * runs], vec![usize::MAX; methods]);
        let add = |stacks: &[StackWeights<'a>]| {
            let ((mut sums, mut depths), mut seen_in) = (none(), vec![usize::MAX; methods]);
            for (index, stack) in stacks.iter().enumerate() {
                for (depth, method) in [(0, NO_METHOD)].into_iter().chain(self.methods_in(stack, 0))
                {
                    if std::mem::replace(&mut seen_in[method], index) != index {
                        sums[method * runs + stack.run] += stack.sum;
                        depths[method] = depths[method].min(depth);
                    }
                }
            }
            (sums, depths)
        };
        let share = stacks.len() / rayon::current_num_threads() + 1;
        stacks.par_chunks(share).map(add).reduce(none, |(mut sums, mut depths), other| {
            sums.iter_mut().zip(other.0).for_each(|(sum, more)| *sum += more);
            depths.iter_mut().zip(other.1).for_each(|(depth, other)| *depth = other.min(*depth));
            (sums, depths)
        })
    }
}

//! The prefix tree of all paths of a source, whatever is selected, and the path of each event.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::{Itertools, izip};
use parking_lot::Mutex;
use rayon::prelude::*;

use super::paths::{Node, Paths};
use super::shape::{Label, Leaf, Shape, Shaper};
use super::sorted::SortedPaths;
use crate::Result;
use crate::model::{Activity, Source};
use crate::query::{Dimension, Query};
use crate::store::{
    CallPath, EventType, Footprint, STACK, START, StackId, TextId, ThreadId, Vectors,
};

/// The path of each event of a block.
pub(crate) struct BlockPaths {
    /// A position in `paths` for each row.
    pub local: Vec<u16>,
    /// [`DROPPED`] where a step drops the path.
    pub paths: Vec<u32>,
}

pub(super) const DROPPED: u32 = u32::MAX;
/// The paths of this many leaves take about a megabyte.
const BATCH_LEAVES: usize = 4096;

pub(crate) struct PrefixTree {
    pub paths: Arc<Paths>,
    pub shaper: Shaper,
    /// One per path. Leaves that differ only in what the shape ignores give equal, adjacent paths.
    pub leaves: Vec<Leaf>,
    /// Indexed by part of the source, and then by block.
    pub blocks: Vec<Vec<BlockPaths>>,
    /// The nodes on the way to the one that was found last, from the outermost.
    trail: Mutex<Vec<(CallPath, Node)>>,
}

impl Footprint for PrefixTree {
    fn bytes(&self) -> usize {
        let blocks =
            self.blocks.iter().flatten().map(|block| block.local.bytes() + block.paths.bytes());

        blocks.sum::<usize>()
            + self.paths.bytes()
            + self.leaves.bytes()
            + self.shaper.label_of_item.len() * 48
    }
}

impl PrefixTree {
    pub fn of(query: Query, source: &Source, shape: &Shape) -> Result<Arc<Self>> {
        let key = (source.clone(), shape.clone(), query.is_matched);
        query.recording.cache.get_or_compute(key, || Self::build(query.unfiltered(), source, shape))
    }

    /// A walk through the tree takes one step for each node, however deep that is.
    pub fn find(&self, path: &CallPath) -> Option<Node> {
        let mut trail = self.trail.lock();
        let is_known = |path: &CallPath| {
            trail.get(path.depth() - 1).is_some_and(|known| known.0.is_shared_with(path))
        };
        let unknown = path.prefixes().take_while(|it| !is_known(it)).collect_vec();
        trail.truncate(path.depth() - unknown.len());
        let mut node = trail.last().map_or(self.paths.root(), |known| known.1.clone());
        for path in unknown.into_iter().rev() {
            let label = |method| Label::Method { method: Arc::clone(method), line: None };
            node = self.paths.child(&node, &path.method().map_or(Label::Truncated, label))?;
            trail.push((path.clone(), node.clone()));
        }
        Some(node)
    }

    fn build(query: Query, source: &Source, shape: &Shape) -> Result<Self> {
        let (leaves, mut blocks) = find_leaves(query, source, shape)?;
        let (shaper, labels) = Shaper::new(query, shape, &leaves);
        let (paths, order) = Paths::new(sort(query, &shaper, &leaves, 0..leaves.len())?, labels);
        let mut path_of_leaf = vec![DROPPED; leaves.len()];
        order.iter().zip(0..).for_each(|(&leaf, path)| path_of_leaf[leaf as usize] = path);
        let every_path = blocks.par_iter_mut().flatten().flat_map_iter(|block| &mut block.paths);
        every_path.for_each(|leaf| *leaf = path_of_leaf[*leaf as usize]);
        let leaves = order.par_iter().map(|&leaf| leaves[leaf as usize]).collect();
        Ok(Self { paths: Arc::new(paths), shaper, leaves, blocks, trail: Mutex::default() })
    }
}

/// The paths of some of the leaves, each tagged with its leaf's position.
fn sort(query: Query, shaper: &Shaper, leaves: &[Leaf], some: Range<usize>) -> Result<SortedPaths> {
    query.task.check()?;
    if some.len() > BATCH_LEAVES {
        let (middle, half) = (some.start.midpoint(some.end), |it| sort(query, shaper, leaves, it));
        let (first, second) = rayon::join(|| half(some.start..middle), || half(middle..some.end));
        return Ok(first?.merge(second?));
    }
    let symbols = &query.recording.symbols;
    // Touching them all first overlaps the cache misses.
    let stacks = leaves[some.clone()].iter().filter_map(|leaf| Some(symbols.stack(leaf.stack?)));
    let stacks = stacks.map(|stack| &*stack.frames).collect_vec();
    std::hint::black_box(
        stacks.iter().flat_map(|it| it.iter().step_by(16)).fold(0, |a, b| a ^ b.0),
    );

    let mut labels =
        Vec::with_capacity(stacks.iter().map(|it| it.len()).sum::<usize>() + some.len());
    let (mut spans, mut items) = (Vec::new(), Vec::new());
    for leaf in some {
        if shaper.path(leaves[leaf], symbols, &mut items).is_some() {
            spans.push((labels.len()..labels.len() + items.len(), leaf as u32));
            labels.extend(items.iter().map(|&item| shaper.label_of_item[item as usize]));
        }
    }
    Ok(SortedPaths::of(spans.into_iter().map(|(span, leaf)| (&labels[span], leaf)).collect()))
}

/// The distinct leaves of a source, and for now each event's position among them as its path.
fn find_leaves(
    query: Query,
    source: &Source,
    shape: &Shape,
) -> Result<(Vec<Leaf>, Vec<Vec<BlockPaths>>)> {
    let (mut leaves, mut known, mut blocks) = (Vec::new(), HashMap::default(), Vec::new());
    // Most leaves are a stack alone, and this finds them without the cache misses of a large map.
    let mut of_stack = Vec::new();
    let parts = source.parts_in(query.recording);
    let types =
        parts.iter().map(|it| query.recording.event_type(&it.input.event_type)).collect_vec();
    let leaf_fields = |ty| {
        let thread = EventType::thread_field(ty).filter(|_| shape.by_thread).unwrap_or("");
        [STACK, thread, class_field(ty).filter(|_| shape.by_class).unwrap_or("")]
    };
    // Weights and times are wanted next, and cost little in the same pass.
    let wanted = izip!(&parts, &types).map(|(part, ty)| {
        let fields = leaf_fields(ty).into_iter().chain([START]).chain(part.weighing().fields());
        (&part.input, fields.collect())
    });
    query.decode(&wanted.collect_vec())?;
    for (part, ty) in izip!(&parts, &types) {
        let activity = part.activity.filter(|_| *source == Source::Elapsed);
        let [stacks, threads, classes] = query.columns(ty, leaf_fields(ty))?;
        let local: Vec<_> = (0..ty.blocks.len())
            .into_par_iter()
            .map(|block| local_leaves(block, [&stacks, &threads, &classes], activity))
            .collect();
        query.task.check()?;
        of_stack.resize(query.recording.symbols.stack_count(), None);
        let mut position = |leaf: Leaf| {
            let next = leaves.len() as u32;
            let position = match leaf {
                Leaf { stack: Some(stack), thread: None, class: None, activity: None } => {
                    *of_stack[stack.index()].get_or_insert(next)
                }
                _ => *known.entry(leaf).or_insert(next),
            };
            leaves.extend((position == next).then_some(leaf));
            position
        };
        let part_blocks = local.into_iter().map(|(local, leaves)| BlockPaths {
            local,
            paths: leaves.into_iter().map(&mut position).collect(),
        });
        blocks.push(part_blocks.collect());
    }
    Ok((leaves, blocks))
}

fn local_leaves(
    block: usize,
    [stacks, threads, classes]: [&Vectors; 3],
    activity: Option<Activity>,
) -> (Vec<u16>, Vec<Leaf>) {
    let (mut leaves, mut known, mut last) = (Vec::new(), HashMap::default(), None);
    let events = izip!(
        stacks.0[block].map(StackId::from_cell),
        threads.0[block].map(ThreadId::from_cell),
        classes.0[block].map(TextId::from_cell)
    );
    let local = events.map(|(stack, thread, class)| {
        match (Leaf { stack, thread, class, activity }, last) {
            (leaf, Some((last_leaf, position))) if leaf == last_leaf => position,
            (leaf, _) => {
                let position = *known.entry(leaf).or_insert_with(|| {
                    leaves.push(leaf);
                    (leaves.len() - 1) as u16
                });
                last.insert((leaf, position)).1
            }
        }
    });
    (local.collect(), leaves)
}

pub(super) fn class_field(ty: &EventType) -> Option<&str> {
    [Dimension::Class, Dimension::Lock]
        .iter()
        .find_map(|dimension| Some(&*dimension.field_in(ty)?.name))
}

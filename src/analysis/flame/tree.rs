//! The prefix tree of all paths of a source, whatever is selected, and the path of each event.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::{Itertools, izip};
use rayon::prelude::*;

use super::paths::{Builder, Paths};
use super::shape::{Label, Leaf, Shape, Shaper};
use crate::Result;
use crate::analysis::{Activity, Source};
use crate::query::{Dimension, Query};
use crate::store::{Columns, EventType, Footprint, STACK, START, StackId, TextId, ThreadId};

/// The path of each event of a block.
pub(super) struct BlockPaths {
    /// A position in `paths` for each row.
    pub local: Vec<u16>,
    /// [`DROPPED`] where a step drops the path.
    pub paths: Vec<u32>,
}

pub(super) const DROPPED: u32 = u32::MAX;

pub(super) struct Tree {
    pub paths: Arc<Paths>,
    pub shaper: Shaper,
    /// For each path. Leaves that differ only in what the shape ignores give equal, adjacent paths.
    pub leaves: Vec<Leaf>,
    /// By part of the source, then by block.
    pub blocks: Vec<Vec<BlockPaths>>,
}

impl Footprint for Tree {
    fn bytes(&self) -> usize {
        let blocks =
            self.blocks.iter().flatten().map(|block| block.local.bytes() + block.paths.bytes());

        blocks.sum::<usize>()
            + self.paths.bytes()
            + self.leaves.bytes()
            + self.shaper.label_of_item.len() * 48
    }
}

impl Tree {
    pub fn of(query: Query, source: &Source, shape: &Shape) -> Result<Arc<Self>> {
        let key = (source.clone(), shape.clone(), query.is_matched);
        query.recording.cache.get_or_compute(key, || Self::build(query.unfiltered(), source, shape))
    }

    fn build(query: Query, source: &Source, shape: &Shape) -> Result<Self> {
        let symbols = &query.recording.symbols;
        let (leaves, mut blocks) = find_leaves(query, source, shape)?;
        let (shaper, labels) = Shaper::new(query, shape, &leaves);

        // Labels are spelled big-endian, so that paths compare as plain bytes.
        let spell = |leaves: &[Leaf]| {
            query.task.check()?;
            let (mut labels, mut spans, mut items) = (Vec::new(), Vec::new(), Vec::new());
            for &leaf in leaves {
                spans.push(shaper.path(leaf, symbols, &mut items).map(|()| {
                    labels.extend(
                        items.iter().map(|&item| shaper.label_of_item[item as usize].to_be_bytes()),
                    );
                    labels.len() - items.len()..labels.len()
                }));
            }
            Ok((labels, spans))
        };
        let spelled: Vec<_> = leaves.par_chunks(1024).map(spell).collect::<Result<_>>()?;
        let paths = spelled
            .iter()
            .flat_map(|(labels, spans)| spans.iter().map(|span| Some(&labels[span.clone()?])));
        let mut sorted =
            paths.zip(0u32..).filter_map(|(path, leaf)| Some((path?, leaf))).collect_vec();
        sorted.par_sort_unstable_by_key(|(path, _)| path.as_flattened());
        query.task.check()?;

        let mut path_of_leaf = vec![DROPPED; leaves.len()];
        sorted.iter().zip(0..).for_each(|(&(_, leaf), path)| path_of_leaf[leaf as usize] = path);
        let every_path = blocks.par_iter_mut().flatten().flat_map_iter(|block| &mut block.paths);
        every_path.for_each(|leaf| *leaf = path_of_leaf[*leaf as usize]);
        let leaves = sorted.iter().map(|&(_, leaf)| leaves[leaf as usize]).collect();
        Ok(Self { paths: Arc::new(compress(&sorted, labels)), shaper, leaves, blocks })
    }
}

fn compress(sorted: &[(&[[u8; 4]], u32)], labels: Vec<Label>) -> Paths {
    let shared_with_previous = |index: usize| {
        let previous = index.checked_sub(1).map_or(&[][..], |previous| sorted[previous].0);
        previous.iter().zip(sorted[index].0).take_while(|(a, b)| a == b).count()
    };
    let shared: Vec<_> = (0..sorted.len()).into_par_iter().map(shared_with_previous).collect();
    let mut builder = Builder::default();
    for (&(path, _), shared) in sorted.iter().zip(shared) {
        builder.push(shared, path[shared..].iter().copied().map(u32::from_be_bytes));
    }
    builder.finish(labels)
}

/// The distinct leaves of a source, and for now each event's position among them as its path.
fn find_leaves(
    query: Query,
    source: &Source,
    shape: &Shape,
) -> Result<(Vec<Leaf>, Vec<Vec<BlockPaths>>)> {
    let (mut leaves, mut known, mut blocks) = (Vec::new(), HashMap::default(), Vec::new());
    for part in source.parts() {
        let ty = query.recording.event_type(&part.input.event_type);
        let thread = ty.thread_field().filter(|_| shape.by_thread).unwrap_or("");
        let class = class_field(&ty).filter(|_| shape.by_class).unwrap_or("");
        let activity = part.activity.filter(|_| *source == Source::Elapsed);
        // Weights and times are wanted next, and cost little in the same pass.
        let [stacks, threads, classes, ..] =
            query.columns(&ty, [STACK, thread, class, START, part.measure.field()])?;
        let local: Vec<_> = (0..ty.blocks.len())
            .into_par_iter()
            .map(|block| local_leaves(block, [&stacks, &threads, &classes], activity))
            .collect();
        query.task.check()?;
        let mut position = |leaf| {
            *known.entry(leaf).or_insert_with(|| {
                leaves.push(leaf);
                leaves.len() as u32 - 1
            })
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
    [stacks, threads, classes]: [&Columns; 3],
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

//! Indexes the chunks of a recording, each once, and words what is missing from them.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::origin::InputPath;
use crate::input::jfr::{Chunk, ChunkSpan, MAX_CHUNKS, SchemaCache};
use crate::model::error::file_name;
use crate::{Error, Result, Task};

const MOST_LOSSES_TOLD: usize = 5;

/// The chunks in order of their start, and warnings. The `known` ones are not indexed again.
pub(super) fn index(
    origins: &[InputPath],
    known: &[Arc<Chunk>],
    expected: &[&str],
    task: &Task,
) -> Result<(Vec<Arc<Chunk>>, Vec<String>)> {
    // Successive dumps of one recording repeat its chunks, and the last of each may have grown.
    let mut places = origins.iter().flat_map(InputPath::places).collect_vec();
    places.sort_by_key(|it| (it.header.identity(), Reverse((it.is_whole(), it.bytes()))));
    let copies = places.chunk_by(|a, b| a.header.identity() == b.header.identity()).collect_vec();
    if copies.len() > MAX_CHUNKS {
        return Err(Error::TooLarge(
            "The files have more than the limit of 100,000 chunks.".into(),
        ));
    }
    task.add_work(copies.iter().map(|copies| copies[0].bytes()).sum());

    let known: HashMap<_, _> = known.iter().map(|it| (it.header.identity(), it)).collect();
    let schemas = SchemaCache::default();
    let index = |place: &ChunkSpan| {
        task.check()?;
        let known = known.get(&place.header.identity()).and_then(|it| it.found_again(place));
        known.map_or_else(|| Chunk::index(place, &schemas, expected), Ok)
    };
    let best = copies.into_par_iter().with_max_len(1).map(|copies| {
        let worth = |chunk: &Result<Chunk>| chunk.as_ref().ok().map(Chunk::worth);
        let mut best = index(copies[0]);
        for copy in &copies[1..] {
            if !best.as_ref().is_ok_and(|chunk| chunk.loss().is_none()) {
                best = std::cmp::max_by_key(index(copy), best, worth);
            }
        }
        task.advance(copies[0].bytes());
        best.map(Arc::new)
    });
    let (chunks, lost): (Vec<_>, Vec<_>) = best.collect::<Vec<_>>().into_iter().partition_result();
    task.check()?;

    let partial = chunks.iter().filter_map(|chunk| chunk.loss());
    let losses =
        origins.iter().flat_map(InputPath::losses).chain(lost).chain(partial).collect_vec();
    if chunks.is_empty() && origins.iter().all(|it| it.other_segments().next().is_none()) {
        let no_paths = || Error::Usage("No recording was given.".to_owned());
        return Err(losses.into_iter().next().unwrap_or_else(no_paths));
    }
    let warning = |loss: &Error| match loss {
        Error::Unreadable { path, cause } => format!("{} is incomplete: {cause}.", file_name(path)),
        other => other.to_string(),
    };
    let mut warnings = losses.iter().take(MOST_LOSSES_TOLD).map(warning).collect_vec();
    if losses.len() > MOST_LOSSES_TOLD {
        warnings.push(format!("In all, data is missing in {} places.", losses.len()));
    }
    Ok((chunks, warnings))
}

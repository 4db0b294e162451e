//! Decodes a recording's events on first use: as columns, or one by one as whole records.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::{Itertools, izip};
use rayon::prelude::*;

use super::column::{Vector, Vectors};
use super::event_type::{Block, DURATION, EventType, STACK, START};
use super::jvm::JvmId;
use super::recording::Recording;
use super::successions::{END, Predecessors};
use super::symbols::{JvmSymbols, RecordedMethodId, StackId};
use super::thread::Successions;
use crate::input::jfr::Access;
use crate::input::{FieldInfo, FieldKind, Record, SegmentReader};
use crate::model::event;
use crate::{Result, Task};

/// Checking that a file is unchanged takes a system call.
const EVENTS_PER_CHECK: usize = 64;
/// Blocks decoded in turn share their segment's known frames and texts, instead of rereading them.
const BLOCKS_IN_TURN: usize = 8;

impl Recording {
    /// The named fields of all events of a type. Those not yet cached are decoded in one pass.
    /// A field that the type lacks is null throughout.
    pub fn columns(
        &self,
        ty: &EventType,
        fields: &[&str],
        task: &Task,
    ) -> Result<Vec<Arc<Vectors>>> {
        Ok(self.columns_of_types(&[(ty, fields.to_vec())], task)?.concat())
    }

    /// Like [`Self::columns`] for several distinct types, but reads each segment just once.
    pub fn columns_of_types(
        &self,
        wanted: &[(&EventType, Vec<&str>)],
        task: &Task,
    ) -> Result<Vec<Vec<Arc<Vectors>>>> {
        let cached = |ty, field| self.decoded_column(ty, field);
        let lacking =
            wanted.iter().filter(|(ty, fields)| fields.iter().any(|it| cached(ty, it).is_none()));
        // Locks are taken in order of name, so that two jobs cannot wait for each other.
        let lacking = lacking.map(|it| it.0).sorted_by_key(|ty| &ty.name);
        let _decoding = lacking.map(|ty| ty.decoding.lock()).collect_vec();
        let (mut found, mut missing) = (HashMap::default(), Vec::new());
        for &(ty, ref fields) in wanted {
            let mut absent = Vec::new();
            for &name in fields {
                match cached(ty, name) {
                    Some(columns) => drop(found.insert((&*ty.name, name), columns)),
                    None => absent.push(name),
                }
            }
            if self.access == Access::Lasting && !absent.is_empty() && fields.contains(&DURATION) {
                // A window goes on to ask for these, and they cost far less in the same pass.
                let usual = [START, STACK, ty.thread_column()];
                absent.extend(usual.into_iter().filter(|name| cached(ty, name).is_none()));
            }
            missing.push((ty, absent));
        }
        for ((ty, _), decoded) in wanted.iter().zip(self.decode(&missing, task)?) {
            for (name, columns) in decoded {
                let columns = self.cache.get_or_compute(column_key(ty, name), || Ok(columns))?;
                found.insert((&*ty.name, name), columns);
            }
        }
        let of_type = |(ty, fields): &(&EventType, Vec<&str>)| {
            fields.iter().map(|&name| found[&(&*ty.name, name)].clone()).collect()
        };
        Ok(wanted.iter().map(of_type).collect())
    }

    /// A field of all events of a type, if it is at hand.
    pub fn decoded_column(&self, ty: &EventType, field: &str) -> Option<Arc<Vectors>> {
        self.cache.get(column_key(ty, field))
    }

    /// The named fields of only some events, in order of their segments. Nothing is cached.
    pub fn columns_of_blocks(
        &self,
        ty: &EventType,
        blocks: Vec<Block>,
        fields: &[&str],
        task: &Task,
    ) -> Result<Vec<Arc<Vectors>>> {
        let (name, all_fields) = (ty.name.clone(), ty.fields.clone());
        let part = EventType { name, fields: all_fields, blocks, ..EventType::default() };
        let decoded = self.decode(&[(&part, fields.to_vec())], task)?.into_iter().flatten();
        let decoded: HashMap<_, _> = decoded.map(|(name, it)| (name, Arc::new(it))).collect();
        Ok(fields.iter().map(|name| decoded[name].clone()).collect())
    }

    /// The bytes that each block's kept events take in the file. The blocks share one segment.
    pub fn bytes_of_events(&self, blocks: &[(&str, &Block, Vec<bool>)]) -> Result<Vec<usize>> {
        let Some((_, first, _)) = blocks.first() else { return Ok(Vec::new()) };
        let types = blocks.iter().map(|&(type_name, ..)| type_name).unique().collect_vec();
        let loaded = self.segments[first.segment].load(&types, false)?;
        let bytes = blocks.iter().map(|(type_name, block, kept)| {
            let sizes = loaded.sizes(type_name, block.rows.clone()).into_iter().zip(kept);
            sizes.map(|(size, &is_kept)| if is_kept { size } else { 0 }).sum()
        });
        Ok(bytes.collect())
    }

    /// Calls `visit` with each of the `events` of one segment, given by type and row.
    pub fn read_events<E: From<crate::Error>>(
        &self,
        segment: usize,
        events: &[(&str, usize)],
        stack_depth: usize,
        mut visit: impl FnMut(Record) -> Result<(), E>,
    ) -> Result<(), E> {
        let types = events.iter().map(|&(type_name, _)| type_name).unique().collect_vec();
        let loaded = self.segments[segment].load(&types, true)?;
        let mut reader = loaded.records(stack_depth);
        events.chunks(EVENTS_PER_CHECK).try_for_each(|events| {
            let records = events.iter().filter_map(|&(type_name, row)| reader(type_name, row));
            let records = records.collect_vec();
            self.segments[segment].check_unchanged()?;
            records.into_iter().try_for_each(&mut visit)
        })
    }

    /// The names of virtual threads, by JVM and Java id. Most have none.
    pub fn virtual_thread_names(&self) -> Result<HashMap<(JvmId, i64), Arc<str>>> {
        let mut names = HashMap::default();
        for (segment, &jvm) in self.segments.iter().zip(self.segment_jvms()) {
            let loaded = segment.load(&[], false)?;
            let threads = loaded.threads().into_iter();
            let named = threads.filter(|it| it.is_virtual && !it.java_name.is_empty());
            names.extend(named.map(|it| ((jvm, it.java_id), it.java_name.into())));
        }
        Ok(names)
    }

    /// For each type, the columns of the named fields, and of any that those need.
    fn decode<'a>(
        &self,
        wanted: &[(&'a EventType, Vec<&'a str>)],
        task: &Task,
    ) -> Result<Vec<HashMap<&'a str, Vectors>>> {
        let fields = wanted.iter().map(|(ty, names)| self.fields_to_read(ty, names)).collect_vec();
        let with_stacks = fields.iter().flatten().any(|field| field.kind == FieldKind::Stack);
        let types = wanted.iter().map(|it| it.0).enumerate().filter(|it| !fields[it.0].is_empty());
        let turns = types.flat_map(|(index, ty)| {
            let by_segment = ty.blocks.chunk_by(|a, b| a.segment == b.segment);
            by_segment
                .flat_map(|it| it.chunks(BLOCKS_IN_TURN))
                .map(move |blocks| (index, ty, blocks))
        });
        let turns = turns.sorted_by_key(|turn| turn.2[0].segment).collect_vec();
        let by_segment = turns.chunk_by(|a, b| a.2[0].segment == b.2[0].segment).collect_vec();
        let by_segment = by_segment.into_par_iter().with_max_len(1).map(|turns| {
            task.check()?;
            let segment = &self.segments[turns[0].2[0].segment];
            let inherited = |&(index, ty, blocks): &(usize, &EventType, _)| {
                Some((index, self.inheritance.take(&**segment, ty, blocks, &fields[index])?))
            };
            let inherited = turns.iter().map(inherited).collect_vec();
            if inherited.iter().all(Option::is_some) {
                return Ok(inherited.into_iter().flatten().collect());
            }
            let names = turns.iter().map(|turn| &*turn.1.name).dedup().collect_vec();
            let loaded = segment.load(&names, with_stacks)?;
            let decode = |(&(index, ty, blocks), inherited): (&(usize, _, _), _)| match inherited {
                Some(inherited) => Ok(inherited),
                None => {
                    Ok((index, self.decode_blocks(&*loaded, ty, blocks, &fields[index], task)?))
                }
            };
            turns.par_iter().zip(inherited).with_max_len(1).map(decode).collect::<Result<Vec<_>>>()
        });
        let empty = |fields: &Vec<_>| fields.iter().map(|_| Vectors(Vec::new())).collect_vec();
        let mut columns = fields.iter().map(empty).collect_vec();
        for (index, blocks) in by_segment.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
            for block in blocks {
                izip!(&mut columns[index], block)
                    .for_each(|(columns, column)| columns.0.push(column));
            }
        }
        let named = izip!(wanted, fields, columns).map(|((ty, names), fields, columns)| {
            let lacked = names.iter().filter(|name| ty.field(name).is_none());
            let decoded = fields.into_iter().map(|field| &*field.name).zip(columns);
            decoded.chain(lacked.map(|&name| (name, nulls(ty)))).collect()
        });
        Ok(named.collect())
    }

    fn decode_blocks(
        &self,
        loaded: &dyn SegmentReader,
        ty: &EventType,
        blocks: &[Block],
        fields: &[&FieldInfo],
        task: &Task,
    ) -> Result<Vec<Vec<Vector>>> {
        let symbols = JvmSymbols(&self.symbols, blocks[0].jvm);
        let position = |name: &str| fields.iter().position(|field| field.name == name);
        let traced =
            traced_method(ty).and_then(|method| position(STACK).zip(position(&method.name)));
        let threads =
            fields.iter().positions(|field| field.kind == FieldKind::Thread).collect_vec();
        let may_have_predecessors =
            !threads.is_empty() && self.count(END) > 0 && self.is_from_profiler(blocks[0].segment);
        let predecessors =
            may_have_predecessors.then(|| self.predecessors(loaded, &symbols)).transpose()?;
        let rows = blocks.iter().map(|block| block.rows.clone()).collect();
        let decoded = loaded.columns(&ty.name, rows, fields, self.start_ns, &symbols);
        let narrowed = decoded.zip(blocks).map(|(columns, block)| {
            let mut columns = task.check().and(columns)?;
            if let Some((stack, method)) = traced
                && let Ok([Some(stacks), Some(methods)]) = columns.get_disjoint_mut([stack, method])
            {
                self.push_methods(stacks, methods);
            }
            for &thread in &threads {
                if let Some((predecessors, start)) = predecessors.as_ref().zip(position(START))
                    && let Ok([Some(threads), Some(starts)]) =
                        columns.get_disjoint_mut([thread, start])
                {
                    predecessors.restore(threads, starts);
                }
            }
            let nulls = || Vector::nulls(block.rows.len());
            Ok(columns.into_iter().map(|it| it.map_or_else(nulls, Vector::new)).collect())
        });
        narrowed.collect()
    }

    fn predecessors(
        &self,
        loaded: &dyn SegmentReader,
        symbols: &JvmSymbols,
    ) -> Result<Predecessors> {
        let known = &self.symbols.successions;
        let successions = match known.get() {
            Some(successions) => successions,
            None => Successions::of(self).map(|found| known.get_or_init(|| found))?,
        };
        Ok(successions.predecessors(loaded, symbols))
    }

    fn fields_to_read<'a>(&self, ty: &'a EventType, names: &[&str]) -> Vec<&'a FieldInfo> {
        let fields = names.iter().filter_map(|name| ty.field(name));
        let has = |kind| fields.clone().any(|it| it.kind == kind);
        let method = traced_method(ty).filter(|_| has(FieldKind::Stack));
        let is_profiled = || ty.blocks.iter().any(|block| self.is_from_profiler(block.segment));
        let may_have_predecessors = has(FieldKind::Thread) && self.count(END) > 0 && is_profiled();
        let start = ty.field(START).filter(|_| may_have_predecessors);
        fields.chain(method).chain(start).unique_by(|field| &field.name).collect()
    }

    fn push_methods(&self, stacks: &mut [i64], methods: &[i64]) {
        let mut pushed = HashMap::default();
        for (stack, &method) in stacks.iter_mut().zip(methods) {
            if let Some(method) = RecordedMethodId::from_cell(method) {
                let callers = StackId::from_cell(*stack);
                let push = || self.symbols.push_frame(callers, method);
                *stack = pushed.entry((callers, method)).or_insert_with(push).0.into();
            }
        }
    }
}

fn nulls(ty: &EventType) -> Vectors {
    Vectors(ty.blocks.iter().map(|block| Vector::nulls(block.rows.len())).collect())
}

fn column_key(ty: &EventType, field: &str) -> (Arc<str>, String) {
    (ty.name.clone(), field.to_owned())
}

/// The JVM records a traced call with its caller's stack; the method belongs on top.
fn traced_method(ty: &EventType) -> Option<&FieldInfo> {
    ty.field("method")
        .filter(|field| &*ty.name == event::METHOD_TRACE && field.kind == FieldKind::Method)
}

//! The tables of what is allocated, what stays on the heap, and what lies outside it.

use std::sync::LazyLock;

use super::leaks;
use super::leaks::LeakKey;
use crate::Result;
use crate::analysis::table::TableDef;
use crate::analysis::table::definition::{code, form, table};
use crate::analysis::table::recipe::Recipe;
use crate::jvm::corrections;
use crate::model::{Source, event, field};
use crate::query::Aggregate::{Count, First, Growth, Last, Max, Mean, Min, Weight, WeightOf};
use crate::query::{By, Dimension, Query, Table};

fn allocated(key: &str, title: &str, by: By) -> Recipe<'static> {
    Recipe::of_source(Source::Allocation)
        .by(key, title, by)
        .with("bytes", "Allocated", Weight)
        .with_share()
        .with("samples", "Samples", Count)
        .with("in_tlab_bytes", "In TLABs", WeightOf(event::OBJECT_ALLOCATION_IN_NEW_TLAB))
        .with(
            "outside_tlab_bytes",
            "Outside TLABs",
            WeightOf(event::OBJECT_ALLOCATION_OUTSIDE_TLAB),
        )
        .finishing(drop_unknown_split)
}

fn kept_by_site(source: Source) -> Recipe<'static> {
    Recipe::of_source(source).by_site().with("bytes", "Size", Weight).with_share().with_count()
}

/// Allocation samples do not say where an object was put.
fn drop_unknown_split(query: Query, sheet: &mut Table) -> Result<()> {
    if query.recording.count(event::OBJECT_ALLOCATION_IN_NEW_TLAB) == 0 {
        sheet.retain_columns(|column| !column.key.ends_with("_tlab_bytes"));
    }
    Ok(())
}

pub static ALLOCATION_BY_CLASS: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["allocation-by-class", "By class", "Bytes allocated, by class"],
        allocated("class", "Class", By::Dimension(Dimension::Class)),
    )
});

pub static ALLOCATION_BY_SITE: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        [
            "allocation-by-site",
            "By site",
            "Bytes allocated, by the innermost method outside the JDK",
        ],
        allocated("method", "Site", By::Site),
    )
});

pub static ALLOCATION_BY_THREAD: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["allocation-by-thread", "By thread", "Bytes allocated, by thread"],
        allocated("thread", "Thread", By::Thread),
    )
});

pub static TLABS: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["tlabs", "Inside and outside TLABs", "Allocation inside and outside thread-local buffers"],
        Recipe::of(&[event::OBJECT_ALLOCATION_IN_NEW_TLAB, event::OBJECT_ALLOCATION_OUTSIDE_TLAB])
            .weighing(&[field::tlabSize, field::allocationSize])
            .by(
                "place",
                "Place",
                By::Type(|ty| {
                    if &*ty.name == event::OBJECT_ALLOCATION_IN_NEW_TLAB {
                        "inside"
                    } else {
                        "outside"
                    }
                    .into()
                }),
            )
            .with("bytes", "Allocated", Weight)
            .with_share()
            .with_count()
            .with("mean_tlab_bytes", "Mean TLAB", Mean(field::tlabSize))
            .with("mean_object_bytes", "Mean object", Mean(field::allocationSize))
            .with("max_object_bytes", "Largest object", Max(field::allocationSize))
            .noting(
                "Inside, an event is a new buffer and the object that needed it. Outside, \
                     it is one object.",
            ),
    )
});

pub static THREAD_ALLOCATION: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        [
            "thread-allocation",
            "Threads' own counters",
            "The JVM's exact count of the bytes that each thread allocated",
        ],
        Recipe::of(&[event::THREAD_ALLOCATION_STATISTICS])
            .by_thread()
            .metered_by(field::thread)
            .with_last("bytes", "Since its start", field::allocated)
            .with_share()
            .with("growth_bytes", "Between readings", Growth(field::allocated))
            .noting(
                "These are read now and then, mostly as a chunk begins and ends. A thread \
                     that lives in between is missing.",
            ),
    )
});

pub static MEMORY_LEAKS_BY_SITE: LazyLock<TableDef> = LazyLock::new(|| {
    code(
        [
            "memory-leaks-by-site",
            "Leaks by site",
            "Sampled objects that are still alive, by where they were allocated",
        ],
        |q, _| leaks::table(q, LeakKey::Site),
    )
});

pub static MEMORY_LEAKS_BY_CLASS: LazyLock<TableDef> = LazyLock::new(|| {
    code(
        [
            "memory-leaks-by-class",
            "Leaks by class",
            "Sampled objects that are still alive, by class",
        ],
        |q, _| leaks::table(q, LeakKey::Class),
    )
});

pub static LEAK_PATHS: LazyLock<TableDef> = LazyLock::new(|| TableDef {
    descends_by_name: true,
    ..code(
        [
            "leak-paths",
            "Paths from GC roots",
            "What keeps the leak candidates alive, as a tree from the roots",
        ],
        |q, options| leaks::paths(q, &options.path),
    )
});

pub static LIVE_BY_SITE: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        [
            "live-by-site",
            "Live bytes by site",
            "Sampled objects that survived, also in a profiler's recording",
        ],
        kept_by_site(Source::Live),
    )
});

pub static OBJECT_STATISTICS: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        [
            "object-statistics",
            "Class histogram",
            "The classes that fill the heap, and how they grew",
        ],
        Recipe::of(&[event::OBJECT_COUNT, event::OBJECT_COUNT_AFTER_GC])
            .by("class", "Class", By::Dimension(Dimension::Class))
            .in_last_batch()
            .with_last("bytes", "Size", field::totalSize)
            .with_last("count", "Objects", field::count)
            .with("growth_bytes", "Growth", Growth(field::totalSize))
            .with("growth_count", "More objects", Growth(field::count))
            .noting(
                "The last count of the heap, which leaves out classes under 0.5% of it. \
                     Growth is since a class was first counted.",
            ),
    )
});

pub static FINALIZERS: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        [
            "finalizers",
            "Finalizers",
            "Classes with finalizers: objects that wait, and finalizers run",
        ],
        Recipe::of(&[event::FINALIZER_STATISTICS])
            .by("class", "Class", field::finalizableClass)
            .with_last("count", "Objects", field::objects)
            .with_last("finalized", "Finalized", field::totalFinalizersRun)
            .with_last("code_source", "Loaded from", field::codeSource),
    )
});

/// A size that is read now and then.
fn gauge(recipe: Recipe<'static>, field: &'static str) -> Recipe<'static> {
    recipe
        .with("bytes", "Last", Last(field))
        .with("growth_bytes", "Growth", Growth(field))
        .with("first_bytes", "First", First(field))
        .with("min_bytes", "Least", Min(field))
        .with("mean_bytes", "Mean", Mean(field))
        .with("max_bytes", "Most", Max(field))
}

fn note_lower_bound(query: Query, sheet: &mut Table) -> Result<()> {
    let mut jvms = query.jvms().filter(|_| !sheet.rows.is_empty());
    let thrice = jvms.try_fold(false, |any, jvm| {
        Ok::<_, crate::Error>(any || corrections::maps_heap_thrice(query, jvm)?)
    })?;
    let note = "These are lower bounds. This ZGC maps its heap three times and the system counts \
        each mapping, so twice the heap is taken off.";
    sheet.notes.extend(thrice.then(|| note.to_owned()));
    Ok(())
}

fn tracked(field: &'static str) -> Recipe<'static> {
    gauge(Recipe::of(&[event::NATIVE_MEMORY_USAGE]).by("category", "Category", field::TYPE), field)
        .noting(
            "This is the JVM's own memory, the heap included. What native libraries \
                     allocate is not tracked.",
        )
}

pub static NATIVE_MEMORY_COMMITTED: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["native-memory-committed", "Committed", "The JVM's committed memory, by category"],
        tracked(field::committed),
    )
});

pub static NATIVE_MEMORY_RESERVED: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["native-memory-reserved", "Reserved", "The JVM's reserved address space, by category"],
        tracked(field::reserved),
    )
});

pub static NATIVE_LEAKS_BY_SITE: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        [
            "native-leaks-by-site",
            "Never freed",
            "Native blocks that async-profiler saw allocated and not freed",
        ],
        kept_by_site(Source::NativeMemory),
    )
});

pub static RESIDENT_SIZE: LazyLock<TableDef> = LazyLock::new(|| {
    form(
        ["resident-size", "Resident size", "How much physical memory the process holds"],
        gauge(Recipe::of(&[event::RESIDENT_SET_SIZE]), field::size)
            .with_last("peak_bytes", "Peak since its start", field::peak)
            .finishing(note_lower_bound),
    )
});

pub static DIRECT_BUFFERS: LazyLock<TableDef> = LazyLock::new(|| {
    form(
        ["direct-buffers", "Direct buffers", "The memory of direct byte buffers"],
        gauge(Recipe::of(&[event::DIRECT_BUFFER_STATISTICS]), field::memoryUsed)
            .with_last("count", "Buffers", field::count)
            .with_last("limit_bytes", "Limit", field::maxCapacity),
    )
});

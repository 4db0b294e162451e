//! The figures of adjacent ranges add up, whatever else is selected.

use debrief::analysis::bins::Bins;
use debrief::analysis::flame::Shape;
use debrief::analysis::table::TableOptions;
use debrief::analysis::{diagnosis, timeline};
use debrief::jvm::notes;
use debrief::model::{Source, TimeRange};
use debrief::query::{
    Aggregate, By, Cell, Condition, During, Filter, FramePattern, Grouping, Input, Query,
    Selection, Table, ThreadPattern,
};
use debrief::{Task, catalog};
use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};

use crate::model::{CHUNKS, TIMING};
use crate::support::{Sums, open, query, seeded, sheet, stacks, sums, testdata};

fn filters() -> impl Strategy<Value = Vec<Filter>> {
    let during = |name: &str, conditions: &[&str], on_all_threads| {
        let parse = |text: &&str| Condition::parse(text, &CHUNKS.recording).unwrap();
        let conditions = conditions.iter().map(parse).collect();
        Filter::During(During {
            event_types: vec![name.to_owned()],
            filters: Vec::into_iter(conditions).map(Filter::Field).collect(),
            on_all_threads,
        })
    };
    let filters = vec![
        during("shop.Request", &["Request.duration>5ms"], false),
        during("shop.Request", &["Request.endpoint=/report"], true),
        during("jdk.GCPhasePause", &[], false),
        Filter::Thread(ThreadPattern::Glob("http-worker-[1-4]".to_owned())),
        Filter::Frame { pattern: FramePattern::Regex("Ledger".to_owned()), is_excluded: true },
    ];
    subsequence(filters, 0..=2)
}

/// On, just beside or in the middle of an event, where mistakes would be.
fn cut() -> impl Strategy<Value = i64> {
    let types =
        vec!["jdk.SocketRead", "jdk.JavaMonitorEnter", "jdk.ExecutionSample", "shop.Request"];
    (select(types), any::<Index>(), 0..=2i64, -1..=1i64).prop_map(|(name, index, halves, nudge)| {
        let event = *index.get(&CHUNKS.of_type(name).collect_vec());
        event.start + event.duration * halves / 2 + nudge
    })
}

/// Asserts that `figures` of the three ranges that two cuts make add up to those of all time.
fn assert_adds_up(cuts: [i64; 2], filters: &[Filter], figures: impl Fn(&Selection) -> Sums) {
    let of = |range| figures(&Selection { range, filters: filters.to_vec() });
    let edges = [i64::MIN, cuts[0], cuts[1], i64::MAX].into_iter().sorted();
    let parts = edges.tuple_windows().flat_map(|(start, end)| of(TimeRange { start, end }));
    assert_eq!(sums(parts), of(TimeRange::ALL));
}

/// The additive `columns` of a view, by its `keys`.
fn figures(query: Query, (name, keys, columns): (&str, &[&str], &[&str])) -> Sums {
    let rows = sheet(query, name);
    sums(rows.iter().cartesian_product(columns).map(|(row, column)| {
        let keys = keys.iter().map(|&key| &row.0[key]);
        (
            format!("{name} {:?} {column}", keys.format(" ")),
            row.0[*column].as_integer().unwrap_or(0),
        )
    }))
}

const WAITS: &[&str] = &["count", "total_ns"];

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn views_add_up(cuts in [cut(), cut()], filters in filters()) {
        let views: [(_, &[_], &[_]); _] = [
            ("hot-methods", &["method"], &["self", "total"]),
            ("gc", &["id"], &["pause_ns", "duration_ns"]),
            ("gc-pauses", &[], WAITS),
            ("gc-pause-phases", &["phase"], WAITS),
            ("gc-references", &["type"], &["count"]),
            ("contention-by-class", &["class", "kind"], WAITS),
            ("contention-by-site", &["method"], WAITS),
            ("contention-by-thread", &["thread"], WAITS),
            ("lock-holders", &["class"], &["blocked_ns"]),
            ("latencies-by-type", &["type"], WAITS),
            ("latencies-by-kind", &["kind"], WAITS),
            ("latencies-by-site", &["method"], WAITS),
            ("latencies-by-thread", &["thread"], WAITS),
            ("idle-waits", &["method"], WAITS),
        ];
        for view in views {
            assert_adds_up(cuts, &filters, |it| figures(query(&CHUNKS.recording, it), view));
        }
    }

    #[test]
    fn budgets_add_up(cuts in [cut(), cut()], filters in filters()) {
        // A short range has too few samples to tell running from unaccounted time.
        assert_adds_up(cuts, &filters, |selection| {
            let rows = sheet(query(&CHUNKS.recording, selection), "time-budget");
            sums(rows.iter().map(|row| {
                (row.text("activity").replace("running", "unaccounted"), row.integer("total_ns"))
            }))
        });
    }

    #[test]
    fn what_holders_waited_for_adds_up(cuts in [cut(), cut()], filters in filters()) {
        // Running time is an estimate from the samples in the range, and the rest is unknown.
        assert_adds_up(cuts, &filters, |selection| {
            let rows = sheet(query(&CHUNKS.recording, selection), "lock-holders");
            sums(rows.iter().map(|row| {
                (row.text("activity").replace("running", "unknown"), row.integer("blocked_ns"))
            }))
        });
    }

    #[test]
    fn measured_calls_add_up(cuts in [0..7_000_000_000i64, 0..7_000_000_000i64]) {
        let views: [(_, &[_], &[_]); _] = [
            ("method-timing", &["method"], &["invocations", "total_ns"]),
            ("method-calls", &["method"], WAITS),
        ];
        for view in views {
            assert_adds_up(cuts, &[], |it| figures(query(&TIMING.recording, it), view));
        }
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn flame_graphs_add_up(
        cuts in [cut(), cut()],
        filters in filters(),
        source in select(vec![Source::Cpu, Source::Allocation, Source::Lock, Source::Latency]),
    ) {
        assert_adds_up(cuts, &filters, |selection| {
            stacks(query(&CHUNKS.recording, selection), &source, &Shape::default()).unwrap()
        });
    }

    #[test]
    fn tables_add_up(cuts in [cut(), cut()], filters in filters()) {
        let types = ["shop.Request", "jdk.SocketRead", "jdk.ThreadPark", "jdk.GarbageCollection"];
        let grouping = Grouping::of(types.map(Input::new))
            .by("type", "", By::Type(|ty| Cell::Text(ty.name.clone())))
            .with("count", "", Aggregate::Count)
            .with("time", "", Aggregate::Time)
            .with("bytes", "", Aggregate::Sum("size"));
        assert_adds_up(cuts, &filters, |selection| {
            let table = grouping.run(query(&CHUNKS.recording, selection)).unwrap();
            let cells = table.rows.iter().cartesian_product(1..table.columns.len());
            sums(cells.map(|(row, at)| {
                (format!("{:?} {}", row[0], table.columns[at].key), row[at].as_integer().unwrap())
            }))
        });
    }

    #[test]
    fn the_timeline_holds_the_weight_of_its_range(
        cuts in [cut(), cut()],
        filters in filters(),
        count in 1..300usize,
        source in select(vec![Source::Cpu, Source::Allocation, Source::Latency]),
    ) {
        let range = TimeRange { start: cuts[0].min(cuts[1]), end: cuts[0].max(cuts[1]) };
        let bins = Bins::covering(range, count);
        let selection = Selection { range: bins.range(), filters };
        let query = query(&CHUNKS.recording, &selection);
        let drawn: f64 = timeline::density(query, &source, bins, None).unwrap().weights.iter().sum();
        let weight: i64 = stacks(query, &source, &Shape::default()).unwrap().values().sum();
        prop_assert!((drawn - weight as f64).abs() <= 1.0 + drawn * 1e-6, "{drawn} against {weight}");
    }
}

#[test]
fn drafts_that_reuse_earlier_parts_have_the_exact_counts_and_times() {
    let recording = open(testdata("shop-chunks.jfr"));
    let tenth = recording.duration_ns / 10;
    for (from, to) in [(-1, 5), (-1, 11), (2, 11), (4, 9), (-1, 8)] {
        let range = TimeRange { start: from * tenth, end: to * tenth };
        let selection = Selection { range, ..Selection::default() };
        for name in ["sockets", "io-by-site", "latencies-by-thread", "allocation-by-class"] {
            let [exact, draft] = [Task::default(), Task::draft()].map(|task| {
                let query = Query::new(&recording, &selection, &task);
                let sheet =
                    catalog::find(name).unwrap().sheet(query, &TableOptions::default()).unwrap();
                let mut table = Table::clone(&sheet);
                table.retain_columns(|it| !it.key.starts_with("p5") && !it.key.starts_with("p9"));
                table.rows
            });
            assert!(!exact.is_empty() && exact == draft, "{name} from {from} to {to}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn a_dragged_range_gives_what_a_typed_one_does(
        anchor in cut(),
        pointer in [cut(), cut(), cut()],
        filters in filters(),
        source in select(vec![Source::Cpu, Source::Allocation, Source::Latency, Source::Elapsed]),
    ) {
        // Results are kept by their selection, so the two must not share a recording.
        let dragged = open(testdata("shop-chunks.jfr"));
        for end in pointer {
            let range = TimeRange { start: anchor.min(end), end: anchor.max(end) };
            let (selection, draft) = (Selection { range, filters: filters.clone() }, Task::draft());
            let answers = |query: Query| {
                let graph = stacks(query, &source, &Shape::default()).unwrap();
                (graph, notes::of_source(query, &source).unwrap(), diagnosis::diagnosis(query).unwrap())
            };
            prop_assert_eq!(
                answers(Query::new(&dragged, &selection, &draft)),
                answers(query(&CHUNKS.recording, &selection))
            );
        }
    }
}

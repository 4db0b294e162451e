//! Flame graphs of every shape, against paths worked out one event at a time.

use debrief::analysis::bins::Bins;
use debrief::analysis::flame::{
    FlameLayout, FrameDetails, Graph, Highlight, Label, LayoutOptions, Shape, SiblingOrder, Step,
    StepKind,
};
use debrief::analysis::timeline;
use debrief::model::Source;
use debrief::model::TimeRange;
use debrief::query::{Query, Selection};
use itertools::Itertools;

use crate::model::{CHUNKS, Event, Model, TRUNCATED};
use crate::support::{Sums, assert_has, everything, query, stacks, sums};

/// Its stacks are the most varied, and some recurse.
const TYPE: &str = "jdk.ObjectAllocationSample";
const RENDER: &str = "Shop$Receipt.render";
const KINDS: [StepKind; 5] = [
    StepKind::Focus,
    StepKind::Callers,
    StepKind::Merge,
    StepKind::CollapseRecursion,
    StepKind::Hide,
];

type Path = Vec<String>;

fn source() -> Source {
    Source::Events(TYPE.to_owned())
}

/// The model knows methods by name alone.
fn plain() -> Shape {
    Shape { joins_overloads: true, ..Shape::default() }
}

fn graph(shape: &Shape) -> Graph {
    Graph::of(everything(&CHUNKS.recording), &source(), shape).unwrap()
}

fn step(kind: StepKind, name: &str) -> Step {
    let graph = graph(&Shape::default());
    let methods = graph.labels().iter().filter_map(Label::method);
    let method = methods.filter(|method| method.name == name).dedup().exactly_one();
    Step { kind, method: method.expect("the method has no overloads").clone() }
}

#[track_caller]
fn assert_paths(model: &Model, shape: &Shape, path: impl Fn(&Event) -> Option<Path>) {
    let wanted = sums(model.of_type(TYPE).filter_map(|event| Some((path(event)?.join(";"), 1))));
    let query = everything(&model.recording);
    assert_eq!(stacks(query, &source(), shape).unwrap(), wanted, "{shape:?}");
    let graph = Graph::of(query, &source(), shape).unwrap();
    assert_eq!(graph.total(), wanted.values().sum::<i64>());
    assert_eq!(graph.selected(), model.of_type(TYPE).count() as i64);
}

#[test]
fn every_combination_of_splits_and_inversion_gives_the_right_paths() {
    for bits in 0..32 {
        let [is_inverted, by_thread, by_line, by_class, keeps_hidden_frames] =
            [1, 2, 4, 8, 16].map(|bit| bits & bit != 0);
        let shape =
            Shape { is_inverted, by_thread, by_line, by_class, keeps_hidden_frames, ..plain() };
        assert_paths(&CHUNKS, &shape, |event| {
            let mut path = event.path_by(|frame| match frame.line {
                _ if frame.is_hidden && !keeps_hidden_frames => None,
                1.. if by_line => Some(format!("{}:{}", frame.name, frame.line)),
                _ => Some(frame.name),
            });
            let class = debrief::store::java_class_name(&event.class("objectClass"));
            path.extend(by_class.then(|| class.split(".0x").next().unwrap().to_owned()));
            if is_inverted {
                path.reverse();
            }
            Some(
                by_thread.then(|| event.thread_name().to_owned()).into_iter().chain(path).collect(),
            )
        });
    }
}

#[test]
fn truncated_stacks_gather_under_their_marker() {
    let cut = TRUNCATED.of_type(TYPE).filter(|event| event.is_truncated()).count() as i64;
    let query = everything(&TRUNCATED.recording);
    let layout = lay_out(query, &LayoutOptions::default());
    assert_eq!(layout.boxes[layout.find(&[Label::Truncated]).unwrap()].total, cut);
    assert!(cut * 2 > layout.graph.total());
    assert_paths(&TRUNCATED, &plain(), |event| Some(event.path()));
}

fn apply(kind: StepKind, name: &str, path: Path) -> Option<Path> {
    let calls = path.iter().positions(|frame| frame == name).collect_vec();
    Some(match (kind, calls.first().zip(calls.last())) {
        (StepKind::Focus | StepKind::Callers, None) | (StepKind::Hide, Some(_)) => return None,
        (_, None) => path,
        (StepKind::Focus, Some((&first, _))) => path[first..].to_vec(),
        (StepKind::Callers, Some((_, &last))) => path[..=last].to_vec(),
        (StepKind::Merge, _) => path.into_iter().filter(|frame| frame != name).collect(),
        (StepKind::CollapseRecursion, Some((&first, &last))) => {
            [&path[..first], &path[last..]].concat()
        }
    })
}

#[test]
fn steps_apply_alone_and_in_order() {
    assert!(CHUNKS.of_type(TYPE).any(|it| it.path().iter().filter(|f| *f == RENDER).count() > 2));
    let steps = KINDS.into_iter().cartesian_product([RENDER, "Shop.handle"]).collect_vec();
    let pairs = steps.iter().copied().permutations(2);
    for steps in steps.iter().map(|&step| vec![step]).chain(pairs.step_by(2)) {
        let shape = Shape { steps: steps.iter().map(|it| step(it.0, it.1)).collect(), ..plain() };
        assert_paths(&CHUNKS, &shape, |event| {
            let mut path =
                steps.iter().try_fold(event.path(), |path, it| apply(it.0, it.1, path))?;
            if steps.iter().any(|&(kind, _)| kind == StepKind::Callers) {
                path.reverse();
            }
            Some(path)
        });
    }
}

fn lay_out(query: Query, options: &LayoutOptions) -> FlameLayout {
    FlameLayout::new(query, Graph::of(query, &source(), &plain()).unwrap(), options).unwrap()
}

fn name_of(layout: &FlameLayout, index: usize) -> String {
    layout.path(index).iter().map(Label::name).join(";")
}

#[test]
fn boxes_have_the_weight_of_their_stacks_and_lie_within_their_parents() {
    let starts = CHUNKS.of_type(TYPE).map(|event| event.start).sorted().collect_vec();
    let range = TimeRange { start: starts[starts.len() / 4], end: starts[starts.len() * 3 / 4] };
    let selection = Selection { range, filters: Vec::new() };
    let paths = CHUNKS.of_type(TYPE).filter(|it| range.contains(it.start)).map(Event::path);
    let paths = paths.collect_vec();
    let prefixes = paths.iter().flat_map(|path| (0..=path.len()).map(|end| path[..end].join(";")));
    let totals = sums(prefixes.map(|prefix| (prefix, 1)));
    let own = sums(paths.iter().map(|path| (path.join(";"), 1)));

    for order in [SiblingOrder::Alphabetical, SiblingOrder::HeaviestFirst] {
        let options = LayoutOptions { order, ..LayoutOptions::default() };
        let layout = lay_out(query(&CHUNKS.recording, &selection), &options);
        let boxes = || layout.boxes.iter().enumerate().map(|(at, it)| (name_of(&layout, at), it));
        assert_eq!(sums(boxes().map(|(name, it)| (name, it.total))), totals);
        assert_eq!(sums(boxes().map(|(name, it)| (name, layout.own(it)))), own);
        for parent in &layout.boxes {
            let children = &layout.boxes[parent.children.clone()];
            let mut edge = parent.offset;
            for child in children {
                assert_eq!(child.offset, edge);
                edge += child.total;
            }
            assert_eq!(edge + layout.own(parent), parent.offset + parent.total);
            assert!(match order {
                SiblingOrder::Alphabetical => children.is_sorted_by_key(|it| layout.label(it)),
                SiblingOrder::HeaviestFirst => children.is_sorted_by_key(|it| -it.total),
            });
        }
    }
}

#[test]
fn zooming_reaches_a_box_or_its_nearest_ancestor() {
    let query = everything(&CHUNKS.recording);
    let whole = lay_out(query, &LayoutOptions::default());
    let deepest = whole.path(whole.boxes.len() - 1);
    for zoom in [deepest.clone(), [&deepest[..], &[Label::NoStack]].concat()] {
        let layout = lay_out(query, &LayoutOptions { zoom, detail: 4, ..Default::default() });
        assert_eq!(layout.path(layout.zoomed), deepest);
    }
}

#[test]
fn a_search_counts_each_matching_stack_once() {
    type Matches = fn(&str) -> bool;
    let cases: [(&str, Matches); 5] = [
        ("receipt", |name| name.contains("Receipt")),
        ("Shop$Receipt.render", |name| name == RENDER),
        ("render$|Matcher", |name| name.ends_with("render") || name.contains("Matcher")),
        ("RECEIPT", |_| false),
        // Not a valid expression, so it is plain text, and its bracket brings in the signature.
        ("render(", |name| name == RENDER),
    ];
    for (search, is_match) in cases {
        let options = LayoutOptions { search: search.to_owned(), ..LayoutOptions::default() };
        let found = lay_out(everything(&CHUNKS.recording), &options).matches.unwrap().weight;
        let wanted = CHUNKS.of_type(TYPE).filter(|it| it.path().iter().any(|name| is_match(name)));
        assert_eq!(found, wanted.count() as i64, "{search}");
    }
}

/// The heaviest box whose name has `part`, with its path.
fn highlight(shape: &Shape, part: &str) -> (Highlight, FrameDetails, Path) {
    let query = everything(&CHUNKS.recording);
    let layout = FlameLayout::new(query, graph(shape), &LayoutOptions::default()).unwrap();
    let named = layout.boxes.iter().positions(|it| layout.label(it).name().contains(part));
    let path = layout.path(named.min_by_key(|&at| -layout.boxes[at].total).unwrap());
    let highlight = Highlight::new(layout.graph, &path).unwrap();
    let details = highlight.details(query).unwrap();
    (highlight, details, path.iter().map(|label| label.name().to_owned()).collect())
}

#[test]
fn details_describe_the_events_that_pass_through_a_box() {
    let (highlight, details, path) = highlight(&plain(), RENDER);
    let through = CHUNKS.of_type(TYPE).filter(|it| it.path().starts_with(&path)).collect_vec();
    let tally = |name: &dyn Fn(&Event) -> Option<String>| -> Sums {
        sums(through.iter().filter_map(|event| Some((name(event)?, 1))))
    };
    assert_eq!(details.total, through.len() as i64);
    assert_eq!(details.own, through.iter().filter(|it| it.path() == path).count() as i64);
    let everywhere = CHUNKS.of_type(TYPE).filter(|event| event.has_frame(RENDER));
    assert_eq!(details.everywhere, everywhere.count() as i64);
    assert_eq!(
        sums(details.children.iter().map(|(label, weight)| (label.name(), *weight))),
        tally(&|event| event.path().get(path.len()).cloned())
    );
    assert_eq!(
        sums(details.lines.iter().copied()),
        tally(&|event| Some(event.frames().iter().find(|it| it.name == RENDER)?.line.to_string()))
    );
    assert_eq!(
        sums(details.threads.iter().map(|thread| (&thread.name, thread.weight))),
        tally(&|event| Some(event.thread_name().to_owned()))
    );
    assert_eq!(details.kinds.iter().map(|&(_, weight)| weight).sum::<i64>(), details.total);

    let bins = Bins::covering(TimeRange::of(0, CHUNKS.recording.duration_ns), 50);
    let query = everything(&CHUNKS.recording);
    let density = timeline::density(query, &source(), bins, Some(&highlight)).unwrap();
    assert_eq!(
        sums(density.weights.iter().map(|&weight| weight as i64).enumerate()),
        tally(&|event| Some((event.start / bins.width).to_string()))
    );
}

#[test]
fn a_trace_reads_as_java_prints_it_whichever_way_up_the_graph_is() {
    let (_, details, path) = highlight(&Shape::default(), "Shop$Pricing.validateCoupon");
    assert_eq!(details.method_filter.as_deref(), Some("Shop$Pricing::validateCoupon"));
    let lines = details.trace.lines().collect_vec();
    assert_eq!(lines.len(), path.len());
    let source = std::fs::read_to_string(crate::support::testdata("workloads/Shop.java")).unwrap();
    let line_of = |code| source.lines().position(|line| line.contains(code)).unwrap() + 1;
    let quote = format!("\tat Shop$Pricing.quote(Shop.java:{})", line_of("+= validateCoupon("));
    assert_eq!(lines[1], quote);
    assert_has(lines.last().unwrap(), "\tat java.lang.Thread.run(Thread.java:");

    let inverted = Shape { is_inverted: true, ..Shape::default() };
    let (_, details, _) = highlight(&inverted, "Shop$Pricing.validateCoupon");
    assert_has(&details.trace, &format!("{}\n{quote}\n", lines[0]));
}

#[test]
fn a_method_filter_names_a_generated_class_as_the_jvm_did() {
    let shape = Shape { keeps_hidden_frames: true, ..Shape::default() };
    let (_, details, _) = highlight(&shape, "Shop$$Lambda.call");
    let filter = details.method_filter.unwrap();
    assert!(filter.starts_with("Shop$$Lambda") && filter.ends_with("::call"), "{filter}");
    assert_has(&filter, "0x");
}

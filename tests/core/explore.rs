//! Asks a recording all that the window and the commands can. The fuzzer uses this too.

use std::io;

use debrief::analysis::bins::Bins;
use debrief::analysis::cpu::methods;
use debrief::analysis::events::listing;
use debrief::analysis::events::tables::EVENTS_BY_FIELD;
use debrief::analysis::flame::{FlameLayout, Graph, Highlight, LayoutOptions, Shape};
use debrief::analysis::profile::RowProfile;
use debrief::analysis::runtime::summary;
use debrief::analysis::table::TableOptions;
use debrief::analysis::threads::pools;
use debrief::analysis::timeline;
use debrief::analysis::timeline::{gc_chart, lanes, series};
use debrief::catalog::TABLES;
use debrief::export::stacks::{StackExport, StackFormat};
use debrief::export::{events, stacks, table};
use debrief::model::Source;
use debrief::model::TimeRange;
use debrief::query::{Clock, During, Filter, Input, Query, Selection, SortOrder, TimeMode};
use debrief::store::Recording;
use debrief::{Error, Result, Task, catalog};

pub fn request(format: StackFormat, source: &Source, shape: &Shape) -> StackExport {
    let (source, shape, title) = (source.clone(), shape.clone(), "Test".to_owned());
    StackExport { format, source, shape, title, your_packages: None, most_boxes: None }
}

/// Asks every kind of question, going on after an error as the window would. Returns the errors.
/// Sources, views and event types are each asked about if `is_asked` holds for their position.
pub fn explore(recording: &Recording, is_asked: &dyn Fn(usize) -> bool) -> Vec<Error> {
    let (selection, task) = (Selection::default(), Task::default());
    let query = Query::new(recording, &selection, &task);
    let clock = Clock::new(recording, TimeMode::Utc);
    let bins = Bins::covering(TimeRange::of(0, recording.duration_ns), 100);
    let of_source = |source: &Source| -> Result<()> {
        let table = methods::hot_methods(
            query,
            &TableOptions { source: Some(source.clone()), ..Default::default() },
        )?;
        table::write_text(&mut io::sink(), &table, &clock).unwrap();
        let shape = Shape { by_thread: true, by_class: true, by_line: true, ..Shape::default() };
        let graph = Graph::of(query, source, &shape)?;
        for format in StackFormat::ALL {
            let export = stacks::prepare(query, &request(format, source, &shape))?;
            export.write(&mut io::sink()).unwrap();
        }
        let options = LayoutOptions { with_frame_kinds: true, ..LayoutOptions::default() };
        let layout = FlameLayout::new(query, graph.clone(), &options)?;
        let highlight = Highlight::new(graph, &layout.path(layout.boxes.len() - 1)).unwrap();
        highlight.details(query)?;
        pools::pools(query, source)?;
        source.period(query)?;
        timeline::density(query, source, bins, None).map(drop)
    };
    let mut results = Vec::from_iter(asked(&Source::NAMED, is_asked).map(of_source));
    results.extend(ask_views(query, is_asked));
    results.push(summary::headline(query).map(drop));
    results.push(listing::by_count(query).map(drop));
    results.push(timeline::vitals(query, bins).map(drop));
    let listing = listing::RecordOptions { limit: 8, stack_depth: 3, reveals_secrets: false };
    for ty in asked(recording.event_types().filter(|ty| ty.count > 0), is_asked) {
        let printed = listing::list(query, std::slice::from_ref(ty), &listing, |event| {
            events::write_text(&mut io::sink(), &event, &clock).unwrap();
            events::write_json(&mut io::sink(), &event).unwrap();
            Ok(())
        });
        results.extend([printed.map(drop), browse(query, &ty.name, bins)]);
    }
    results.into_iter().filter_map(Result::err).collect()
}

fn asked<T>(
    all: impl IntoIterator<Item = T>,
    is_asked: &dyn Fn(usize) -> bool,
) -> impl Iterator<Item = T> {
    all.into_iter().enumerate().filter(|&(position, _)| is_asked(position)).map(|(_, item)| item)
}

/// Sorts, searches and groups a type by its last field, and plots a number.
fn browse(query: Query, event_type: &str, bins: Bins) -> Result<()> {
    let types = vec![event_type.to_owned()];
    let field =
        debrief::analysis::events::fields(query.recording, &types).pop().map(|field| field.name);
    let measure = debrief::analysis::events::quantities(query.recording, &types)
        .pop()
        .map(|field| field.name);
    for search in ["", "1"] {
        let sort = field.clone().map(|field| (field, true));
        let order = SortOrder { sort, search: search.to_owned(), limit: Some(3) };
        let request = debrief::analysis::events::EventQuery {
            types: types.clone(),
            order,
            reveals_secrets: false,
        };
        let table = debrief::analysis::events::EventTable::new(query, &request)?;
        table.rows(query, 0..3)?;
        table.event(query, 0)?;
    }
    series::series(
        query,
        &Input::new(event_type),
        &Vec::from_iter(measure.as_deref()),
        None,
        bins,
    )?;
    let breakdown =
        debrief::analysis::table::EventGrouping { types, by: Vec::from_iter(field), measure };
    catalog::find(EVENTS_BY_FIELD.name)?
        .sheet(query, &TableOptions { breakdown, ..TableOptions::default() })
        .map(drop)
}

/// Runs each view, opens its first row as the window would, and draws the charts.
fn ask_views(all: Query, is_asked: &dyn Fn(usize) -> bool) -> Vec<Result<()>> {
    let event_types = vec!["jdk.ThreadSleep".to_owned()];
    let during = During { event_types, filters: Vec::new(), on_all_threads: false };
    let sleeps = Selection { range: TimeRange::ALL, filters: vec![Filter::During(during)] };
    let recording = all.recording;
    let is_empty = recording.event_types().all(|ty| ty.count == 0);
    let views = asked(TABLES.iter(), is_asked).map(|view| {
        let query = if view.name == "slowest-events" { all.with(&sleeps) } else { all };
        view.sheet(query, &TableOptions::default()).and_then(|sheet| {
            let table = &sheet;
            assert!([0, table.rows.len()].contains(&sheet.links.len()), "{}", view.name);
            assert!(table.rows.iter().all(|row| row.len() == table.columns.len()));
            let is_mute = table.rows.is_empty() && table.notes.is_empty();
            assert!(is_empty || !is_mute, "{} is mute", view.name);
            let Some(link) = sheet.links.first() else { return Ok(()) };
            let Some(event_set) = &link.event_set else { return Ok(()) };
            if link.is_expandable {
                view.sheet(
                    query,
                    &TableOptions { parent: Some(event_set.clone()), ..TableOptions::default() },
                )?;
            }
            RowProfile::of(query, event_set).map(drop)
        })
    });
    let bins = Bins::covering(TimeRange::of(0, recording.duration_ns), 100);
    let request = lanes::LaneQuery {
        source: Source::Activity,
        with_holders: true,
        expanded: Some(Default::default()),
        shown: 0..20,
        bins,
    };
    let charts = [lanes::of(all, &request).map(drop), gc_chart::chart(all, bins).map(drop)];
    views.chain(charts).collect()
}

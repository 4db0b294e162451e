//! Every export holds the same stacks and names. `consumers` reads them with the real tools.

use std::io::Read;
use std::iter::zip;
use std::path::{Path, PathBuf};
use std::process::Command;

use assert_cmd::prelude::*;
use debrief::analysis::flame::{Graph, Shape, Step, StepKind};
use debrief::export::stacks::{StackFormat, prepare};
use debrief::model::Source;
use itertools::Itertools;
use prost::Message;
use serde_json::Value;

use crate::explore::request;
use crate::support::{Run, Sums, assert_has, bytes_of, debrief, everything, open, sums, testdata};

/// The threads of [`markup_recording`], as exports spell them.
pub const AWKWARD: [&str; 8] = [
    "=1+1",
    "a;b",
    r"two\nlines",
    r"\u{1b}[31mred",
    "😀 smile",
    "</script>",
    "<b>&\"'</b><!--<",
    "main",
];
pub const AWKWARD_OPTIONS: &str = "--source test.Text --threads --title </title><i>&amp;";
pub const COMPARISON: &str = "shop.jfr --baseline shop-chunks.jfr --source io --per total";

/// `fields.jfr`, with markup in place of two names of the same length.
pub fn markup_recording(folder: &Path) -> PathBuf {
    let mut bytes = bytes_of("fields.jfr");
    for (old, new) in [(&b"nul\xc0\x80byte"[..], AWKWARD[5]), (b"say \"hi\", twice", AWKWARD[6])] {
        let places = bytes.windows(old.len()).positions(|it| it == old).collect_vec();
        assert!(!places.is_empty(), "{new} has no place");
        places.iter().for_each(|&at| bytes[at..][..old.len()].copy_from_slice(new.as_bytes()));
    }
    let path = folder.join("markup.jfr");
    std::fs::write(&path, bytes).unwrap();
    path
}

/// The stacks of each side.
pub fn collapsed(options: &str) -> Vec<Sums> {
    let text = debrief(&format!("export collapsed {options}")).text();
    let sides = if options.contains("--baseline") { 2 } else { 1 };
    let lines = text.lines().map(|line| line.rsplitn(sides + 1, ' ').collect_vec());
    let side = |at: usize| sums(lines.clone().map(|it| (it[sides], it[at].parse().unwrap())));
    (0..sides).rev().map(side).collect()
}

/// The weight of the stacks that have such a frame.
pub fn weight_with(stacks: &Sums, frame: &str) -> i64 {
    stacks.iter().filter(|(stack, _)| stack.contains(frame)).map(|(_, weight)| weight).sum()
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().unwrap().iter()
}

fn at<'a>(list: &'a Value, index: &Value) -> &'a Value {
    &list[index.as_u64().unwrap() as usize]
}

fn speedscope_stacks(file: &Value) -> Vec<Sums> {
    let name = |frame: &Value| at(&file["shared"]["frames"], frame)["name"].as_str().unwrap();
    let side = |profile: &Value| {
        let stacks = list(&profile["samples"]).map(|it| list(it).map(name).join(";"));
        let stacks = sums(zip(stacks, list(&profile["weights"]).map(|it| it.as_i64().unwrap())));
        assert_eq!(profile["endValue"], stacks.values().sum::<i64>());
        stacks
    };
    list(&file["profiles"]).map(side).collect()
}

#[derive(Message)]
struct Pprof {
    #[prost(message, repeated, tag = "2")]
    samples: Vec<PprofSample>,
    #[prost(string, repeated, tag = "6")]
    texts: Vec<String>,
}

#[derive(Message)]
struct PprofSample {
    #[prost(int64, repeated, tag = "2")]
    values: Vec<i64>,
}

fn pprof(command: &mut Command) -> Pprof {
    let (packed, mut bytes) = (command.assert().success().get_output().stdout.clone(), Vec::new());
    flate2::read::GzDecoder::new(&packed[..]).read_to_end(&mut bytes).unwrap();
    Pprof::decode(&bytes[..]).unwrap()
}

fn page_data(html: &str) -> Value {
    let (_, rest) = html.split_once(r#"<pre id="data" hidden>"#).unwrap();
    let (text, _) = rest.split_once('<').unwrap();
    serde_json::from_str(&html_escape::decode_html_entities(text)).unwrap()
}

/// What each box has beyond its callees, by its path without parameters.
fn page_stacks(data: &Value, side: usize) -> Sums {
    let (boxes, mut path, mut weights) = (&data["boxes"], Vec::new(), Vec::new());
    let parameters = regex::Regex::new(r"\(.*\)").unwrap();
    for (index, depth) in list(&boxes["depth"]).enumerate().skip(1) {
        let name = at(&data["frames"], &boxes["frame"][index])[0].as_str().unwrap();
        let weight = at(&data["figures"], &boxes["figures"][index])[1][side].as_i64().unwrap();
        path.truncate(depth.as_u64().unwrap() as usize - 1);
        weights.extend((!path.is_empty()).then(|| (path.join(";"), -weight)));
        path.push(parameters.replace(name, "").into_owned());
        weights.push((path.join(";"), weight));
    }
    sums(sums(weights))
}

/// The tooltip and colour of each box.
fn svg_boxes(svg: &str) -> Vec<(String, String)> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let boxes = document.root_element().children().filter(|node| node.has_tag_name("svg"));
    let read = |node: roxmltree::Node| {
        let (title, rect) = node.children().next_tuple().unwrap();
        (title.text().unwrap().to_owned(), rect.attribute("class").unwrap().to_owned())
    };
    boxes.map(read).collect()
}

fn svg_box(options: &str, frame: &str) -> (String, String) {
    let boxes = svg_boxes(&debrief(&format!("export svg {options}")).text());
    boxes.into_iter().find(|(tooltip, _)| tooltip.starts_with(frame)).unwrap()
}

#[test]
fn every_format_has_the_weights_of_the_collapsed_stacks_in_their_unit() {
    for (options, source, units) in [
        ("shop.jfr --thread http-worker-? --from 0.5s", Source::Cpu, ["none", "count"]),
        ("shop-jdk21.jfr --source alloc --classes", Source::Allocation, ["bytes"; 2]),
        ("shop-jdk21.jfr --source io --threads --lines", Source::Io, ["nanoseconds"; 2]),
    ] {
        let export = |format: &str| debrief(&format!("export {format} {options}"));
        let stacks = collapsed(options).remove(0);
        let (total, speedscope) = (stacks.values().sum::<i64>(), export("speedscope").json());
        assert!(total > 0, "{options}");
        assert_eq!(page_stacks(&page_data(&export("html").text()), 0), stacks);
        assert_eq!(speedscope_stacks(&speedscope), [stacks]);
        assert_eq!(speedscope["profiles"][0]["unit"], units[0]);
        let profile = pprof(&mut export("pprof"));
        assert_eq!(profile.samples.iter().map(|it| it.values[0]).sum::<i64>(), total);
        assert!(profile.texts.iter().any(|text| text == units[1]), "{options}");
        assert_has(
            &svg_box(options, "All").0,
            &format!("Total: {} · 100%", source.describe(total)),
        );
    }
}

#[test]
fn a_comparison_keeps_the_weights_of_both_sides() {
    let export = |format: &str| debrief(&format!("export {format} {COMPARISON}"));
    let (sides, page) = (collapsed(COMPARISON), page_data(&export("html").text()));
    assert_eq!(speedscope_stacks(&export("speedscope").json()), sides);
    assert_eq!(sides, [0, 1].map(|side| page_stacks(&page, side)));
    let values = pprof(&mut export("pprof")).samples.iter().map(|it| it.values[0]).collect_vec();
    let total = |sign: i64| values.iter().map(|value| (value * sign).max(0)).sum::<i64>();
    assert_eq!([total(-1), total(1)], [0, 1].map(|side| weight_with(&sides[side], "")));
}

#[test]
fn a_differential_graph_is_coloured_by_verdict() {
    // The first ran over three times the requests of the second.
    let [long, short] = ["shop.jfr", "shop-chunks.jfr"];
    for (now, baseline, change, colour) in
        [(long, short, "up", "rise"), (short, long, "down", "fall"), (long, long, "same", "noise")]
    {
        let options = format!("{now} --baseline {baseline} --source shop.Request --per total");
        let (tooltip, fill) = svg_box(&options, "All");
        assert_has(&tooltip, &format!("Change: {change}"));
        assert_eq!(fill, colour);
    }
}

#[test]
fn colours_say_whose_code_it_is() {
    let colour = |options, frame| svg_box(options, frame).1;
    assert_eq!(colour("shop.jfr", "Shop$Pricing.quote(int)"), "orange");
    assert_eq!(colour("shop.jfr", "java.lang.Thread.run()"), "green");
    assert_eq!(colour("shop.jfr --package com.acme", "Shop$Pricing.quote(int)"), "blue");
}

#[test]
fn a_picture_says_what_it_is_of_and_what_it_leaves_out() {
    let words = |options: &str| {
        let svg = debrief(&format!("export svg {options}")).text();
        let document = roxmltree::Document::parse(&svg).unwrap();
        let lines = document.root_element().children().filter(|node| node.has_tag_name("text"));
        lines.filter_map(|line| line.text()).join(" ")
    };
    let plain = words("shop.jfr --thread http-*");
    for part in ["shop.jfr", "CPU samples", "http-*", "Shares are good to"] {
        assert_has(&plain, part);
    }
    assert!(!plain.contains("left out"), "{plain}");
    assert_has(
        &words("shop.jfr --source latency --threads"),
        "under 1/2,000 of the width are left out",
    );
    assert_has(&words(COMPARISON), "Changes are in total.");
}

#[test]
fn tools_that_invert_stacks_themselves_get_them_in_call_order() {
    let options = "shop.jfr --threads";
    let inverted = debrief(&format!("export speedscope {options} --invert")).json();
    assert_eq!(speedscope_stacks(&inverted), collapsed(options));
    assert_ne!(collapsed(&format!("{options} --invert")), collapsed(options));
}

#[test]
fn steps_apply_and_are_named() {
    let recording = open(testdata("shop.jfr"));
    let query = everything(&recording);
    let graph = Graph::of(query, &Source::Cpu, &Shape::default()).unwrap();
    let method =
        graph.labels().iter().filter_map(|it| it.method()).find(|it| it.name == "Shop.handle");
    let steps = vec![Step { kind: StepKind::Focus, method: method.unwrap().clone() }];
    let (shape, mut json) = (Shape { steps, ..Shape::default() }, Vec::new());
    prepare(query, &request(StackFormat::Speedscope, &Source::Cpu, &shape))
        .unwrap()
        .write(&mut json)
        .unwrap();
    let file: Value = serde_json::from_slice(&json).unwrap();
    assert_eq!(file["profiles"][0]["name"], "CPU samples · Focus on Shop.handle");
    let stacks = speedscope_stacks(&file).remove(0);
    assert!(stacks.keys().all(|stack| stack.starts_with("Shop.handle")));
    assert_eq!(weight_with(&stacks, ""), weight_with(&collapsed("shop.jfr")[0], "Shop.handle"));
}

#[test]
fn an_export_does_not_depend_on_what_was_asked_before() {
    let (fresh, used) = (open(testdata("shop.jfr")), open(testdata("shop.jfr")));
    Graph::of(everything(&used), &Source::Allocation, &Shape::default()).unwrap();
    for format in StackFormat::ALL {
        let [first, second] = [&fresh, &used].map(|recording| {
            let (shape, mut bytes) = (Shape::default(), Vec::new());
            let export = prepare(everything(recording), &request(format, &Source::Cpu, &shape));
            export.unwrap().write(&mut bytes).unwrap();
            bytes
        });
        assert!(first == second, "{format:?}");
    }
}

#[test]
fn an_empty_export_is_well_formed_and_says_why() {
    let export = |format: &str| debrief(&format!("export {format} shop.jfr --source wall"));
    let (html, why) = export("html").both();
    assert_has(&html, why.trim_start_matches("debrief: ").split('.').next().unwrap());
    assert_eq!(page_stacks(&page_data(&html), 0), Sums::new());
    assert_eq!(svg_boxes(&export("svg").text()), []);
    assert_eq!(speedscope_stacks(&export("speedscope").json()), [Sums::new()]);
    assert!(pprof(&mut export("pprof")).samples.is_empty());
}

#[test]
fn names_stay_text_in_every_format() {
    let folder = tempfile::tempdir().unwrap();
    let recording = markup_recording(folder.path());
    let export = |format: &str| {
        let mut command = debrief(&format!("export {format} {AWKWARD_OPTIONS}"));
        command.arg(&recording);
        command
    };
    let texts = ["html", "svg", "speedscope", "collapsed"].map(|format| export(format).text());
    for text in &texts {
        assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
    }
    let [html, svg, speedscope, collapsed] = texts;
    let roots = |stacks: Vec<String>, separator| {
        let roots = stacks.iter().filter_map(|it| it.split(separator).next()).map(str::to_owned);
        roots.collect_vec()
    };
    let (page, speedscope) =
        (page_data(&html), serde_json::from_str::<Value>(&speedscope).unwrap());
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    for names in [
        list(&page["frames"]).map(|frame| text(&frame[0])).collect(),
        list(&speedscope["shared"]["frames"]).map(|frame| text(&frame["name"])).collect(),
        roots(svg_boxes(&svg).into_iter().map(|(tooltip, _)| tooltip).collect(), '\n'),
        pprof(&mut export("pprof")).texts,
    ] {
        assert!(AWKWARD.iter().all(|&name| names.iter().any(|it| it == name)), "{names:?}");
    }
    let threads = roots(collapsed.lines().map(str::to_owned).collect(), ';');
    assert_eq!(
        threads,
        AWKWARD
            .iter()
            .sorted_by_key(|it| it.replace(r"\u{1b}", "\x1b"))
            .map(|it| it.replace(';', ":"))
            .collect_vec()
    );
    assert_eq!(["</script>", "</title>"].map(|tag| html.matches(tag).count()), [1, 1]);
}

//! An interactive flame graph in one file. `page/script.js` draws what is put together here.

use std::convert::Infallible;
use std::hash::Hash;
use std::io;
use std::io::Write;
use std::iter::zip;
use std::sync::Arc;

use foldhash::HashMap;
use html_escape::encode_text;
use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};

use super::caption::Caption;
use super::picture::{ExportedGraph, Limits};
use super::sides::{Numbering, SideStacks};
use crate::export::colours::PALETTE;
use crate::export::text::printable;

/// This many boxes take a few megabytes.
pub const LIMITS: Limits = Limits { boxes: 200_000, detail: u32::MAX };

pub fn write(
    out: &mut dyn Write,
    sides: &SideStacks,
    picture: &ExportedGraph,
    caption: &Caption,
) -> io::Result<()> {
    let variables = |theme: usize| {
        PALETTE.iter().map(|(name, values)| format!("--{name}:#{:06x}", values[theme])).join(";")
    };
    let legend = picture.legend().into_iter().map(|tone| {
        format!(r#"<span><i style="background:var(--{})"></i>{}</span>"#, tone.colour, tone.meaning)
    });
    write!(
        out,
        include_str!("page/page.html"),
        title = encode_text(&caption.title),
        scope = encode_text(&caption.scope),
        legend = legend.format(""),
        notes = encode_text(&caption.notes.iter().chain(&picture.notes).join(" ")),
        light = variables(0),
        dark = variables(1),
        style = include_str!("page/style.css"),
        data = encode_text(&serde_json::to_string(&data(sides, picture))?),
        script = include_str!("page/script.js"),
    )
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Data<'a> {
    frames: Vec<Value>,
    frame_totals: Option<Vec<Vec<i64>>>,
    figures: Vec<ListedFigures<'a>>,
    rows: Vec<&'a (&'static str, String)>,
    boxes: Boxes,
}

/// Width, weights, colour, veil, whether it has thin callees, and positions in the rows.
type ListedFigures<'a> = (i64, &'a [i64], &'static str, u8, u8, Vec<usize>);

/// Columns of positions in the other lists, since most boxes repeat their caller's figures.
#[derive(Serialize)]
struct Boxes {
    frame: Vec<u32>,
    depth: Vec<usize>,
    figures: Vec<usize>,
}

fn data<'a>(sides: &SideStacks, picture: &'a ExportedGraph) -> Data<'a> {
    let (boxes, mut frames) = (&picture.boxes, Numbering::new(sides.graph()));
    let frame_of_box = boxes.iter().map(|it| frames.number(it.label)).collect();
    let (mut figures, mut rows) = (Distinct::new(), Distinct::new());
    let list_figures = || {
        // Figures are looked up by address, which is far quicker to hash.
        let mut known = HashMap::default();
        let of_box = boxes.iter().map(|it| {
            *known.entry(Arc::as_ptr(&it.figures)).or_insert_with(|| figures.position(&*it.figures))
        });
        let of_box = of_box.collect();
        let listed = figures.items.iter().map(|&it| {
            let rows = it.rows.iter().map(|row| rows.position(row)).collect();
            (
                it.width,
                &*it.weights,
                it.tone.colour,
                it.veil_percent,
                it.has_thin_callees.into(),
                rows,
            )
        });
        (of_box, listed.collect())
    };
    // A search must also find what is too thin to have a box.
    let totals = || (!picture.is_complete).then(|| frame_totals(sides, &mut frames));
    let (frame_totals, (figures_of_box, figures)) = rayon::join(totals, list_figures);
    let frames = frames.met.iter().map(|label| {
        let [short, bare] = label.short_names();
        json!([
            picture.full_name(label),
            printable(&short),
            printable(&bare),
            picture.opacity_percent(label)
        ])
    });
    let depth = boxes.iter().map(|it| it.depth).collect();
    let boxes = Boxes { frame: frame_of_box, depth, figures: figures_of_box };
    Data { frames: frames.collect(), frame_totals, figures, rows: rows.items, boxes }
}

/// For each frame and side, the weight of the stacks that have it.
fn frame_totals(sides: &SideStacks, frames: &mut Numbering) -> Vec<Vec<i64>> {
    let count = sides.graph().labels().len();
    let (mut totals, mut calls) = (vec![vec![0i64; sides.count()]; count], vec![0; count]);
    let (mut open, mut passed) = (Vec::<u32>::new(), vec![0i64; sides.count()]);
    // A frame gets the weight that passes from when its outermost call opens until that closes.
    let mut visit = |path: &[u32], weights: &[i64]| {
        let shared = zip(&open, path).take_while(|(a, b)| a == b).count();
        let closed = open.drain(shared..).map(|label| (label, -1));
        for (label, step) in closed.chain(path[shared..].iter().map(|&label| (label, 1))) {
            let frame = frames.number(label as usize) as usize;
            calls[frame] += step;
            if calls[frame] == step.max(0) {
                let add = |(sum, &passed): (&mut i64, &i64)| *sum = sum.wrapping_sub(step * passed);
                zip(&mut totals[frame], &passed).for_each(add);
            }
        }
        open.extend(&path[shared..]);
        zip(&mut passed, weights).for_each(|(sum, &it)| *sum = sum.saturating_add(it));
        Ok::<(), Infallible>(())
    };
    let Ok(()) = sides.try_for_each_path(&mut visit).and_then(|()| visit(&[], &[]));
    totals.truncate(frames.met.len());
    totals
}

/// Distinct items, in the order in which they were met.
struct Distinct<T> {
    items: Vec<T>,
    positions: HashMap<T, usize>,
}

impl<T: Copy + Eq + Hash> Distinct<T> {
    fn new() -> Self {
        Self { items: Vec::new(), positions: HashMap::default() }
    }

    fn position(&mut self, item: T) -> usize {
        *self.positions.entry(item).or_insert_with(|| {
            self.items.push(item);
            self.items.len() - 1
        })
    }
}

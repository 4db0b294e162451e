//! An interactive flame graph in one file. `page/script.js` draws what is put together here.

use std::convert::Infallible;
use std::hash::Hash;
use std::io::{self, Write};
use std::iter::zip;

use foldhash::HashMap;
use html_escape::encode_text;
use itertools::Itertools;
use serde_json::{Value, json};

use super::caption::Caption;
use super::picture::{Limits, Picture};
use super::sides::{Numbering, Sides};
use crate::export::colours::PALETTE;
use crate::export::text::printable;

/// This many boxes take a few megabytes.
pub const LIMITS: Limits = Limits { boxes: 200_000, detail: u32::MAX };

pub fn write(
    out: &mut dyn Write,
    sides: &Sides,
    picture: &Picture,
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
        data = encode_text(&data(sides, picture).to_string()),
        script = include_str!("page/script.js"),
    )
}

/// Boxes are columns of positions in the other lists, since most repeat their caller's figures.
fn data(sides: &Sides, picture: &Picture) -> Value {
    let (boxes, mut frames) = (&picture.boxes, Numbering::new(sides.graph()));
    let frame_of_box = boxes.iter().map(|it| frames.number(it.label)).collect_vec();
    // A search must also find what is too thin to have a box.
    let totals = (!picture.is_complete).then(|| frame_totals(sides, &mut frames));
    let mut figures = Distinct::new();
    let figures_of_box = boxes.iter().map(|it| figures.position(&it.figures)).collect_vec();
    let mut rows = Distinct::new();
    let figures = figures.items.into_iter().map(|it| {
        let rows = it.rows.iter().map(|row| rows.position(row)).collect_vec();
        json!([
            it.width,
            it.weights,
            it.tone.colour,
            it.veil_percent,
            u8::from(it.has_thin_callees),
            rows
        ])
    });
    let figures = figures.collect_vec();
    let frames = frames.met.iter().map(|label| {
        let [short, bare] = label.short_names();
        json!([
            picture.full_name(label),
            printable(&short),
            printable(&bare),
            picture.opacity_percent(label)
        ])
    });
    json!({
        "frames": frames.collect_vec(),
        "frameTotals": totals,
        "figures": figures,
        "rows": rows.items,
        "boxes": {
            "frame": frame_of_box,
            "depth": boxes.iter().map(|it| it.depth).collect_vec(),
            "figures": figures_of_box,
        },
    })
}

/// For each frame and side, the weight of the stacks that have it.
fn frame_totals(sides: &Sides, frames: &mut Numbering) -> Vec<Vec<i64>> {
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

/// In the order in which they were met.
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

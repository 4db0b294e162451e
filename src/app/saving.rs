//! What the window can write to a file.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::ColorImage;
use itertools::Itertools;

use super::loading::{self, Opened};
use super::panes::Pane;
use super::scene::Scene;
use super::view::Side;
use crate::Task;
use crate::analysis::Source;
use crate::analysis::browser::EventTable;
use crate::analysis::flame::Shape;
use crate::analysis::outline::Outline;
use crate::error::file_name;
use crate::export::{self, stacks};
use crate::investigation::{self, Investigation};
use crate::query::{Clock, Query, Selection, Table};

/// Is given the file's path.
type Writer = dyn FnOnce(&Path, &Task, &mut dyn Write) -> io::Result<Remarks> + Send;

/// What the user should hear of a file that has been written.
#[derive(Default)]
pub struct Remarks {
    pub notes: Vec<String>,
    /// What it should have held and does not.
    pub losses: Vec<String>,
}

pub struct Saving {
    pub title: &'static str,
    pub stem: String,
    pub extension: &'static str,
    pub write: Box<Writer>,
}

impl Saving {
    fn new(
        title: &'static str,
        (stem, extension): (&str, &'static str),
        write: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send + 'static,
    ) -> Self {
        let write = Box::new(|_: &Path, _: &Task, out: &mut dyn Write| {
            write(out).map(|()| Remarks::default())
        });
        Self { title, stem: stem.to_owned(), extension, write }
    }

    /// The file that the user means by `path`.
    pub fn complete(&self, path: &Path) -> PathBuf {
        let is_whole = match self.extension {
            // An investigation is known by its extension alone.
            investigation::EXTENSION => investigation::is_investigation(path),
            _ => path.extension().is_some() || (path.exists() && !path.is_dir()),
        };
        if is_whole { path.to_owned() } else { path.with_added_extension(self.extension) }
    }

    pub fn csv(name: &'static str, outline: Arc<Outline>, clock: Clock) -> Self {
        Self::new("Export as CSV", (name, "csv"), move |out| {
            export::table::write_csv(out, &outline.table(), &clock)
        })
    }

    pub fn json(name: &'static str, outline: Arc<Outline>, clock: Clock) -> Self {
        Self::new("Export as JSON", (name, "json"), move |out| {
            export::table::write_json(out, name, &outline.table(), &clock)
        })
    }

    pub fn events(is_json: bool, events: Arc<EventTable>, scene: &Scene) -> Self {
        let (recording, clock) = (scene.opened().recording.clone(), scene.clock.clone());
        let write = move |_: &Path, task: &Task, out: &mut dyn Write| {
            let (all, table) =
                (Selection::default(), Table::new(events.headings().to_vec(), Vec::new()));
            task.add_work(events.len());
            let written = events
                .all_rows(Query::new(&recording, &all, task).for_others())
                .process_results(|rows| {
                    let rows = rows.inspect(|_| task.advance(1));
                    match is_json {
                        true => export::table::write_json_rows(out, "events", &table, rows, &clock),
                        false => export::table::write_csv_rows(out, &table.headings, rows, &clock),
                    }
                });
            written.map_err(io::Error::other)?.map(|()| Remarks::default())
        };
        let (title, extension) =
            if is_json { ("Export as JSON", "json") } else { ("Export as CSV", "csv") };
        Self { title, stem: "events".to_owned(), extension, write: Box::new(write) }
    }

    pub fn jfc(text: String) -> Self {
        Self::new("Save the settings", ("debrief", "jfc"), move |out| {
            out.write_all(text.as_bytes())
        })
    }

    /// With a copy of each of the `runs` that could not be opened again.
    pub fn investigation(
        stem: String,
        (mut saved, runs): (Investigation, Vec<Arc<Opened>>),
    ) -> Self {
        let write = move |path: &Path, task: &Task, out: &mut dyn Write| {
            let mut remarks = Remarks::default();
            for (entry, run) in saved.recordings.iter_mut().zip(runs) {
                match entry.keep(&run.recording, path, task) {
                    Ok(None) => {}
                    Ok(Some(folder)) => {
                        remarks.notes = vec![format!("with its data in {}", file_name(&folder))]
                    }
                    Err(error) => remarks.losses.push(format!(
                        "{} will not open as it is now, because no copy of it could be kept. {error}",
                        loading::name_among(&run.path, std::iter::empty())
                    )),
                }
            }
            saved.write(path, out).map(|()| remarks)
        };
        let (title, extension) = ("Save the investigation", investigation::EXTENSION);
        Self { title, stem, extension, write: Box::new(write) }
    }

    pub fn png(picture: ColorImage) -> Self {
        Self::new("Save the pane as PNG", ("debrief", "png"), move |out| {
            let (encoder, [width, height]) =
                (image::codecs::png::PngEncoder::new(out), picture.resolution());
            image::ImageEncoder::write_image(
                encoder,
                picture.as_raw(),
                width as u32,
                height as u32,
                image::ExtendedColorType::Rgba8,
            )
            .map_err(io::Error::other)
        })
    }

    /// Of the selection, and as the flame graph is shaped if that is on show.
    pub fn stacks(format: stacks::Format, scene: &Scene, source: Source) -> Self {
        let (view, packages) = (scene.view.clone(), scene.preferences.your_packages.clone());
        let names = [Side::Current, Side::Baseline]
            .map(|side| view.runs_of(side).first().map(|run| scene.name_of(run)));
        let title = names.into_iter().flatten().collect::<Vec<_>>().join(" against ");
        let write = move |_: &Path, task: &Task, out: &mut dyn Write| {
            let (shape, baseline) = (
                if view.pane == Pane::Flame { view.shape.clone() } else { Shape::default() },
                view.baseline(),
            );
            let request = stacks::Request {
                format,
                source: &source,
                shape: &shape,
                baseline: baseline.as_ref(),
                title: &title,
                your_packages: packages.as_deref(),
                most_boxes: None,
            };
            let export = stacks::prepare(
                Query::new(&view.runs[0].recording, &view.selection, task),
                request,
            );
            let export = export.map_err(io::Error::other)?;
            export.write(out).map(|()| Remarks { notes: export.warnings, losses: Vec::new() })
        };
        Self {
            title: format.title(),
            stem: scene.opened().stem(),
            extension: format.extension(),
            write: Box::new(write),
        }
    }
}

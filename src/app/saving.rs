//! What the window can write to a file.

use std::io;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::ColorImage;
use itertools::Itertools;

use super::command::Remarks;
use super::loading;
use crate::Task;
use crate::analysis::events::EventTable;
use crate::analysis::flame::Shape;
use crate::app::{OpenRecording, Pane, Saving, Scene, Side};
use crate::catalog::TreeTable;
use crate::export::{stacks, table};
use crate::model::Source;
use crate::model::error::file_name;
use crate::query::{Clock, Selection, Table};
use crate::session::{Investigation, Request, investigation};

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

    pub fn csv(name: &'static str, tree_table: Arc<TreeTable>, clock: Clock) -> Self {
        Self::new("Export as CSV", (name, "csv"), move |out| {
            table::write_csv(out, &tree_table.flattened(), &clock)
        })
    }

    pub fn json(name: &'static str, tree_table: Arc<TreeTable>, clock: Clock) -> Self {
        Self::new("Export as JSON", (name, "json"), move |out| {
            table::write_json(out, name, &tree_table.flattened(), &clock)
        })
    }

    pub fn events(is_json: bool, events: Arc<EventTable>, scene: &Scene) -> Self {
        let (session, clock) = (scene.view.session(), scene.clock.clone());
        let write = move |_: &Path, task: &Task, out: &mut dyn Write| {
            let table = Table::new(events.columns().to_vec(), Vec::new());
            task.add_work(events.len());
            let request = Request::new(Selection::default(), events).for_others();
            let written = session.answer(&request, task, |query, events| {
                events.all_rows(query).process_results(|rows| {
                    let rows = rows.inspect(|_| task.advance(1));
                    match is_json {
                        true => table::write_json_rows(out, "events", &table, rows, &clock),
                        false => table::write_csv_rows(out, &table.columns, rows, &clock),
                    }
                })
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

    /// Saves an investigation, with a copy of each of the `runs` that could not be opened again.
    pub fn investigation(
        stem: String,
        (mut saved, runs): (Investigation, Vec<Arc<OpenRecording>>),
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

    /// Exports the selection's stacks, shaped like the flame graph if that is on show.
    pub fn stacks(format: stacks::StackFormat, scene: &Scene, source: Source) -> Self {
        let (view, your_packages) = (scene.view, scene.preferences.your_packages.clone());
        let names = [Side::Current, Side::Baseline]
            .map(|side| view.runs_of(side).first().map(|run| scene.name_of(run)));
        let title = names.into_iter().flatten().collect::<Vec<_>>().join(" against ");
        let shape = if view.pane == Pane::Flame { view.shape.clone() } else { Shape::default() };
        let export =
            stacks::StackExport { format, source, shape, title, your_packages, most_boxes: None };
        let (session, request) = (view.session(), scene.comparison(export));
        let write = move |_: &Path, task: &Task, out: &mut dyn Write| {
            let export =
                session.answer(&request, task, stacks::prepare).map_err(io::Error::other)?;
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

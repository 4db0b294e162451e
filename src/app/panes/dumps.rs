//! The thread dumps in the Latencies pane: the threads behind a row, and deadlocks as cycles.

use egui::{
    Align2, Panel, Rect, RichText, Role, ScrollArea, Sense, Shape, Stroke, Ui, WidgetInfo, pos2,
    vec2,
};
use itertools::Itertools;

use super::sheet::TableView;
use crate::analysis::table::TreeRow;
use crate::analysis::threads::dumps;
use crate::analysis::threads::dumps::{Deadlock, DumpFrame, Lock, ThreadInDump};
use crate::app::{Command, Job, Scene, theme, widgets};
use crate::export::text::printable;
use crate::store::simple_name;

const FRAMES_SHOWN: usize = 200;
const BOX: egui::Vec2 = vec2(210.0, 62.0);
const GAP: f32 = 200.0;

#[derive(Default)]
pub struct DumpsView {
    threads: Job<TreeRow, Vec<ThreadInDump>>,
    deadlocks: Job<(), Vec<Deadlock>>,
}

impl DumpsView {
    pub fn show(&mut self, ui: &mut Ui, scene: &mut Scene, sheet: &mut TableView) {
        let colour = theme::palette(ui).blue;
        if let Some(row) = sheet.row().filter(|_| sheet.is_fresh()).cloned() {
            self.threads.want(scene, scene.request(row), |query, row| {
                dumps::behind(query, row, query.is_matched)
            });
        }
        sheet.show_sides(ui, scene, colour, None, |ui, scene| {
            show_threads(
                ui,
                scene,
                self.threads.value().filter(|_| self.threads.is_fresh()).map_or(&[], Vec::as_slice),
            );
        });
        self.deadlocks.want(scene, scene.request(()), |query, ()| dumps::deadlocks(query));
        if let Some(deadlocks) = self.deadlocks.value().filter(|it| !it.is_empty()) {
            super::chart_panel(
                ui,
                Panel::top("deadlocks"),
                (150.0 / ui.available_height()).max(0.3),
                |ui| {
                    ScrollArea::both()
                        .auto_shrink(false)
                        .show(ui, |ui| deadlocks.iter().for_each(|it| show_cycle(ui, it)));
                },
            );
        }
        sheet.show_table(ui, scene, colour, |_, _| {});
    }
}

fn frame_name(frame: &DumpFrame) -> String {
    let name = format!("{}{}", simple_name(frame.class()), &frame.method[frame.class().len()..]);
    frame.line.map_or(name.clone(), |line| format!("{name}:{line}"))
}

/// Shows threads that share one stack. The stack is shown with the first thread's locks.
fn show_threads(ui: &mut Ui, scene: &mut Scene, threads: &[ThreadInDump]) {
    let (Some(first), palette) = (threads.first(), theme::palette(ui)) else { return };
    let thread = first.thread();
    if threads.len() > 1 {
        widgets::list(ui, "Threads", threads, |ui, it| {
            drop(ui.label(RichText::new(printable(&it.thread().name)).small()))
        });
    }
    widgets::section(ui, &format!("Stack of {}", printable(&thread.name)), 12.0);
    let mut lines = Vec::new();
    for (depth, frame) in thread.frames.iter().enumerate().take(FRAMES_SHOWN) {
        lines.push((frame_name(frame), if frame.is_jdk() { palette.weak } else { palette.text }));
        if let Some(lock) = thread.wants.as_ref().filter(|lock| lock.depth == depth) {
            let holder = first.blocker().map(|it| format!(", which {} holds", it.thread().name));
            lines.push((
                format!("    wants {}{}", lock.name(), holder.unwrap_or_default()),
                palette.error,
            ));
        }
        let held = thread.holds.iter().filter(|lock| lock.depth == depth);
        lines.extend(held.map(|lock| (format!("    holds {}", lock.name()), palette.accent)));
    }
    ui.spacing_mut().item_spacing.y = 1.0;
    for (text, colour) in &lines {
        ui.label(RichText::new(printable(text)).small().color(*colour));
    }
    ui.add_space(6.0);
    if ui.button("Copy the stack").clicked() {
        let line = |frame: &DumpFrame| {
            format!(
                "\tat {}{}",
                printable(&frame.method),
                frame.line.map(|it| format!(":{it}")).unwrap_or_default()
            )
        };
        scene.commands.push(Command::Copy(thread.frames.iter().map(line).join("\n")));
    }
}

fn show_cycle(ui: &mut Ui, Deadlock { cycle, .. }: &Deadlock) {
    let palette = theme::palette(ui);
    let names =
        cycle.iter().chain(cycle.first()).map(|it| printable(&it.thread().name)).join(" → ");
    ui.label(
        RichText::new("Deadlock: each thread waits for a lock that the next one holds")
            .font(theme::bold(13.0))
            .color(palette.error),
    );
    let size = vec2((BOX.x + GAP) * cycle.len() as f32 - GAP, BOX.y + 34.0);
    let (area, response) = ui.allocate_exact_size(size, Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, format!("Cycle: {names}")));
    let place =
        |index: usize| Rect::from_min_size(area.min + vec2((BOX.x + GAP) * index as f32, 2.0), BOX);
    let stroke = Stroke::new(1.5, palette.error);
    for (index, dumped) in cycle
        .iter()
        .enumerate()
        .filter(|it| ui.is_rect_visible(place(it.0).expand(GAP)) || it.0 + 1 == cycle.len())
    {
        let (thread, own, next) = (dumped.thread(), place(index), place((index + 1) % cycle.len()));
        ui.painter().rect(
            own,
            theme::RADIUS,
            palette.panel,
            (1.0, palette.line),
            egui::StrokeKind::Inside,
        );
        let held = cycle[(index + cycle.len() - 1) % cycle.len()].thread().wants.as_ref();
        let texts = [
            (thread.name.to_string(), theme::bold(13.0), palette.text),
            (
                held.map(|it| format!("holds {}", it.name())).unwrap_or_default(),
                theme::small(),
                palette.text,
            ),
            (
                thread.site().map(|it| format!("in {}", frame_name(it))).unwrap_or_default(),
                theme::small(),
                palette.weak,
            ),
        ];
        for (line, (text, font, colour)) in texts.into_iter().enumerate() {
            let at = own.min + vec2(10.0, 6.0 + 17.0 * line as f32);
            ui.painter().galley(at, widgets::one_line(ui, &text, font, BOX.x - 20.0), colour);
        }
        let below = own.bottom() + 22.0;
        let path = match next.left() > own.left() {
            true => vec![own.right_center(), next.left_center()],
            false => vec![
                own.center_bottom(),
                pos2(own.center().x, below),
                pos2(next.center().x, below),
                next.center_bottom(),
            ],
        };
        let (tip, middle) =
            (path[path.len() - 1], path[path.len() / 2 - 1].lerp(path[path.len() / 2], 0.5));
        let back = (path[path.len() - 2] - tip).normalized() * 8.0;
        let head = vec![tip, tip + back + back.rot90() * 0.55, tip + back - back.rot90() * 0.55];
        ui.painter().add(Shape::convex_polygon(head, palette.error, Stroke::NONE));
        ui.painter().line(path, stroke);
        let wanted = thread.wants.as_ref().map_or("a lock".to_owned(), Lock::name);
        let label = widgets::one_line(ui, &format!("wants {wanted}"), theme::small(), GAP - 14.0);
        ui.painter().galley(
            Align2::CENTER_BOTTOM.anchor_size(middle - vec2(0.0, 2.0), label.size()).min,
            label,
            palette.text,
        );
    }
}

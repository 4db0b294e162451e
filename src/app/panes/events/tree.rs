//! The event types by category, with their counts.

use std::collections::HashSet;
use std::sync::Arc;

use egui::{Ui, vec2};
use itertools::Itertools;

use crate::analysis::events;
use crate::analysis::events::CategoryNode;
use crate::app::panes::SidebarEntry;
use crate::app::widgets::Icon;
use crate::app::{Job, Scene, ViewChange, command, theme};
use crate::export::text::printable;
use crate::model::units;

const INDENT: f32 = 12.0;

#[derive(Default)]
pub struct TypeTree {
    branches: Job<(), Vec<CategoryNode>>,
    /// The open categories, identified by their depth and first type.
    open: HashSet<(usize, Arc<str>)>,
    /// The categories of a type open when it is newly chosen.
    last_chosen: Vec<String>,
}

impl TypeTree {
    /// Shows the tree. Its counts wait until the table `is_ready`, and for the end of a drag.
    pub fn show(&mut self, ui: &mut Ui, scene: &mut Scene, chosen: &[String], is_ready: bool) {
        if is_ready && !scene.is_previewing {
            self.branches.want(scene, scene.request(()), |query, ()| events::categories(query));
        }
        let Some(branches) = self.branches.value() else { return };
        let is_new = self.last_chosen != chosen;
        self.last_chosen = chosen.to_vec();
        let mut pending = branches.iter().rev().map(|branch| (0, branch)).collect_vec();
        while let Some((depth, branch)) = pending.pop() {
            let Some(key) = branch.types.first().map(|name| (depth, name.clone())) else {
                continue;
            };
            let inside =
                branch.types.iter().filter(|name| chosen.iter().any(|it| **it == ***name)).count();
            if is_new && inside > 0 && (inside < branch.types.len() || chosen.len() == 1) {
                self.open.insert(key.clone());
            }
            let is_open = self.open.contains(&key) && !branch.children.is_empty();
            let indent = (depth + 1) as f32 * INDENT;
            let row = SidebarEntry {
                label: &branch.label,
                figure: &units::count(branch.count),
                indent,
                is_chosen: inside == branch.types.len() && !is_open,
                is_empty: branch.count == 0,
            };
            let row = row.show(ui);
            if branch.children.is_empty() {
                let hint = format!(
                    "{}\n{}\nCtrl+click to add it",
                    printable(&branch.label),
                    printable(&key.1)
                );
                row.clone()
                    .on_hover_text(hint)
                    .clicked()
                    .then(|| choose(ui, scene, chosen, branch));
                continue;
            }
            let icon = if is_open { Icon::Down } else { Icon::Right };
            icon.paint(
                ui.painter(),
                row.rect.left_center() + vec2(indent - 1.0, 0.0),
                theme::palette(ui).weak,
            );
            let row = row.on_hover_text("Click to open it, or Ctrl+click for all its events");
            if row.clicked() && ui.input(|input| input.modifiers.command) {
                choose(ui, scene, &[], branch);
            } else if row.clicked() && !self.open.remove(&key) {
                self.open.insert(key);
            }
            if is_open {
                pending.extend(branch.children.iter().rev().map(|child| (depth + 1, child)));
            }
        }
    }
}

fn choose(ui: &Ui, scene: &mut Scene, chosen: &[String], branch: &CategoryNode) {
    let own = branch.types.iter().map(|name| name.to_string()).collect_vec();
    let types = match ui.input(|input| input.modifiers.command) {
        false => own,
        true if own.iter().all(|name| chosen.contains(name)) => {
            chosen.iter().filter(|name| !own.contains(name)).cloned().collect()
        }
        true => chosen.iter().cloned().chain(own).unique().collect(),
    };
    scene.change(ViewChange::ShowEvents(types));
    ui.memory_mut(|memory| memory.request_focus(command::pane_id()));
}

//! Chooses threads and pools.

use std::collections::HashSet;

use egui::{Align, Checkbox, Layout, ScrollArea, Sense, Ui, vec2};

use crate::analysis::threads::pools;
use crate::analysis::threads::pools::Pool;
use crate::app::widgets::Icon;
use crate::app::{Action, Job, Scene, ViewChange, theme, widgets};
use crate::model::{Source, units};
use crate::query::{Filter, ThreadPattern};

const ROW_HEIGHT: f32 = 24.0;
const MAX_ROWS: usize = 14;

/// A pool, or one of its members.
type PickerRow = (usize, Option<usize>);

#[derive(Default)]
pub struct ThreadPicker {
    pools: Job<Source, Vec<Pool>>,
    search: String,
    expanded: HashSet<String>,
    /// The rows and the search that they match, cached because there can be a million threads.
    rows: Option<(String, Vec<PickerRow>)>,
}

impl ThreadPicker {
    /// The text of a filter's chip.
    pub fn describe(&self, filter: &Filter) -> String {
        let mut pools = self.pools.value().into_iter().flatten();
        match filter {
            Filter::Thread(pattern @ ThreadPattern::Pool(_)) => pools
                .find(|pool| pool.pattern() == *pattern)
                .map_or(filter.to_string(), |pool| name_and_count(&pool.name, pool.thread_count())),
            _ => filter.to_string(),
        }
    }

    pub fn show(&mut self, ui: &mut Ui, scene: &mut Scene, source: &Source) {
        // The collector's events belong to no thread that is worth choosing.
        let source =
            if scene.view.pane == crate::app::pane::Pane::Gc { &scene.view.source } else { source };
        let button =
            ui.add(widgets::dropdown_button("Threads")).on_hover_text(Action::PickThreads.hint(ui));
        widgets::form(&button, scene.is_asked(Action::PickThreads), 420.0, |ui, is_new| {
            let selection =
                scene.view.selection.without(|filter| matches!(filter, Filter::Thread(_)));
            let was_fresh = self.pools.is_fresh();
            self.pools.want(scene, scene.request(source.clone()).within(selection), pools::pools);
            self.rows.take_if(|(search, _)| !was_fresh || *search != self.search);

            let field = widgets::text_field(&mut self.search, "Search threads")
                .desired_width(f32::INFINITY);
            let field = ui.add(field).accessible_name("Search threads");
            if is_new {
                field.request_focus();
            }
            self.show_list(ui, scene, source, widgets::is_submitted(ui, &field));
        });
    }

    fn show_list(&mut self, ui: &mut Ui, scene: &mut Scene, source: &Source, takes_first: bool) {
        let pools = match self.pools.result() {
            Some(Ok(pools)) => pools,
            Some(Err(error)) => return drop(ui.weak(error.to_string())),
            None => return drop(ui.weak("Finding the threads…")),
        };
        let (_, rows) = self.rows.get_or_insert_with(|| {
            (self.search.clone(), list(pools, &self.search, &self.expanded))
        });
        let title = source.title();
        match rows.first() {
            None if pools.is_empty() => return drop(ui.weak(format!("No thread has {title}."))),
            None => return drop(ui.weak("No thread has that in its name.")),
            Some(&row) if takes_first => {
                scene.change(ViewChange::AddFilter(Filter::Thread(pattern(pools, row))));
                ui.close();
            }
            Some(_) => {}
        }
        widgets::figure_row(ui, "Thread or pool", &format!("Share of {title}"));
        let total = pools.iter().fold(0, |sum: i64, pool| sum.saturating_add(pool.weight));
        let (height, mut toggled) = (ROW_HEIGHT * rows.len().min(MAX_ROWS) as f32, None);
        ui.spacing_mut().item_spacing = vec2(2.0, 0.0);
        ScrollArea::vertical().min_scrolled_height(height).max_height(height).show_rows(
            ui,
            ROW_HEIGHT,
            rows.len(),
            |ui, shown| {
                for &row in &rows[shown] {
                    let size = vec2(widgets::width_less(ui, 10.0), ROW_HEIGHT);
                    ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
                        let pool = &pools[row.0];
                        let is_open = self.expanded.contains(&pool.name);
                        if row.1.is_none() && pool.members.len() > 1 {
                            let icon = if is_open { Icon::Down } else { Icon::Right };
                            if icon.button(ui, &format!("Members of {}", pool.name)).clicked() {
                                toggled = Some(pool.name.clone());
                            }
                        } else {
                            ui.allocate_space(vec2(
                                if row.1.is_some() { 42.0 } else { 24.0 },
                                ROW_HEIGHT,
                            ));
                        }
                        show_choice(ui, scene, pools, row, total);
                    });
                }
            },
        );
        if let Some(name) = toggled {
            if !self.expanded.remove(&name) {
                self.expanded.insert(name);
            }
            self.rows = None;
        }
    }
}

fn name_and_count(name: &str, count: usize) -> String {
    if count == 1 {
        name.to_owned()
    } else {
        format!("{name}  ({})", units::counted(count as i64, "thread"))
    }
}

fn pattern(pools: &[Pool], (pool, member): PickerRow) -> ThreadPattern {
    member.map_or_else(
        || pools[pool].pattern(),
        |it| ThreadPattern::Name(pools[pool].members[it].name.to_string()),
    )
}

/// A search shows the pools that it matches, and the matching members of the others.
fn list(pools: &[Pool], search: &str, expanded: &HashSet<String>) -> Vec<PickerRow> {
    let search = search.trim().to_lowercase();
    let matches = |name: &str| search.is_empty() || name.to_lowercase().contains(&search);
    let mut rows = Vec::new();
    for (index, pool) in pools.iter().enumerate() {
        let members = (0..pool.members.len()).map(|member| (index, Some(member)));
        if matches(&pool.name) {
            rows.push((index, None));
            rows.extend(
                members.take_while(|_| pool.members.len() > 1 && expanded.contains(&pool.name)),
            );
        } else {
            rows.extend(
                members
                    .zip(&pool.members)
                    .filter(|(_, member)| matches(&member.name))
                    .map(|(row, _)| row),
            );
        }
    }
    rows
}

fn show_choice(ui: &mut Ui, scene: &mut Scene, pools: &[Pool], row: PickerRow, total: i64) {
    let pool = &pools[row.0];
    let (name, weight) = match row.1.map(|member| &pool.members[member]) {
        Some(member) => (name_and_count(&member.name, member.count), member.weight),
        None => (name_and_count(&pool.name, pool.thread_count()), pool.weight),
    };
    let (filter, whole_pool) =
        (Filter::Thread(pattern(pools, row)), Filter::Thread(pool.pattern()));
    let member = |index| Filter::Thread(pattern(pools, (row.0, Some(index))));
    let is_member = |filter: &Filter| matches!(filter, Filter::Thread(ThreadPattern::Name(name)) if crate::store::pool_of(name) == pool.name);
    let filters = &scene.view.selection.filters;
    let is_chosen = filters.contains(&filter) || filters.contains(&whole_pool);
    let is_partly_chosen = row.1.is_none() && !is_chosen && filters.iter().any(is_member);
    let mut checked = is_chosen;
    let checkbox = ui.add(Checkbox::without_text(&mut checked).indeterminate(is_partly_chosen));
    let (share, colour) = (units::share(weight, total), theme::palette(ui).density);
    let bar = widgets::bar_row(ui, &name, share, &units::percent(share), colour, Sense::CLICK);
    if checkbox.accessible_name(&name).clicked() || bar.clicked() {
        let (mut removed, mut added) = (vec![filter.clone()], Vec::new());
        if row.1.is_none() {
            removed.extend(filters.iter().filter(|known| is_member(known)).cloned());
        } else if filters.contains(&whole_pool) {
            // Leaving one thread out of a pool keeps the others.
            removed.push(whole_pool);
            added.extend((0..pool.members.len()).map(member).filter(|it| *it != filter));
        }
        added.extend((!is_chosen).then_some(filter));
        scene.change(ViewChange::ReplaceFilters { removed, added });
    }
}

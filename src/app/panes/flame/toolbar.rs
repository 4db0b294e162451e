//! The controls above the graph: source, shape, search, legend, and the steps taken.

use egui::{Align, Button, Color32, Layout as UiLayout, ScrollArea, Ui, vec2};

use super::actions::reshape;
use super::colours::Colours;
use super::picture::GraphPicture;
use crate::analysis::flame::{FlameLayout, Graph, Shape, SiblingOrder};
use crate::app::widgets::Chip;
use crate::app::{Action, Colouring, Command, Scene, ViewChange, theme, widgets};
use crate::export::text::printable;
use crate::jvm::origin::DEFAULT_PACKAGE;
use crate::model::{Source, units};

#[derive(Default)]
pub struct Toolbar {
    pub search: String,
    packages: String,
    /// A menu asks for the packages form through this flag, as it closes before the form opens.
    opens_packages: bool,
}

impl Toolbar {
    /// Returns whether the user asked for the search's next match.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        scene: &mut Scene,
        picture: Option<&GraphPicture>,
        colours: &Colours,
    ) -> bool {
        let mut legend = colours.legend(scene);
        if picture.is_some_and(|it| {
            it.beside.is_none() && it.diff_tree.as_ref().is_some_and(|it| it.only_shifts())
        }) {
            legend
                .iter_mut()
                .zip(["Shifted here", "Shifted away"])
                .for_each(|(entry, name)| entry.0 = name);
        }
        let width =
            |name| widgets::one_line(ui, name, theme::small(), f32::INFINITY).size().x + 28.0;
        let legend_width: f32 = legend.iter().map(|(name, _)| width(name)).sum();
        let row = ui.horizontal(|ui| {
            source_menu(ui, scene);
            arrangement_menu(ui, scene);
            let direction = if scene.view.shape.shows_callers() { "Inverted" } else { "Top down" };
            widgets::dropdown(ui, direction, |ui| direction_menu(ui, scene));
            widgets::dropdown(ui, &split_title(scene), |ui| split_menu(ui, scene));
            let opens_packages = std::mem::take(&mut self.opens_packages);
            let style = widgets::dropdown(ui, "Style", |ui| self.style_menu(ui, scene));
            let anchor = ui.interact(style.rect, style.id.with("packages"), egui::Sense::hover());
            widgets::form(&anchor, opens_packages, 320.0, |ui, is_new| {
                self.packages_form(ui, scene, colours, is_new)
            });
            // The legend takes a line of its own rather than crowd the search.
            let is_roomy = ui.available_width() > legend_width + 280.0;
            let room = ui.available_width() - if is_roomy { legend_width } else { 0.0 };
            let wants_next = self.show_search(ui, scene, picture, room);
            if is_roomy {
                ui.add_space(ui.available_width() - legend_width);
                self.show_legend(ui, &legend, colours);
            }
            (wants_next, is_roomy)
        });
        let (wants_next, has_legend) = row.inner;
        if !has_legend {
            let line = vec2(ui.available_width(), 14.0);
            ui.allocate_ui_with_layout(line, UiLayout::left_to_right(Align::Center), |ui| {
                self.show_legend(ui, &legend, colours)
            });
        }
        wants_next
    }

    fn show_search(
        &mut self,
        ui: &mut Ui,
        scene: &Scene,
        picture: Option<&GraphPicture>,
        room: f32,
    ) -> bool {
        let width = (room - 120.0).clamp(70.0, 230.0);
        let hint = format!("Search   {}", Action::Search.shortcut_text(ui));
        let field = ui.add(widgets::text_field(&mut self.search, &hint).desired_width(width));
        let field = field
            .accessible_name(Action::Search.label())
            .on_hover_text("Text or a regular expression. Enter goes to the next match.");
        let wants_next = widgets::is_submitted(ui, &field);
        widgets::handle_search_keys(
            ui,
            &field,
            &mut self.search,
            wants_next || scene.is_asked(Action::Search),
        );
        let layouts =
            picture.iter().flat_map(|it| it.beside.iter().map(|it| &it.0).chain([&it.layout]));
        let found = layouts
            .filter_map(|it: &FlameLayout| Some((it.matches.as_ref()?, &it.graph)))
            .collect::<Vec<_>>();
        if let Some((matches, graph)) = found.last() {
            let shares = found
                .iter()
                .map(|(it, graph)| units::percent(units::share(it.weight, graph.selected())));
            let text = match found.iter().all(|it| it.0.weight == 0) {
                true if matches.is_valid_regex => "No match".to_owned(),
                true => "Not a valid regex".to_owned(),
                false => format!("{} matched", shares.collect::<Vec<_>>().join(" → ")),
            };
            let label = ui.add(egui::Label::new(text).truncate());
            if !scene.is_comparing() {
                label.on_hover_text(graph.source.describe(matches.weight));
            }
        }
        wants_next
    }

    fn show_legend(&mut self, ui: &mut Ui, legend: &[(&str, Color32)], colours: &Colours) {
        for &(name, colour) in legend {
            let label = widgets::legend_entry(ui, name, colour);
            if name == "Your code" {
                let packages = if colours.your_packages.is_empty() {
                    "None".to_owned()
                } else {
                    colours.your_packages.join(", ")
                };
                self.opens_packages |=
                    label.on_hover_text(format!("{packages}\nClick to edit")).clicked();
            }
        }
    }

    fn style_menu(&mut self, ui: &mut Ui, scene: &mut Scene) {
        let mut chosen = scene.preferences.clone();
        ui.radio_value(&mut chosen.root_at_bottom, false, "Icicle: root at the top");
        ui.radio_value(&mut chosen.root_at_bottom, true, "Flame: root at the bottom");
        ui.separator();
        ui.radio_value(&mut chosen.order, SiblingOrder::Alphabetical, "Alphabetical");
        ui.radio_value(&mut chosen.order, SiblingOrder::HeaviestFirst, "Heaviest first");
        ui.separator();
        ui.radio_value(&mut chosen.colouring, Colouring::Origin, "Colour by whose code it is");
        ui.radio_value(&mut chosen.colouring, Colouring::FrameKind, "Colour by frame type");
        self.opens_packages |= ui.button("Choose your packages…").clicked();
        ui.separator();
        let mut keeps_hidden = scene.view.shape.keeps_hidden_frames;
        if ui
            .checkbox(&mut keeps_hidden, "Show hidden frames")
            .on_hover_text("Lambda and method-handle glue")
            .changed()
        {
            reshape(scene, |shape| shape.keeps_hidden_frames = keeps_hidden);
        }
        if chosen != *scene.preferences {
            scene.prefer(|preferences| *preferences = chosen);
        }
    }

    fn packages_form(&mut self, ui: &mut Ui, scene: &mut Scene, colours: &Colours, is_new: bool) {
        if is_new {
            self.packages = colours.your_packages.join("\n");
        }
        widgets::section(ui, "Your code", 0.0);
        ui.weak(format!("One package on each line, with its subpackages. {DEFAULT_PACKAGE} stands for classes without one."));
        let editor = egui::TextEdit::multiline(&mut self.packages)
            .desired_width(f32::INFINITY)
            .desired_rows(4);
        let editor = ScrollArea::vertical()
            .max_height(200.0)
            .show(ui, |ui| ui.add(editor))
            .inner
            .accessible_name("Your packages");
        if is_new {
            editor.request_focus();
        }
        if editor.changed() {
            let packages =
                self.packages.split([',', ' ', '\n']).map(|name| name.trim_end_matches(['.', '*']));
            let packages = packages.filter(|name| !name.is_empty()).map(str::to_owned).collect();
            scene.prefer(|preferences| preferences.your_packages = Some(packages));
        }
        if scene.preferences.your_packages.is_none() {
            ui.weak("This is a guess. Your edits apply to every recording.");
        } else if ui.button("Guess for each recording").clicked() {
            scene.prefer(|preferences| preferences.your_packages = None);
            ui.close();
        }
    }
}

pub fn source_menu(ui: &mut Ui, scene: &mut Scene) {
    let title: String = printable(scene.view.source.short_title()).chars().take(28).collect();
    widgets::dropdown(ui, &title, |ui| source_items(ui, scene)).on_hover_text("Source");
}

fn source_items(ui: &mut Ui, scene: &mut Scene) {
    let item = |ui: &mut Ui, scene: &mut Scene, source: Source, note: String| {
        let button =
            Button::selectable(source == scene.view.source, printable(source.title()).into_owned());
        if ui.add(button.shortcut_text(note)).clicked() {
            scene.change(ViewChange::ChooseSource(source));
        }
    };
    ui.set_min_width(220.0);
    for source in Source::NAMED {
        let note = if scene.opened().sources.contains(&source) { "" } else { "no events" };
        item(ui, scene, source, note.to_owned());
    }
    ui.separator();
    ui.menu_button("Any event type", |ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        ui.spacing_mut().item_spacing.y = 2.0;
        ScrollArea::vertical().max_height(420.0).show(ui, |ui| {
            for source in Source::event_types(scene.recording()) {
                let count = units::count(scene.recording().count(source.name()) as i64);
                item(ui, scene, source, count);
            }
        });
    });
}

fn arrangement_menu(ui: &mut Ui, scene: &mut Scene) {
    const TITLES: [&str; 2] = ["Difference", "Side by side"];
    let Some(shown) =
        scene.view.baseline.as_ref().map(|it| TITLES[usize::from(it.is_side_by_side)])
    else {
        return;
    };
    let menu = widgets::dropdown(ui, shown, |ui| {
        for title in TITLES {
            if ui.radio(title == shown, title).clicked() && title != shown {
                scene.commands.push(Command::Act(Action::SideBySide));
            }
        }
    });
    menu.on_hover_text(Action::SideBySide.hint(ui));
}

fn direction_menu(ui: &mut Ui, scene: &mut Scene) {
    let is_inverted = scene.view.shape.shows_callers();
    for (inverted, label) in [
        (false, "Top down: from callers to callees"),
        (true, "Inverted: from innermost frames to callers"),
    ] {
        if ui.radio(inverted == is_inverted, label).on_hover_text(Action::Invert.hint(ui)).clicked()
            && inverted != is_inverted
        {
            reshape(scene, Shape::invert);
        }
    }
}

fn split_title(scene: &Scene) -> String {
    let shape = &scene.view.shape;
    let splits = [(shape.by_thread, "thread"), (shape.by_line, "line"), (shape.by_class, "class")];
    let names: Vec<_> =
        splits.into_iter().filter(|&(is_on, _)| is_on).map(|(_, name)| name).collect();
    if names.is_empty() { "Split by".to_owned() } else { format!("By {}", names.join(", ")) }
}

fn split_menu(ui: &mut Ui, scene: &mut Scene) {
    let mut shape = scene.view.shape.clone();
    ui.checkbox(&mut shape.by_thread, "Thread");
    let line = egui::Checkbox::new(&mut shape.by_line, "Line");
    ui.add_enabled(!scene.is_comparing(), line)
        .on_disabled_hover_text("Lines move between versions");
    let class = egui::Checkbox::new(&mut shape.by_class, "Class allocated, thrown or locked");
    ui.add_enabled(Graph::has_classes(scene.recording(), &scene.view.source), class);
    if shape != scene.view.shape {
        scene.change(ViewChange::Reshape(shape));
    }
}

pub fn show_steps(ui: &mut Ui, scene: &mut Scene) {
    for (index, step) in scene.view.shape.steps.iter().enumerate() {
        let (chip, is_removed) = Chip::new(&step.to_string()).show(ui);
        chip.on_hover_text(printable(&format!("{}{}", step.method.name, step.method.signature())));
        if is_removed {
            reshape(scene, |shape| drop(shape.steps.remove(index)));
        }
    }
}

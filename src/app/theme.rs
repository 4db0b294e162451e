//! Colours by role, fonts and sizes. Their values are shared with the exports.

use std::sync::{Arc, LazyLock};

use egui::{
    Color32, Context, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, Frame, Margin,
    Shadow, Stroke, Style, TextStyle, Theme, Ui, vec2,
};

use crate::export::colours::{PALETTE, Tone};
use crate::model::Activity;

pub const RADIUS: u8 = 5;
/// The space between the window's edge and its content.
pub const MARGIN: i8 = 14;
pub const CONTROL_HEIGHT: f32 = 24.0;

pub struct Palette {
    is_dark: bool,
    /// The background of data.
    pub canvas: Color32,
    /// The background of bars and details.
    pub panel: Color32,
    pub control: Color32,
    pub hovered: Color32,
    pub line: Color32,
    pub text: Color32,
    pub weak: Color32,
    pub accent: Color32,
    pub accent_fill: Color32,
    pub warning: Color32,
    pub warning_fill: Color32,
    pub error: Color32,
    pub cpu: Color32,
    pub heap: Color32,
    pub pause: Color32,
    pub density: Color32,
    /// The part of the density that belongs to what is highlighted.
    pub lit: Color32,
    /// Text on a flame graph's boxes. The boxes' own colours follow.
    pub box_text: Color32,
    pub neutral: Color32,
    pub orange: Color32,
    pub blue: Color32,
    pub green: Color32,
    pub yellow: Color32,
    pub red: Color32,
    pub teal: Color32,
    pub noise: Color32,
    pub rise_text: Color32,
    pub fall_text: Color32,
}

static PALETTES: LazyLock<[Palette; 2]> = LazyLock::new(|| [false, true].map(Palette::new));

impl Palette {
    fn new(is_dark: bool) -> Self {
        let named = |name| named(name, is_dark);
        Self {
            is_dark,
            canvas: named("canvas"),
            panel: named("panel"),
            control: named("control"),
            hovered: named("hovered"),
            line: named("line"),
            text: named("text"),
            weak: named("weak"),
            accent: named("accent"),
            accent_fill: named("accent-fill"),
            warning: named("warning"),
            warning_fill: named("warning-fill"),
            error: named("error"),
            cpu: named("cpu"),
            heap: named("heap"),
            pause: named("pause"),
            density: named("density"),
            lit: named("lit"),
            box_text: named("box-text"),
            neutral: named("grey"),
            orange: named("orange"),
            blue: named("blue"),
            green: named("green"),
            yellow: named("yellow"),
            red: named("red"),
            teal: named("teal"),
            noise: named("noise"),
            rise_text: named("rise-text"),
            fall_text: named("fall-text"),
        }
    }

    pub fn tone(&self, tone: Tone) -> Color32 {
        named(tone.colour, self.is_dark)
    }

    pub fn activity(&self, activity: Activity) -> Color32 {
        self.tone(Tone::of_activity(activity))
    }
}

fn named(name: &str, is_dark: bool) -> Color32 {
    let (_, values) =
        PALETTE.iter().find(|known| known.0 == name).expect("the palette has the colour");
    let [_, red, green, blue] = values[usize::from(is_dark)].to_be_bytes();
    Color32::from_rgb(red, green, blue)
}

pub fn palette(ui: &Ui) -> &'static Palette {
    &PALETTES[usize::from(ui.visuals().dark_mode)]
}

pub fn small() -> FontId {
    FontId::proportional(12.0)
}

pub fn body() -> FontId {
    FontId::proportional(13.0)
}

pub fn bold(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name("bold".into()))
}

/// The frame of a bar that spans the window.
pub fn bar(fill: Color32, vertical_margin: i8) -> Frame {
    Frame::new().fill(fill).inner_margin(Margin::symmetric(MARGIN, vertical_margin))
}

pub fn install(ctx: &Context) {
    let mut fonts = FontDefinitions::default();
    let fallbacks = fonts.families[&FontFamily::Proportional].clone();
    let faces: [(_, _, &[u8]); 2] = [
        ("Inter", FontFamily::Proportional, include_bytes!("../../assets/fonts/Inter-Regular.otf")),
        (
            "Inter SemiBold",
            bold(0.0).family,
            include_bytes!("../../assets/fonts/Inter-SemiBold.otf"),
        ),
    ];
    for (name, family, bytes) in faces {
        fonts.font_data.insert(name.to_owned(), Arc::new(FontData::from_static(bytes)));
        fonts.families.insert(family, [&[name.to_owned()], &fallbacks[..]].concat());
    }
    ctx.set_fonts(fonts);
    ctx.style_mut_of(Theme::Dark, |style| apply(style, &PALETTES[1]));
    ctx.style_mut_of(Theme::Light, |style| apply(style, &PALETTES[0]));
}

fn apply(style: &mut Style, palette: &Palette) {
    style.text_styles.extend([
        (TextStyle::Small, small()),
        (TextStyle::Body, body()),
        (TextStyle::Button, body()),
        (TextStyle::Heading, bold(15.0)),
        (TextStyle::Monospace, FontId::monospace(12.0)),
    ]);
    style.interaction.selectable_labels = false;
    style.interaction.tooltip_delay = 0.35;
    let spacing = &mut style.spacing;
    spacing.item_spacing = vec2(6.0, 6.0);
    spacing.button_padding = vec2(9.0, 3.0);
    spacing.interact_size.y = CONTROL_HEIGHT;
    spacing.menu_margin = Margin::same(8);
    spacing.window_margin = Margin::same(18);
    spacing.icon_spacing = 6.0;

    let visuals = &mut style.visuals;
    let line = Stroke::new(1.0, palette.line);
    visuals.panel_fill = palette.panel;
    visuals.window_fill = palette.panel;
    visuals.window_stroke = line;
    visuals.extreme_bg_color = palette.canvas;
    visuals.text_edit_bg_color = Some(palette.control);
    visuals.weak_text_color = Some(palette.weak);
    visuals.hyperlink_color = palette.accent;
    visuals.error_fg_color = palette.error;
    visuals.selection.bg_fill = palette.accent_fill;
    visuals.selection.stroke = Stroke::new(1.0, palette.accent);
    visuals.menu_corner_radius = CornerRadius::same(RADIUS + 2);
    visuals.popup_shadow =
        Shadow { offset: [0, 4], blur: 14, spread: 0, color: Color32::from_black_alpha(50) };
    let widgets = &mut visuals.widgets;
    for (widget, fill, stroke) in [
        (&mut widgets.noninteractive, palette.panel, palette.line),
        (&mut widgets.inactive, palette.control, palette.line),
        (&mut widgets.hovered, palette.hovered, palette.line),
        (&mut widgets.open, palette.hovered, palette.line),
        (&mut widgets.active, palette.hovered, palette.accent),
    ] {
        (widget.bg_fill, widget.weak_bg_fill) = (fill, fill);
        widget.bg_stroke = Stroke::new(1.0, stroke);
        widget.fg_stroke = Stroke::new(1.0, palette.text);
        widget.corner_radius = CornerRadius::same(RADIUS);
        widget.expansion = 0.0;
    }
    // Check boxes and radio buttons have no outline in menus.
    widgets.inactive.bg_fill = palette.line;
    widgets.hovered.bg_fill = palette.line.lerp_to_gamma(palette.weak, 0.3);
}

#[cfg(test)]
mod tests {
    use egui::Rgba;

    use super::*;

    /// The contrast ratio, as WCAG defines it.
    fn contrast(a: Color32, b: Color32) -> f32 {
        let [a, b] = [a, b]
            .map(Rgba::from)
            .map(|it| 0.2126 * it.r() + 0.7152 * it.g() + 0.0722 * it.b() + 0.05);
        a.max(b) / a.min(b)
    }

    #[test]
    fn text_has_enough_contrast_in_both_themes() {
        for it in PALETTES.iter() {
            let backgrounds = [it.canvas, it.panel, it.control, it.hovered, it.accent_fill];
            let plain = [it.text, it.weak]
                .into_iter()
                .flat_map(|text| backgrounds.map(|back| (text, back)));
            let coloured = [it.warning, it.error, it.rise_text, it.fall_text]
                .into_iter()
                .flat_map(|text| [(text, it.canvas), (text, it.panel)]);
            let boxes =
                [it.neutral, it.orange, it.blue, it.green, it.yellow, it.red, it.teal, it.noise]
                    .map(|fill| (it.box_text, fill));
            for (text, back) in plain
                .chain(coloured)
                .chain(boxes)
                .chain([(it.warning, it.warning_fill), (it.accent, it.canvas)])
            {
                assert!(contrast(text, back) >= 4.5, "{text:?} on {back:?}");
            }
        }
    }
}

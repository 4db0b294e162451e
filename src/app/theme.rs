//! Colours by role, fonts and sizes. No other module spells out a colour.

use std::sync::Arc;

use egui::{Color32, Context, CornerRadius, FontData, FontDefinitions, FontFamily, FontId};
use egui::{Frame, Margin, Shadow, Stroke, Style, TextStyle, Theme, Ui, vec2};

use crate::analysis::Activity;

pub const RADIUS: u8 = 5;
/// Between the window's edge and its content.
pub const MARGIN: i8 = 14;
pub const CONTROL_HEIGHT: f32 = 24.0;

pub struct Palette {
    /// Behind data.
    pub canvas: Color32,
    /// Behind bars and details.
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
    /// On the boxes of a flame graph, whose colours follow.
    pub box_text: Color32,
    pub neutral: Color32,
    pub orange: Color32,
    pub blue: Color32,
    pub green: Color32,
    pub yellow: Color32,
    pub pink: Color32,
    pub red: Color32,
    pub teal: Color32,
    /// Orange and blue, which stay apart under every common colour blindness, and grey.
    pub rise: Color32,
    pub fall: Color32,
    pub noise: Color32,
    pub rise_text: Color32,
    pub fall_text: Color32,
}

impl Palette {
    pub fn activity(&self, activity: Activity) -> Color32 {
        match activity {
            Activity::Running => self.green,
            Activity::Holding => self.orange,
            Activity::Lock => self.red,
            Activity::Wait => self.pink,
            Activity::Park => self.yellow,
            Activity::Sleep => self.neutral,
            Activity::Socket => self.blue,
            Activity::File => self.teal,
            Activity::Pinned => self.lit,
            Activity::Gc => self.pause,
            Activity::Safepoint | Activity::Idle | Activity::Unaccounted => self.weak,
        }
    }
}

const fn rgb(hex: u32) -> Color32 {
    Color32::from_rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

const DARK: Palette = Palette {
    canvas: rgb(0x17181c),
    panel: rgb(0x1e2027),
    control: rgb(0x23262e),
    hovered: rgb(0x2f333d),
    line: rgb(0x33363f),
    text: rgb(0xe2e4e9),
    weak: rgb(0x9a9fac),
    accent: rgb(0x5c9ff2),
    accent_fill: rgb(0x24364f),
    warning: rgb(0xf0c674),
    warning_fill: rgb(0x3a301a),
    error: rgb(0xf28b82),
    cpu: rgb(0x5fae85),
    heap: rgb(0x9a9fac),
    pause: rgb(0xb08ae6),
    density: rgb(0x56678a),
    lit: rgb(0xeba55c),
    box_text: rgb(0x121317),
    neutral: rgb(0x9096a5),
    orange: rgb(0xe8a25a),
    blue: rgb(0x94a3e8),
    green: rgb(0x6db289),
    yellow: rgb(0xd2c66a),
    pink: rgb(0xd494c4),
    red: rgb(0xe8777a),
    teal: rgb(0x5fbfc9),
    rise: rgb(0xf5913a),
    fall: rgb(0x52a8f5),
    noise: rgb(0x868b97),
    rise_text: rgb(0xf7a55c),
    fall_text: rgb(0x74bbff),
};

const LIGHT: Palette = Palette {
    canvas: rgb(0xffffff),
    panel: rgb(0xf4f5f7),
    control: rgb(0xffffff),
    hovered: rgb(0xe6e8ed),
    line: rgb(0xd6d9e0),
    text: rgb(0x1c1e24),
    weak: rgb(0x5e6472),
    accent: rgb(0x1f6fd6),
    accent_fill: rgb(0xdce9fb),
    warning: rgb(0x6f4b00),
    warning_fill: rgb(0xfdf1d2),
    error: rgb(0xb3261e),
    cpu: rgb(0x3c9467),
    heap: rgb(0x737989),
    pause: rgb(0x8a56d1),
    density: rgb(0x9fb0cf),
    lit: rgb(0xe0832a),
    box_text: rgb(0x16181d),
    neutral: rgb(0xc9cdd6),
    orange: rgb(0xf7bd7e),
    blue: rgb(0xb4c0f5),
    green: rgb(0x9bd3b1),
    yellow: rgb(0xe9df8e),
    pink: rgb(0xecb8df),
    red: rgb(0xf09295),
    teal: rgb(0x8bd5dd),
    rise: rgb(0xfa9a45),
    fall: rgb(0x6ab4f7),
    noise: rgb(0xdcdfe5),
    rise_text: rgb(0xad4e00),
    fall_text: rgb(0x1263c4),
};

pub fn palette(ui: &Ui) -> &'static Palette {
    if ui.visuals().dark_mode { &DARK } else { &LIGHT }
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
    ctx.style_mut_of(Theme::Dark, |style| apply(style, &DARK));
    ctx.style_mut_of(Theme::Light, |style| apply(style, &LIGHT));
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

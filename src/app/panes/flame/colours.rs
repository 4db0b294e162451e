//! What the colour of a box means.

use egui::Color32;

use crate::analysis::flame::{FlameBox, Label};
use crate::app::theme::Palette;
use crate::app::{Colouring, Scene};
use crate::export::colours::{Tone, opacity_percent, veil_percent};
use crate::input::FrameKind;
use crate::jvm::CodeOrigin;
use crate::model::{Activity, Source};
use crate::query::Change;

pub struct Colours<'a> {
    palette: &'a Palette,
    colouring: Colouring,
    pub your_packages: &'a [String],
}

impl<'a> Colours<'a> {
    pub fn new(palette: &'a Palette, scene: &Scene<'a>, guess: &'a [String]) -> Self {
        let your_packages = scene.preferences.your_packages.as_deref().unwrap_or(guess);
        // A graph that joins runs knows nothing of its frames but their names.
        let colouring =
            if scene.is_comparing() { Colouring::Origin } else { scene.preferences.colouring };
        Self { palette, colouring, your_packages }
    }

    /// The larger a part of the frame the change is, the stronger the colour.
    pub fn of_change(&self, change: Option<&Change>) -> Color32 {
        let Some(change) = change else { return self.palette.noise };
        self.palette
            .tone(Tone::of_change(change))
            .lerp_to_gamma(self.palette.noise, f32::from(veil_percent(change)) / 100.0)
    }

    pub fn of(&self, label: &Label, kind: Option<FrameKind>) -> Color32 {
        let Some(method) = label.method() else { return self.palette.neutral };
        let colour = match self.colouring {
            Colouring::Origin => self.origin(CodeOrigin::of(method, self.your_packages)).1,
            Colouring::FrameKind => self.kind(kind.unwrap_or(FrameKind::Unknown)).1,
        };
        colour.lerp_to_gamma(self.palette.box_text, (100 - opacity_percent(label)) as f32 * 0.007)
    }

    pub fn of_box(&self, label: &Label, flame_box: &FlameBox) -> Color32 {
        let by_activity = flame_box.activity.filter(|_| label.method().is_some());
        by_activity.map_or_else(|| self.of(label, flame_box.kind), |it| self.palette.activity(it))
    }

    pub fn legend(&self, scene: &Scene) -> Vec<(&'static str, Color32)> {
        if scene.view.baseline.as_ref().is_some_and(|baseline| !baseline.is_side_by_side) {
            return Tone::CHANGES.map(|tone| (tone.meaning, self.palette.tone(tone))).to_vec();
        }
        if scene.view.source == Source::Elapsed && !scene.is_comparing() {
            let activities = [Activity::Running]
                .into_iter()
                .chain(Activity::WAITS)
                .filter(|&it| it != Activity::Pinned);
            return activities.map(|it| (it.name(), self.palette.activity(it))).collect();
        }
        let mut entries = match self.colouring {
            Colouring::Origin => [CodeOrigin::Yours, CodeOrigin::Library, CodeOrigin::Jdk]
                .map(|it| self.origin(it))
                .to_vec(),
            Colouring::FrameKind => {
                FrameKind::ALL[..4].iter().map(|&kind| self.kind(kind)).collect()
            }
        };
        entries.extend(
            scene.recording().has_profiler_chunks().then(|| self.origin(CodeOrigin::Foreign)),
        );
        entries
    }

    pub fn kind(&self, kind: FrameKind) -> (&'static str, Color32) {
        match kind {
            FrameKind::Interpreted => ("Interpreted", self.palette.orange),
            FrameKind::Compiled => ("Compiled", self.palette.green),
            FrameKind::Inlined => ("Inlined", self.palette.blue),
            FrameKind::Native => ("Native", self.palette.yellow),
            FrameKind::Foreign => self.origin(CodeOrigin::Foreign),
            FrameKind::Unknown => ("Unknown", self.palette.neutral),
        }
    }

    fn origin(&self, origin: CodeOrigin) -> (&'static str, Color32) {
        let tone = Tone::of_origin(origin);
        (tone.meaning, self.palette.tone(tone))
    }
}

//! What the colour of a box means.

use std::hash::BuildHasher;

use egui::Color32;

use crate::analysis::flame::{FlameBox, Label};
use crate::analysis::origin::Origin;
use crate::analysis::{Activity, Source};
use crate::app::preferences::Colouring;
use crate::app::scene::Scene;
use crate::app::theme::Palette;
use crate::query::Change;
use crate::store::FrameKind;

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
        let Some(change) = change.filter(|it| it.direction() != 0) else {
            return self.palette.noise;
        };
        let ([baseline, current], palette) = (change.values(), self.palette);
        let strength = 0.45 + 0.55 * (change.difference().abs() / baseline.max(current)) as f32;
        palette.noise.lerp_to_gamma(
            if change.direction() > 0 { palette.rise } else { palette.fall },
            strength,
        )
    }

    pub fn of(&self, label: &Label, kind: Option<FrameKind>) -> Color32 {
        let Some(method) = label.method() else { return self.palette.neutral };
        let colour = match self.colouring {
            Colouring::Origin => self.origin(Origin::of(method, self.your_packages)).1,
            Colouring::FrameKind => self.kind(kind.unwrap_or(FrameKind::Unknown)).1,
        };
        // A slight shade by name tells neighbours apart, and stays the same wherever a method is.
        let shade = foldhash::quality::FixedState::default().hash_one(method.name.as_bytes()) % 4;
        colour.lerp_to_gamma(self.palette.box_text, shade as f32 * 0.035)
    }

    pub fn of_box(&self, label: &Label, flame_box: &FlameBox) -> Color32 {
        let by_activity = flame_box.activity.filter(|_| label.method().is_some());
        by_activity.map_or_else(|| self.of(label, flame_box.kind), |it| self.palette.activity(it))
    }

    pub fn legend(&self, scene: &Scene) -> Vec<(&'static str, Color32)> {
        if scene.view.against.as_ref().is_some_and(|against| !against.is_side_by_side) {
            let Palette { rise, fall, noise, .. } = *self.palette;
            return vec![("More", rise), ("Less", fall), ("Noise", noise)];
        }
        if scene.view.source == Source::Elapsed && !scene.is_comparing() {
            let activities = [Activity::Running]
                .into_iter()
                .chain(Activity::WAITS)
                .filter(|&it| it != Activity::Pinned);
            return activities.map(|it| (it.name(), self.palette.activity(it))).collect();
        }
        let mut entries = match self.colouring {
            Colouring::Origin => {
                [Origin::Yours, Origin::Library, Origin::Jdk].map(|it| self.origin(it)).to_vec()
            }
            Colouring::FrameKind => {
                FrameKind::ALL[..4].iter().map(|&kind| self.kind(kind)).collect()
            }
        };
        entries
            .extend(scene.recording().has_profiler_chunks().then(|| self.origin(Origin::Foreign)));
        entries
    }

    pub fn kind(&self, kind: FrameKind) -> (&'static str, Color32) {
        match kind {
            FrameKind::Interpreted => ("Interpreted", self.palette.orange),
            FrameKind::Compiled => ("Compiled", self.palette.green),
            FrameKind::Inlined => ("Inlined", self.palette.blue),
            FrameKind::Native => ("Native", self.palette.yellow),
            FrameKind::Foreign => self.origin(Origin::Foreign),
            FrameKind::Unknown => ("Unknown", self.palette.neutral),
        }
    }

    fn origin(&self, origin: Origin) -> (&'static str, Color32) {
        match origin {
            Origin::Yours => ("Your code", self.palette.orange),
            Origin::Library => ("Libraries", self.palette.blue),
            Origin::Jdk => ("JDK", self.palette.green),
            Origin::Foreign => ("C, C++, kernel", self.palette.pink),
        }
    }
}

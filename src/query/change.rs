//! How a figure differs from its baseline, and whether that is more than noise.

use ordered_float::OrderedFloat;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Verdict {
    Gone,
    Down,
    Noise,
    Up,
    New,
    /// The verdict for a setting or the like, which is not a cost and has no noise.
    Changed,
}

/// Changes are ordered from the largest fall, through noise, to the largest rise.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Change {
    direction: i8,
    difference: OrderedFloat<f64>,
    values: [OrderedFloat<f64>; 2],
    interval: Option<[OrderedFloat<f64>; 2]>,
    verdict: Option<Verdict>,
    is_shift: bool,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        ["gone", "down", "noise", "up", "new", "changed"][self as usize]
    }

    /// 1 for a rise, and -1 for a fall.
    pub fn direction(self) -> i8 {
        [-1, -1, 0, 1, 1, 0][self as usize]
    }
}

impl Change {
    /// Makes a change without a verdict, as for figures that cannot be compared.
    pub fn between(baseline: f64, current: f64) -> Self {
        Self {
            direction: 0,
            difference: (current - baseline).into(),
            values: [baseline, current].map(OrderedFloat),
            interval: None,
            verdict: None,
            is_shift: false,
        }
    }

    pub fn judged(self, verdict: Verdict, is_shift: bool) -> Self {
        let direction = verdict.direction();
        Self { verdict: Some(verdict), direction, is_shift: is_shift && direction != 0, ..self }
    }

    pub fn shifted(self) -> Self {
        Self { is_shift: self.direction != 0, ..self }
    }

    /// The bounds are of the current value divided by the baseline's.
    pub fn within(self, ratios: [f64; 2]) -> Self {
        Self { interval: Some(ratios.map(|ratio| OrderedFloat(ratio - 1.0))), ..self }
    }

    pub fn verdict(&self) -> Option<Verdict> {
        self.verdict
    }

    /// 1 for a real rise, -1 for a real fall, and otherwise 0.
    pub fn direction(&self) -> i8 {
        self.direction
    }

    /// Whether the change is real but shows only that weight moved, not that work got dearer.
    pub fn is_shift(&self) -> bool {
        self.is_shift
    }

    /// The baseline's value and the current one, normalised.
    pub fn values(&self) -> [f64; 2] {
        self.values.map(|value| value.0)
    }

    pub fn difference(&self) -> f64 {
        self.difference.0
    }

    /// The difference as a fraction of the baseline. It is infinite for what is new.
    pub fn relative(&self) -> f64 {
        if self.difference == 0.0 { 0.0 } else { self.difference.0 / self.values[0].abs() }
    }

    /// The bounds of [`Self::relative`].
    pub fn interval(&self) -> Option<[f64; 2]> {
        self.interval.map(|bounds| bounds.map(|bound| bound.0))
    }

    /// The size, as in `+12%` or `×25`. It is empty if there was nothing to grow from.
    pub fn size_text(&self) -> String {
        Some(self.relative()).filter(|it| it.is_finite()).map(signed).unwrap_or_default()
    }

    /// The interval, as in `+4% to +21%`.
    pub fn interval_text(&self) -> String {
        match self.interval() {
            // A ratio to nothing tells a reader nothing.
            None | Some([_, f64::INFINITY]) => String::new(),
            Some([low, high]) => format!("{} to {}", signed(low), signed(high)),
        }
    }

    pub fn verdict_text(&self) -> &'static str {
        match (self.verdict, self.is_shift) {
            (None, _) => "not comparable",
            (Some(_), true) if self.direction > 0 => "shifted up",
            (Some(_), true) => "shifted down",
            (Some(Verdict::Noise), _)
                if self.interval().is_some_and(|[low, high]| low > 0.0 || high < 0.0) =>
            {
                "too small"
            }
            (Some(verdict), false) => verdict.name(),
        }
    }

    /// The short form, such as `+12%`, `new` or `noise`.
    pub fn brief_text(&self) -> String {
        match self.verdict {
            Some(Verdict::Up | Verdict::Down) => self.size_text(),
            verdict => verdict.map_or("–", Verdict::name).to_owned(),
        }
    }

    /// The long form, such as `up 12%` or `new`.
    pub fn text(&self) -> String {
        match self.verdict {
            None | Some(Verdict::New | Verdict::Gone) => self.verdict_text().to_owned(),
            _ if self.difference == 0.0 => "same".to_owned(),
            Some(Verdict::Up | Verdict::Down) => format!(
                "{} {}",
                self.verdict_text(),
                self.size_text().trim_start_matches(['+', '-'])
            )
            .trim_end()
            .to_owned(),
            _ => format!("{} {}", self.verdict_text(), self.size_text()).trim_end().to_owned(),
        }
    }
}

fn signed(relative: f64) -> String {
    let percent = (relative * 100.0).round();
    match percent {
        200.0..900.0 => format!("×{:.1}", relative + 1.0),
        99_900.0.. => ">×1,000".to_owned(),
        900.0.. => format!("×{:.0}", relative + 1.0),
        0.0 => "0%".to_owned(),
        // -100% is kept for what is gone entirely.
        -100.0 if relative > -1.0 => "-99%".to_owned(),
        _ => format!("{percent:+}%"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_reads_as_its_verdict_and_size() {
        let text = |from, to, verdict| Change::between(from, to).judged(verdict, false).text();
        assert_eq!(text(100.0, 112.4, Verdict::Up), "up 12%");
        assert_eq!(text(2.0, 50.0, Verdict::Up), "up ×25");
        assert_eq!(text(1000.0, 1.0, Verdict::Down), "down 99%");
        assert_eq!(text(0.0, 3.0, Verdict::New), "new");
        assert_eq!(text(0.0, 3.0, Verdict::Noise), "noise");
        assert_eq!(text(7.0, 7.0, Verdict::Noise), "same");
    }
}

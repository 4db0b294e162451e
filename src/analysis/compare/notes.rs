//! Says what a comparison's changes mean, and how far to trust them.

use itertools::Itertools;

use super::comparison::Comparison;
use super::{obstacles, ratio};
use crate::Result;
use crate::model::{Source, units};

impl Comparison<'_> {
    pub fn notes(&self) -> Vec<String> {
        let runs = match self.sides(&self.runs).map(<[_]>::len) {
            [1, 1] if !self.has_drift() => {
                "With one run a side, run-to-run variation is unknown.".to_owned()
            }
            [1, 1] => format!(
                "With one run a side, run-to-run variation is unknown, and is taken to be {:.0}%.",
                ratio::DRIFT * 100.0
            ),
            [baseline, current] => format!(
                "Figures are means of {} against {} in the baseline, whose spread sets the intervals.",
                units::counted(current as i64, "run"),
                units::count(baseline as i64)
            ),
        };
        let pace = self.pace.note(self.per).map(str::to_owned);
        let [was, now] = self.firsts();
        let (was_range, range) = (was.selection.range, now.selection.range);
        let overlap = was.recording == now.recording
            && was_range != range
            && !was_range.intersection(range).is_empty();
        let overlap = overlap
            .then(|| "The two ranges overlap, which hides some of their difference.".to_owned());
        [format!("Changes are {}.", self.per.phrase()), runs]
            .into_iter()
            .chain(overlap)
            .chain(pace)
            .collect()
    }

    /// Adds the comparison's notes around a result's. Any obstacle to `source` comes first.
    pub fn notes_with(
        &self,
        source: Option<&Source>,
        baseline: &[String],
        current: &[String],
    ) -> Result<Vec<String>> {
        let obstacle = source.map(|source| obstacles::find(self, source)).transpose()?.flatten();
        let periods = source.map(|source| self.periods(source)).transpose()?.unwrap_or_default();
        let scaled = (!periods.into_iter().flatten().all_equal())
            .then(|| "Changes allow for the different sampling periods.".to_owned());
        let theirs = baseline.first().filter(|&note| Some(note) != current.first());
        // An ending that the two sentences share is said once.
        let shared = |note: &str| {
            note.rsplit(' ')
                .zip(current.first().into_iter().flat_map(|it| it.rsplit(' ')))
                .take_while(|it| it.0 == it.1)
                .count()
        };
        let theirs = theirs.map(|note| match shared(note) {
            words @ 3.. => {
                note.split(' ')
                    .dropping_back(words - 1)
                    .join(" ")
                    .trim_end_matches([',', '.'])
                    .to_owned()
                    + "."
            }
            _ => note.clone(),
        });
        let (first, others) = current.split_at(current.len().min(1));
        let own = first.iter().cloned().chain(theirs.map(|note| format!("Baseline: {note}")));
        Ok(obstacle
            .into_iter()
            .chain(self.notes())
            .chain(scaled)
            .chain(own)
            .chain(others.iter().cloned())
            .collect())
    }
}

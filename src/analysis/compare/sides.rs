//! Small helpers for the two sides of a comparison.

pub(super) fn sides<T>(by_run: &[T], baseline_runs: usize) -> [&[T]; 2] {
    by_run.split_at(baseline_runs).into()
}

pub(super) fn side_name(side: usize) -> &'static str {
    ["the baseline", "the recording"][side]
}

pub(super) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, n), it| (sum + it, n + 1.0));
    if count == 0.0 { 0.0 } else { sum / count }
}

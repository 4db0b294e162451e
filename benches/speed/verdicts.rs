//! How often `debrief check` and the diagnosis are right.

use std::path::{Path, PathBuf};
use std::process::Command;

const PAIRS: usize = 20;
/// A workload, its regressed kind, and what the report must name.
const WORKLOADS: [(&str, &str, &str); 2] = [
    ("shop", "shop-regressed", "Pattern.compile under Shop$Pricing.validateCoupon"),
    ("indexer-paced", "indexer-paced-regressed", "Indexer.checksum"),
];

pub fn report(only: Option<&str>) {
    println!(
        "\n| Workload | Runs a side | Identical, and passed | Regressed, and failed | Named the cause |"
    );
    println!("|---|---|---|---|---|");
    let folder = tempfile::tempdir().expect("there is room for recordings");
    for (kind, regressed, cause) in
        WORKLOADS.into_iter().filter(|it| only.is_none_or(|only| it.0 == only))
    {
        let record = |pair, side, kind| {
            let path = folder.path().join(format!("{kind}-{side}-{pair}.jfr"));
            crate::recordings::record(kind, &path);
            path
        };
        let runs: Vec<_> = (0..PAIRS)
            .map(|pair| [record(pair, 0, kind), record(pair, 1, kind), record(pair, 2, regressed)])
            .collect();
        for size in [1, 3] {
            let reports =
                |side| runs.chunks_exact(size).map(|runs| check(runs, side)).collect::<Vec<_>>();
            let (same, worse) = (reports(1), reports(2));
            let count = |reports: &[(bool, String)], is_right: &dyn Fn(&(bool, String)) -> bool| {
                format!("{} of {}", reports.iter().filter(|it| is_right(it)).count(), reports.len())
            };
            let named = count(&worse, &|it| it.1.contains(cause));
            println!(
                "| `{kind}` | {size} | {} | {} | {named} |",
                count(&same, &|it| it.0),
                count(&worse, &|it| !it.0)
            );
        }
    }
}

/// `cases` has the planted answers for the recordings in `folder`.
pub fn report_incidents(cases: &Path, folder: &Path) {
    let (mut right, mut all) = ([0; 2], [0; 2]);
    for case in crate::incidents::cases(cases) {
        all[usize::from(case.healthy)] += 1;
        match case.fault(folder) {
            Some(fault) => println!("{}: {fault}", case.name),
            None => right[usize::from(case.healthy)] += 1,
        }
    }
    println!("Incidents: {} of {}. Healthy: {} of {}.", right[0], all[0], right[1], all[1]);
}

/// Whether one side passes against the first, and the report.
fn check(runs: &[[PathBuf; 3]], side: usize) -> (bool, String) {
    let mut command = Command::new(Path::new(env!("CARGO_BIN_EXE_debrief")));
    command.arg("check");
    for (index, run) in runs.iter().enumerate() {
        command.args((index > 0).then_some("--run")).arg(&run[side]).arg("--baseline").arg(&run[0]);
    }
    let output = command.output().expect("the command starts");
    (output.status.success(), String::from_utf8_lossy(&output.stdout).into_owned())
}

//! The commands that the manual shows.

use std::fs;
use std::path::Path;

use assert_cmd::Command;

use crate::support::testdata;

#[test]
fn every_command_in_the_manual_runs() {
    let (root, folder) = (Path::new(env!("CARGO_MANIFEST_DIR")), tempfile::tempdir().unwrap());
    std::os::unix::fs::symlink(testdata(""), folder.path().join("testdata")).unwrap();
    fs::create_dir(folder.path().join("results")).unwrap();
    for name in ["app.jfr", "before.jfr", "after.jfr", "results/profile.jfr"] {
        fs::copy(testdata("shop.jfr"), folder.path().join(name)).unwrap();
    }
    let programs = Path::new(env!("CARGO_BIN_EXE_debrief")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let pages = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.chain([root.join("README.md")]).map(|page| fs::read_to_string(page).unwrap());
    let text = pages.collect::<String>().replace("\\\n", "");
    let lines: Vec<_> = text.lines().filter(|line| line.starts_with("debrief ")).collect();
    assert!(lines.len() > 15);
    for line in lines {
        // What another program does with the output is for `consumers` to test.
        let line = line.split(" && ").next().unwrap();
        let mut shell = Command::new("sh");
        shell.args(["-c", line]).current_dir(&folder).env_clear().env("PATH", &path);
        let is_regression = line.starts_with("debrief check testdata/runs/shop-regressed");
        let output = shell.output().unwrap();
        assert_eq!(output.status.code(), Some(is_regression.into()), "{line}: {output:?}");
    }
}

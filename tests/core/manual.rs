//! The commands and links of the manual.

use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use regex::regex;

use crate::support::{files_under, testdata};

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let others = ["README.md", "CHANGELOG.md"].map(|name| root.join(name));
    files_under(&root.join("docs")).into_iter().chain(others).collect()
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        for link in regex!(r"\]\(([^):#]*)#?([^):]*)\)").captures_iter(&text) {
            let (link, [path, anchor]) = link.extract();
            let target = if path.is_empty() { page.clone() } else { page.with_file_name(path) };
            let content = fs::read(target).unwrap_or_else(|_| panic!("{page:?}: {link}"));
            let content = String::from_utf8_lossy(&content).to_lowercase();
            let headings = content
                .lines()
                .filter_map(|line| line.strip_prefix("## ").or(line.strip_prefix("### ")));
            let mut anchors = headings.map(|it| it.replace(['?', ','], "").replace(' ', "-"));
            assert!(anchor.is_empty() || anchors.any(|it| it == anchor), "{page:?}: {link}");
        }
    }
}

#[test]
fn every_command_in_the_manual_runs() {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(testdata(""), folder.path().join("testdata")).unwrap();
    fs::create_dir(folder.path().join("results")).unwrap();
    for name in ["app.jfr", "before.jfr", "after.jfr", "results/profile.jfr"] {
        fs::copy(testdata("shop.jfr"), folder.path().join(name)).unwrap();
    }
    let programs = Path::new(env!("CARGO_BIN_EXE_debrief")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let pages = pages().into_iter().map(|page| fs::read_to_string(page).unwrap());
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

//! The licences of the crates and fonts in the program, as it is built for this system.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use itertools::Itertools;
use serde::Deserialize;
use walkdir::WalkDir;

use crate::Outcome;

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    license: Option<String>,
    authors: Vec<String>,
    repository: Option<String>,
    manifest_path: PathBuf,
}

pub fn text() -> Outcome<String> {
    let mut out =
        "Debrief contains these works, each listed with its source. The licences follow.\n\n"
            .to_owned();
    let inter = include_str!("../../assets/fonts/OFL.txt").to_owned();
    let mut works_by_text = BTreeMap::from([(inter, vec!["The Inter font".to_owned()])]);
    writeln!(out, "The Inter font: OFL-1.1; https://github.com/rsms/inter")?;
    for package in linked_packages()? {
        let work = format!("{} {}", package.name, package.version);
        let facts = package.license.iter().chain(&package.repository).chain(&package.authors);
        writeln!(out, "{work}: {}", facts.format("; "))?;
        for text in package.licence_texts().map_err(|error| format!("{work}: {error}"))? {
            works_by_text.entry(text).or_default().push(work.clone());
        }
    }
    for (text, works) in works_by_text {
        let works = textwrap::fill(&works.iter().unique().join(", "), 80);
        writeln!(out, "\n{0}\n{works}\n{0}\n\n{text}", "=".repeat(80))?;
    }
    Ok(out)
}

/// `cargo metadata` alone would include what only the tests use.
fn linked_packages() -> Outcome<Vec<Package>> {
    let tree = cargo("tree --locked --edges normal,no-proc-macro --prefix none")?;
    let metadata = cargo("metadata --locked --format-version 1 --filter-platform host-tuple")?;
    let mut packages = serde_json::from_str::<Metadata>(&metadata)?.packages;
    packages.retain(|Package { name, version, .. }| {
        let version = format!("v{version}");
        tree.lines().skip(1).any(|line| line.split(' ').take(2).eq([name, &version]))
    });
    Ok(packages)
}

fn cargo(arguments: &str) -> Outcome<String> {
    let output =
        Command::new(env!("CARGO")).args(arguments.split(' ')).stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err(format!("cargo {arguments} failed").into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

impl Package {
    /// The files that it ships, and the standard texts if none of those is for the crate itself.
    fn licence_texts(&self) -> Outcome<Vec<String>> {
        let (mut texts, mut has_its_own) = (Vec::new(), false);
        for entry in WalkDir::new(self.manifest_path.with_file_name("")).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() && is_notice(entry.path()) {
                has_its_own |= entry.depth() == 1;
                texts.push(String::from_utf8_lossy(&fs::read(entry.path())?).replace('\r', ""));
            }
        }
        if !has_its_own {
            let stated = self.license.as_ref().ok_or("it states no licence")?;
            for it in spdx::Expression::parse_mode(stated, spdx::ParseMode::LAX)?.requirements() {
                texts.push(it.req.license.id().ok_or("its licence is unknown")?.text().to_owned());
            }
        }
        Ok(texts)
    }
}

fn is_notice(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words = ["license", "licence", "copying", "copyright", "notice"];
    let is_for_a_font =
        name.ends_with(".txt") && path.parent().is_some_and(|it| it.ends_with("fonts"));
    is_for_a_font || (words.iter().any(|word| name.contains(word)) && !name.ends_with(".rs"))
}

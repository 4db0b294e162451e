//! Scores the diagnosis of a set of recordings against its planted answers.

use debrief::Task;
use debrief::analysis::diagnosis::{Severity, Site, diagnosis, findings};
use debrief::query::{Query, Selection};
use debrief::store::{Access, Recording};
use itertools::Itertools;
use regex::regex;
use std::path::Path;

#[derive(serde::Deserialize)]
pub struct Case {
    pub name: String,
    /// Any of these is right.
    limit: Vec<String>,
    culprit: Vec<String>,
    grows: Option<String>,
    #[serde(default)]
    pub healthy: bool,
}

pub fn cases(file: &Path) -> Vec<Case> {
    let mut json: serde_json::Value =
        serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    serde_json::from_value(json["cases"].take()).unwrap()
}

/// `a.b.Outer$Inner.lambda$run$0` becomes `Inner.run`.
fn simple(method: &str) -> String {
    regex!(r"lambda\$(\w+)\$\d+").replace(method, "$1").split(['.', '$']).tail(2).join(".")
}

impl Case {
    /// What is wrong with the diagnosis of its recording in a folder, if anything.
    pub fn fault(&self, folder: &Path) -> Option<String> {
        let paths = ["jfr", "jfr.gz"].map(|ending| folder.join(format!("{}.{ending}", self.name)));
        let (path, task, all) =
            (paths.iter().find(|it| it.exists()).unwrap(), Task::default(), Selection::default());
        let recording = Recording::open(&[path], Access::Brief, &task).unwrap();
        let query = Query::new(&recording, &all, &task);
        let (verdict, found) = (diagnosis(query).unwrap(), findings(query).unwrap().found);
        if let Some(alarm) =
            found.iter().find(|it| self.healthy && it.severity == Severity::Warning)
        {
            return Some(format!("false alarm: {}", alarm.title));
        }
        let sites: Vec<&Option<Site>> = match self.grows.as_deref() {
            None if self.limit.iter().all(|it| it != verdict.limit().name()) => {
                return Some(verdict.explanation());
            }
            None => verdict.chain.iter().take(3).map(|it| &it.site).collect(),
            grows => found
                .iter()
                .take(2)
                .filter(|it| it.grows.map(|it| it.name()) == grows)
                .map(|it| &it.site)
                .collect(),
        };
        let named =
            sites.iter().copied().flatten().map(|site| simple(&site.method.name)).collect_vec();
        let is_named =
            self.culprit.is_empty() || self.culprit.iter().any(|it| named.contains(&simple(it)));
        (sites.is_empty() || !is_named)
            .then(|| format!("it names {named:?}, and not {:?}", self.culprit))
    }
}

//! Puts causes before symptoms, and keeps warnings for what holds the program up.

use itertools::Itertools;

use super::finding::{Finding, Severity};
use super::limit::{ChainLink, Limit};
use super::rules::gc;
use super::site::Site;
use super::verdict::Diagnosis;

/// Each rule, and the rules whose findings are its symptoms. The first cause that is found has them.
const SYMPTOMS: [(&str, &[&str]); 9] = [
    ("deadlock", &["hang", "stuck-threads"]),
    ("hang", &["stuck-threads"]),
    ("leak", &["heap-full", "full-gc", "gc-share", "long-pause", "gc-stalls"]),
    ("requested-gc", &["gc-share", "long-pause"]),
    ("heap-full", &["full-gc", "gc-share", "long-pause", "gc-stalls"]),
    ("humongous", &["full-gc", "gc-share", "long-pause", "allocation-rate"]),
    ("full-gc", &["gc-share", "long-pause"]),
    ("direct-buffer-growth", &["off-heap-growth", "native-growth"]),
    ("off-heap-growth", &["native-growth"]),
];

/// These are costs that every busy program has, so they are no fault unless something limits it.
const COSTS: [&str; 5] = ["lock-contention", "slow-io", "costly-idiom", "boxing", "deoptimization"];
const WAITS: [&str; 2] = ["lock-contention", "slow-io"];

fn is_harmless(rule: &str, limit: Limit) -> bool {
    match limit {
        Limit::None | Limit::Unknown | Limit::Hang => true,
        Limit::Cpu | Limit::Gc => WAITS.contains(&rule),
        _ => false,
    }
}

pub(super) fn relate(found: &mut Vec<Finding>, diagnosis: &Diagnosis) {
    let verdict = &diagnosis.chain[0];
    let is_at = |finding: &Finding, link: &ChainLink| {
        finding.site.as_ref().zip(link.site.as_ref()).is_some_and(|(a, b)| a.method == b.method)
    };
    let own_rule = match verdict.limit {
        Limit::Lock => "lock-contention",
        Limit::Io => "slow-io",
        _ => "",
    };
    let mut is_told = false;
    for finding in found.iter_mut().filter(|it| it.severity != Severity::Fine) {
        let is_link = WAITS.contains(&finding.rule)
            && diagnosis.chain.iter().any(|link| is_at(finding, link));
        if finding.rule == own_rule && is_at(finding, verdict) && !is_told {
            (finding.severity, finding.site, is_told) =
                (Severity::Warning, verdict.site.clone(), true);
        } else if is_link
            || (COSTS.contains(&finding.rule) && is_harmless(finding.rule, verdict.limit))
        {
            finding.severity = Severity::Info;
        } else if verdict.limit == Limit::Gc
            && finding.site.is_none()
            && gc::RULES.iter().any(|it| it.name == finding.rule)
        {
            finding.site = verdict.site.clone();
            finding.title += &Site::place(&verdict.site).replacen(" in ", ", because of ", 1);
        }
    }
    // A leak's finding has the heap's growth in it, and a better site.
    let has_leak = found.iter().any(|it| it.rule == "leak" && it.severity != Severity::Fine);
    found.retain(|it| !(is_told && it.rule == "held-up" || has_leak && it.rule == "heap-growth"));
    for (cause, symptoms) in SYMPTOMS {
        // A cause that is itself no more than a suspicion explains nothing.
        let is_cause = |it: &Finding| {
            it.rule == cause
                && (it.severity == Severity::Warning
                    || (verdict.limit == Limit::Gc
                        && it.severity == Severity::Info
                        && cause != "leak"))
        };
        if !found.iter().any(is_cause) {
            continue;
        }
        let merged = found
            .extract_if(.., |it| symptoms.contains(&it.rule) && it.severity != Severity::Fine)
            .collect_vec();
        let Some(first) = found.iter_mut().find(|it| is_cause(it)) else { continue };
        for symptom in merged {
            first.severity = first.severity.min(symptom.severity);
            first
                .explanation
                .extend((symptom.rule != "hang").then(|| format!(" {}", symptom.explanation)));
        }
    }
}

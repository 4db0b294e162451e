//! What Debrief advises works on the JVM that made the recording.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use debrief::analysis::cpu::timing;
use debrief::analysis::diagnosis::findings;
use debrief::analysis::runtime::setup;
use debrief::analysis::table::TableOptions;
use debrief::catalog::TABLES;
use debrief::jvm::advice::{JFC_NAME, Jdk};
use debrief::jvm::notes;
use debrief::model::{Source, event};
use debrief::query::Remedy;
use debrief::store::{Recording, simple_name};
use itertools::Itertools;
use regex::regex;

use crate::builder::Folder;
use crate::script::recording_of;
use crate::support::*;
use crate::ticker::Ticker;

/// The homes of the oldest and the newest.
pub fn jdks() -> [PathBuf; 2] {
    ["JDK8", "JAVA_HOME"].map(|variable| folder_from_environment(variable, "a JDK's home"))
}

/// Runs a line as a user would paste it, and fails if the JDK has anything to say against it.
pub fn shell(jdk: &Path, folder: &Path, line: &str) {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", line]).current_dir(folder).env("PATH", jdk.join("bin")).stdin(Stdio::null());
    let (output, errors) = shell.both();
    let said = output + &errors;
    assert!(!regex!(r"(?i)warning|error|could not|exception\b").is_match(&said), "{line}: {said}");
}

pub fn setting(file: &Path, event_type: &str, name: &str) -> String {
    let settings = setup::first_settings(everything(&open(file))).unwrap();
    let value = settings.get(&(event_type.to_owned(), name.to_owned()));
    value.unwrap_or_else(|| panic!("{event_type} has no {name}")).replace(' ', "")
}

/// The notes of every view and source, and the advice of every finding.
fn all_that_is_said(recording: &Recording) -> Vec<String> {
    let query = everything(recording);
    let of_views = TABLES.iter().flat_map(|view| {
        view.sheet(query, &TableOptions::default()).map_or(Vec::new(), |it| it.notes.clone())
    });
    let of_sources = Source::NAMED.into_iter().map(|it| notes::of_source(query, &it).unwrap());
    let advice = findings(query).unwrap().found.into_iter().map(|it| it.advice);
    of_views.chain(of_sources.flat_map(|it| it.sentences)).chain(advice).collect()
}

/// Each JVM option that starts a recording, with the file that goes with it.
fn suggestions(recording: &Recording) -> BTreeSet<(String, String)> {
    let suggestion = |text: &String| {
        let found = regex!(r"ecord with ('?-XX:.*?)(?: and this in debrief.jfc: (.*))?$");
        let found = found.captures(text).filter(|it| it[1].contains("StartFlightRecording"));
        assert_eq!(found.is_some(), text.contains("StartFlightRecording"), "{text}");
        found.map(|it| (it[1].to_owned(), it.get(2).map_or("", |it| it.as_str()).to_owned()))
    };
    all_that_is_said(recording).iter().filter_map(suggestion).collect()
}

/// A recording by a JVM of this version and collector, with some more lines of script.
fn recorded_by(version: &str, collector: &str, more: &str) -> Recording {
    let script = format!(
        "JVMInformation jvmVersion=VM~({version})~for~linux-amd64\n\
         GCConfiguration oldCollector={collector}\n{more}"
    );
    open(Folder::new().write("app.jfr", recording_of(&script)))
}

#[test]
fn settings_are_spelled_for_the_recordings_jdk() {
    for (file, version) in
        [("jdk8", 8), ("jdk11", 11), ("jdk17", 17), ("jdk21", 21), ("default", 25)]
    {
        let recording = open(testdata(&format!("shop-{file}.jfr")));
        assert_eq!(Jdk::of(everything(&recording)).unwrap().version, version);
        let suggestions = suggestions(&recording);
        assert!(suggestions.iter().any(|it| format!("{it:?}").contains("jdk.ObjectCount")));
        for (option, jfc) in suggestions {
            assert_has(&option, "filename=");
            assert!(version >= 17 || !option.contains('#'), "{option}");
            assert_eq!(option.contains(JFC_NAME), !jfc.is_empty(), "{option}");
            let is_new = regex!("MethodT|CPUTimeSample").is_match(&format!("{option}{jfc}"));
            assert!(version >= 25 || !is_new, "{option}");
        }
    }
}

#[test]
fn a_type_with_an_odd_name_adds_no_option() {
    let Remedy::Record { option, jfc } = Jdk::new(25).remedy_for(&["a,filename=<b>"]) else {
        panic!("it can be recorded");
    };
    assert_eq!(option.matches("filename=").count(), 1);
    assert_has(&jfc.unwrap(), "a,filename=&lt;b&gt;");
}

#[test]
fn leaks_are_not_advised_on_where_old_objects_cannot_be_sampled() {
    let full = "GarbageCollection x8 gcId=0..7\nGCHeapConfiguration maxSize=100MiB\n\
        GCHeapSummary x8 gcId=0..7 when=After~GC heapUsed=95MiB\nOldObjectSample x0 objectSize=1";
    for (version, collector, can) in [
        ("11.0.2+9", "Z", false),
        ("21.0.9+10", "Z", true),
        ("25.0.2+10", "Shenandoah", false),
        ("25.0.2+10", "G1Old", true),
    ] {
        let said = all_that_is_said(&recorded_by(version, collector, full)).join("\n");
        assert_has(&said, "Raise -Xmx, or keep less alive.");
        assert_eq!(said.contains("The leak candidates"), can, "{said}");
        assert_eq!(said.contains("cannot sample old objects"), !can, "{said}");
        assert!(can || !said.contains("path-to-gc-roots"), "{said}");
    }
}

#[test]
fn a_collectors_options_are_advised_only_where_they_help() {
    for (version, collector, expected) in [
        ("25.472-b08", "G1Old", &["-XX:MaxGCPauseMillis"][..]),
        ("11.0.2+9", "SerialOld", &[]),
        ("17.0.2+8", "G1Old", &["-XX:MaxGCPauseMillis", "-XX:+UseZGC"]),
        ("25.0.2+10", "Z", &[]),
    ] {
        let recording = recorded_by(version, collector, "GarbageCollection longestPause=1s");
        let found = findings(everything(&recording)).unwrap().found;
        let advice = &found.iter().find(|it| it.rule == "long-pause").unwrap().advice;
        let options = regex!(r"-XX:[+\w]+").find_iter(advice).map(|it| it.as_str());
        assert_eq!(options.collect_vec(), expected);
    }
}

#[test]
fn a_method_is_timed_only_by_a_jdk_and_a_filter_that_can() {
    let stack = "a.B$$anon$1.run;a.B.default;a.B$$Lambda.run";
    let recording = recorded_by("25+1", "G1Old", &format!("ExecutionSample stackTrace={stack}"));
    sheet(everything(&recording), "hot-methods");
    let methods = recording.symbols.methods().cloned().collect_vec();
    assert_eq!(timing::filter(&methods).unwrap(), "a.B$$anon$1::run");
    let plan = timing::plan(&Jdk::new(21), event::METHOD_TIMING, &methods);
    assert_eq!(plan.option, None);
    assert_eq!(plan.warnings, ["JDK 21 has no jdk.MethodTiming events, but JDK 25 has."]);
}

#[cfg(unix)]
#[test]
#[ignore = "needs JDK8 and JAVA_HOME"]
fn every_suggestion_works_on_the_jvm_that_it_is_for() {
    const BARE: &str = r#"<configuration version="2.0">
        <event name="jdk.ActiveSetting"><setting name="enabled">true</setting></event>
        </configuration>"#;
    for home in jdks() {
        // Only its class is wanted, so it need not go on running.
        let mut ticker = Ticker::start_on(&home, &[]);
        ticker.process.stdin.take();
        let (folder, file) = (ticker.folder.path(), ticker.folder.path().join("next.jfr"));
        let run = |options: &str, jfc: &str| {
            fs::write(folder.join(JFC_NAME), jfc).unwrap();
            fs::write(&file, "").unwrap();
            shell(&home, folder, &format!("java {options} -cp . Ticker"));
        };
        let record = |settings: &str| {
            run(
                &format!(
                    "-XX:+UseG1GC -XX:StartFlightRecording=filename=next.jfr,settings={settings}"
                ),
                BARE,
            );
            open(&file)
        };
        // With nothing recorded, each view asks for its events. With the default, for lower limits.
        let [bare, usual] = [JFC_NAME, "default"].map(record);
        let jdk = Jdk::of(everything(&usual)).unwrap();
        assert_eq!(Jdk::of(everything(&bare)).unwrap().version, jdk.version);
        let all = &suggestions(&bare) | &suggestions(&usual);
        assert!(all.len() > 20, "{all:#?}");
        for (option, jfc) in all {
            run(&option, &jfc);
            let inline = regex!(r"([\w.]+)#(\w+)=([^,']+)").captures_iter(&option);
            let events = regex!(r#"<event name="(.*?)">(.*?)</event>"#).captures_iter(&jfc);
            let in_file = events.flat_map(|event| {
                let (_, [event_type, body]) = event.extract();
                let settings = regex!(r#"name="(\w+)">(.*?)<"#).captures_iter(body);
                settings
                    .map(|it| it.extract().1)
                    .map(move |[name, value]| [event_type, name, value])
            });
            assert_eq!(setting(&file, "jdk.ExecutionSample", "enabled"), "true", "{option}");
            for [event_type, name, value] in inline.map(|it| it.extract().1).chain(in_file) {
                assert_eq!(setting(&file, event_type, name), value.replace(' ', ""), "{option}");
            }
        }
        // Where no setting is given, `profile` must have it.
        let profile = setup::first_settings(everything(&record("profile"))).unwrap();
        for ((event_type, _), value) in profile.iter().filter(|it| it.0.1 == "enabled") {
            let remedy = jdk.remedy_for(&[event_type]);
            let is_named = remedy.to_string().contains(simple_name(event_type));
            assert!(value == "true" || is_named, "{event_type}: {remedy}");
        }
        for option in jdk.options() {
            let unlock =
                if option.contains("Debug") { "-XX:+UnlockDiagnosticVMOptions" } else { "" };
            run(&format!("{unlock} {option} -XX:StartFlightRecording=filename=next.jfr"), "");
            assert!(open(&file).count("jdk.JVMInformation") > 0, "{option}");
        }
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs JDK8 and JAVA_HOME"]
fn the_manuals_options_work_on_every_jdk() {
    let manual = fs::read_to_string(testdata("../docs/recording.md")).unwrap();
    let added = regex!(r"(?m)^\| `(-XX:.*?)`").captures_iter(&manual).map(|it| it[1].to_owned());
    let added = added.collect_vec().join(" ");
    assert_has(&added, "stackdepth");
    let line = |start| manual.lines().find(|line| line.starts_with(start)).unwrap();
    for home in jdks() {
        let ticker = Ticker::start_on(&home, &[]);
        let (folder, pid) = (ticker.folder.path(), ticker.process.id().to_string());
        for line in [
            line("java -XX").replace("-jar app.jar", &format!("{added} -cp . Ticker")),
            format!("{} && jcmd {pid} JFR.stop name=1", line("jcmd PID").replace("PID", &pid)),
        ] {
            shell(&home, folder, &line);
            assert_eq!(setting(&folder.join("app.jfr"), "jdk.ExecutionSample", "period"), "10ms");
            fs::remove_file(folder.join("app.jfr")).unwrap();
        }
    }
}

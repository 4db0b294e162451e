//! Secrets are masked in every table, and what is passed on has only harmless values.

use std::path::PathBuf;

use debrief::analysis::diagnosis::findings;
use debrief::analysis::table::TableOptions;
use debrief::catalog;
use debrief::catalog::TableGroup;

use crate::advice::{jdks, shell};
use crate::builder::Folder;
use crate::script::recording_of;
use crate::support::*;
use crate::ticker::Ticker;

/// Each `invented` can be told for a secret, and no `unmarked` can.
const SCRIPT: &str = r#"ExecutionSample x200 stackTrace=App.run
    JVMInformation jvmArguments=-Xmx#g~-Dcode=unmarked#~-XX:OnError=send~-unmarked#~-Dpwd=invented javaArguments=App~unmarked#~--to=unmarked#
    InitialEnvironmentVariable key=APP_CONFIG value={"user":"unmarked","password":"invented"}
    InitialEnvironmentVariable key=REDIS_AUTH value=invented
    InitialEnvironmentVariable key=PWD_FOR_DB value=invented
    InitialEnvironmentVariable key=DBPWD value=invented
    InitialEnvironmentVariable key=SENTRY_DSN value=https://invented@errors.example.com/1
    InitialEnvironmentVariable key=OTEL_EXPORTER_OTLP_HEADERS value=x-team=invented
    InitialEnvironmentVariable key=CODE value=unmarked
    InitialEnvironmentVariable key=LANG value=C.UTF-8
    InitialSystemProperty key=sasl.jaas.config value=Plain~required~password~=~"invented";
    InitialSecurityProperty key=code value=unmarked
    StringFlag name=OnError value=send~unmarked#~--token~invented origin=Command~line
    JavaAgent name=a.jar options=unmarked,apiKey=invented
    SystemProcess pid=a commandLine=mysql~unmarked~-pinvented
    ProcessStart command=curl~unmarked~-u~me:invented"#;

fn runs(folder: &Folder) -> [PathBuf; 2] {
    [1, 2].map(|run| {
        let mut bytes = recording_of(&SCRIPT.replace('#', &run.to_string()));
        // Runs that start at one time would count as one.
        bytes[35] ^= run;
        folder.write(format!("{run}.jfr"), bytes)
    })
}

#[test]
fn what_looks_like_a_secret_is_masked_in_every_view() {
    let folder = Folder::new();
    let [file, _] = runs(&folder);
    let recording = open(&file);
    let tables = TableGroup::Jvm
        .views()
        .map(|view| format!("{:?}", sheet(everything(&recording), view.name)));
    for text in [tables.collect(), debrief("print --format json").arg(&file).text()] {
        assert!(!text.contains("invented"), "{text}");
        assert_has(&text, "-Dcode=unmarked1");
    }
}

#[test]
fn a_table_for_others_has_only_harmless_values() {
    let folder = Folder::new();
    let recording = open(&runs(&folder)[0]);
    let query = everything(&recording);
    let tables = TableGroup::Jvm.views().map(|view| {
        // The table on screen must not be taken for it.
        let own = sheet(query, view.name);
        let theirs = sheet(query.for_others(), view.name);
        assert_eq!(own.len(), theirs.len());
        format!("{theirs:?}")
    });
    let text: String = tables.collect();
    assert!(!text.contains("invented") && !text.contains("unmarked"), "{text}");
    assert_has(&text, "C.UTF-8");
    assert_has(&text, "-Xmx1g -Dcode=…");

    let options = TableOptions { reveals_secrets: true, ..TableOptions::default() };
    let revealed = catalog::find("system-properties").unwrap().sheet(query.for_others(), &options);
    assert_has(&format!("{:?}", revealed.unwrap()), "invented");
}

#[test]
fn reports_and_checks_have_only_harmless_values() {
    let folder = Folder::new();
    let [before, after] = runs(&folder);
    let filter = "--where jdk.InitialEnvironmentVariable.value=unmarked";
    let report = debrief(&format!("report {filter}")).arg(&after).text();
    assert_has(&report, "6 in the environment");
    let check = |format: &str| {
        let line = format!("check {filter} --format {format} --baseline");
        debrief(&line).args([&before, &after]).text()
    };
    for part in ["-Xmx2g -Dcode=…", "App … --to=…", "OnError"] {
        assert_has(&check("json"), part);
    }
    let page = debrief(&format!("export svg {filter}")).arg(&after).text();
    for text in [report, page, check("json"), check("markdown")] {
        assert!(!text.contains("invented") && !text.contains("unmarked"), "{text}");
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs JDK8 and JAVA_HOME"]
fn the_advised_scrub_removes_every_secret() {
    for jdk in jdks() {
        let ticker = Ticker::start_on(&jdk, &[]);
        let folder = ticker.folder.path();
        let line = "CODE=invented java -Ddb.password=invented -Dcode=invented -XX:OnError=invented \
            -XX:StartFlightRecording=filename=app.jfr -cp . Ticker invented";
        shell(&jdk, folder, line);
        let [file, clean] = ["app.jfr", "clean.jfr"].map(|name| folder.join(name));
        let advice = |file| {
            let found = findings(everything(&open(file))).unwrap().found;
            found.into_iter().find(|it| it.rule == "secrets").map(|it| it.advice)
        };
        // The JDK's own are no secrets.
        assert!(!debrief("report").arg(&file).text().contains("in the security properties"));
        shell(&jdks()[1], folder, advice(&file).unwrap().rsplit_once(": ").unwrap().1);

        let has_it = |file| memchr::memmem::find(&std::fs::read(file).unwrap(), b"invented");
        assert!(has_it(&file).is_some() && has_it(&clean).is_none());
        assert_eq!(advice(&clean), None);
    }
}

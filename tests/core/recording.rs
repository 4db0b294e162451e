//! Recording through `jcmd`. These tests attach only to JVMs that they start.

use std::path::Path;
use std::process::Command;

use debrief::Task;
use debrief::record::{self, Jcmd, Plan, Preset, Process, Session};

use crate::support::*;
use crate::ticker::Ticker;

fn attach(ticker: &Ticker) -> (Jcmd, Process) {
    let jcmd = Jcmd::find(Path::new("")).unwrap();
    let own = jcmd.processes().unwrap().into_iter().find(|it| it.pid == ticker.process.id());
    (jcmd, own.unwrap())
}

fn setting(file: &Path, event: &str, name: &str) -> String {
    let (plan, ..) = Plan::like(everything(&open(file))).unwrap();
    let Preset::Same(settings) = plan.preset else { panic!("it has no settings") };
    settings[&(format!("jdk.{event}"), name.to_owned())].replace(' ', "")
}

#[test]
#[ignore = "needs JAVA_HOME"]
fn each_preset_takes_effect_and_another_recording_goes_on() {
    let ticker = Ticker::start(&["-XX:StartFlightRecording=name=theirs"]);
    let ((jcmd, process), folder) = (attach(&ticker), ticker.folder.path());
    for (preset, event, name, value) in [
        (Preset::Cpu, "ExecutionSample", "period", "5ms"),
        (Preset::Locks, "ThreadPark", "threshold", "1ms"),
        (Preset::Leaks, "OldObjectSample", "stackTrace", "true"),
    ] {
        let plan = Plan { preset, seconds: 600, with_gc_roots: false };
        let session = Session::start(jcmd.clone(), process.clone(), plan, folder).unwrap();
        assert_eq!(setting(&session.dump().unwrap(), event, name), value);
        session.stop().unwrap();
        assert_eq!(setting(&session.wait(&Task::default()).unwrap(), event, name), value);
    }
    let [theirs] = &jcmd.running(process.pid).unwrap()[..] else { panic!("one should be left") };
    assert_eq!(theirs.name, "theirs");
    let dumped = record::dump(&jcmd, &process, theirs, folder, false).unwrap();
    assert!(open(dumped).count("jdk.ExecutionSample") > 0);
    assert_eq!(jcmd.running(process.pid).unwrap().len(), 1);
}

#[cfg(unix)]
#[test]
#[ignore = "needs JAVA_HOME"]
fn the_copied_jcmd_line_and_jvm_option_work_in_a_shell() {
    let ticker = Ticker::start(&[]);
    let ((jcmd, process), folder) = (attach(&ticker), ticker.folder.path());
    let version = jcmd.version(process.pid).unwrap();
    let plan = Plan { preset: Preset::Locks, seconds: 600, with_gc_roots: false };
    std::fs::write(folder.join("debrief.jfc"), plan.jfc(version)).unwrap();
    let [for_jcmd, option, _] = plan.recipes(version).unwrap().map(|recipe| recipe.text);
    let pid = process.pid.to_string();
    let stop = format!("\"$JAVA_HOME\"/bin/jcmd {pid} JFR.stop name=1");
    for line in [
        format!("\"$JAVA_HOME\"/bin/{} && {stop}", for_jcmd.replace("PID", &pid)),
        format!("\"$JAVA_HOME\"/bin/java {option} -cp . Ticker </dev/null"),
    ] {
        let run = Command::new("sh").args(["-c", &line]).current_dir(folder).output().unwrap();
        assert!(run.status.success(), "{line}: {run:?}");
        assert_eq!(setting(&folder.join("app.jfr"), "JavaMonitorEnter", "threshold"), "1ms");
        std::fs::remove_file(folder.join("app.jfr")).unwrap();
    }
}

#[test]
fn a_missing_jcmd_is_explained() {
    assert_has(&Jcmd::find(&testdata("")).unwrap_err().to_string(), "There is no jcmd at");
}

//! Recording through `jcmd`. These tests attach only to JVMs that they start.

use std::path::Path;
use std::process::Command;

use debrief::jvm::advice::Jdk;
use debrief::target::{Jcmd, Preset, Process, RecordingPlan, StartedRecording};
use debrief::{Task, target};

use crate::advice::{jdks, setting, shell};
use crate::support::*;
use crate::ticker::Ticker;

fn attach(jdk: &Path, ticker: &Ticker) -> (Jcmd, Process) {
    let jcmd = Jcmd::find(jdk).unwrap();
    let own = jcmd.processes().unwrap().into_iter().find(|it| it.pid == ticker.process.id());
    (jcmd, own.unwrap())
}

fn record(jdk: &Path, ticker: &Ticker, plan: RecordingPlan) -> std::path::PathBuf {
    let (jcmd, process) = attach(jdk, ticker);
    let session = StartedRecording::start(jcmd, process, plan, ticker.folder.path()).unwrap();
    session.wait(&Task::default()).unwrap()
}

#[test]
#[ignore = "needs JDK8 and JAVA_HOME"]
fn each_preset_takes_effect_and_another_recording_goes_on() {
    for jdk in jdks() {
        let ticker = Ticker::start_on(&jdk, &["-XX:StartFlightRecording=name=theirs"]);
        let ((jcmd, process), folder) = (attach(&jdk, &ticker), ticker.folder.path());
        let allocation = match jcmd.jdk(process.pid).unwrap().version {
            17.. => (Preset::Allocation, "jdk.ObjectAllocationSample", "throttle", "2000/s"),
            _ => (Preset::Allocation, "jdk.ObjectAllocationInNewTLAB", "enabled", "true"),
        };
        for (preset, event, name, value) in [
            (Preset::Cpu, "jdk.ExecutionSample", "period", "5ms"),
            allocation,
            (Preset::Locks, "jdk.ThreadPark", "threshold", "1ms"),
            (Preset::Leaks, "jdk.OldObjectSample", "stackTrace", "true"),
        ] {
            let plan = RecordingPlan { preset, seconds: 600, with_gc_roots: false };
            let session =
                StartedRecording::start(jcmd.clone(), process.clone(), plan, folder).unwrap();
            assert_eq!(setting(&session.dump().unwrap(), event, name), value);
            session.stop().unwrap();
            assert_eq!(setting(&session.wait(&Task::default()).unwrap(), event, name), value);
        }
        let [theirs] = &jcmd.running(process.pid).unwrap()[..] else {
            panic!("one should be left")
        };
        assert_eq!(theirs.name, "theirs");
        let dumped = target::dump(&jcmd, &process, theirs, folder, false).unwrap();
        assert!(open(dumped).count("jdk.ExecutionSample") > 0);
        assert_eq!(jcmd.running(process.pid).unwrap().len(), 1);
    }
}

#[test]
#[ignore = "needs JDK8 and JAVA_HOME"]
fn a_jvm_without_shared_counters_is_listed_and_the_general_preset_dumps_its_threads() {
    for jdk in jdks() {
        let ticker = Ticker::start_on(&jdk, &["-XX:+PerfDisableSharedMem"]);
        assert_eq!(attach(&jdk, &ticker).1.program(), "Ticker");
        let recording =
            open(record(&jdk, &ticker, RecordingPlan { seconds: 6, ..RecordingPlan::default() }));
        assert!(recording.count("jdk.ThreadDump") >= 2);
    }
}

#[test]
#[ignore = "needs JDK8 and JAVA_HOME"]
fn recording_again_keeps_the_search_for_gc_roots() {
    for (jdk, with_gc_roots) in itertools::iproduct!(jdks(), [false, true]) {
        let ticker = Ticker::start_on(&jdk, &[]);
        let first = record(
            &jdk,
            &ticker,
            RecordingPlan { preset: Preset::Leaks, seconds: 1, with_gc_roots },
        );
        let (plan, ..) = RecordingPlan::like(everything(&open(&first))).unwrap();
        assert_eq!(plan.with_gc_roots, with_gc_roots);
        let again = record(&jdk, &ticker, RecordingPlan { seconds: 1, ..plan });
        let cutoffs = [first, again].map(|it| setting(&it, "jdk.OldObjectSample", "cutoff"));
        assert_eq!(cutoffs, [if with_gc_roots { "infinity" } else { "0ns" }; 2]);
    }
}

#[test]
fn a_plan_like_a_recording_has_its_cutoff_unless_the_pause_is_declined() {
    let cutoff = |plan: &RecordingPlan| {
        let jfc = plan.jfc(&Jdk::new(25));
        let found = regex::regex!(r#"name="cutoff">(.*)<"#).captures(&jfc);
        (plan.with_gc_roots, found.unwrap()[1].to_owned())
    };
    let like = |file| RecordingPlan::like(everything(&open(testdata(file)))).unwrap().0;
    assert_eq!(cutoff(&like("healthy.jfr")), (false, "0 ns".to_owned()));
    assert_eq!(cutoff(&like("shop-jdk17.jfr")), (true, "infinity".to_owned()));
    let declined = RecordingPlan { with_gc_roots: false, ..like("shop-jdk17.jfr") };
    assert_eq!(cutoff(&declined), (false, "0 ns".to_owned()));
}

#[cfg(unix)]
#[test]
#[ignore = "needs JDK8 and JAVA_HOME"]
fn the_copied_jcmd_line_and_jvm_option_work_in_a_shell() {
    for home in jdks() {
        let ticker = Ticker::start_on(&home, &[]);
        let ((jcmd, process), folder) = (attach(&home, &ticker), ticker.folder.path());
        let jdk = jcmd.jdk(process.pid).unwrap();
        let plan = RecordingPlan { preset: Preset::Locks, seconds: 600, with_gc_roots: false };
        std::fs::write(folder.join("debrief.jfc"), plan.jfc(&jdk)).unwrap();
        let [for_jcmd, option, _] = plan.recipes(&jdk).unwrap().map(|recipe| recipe.text);
        let pid = process.pid.to_string();
        for line in [
            format!("{} && jcmd {pid} JFR.stop name=1", for_jcmd.replace("PID", &pid)),
            format!("java {option} -cp . Ticker"),
        ] {
            shell(&home, folder, &line);
            let file = folder.join("app.jfr");
            assert_eq!(setting(&file, "jdk.JavaMonitorEnter", "threshold"), "1ms");
            std::fs::remove_file(file).unwrap();
        }
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs JDK8"]
fn a_process_that_is_no_jvm_is_not_attached_to() {
    let mut other = Command::new("cat").stdin(std::process::Stdio::piped()).spawn().unwrap();
    let refusal = Jcmd::find(&jdks()[0]).unwrap().process(other.id()).unwrap_err();
    assert_has(&refusal.to_string(), "is not known to be a JVM");
    assert!(other.wait().unwrap().success());
}

#[test]
fn a_missing_jcmd_is_explained() {
    assert_has(&Jcmd::find(&testdata("")).unwrap_err().to_string(), "There is no jcmd at");
}

#[test]
#[ignore = "needs JAVA_HOME"]
fn leaks_are_not_offered_for_a_collector_that_cannot_sample_them() {
    let ticker = Ticker::start(&["-XX:+UseShenandoahGC"]);
    let (jcmd, process) = attach(Path::new(""), &ticker);
    let obstacle = Preset::Leaks.obstacle(&jcmd.jdk(process.pid).unwrap());
    assert_has(&obstacle.unwrap(), "cannot sample old objects with Shenandoah");
}

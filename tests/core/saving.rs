//! Where `-o` writes, and what it leaves behind.

use std::fs;

use crate::support::{Run, assert_has, debrief, testdata};

const EXPORT: &str = "export collapsed shop.jfr";

#[test]
fn a_dash_is_standard_output() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = debrief("export collapsed -o -");
    let text = command.arg(testdata("shop.jfr")).current_dir(&folder).text();
    assert_eq!(text, debrief(EXPORT).text());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn a_read_only_file_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("kept.txt");
    fs::write(&path, "earlier").unwrap();
    let mut permissions = path.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    assert_has(&debrief(EXPORT).arg("-o").arg(&path).failure(), "kept.txt: it is read-only");
    assert_eq!(fs::read(&path).unwrap(), b"earlier");
}

#[test]
fn an_investigation_is_named_by_its_recordings() {
    let report = debrief("check version-1.debrief").output().unwrap().stdout;
    assert_has(&String::from_utf8(report).unwrap(), "`shop-regressed.jfr` against `shop.jfr`");
    let picture = debrief("export svg version-1.debrief").text();
    assert_has(&picture, "shop-regressed.jfr against shop.jfr");
}

#[cfg(unix)]
mod unix {
    use std::io::{BufRead, BufReader};
    use std::os::unix::fs::symlink;
    use std::os::unix::process::ExitStatusExt;
    use std::path::Path;
    use std::process::{Command, Stdio};

    use super::*;

    fn shell(script: &str, folder: &Path) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", script]).current_dir(folder);
        command
    }

    #[test]
    fn a_descriptor_is_written_where_the_shell_left_it() {
        let (folder, stacks) = (tempfile::tempdir().unwrap(), debrief(EXPORT).text());
        symlink("/dev/stdout", folder.path().join("link")).unwrap();
        for script in [
            "echo first > log; save /dev/stdout >> log; echo last >> log",
            "{ echo first; save /dev/stdout; echo last; } > log",
            "{ echo first; save link; echo last; } > log",
            "{ echo first >&2; save /dev/stderr; echo last >&2; } 2> log",
            "echo first > log; save /dev/fd/3 3>> log; echo last >> log",
        ] {
            let save = r#"save() { "$PROGRAM" export collapsed "$RECORDING" -o "$1"; }"#;
            let mut command = shell(&format!("{save}; {script}"), folder.path());
            command.env("PROGRAM", env!("CARGO_BIN_EXE_debrief"));
            command.env("RECORDING", testdata("shop.jfr")).text();
            let log = fs::read_to_string(folder.path().join("log")).unwrap();
            assert!(log == format!("first\n{stacks}last\n"), "{script}");
        }
    }

    /// Test runners capture output in such files.
    #[test]
    fn standard_output_may_be_a_file_without_a_name() {
        let file = tempfile::tempfile().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_debrief"));
        command.args(["export", "collapsed", "-o", "/dev/stdout"]).arg(testdata("shop.jfr"));
        assert!(command.stdout(file.try_clone().unwrap()).status().unwrap().success());
        assert_eq!(file.metadata().unwrap().len(), debrief(EXPORT).text().len() as u64);
    }

    #[test]
    fn a_link_stays_a_link_even_to_a_file_that_is_not_there_yet() {
        let folder = tempfile::tempdir().unwrap();
        let [link, circle] = ["link", "circle"].map(|name| folder.path().join(name));
        symlink("new.txt", &link).unwrap();
        debrief(EXPORT).arg("-o").arg(&link).text();
        let written = fs::read_to_string(folder.path().join("new.txt")).unwrap();
        assert_eq!(written, debrief(EXPORT).text());
        symlink("circle", &circle).unwrap();
        assert_has(&debrief(EXPORT).arg("-o").arg(&circle).failure(), "in a circle");
    }

    /// The test runs itself again, as a process that writes until it is stopped.
    #[test]
    fn a_signal_ends_the_process_and_leaves_no_draft() {
        const NAME: &str = "saving::unix::a_signal_ends_the_process_and_leaves_no_draft";
        if std::env::var_os("WRITES_FOR_EVER").is_some() {
            let endless = |out: &mut dyn std::io::Write| -> std::io::Result<()> {
                eprintln!("writing");
                loop {
                    out.write_all(b".").and_then(|()| out.flush())?;
                    std::thread::sleep(std::time::Duration::from_millis(1));
                }
            };
            return debrief::export::write_atomically(Path::new("out"), &[], endless).unwrap();
        }
        use libc::{SIG_DFL, SIG_IGN, SIGHUP, SIGINT, SIGTERM};
        for (signal, on_hang_up) in [(SIGINT, SIG_DFL), (SIGHUP, SIG_DFL), (SIGTERM, SIG_IGN)] {
            let folder = tempfile::tempdir().unwrap();
            fs::write(folder.path().join("out"), "earlier").unwrap();
            let mut command = Command::new(std::env::current_exe().unwrap());
            command.args([NAME, "--exact", "--nocapture"]).env("WRITES_FOR_EVER", "1");
            command.current_dir(&folder).stdout(Stdio::null()).stderr(Stdio::piped());
            // SAFETY: `signal` may be called between a fork and an exec.
            unsafe {
                std::os::unix::process::CommandExt::pre_exec(&mut command, move || {
                    libc::signal(SIGINT, SIG_DFL);
                    libc::signal(SIGHUP, on_hang_up);
                    Ok(())
                })
            };
            let mut child = command.spawn().unwrap();
            BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
            assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
            // SAFETY: the process is our child, and has not been waited for.
            let send = |signal| unsafe { libc::kill(child.id() as i32, signal) };
            if on_hang_up == SIG_IGN {
                send(SIGHUP);
                std::thread::sleep(std::time::Duration::from_millis(50));
            }
            send(signal);
            assert_eq!(child.wait().unwrap().signal(), Some(signal));
            assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
            assert_eq!(fs::read(folder.path().join("out")).unwrap(), b"earlier");
        }
    }
}

#[test]
fn an_investigation_that_uses_every_field_of_version_1_opens_whole() {
    let (path, mut written) =
        (crate::support::testdata("version-1-every-field.debrief"), Vec::new());
    debrief::session::investigation::Investigation::read(&path)
        .unwrap()
        .write(&path, &mut written)
        .unwrap();
    let json = |bytes: &[u8]| serde_json::from_slice::<serde_json::Value>(bytes).unwrap();
    assert_eq!(json(&written), json(&std::fs::read(&path).unwrap()));
}

#[test]
fn stored_names_of_generated_code_are_read_as_they_are_spelled_today() {
    let selection = |class: &str, name: &str| {
        let path = format!("{class}.{name}");
        let method = serde_json::json!({
            "name": path,
            "parameters": format!("L{};", class.replace('.', "/")),
            "class_length": class.len(),
            "is_jdk": false,
        });
        let frame = |it| serde_json::json!({"Frame": {"pattern": it, "is_excluded": false}});
        let subject = serde_json::json!({"Dimension": "Class"});
        let filters = serde_json::json!([
            frame(serde_json::json!({"Method": path})),
            frame(serde_json::json!({"Class": class})),
            frame(serde_json::json!({"Site": method})),
            {"Idle": {"site": path, "is_idle": true}},
            {"Field": {"subject": subject, "operator": "Equal", "value": class}},
        ]);
        serde_json::json!({"range": {}, "filters": filters})
    };
    let stored = selection("a.A_$$_jvst9f0_1a", "CGLIB$run$12");
    let read: debrief::query::Selection = serde_json::from_value(stored).unwrap();
    let filters = &serde_json::to_value(read).unwrap()["filters"];
    assert_eq!(*filters, selection("a.A_$$_jvst", "CGLIB$run")["filters"]);
}

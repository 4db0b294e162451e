//! The Linux packages: installed, used through the desktop's association, and removed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;
use walkdir::WalkDir;

use crate::driver::{Window, testdata};
use crate::real::{Desktop, Process, wait_for};

const PROGRAM: &str = env!("CARGO_BIN_EXE_debrief");

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Packages the program under test, and returns the one file that results.
fn package(kind: &str, folder: &Path) -> PathBuf {
    run(Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("dist/linux").join(kind))
        .arg(folder)
        .env("DEBRIEF_PROGRAMS", Path::new(PROGRAM).parent().unwrap())
        .env("DPKG_DEB_COMPRESSOR_TYPE", "none"));
    folder.read_dir().unwrap().exactly_one().ok().unwrap().unwrap().path()
}

fn dpkg() -> Command {
    let is_root = run(Command::new("id").arg("-u")).trim() == "0";
    let mut command = Command::new(if is_root { "env" } else { "sudo" });
    command.arg("dpkg");
    command
}

/// Purges the package even if the test fails.
struct Installed;

impl Drop for Installed {
    fn drop(&mut self) {
        let _ = dpkg().args(["--purge", "debrief"]).output();
    }
}

fn paths_under(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    WalkDir::new(folder).min_depth(1).into_iter().map(|it| it.unwrap().into_path()).collect()
}

impl Desktop {
    /// Its output goes nowhere, since the window that it starts would hold a pipe open.
    fn double_click(&self, path: &Path) {
        assert!(self.command("gio").arg("open").arg(path).status().unwrap().success());
    }

    fn wait_for_title(&self, name: &str) -> String {
        wait_for(name, || self.find(&format!("^{name} - Debrief$")))
    }

    fn quit(&self) {
        wait_for("the window to close", || {
            self.xdotool("key ctrl+q");
            self.find("Debrief$").is_none().then_some(())
        });
    }
}

#[test]
#[ignore = "installs a package as root; needs Xvfb, openbox, xdotool and gio"]
fn the_deb_opens_double_clicks_in_one_window_and_leaves_nothing() {
    assert!(!Path::new("/usr/bin/debrief").exists(), "this would remove the installed Debrief");
    let folder = tempfile::tempdir().unwrap();
    let deb = package("deb", folder.path());
    let installed = Installed;
    run(dpkg().arg("--install").arg(deb));
    run(Command::new("desktop-file-validate").arg("/usr/share/applications/debrief.desktop"));
    let files = run(Command::new("dpkg").args(["--listfiles", "debrief"]));
    let files = files.lines().filter(|file| Path::new(file).is_file()).collect_vec();
    let notices = fs::read_to_string("/usr/share/doc/debrief/THIRD-PARTY-NOTICES.txt").unwrap();
    for part in ["\negui 0.", "The Inter Project Authors", "UBUNTU FONT LICENCE"] {
        assert!(notices.contains(part), "the notices lack {part}");
    }

    let desktop = Desktop::start();
    desktop.double_click(&testdata("shop-jdk21.jfr"));
    let window = desktop.wait_for_title("shop-jdk21.jfr");
    desktop.xdotool(&format!("windowminimize --sync {window}"));
    desktop.double_click(&testdata("pools.jfr"));
    assert_eq!(desktop.wait_for_title("pools.jfr"), window);
    wait_for("the focus", || {
        (desktop.output("xdotool", &["getactivewindow"]) == window).then_some(())
    });
    desktop.xdotool("key ctrl+w");
    assert_eq!(desktop.wait_for_title("shop-jdk21.jfr"), window);

    let investigation = folder.path().join("saved.debrief");
    fs::write(&investigation, "{}").unwrap();
    let info = run(desktop.command("gio").arg("info").arg(investigation));
    assert!(info.contains("content-type: application/x-debrief-investigation"), "{info}");
    desktop.quit();

    drop(installed);
    assert!(files.contains(&"/usr/share/man/man1/debrief-view.1.gz"), "{files:?}");
    assert_eq!(files.iter().find(|file| Path::new(file).exists()), None);
    for cache in ["/usr/share/mime/globs2", "/usr/share/applications/mimeinfo.cache"] {
        assert!(!fs::read_to_string(cache).unwrap().contains("java-flight"), "{cache}");
    }
}

#[test]
#[ignore = "needs Xvfb, openbox, xdotool and gio"]
fn the_tarball_installs_for_one_user_and_leaves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let tarball = package("tarball", folder.path());
    run(Command::new("tar")
        .arg("-xf")
        .arg(tarball)
        .arg("--strip-components=1")
        .current_dir(&folder));
    let desktop = Desktop::start();
    let home = desktop.home.path();
    let ours = || paths_under(home).into_iter().filter(|it| !it.starts_with(home.join(".cache")));
    // The second time is an upgrade.
    for _ in 0..2 {
        run(&mut desktop.command(folder.path().join("install")));
    }
    desktop.double_click(&testdata("pools.jfr"));
    let window = desktop.wait_for_title("pools.jfr");
    let program = format!("/proc/{}/exe", desktop.output("xdotool", &["getwindowpid", &window]));
    assert_eq!(fs::read_link(&program).unwrap(), home.join(".local/bin/debrief"));
    desktop.quit();
    wait_for("the settings to be saved", || fs::read_link(&program).err());

    run(&mut desktop.command(home.join(".local/bin/debrief-uninstall")));
    assert_eq!(ours().collect_vec(), Vec::<PathBuf>::new());
}

#[test]
#[ignore = "needs Xvfb, openbox and xdotool"]
fn the_example_opens_and_only_its_own_display_hands_files_to_that_window() {
    let mut desktop = Desktop::start();
    let _first = Process(desktop.command(PROGRAM).spawn().unwrap());
    desktop.window = wait_for("the window", || desktop.find("^Debrief$"));
    desktop.point(Window::new().rect("Open an example").center());
    wait_for("the example", || {
        desktop.xdotool("click 1");
        desktop.find("^example.jfr.zst - Debrief$")
    });

    run(desktop.command(PROGRAM).arg("pools.jfr").current_dir(testdata("")));
    assert_eq!(desktop.wait_for_title("pools.jfr"), desktop.window);

    let open = || {
        let mut command = desktop.command(PROGRAM);
        command.arg(testdata("virtual.jfr"));
        command
    };
    let _apart = Process(open().arg("--new-window").spawn().unwrap());
    assert_ne!(desktop.wait_for_title("virtual.jfr"), desktop.window);
    let elsewhere = Desktop::start();
    let _elsewhere = Process(open().env("DISPLAY", &elsewhere.display).spawn().unwrap());
    elsewhere.wait_for_title("virtual.jfr");
}

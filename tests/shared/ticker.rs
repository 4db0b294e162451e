//! A JVM of the test's own, to record.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

pub struct Ticker {
    pub process: Child,
    pub folder: tempfile::TempDir,
}

impl Ticker {
    pub fn start(options: &[&str]) -> Self {
        Self::start_on(
            &PathBuf::from(std::env::var_os("JAVA_HOME").expect("set JAVA_HOME")),
            options,
        )
    }

    pub fn start_on(jdk: &Path, options: &[&str]) -> Self {
        let bin = jdk.join("bin");
        let folder = tempfile::Builder::new().prefix("with space").tempdir().unwrap();
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/workloads/Ticker.java");
        let mut javac = Command::new(bin.join("javac"));
        assert!(javac.arg("-d").arg(folder.path()).arg(source).status().unwrap().success());
        let mut java = Command::new(bin.join("java"));
        java.current_dir(&folder).args(options).args(["-cp", ".", "Ticker"]);
        let mut process = java.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap() == "ready"));
        Self { process, folder }
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        self.process.stdin.take();
        self.process.wait().unwrap();
    }
}

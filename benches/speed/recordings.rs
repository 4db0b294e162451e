//! The recordings that are timed. Each is made once, and kept.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use flate2::Compression;
use flate2::write::GzEncoder;

/// The first three are also given to `jfr`.
pub const ALL: [&str; 8] =
    ["shop", "events", "stacks", "virtual", "small-chunks", "one-chunk", "strings", "gzipped"];

/// It takes 9 GB, so it is timed only when it is named.
const TEN_TIMES: &str = "ten-times";

pub struct Recording {
    pub name: String,
    pub path: PathBuf,
}

impl Recording {
    pub fn is_name(word: &str) -> bool {
        ALL.contains(&word) || word == TEN_TIMES || word.ends_with(".jfr")
    }

    pub fn named(name: &str) -> Self {
        if name.ends_with(".jfr") {
            let path = PathBuf::from(name);
            assert!(path.exists(), "there is no {name}");
            return Self { name: path.file_stem().unwrap_or_default().display().to_string(), path };
        }
        let path = kept(&format!("{name}.jfr"));
        if !path.exists() {
            eprintln!("Making {name}, which can take a few minutes");
            let draft = kept("unfinished.jfr");
            make(name, &draft);
            std::fs::rename(draft, &path).expect("it was made");
        }
        Self { name: name.to_owned(), path }
    }

    /// Another run of the same program, if it is one that is compared.
    pub fn again(&self) -> Option<Self> {
        ["shop", "stacks"]
            .contains(&&*self.name)
            .then(|| Self::named(&format!("{}-again", self.name)))
    }

    pub fn title(&self) -> String {
        let bytes = self.path.metadata().expect("the recording exists").len();
        format!("`{}`, {} MB", self.name, bytes.div_ceil(1_000_000))
    }
}

pub fn kept(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

fn make(name: &str, path: &Path) {
    match name {
        "gzipped" => {
            let mut plain = File::open(Recording::named("events").path).expect("it was made");
            let mut packed =
                GzEncoder::new(File::create(path).expect("there is room"), Compression::fast());
            std::io::copy(&mut plain, &mut packed)
                .and_then(|_| packed.finish())
                .expect("there is room");
        }
        "small-chunks" => repeat(&crate::driver::testdata("shop-jdk21.jfr"), 2000, path),
        TEN_TIMES => repeat(&Recording::named("events").path, 10, path),
        _ => record(name.trim_end_matches("-again"), path),
    }
}

fn repeat(original: &Path, times: usize, path: &Path) {
    let java = Path::new(&std::env::var_os("JAVA_HOME").unwrap_or_default()).join("bin/java");
    let program = crate::driver::testdata("Repeat.java");
    run(Command::new(java).args([&program, original, path]).arg(times.to_string()));
}

pub fn record(workload: &str, path: &Path) {
    run(Command::new(crate::driver::testdata("workloads/record")).arg(workload).arg(path));
}

fn run(command: &mut Command) {
    let output = command.output().expect("the command starts");
    assert!(output.status.success(), "{command:?} failed: {output:?}");
}

//! A JVM may overwrite a file that the window has open.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use debrief::analysis::events::listing;
use debrief::analysis::flame::Shape;
use debrief::model::Source;
use debrief::store::{Access, Recording};
use debrief::{Result, Task};
use tempfile::TempDir;

use crate::support::{Sums, assert_has, bytes_of, everything, open, stacks, sums, testdata};

/// Enough to pass 64 MiB, up to which a file is simply read whole.
const COPIES: i64 = 50;

pub fn write_large_file() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut chunk) = (folder.path().join("large.jfr"), bytes_of("shop.jfr"));
    let mut file = fs::File::create(&path).unwrap();
    let long = |bytes: &[u8]| i64::from_be_bytes(bytes[..8].try_into().unwrap());
    for _ in 0..COPIES {
        file.write_all(&chunk).unwrap();
        let end = long(&chunk[32..]) + long(&chunk[40..]);
        chunk[32..40].copy_from_slice(&end.to_be_bytes());
    }
    assert!(file.metadata().unwrap().len() > 64 << 20);
    (folder, path)
}

fn open_lasting(path: &Path) -> Recording {
    Recording::open(&[path], Access::Lasting, &Task::default()).unwrap()
}

/// Of sparse types, which are read piece by piece, and of a dense one, which is not.
fn figures(recording: &Recording) -> Result<Sums> {
    let sources = [Source::Cpu, Source::Lock, Source::Events("shop.Request".to_owned())];
    let graphs = sources.iter().map(|it| stacks(everything(recording), it, &Shape::default()));
    Ok(sums(graphs.collect::<Result<Vec<_>>>()?.into_iter().flatten()))
}

fn expected_figures() -> Sums {
    let once = figures(&open(testdata("shop.jfr"))).unwrap();
    sums(once.into_iter().map(|(stack, weight)| (stack, weight * COPIES)))
}

#[test]
fn a_large_file_reads_the_same_either_way() {
    let (_folder, path) = write_large_file();
    let recordings = [open(&path), open_lasting(&path)];
    let [brief, lasting] = recordings.map(|recording| {
        assert_eq!(figures(&recording).unwrap(), expected_figures());
        let types = listing::matching_types(&recording, &["jdk.ThreadPark".to_owned()]).unwrap();
        let listing = listing::RecordOptions { limit: 150, stack_depth: 4, reveals_secrets: false };
        let mut parks = Vec::new();
        let keep = |event| -> Result<()> {
            parks.push(event);
            Ok(())
        };
        assert!(listing::list(everything(&recording), &types, &listing, keep).unwrap());
        parks
    });
    assert!(brief == lasting);
}

#[test]
fn a_detached_recording_outlives_its_file() {
    let (_folder, path) = write_large_file();
    let recording = open_lasting(&path);
    recording.detach_from_files(&Task::default(), &|| {}).unwrap();
    fs::write(&path, bytes_of("fields.jfr")).unwrap();
    assert_eq!(figures(&recording).unwrap(), expected_figures());
}

#[test]
fn overwriting_it_sooner_is_a_clear_error() {
    let (_folder, path) = write_large_file();
    let (recording, length) = (open_lasting(&path), fs::metadata(&path).unwrap().len());
    fs::write(&path, bytes_of("fields.jfr")).unwrap();
    // The new file may be shorter than the old, just as long, or longer.
    for length in [1 << 20, length, length + 1] {
        fs::File::options().write(true).open(&path).unwrap().set_len(length).unwrap();
        let detached = recording.detach_from_files(&Task::default(), &|| {});
        for error in [figures(&recording).unwrap_err(), detached.unwrap_err()] {
            assert_has(&error.to_string(), "large.jfr: it was changed while it was being read");
        }
    }
}

#[test]
#[cfg(unix)]
fn a_command_notices_that_its_file_is_overwritten() {
    let (_folder, path) = write_large_file();
    let recording = open(&path);
    fs::File::options()
        .write(true)
        .open(&path)
        .unwrap()
        .write_all(&bytes_of("fields.jfr"))
        .unwrap();
    assert_has(&figures(&recording).unwrap_err().to_string(), "it was changed while");
}

#[test]
#[cfg(unix)]
fn a_command_fails_cleanly_if_its_file_is_cut() {
    use std::io::Read;
    use std::process::Stdio;

    let (_folder, path) = write_large_file();
    let mut command = crate::support::debrief("print --format json --events shop.Request");
    let mut child =
        command.arg(&path).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // It now waits for the pipe, with most of the file still to read.
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    fs::write(&path, "").unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_has(&String::from_utf8_lossy(&output.stderr), "changed while it was being read");
}

#[test]
fn a_folder_too_large_for_memory_reads_the_same() {
    let (folder, path) = write_large_file();
    let bytes = fs::read(&path).unwrap();
    for (index, chunk) in bytes.chunks(bytes.len() / COPIES as usize).enumerate() {
        fs::write(folder.path().join(format!("part-{index}.jfr")), chunk).unwrap();
    }
    fs::remove_file(path).unwrap();
    let recording = open_lasting(folder.path());
    assert!(recording.depends_on_files());
    recording.detach_from_files(&Task::default(), &|| {}).unwrap();
    drop(folder);
    assert_eq!(figures(&recording).unwrap(), expected_figures());
}

#[test]
fn a_file_that_only_grows_stays_readable() {
    let (_folder, path) = write_large_file();
    let recording = open_lasting(&path);
    let mut file = fs::File::options().append(true).open(&path).unwrap();
    file.write_all(&bytes_of("fields.jfr")).unwrap();
    assert_eq!(figures(&recording).unwrap(), expected_figures());
}

#[test]
fn a_small_file_is_safe_at_once() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("small.jfr");
    fs::write(&path, bytes_of("shop.jfr")).unwrap();
    let recording = open_lasting(&path);
    fs::write(&path, "").unwrap();
    assert_eq!(figures(&recording), figures(&open(testdata("shop.jfr"))));
}

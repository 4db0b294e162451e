//! A request that cannot be met ends with status 2, and says what to change.

use std::fs;

use crate::support::{Run, assert_has, bytes_of, column, debrief, notes};

#[test]
fn unknown_names_get_the_nearest_known_one() {
    for (line, nearest) in [
        ("view hot-method fields.jfr", "hot-methods"),
        ("view hot-methods fields.jfr --source aloc", "alloc"),
        ("print fields.jfr --events jdk.ThreadPrak", "jdk.ThreadPark"),
        ("print fields.jfr --where test.Txet.text=a", "test.Text"),
        ("print fields.jfr --where test.Units.byts=1", "bytes"),
        ("print fields.jfr --during GCPhasePuase", "jdk.GCPhasePause"),
    ] {
        assert_has(&debrief(line).failure(), &format!("The nearest is '{nearest}'."));
    }
}

#[test]
fn wrong_usage_names_the_mistake() {
    for (options, mistake) in [
        ("--colour", "--colour"),
        ("--format yaml", "yaml"),
        ("--limit many", "many"),
        ("--from soon", "soon"),
        ("--from 2s --to 1s", "must end after it starts"),
        ("--jvm 0", "no JVM '0'"),
        ("--frame (", "not a valid regular expression"),
        ("--where bytes", "TYPE.FIELD=VALUE"),
        ("--where Units.bytes>3ms", "'3ms' is not"),
        ("--where Primitives.aBoolean=maybe", "true or false"),
        ("--during ExecutionSample", "has no duration"),
        ("--source CPULoad", "has no stacks"),
    ] {
        assert_has(&debrief(&format!("view hot-methods fields.jfr {options}")).failure(), mistake);
    }
    assert_has(&debrief("view hot-methods").failure(), "<PATH>");
}

#[test]
fn unreadable_files_are_named_with_the_cause() {
    let whole = bytes_of("fields.jfr");
    let patched =
        |at: usize, bytes: &[u8]| [&whole[..at], bytes, &whole[at + bytes.len()..]].concat();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("input.jfr");
    let assert_cause = |path: &std::path::Path, cause| {
        let message = debrief("view hot-methods").arg(path).failure();
        assert_has(&message, &format!("Cannot read {}: ", path.display()));
        assert_has(&message, cause);
    };
    assert_cause(&path, "there is no such file");
    assert_has(&debrief("view hot-methods shop-jdk8.jfr").arg(&path).failure(), "no such file");
    assert_cause(folder.path(), "it is a folder with no recording");
    for (bytes, cause) in [
        (Vec::new(), "it is empty"),
        (b"Dear reader,".to_vec(), "not a flight recording"),
        (b"JAVA PROFILE 1.0.2\0".to_vec(), "heap dump"),
        (b"\x1f\x8b\x08\0".to_vec(), "gzip"),
        (whole[..40].to_vec(), "cut short"),
        (whole[..1000].to_vec(), "cut short"),
        (patched(4, &[0, 9]), "unknown format 9."),
        (patched(24, &[0; 8])[..68].to_vec(), "unfinished"),
        (patched(56, &[0; 8]), "header is damaged"),
    ] {
        fs::write(&path, bytes).unwrap();
        assert_cause(&path, cause);
    }
}

#[test]
fn whole_chunks_survive_a_bad_one_with_a_warning() {
    let whole = bytes_of("shop-chunks.jfr");
    let first_size = u64::from_be_bytes(whole[8..16].try_into().unwrap()) as usize;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("input.jfr");
    let count = |bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        let (json, errors) = debrief("view events-by-count --format json").arg(&path).both();
        let view = serde_json::from_str(&json).unwrap();
        (column(&view, "type", "count"), notes(&view), errors)
    };
    let mut damaged = whole.clone();
    damaged[68..first_size].fill(0);
    let (first, rest) = whole.split_at(first_size);
    for (bytes, survivors, cause) in [
        (&whole[..first_size + 1000], first, "cut short"),
        (&[first, b"junk"].concat(), first, "not a chunk"),
        (&damaged, rest, "damaged"),
    ] {
        let (counts, notes, errors) = count(bytes);
        assert_eq!(counts, count(survivors).0);
        for message in [notes, errors] {
            assert_has(&message, "input.jfr is incomplete");
            assert_has(&message, cause);
        }
    }
}

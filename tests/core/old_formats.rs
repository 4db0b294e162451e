//! Formats 0.9 and 1.0 are read under modern names. The corpus has real recordings of both.

use debrief::model::Source;

use crate::builder::{Chunk, Folder, USUAL};
use crate::files::{open_bytes, refusal, whole};
use crate::support::{Run, assert_has, bytes_of, debrief, everything, sheet, sums};

fn int(value: i32) -> Vec<u8> {
    value.to_be_bytes().into()
}

fn longs(values: &[i64]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

fn utf(text: &str) -> Vec<u8> {
    [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat()
}

fn list(items: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    let items: Vec<_> = items.into_iter().collect();
    [int(items.len() as i32), items.concat()].concat()
}

fn record(type_id: i32, parts: &[Vec<u8>]) -> Vec<u8> {
    [int(parts.concat().len() as i32 + 8), int(type_id), parts.concat()].concat()
}

/// A field is a name, a data type and a content type. Arrays hold the first struct.
fn metadata() -> Vec<u8> {
    let structs: [&[(&str, u8, i32)]; 13] = [
        &[("method", 8, 32), ("line", 5, 0)],
        &[("name", 11, 0)],
        &[("truncated", 0, 0), ("frames", 15, 0)],
        &[("class", 8, 10), ("name", 11, 0), ("signature", 11, 0)],
        &[("thread", 6, 7)],
        &[("sampledThread", 6, 7), ("stackTrace", 8, 9)],
        &[("klass", 8, 10), ("previousOwner", 7, 8)],
        &[("gcId", 6, 0), ("sumOfPauses", 7, 5)],
        &[("period", 7, 3), ("id", 5, 0)],
        &[("unallocatedCapacity", 8, 1), ("fullCount", 5, 0)],
        &[("reservedSize", 8, 1)],
        &[("timeout", 7, 3)],
        &[("failure", 11, 0)],
    ];
    let field = |&(name, data, content): &(&str, u8, i32)| {
        [utf(name), utf(name), utf(""), vec![0, data], int(content), int(0), int(0)].concat()
    };
    let events = [
        (20, "vm/prof/execution_sample", [0, 0, 0, 0], 5),
        (21, "java/monitor_enter", [1, 1, 1, 0], 6),
        (22, "vm/gc/collector/garbage_collection", [1, 0, 0, 0], 7),
        (23, "recordings/recording_setting", [0, 0, 0, 0], 8),
        (24, "vm/code_cache/stats", [0, 0, 0, 0], 9),
        (25, "vm/code_cache/config", [0, 0, 0, 0], 10),
        (26, "java/thread_park", [0, 0, 0, 0], 11),
        (27, "vm/compiler/failure", [0, 0, 0, 0], 12),
    ];
    let events = events.map(|(id, path, flags, layout)| {
        [int(id), utf(path), utf(""), utf(path), flags.into(), int(layout), int(0)].concat()
    });
    let pools = [
        (7, "Thread", 6, 1),
        (8, "JavaThread", 8, 4),
        (9, "StackTrace", 8, 2),
        (10, "Class", 8, 1),
        (32, "Method", 8, 3),
    ];
    let pools = pools.map(|(id, name, key, layout)| {
        [int(id), utf(name), utf(""), vec![key], int(layout)].concat()
    });
    let structs = list(structs.map(|fields| list(fields.iter().map(field))));
    let names = [utf("JVM"), utf(""), utf("http://www.oracle.com/hotspot/jvm/")].concat();
    let producer = [int(1), names, list([]), structs, list(events), list(pools)].concat();
    // A tick is a millisecond.
    record(0, &[list([producer]), longs(&[1_500_000_000_000, 1_500_000_001_000, 0, 1000, 0])])
}

/// Key 1 stands for another method in each half of the chunk.
fn chunk() -> Vec<u8> {
    let checkpoint = |ticks, method| {
        let pool = |id, entry: &[Vec<u8>]| [int(id), list([entry.concat()])].concat();
        record(
            1,
            &[
                longs(&[ticks, 0]),
                pool(7, &[int(70), utf("main")]),
                pool(8, &[longs(&[1]), int(70)]),
                pool(10, &[longs(&[1]), utf("app/Main")]),
                pool(32, &[longs(&[1, 1]), utf(method), utf("()V")]),
                pool(9, &[longs(&[1]), vec![0], list([[longs(&[1]), int(12)].concat()])]),
            ],
        )
    };
    let sample = |ticks| record(20, &[longs(&[ticks]), int(70), longs(&[1])]);
    let records = [
        record(23, &[longs(&[0, 10]), int(20)]),
        sample(100),
        sample(200),
        checkpoint(500, "early"),
        sample(600),
        record(21, &[longs(&[730, 700]), int(70), longs(&[1, 1, 1])]),
        record(22, &[longs(&[808, 800]), int(3), longs(&[5])]),
        record(24, &[longs(&[900, 200 << 10]), int(0)]),
        record(25, &[longs(&[900, 240 << 20])]),
        record(26, &[longs(&[901, 500_000_000])]),
        record(26, &[longs(&[902, 0])]),
        record(26, &[longs(&[903, 1_500_000_060_000])]),
        record(27, &[longs(&[904]), utf("out of nodes")]),
        checkpoint(1000, "late"),
    ];
    let records = records.concat();
    [b"FLR\0\0\0\0\x09".to_vec(), longs(&[16 + records.len() as i64]), records, metadata()].concat()
}

#[test]
fn format_0_9_has_modern_names_and_units() {
    let (folder, recording) = (Folder::new(), open_bytes(&chunk()).unwrap());
    let path = folder.write("old.jfr", chunk());
    let samples = debrief("export collapsed").arg(&path).collapsed();
    assert_eq!(samples, sums([("app.Main.early", 2), ("app.Main.late", 1)]));
    assert_eq!(Source::Cpu.period(everything(&recording)), Ok(Some(10_000_000)));

    let lock = &sheet(everything(&recording), "contention-by-class")[0];
    assert_eq!((&*lock.text("class"), lock.integer("total_ns")), ("app.Main", 30_000_000));
    let gc = &sheet(everything(&recording), "gc")[0];
    assert_eq!(
        ["id", "pause_ns", "duration_ns"].map(|key| gc.integer(key)),
        [3, 5_000_000, 8_000_000]
    );
    let wait = &debrief("print --format json --events JavaMonitorEnter").arg(&path).events()[0];
    assert_eq!(wait["startTime"], "2017-07-14T02:40:00.7Z");
    assert_eq!(wait["previousOwner"], wait["eventThread"]);
    assert_eq!(wait["eventThread"]["javaThreadId"], 1);
}

#[test]
fn fields_that_format_0_9_mislabels_are_corrected() {
    let (folder, recording) = (Folder::new(), open_bytes(&chunk()).unwrap());
    let path = folder.write("old.jfr", chunk());
    assert_eq!(sheet(everything(&recording), "code-cache")[0].integer("free_bytes"), 200 << 20);
    assert!(!debrief("report").arg(&path).text().contains("code cache is running out"));
    let failures = sheet(everything(&recording), "compilation-failures");
    assert_eq!(failures[0].text("message"), "out of nodes");
    let parks = debrief("print --format json --events ThreadPark").arg(&path).events();
    let timeouts: Vec<_> = parks.iter().map(|park| park["timeout"].as_i64()).collect();
    assert_eq!(timeouts, [Some(500_000_000), None, None]);
}

#[test]
fn formats_may_be_mixed_in_a_file() {
    let mut middle = Chunk::new(&[("com.oracle.jdk.ExecutionSample", USUAL)]);
    let sample = [0, middle.thread("main"), middle.stack("Nine.run")];
    middle.event("com.oracle.jdk.ExecutionSample", &sample, &[]);
    let mut middle = middle.finish();
    middle[5] = 1;
    assert_eq!(whole(&middle), sums([("jdk.ExecutionSample", 1), ("Nine.run", 1)]));
    let parts = [bytes_of("pools.jfr"), chunk(), middle];
    assert_eq!(whole(&parts.concat()), sums(parts.iter().flat_map(|part| whole(part))));
}

#[test]
fn any_byte_of_format_0_9_may_be_wrong_or_the_last() {
    let chunk = chunk();
    for at in 0..chunk.len() {
        let mut damaged = chunk.clone();
        damaged[at] ^= 0x81;
        if let Err(error) = open_bytes(&damaged) {
            assert_has(&error.to_string(), "input.jfr");
        }
        if at >= 8 {
            assert_has(&refusal(&chunk[..at]), "cut short");
        }
    }
}

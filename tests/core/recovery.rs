//! What is sound in a broken recording is shown, and what is lost is named.

use proptest::prelude::*;

use crate::builder::{Chunk, USUAL};
use crate::files::{chunks, counts, figures, open_bytes, refusal, while_live, whole};
use crate::records::event_payloads;
use crate::support::{Sums, assert_has, bytes_of, everything, seeded, sheet, sums};

fn events(counts: &Sums) -> usize {
    counts.values().sum::<i64>() as usize
}

#[track_caller]
fn partial(bytes: &[u8], cause: &str) -> Sums {
    let recording = open_bytes(bytes).unwrap();
    assert_has(&recording.warnings().concat(), "input.jfr is incomplete");
    assert_has(&recording.warnings().concat(), cause);
    counts(&recording)
}

#[test]
fn a_live_chunk_has_every_event_written_so_far() {
    let chunk = bytes_of("shop.jfr");
    let live = while_live(&chunk, chunk.len() / 2);
    assert_eq!(events(&partial(&live, "is unfinished")), event_payloads(&live).len());

    // Its tail is later than the header says that the chunk lasts.
    let flushed = u64::from_be_bytes(live[8..16].try_into().unwrap()) as usize;
    assert!(event_payloads(&live[..flushed]).len() < event_payloads(&live).len());
    let duration = |bytes| open_bytes(bytes).unwrap().duration_ns;
    assert!(duration(&live) > duration(&live[..flushed]));
}

#[test]
fn a_killed_profiler_leaves_events_without_stacks() {
    let mut chunk = bytes_of("async-profiler/trace.jfr");
    let (wanted, duration) = open_bytes(&chunk).map(|it| (counts(&it), it.duration_ns)).unwrap();
    chunk.truncate(u64::from_be_bytes(chunk[16..24].try_into().unwrap()) as usize);
    chunk[8..32].copy_from_slice(&[1u64 << 30, 0, 0].map(u64::to_be_bytes).concat());
    chunk[40..48].fill(0);
    assert_eq!(partial(&chunk, "is unfinished"), wanted);
    assert!(open_bytes(&chunk).unwrap().duration_ns > duration * 9 / 10);
}

#[test]
fn what_follows_an_unreadable_part_is_found() {
    let [first, second, third] = chunks();
    let zeroed = |range: std::ops::Range<usize>| {
        let mut chunk = second.clone();
        chunk[range].fill(0);
        chunk
    };
    let wanted = whole(&[&first[..], &third].concat());
    for (middle, cause) in [
        (b"junk".to_vec(), "not a chunk. 4 bytes are left out"),
        (zeroed(0..4), "not a chunk"),
        (zeroed(56..64), "header is damaged"),
        (zeroed(8..65), "is unfinished"),
        (second[..30].to_vec(), "header is damaged"),
        (second[..1000].to_vec(), "is cut short, to 1000 of its"),
    ] {
        for parts in
            [[&first, &middle, &third], [&middle, &first, &third], [&first, &third, &middle]]
        {
            let recording = open_bytes(&parts.map(Vec::as_slice).concat()).unwrap();
            assert_eq!(figures(&recording), wanted, "{cause}");
            assert_eq!(recording.warnings().len(), 1, "{cause}");
        }
        if middle.len() != 30 {
            partial(&[&first[..], &middle, &third].concat(), cause);
        }
    }
}

#[test]
fn damage_costs_only_the_events_between_two_checkpoints() {
    let mut chunk = bytes_of("shop.jfr");
    let payloads = event_payloads(&chunk);
    let at = payloads[payloads.len() / 2].end;
    chunk[at..at + 8].fill(0);
    let found = events(&partial(&chunk, "a record has an impossible size"));
    assert!((payloads.len() * 3 / 4..payloads.len()).contains(&found), "{found}");
}

#[test]
fn wrong_files_say_what_they_seem_to_be() {
    for (bytes, what) in [
        (&b"JAVA PROFILE 1.0.2\0"[..], "a heap dump"),
        (b"[0.004s][info][gc] Using G1\n", "a GC log"),
        (b"0.512: [GC (Allocation Failure) 512K->80K", "a GC log"),
        (b"INFO 10:00:00 Full thread dump OpenJDK", "a thread dump"),
        (b"<?xml version=\"1.0\"?>\n<configuration version=\"2.0\">", "a .jfc file"),
        (b"<!DOCTYPE html><title>404</title>", "a web page"),
        (b"main;work 12\n", "text"),
    ] {
        assert_has(&refusal(bytes), &format!("not a flight recording, but seems to be {what}"));
    }
}

#[test]
fn counts_have_limits() {
    assert_has(&refusal(&b"FLR\0\0\x02\0\0".repeat(100_001)), "limit of 100,000 chunks");

    // Each of thirty structs holds the one before it twice.
    let nested = (1..30).map(|at| (format!("S{at}"), format!("a:S{0} b:S{0}", at - 1)));
    let nested: Vec<_> = nested.collect();
    let types = nested.iter().map(|it| (&*it.0, &*it.1));
    let types: Vec<_> = types.chain([("S0", "a"), ("Event", "startTime a:S29")]).collect();
    assert_has(&refusal(&Chunk::new(&types).finish()), "more than the limit of 64 MiB");
}

#[test]
fn stacks_may_be_deep_and_threads_many() {
    let mut chunk = Chunk::new(&[("jdk.ExecutionSample", USUAL)]);
    let names: Vec<_> = (0..4096).map(|depth| format!("Deep.m{depth}")).collect();
    let stack = chunk.stack(&names.join(";"));
    for index in 0..70_000 {
        let thread = chunk.thread(&format!("worker-{index}"));
        chunk.event("jdk.ExecutionSample", &[index, thread, stack], &[]);
    }
    let recording = open_bytes(&chunk.finish()).unwrap();
    assert_eq!(figures(&recording)[&names.join(";")], 70_000);
    assert_eq!(sheet(everything(&recording), "hot-methods").len(), 4096);
    assert_eq!(sheet(everything(&recording), "time-budget").len(), 2);
    assert_eq!(recording.symbols.threads().len(), 70_000);
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn a_cut_keeps_the_events_before_it(share in 0.0..1.0) {
        let [first, second, _] = chunks();
        let cut = &second[..1 + (share * (second.len() - 1) as f64) as usize];
        let found = partial(&[&first, cut].concat(), "cut short");
        let before = event_payloads(&first).len();
        // The first metadata comes early, and with it every event can be read.
        let least = if cut.len() > 200_000 { event_payloads(cut).len() } else { 0 };
        prop_assert!((least..=event_payloads(cut).len()).contains(&(events(&found) - before)));
    }

    #[test]
    fn damage_leaves_the_other_chunks_intact(
        share in 0.0..1.0,
        near_start: bool,
        noise in prop::collection::vec(any::<u8>(), 1..300),
    ) {
        let [first, last] = ["shop-jdk8.jfr", "shop-jdk17.jfr"].map(bytes_of);
        let mut middle = bytes_of("gc-z.jfr");
        let at = (share * if near_start { 100.0 } else { middle.len() as f64 }) as usize;
        middle[at..].iter_mut().zip(noise).for_each(|(byte, new)| *byte = new);
        let alone = open_bytes(&middle).map(|it| figures(&it)).unwrap_or_default();
        let wanted = sums([whole(&first), alone, whole(&last)].into_iter().flatten());
        prop_assert_eq!(figures(&open_bytes(&[first, middle, last].concat()).unwrap()), wanted);
    }
}

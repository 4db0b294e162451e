//! Archives and pipes give what the plain file does, and are refused if they get out of hand.

use std::io::Write;
use std::process::Stdio;

use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::builder::Folder;
use crate::files::{chunks, counts, open_bytes, refusal, whole};
use crate::support::{Run, assert_has, bytes_of, debrief};

type Pack = fn(&[u8]) -> Vec<u8>;
const STREAMS: [(&str, Pack); 3] = [("gzip", gzip), ("LZ4", lz4), ("zstd", zstd)];

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn lz4(bytes: &[u8]) -> Vec<u8> {
    let frame = lz4_flex::frame::FrameInfo::new().block_size(lz4_flex::frame::BlockSize::Max64KB);
    let frame = frame.content_checksum(true);
    let mut encoder = lz4_flex::frame::FrameEncoder::with_frame_info(frame, Vec::new());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    compress_to_vec(bytes, CompressionLevel::Uncompressed)
}

fn fill<W: Write + std::io::Seek>(
    zip: &mut ZipWriter<W>,
    entries: &[&[u8]],
    how: SimpleFileOptions,
) {
    zip.add_directory("folder", how).unwrap();
    for (index, entry) in entries.iter().enumerate() {
        zip.start_file(format!("folder/{index}"), how).unwrap();
        zip.write_all(entry).unwrap();
    }
}

fn zip_with(entries: &[&[u8]], how: SimpleFileOptions) -> Vec<u8> {
    let mut zip = ZipWriter::new(std::io::Cursor::new(Vec::new()));
    fill(&mut zip, entries, how);
    zip.finish().unwrap().into_inner()
}

/// With each entry's size after it, as Java and macOS write them.
fn streamed_zip(entries: &[&[u8]], is_wide: bool) -> Vec<u8> {
    let mut zip = ZipWriter::new_stream(Vec::new());
    let how = SimpleFileOptions::default().compression_level(Some(1)).large_file(is_wide);
    fill(&mut zip, entries, how);
    zip.finish().unwrap().into_inner()
}

#[test]
fn frames_may_split_a_recording_anywhere() {
    let plain = bytes_of("pools.jfr");
    let skippable = b"\x50\x2a\x4d\x18\x02\0\0\0hi".to_vec();
    for (name, pack) in STREAMS {
        let (start, rest) = plain.split_at(2);
        let frames =
            [pack(start), pack(&[]), skippable.clone(), pack(&rest[..999]), pack(&rest[999..])];
        assert_eq!(whole(&frames.concat()), whole(&plain), "{name}");
    }
    assert_eq!(whole(&compress_to_vec(&plain[..], CompressionLevel::Fastest)), whole(&plain));
}

#[test]
fn a_zip_gives_all_its_recordings() {
    let [a, b] = ["pools.jfr", "virtual.jfr"].map(bytes_of);
    let entries = [b"notes", &a[..], &[], &gzip(&b)];
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let zips = [
        zip_with(&entries, SimpleFileOptions::default()),
        zip_with(&entries, stored),
        zip_with(&entries, stored.large_file(true)),
        streamed_zip(&entries, false),
        streamed_zip(&entries, true),
    ];
    let wanted = whole(&[a, b].concat());
    zips.iter().for_each(|zip| assert_eq!(whole(zip), wanted));
}

#[test]
fn a_cut_or_damaged_archive_gives_what_it_can_and_says_so() {
    let [first, second, _] = chunks();
    let (plain, least) = ([&first[..], &second].concat(), counts(&open_bytes(&first).unwrap()));
    for (name, pack) in
        STREAMS.into_iter().chain([("zip", (|it| streamed_zip(&[it], false)) as Pack)])
    {
        let packed = pack(&plain);
        let mut damaged = packed.clone();
        damaged[packed.len() * 9 / 10] ^= 1;
        for bytes in [&packed[..packed.len() * 9 / 10], &packed[..packed.len() - 200], &damaged] {
            let recording = open_bytes(bytes).unwrap();
            assert_has(&recording.warnings()[0], &format!("is incomplete: its {name} data is cut"));
            let found = counts(&recording);
            assert!(least.iter().all(|(name, count)| found[name] >= *count), "{name}");
        }
    }
}

#[test]
fn an_archive_of_something_else_says_what() {
    assert_has(&refusal(&gzip(b"JAVA PROFILE 1.0.2\0")), "from gzip, it is not a flight recording");
    assert_has(&refusal(&streamed_zip(&[b"\xca\xfe\xba\xbe"], false)), "no flight recording in it");
}

#[test]
fn archives_have_limits() {
    let nested = |depth| (0..depth).fold(bytes_of("pools.jfr"), |bytes, _| lz4(&bytes));
    assert_eq!(whole(&nested(4)), whole(&nested(0)));
    assert_has(&refusal(&nested(5)), "deeper than the limit of 4");

    // A terabyte, in blocks that each say "128 KiB of zeros".
    let frame = [&b"\x28\xb5\x2f\xfd\0\x38"[..], &b"\x02\0\x10\0".repeat(8 << 20)].concat();
    let bomb = [zstd(&bytes_of("pools.jfr")), frame].concat();
    assert_has(&refusal(&bomb), "more than the limit of 250 times its size");
}

#[test]
fn standard_input_and_pipes_are_read() {
    let (plain, line) = (bytes_of("pools.jfr"), "view events-by-count --format csv");
    let wanted = debrief(line).arg("pools.jfr").text();
    let paths = ["-", "/dev/stdin"].into_iter().take(if cfg!(unix) { 2 } else { 1 });
    for (path, bytes) in
        itertools::iproduct!(paths, [gzip(&plain), streamed_zip(&[&plain], false), plain])
    {
        let mut command = debrief(line);
        let mut child =
            command.arg(path).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(&bytes).unwrap();
        assert_eq!(child.wait_with_output().unwrap().stdout, wanted.as_bytes());
    }
    assert_has(
        &debrief(line).arg("-").stdin(Stdio::null()).failure(),
        "standard input: it is empty",
    );
}

#[test]
fn names_do_not_matter() {
    let (folder, line) = (Folder::new(), "view events-by-count");
    let mut names = ["a b.JFR", "запись 記録.zip", "none"].map(std::ffi::OsString::from).to_vec();
    #[cfg(target_os = "linux")]
    names.push(std::os::unix::ffi::OsStringExt::from_vec(b"\xff\xfe.jfr".to_vec()));
    for name in names {
        let path = folder.write(name, gzip(&bytes_of("pools.jfr")));
        assert_eq!(debrief(line).arg(path).text(), debrief(line).arg("pools.jfr").text());
    }
}

#[test]
fn an_entry_that_was_damaged_before_it_was_zipped_is_reported() {
    let (good, mut zip) = (bytes_of("pools.jfr"), ZipWriter::new(std::io::Cursor::new(Vec::new())));
    for (name, bytes) in [("a.jfr", &good[..]), ("__MACOSX/._a.jfr", b"x"), ("b.jfr", &good[9..])] {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    let recording = open_bytes(&zip.finish().unwrap().into_inner()).unwrap();
    assert_has(&recording.warnings().concat(), "is incomplete: b.jfr in it cannot be read");
}

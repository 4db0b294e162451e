//! Says what a file that is no recording seems to be.

/// How much of a file's start [`describe`] wants to see.
pub(super) const TELLING_BYTES: usize = 1024;
pub(super) const UNKNOWN: &str = "it is not a flight recording";

pub(crate) fn describe(start: &[u8]) -> Option<String> {
    const SIGNATURES: [(usize, &[u8], &str); 12] = [
        (0, b"JAVA PROFILE", "a heap dump"),
        (0, b"\xca\xfe\xba\xbe", "a Java class file"),
        (0, b"\xca\xfe\xc0\xc0", "a JVM's hsperfdata file"),
        (0, b"\x7fELF", "a program or a core dump"),
        (0, b"PERFILE2", "a recording by Linux perf"),
        (0, b"%PDF", "a PDF document"),
        (0, b"\x89PNG", "an image"),
        (0, b"version https://git-lfs", "a Git LFS pointer, which 'git lfs pull' replaces"),
        (0, b"BZh", "a bzip2 archive, which you must unpack first"),
        (0, b"\xfd7zXZ", "an xz archive, which you must unpack first"),
        (0, b"7z\xbc\xaf", "a 7-Zip archive, which you must unpack first"),
        (257, b"ustar", "a tar archive, which you must unpack first"),
    ];
    const PHRASES: [(&str, &str); 11] = [
        ("<configuration", "a .jfc file of settings for recording"),
        ("<!doctype html", "a web page"),
        ("<html", "a web page"),
        ("a fatal error has been detected", "a JVM's crash log"),
        ("full thread dump", "a thread dump, which opens only as a plain file that starts with it"),
        ("][gc", "a GC log"),
        ("[gc (", "a GC log"),
        ("[gc pause", "a GC log"),
        ("commandline flags:", "a GC log"),
        ("\"recording\":", "the JSON output of 'jfr print'"),
        ("starttime = ", "the output of 'jfr print'"),
    ];
    if start.is_empty() {
        let why = "A JVM fills the file only when the recording is stopped or dumped";
        return Some(format!("it is empty. {why}"));
    }
    let start = &start[..start.len().min(TELLING_BYTES)];
    let is_at = |at: usize, bytes| start.get(at..).is_some_and(|rest| rest.starts_with(bytes));
    let by_signature = SIGNATURES.iter().find(|it| is_at(it.0, it.1)).map(|it| it.2);
    let is_text = start.iter().all(|&byte| byte >= b' ' || byte.is_ascii_whitespace());
    let by_phrase = || {
        let text = String::from_utf8_lossy(start).to_lowercase();
        PHRASES.iter().find(|it| text.contains(it.0)).map_or("text", |it| it.1)
    };
    let what = by_signature.or_else(|| is_text.then(by_phrase))?;
    Some(format!("{UNKNOWN}, but seems to be {what}"))
}

pub(crate) const MAGIC: &[u8] = b"FLR\0";

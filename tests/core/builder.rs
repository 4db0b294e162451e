//! Writes small chunks, for what no recording of ours holds.

use std::path::PathBuf;

use itertools::Itertools;
use tempfile::TempDir;

const START_NS: i64 = 1_700_000_000_000_000_000;
/// A field is `name:type`, where `*` before the type makes it a key and `[` an array.
const COMMON_TYPES: [(&str, &str); 12] = [
    ("long", ""),
    ("float", ""),
    ("java.lang.String", ""),
    ("jdk.jfr.Timestamp", ""),
    ("jdk.jfr.Timespan", ""),
    ("java.lang.Thread", "javaName:java.lang.String javaThreadId:long"),
    ("java.lang.Class", "name:java.lang.String"),
    ("jdk.types.Method", "type:java.lang.Class name:java.lang.String descriptor:java.lang.String"),
    ("jdk.types.StackFrame", "method:*jdk.types.Method"),
    ("jdk.types.StackTrace", "frames:[jdk.types.StackFrame"),
    ("jdk.ActiveSetting", "startTime id name:java.lang.String value:java.lang.String"),
    ("jdk.ActiveRecording", "startTime"),
];
/// The fields that most events start with.
pub const USUAL: &str = "startTime eventThread:*java.lang.Thread stackTrace:*jdk.types.StackTrace";

pub fn var(value: i64) -> Vec<u8> {
    let groups = (0..8).map(|group| (value >> (7 * group)) as u8 | 0x80);
    groups.chain([(value >> 56) as u8]).collect()
}

pub fn text(text: &str) -> Vec<u8> {
    [&[3], &var(text.len() as i64)[..], text.as_bytes()].concat()
}

/// Its ticks are nanoseconds since its start, and at first it lasts ten seconds.
pub struct Chunk {
    types: Vec<(String, String)>,
    records: Vec<u8>,
    keys: i64,
    named_threads: std::collections::HashMap<String, i64>,
    pub start_ns: i64,
    pub duration_ns: i64,
}

impl Chunk {
    pub fn new(types: &[(&str, &str)]) -> Self {
        let types = COMMON_TYPES.iter().chain(types).map(|it| (it.0.to_owned(), it.1.to_owned()));
        Self {
            types: types.collect(),
            records: Vec::new(),
            keys: 0,
            named_threads: Default::default(),
            start_ns: START_NS,
            duration_ns: 10_000_000_000,
        }
    }

    fn id(&self, name: &str) -> i64 {
        2 + self.types.iter().position(|ty| ty.0 == name).expect(name) as i64
    }

    fn record(&mut self, type_id: i64, payload: &[u8]) {
        self.records.extend([&var(payload.len() as i64 + 18), &var(type_id), payload].concat());
    }

    pub fn event(&mut self, name: &str, numbers: &[i64], rest: &[u8]) {
        let numbers = numbers.iter().flat_map(|&number| var(number));
        self.record(self.id(name), &numbers.chain(rest.iter().copied()).collect_vec());
    }

    pub fn setting(&mut self, of: &str, name: &str, value: &str) {
        self.event("jdk.ActiveSetting", &[0, self.id(of)], &[text(name), text(value)].concat());
    }

    /// Returns its key.
    fn constant(&mut self, name: &str, value: &[u8]) -> i64 {
        self.keys += 1;
        let head =
            [0, 0, 0, 0, 1].into_iter().chain([self.id(name), 1, self.keys].map(var).concat());
        self.record(1, &head.chain(value.iter().copied()).collect_vec());
        self.keys
    }

    pub fn thread(&mut self, name: &str) -> i64 {
        self.constant("java.lang.Thread", &[text(name), var(self.keys + 1)].concat())
    }

    /// The same thread for each use of a name.
    pub fn thread_called(&mut self, name: &str) -> i64 {
        let key = self.named_threads.get(name).copied().unwrap_or_else(|| self.thread(name));
        *self.named_threads.entry(name.to_owned()).or_insert(key)
    }

    pub fn class(&mut self, name: &str) -> i64 {
        self.constant("java.lang.Class", &text(name))
    }

    /// From `root;caller;leaf`, each a `Class.method`.
    pub fn stack(&mut self, path: &str) -> i64 {
        let method = |name: &str| {
            let (class, name) = name.rsplit_once('.').unwrap();
            var(self.constant("jdk.types.Method", &[class, name, "()V"].map(text).concat()))
        };
        let frames = path.rsplit(';').map(method).collect_vec();
        self.constant("jdk.types.StackTrace", &[var(frames.len() as i64), frames.concat()].concat())
    }

    fn metadata(&self) -> Vec<u8> {
        let mut strings = Vec::new();
        let mut element = |name: &str, attributes: &[(&str, String)], children: Vec<Vec<u8>>| {
            let mut index = |string: &str| {
                strings.push(text(string));
                var(strings.len() as i64 - 1)
            };
            let mut bytes = [index(name), var(attributes.len() as i64)].concat();
            bytes.extend(attributes.iter().flat_map(|it| [index(it.0), index(&it.1)].concat()));
            [bytes, var(children.len() as i64), children.concat()].concat()
        };
        let (id, mut classes) = (|name: &str| self.id(name).to_string(), Vec::new());
        for (name, fields) in &self.types {
            let mut children = Vec::new();
            for field in fields.split_whitespace() {
                let (field, ty) = field.split_once(':').unwrap_or((field, "long"));
                let unit = match field {
                    "startTime" => Some("jdk.jfr.Timestamp"),
                    "duration" | "timeSpan" => Some("jdk.jfr.Timespan"),
                    _ => None,
                };
                let unit = unit.map(|unit| [("class", id(unit)), ("value", "TICKS".to_owned())]);
                let units = Vec::from_iter(unit.map(|it| element("annotation", &it, Vec::new())));
                let attributes = [
                    ("name", field.to_owned()),
                    ("class", id(ty.trim_start_matches(['*', '[']))),
                    ("constantPool", ty.starts_with('*').to_string()),
                    ("dimension", u8::from(ty.starts_with('[')).to_string()),
                ];
                children.push(element("field", &attributes, units));
            }
            let parent = if fields.starts_with("startTime") { "jdk.jfr.Event" } else { "" };
            let attributes =
                [("id", id(name)), ("name", name.clone()), ("superType", parent.into())];
            classes.push(element("class", &attributes, children));
        }
        let metadata = element("metadata", &[], classes);
        let root = element("root", &[], vec![metadata]);
        [vec![0; 3], var(strings.len() as i64), strings.concat(), root].concat()
    }

    pub fn finish(mut self) -> Vec<u8> {
        let metadata_offset = 68 + self.records.len() as i64;
        self.record(0, &self.metadata());
        let (size, second) = (68 + self.records.len() as i64, 1_000_000_000);
        let longs = [size, 0, metadata_offset, self.start_ns, self.duration_ns, 0, second];
        let longs = longs.map(i64::to_be_bytes).concat();
        [b"FLR\0\0\x02\0\0", &longs[..], &[0, 0, 0, 1], &self.records].concat()
    }
}

/// A temporary folder to put files in.
pub struct Folder(pub TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn write(&self, name: impl AsRef<std::path::Path>, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }
}

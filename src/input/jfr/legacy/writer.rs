//! Writes the values, records and metadata of format 2.

use foldhash::HashMap;

#[derive(Default)]
pub struct ChunkWriter(pub Vec<u8>);

impl ChunkWriter {
    pub fn var(&mut self, value: i64) {
        let mut value = value as u64;
        for _ in 0..8 {
            if value < 0x80 {
                break;
            }
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
    }

    pub fn text(&mut self, utf8: &[u8]) {
        self.0.push(3);
        self.var(utf8.len() as i64);
        self.0.extend(utf8);
    }

    pub fn record(&mut self, type_id: i64, payload: &Self) {
        let start = self.0.len();
        // The size counts itself, so it is padded to a known width.
        self.0.extend([0; 5]);
        self.var(type_id);
        self.0.extend(&payload.0);
        let size = self.0.len() - start;
        for (index, byte) in self.0[start..start + 5].iter_mut().enumerate() {
            *byte = (size >> (7 * index)) as u8 & 0x7f | u8::from(index < 4) << 7;
        }
    }
}

/// A node of the metadata's tree.
pub struct MetadataElement {
    name: &'static str,
    attributes: Vec<(String, String)>,
    children: Vec<Self>,
}

impl MetadataElement {
    pub fn new(name: &'static str) -> Self {
        Self { name, attributes: Vec::new(), children: Vec::new() }
    }

    pub fn with(mut self, key: &str, value: impl ToString) -> Self {
        self.attributes.push((key.into(), value.to_string()));
        self
    }

    pub fn holding(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children);
        self
    }

    /// The payload of a metadata record with this as its root.
    pub fn to_payload(&self) -> ChunkWriter {
        let (mut tree, mut strings) = (ChunkWriter::default(), HashMap::default());
        self.write(&mut tree, &mut strings);
        let mut table = vec![""; strings.len()];
        strings.into_iter().for_each(|(string, index)| table[index] = string);
        // The zeros are the start, duration and id.
        let mut payload = ChunkWriter(vec![0; 3]);
        payload.var(table.len() as i64);
        table.iter().for_each(|string| payload.text(string.as_bytes()));
        payload.0.extend(tree.0);
        payload
    }

    fn write<'a>(&'a self, out: &mut ChunkWriter, strings: &mut HashMap<&'a str, usize>) {
        let mut index = |string| {
            let next = strings.len();
            *strings.entry(string).or_insert(next) as i64
        };
        out.var(index(self.name));
        out.var(self.attributes.len() as i64);
        for (key, value) in &self.attributes {
            out.var(index(key));
            out.var(index(value));
        }
        out.var(self.children.len() as i64);
        self.children.iter().for_each(|child| child.write(out, strings));
    }
}

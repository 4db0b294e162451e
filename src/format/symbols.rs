//! Reads the constants that columns refer to (texts, threads, methods and stacks) and interns them.

use std::borrow::Cow;
use std::collections::hash_map::Entry;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::constants::Pool;
use super::reader::{RawText, Reader};
use super::schema::{Field, Layout, Schema, Slot};
use super::{Damage, Decoded, Loaded};

/// A class names a symbol, which holds a string, which may stand in the string pool.
const MAX_TEXT_LINKS: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum FrameKind {
    Interpreted,
    Compiled,
    Inlined,
    /// A Java method declared `native`.
    Native,
    /// C, C++ or kernel code, which only async-profiler sees.
    Foreign,
    Unknown,
}

impl FrameKind {
    pub const ALL: [Self; 6] = [
        Self::Interpreted,
        Self::Compiled,
        Self::Inlined,
        Self::Native,
        Self::Foreign,
        Self::Unknown,
    ];
}

pub struct RecordedThread<'a> {
    pub java_name: Cow<'a, str>,
    pub os_name: Cow<'a, str>,
    pub java_id: i64,
    pub os_id: i64,
    pub is_virtual: bool,
}

pub struct RecordedMethod<'a> {
    pub class: Cow<'a, str>,
    pub name: Cow<'a, str>,
    pub descriptor: Cow<'a, str>,
    pub is_hidden: bool,
}

/// Gives equal things equal ids, whichever chunk they come from.
pub trait Interning {
    fn text(&self, text: &str) -> u32;
    /// The id of a text, for a class name as the JVM writes it.
    fn class(&self, name: &str) -> u32;
    fn thread(&self, thread: RecordedThread) -> u32;
    fn method(&self, method: RecordedMethod) -> u32;
    fn frame(&self, method: Option<u32>, line: i32, kind: FrameKind) -> u32;
    /// `frames` start with the innermost.
    fn stack(&self, frames: &[u32], is_truncated: bool) -> u32;
}

/// A frame's method key, line and frame type key.
type RawFrame = (u64, u32, u32);

pub(super) struct SymbolReader<'a, I> {
    loaded: &'a Loaded<'a>,
    schema: &'a Schema,
    interning: &'a I,
    is_from_profiler: bool,
    frame_ids: HashMap<RawFrame, u32>,
    frames: Vec<u32>,
    /// By their bytes. Events repeat a few short texts, such as hosts, which are not pooled.
    text_ids: HashMap<&'a [u8], Option<u32>>,
}

impl<'a, I: Interning> SymbolReader<'a, I> {
    pub fn new(loaded: &'a Loaded, interning: &'a I) -> Self {
        Self {
            loaded,
            schema: &loaded.chunk.schema,
            interning,
            is_from_profiler: loaded.chunk.is_from_profiler(),
            frame_ids: HashMap::default(),
            frames: Vec::new(),
            text_ids: HashMap::default(),
        }
    }

    /// The id of the constant with this key in `pool`, which holds values of the type at `slot`.
    #[inline]
    pub fn pooled(&mut self, pool: &Pool, slot: Slot, key: u64) -> Decoded<Option<u32>> {
        let Some(entry) = pool.get(key) else { return Ok(None) };
        pool.id(entry, || self.inline(slot, &mut self.reader_at(entry.offset)))
    }

    /// Reads a value of the type at `slot`, and returns its id.
    #[inline(never)]
    pub fn inline(&mut self, slot: Slot, reader: &mut Reader<'a>) -> Decoded<Option<u32>> {
        let (interning, start) = (self.interning, reader.position);
        Ok(match &*self.schema.types[slot].name {
            "java.lang.String" => match reader.text()? {
                RawText::Pooled(key) => {
                    let pool = self.loaded.chunk.constants.pool(slot);
                    let Some(entry) = pool.get(key) else { return Ok(None) };
                    pool.id(entry, || {
                        let text = self.text(slot, &mut self.reader_at(entry.offset), 1)?;
                        Ok(text.map(|text| interning.text(&text)))
                    })?
                }
                text => match self.text_ids.entry(&self.loaded.bytes[start..reader.position]) {
                    Entry::Occupied(known) => *known.get(),
                    Entry::Vacant(new) => *new.insert(text.inline()?.map(|it| interning.text(&it))),
                },
            },
            "java.lang.Thread" => Some(interning.thread(self.thread(slot, reader)?)),
            "jdk.types.Method" => Some(interning.method(self.method(slot, reader)?)),
            "jdk.types.StackTrace" => Some(self.stack(slot, reader)?),
            "java.lang.Class" => self.text(slot, reader, 0)?.map(|name| interning.class(&name)),
            _ => self.text(slot, reader, 0)?.map(|text| interning.text(&text)),
        })
    }

    fn reader_at(&self, offset: u32) -> Reader<'a> {
        Reader::new(&self.loaded.bytes, offset as usize)
    }

    fn constant(&self, slot: Slot, key: u64) -> Option<Reader<'a>> {
        Some(self.reader_at(self.loaded.chunk.constants.pool(slot).get(key)?.offset))
    }

    /// Reads a value as text: a string, or the name or only field of a struct.
    fn text(
        &self,
        slot: Slot,
        reader: &mut Reader<'a>,
        links: usize,
    ) -> Decoded<Option<Cow<'a, str>>> {
        if links > MAX_TEXT_LINKS {
            return Err(Damage("a constant refers to itself"));
        }
        let ty = &self.schema.types[slot];
        match ty.layout {
            Layout::Text => match reader.text()? {
                RawText::Pooled(key) => self.pooled_text(slot, key, links),
                text => text.inline(),
            },
            Layout::Struct => {
                let mut text = None;
                for field in &ty.fields {
                    if !field.is_array && (ty.fields.len() == 1 || &*field.name == "name") {
                        text = self.text_field(field, reader, links + 1)?;
                    } else {
                        self.schema.skip_field(field, reader)?;
                    }
                }
                Ok(text)
            }
            Layout::Char => Ok(Some(String::from_utf16_lossy(&[reader.var()? as u16]).into())),
            _ => self.schema.skip_value(slot, reader).map(|()| None),
        }
    }

    fn pooled_text(&self, slot: Slot, key: u64, links: usize) -> Decoded<Option<Cow<'a, str>>> {
        self.constant(slot, key).map_or(Ok(None), |mut at| self.text(slot, &mut at, links + 1))
    }

    fn text_field(
        &self,
        field: &Field,
        reader: &mut Reader<'a>,
        links: usize,
    ) -> Decoded<Option<Cow<'a, str>>> {
        if field.is_pooled {
            self.pooled_text(field.slot, reader.var()?, links)
        } else {
            self.text(field.slot, reader, links)
        }
    }

    fn thread(&self, slot: Slot, reader: &mut Reader<'a>) -> Decoded<RecordedThread<'a>> {
        let (java_name, os_name) = Default::default();
        let mut thread =
            RecordedThread { java_name, os_name, java_id: 0, os_id: 0, is_virtual: false };
        for field in &self.schema.types[slot].fields {
            let mut text = || Ok(self.text_field(field, reader, 0)?.unwrap_or_default());
            match &*field.name {
                "javaName" => thread.java_name = text()?,
                "osName" => thread.os_name = text()?,
                "javaThreadId" => thread.java_id = reader.var()? as i64,
                "osThreadId" => thread.os_id = reader.var()? as i64,
                "virtual" => thread.is_virtual = reader.byte()? != 0,
                _ => self.schema.skip_field(field, reader)?,
            }
        }
        Ok(thread)
    }

    fn method(&self, slot: Slot, reader: &mut Reader<'a>) -> Decoded<RecordedMethod<'a>> {
        let (class, name, descriptor) = Default::default();
        let mut method = RecordedMethod { class, name, descriptor, is_hidden: false };
        for field in &self.schema.types[slot].fields {
            let mut text = || Ok(self.text_field(field, reader, 0)?.unwrap_or_default());
            match &*field.name {
                "type" => method.class = text()?,
                "name" => method.name = text()?,
                "descriptor" => method.descriptor = text()?,
                "hidden" => method.is_hidden = reader.byte()? != 0,
                _ => self.schema.skip_field(field, reader)?,
            }
        }
        Ok(method)
    }

    fn stack(&mut self, slot: Slot, reader: &mut Reader<'a>) -> Decoded<u32> {
        let mut is_truncated = false;
        self.frames.clear();
        for field in &self.schema.types[slot].fields {
            match &*field.name {
                "truncated" => is_truncated = reader.byte()? != 0,
                "frames" if field.is_array => self.read_frames(field, reader)?,
                _ => self.schema.skip_field(field, reader)?,
            }
        }
        Ok(self.interning.stack(&self.frames, is_truncated))
    }

    fn read_frames(&mut self, frames: &Field, reader: &mut Reader<'a>) -> Decoded<()> {
        let fields = &self.schema.types[frames.slot].fields;
        let position = |name: &str, is_pooled| {
            fields.iter().position(|field| {
                &*field.name == name && field.holds_var() && field.is_pooled == is_pooled
            })
        };
        let (method, line, kind) =
            (position("method", true), position("lineNumber", false), position("type", true));
        // Every producer seen uses this order, and reading it without looking at fields is quicker.
        let is_usual = (method, line, kind) == (Some(0), Some(1), Some(3))
            && fields.len() == 4
            && fields[2].holds_var()
            && !frames.is_pooled;
        let read_any = |this: &Self, reader: &mut Reader| -> Decoded<RawFrame> {
            let mut raw = (u64::MAX, u32::MAX, u32::MAX);
            for (index, field) in fields.iter().enumerate() {
                match Some(index) {
                    at if at == method => raw.0 = reader.var()?,
                    at if at == line => raw.1 = reader.var()? as u32,
                    at if at == kind => raw.2 = reader.var()? as u32,
                    _ => this.schema.skip_field(field, reader)?,
                }
            }
            Ok(raw)
        };
        for _ in 0..reader.count()? {
            let raw = if is_usual {
                let (method, line, _) = (reader.var()?, reader.var()?, reader.var()?);
                (method, line as u32, reader.var()? as u32)
            } else if frames.is_pooled {
                let Some(mut at) = self.constant(frames.slot, reader.var()?) else { continue };
                read_any(self, &mut at)?
            } else {
                read_any(self, reader)?
            };
            let id = match self.frame_ids.get(&raw) {
                Some(&id) => id,
                None => {
                    let slot = |at: Option<usize>| at.map(|at| fields[at].slot);
                    self.new_frame(raw, slot(method), slot(kind))?
                }
            };
            self.frames.push(id);
        }
        Ok(())
    }

    #[inline(never)]
    fn new_frame(
        &mut self,
        raw: RawFrame,
        methods: Option<Slot>,
        kinds: Option<Slot>,
    ) -> Decoded<u32> {
        let (method_key, line, kind_key) = raw;
        let method = match methods
            .filter(|&slot| &*self.schema.types[slot].name == "jdk.types.Method")
        {
            Some(slot) => self.pooled(self.loaded.chunk.constants.pool(slot), slot, method_key)?,
            None => None,
        };
        let kind = kinds.map_or(Ok(None), |slot| self.pooled_text(slot, kind_key.into(), 0))?;
        let kind = match kind.as_deref() {
            Some("Interpreted") => FrameKind::Interpreted,
            Some("JIT compiled" | "C1 compiled") => FrameKind::Compiled,
            Some("Inlined") => FrameKind::Inlined,
            Some("Native") if !self.is_from_profiler => FrameKind::Native,
            Some("Native" | "C++" | "Kernel") => FrameKind::Foreign,
            _ => FrameKind::Unknown,
        };
        let id = self.interning.frame(method, line as i32, kind);
        self.frame_ids.insert(raw, id);
        Ok(id)
    }
}

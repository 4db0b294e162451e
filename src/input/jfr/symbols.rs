//! Reads the constants that columns refer to (texts, threads, methods and stacks) and interns them.

use std::borrow::Cow;
use std::collections::hash_map::Entry::{Occupied, Vacant};

use foldhash::HashMap;

use super::chunk::LoadedChunk;
use super::constants::{ConstantPool, PoolEntry};
use super::damage::{Damage, Decoded};
use super::reader::{RawText, Reader};
use super::schema::{Encoding, Field, Schema, Slot};
use crate::input::{FrameKind, Interning, RecordedMethod, RecordedThread, Segment};

/// A class names a symbol, which holds a string, which may stand in the string pool.
const MAX_TEXT_LINKS: usize = 8;

pub(crate) struct SymbolReader<'a, I: ?Sized> {
    loaded: &'a LoadedChunk<'a>,
    schema: &'a Schema,
    interning: &'a I,
    is_from_profiler: bool,
    /// Frames are looked up by their bytes, which spares decoding most of them.
    frame_ids: HashMap<[u64; 2], u32>,
    frame_kinds: HashMap<u64, FrameKind>,
    frames: Vec<u32>,
    /// Texts are looked up by their bytes: events repeat a few unpooled ones, such as hosts.
    text_ids: HashMap<&'a [u8], Option<u32>>,
}

impl<'a, I: ?Sized> SymbolReader<'a, I> {
    pub fn new(loaded: &'a LoadedChunk, interning: &'a I) -> Self {
        Self {
            loaded,
            schema: &loaded.chunk.schema,
            interning,
            is_from_profiler: loaded.chunk.is_from_profiler(),
            frame_ids: HashMap::default(),
            frame_kinds: HashMap::default(),
            frames: Vec::new(),
            text_ids: HashMap::default(),
        }
    }

    pub fn reader_at(&self, pool: &ConstantPool, entry: PoolEntry) -> Reader<'a> {
        Reader::new(&self.loaded.bytes, pool.offset(entry))
    }

    fn constant(&self, slot: Slot, key: u64) -> Option<Reader<'a>> {
        let pool = self.loaded.chunk.constants.pool(slot);
        Some(self.reader_at(pool, pool.get(key)?))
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
            Encoding::Text => match reader.text()? {
                RawText::Pooled(key) => self.pooled_text(slot, key, links),
                text => text.inline(),
            },
            Encoding::Struct => {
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
            Encoding::Char => Ok(Some(String::from_utf16_lossy(&[reader.var()? as u16]).into())),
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

    pub fn thread(&self, slot: Slot, reader: &mut Reader<'a>) -> Decoded<RecordedThread<'a>> {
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
}

impl<'a, I: Interning + ?Sized> SymbolReader<'a, I> {
    /// The id of the constant with this key in `pool`, which holds values of the type at `slot`.
    #[inline]
    pub fn pooled(&mut self, pool: &ConstantPool, slot: Slot, key: u64) -> Decoded<Option<u32>> {
        pool.get(key).map_or(Ok(None), |entry| self.entry(pool, slot, entry))
    }

    #[inline]
    pub fn entry(
        &mut self,
        pool: &ConstantPool,
        slot: Slot,
        entry: PoolEntry,
    ) -> Decoded<Option<u32>> {
        pool.id(entry, || self.inline(slot, &mut self.reader_at(pool, entry)))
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
                        let text = self.text(slot, &mut self.reader_at(pool, entry), 1)?;
                        Ok(text.map(|text| interning.text(&text)))
                    })?
                }
                text => match self.text_ids.entry(&self.loaded.bytes[start..reader.position]) {
                    Occupied(known) => *known.get(),
                    Vacant(new) => *new.insert(text.inline()?.map(|it| interning.text(&it))),
                },
            },
            "java.lang.Thread" => Some(interning.thread(self.thread(slot, reader)?)),
            "jdk.types.Method" => Some(interning.method(self.method(slot, reader)?)),
            "jdk.types.StackTrace" => Some(self.stack(slot, reader)?),
            "java.lang.Class" => self.text(slot, reader, 0)?.map(|name| interning.class(&name)),
            _ => self.text(slot, reader, 0)?.map(|text| interning.text(&text)),
        })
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
        self.frames.reverse();
        Ok(self.interning.stack(&self.frames, is_truncated))
    }

    fn read_frames(&mut self, frames: &Field, reader: &mut Reader<'a>) -> Decoded<()> {
        for _ in 0..reader.count()? {
            // Every producer seen writes four integers. Other frames are just never found here.
            let (bytes, start) = (reader.peek_vars(4), reader.position);
            if let Some((bytes, length)) = bytes
                && let Some(&id) = self.frame_ids.get(&bytes)
            {
                reader.position += length;
                self.frames.push(id);
                continue;
            }
            let mut rest = *reader;
            let id = self.frame(frames, &mut rest)?;
            let bytes = bytes.filter(|&(_, length)| start + length == rest.position);
            self.frame_ids.extend(bytes.map(|it| it.0).zip(id));
            self.frames.extend(id);
            reader.position = rest.position;
        }
        Ok(())
    }

    #[inline(never)]
    fn frame(&mut self, frames: &Field, reader: &mut Reader<'a>) -> Decoded<Option<u32>> {
        let (schema, constants) = (self.schema, &self.loaded.chunk.constants);
        let reader = match frames.is_pooled {
            true => &mut match self.constant(frames.slot, reader.var()?) {
                Some(reader) => reader,
                None => return Ok(None),
            },
            false => reader,
        };
        let (mut method, mut line, mut kind) = (None, -1, FrameKind::Unknown);
        for field @ &Field { slot, .. } in &schema.types[frames.slot].fields {
            let is_method = || &*schema.types[slot].name == "jdk.types.Method";
            match (&*field.name, field.is_pooled) {
                _ if field.is_array || !field.holds_var() => schema.skip_field(field, reader)?,
                ("method", true) if is_method() => {
                    method = self.pooled(constants.pool(slot), slot, reader.var()?)?;
                }
                ("lineNumber", false) => line = reader.var()? as i32,
                ("type", true) => kind = self.frame_kind(slot, reader.var()?)?,
                _ => schema.skip_field(field, reader)?,
            }
        }
        Ok(Some(self.interning.frame(method, line, kind)))
    }

    fn frame_kind(&mut self, slot: Slot, key: u64) -> Decoded<FrameKind> {
        if let Some(&kind) = self.frame_kinds.get(&key) {
            return Ok(kind);
        }
        let kind = match self.pooled_text(slot, key, 0)?.as_deref() {
            Some("Interpreted") => FrameKind::Interpreted,
            Some("JIT compiled" | "C1 compiled") => FrameKind::Compiled,
            Some("Inlined") => FrameKind::Inlined,
            Some("Native") if !self.is_from_profiler => FrameKind::Native,
            Some("Native" | "C++" | "Kernel") => FrameKind::Foreign,
            _ => FrameKind::Unknown,
        };
        self.frame_kinds.insert(key, kind);
        Ok(kind)
    }
}

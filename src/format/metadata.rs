//! Reads a chunk's metadata record, a tree of elements with attributes, into a [`Schema`].

use std::borrow::Cow;
use std::cell::Cell;

use foldhash::HashMap;

use super::reader::Reader;
use super::schema::{Field, Layout, Schema, Slot, TOO_LARGE, TimeScale, Type, Unit};
use super::{Damage, Decoded};

const MAX_DEPTH: usize = 16;
/// Of its text, each time that it is used. Real metadata comes to about a megabyte.
const MAX_SPELLED_OUT_BYTES: usize = 64 << 20;
const BYTES_PER_USE: usize = 32;
const MAX_RESERVED: usize = 64;
const MAX_CATEGORIES: usize = 16;
const MALFORMED: Damage = Damage("the metadata is malformed");

struct Element<'a> {
    name: &'a str,
    attributes: Vec<(&'a str, &'a str)>,
    children: Vec<Self>,
}

impl<'a> Element<'a> {
    fn read(
        reader: &mut Reader,
        strings: &'a [Cow<str>],
        depth: usize,
        room: &Cell<usize>,
    ) -> Decoded<Self> {
        let string = |reader: &mut Reader| -> Decoded<&'a str> {
            let string = strings.get(reader.var()? as usize).ok_or(MALFORMED)?;
            room.set(room.get().checked_sub(BYTES_PER_USE + string.len()).ok_or(TOO_LARGE)?);
            Ok(string)
        };
        if depth > MAX_DEPTH {
            return Err(MALFORMED);
        }
        let (name, count) = (string(reader)?, reader.count()?);
        let mut attributes = Vec::with_capacity(count.min(MAX_RESERVED));
        for _ in 0..count {
            attributes.push((string(reader)?, string(reader)?));
        }
        let count = reader.count()?;
        let mut children = Vec::with_capacity(count.min(MAX_RESERVED));
        for _ in 0..count {
            children.push(Self::read(reader, strings, depth + 1, room)?);
        }
        Ok(Self { name, attributes, children })
    }

    fn attribute(&self, key: &str) -> Option<&'a str> {
        self.attributes.iter().find(|(name, _)| *name == key).map(|&(_, value)| value)
    }

    fn id(&self, key: &str) -> Decoded<u64> {
        Ok(self.attribute(key).and_then(|id| id.parse::<i64>().ok()).ok_or(MALFORMED)? as u64)
    }

    fn children(&self, name: &'static str) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(move |child| child.name == name)
    }
}

/// The slot and name of each class, by id.
struct Classes<'a>(HashMap<u64, (Slot, &'a str)>);

impl<'a> Classes<'a> {
    fn annotations<'e>(&self, on: &'e Element<'a>) -> Annotations<'e> {
        let named = |annotation: &'e Element<'a>| {
            let (_, class) = self.0.get(&annotation.id("class").ok()?)?;
            Some((class.strip_prefix("jdk.jfr.")?, annotation))
        };
        Annotations(on.children("annotation").filter_map(named).collect())
    }

    fn read_type(&self, class: &Element<'a>) -> Decoded<Type> {
        let name = class.attribute("name").ok_or(MALFORMED)?;
        let fields = class.children("field").map(|field| self.read_field(field));
        let fields: Vec<_> = fields.collect::<Decoded<_>>()?;
        let annotations = self.annotations(class);
        let categories = annotations.get("Category").into_iter().flat_map(|category| {
            (0..MAX_CATEGORIES).map_while(|index| category.attribute(&format!("value-{index}")))
        });
        Ok(Type {
            id: class.id("id")?,
            name: modern_type_name(name).into(),
            label: annotations.label(),
            categories: categories.map(str::to_owned).collect(),
            layout: Layout::of(name),
            is_event: class.attribute("superType") == Some("jdk.jfr.Event"),
            is_simple: class.attribute("simpleType") == Some("true") && fields.len() == 1,
            fields,
        })
    }

    fn read_field(&self, field: &Element<'a>) -> Decoded<Field> {
        let &(slot, type_name) = self.0.get(&field.id("class")?).ok_or(MALFORMED)?;
        let annotations = self.annotations(field);
        let (unit, time_scale) = annotations.unit();
        Ok(Field {
            name: field.attribute("name").ok_or(MALFORMED)?.into(),
            label: annotations.label(),
            slot,
            layout: Layout::of(type_name),
            is_pooled: field.attribute("constantPool") == Some("true"),
            is_array: field.attribute("dimension") == Some("1"),
            is_unsigned: annotations.get("Unsigned").is_some(),
            unit,
            time_scale,
        })
    }
}

/// Those of the JDK's on a class or field, by their simple names.
struct Annotations<'a>(Vec<(&'a str, &'a Element<'a>)>);

impl Annotations<'_> {
    fn get(&self, name: &str) -> Option<&Element<'_>> {
        self.0.iter().find(|annotation| annotation.0 == name).map(|annotation| annotation.1)
    }

    fn label(&self) -> Option<String> {
        self.get("Label")?.attribute("value").map(str::to_owned)
    }

    fn unit(&self) -> (Unit, Option<TimeScale>) {
        let has = |name| self.get(name).is_some();
        let value = |name| Some(self.get(name)?.attribute("value"));
        let scale = |value: Option<&str>, default| match value.unwrap_or(default) {
            "TICKS" => TimeScale::Ticks,
            "SECONDS" => TimeScale::Nanoseconds(1_000_000_000),
            "MILLISECONDS" | "MILLISECONDS_SINCE_EPOCH" => TimeScale::Nanoseconds(1_000_000),
            "MICROSECONDS" => TimeScale::Nanoseconds(1_000),
            _ => TimeScale::Nanoseconds(1),
        };
        if let Some(value) = value("Timespan") {
            return (Unit::Nanoseconds, Some(scale(value, "NANOSECONDS")));
        }
        if let Some(value) = value("Timestamp") {
            return (Unit::Instant, Some(scale(value, "MILLISECONDS_SINCE_EPOCH")));
        }
        let unit = match (value("DataAmount"), has("Frequency")) {
            (Some(Some("BITS")), false) => Unit::Bits,
            (Some(Some("BITS")), true) => Unit::BitsPerSecond,
            (Some(_), false) => Unit::Bytes,
            (Some(_), true) => Unit::BytesPerSecond,
            (None, true) => Unit::Hertz,
            _ if has("Percentage") => Unit::Fraction,
            _ if has("MemoryAddress") => Unit::Address,
            _ => Unit::Plain,
        };
        (unit, None)
    }
}

/// Format 1.0, of Oracle JDK 9 and 10, differs from format 2 only in its names.
fn modern_type_name(name: &str) -> Cow<'_, str> {
    match (name.strip_prefix("com.oracle.jdk."), name.strip_prefix("com.oracle.jfr.types.")) {
        (Some("GCG1MMU"), _) => "jdk.G1MMU".into(),
        (Some("AllocationRequiringGc"), _) => "jdk.AllocationRequiringGC".into(),
        (Some(event), _) => format!("jdk.{event}").into(),
        (_, Some(other)) => format!("jdk.types.{other}").into(),
        _ => name.into(),
    }
}

/// `bytes` start at the record's string table.
pub fn parse(bytes: &[u8]) -> Decoded<Schema> {
    let mut reader = Reader::new(bytes, 0);
    let count = reader.count()?;
    let room = MAX_SPELLED_OUT_BYTES.checked_sub(count * BYTES_PER_USE).ok_or(TOO_LARGE)?;
    let strings = (0..count)
        .map(|_| Ok(reader.text()?.inline()?.unwrap_or_default()))
        .collect::<Decoded<Vec<_>>>()?;
    let root = Element::read(&mut reader, &strings, 0, &room.into())?;
    let elements = || root.children("metadata").flat_map(|metadata| metadata.children("class"));
    let classes = elements().enumerate().map(|(slot, class)| {
        Ok((class.id("id")?, (slot, class.attribute("name").ok_or(MALFORMED)?)))
    });
    let classes = Classes(classes.collect::<Decoded<_>>()?);
    Schema::new(elements().map(|class| classes.read_type(class)).collect::<Decoded<_>>()?)
}

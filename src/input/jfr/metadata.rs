//! Reads a chunk's metadata record, a tree of elements with attributes, into a [`Schema`].

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashMap;

use super::damage::{Damage, Decoded};
use super::reader::Reader;
use super::schema::{Encoding, Field, Schema, Slot, TOO_LARGE, TimeEncoding, Type};
use crate::model::Unit;

const MAX_DEPTH: usize = 16;
/// Limits the metadata's text, counting each use of a string. Real metadata has about a megabyte.
const MAX_SPELLED_OUT_BYTES: usize = 64 << 20;
const BYTES_PER_USE: usize = 32;
const MAX_CATEGORIES: usize = 16;
const MALFORMED: Damage = Damage("the metadata is malformed");

/// Every element, each before its children.
struct ElementTree<'a> {
    strings: &'a [Cow<'a, str>],
    nodes: Vec<ElementNode<'a>>,
    attributes: Vec<(&'a str, &'a str)>,
    /// How many more bytes of text the tree may spell out.
    room: usize,
}

struct ElementNode<'a> {
    name: &'a str,
    attributes: Range<usize>,
    /// The node after its last descendant.
    end: usize,
}

impl<'a> ElementTree<'a> {
    fn read_element(&mut self, reader: &mut Reader, depth: usize) -> Decoded<()> {
        if depth > MAX_DEPTH {
            return Err(MALFORMED);
        }
        let (name, first, index) = (self.string(reader)?, self.attributes.len(), self.nodes.len());
        for _ in 0..reader.count()? {
            let attribute = (self.string(reader)?, self.string(reader)?);
            self.attributes.push(attribute);
        }
        self.nodes.push(ElementNode { name, attributes: first..self.attributes.len(), end: 0 });
        (0..reader.count()?).try_for_each(|_| self.read_element(reader, depth + 1))?;
        self.nodes[index].end = self.nodes.len();
        Ok(())
    }

    fn string(&mut self, reader: &mut Reader) -> Decoded<&'a str> {
        let string = self.strings.get(reader.var()? as usize).ok_or(MALFORMED)?;
        self.room = self.room.checked_sub(BYTES_PER_USE + string.len()).ok_or(TOO_LARGE)?;
        Ok(string)
    }
}

#[derive(Clone, Copy)]
struct Element<'a>(&'a ElementTree<'a>, usize);

impl<'a> Element<'a> {
    fn attribute(self, key: &str) -> Option<&'a str> {
        let attributes = &self.0.attributes[self.0.nodes[self.1].attributes.clone()];
        attributes.iter().find(|(name, _)| *name == key).map(|&(_, value)| value)
    }

    fn id(self, key: &str) -> Decoded<u64> {
        Ok(self.attribute(key).and_then(|id| id.parse::<i64>().ok()).ok_or(MALFORMED)? as u64)
    }

    fn children(self, name: &'static str) -> impl Iterator<Item = Self> {
        let (Self(tree, parent), nodes) = (self, &self.0.nodes);
        let own = move |index: usize| (index < nodes[parent].end).then_some(index);
        let children = std::iter::successors(own(parent + 1), move |&child| own(nodes[child].end));
        children.filter(move |&child| nodes[child].name == name).map(move |child| Self(tree, child))
    }
}

/// The slot and name of each class, by id.
struct Classes<'a>(HashMap<u64, (Slot, &'a str)>);

impl<'a> Classes<'a> {
    fn annotations(&self, on: Element<'a>) -> Annotations<'a> {
        let named = |annotation: Element<'a>| {
            let (_, class) = self.0.get(&annotation.id("class").ok()?)?;
            Some((class.strip_prefix("jdk.jfr.")?, annotation))
        };
        Annotations(on.children("annotation").filter_map(named).collect())
    }

    fn read_type(&self, class: Element<'a>) -> Decoded<Type> {
        let name = class.attribute("name").ok_or(MALFORMED)?;
        let fields = class.children("field").map(|field| self.read_field(field));
        let fields: Vec<_> = fields.collect::<Decoded<_>>()?;
        let annotations = self.annotations(class);
        let categories = annotations.get("Category").into_iter().flat_map(|category| {
            (0..MAX_CATEGORIES)
                .map_while(move |index| category.attribute(&format!("value-{index}")))
        });
        Ok(Type {
            id: class.id("id")?,
            name: modern_type_name(name).into(),
            label: annotations.label(),
            categories: categories.map(str::to_owned).collect(),
            layout: Encoding::of(name),
            is_event: class.attribute("superType") == Some("jdk.jfr.Event"),
            is_simple: class.attribute("simpleType") == Some("true") && fields.len() == 1,
            fields,
        })
    }

    fn read_field(&self, field: Element<'a>) -> Decoded<Field> {
        let &(slot, type_name) = self.0.get(&field.id("class")?).ok_or(MALFORMED)?;
        let annotations = self.annotations(field);
        let (unit, time_scale) = annotations.unit();
        Ok(Field {
            name: field.attribute("name").ok_or(MALFORMED)?.into(),
            label: annotations.label(),
            slot,
            layout: Encoding::of(type_name),
            is_pooled: field.attribute("constantPool") == Some("true"),
            is_array: field.attribute("dimension") == Some("1"),
            is_unsigned: annotations.get("Unsigned").is_some(),
            unit,
            time_scale,
        })
    }
}

/// The JDK's annotations on a class or field, by their simple names.
struct Annotations<'a>(Vec<(&'a str, Element<'a>)>);

impl Annotations<'_> {
    fn get(&self, name: &str) -> Option<Element<'_>> {
        self.0.iter().find(|annotation| annotation.0 == name).map(|annotation| annotation.1)
    }

    fn label(&self) -> Option<String> {
        self.get("Label")?.attribute("value").map(str::to_owned)
    }

    fn unit(&self) -> (Unit, Option<TimeEncoding>) {
        let has = |name| self.get(name).is_some();
        let value = |name| Some(self.get(name)?.attribute("value"));
        let scale = |value: Option<&str>, default| match value.unwrap_or(default) {
            "TICKS" => TimeEncoding::Ticks,
            "SECONDS" => TimeEncoding::Nanoseconds(1_000_000_000),
            "MILLISECONDS" | "MILLISECONDS_SINCE_EPOCH" => TimeEncoding::Nanoseconds(1_000_000),
            "MICROSECONDS" => TimeEncoding::Nanoseconds(1_000),
            _ => TimeEncoding::Nanoseconds(1),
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
    let mut tree =
        ElementTree { strings: &strings, nodes: Vec::new(), attributes: Vec::new(), room };
    tree.read_element(&mut reader, 0)?;
    let root = Element(&tree, 0);
    let elements = || root.children("metadata").flat_map(|metadata| metadata.children("class"));
    let classes = elements().enumerate().map(|(slot, class)| {
        Ok((class.id("id")?, (slot, class.attribute("name").ok_or(MALFORMED)?)))
    });
    let classes = Classes(classes.collect::<Decoded<_>>()?);
    Schema::new(elements().map(|class| classes.read_type(class)).collect::<Decoded<_>>()?)
}

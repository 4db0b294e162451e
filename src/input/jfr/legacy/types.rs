//! Declares the types of a chunk of format 0.9 as format 2 would.

use foldhash::HashMap;
use itertools::Itertools;

use super::description::{LegacyEvent, LegacyField, LegacyMetadata, Quirk, data};
use super::names;
use super::writer::MetadataElement;
use crate::input::jfr::damage::Decoded;
use crate::input::jfr::schema::TOO_LARGE;

/// The ids of pools that have a fixed meaning.
pub const THREADS: i64 = 7;
pub const JAVA_THREADS: i64 = 8;
pub const STACKS: i64 = 9;
/// Types can share structs and producers, so a few bytes could declare a great deal.
const MAX_DECLARED_BYTES: usize = 16 << 20;

const BUILT_IN: [&str; 14] = [
    "boolean",
    "long",
    "float",
    "double",
    "java.lang.String",
    "jdk.jfr.Label",
    "jdk.jfr.Category",
    "jdk.jfr.Unsigned",
    "jdk.jfr.Timestamp",
    "jdk.jfr.Timespan",
    "jdk.jfr.DataAmount",
    "jdk.jfr.MemoryAddress",
    "jdk.jfr.Percentage",
    "jdk.jfr.Frequency",
];

/// Gives out type ids: to the built-in types, and then to events, pools and structs in their order.
pub struct Types<'a> {
    pub description: &'a LegacyMetadata<'a>,
    /// Positions in the description, keyed by old id.
    pub events: HashMap<i64, usize>,
    pub pools: HashMap<i64, usize>,
}

impl<'a> Types<'a> {
    pub fn new(description: &'a LegacyMetadata<'a>) -> Decoded<Self> {
        let size = |structure: usize| -> usize {
            let fields = description.structs[structure].iter();
            fields.map(|field| 64 + field.name.len() + field.label.len()).sum()
        };
        let events = description.events.iter().map(|it| it.producer.len() + size(it.structure));
        let mut sizes = events.chain(description.pools.iter().map(|pool| size(pool.structure)));
        sizes.try_fold(MAX_DECLARED_BYTES, usize::checked_sub).ok_or(TOO_LARGE)?;
        Ok(Self {
            description,
            events: description.events.iter().map(|event| event.id).zip(0..).collect(),
            pools: description.pools.iter().map(|pool| pool.id).zip(0..).collect(),
        })
    }

    pub fn event_id(&self, event: usize) -> i64 {
        built_in_id(BUILT_IN.len() + event)
    }

    pub fn pool_id(&self, pool: usize) -> i64 {
        self.event_id(self.description.events.len() + pool)
    }

    fn struct_id(&self, structure: usize) -> i64 {
        self.pool_id(self.description.pools.len() + structure)
    }

    /// The pool that a field refers to, if it does.
    pub fn pool_of(&self, field: &LegacyField) -> Option<i64> {
        let is_key = (1..=data::U64).contains(&field.data_type) && unit(field).is_none();
        Some(field.content_type).filter(|id| is_key && *id != 0 && self.pools.contains_key(id))
    }

    pub fn declare(&self) -> MetadataElement {
        let LegacyMetadata { events, pools, structs, .. } = self.description;
        let built_in = BUILT_IN.iter().map(|name| class(id_of(name), name));
        let events = events.iter().enumerate().map(|(index, event)| self.event(index, event));
        let pools = pools.iter().enumerate().map(|(index, pool)| {
            let (id, name) = (self.pool_id(index), names::of_constant(&pool.name));
            if pool.id == THREADS {
                let text = |name| field(name, id_of("java.lang.String"));
                let [os_id, java_id] = ["osThreadId", "javaThreadId"].map(number);
                return class(id, &name).holding([
                    text("osName"),
                    os_id,
                    text("javaName"),
                    java_id,
                ]);
            }
            let is_simple = structs[pool.structure].len() == 1;
            class(id, &name)
                .with("simpleType", is_simple)
                .holding(self.fields(&name, pool.structure))
        });
        let holders = structs.iter().flatten().filter(|field| field.data_type == data::STRUCT);
        let inner = holders.unique_by(|it| it.structure).map(|holder| {
            let name = names::of_struct(&holder.name);
            class(self.struct_id(holder.structure), &name)
                .holding(self.fields(&name, holder.structure))
        });
        let classes = built_in.chain(events).chain(pools).chain(inner);
        MetadataElement::new("root").holding([MetadataElement::new("metadata").holding(classes)])
    }

    fn event(&self, index: usize, event: &LegacyEvent) -> MetadataElement {
        let name = names::of_event(event);
        let folders = event.path.rsplit_once('/').into_iter().flat_map(|it| it.0.split('/'));
        let category =
            folders.enumerate().fold(annotation("Category", ""), |category, (at, name)| {
                category.with(&format!("value-{at}"), name)
            });
        let ticks = |name, label, unit| {
            number(name).holding([annotation("Label", label), annotation(unit, "TICKS")])
        };
        let common = [
            Some(ticks("startTime", "Start Time", "Timestamp")),
            event.has_duration.then(|| ticks("duration", "Duration", "Timespan")),
            event.has_thread.then(|| self.reference("eventThread", THREADS)),
            event.has_stack.then(|| self.reference("stackTrace", STACKS)),
        ];
        let own = if name == names::SETTING {
            let [name, value] = ["name", "value"].map(|it| field(it, id_of("java.lang.String")));
            vec![number("id"), name, value]
        } else {
            self.fields(&name, event.structure)
        };
        class(self.event_id(index), &name)
            .with("superType", "jdk.jfr.Event")
            .holding([annotation("Label", &event.label), category])
            .holding(common.into_iter().flatten().chain(own))
    }

    fn reference(&self, name: &str, pool: i64) -> MetadataElement {
        let pool = self.pools.get(if pool == JAVA_THREADS { &THREADS } else { &pool });
        match pool {
            Some(&pool) => field(name, self.pool_id(pool)).with("constantPool", true),
            None => number(name),
        }
    }

    fn fields(&self, owner: &str, structure: usize) -> Vec<MetadataElement> {
        let declare = |old: &LegacyField| {
            let name = names::of_field(owner, &old.name);
            let element = match (self.pool_of(old), old.data_type) {
                (Some(pool), _) => self.reference(name, pool),
                (_, data::BOOLEAN) => field(name, id_of("boolean")),
                (_, data::FLOAT) => field(name, id_of("float")),
                (_, data::DOUBLE) => field(name, id_of("double")),
                (_, data::UTF8 | data::UTF16) => field(name, id_of("java.lang.String")),
                (_, data::STRUCT) => field(name, self.struct_id(old.structure)),
                (_, data::U64) => number(name).holding([annotation("Unsigned", "")]),
                _ => number(name),
            };
            element
                .with("dimension", u8::from(old.is_array))
                .holding([annotation("Label", &old.label)])
                .holding(unit(old).map(|(name, value)| annotation(name, value)))
        };
        self.description.structs[structure].iter().map(declare).collect()
    }
}

fn unit(field: &LegacyField) -> Option<(&'static str, &'static str)> {
    Some(match field.content_type {
        _ if let Some(Quirk::ParkTime) = field.quirk => ("Timespan", "NANOSECONDS"),
        _ if let Some(Quirk::Hertz) = field.quirk => ("Frequency", ""),
        1 => ("DataAmount", "BYTES"),
        2 => ("Timestamp", "MILLISECONDS_SINCE_EPOCH"),
        3 => ("Timespan", "MILLISECONDS"),
        4 => ("Timespan", "NANOSECONDS"),
        5 => ("Timespan", "TICKS"),
        6 => ("MemoryAddress", ""),
        11 => ("Percentage", ""),
        _ => return None,
    })
}

/// Ids 0 and 1 are those of metadata and checkpoints.
fn built_in_id(position: usize) -> i64 {
    position as i64 + 2
}

fn id_of(name: &str) -> i64 {
    built_in_id(BUILT_IN.iter().position(|it| *it == name).expect("the type is built in"))
}

fn class(id: i64, name: &str) -> MetadataElement {
    MetadataElement::new("class").with("id", id).with("name", name)
}

fn field(name: &str, type_id: i64) -> MetadataElement {
    MetadataElement::new("field").with("name", name).with("class", type_id)
}

/// Integers of every width become longs, which take no more room once compressed.
fn number(name: &str) -> MetadataElement {
    field(name, id_of("long"))
}

fn annotation(name: &str, value: &str) -> MetadataElement {
    MetadataElement::new("annotation")
        .with("class", id_of(&format!("jdk.jfr.{name}")))
        .with("value", value)
}

//! Masks the fields that may hold secrets.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::{Itertools, izip};
use rayon::prelude::*;

use super::harmless::{withheld_options, withhold_command, withhold_value};
use super::marks::WITHHELD;
use super::suspect;
use crate::Result;
use crate::input::{FieldKind, Record, Value};
use crate::model::{NULL, event, field};
use crate::query::{Condition, During, FieldRef, Filter, Input, Query};
use crate::store::{EventType, Footprint, TextId, Vector, Vectors, simple_name};

/// Where secrets may be.
pub struct SecretLocation {
    pub title: &'static str,
    pub event_types: &'static [&'static str],
}

pub const PLACES: [SecretLocation; 7] = [
    SecretLocation { title: "the arguments", event_types: &[event::JVM_INFORMATION] },
    SecretLocation {
        title: "the system properties",
        event_types: &[event::INITIAL_SYSTEM_PROPERTY],
    },
    SecretLocation {
        title: "the environment",
        event_types: &[event::INITIAL_ENVIRONMENT_VARIABLE],
    },
    SecretLocation {
        title: "the security properties",
        event_types: &[event::INITIAL_SECURITY_PROPERTY, event::SECURITY_PROPERTY_MODIFICATION],
    },
    SecretLocation {
        title: "other processes",
        event_types: &[event::SYSTEM_PROCESS, event::PROCESS_START],
    },
    SecretLocation {
        title: "agents' options",
        event_types: &[event::JAVA_AGENT, event::NATIVE_AGENT],
    },
    SecretLocation {
        title: "the flags",
        event_types: &[event::STRING_FLAG, event::STRING_FLAG_CHANGED],
    },
];

/// These types' `message` is prose, which can quote a URL or a token. It is masked, never withheld.
const WITH_MESSAGES: [&str; 3] =
    [event::JAVA_EXCEPTION_THROW, event::JAVA_ERROR_THROW, event::DATADOG_EXCEPTION_SAMPLE];

/// What a text field of a [`SecretLocation`] holds.
#[derive(Clone, Copy, PartialEq)]
enum Content {
    Name,
    Options,
    Command,
    /// The value of the event's `key` or `name`. A field that a later JDK adds counts as one too.
    Value,
}

impl Content {
    fn of(field: &str) -> Self {
        match field {
            field::key
            | field::name
            | field::origin
            | field::pid
            | field::jvmName
            | field::jvmVersion => Self::Name,
            field::jvmArguments | field::jvmFlags => Self::Options,
            field::javaArguments | field::commandLine | field::command => Self::Command,
            _ => Self::Value,
        }
    }
}

struct Masked(Arc<Vectors>);

impl Footprint for Masked {
    fn bytes(&self) -> usize {
        self.0.bytes()
    }
}

pub fn event_types() -> impl Iterator<Item = &'static str> {
    PLACES.iter().flat_map(|place| place.event_types).copied()
}

pub fn may_be_in(ty: &EventType) -> bool {
    is_watched(&ty.name)
}

pub fn is_watched(event_type: &str) -> bool {
    event_types().chain(WITH_MESSAGES).any(|it| it == event_type)
}

fn mask_message(text: &str) -> String {
    suspect::mask(text, &suspect::find_in_prose(text))
}

pub fn mask(event: &mut Record) {
    if !is_watched(&event.type_name) {
        return;
    }
    let key = event.get(field::key).as_text().unwrap_or_default().to_owned();
    let has_message = WITH_MESSAGES.contains(&&*event.type_name);
    for (field, value) in &mut event.fields {
        match value {
            Value::Text(text) if !has_message => *text = mask_field(field, &key, text).into(),
            Value::Text(text) if &**field == field::message => *text = mask_message(text).into(),
            _ => {}
        }
    }
}

fn mask_field(field: &str, key: &str, text: &str) -> String {
    suspect::mask(text, &suspects_in(field, key, text))
}

fn suspects_in(field: &str, key: &str, text: &str) -> suspect::SecretSpans {
    suspect::find(if Content::of(field) == Content::Value { key } else { "" }, text)
}

fn withhold_field(field: &str, name: &str, text: &str) -> String {
    match Content::of(field) {
        Content::Name => text.to_owned(),
        Content::Options => withheld_options(text).map(|(_, shown)| shown).join(" "),
        Content::Command => withhold_command(text),
        Content::Value => withhold_value(name, text).to_owned(),
    }
}

/// A field's `values` as the query may show them, for a type that [secrets may be in](may_be_in).
pub(crate) fn masked(
    query: Query,
    ty: &EventType,
    field: &str,
    values: Arc<Vectors>,
) -> Result<Arc<Vectors>> {
    let has_message = WITH_MESSAGES.contains(&&*ty.name);
    if !ty.has(field, FieldKind::Text) || (has_message && field != field::message) {
        return Ok(values);
    }
    let (recording, symbols) = (query.recording, &query.recording.symbols);
    let mask_all = || {
        let names = recording.columns(ty, &[name_field(ty)], query.task)?.remove(0);
        let text = |cell| TextId::from_cell(cell).map(|id| &**symbols.text(id));
        let shown = |name: &str, value| {
            if has_message {
                return mask_message(value);
            }
            let masked = mask_field(
                field,
                if ty.has(field::key, FieldKind::Text) { name } else { "" },
                value,
            );
            if query.is_for_others { withhold_field(field, name, &masked) } else { masked }
        };
        let blocks =
            names.0.par_iter().zip(&values.0).map_init(HashMap::default, |known, block| {
                // Every chunk repeats the same few texts.
                let mask = |(name, cell)| {
                    *known.entry((name, cell)).or_insert_with(|| {
                        let Some(value) = text(cell) else { return NULL };
                        let shown = shown(text(name).unwrap_or_default(), value);
                        if shown == value { cell } else { symbols.intern_text(&shown).into() }
                    })
                };
                Vector::new(izip!(block.0.values(), block.1.values()).map(mask).collect())
            });
        Ok(Masked(Arc::new(Vectors(blocks.collect()))))
    };
    let key = (ty.name.clone(), field.to_owned(), query.is_for_others);
    Ok(recording.cache.get_or_compute(key, mask_all)?.0.clone())
}

/// The field that says what an event's value is of. Without one, the column is all null.
fn name_field(ty: &EventType) -> &'static str {
    [field::key, field::name]
        .into_iter()
        .find(|field| ty.has(field, FieldKind::Text))
        .unwrap_or_default()
}

/// How many values are masked in the selected JVMs' events of a type. Repeated events count once.
pub fn count(query: Query, event_type: &str) -> Result<usize> {
    let (ty, jvms) = (query.recording.event_type(event_type), query.selection.jvms_only());
    let query = Query { reveals_secrets: true, ..query.with(&jvms) };
    let text = |cell| TextId::from_cell(cell).map_or("", |id| query.recording.symbols.text(id));
    let key = if ty.has(field::key, FieldKind::Text) { field::key } else { "" };
    let mut count = 0;
    for field in ty.fields.iter().filter(|field| field.kind == FieldKind::Text) {
        let fields = [key, &field.name];
        let scan = query.scan(&Input::new(event_type), &fields)?;
        let pairs = scan.collect(|rows, row| fields.map(|it| rows.column(it).get(row)));
        for [key, value] in pairs.into_iter().unique() {
            count += suspects_in(&field.name, text(key), text(value)).len();
        }
    }
    Ok(count)
}

/// A filter as others may read of it, since it can quote a value.
pub fn withhold_filter(filter: &Filter) -> Filter {
    match filter {
        Filter::Field(
            condition @ Condition { subject: FieldRef::Field { event_type, field }, .. },
        ) if event_types().any(|it| simple_name(it) == simple_name(event_type))
            && Content::of(field) != Content::Name =>
        {
            Filter::Field(Condition { value: WITHHELD.to_owned(), ..condition.clone() })
        }
        Filter::During(during) => {
            let filters = during.filters.iter().map(withhold_filter).collect();
            Filter::During(During { filters, ..during.clone() })
        }
        other => other.clone(),
    }
}

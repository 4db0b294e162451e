//! What a column says about an event, in a grouping or a listing.

use std::sync::Arc;

use super::condition::Dimension;
use super::context::Query;
use super::table::Cell;
use crate::input::{FieldInfo, FieldKind};
use crate::model::Unit;
use crate::store::{
    EventType, JvmId, Recording, STACK, Stack, StackId, Symbols, ThreadId, site_of,
};

type DescribeStack = dyn Fn(&Stack, &Symbols) -> Cell + Send + Sync;

#[derive(Clone)]
pub enum By {
    /// A value that is the same for all events of a type.
    Type(fn(&EventType) -> Cell),
    /// The event's JVM, as [`jvm_name`] names it.
    Jvm,
    Field(String),
    /// A field that means nothing in another run, such as an address.
    /// A [matched](Query::is_matched) query leaves it out.
    Local(&'static str),
    /// A peer's port. In a matched query, those that the system picked for clients are one.
    Port,
    Dimension(Dimension),
    Thread,
    Pool,
    /// See [`site_of`].
    Site,
    Stack(Arc<DescribeStack>),
}

impl By {
    pub const TYPE_NAME: Self = Self::Type(|ty| Cell::Text(ty.name.clone()));

    /// The field that it reads in a type, if there is one.
    pub fn field_in<'t>(&self, ty: &'t EventType) -> Option<&'t FieldInfo> {
        match self {
            Self::Type(_) | Self::Jvm => None,
            Self::Field(name) => ty.field(name),
            Self::Local(name) => ty.field(name),
            Self::Port => ty.field("port"),
            Self::Dimension(dimension) => dimension.field_in(ty),
            Self::Thread | Self::Pool => ty.field(ty.thread_field()?),
            Self::Site | Self::Stack(_) => ty.field(STACK),
        }
    }

    /// The field's name for a scan, which is empty if there is no such field.
    pub(super) fn field<'t>(&self, ty: &'t EventType) -> &'t str {
        self.field_in(ty).map_or("", |field| &field.name)
    }

    pub(super) fn unit(&self, types: &[Arc<EventType>]) -> Unit {
        types.iter().find_map(|ty| unit_of(self.field_in(ty)?)).unwrap_or_default()
    }

    /// `value` is the value of the field, or for [`Self::Jvm`] the JVM's id.
    pub(super) fn cell(&self, value: i64, ty: &EventType, query: Query) -> Cell {
        let (symbols, field) = (&query.recording.symbols, self.field_in(ty));
        let is_thread = field.is_some_and(|field| field.kind == FieldKind::Thread);
        let is_pooled = matches!(self, Self::Pool) || (query.is_matched && is_thread);
        let plain = || field.map(|field| Cell::of_field(value, field, symbols));
        let stack = || StackId::from_cell(value).map(|id| symbols.stack(id));
        let cell = match self {
            Self::Type(describe) => Some(describe(ty)),
            Self::Jvm => Some(jvm_name(query.recording, JvmId(value as u32)).into()),
            Self::Local(_) if query.is_matched => None,
            Self::Port if query.is_matched && value >= FIRST_EPHEMERAL_PORT => None,
            _ if is_pooled => ThreadId::from_cell(value).map(|id| symbols.thread(id).pool().into()),
            Self::Site => stack().and_then(|it| site_of(it, symbols)).cloned().map(Cell::Method),
            Self::Stack(describe) => stack().map(|stack| describe(stack, symbols)),
            Self::Dimension(dimension) => plain().map(|cell| dimension.rename(cell)),
            _ => plain(),
        };
        match cell.unwrap_or_default() {
            Cell::Method(method) => Cell::Method(query.name_of(&method)),
            cell => cell,
        }
    }
}

impl From<&str> for By {
    fn from(field: &str) -> Self {
        Self::Field(field.to_owned())
    }
}

pub fn unit_of(field: &FieldInfo) -> Option<Unit> {
    if let FieldKind::Integer(unit) | FieldKind::Float(unit) = field.kind {
        Some(unit)
    } else {
        None
    }
}

/// Names a JVM by its process id, and by its place among JVMs that share it, as in containers.
pub fn jvm_name(recording: &Recording, id: JvmId) -> String {
    let pid = recording.jvm(id).pid;
    let name = pid.map_or("unknown".to_owned(), |pid| pid.to_string());
    match recording.jvms[..id.0 as usize].iter().filter(|earlier| earlier.pid == pid).count() {
        0 => name,
        earlier => format!("{name} ({})", earlier + 1),
    }
}

/// Operating systems give the client's end of a connection a port from here up.
pub(crate) const FIRST_EPHEMERAL_PORT: i64 = 32_768;

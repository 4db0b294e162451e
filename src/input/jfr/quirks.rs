//! Mends metadata that does not describe its chunk's events.

use std::sync::Arc;

use super::reader::Reader;
use super::records::Records;
use super::schema::{Schema, Type};

/// Events of this type are located at once, so that the first can be inspected.
pub(super) const COLLECTION: &str = "jdk.GarbageCollection";

/// Some of GraalVM's native images declare the JDK's thread field for collections, and write none.
pub(super) fn mended(schema: Arc<Schema>, records: &Records, bytes: &[u8]) -> Arc<Schema> {
    let mend = || {
        let slot = schema.slot_of_name(COLLECTION)?;
        let first = *records.events[slot].offsets.first()? as usize;
        let bytes_left = |ty: &Type| {
            let (_, mut reader) = Reader::record(bytes, first).ok()?;
            ty.fields.iter().try_for_each(|field| schema.skip_field(field, &mut reader)).ok()?;
            Some(reader.rest().len())
        };
        if bytes_left(&schema.types[slot]).is_some() {
            return None;
        }
        let mut types = schema.types.clone();
        types[slot].fields.retain(|field| &*field.name != "eventThread");
        (bytes_left(&types[slot]) == Some(0)).then(|| Schema::new(types).ok())?
    };
    mend().map_or(schema, Arc::new)
}

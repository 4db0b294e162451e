//! How a recording was made, for making another like it.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::Result;
use crate::jvm::Settings;
use crate::jvm::settings::texts;
use crate::model::{event, field};
use crate::query::Query;

/// The main class or jar of its first JVM, with the arguments.
pub fn command(query: Query) -> Result<Option<Arc<str>>> {
    Ok(texts(query.unfiltered(), event::JVM_INFORMATION, field::javaArguments)?.into_iter().next())
}

/// The first settings, by event type and name. A profiler's are left out, as no JVM takes them.
pub fn first_settings(query: Query) -> Result<BTreeMap<(String, String), String>> {
    let settings = Settings::of(query)?;
    let own = settings.iter().filter(|_| !query.recording.has_profiler_chunks());
    // As a recording stops, JDK 8 adds the settings of those that go on.
    let first = own.filter_map(|((event, name), values)| {
        Some(((event.to_string(), name.to_string()), values.first()?.to_string()))
    });
    Ok(first.collect())
}

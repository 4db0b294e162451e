//! The event types by category, and their fields.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use super::listing;
use crate::Result;
use crate::analysis::timeline::series::is_quantity;
use crate::input::FieldInfo;
use crate::model::Source;
use crate::query::Query;
use crate::store::{EventType, Recording};

/// A category, or an event type within one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CategoryNode {
    pub label: String,
    /// The number of selected events.
    pub count: i64,
    /// All the event types in this node.
    pub types: Vec<Arc<str>>,
    /// In order of their labels, categories first. An event type has none.
    pub children: Vec<CategoryNode>,
}

/// The recorded types by category. One whose events are all filtered out stays, with no count.
pub fn categories(query: Query) -> Result<Vec<CategoryNode>> {
    let counts = listing::by_count(query)?.rows;
    let counts = counts
        .into_iter()
        .filter_map(|row| Some((row[0].clone().into_text()?, row[1].as_integer()?)));
    let counts: BTreeMap<_, _> = counts.collect();
    let types = query.recording.event_types().filter(|ty| ty.count > 0);
    Ok(branches(types.map(|ty| (&**ty, counts.get(&ty.name).copied().unwrap_or(0))).collect(), 0))
}

/// Real categories nest three or four deep. This bounds those of a damaged file.
const MOST_LEVELS: usize = 16;

fn branches(types: Vec<(&EventType, i64)>, depth: usize) -> Vec<CategoryNode> {
    let mut by_label = BTreeMap::<_, Vec<_>>::new();
    for (ty, count) in types {
        let place = match ty.categories.get(depth).filter(|_| depth < MOST_LEVELS) {
            Some(category) => (false, category, None),
            None => (true, &ty.label, Some(&ty.name)),
        };
        by_label.entry(place).or_default().push((ty, count));
    }
    let branch =
        |((is_type, label, _), types): ((bool, &String, _), Vec<(&EventType, i64)>)| CategoryNode {
            label: label.clone(),
            count: types.iter().map(|(_, count)| count).sum(),
            types: types.iter().map(|(ty, _)| ty.name.clone()).collect(),
            children: if is_type { Vec::new() } else { branches(types, depth + 1) },
        };
    by_label.into_iter().map(branch).collect()
}

/// The fields that any of these types can be grouped by, each name once.
pub fn fields(recording: &Recording, types: &[String]) -> Vec<FieldInfo> {
    let all = types.iter().flat_map(|name| recording.event_type(name).fields.clone());
    all.unique_by(|field| field.name.clone()).collect()
}

/// The fields of these types that can be added up and plotted.
pub fn quantities(recording: &Recording, types: &[String]) -> Vec<FieldInfo> {
    fields(recording, types).into_iter().filter(is_quantity).collect()
}

/// A field's name as the key of a column, unless another column has that key.
pub(super) fn key_among(field: &str, taken: &[&str]) -> String {
    if taken.contains(&field) { format!("{field}_field") } else { field.to_owned() }
}

/// What to show until the user chooses: the program's own most frequent type, or else any.
pub fn first_type(recording: &Recording) -> Option<&EventType> {
    let recorded = recording.event_types().filter(|ty| ty.count > 0);
    recorded.max_by_key(|ty| (ty.is_custom(), ty.has_stack(), ty.count)).map(|ty| &**ty)
}

/// The events of a type, for the timeline.
pub fn source(ty: &EventType) -> Source {
    crate::analysis::table::recipe::source_of(ty)
}

//! The tables of events of any type.

use std::sync::LazyLock;

use super::{groups, listing};
use crate::analysis::table::TableDef;
use crate::analysis::table::definition::code;

pub static EVENTS_BY_COUNT: LazyLock<TableDef> = LazyLock::new(|| {
    code(["events-by-count", "By count", "How many events there are of each type"], |q, _| {
        listing::by_count(q)
    })
});

pub static EVENTS_BY_NAME: LazyLock<TableDef> = LazyLock::new(|| {
    code(
        ["events-by-name", "By name", "The same in order of name, with labels and categories"],
        |q, _| listing::by_name(q),
    )
});

pub static EVENTS_BY_SIZE: LazyLock<TableDef> = LazyLock::new(|| {
    code(["events-by-size", "By size", "How much of the file each type's events take"], |q, _| {
        listing::by_size(q)
    })
});

pub static EVENTS_BY_FIELD: LazyLock<TableDef> = LazyLock::new(|| {
    code(
        [
            "events-by-field",
            "By field",
            "An event type grouped by its fields: view TYPE --group-by FIELD",
        ],
        |q, options| groups::groups(q, &options.breakdown),
    )
});

//! Counts each throwable once, and says how well the recorded ones stand for all.
//!
//! An `Error` is written once as `jdk.JavaErrorThrow`, which has no throttle, and twice more as
//! `jdk.JavaExceptionThrow`, which may be throttled or off.

use foldhash::HashSet;

use super::subsets::in_chunks_without;
use crate::Result;
use crate::jvm::Settings;
use crate::jvm::settings::texts;
use crate::model::{event, field};
use crate::query::{
    Aggregate, By, Cell, Dimension, Grouping, Input, Mask, Query, Selection, Subset,
};
use crate::store::{EventType, STACK, StackId, throwable_constructors};

/// The exception events, less those that another event stands for.
pub(super) static OTHER_THAN_ERRORS: Subset =
    Subset { name: "other than errors", fields: &[STACK], mask: other_than_errors };

/// Datadog's agent samples errors along with the rest.
pub(super) static ERRORS: Subset = Subset {
    name: "errors",
    fields: &[],
    mask: |query, ty| {
        let has_exceptions = !in_chunks_without(query, ty, &[event::JAVA_EXCEPTION_THROW]);
        Ok(in_chunks_without(query, ty, &[event::DATADOG_EXCEPTION_SAMPLE]).or(has_exceptions))
    },
};

pub(crate) static OTHERWISE_UNSEEN: Subset = Subset {
    name: "otherwise unseen throwables",
    fields: &[],
    mask: |query, ty| Ok(in_chunks_without(query, ty, &[event::JAVA_EXCEPTION_THROW])),
};

/// Libraries make some in a static initialiser, to have at hand, and may never throw them.
pub(crate) fn spares() -> [Input; 2] {
    static OTHERS: Subset = Subset {
        name: "spare exceptions",
        fields: &[STACK],
        mask: |query, ty| Ok(of_initialisers(query, ty)?.and(other_than_errors(query, ty)?)),
    };
    static SPARE_ERRORS: Subset = Subset {
        name: "spare errors",
        fields: &[STACK],
        mask: |query, ty| Ok(of_initialisers(query, ty)?.and((ERRORS.mask)(query, ty)?)),
    };
    [
        Input::new(event::JAVA_EXCEPTION_THROW).only(&OTHERS),
        Input::new(event::JAVA_ERROR_THROW).only(&SPARE_ERRORS),
    ]
}

fn of_initialisers(query: Query, ty: &EventType) -> Result<Mask> {
    let symbols = &query.recording.symbols;
    Ok(Mask::by_distinct_value(&*query.column(ty, STACK)?, |cell| {
        let stack = StackId::from_cell(cell).map(|id| symbols.stack(id));
        let methods = || stack.into_iter().flat_map(|it| symbols.visible_frames(it)).map(|it| it.1);
        let creator = methods().nth(throwable_constructors(methods()));
        creator.is_some_and(|it| it.bare_name() == "<clinit>")
    }))
}

fn other_than_errors(query: Query, ty: &EventType) -> Result<Mask> {
    let symbols = &query.recording.symbols;
    let first_reports = Mask::by_distinct_value(&*query.column(ty, STACK)?, |cell| {
        let top = StackId::from_cell(cell)
            .and_then(|id| symbols.visible_frames(symbols.stack(id)).next());
        top.is_none_or(|(_, method)| method.name != "java.lang.Error.<init>")
    });
    let errors: HashSet<_> =
        texts(query, event::JAVA_ERROR_THROW, field::thrownClass)?.into_iter().collect();
    if errors.is_empty() {
        return Ok(first_reports);
    }
    let others = !query.text_mask(ty, field::thrownClass, |class| errors.contains(class))?;
    Ok(first_reports.and(others.or(in_chunks_without(query, ty, &[event::JAVA_ERROR_THROW]))))
}

/// How much the JVM's own counter rose in the selected time, on all threads.
pub(crate) fn counted(query: Query) -> Result<Option<i64>> {
    let whole = Selection { range: query.selection.range, ..query.selection.jvms_only() };
    let counter = Grouping::of([Input::new(event::EXCEPTION_STATISTICS)]).with(
        "",
        "",
        Aggregate::Growth(field::throwables),
    );
    Ok(counter.run(query.with(&whole))?.rows.first().and_then(|row| row[0].as_integer()))
}

/// How the recorded throwables compare with the JVM's counter.
pub(crate) struct Coverage {
    /// The classes of which every instance was recorded.
    pub errors: Vec<Cell>,
    /// Of all other throwables.
    pub recorded: i64,
    pub created: i64,
}

impl Coverage {
    pub fn of(query: Query) -> Result<Self> {
        let whole = Selection { range: query.selection.range, ..query.selection.jvms_only() };
        let by_class = |inputs: &[Input]| -> Result<Vec<_>> {
            let classes = Grouping::of(inputs.to_vec()).by("", "", By::Dimension(Dimension::Class));
            Ok(classes.with("", "", Aggregate::Count).run(query.with(&whole))?.rows)
        };
        let count =
            |rows: &[Vec<Cell>]| rows.iter().filter_map(|it| it[1].as_integer()).sum::<i64>();
        let errors = by_class(&[Input::new(event::JAVA_ERROR_THROW).only(&ERRORS)])?;
        let recorded = count(&by_class(&[
            Input::new(event::JAVA_EXCEPTION_THROW).only(&OTHER_THAN_ERRORS),
            Input::new(event::DATADOG_EXCEPTION_SAMPLE).only(&OTHERWISE_UNSEEN),
        ])?);
        // The counter counts an `Error` twice.
        let created = counted(query)?.unwrap_or(0).saturating_sub(2 * count(&errors));
        let errors = errors.into_iter().map(|mut row| row.swap_remove(0)).collect();
        Ok(Self { errors, recorded, created: created.max(recorded) })
    }
}

/// Whether the selected time has errors, which are all recorded, among exceptions that are not.
pub(crate) fn overstates_errors(query: Query) -> Result<bool> {
    let coverage = Coverage::of(query)?;
    if coverage.errors.is_empty() {
        return Ok(false);
    }
    let is_off = Settings::of(query)?.has(event::JAVA_EXCEPTION_THROW, "enabled", "false");
    // A short range may lie between two readings of the counter.
    let coverage = match counted(query)? {
        Some(1..) => coverage,
        _ => Coverage::of(query.with(&query.selection.jvms_only()))?,
    };
    let is_short = coverage.created > coverage.recorded + coverage.recorded / 10;
    Ok(is_short || (is_off && coverage.recorded == 0))
}

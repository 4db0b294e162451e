//! Makes a recipe's table.

use std::sync::Arc;

use heck::ToSnakeCase;
use itertools::Itertools;
use rayon::prelude::*;

use super::builder::{Recipe, RowShape, key_suffix};
use super::link;
use crate::Result;
use crate::jvm::advice::{Jdk, RecordingNeed};
use crate::jvm::{Settings, corrections, notes};
use crate::model::{Source, Unit, field, units};
use crate::query::{
    Absence, Aggregate, By, Cell, Column, Condition, FieldRef, Filter, Grouping, Input, Link,
    Listing, Measure, Query, Selection, SortOrder, Table, WaitClass, Weighing, unit_of,
};
use crate::store::{DURATION, EventType, STACK, START};

const LONGEST_SHOWN: usize = 1000;

impl Recipe<'_> {
    pub fn run(&self, query: Query) -> Result<Table> {
        self.sheet(query, None)
    }

    /// See [`printed_rows`](crate::analysis::table::TableOptions::printed_rows).
    pub fn sheet(&self, query: Query, printed_rows: Option<usize>) -> Result<Table> {
        let types = self.types.iter().map(|name| query.recording.event_type(name)).collect_vec();
        let scope = match self.is_context {
            true => (query.selection)
                .timeless(|filter| matches!(filter, Filter::Jvm { .. } | Filter::Field(_))),
            false => query.selection.clone(),
        };
        let selection = self.with_conditions(&scope);
        let mut sheet = match self.shape {
            RowShape::Heaviest | RowShape::ByName => {
                self.grouped(query.with(&selection), &types, printed_rows)?
            }
            RowShape::Log | RowShape::Longest => self.listed(query.with(&selection))?,
        };
        if self.is_context
            && scope != query.selection.without(|it| matches!(it, Filter::Idle { .. }))
        {
            let whole =
                "This describes the whole recording, whatever times and threads are selected.";
            sheet.notes.push(whole.to_owned());
        }
        let fitted = |note: &str| match note.contains("-XX:") {
            true => Jdk::of(query).map(|jdk| jdk.fitting(note)),
            false => Ok(note.to_owned()),
        };
        sheet.notes.splice(..0, self.note.map(fitted).transpose()?);
        let mut sheet = self.annotated(query.with(&scope), sheet, &types)?;
        self.finish.map_or(Ok(()), |finish| finish(query, &mut sheet))?;
        Ok(sheet)
    }

    fn with_conditions(&self, selection: &Selection) -> Selection {
        let conditions = self.types.iter().cartesian_product(&self.conditions);
        let filters = conditions.map(|(event_type, (field, value))| {
            Filter::Field(Condition::equals(FieldRef::field(event_type, field), value))
        });
        let not_idle = self.skips_idle.then_some(Filter::Waits(WaitClass::NotIdle));
        selection.narrowed(&filters.chain(not_idle).collect_vec())
    }

    fn input(&self, event_type: &str) -> Input {
        if self.is_as_recorded { Input::new(event_type) } else { corrections::input(event_type) }
    }

    fn inputs(&self, types: &[Arc<EventType>]) -> Vec<(Input, Weighing)> {
        if let Some(source) = &self.source {
            return source
                .parts()
                .iter()
                .map(|part| (part.input.clone(), part.weighing()))
                .collect();
        }
        let weight = |ty: &EventType| self.weights.iter().find(|name| ty.field(name).is_some());
        let input = |ty: &Arc<EventType>| {
            (self.input(&ty.name), Measure::Field(weight(ty).copied().unwrap_or_default()).into())
        };
        types.iter().map(input).collect()
    }

    fn grouped(
        &self,
        query: Query,
        types: &[Arc<EventType>],
        printed_rows: Option<usize>,
    ) -> Result<Table> {
        let own_fields = types.iter().filter(|_| self.has_all_fields).flat_map(|ty| &ty.fields);
        let own_fields = own_fields
            .filter(|it| ![START, DURATION, STACK, field::eventThread].contains(&&*it.name));
        let last_values = own_fields.map(|field| {
            let key = field.name.to_snake_case() + key_suffix(unit_of(field).unwrap_or_default());
            (key, field.label.clone(), Aggregate::Last(&field.name))
        });
        let figures = self.figures.iter().cloned().chain(last_values).collect_vec();

        // Readings and settings make sense only within their JVM.
        let is_per_jvm = self.is_context || figures.iter().any(|it| it.2.is_reading());
        let jvm =
            (is_per_jvm && query.jvms().count() > 1).then(|| (Column::key("jvm", "JVM"), By::Jvm));
        let keys = self.columns.iter().cloned().chain(jvm).collect_vec();
        let mut grouping = Grouping::weighing(self.inputs(types))
            .metered_by(self.meter)
            .in_last_batch(self.is_last_batch)
            .at_most(self.most_groups.unwrap_or(usize::MAX))
            .sorting_first(printed_rows.unwrap_or(usize::MAX));
        for (heading, by) in &keys {
            grouping = grouping.by(&heading.key, &heading.title, by.clone());
        }
        let count_title = notes::count_title(query, &self.types)?;
        for (key, title, aggregate) in &figures {
            let is_count = matches!(aggregate, Aggregate::Count) && title == "Count";
            let title = if is_count { count_title } else { title };
            grouping = grouping.with(key, title, *aggregate);
        }
        let mut table = grouping.run(query)?;
        for (column, (_, _, aggregate)) in (keys.len()..).zip(&figures) {
            if let Aggregate::Last(_) = aggregate {
                clear_unset(&mut table, column);
            }
        }
        if self.shape == RowShape::ByName {
            table.rows.sort();
            table.columns.iter_mut().for_each(|heading| heading.has_bar = false);
        }
        // Of libraries, processes and the like, what matters in a comparison is which there are.
        let is_inventory = self.is_context && !self.columns.is_empty();
        if is_inventory && query.is_matched && table.column("value").is_none() {
            let listed = Column::figure("listed", "Listed", Unit::Plain);
            table.insert_column(keys.len(), listed, |_| "yes".into());
        }
        if self.has_share {
            add_share(&mut table, keys.len());
        }
        let links = table.rows.par_iter().map(|row| match printed_rows {
            None => link::of_group(self, query, types, &keys, row),
            Some(_) => Link::default(),
        });
        let links = links.collect();
        let mut sheet = Table { links, ..table };
        // A process id names nothing in another run.
        sheet.retain_columns(|heading| !(query.is_matched && heading.key == "jvm"));
        Ok(sheet)
    }

    fn listed(&self, query: Query) -> Result<Table> {
        let is_longest = self.shape == RowShape::Longest;
        let sort = if is_longest { ("duration_ns", true) } else { ("start", false) };
        let order = SortOrder {
            sort: Some((sort.0.to_owned(), sort.1)),
            limit: is_longest.then_some(LONGEST_SHOWN),
            ..SortOrder::default()
        };
        let jvm = (query.jvms().count() > 1 && !query.is_matched)
            .then(|| (Column::key("jvm", "JVM"), By::Jvm));
        let columns = self.columns.iter().cloned().chain(jvm).collect();
        let inputs = self.types.iter().map(|name| self.input(name)).collect_vec();
        let listing = Listing::new(query, &inputs, columns, &order)?;
        let mut table = Table::new(listing.columns.clone(), listing.rows(query, 0..usize::MAX)?);
        if listing.found > listing.len() {
            let [shown, found] = [listing.len(), listing.found].map(|it| units::count(it as i64));
            table.notes.push(format!("These are the longest {shown} of {found}."));
        }
        let events = (0..).map_while(|row| listing.event(row)).zip(&table.rows);
        let links = events.map(|((ty, _), row)| link::link_to_event(ty, &row[0])).collect();
        Ok(Table { links, ..table })
    }

    /// Adds what the recording could not see.
    fn annotated(&self, query: Query, sheet: Table, types: &[Arc<EventType>]) -> Result<Table> {
        let settings = Settings::of(query)?;
        let mut sheet = match (&self.source, types) {
            (Some(source), _) => {
                let shows_stacks =
                    self.columns.iter().any(|it| matches!(it.1, By::Site | By::Stack(_)));
                sheet.with_notes(notes::of_table(query, source, shows_stacks)?, source)
            }
            // The option for a program's own type is spelled differently.
            (None, [ty]) if ty.is_custom() && sheet.rows.is_empty() => {
                sheet.noting(query, &link::source_of(ty))?
            }
            (None, _) => {
                let names = self.types.iter().map(String::as_str).collect_vec();
                let mut sheet = sheet.explained(query, &names)?;
                sheet.notes.extend(notes::limits_of_types(self.types.clone(), false, &settings));
                let main = types.iter().find(|ty| ty.count > 0).or(types.first());
                Table { source: main.map(|ty| link::source_of(ty)), ..sheet }
            }
        };
        // Allocation samples are weighted to make up for their throttle.
        if !matches!(sheet.absence, Some(Absence::NotRecorded { .. }))
            && self.source != Some(Source::Allocation)
        {
            sheet.notes.extend(how_to_record_all(query, &self.types, &settings)?);
        }
        Ok(sheet)
    }
}

/// Names the thresholds and throttles that dropped events.
fn how_to_record_all(
    query: Query,
    types: &[String],
    settings: &Settings,
) -> Result<Option<String>> {
    let mut need = RecordingNeed::default();
    for name in types.iter().filter(|name| settings.is_on(name)) {
        let is_positive = |text: &Arc<str>| units::parse_duration(text).is_some_and(|ns| ns > 0);
        if settings.values(name, "threshold").iter().any(is_positive) {
            need = need.with(name, "enabled", "true").with(name, "threshold", "0ms");
        }
        if settings.values(name, "throttle").iter().any(|it| it.contains('/')) {
            need = need.with(name, "enabled", "true").with(name, "throttle", "off");
        }
    }
    if need.settings.is_empty() {
        return Ok(None);
    }
    Ok(Jdk::of(query)?.remedy(need).for_purpose("To have them all"))
}

/// The JVM reports a limit that is not set as a negative size or time.
fn clear_unset(table: &mut Table, column: usize) {
    if matches!(table.columns[column].unit, Unit::Bytes | Unit::Nanoseconds) {
        let cells = table.rows.iter_mut().map(|row| &mut row[column]);
        cells.filter(|it| matches!(it, Cell::Integer(..0))).for_each(|cell| *cell = Cell::Null);
    }
}

fn add_share(table: &mut Table, column: usize) {
    let part = |row: &[Cell]| row[column].as_integer().unwrap_or(0);
    let whole = table.rows.iter().map(|row| part(row)).fold(0, i64::saturating_add);
    let heading = Column::figure("share", "Share", Unit::Fraction);
    table.insert_column(column + 1, heading, |row| units::share(part(row), whole).into());
}

//! Ranks what changed, over every kind of cost.

use std::sync::Arc;

use itertools::Itertools;

use super::comparison::{Comparison, Pace};
use super::culprits::{ComparedStacks, Culprit};
use super::judge::Judge;
use super::sides::mean;
use super::{join, obstacles};
use crate::Result;
use crate::analysis::cpu::timing;
use crate::analysis::gc;
use crate::analysis::locks::contention;
use crate::analysis::threads::{WaitKey, latencies};
use crate::jvm::settings::texts;
use crate::model::{Activity, Source, Unit, event, field, units};
use crate::query::{
    Cell, Change, ColumnKind, EventSet, Filter, FramePattern, Link, Normalization, Query, Sum,
    Table, Verdict,
};
use crate::store::simple_name;

/// The part of its area's whole that a change must reach to be listed, unless the user says.
pub const DEFAULT_THRESHOLD: f64 = 0.05;
/// Waiting less than this per second is not reported, however much it grew.
const LEAST_WAIT_NS: f64 = 5e6;
const LEAST_BYTES: f64 = 102_400.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Area {
    Methods,
    Allocation,
    Gc,
    Locks,
    Latencies,
    Calls,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ChangeItem {
    pub area: Area,
    /// A method, a lock or the like, by its short name.
    pub subject: String,
    /// Where the change is, such as `under Pricing.quote`. It may be empty.
    pub place: String,
    /// The baseline's and the current figure, with their units.
    pub figures: [String; 2],
    pub change: Change,
    /// The unit of the change's values before they were normalised.
    pub unit: Unit,
    pub event_set: Option<EventSet>,
    /// Orders the items of all areas.
    importance: f64,
}

/// What one area has to say.
#[derive(Debug, Clone, PartialEq)]
pub struct Section {
    pub area: Area,
    pub items: Vec<ChangeItem>,
    /// The area as a whole, changed or not. There is none if it could not be compared.
    pub whole: Option<ChangeItem>,
    pub is_compared: bool,
    /// Where the hot spot went.
    pub remark: Option<String>,
    /// Why some or all of it could not be compared.
    pub obstacles: Vec<String>,
}

impl Area {
    pub const ALL: [Self; 6] =
        [Self::Methods, Self::Gc, Self::Locks, Self::Latencies, Self::Calls, Self::Allocation];

    pub fn title(self) -> &'static str {
        ["Methods", "Allocation", "GC", "Locks", "Latencies", "Timed calls"][self as usize]
    }

    /// Causes come before their effects.
    fn priority(self) -> f64 {
        [1.0, 0.9, 0.5, 0.8, 0.8, 0.6][self as usize]
    }
}

impl ChangeItem {
    /// Whether something got dearer. A shift counts too when the user compares shares.
    pub fn is_worse(&self, per: &Normalization) -> bool {
        self.change.direction() > 0 && (!self.change.is_shift() || *per == Normalization::Share)
    }

    pub fn name(&self) -> String {
        format!("{} {}", self.subject, self.place).trim_end().to_owned()
    }
}

/// Sorts the items by importance, with mere shifts last.
pub fn ranked<'a>(sections: impl IntoIterator<Item = &'a Section>) -> Vec<&'a ChangeItem> {
    let items = sections.into_iter().flat_map(|section| &section.items);
    let order = |a: &&ChangeItem, b: &&ChangeItem| {
        a.change.is_shift().cmp(&b.change.is_shift()).then(b.importance.total_cmp(&a.importance))
    };
    items.sorted_by(order).collect()
}

/// A line such as `2 things got worse, 1 shifted.` With `only_shifts`, silence is not good news.
pub fn headline(items: &[&ChangeItem], threshold: f64, only_shifts: bool) -> String {
    let count = |way: i8| {
        items
            .iter()
            .filter(|it| it.change.direction() * i8::from(!it.change.is_shift()) == way)
            .count()
    };
    let parts = [(1, "got worse"), (-1, "got better"), (0, "shifted")]
        .map(|(way, verb)| (count(way), verb));
    let mut parts = parts.iter().filter(|part| part.0 > 0);
    match parts.next() {
        None if only_shifts => {
            "Nothing shifted, but this cannot show a change of speed.".to_owned()
        }
        None => format!(
            "No change stands out from the noise and reaches {}%.",
            (threshold * 1e4).round() / 100.0
        ),
        Some(&(count, verb)) => {
            let others = parts.map(|(count, verb)| format!(", {count} {verb}")).join("");
            format!("{} {verb}{others}.", units::counted(count as i64, "thing"))
        }
    }
}

/// `threshold` is the part of the area's whole that a change must reach.
pub fn section(comparison: &Comparison, area: Area, threshold: f64) -> Result<Section> {
    let section = Section {
        area,
        items: Vec::new(),
        whole: None,
        is_compared: false,
        remark: None,
        obstacles: Vec::new(),
    };
    let mut survey = Survey { comparison, threshold, section };
    match area {
        Area::Methods => survey.stacks(&comparison.default_source()?)?,
        Area::Allocation => survey.stacks(&Source::Allocation)?,
        Area::Gc => {
            survey.rows(&Source::Timed(event::Z_ALLOCATION_STALL.to_owned()), None)?;
            survey.section.obstacles.clear();
            survey.rows(&gc::pause_source(comparison.firsts()[1].recording), None)?;
        }
        Area::Locks => survey.rows(&Source::Lock, Some(&contention::by_class_and_site))?,
        Area::Latencies => {
            for activity in Activity::WAITS.into_iter().filter(|&it| it != Activity::Lock) {
                let source = Source::Waits { activity: Some(activity), is_idle: false };
                survey.rows(
                    &source,
                    Some(&|query| latencies::split(query, &source, WaitKey::Site)),
                )?;
            }
            survey.section.obstacles.truncate(1);
            survey.section.whole =
                survey.measure(&latencies::BUSY, false)?.map(|it| it.whole(comparison));
        }
        Area::Calls => {
            survey.run_time()?;
            survey.score();
            survey.means(timing::timed, false)?;
            survey.means(timing::averages, true)?;
        }
    }
    Ok(survey.section)
}

struct Survey<'a> {
    comparison: &'a Comparison<'a>,
    threshold: f64,
    section: Section,
}

type Divide<'a> = &'a (dyn Fn(Query) -> Result<Table> + Sync);

/// A source whose weights can be compared.
struct CostRows {
    area: Area,
    source: Source,
    judge: Judge,
    wholes: Vec<Sum>,
    least_difference: f64,
    /// What a second of waiting in every second comes to, once normalised.
    full_time: Option<f64>,
}

impl CostRows {
    fn item(
        &self,
        comparison: &Comparison,
        names: (String, String),
        change: Change,
        filters: Vec<Filter>,
    ) -> ChangeItem {
        let ([baseline, current], size) = (self.judge.whole_rates(), change.difference().abs());
        // A wait matters fully once it takes a tenth of the time.
        let gravity = self.full_time.map_or(1.0, |full| (10.0 * size / full).min(1.0));
        let describe =
            |value| comparison.per.describe(value, self.source.unit(), self.source.noun());
        ChangeItem {
            area: self.area,
            subject: names.0,
            place: names.1,
            figures: change.values().map(describe),
            unit: self.source.unit(),
            event_set: Some(EventSet { source: self.source.clone(), filters }),
            importance: self.area.priority() * gravity * size / baseline.max(current),
            change,
        }
    }

    fn whole(&self, comparison: &Comparison) -> ChangeItem {
        let change = self.judge.clone().among(Area::ALL.len()).change(&self.wholes);
        let names = match self.source {
            Source::Waits { activity: Some(activity), .. } => (activity.doing(), "as a whole"),
            _ => (self.source.title(), "as a whole"),
        };
        self.item(comparison, (names.0.to_owned(), names.1.to_owned()), change, Vec::new())
    }
}

impl Survey<'_> {
    /// Returns `None` if the source has no events, or they cannot be compared.
    fn measure(&mut self, source: &Source, says_why: bool) -> Result<Option<CostRows>> {
        let (comparison, area) = (self.comparison, self.section.area);
        if let Some(obstacle) = obstacles::find(comparison, source)? {
            self.section.obstacles.extend(says_why.then_some(obstacle));
            return Ok(None);
        }
        let (judge, wholes) = (Judge::of_source(comparison, source)?, comparison.wholes(source)?);
        if wholes.iter().all(|whole| whole.total == 0) {
            return Ok(None);
        }
        self.section.is_compared = true;
        let one_a_second = mean(judge.rates(
            &comparison.runs.iter().map(|run| Sum::of((run.seconds * 1e9) as i64)).collect_vec(),
        )) / 1e9;
        let (least, full_time) = match area {
            Area::Methods => (0.0, None),
            Area::Allocation => (LEAST_BYTES, None),
            _ => (LEAST_WAIT_NS, Some(1e9 * one_a_second)),
        };
        let [baseline, current] = judge.whole_rates();
        let least_difference = (self.threshold * baseline.min(current)).max(least * one_a_second);
        Ok(Some(CostRows {
            area,
            source: source.clone(),
            judge,
            wholes,
            least_difference,
            full_time,
        }))
    }

    fn stacks(&mut self, source: &Source) -> Result<()> {
        let Some(measured) = self.measure(source, true)? else { return Ok(()) };
        let (comparison, whole) = (self.comparison, measured.whole(self.comparison));
        let stacks = ComparedStacks::of(comparison, source)?;
        let hot_spots = stacks.hot_spots(comparison);
        let mut culprits =
            stacks.culprits(measured.judge.clone(), Area::ALL.len(), measured.least_difference);
        let cancel_out = self.section.area == Area::Methods
            && measured.judge.surprise(&measured.wholes).abs() < 3.0
            && cancel_out(&mut culprits);
        for Culprit { method, under, change, .. } in culprits {
            let Some(method) = method else {
                let subject =
                    if self.section.items.is_empty() { "Everything" } else { "Everything else" };
                self.section.items.push(measured.item(
                    comparison,
                    (subject.to_owned(), String::new()),
                    change,
                    Vec::new(),
                ));
                continue;
            };
            let place =
                under.as_ref().map(|it| format!("under {}", it.short_name())).unwrap_or_default();
            let names = (method.short_name().to_owned(), place);
            let filter = |method| Filter::Frame {
                pattern: FramePattern::Overload(method),
                is_excluded: false,
            };
            let filters = under.into_iter().chain([method]).map(filter).collect();
            self.section.items.push(measured.item(comparison, names, change, filters));
        }
        if let [Some((was, share)), Some((now, new_share))] = hot_spots
            && self.section.area == Area::Methods
            && !self.section.items.is_empty()
        {
            let ([was_name, name], [share, new_share]) =
                ([&was, &now].map(|it| it.short_name()), [share, new_share].map(units::percent));
            self.section.remark = Some(match was == now {
                true => format!(
                    "The hot spot is still {name}, with {new_share} of the samples ({share} in the baseline)."
                ),
                false => format!(
                    "The hot spot moved from {was_name} ({share} of the samples) to {name} ({new_share})."
                ),
            });
        }
        if let Some(remark) = self.section.remark.as_mut().filter(|_| cancel_out) {
            remark.push_str(
                " What rose and what fell cancel out, as when a method is renamed or inlined.",
            );
        }
        self.section.whole = Some(whole);
        Ok(())
    }

    /// The rows that changed, and the whole if they do not explain its change.
    fn rows(&mut self, source: &Source, divide: Option<Divide>) -> Result<()> {
        let Some(measured) = self.measure(source, true)? else { return Ok(()) };
        let (comparison, whole) = (self.comparison, measured.whole(self.comparison));
        let is_listed = |change: &Change| {
            change.direction() != 0 && change.difference().abs() >= measured.least_difference
        };
        let mut explained = 0.0;
        for row in divide.map(|divide| self.compared(divide)).transpose()?.into_iter().flatten() {
            if is_listed(&row.change) {
                explained += row.change.difference() / whole.change.difference();
                let (mut names, filters) =
                    (row.names, row.event_set.map(|it| it.filters).unwrap_or_default());
                if let Source::Waits { activity: Some(activity), .. } = source {
                    names.insert(0, activity.doing().to_owned());
                }
                let place = names.get(1).map(|site| format!("in {site}")).unwrap_or_default();
                let subject = names.into_iter().next().unwrap_or_else(|| "Unknown".to_owned());
                self.section.items.push(measured.item(
                    comparison,
                    (subject, place),
                    row.change,
                    filters,
                ));
            }
        }
        self.section
            .items
            .extend((is_listed(&whole.change) && explained < 0.5).then(|| whole.clone()));
        self.section.whole = Some(whole);
        Ok(())
    }

    /// For flat-out runs, the time per operation is the user's own measurement, and is trusted.
    fn score(&mut self) {
        if self.comparison.is_scored() {
            let time = |runs: &[super::comparison::ComparedRun]| {
                mean(runs.iter().map(|run| run.seconds * 1e9 / run.divisor))
            };
            let [was, now] = self.comparison.sides(&self.comparison.runs).map(time);
            let verdict = [Verdict::Down, Verdict::Noise, Verdict::Up]
                [(now.total_cmp(&was) as i8 + 1) as usize];
            self.add_duration(
                "Each operation".to_owned(),
                "as you gave it",
                Change::between(was, now).judged(verdict, false),
                None,
            );
            self.section.is_compared = true;
        }
    }

    /// A threshold bends an average of events, but not one of counters.
    fn means(&mut self, view: fn(Query) -> Result<Table>, is_of_events: bool) -> Result<()> {
        for row in self.compared(&view)? {
            let event_set = row.event_set.as_ref().filter(|_| is_of_events);
            if let Some(obstacle) = event_set
                .map(|it| obstacles::find(self.comparison, &it.source))
                .transpose()?
                .flatten()
            {
                self.section.obstacles.push(obstacle);
                continue;
            }
            self.section.is_compared |= row.change.interval().is_some();
            self.add_duration(row.names.join(" "), "on average", row.change, row.event_set);
        }
        Ok(())
    }

    /// The same command, run flat out to its end, has done the same work.
    fn run_time(&mut self) -> Result<()> {
        let comparison = self.comparison;
        let commands = comparison.each(|query| {
            texts(query.unfiltered(), event::JVM_INFORMATION, field::javaArguments)
        })?;
        if comparison.pace == Pace::Batch
            && commands.iter().all_equal()
            && *comparison.per == Normalization::Second
        {
            let exact = |seconds: f64| Sum::new((seconds * 1e9) as i64, 0.0);
            let lengths = comparison.runs.iter().map(|run| exact(run.seconds)).collect_vec();
            let change = Judge::of_levels(comparison).among(Area::ALL.len()).change(&lengths);
            self.add_duration("The run".to_owned(), "until its exit", change, None);
        }
        Ok(())
    }

    fn add_duration(
        &mut self,
        subject: String,
        place: &str,
        change: Change,
        event_set: Option<EventSet>,
    ) {
        let ([baseline, current], size) = (change.values(), change.difference().abs());
        if change.direction() != 0 && size >= self.threshold * baseline.min(current) {
            let figures = change.values().map(|value| units::number(value, Unit::Nanoseconds));
            let importance = Area::Calls.priority() * size / baseline.max(current);
            self.section.items.push(ChangeItem {
                area: Area::Calls,
                unit: Unit::Nanoseconds,
                subject,
                place: place.to_owned(),
                figures,
                change,
                event_set,
                importance,
            });
        }
    }

    fn compared(&self, view: Divide) -> Result<Vec<CostRow>> {
        let sheets = self.comparison.each(|query| view(query).map(Arc::new))?;
        let mut table = join::among(self.comparison, &sheets, Area::ALL.len())?;
        let links = std::mem::take(&mut table.links);
        let is_main = |column: &crate::query::Column| {
            column.kind == ColumnKind::Change && column.key.is_empty()
        };
        let row = |(cells, link): (&Vec<Cell>, Link)| {
            let Cell::Change(change) = &cells[table.columns.iter().position(is_main)?] else {
                return None;
            };
            let keys = cells.iter().zip(&table.columns).filter(|(_, column)| column.is_key);
            let names = keys.filter_map(|(cell, _)| match cell {
                Cell::Method(method) => Some(method.short_name().to_owned()),
                cell => Some(simple_name(&cell.clone().into_text()?).to_owned()),
            });
            Some(CostRow { names: names.collect(), change: **change, event_set: link.event_set })
        };
        Ok(table.rows.iter().zip(links).filter_map(row).collect())
    }
}

/// The JIT can pin a hot loop's samples on another method in the next run of the very same code.
/// So where counting noise explains the whole's change, pinpointed rises and falls that cancel out
/// are marked as shifts. Returns whether any were.
fn cancel_out(culprits: &mut [Culprit]) -> bool {
    let is_open = |culprit: &Culprit| culprit.is_pinpointed && !culprit.change.is_shift();
    let [fall, rise] = [-1, 1].map(|way| {
        let moved = culprits.iter().filter(|it| is_open(it) && it.change.direction() == way);
        moved.map(|it| it.change.difference().abs()).sum::<f64>()
    });
    let cancels = fall.min(rise) > 0.5 * fall.max(rise);
    for culprit in culprits.iter_mut().filter(|it| cancels && is_open(it)) {
        culprit.change = culprit.change.shifted();
    }
    cancels
}

/// A row of a compared table.
struct CostRow {
    names: Vec<String>,
    change: Change,
    event_set: Option<EventSet>,
}

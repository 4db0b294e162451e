//! The views of files, sockets and exceptions.

use heck::ToTitleCase;

use super::{View, form, table};
use crate::Result;
use crate::analysis::recipe::Recipe;
use crate::analysis::throwables::{self, Coverage};
use crate::analysis::{Sheet, Source};
use crate::query::Aggregate::{Growth, Max, Mean, Weight};
use crate::query::{By, Cell, Dimension, Query, units};
use crate::store::EventType;

const FILES: [&str; 3] = ["jdk.FileRead", "jdk.FileWrite", "jdk.FileForce"];
const SOCKETS: [&str; 2] = ["jdk.SocketRead", "jdk.SocketWrite"];
const BYTES: &[&str] = &["bytesRead", "bytesWritten"];
const WAITS_FOR_PEERS: &str = "A read's time includes waiting for the peer to send.";

fn operation(ty: &EventType) -> Cell {
    ty.name.trim_start_matches("jdk.").to_title_case().to_lowercase().into()
}

/// The longest in all come first.
fn by_time(recipe: Recipe<'static>) -> Recipe<'static> {
    recipe
        .weighing(BYTES)
        .by("operation", "Operation", By::Type(operation))
        .with_time()
        .with("bytes", "Bytes", Weight)
        .with_percentiles()
}

fn by_bytes(recipe: Recipe<'static>) -> Recipe<'static> {
    recipe.weighing(BYTES).with("bytes", "Bytes", Weight).with_durations()
}

pub(super) fn files_and_sockets() -> Vec<View> {
    let files = |types| Recipe::of(types).by("path", "Path", "path");
    let sockets =
        |types| Recipe::of(types).by("host", "Host", "host").by("address", "Address", "address");
    vec![
        table(
            ["sockets", "Sockets", "Time and bytes, by host and port"],
            by_time(sockets(&SOCKETS).by("port", "Port", By::Port)).noting(WAITS_FOR_PEERS),
        ),
        table(["files", "Files", "Time and bytes, by path"], by_time(files(&FILES))),
        table(
            ["io-by-site", "By site", "Time and bytes on files and sockets, by the calling method"],
            by_time(Recipe::of(&[&SOCKETS[..], &FILES].concat()).by_site()).noting(WAITS_FOR_PEERS),
        ),
        table(
            ["socket-reads-by-host", "Socket reads", "Bytes received, by host"],
            by_bytes(sockets(&SOCKETS[..1])).noting(WAITS_FOR_PEERS),
        ),
        table(
            ["socket-writes-by-host", "Socket writes", "Bytes sent, by host"],
            by_bytes(sockets(&SOCKETS[1..])),
        ),
        table(
            ["file-reads-by-path", "File reads", "Bytes read, by path"],
            by_bytes(files(&FILES[..1])),
        ),
        table(
            ["file-writes-by-path", "File writes", "Bytes written, by path"],
            by_bytes(files(&FILES[1..2])),
        ),
        table(
            ["network-utilization", "Network interfaces", "The traffic of each network interface"],
            Recipe::of(&["jdk.NetworkUtilization"])
                .by("interface", "Interface", "networkInterface")
                .with("mean_read_bits_per_second", "Mean in", Mean("readRate"))
                .with("max_read_bits_per_second", "Peak in", Max("readRate"))
                .with("mean_write_bits_per_second", "Mean out", Mean("writeRate"))
                .with("max_write_bits_per_second", "Peak out", Max("writeRate"))
                .noting("This is the traffic of all processes, in the periods that had any."),
        ),
    ]
}

pub(super) fn exceptions() -> Vec<View> {
    let by_class = || {
        Recipe::of_source(Source::Exceptions).by("class", "Class", By::Dimension(Dimension::Class))
    };
    let counted = |recipe: Recipe<'static>| recipe.with_count().with_share().finishing(note_total);
    vec![
        table(
            ["exception-by-type", "By class", "Exceptions and errors, by class"],
            counted(by_class()),
        ),
        table(
            ["exception-by-message", "By message", "Exceptions and errors, by class and message"],
            counted(by_class().by("message", "Message", "message")),
        ),
        table(
            [
                "exception-by-site",
                "By site",
                "Exceptions and errors, by class and the method that created them",
            ],
            counted(by_class().by_site()),
        ),
        form(
            [
                "exception-count",
                "The JVM's count",
                "How many throwables the JVM counted, whatever was recorded",
            ],
            Recipe::of(&[throwables::STATISTICS])
                .with("count", "Created between readings", Growth("throwables"))
                .with_last("since_start", "Since the JVM started", "throwables")
                .noting("This counter has no throttle, but counts an Error twice."),
        ),
    ]
}

/// Adds the JVM's own count, which no throttle limits.
fn note_total(query: Query, sheet: &mut Sheet) -> Result<()> {
    let (total, coverage) = (throwables::counted(query)?, Coverage::of(query)?);
    let has_gaps = coverage.created > coverage.recorded + coverage.recorded / 10;
    if has_gaps
        && !coverage.errors.is_empty()
        && let Some(share) = sheet.table.column("share")
    {
        sheet.table.rows.iter_mut().for_each(|row| row[share] = Cell::Null);
        let why =
            "Every Error was recorded but not every other exception, so shares are not known.";
        sheet.table.notes.push(why.to_owned());
    }
    sheet.table.notes.extend(total.filter(|&total| total > 0).map(|total| {
        format!(
            "The JVM's unthrottled counter rose by {} between its readings, on all threads. \
             It counts an Error twice, and misses what came before the first reading and after \
             the last, so it does not show how many were dropped.",
            units::count(total)
        )
    }));
    Ok(())
}

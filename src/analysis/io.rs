//! The tables of files and sockets.

use std::sync::LazyLock;

use heck::ToTitleCase;

use crate::analysis::table::TableDef;
use crate::analysis::table::definition::table;
use crate::analysis::table::recipe::Recipe;
use crate::model::{event, field};
use crate::query::Aggregate::{Max, Mean, Weight};
use crate::query::{By, Cell};
use crate::store::EventType;

const FILE_TYPES: [&str; 3] = [event::FILE_READ, event::FILE_WRITE, event::FILE_FORCE];
const SOCKET_TYPES: [&str; 2] = [event::SOCKET_READ, event::SOCKET_WRITE];
const BYTES: &[&str] = &[field::bytesRead, field::bytesWritten];
const WAITS_FOR_PEERS: &str = "A read's time includes waiting for the peer to send.";

const WITHOUT_IDLE: &str = "A read's time includes waiting for the peer to send. Reads in which a thread only listens are left out, and are in idle-waits.";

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

fn files(types: &[&str]) -> Recipe<'static> {
    Recipe::of(types).by("path", "Path", field::path)
}

fn sockets(types: &[&str]) -> Recipe<'static> {
    Recipe::of(types).by("host", "Host", field::host).by("address", "Address", field::address)
}

pub static SOCKETS: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["sockets", "Sockets", "Time and bytes, by host and port"],
        by_time(sockets(&SOCKET_TYPES).by("port", "Port", By::Port))
            .without_idle()
            .noting(WITHOUT_IDLE),
    )
});

pub static FILES: LazyLock<TableDef> = LazyLock::new(|| {
    table(["files", "Files", "Time and bytes, by path"], by_time(files(&FILE_TYPES)))
});

pub static IO_BY_SITE: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["io-by-site", "By site", "Time and bytes on files and sockets, by the calling method"],
        by_time(Recipe::of(&[&SOCKET_TYPES[..], &FILE_TYPES].concat()).by_site())
            .without_idle()
            .noting(WITHOUT_IDLE),
    )
});

pub static SOCKET_READS_BY_HOST: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["socket-reads-by-host", "Socket reads", "Bytes received, by host"],
        by_bytes(sockets(&SOCKET_TYPES[..1])).noting(WAITS_FOR_PEERS),
    )
});

pub static SOCKET_WRITES_BY_HOST: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["socket-writes-by-host", "Socket writes", "Bytes sent, by host"],
        by_bytes(sockets(&SOCKET_TYPES[1..])),
    )
});

pub static FILE_READS_BY_PATH: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["file-reads-by-path", "File reads", "Bytes read, by path"],
        by_bytes(files(&FILE_TYPES[..1])),
    )
});

pub static FILE_WRITES_BY_PATH: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["file-writes-by-path", "File writes", "Bytes written, by path"],
        by_bytes(files(&FILE_TYPES[1..2])),
    )
});

pub static NETWORK_UTILIZATION: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["network-utilization", "Network interfaces", "The traffic of each network interface"],
        Recipe::of(&[event::NETWORK_UTILIZATION])
            .by("interface", "Interface", field::networkInterface)
            .with("mean_read_bits_per_second", "Mean in", Mean(field::readRate))
            .with("max_read_bits_per_second", "Peak in", Max(field::readRate))
            .with("mean_write_bits_per_second", "Mean out", Mean(field::writeRate))
            .with("max_write_bits_per_second", "Peak out", Max(field::writeRate))
            .noting("This is the traffic of all processes, in the periods that had any."),
    )
});

//! The tables of what surrounds the JVM: its machine and container, its peers, and the recording.

use std::sync::LazyLock;

use super::joins;
use super::jvm::pairs;
use crate::Result;
use crate::analysis::table::TableDef;
use crate::analysis::table::definition::{code, form, table};
use crate::analysis::table::recipe::Recipe;
use crate::model::{Unit, event, field};
use crate::query::Aggregate::{Growth, Max, Mean, Min};
use crate::query::{By, Cell, Column, Query, Table};
use crate::store::START;

/// Each load's key, title and field.
const LOADS: [[&str; 3]; 3] = [
    ["jvm_user", "JVM user", field::jvmUser],
    ["jvm_system", "JVM system", field::jvmSystem],
    ["machine", "Machine", field::machineTotal],
];
const ALL_CORES: &str = "100% is every core.";

pub static SYSTEM_INFORMATION: LazyLock<TableDef> = LazyLock::new(|| {
    let system = [
        event::OS_INFORMATION,
        event::CPU_INFORMATION,
        event::PHYSICAL_MEMORY,
        event::VIRTUALIZATION_INFORMATION,
    ];
    form(
        ["system-information", "System", "The operating system, processors and memory"],
        Recipe::of(&system)
            .context()
            .with_last("os", "Operating system", field::osVersion)
            .with_last("virtualization", "Virtualisation", field::name)
            .with_last("cpu", "Processor", field::cpu)
            .with_last("sockets", "Sockets", field::sockets)
            .with_last("cores", "Cores", field::cores)
            .with_last("hardware_threads", "Hardware threads", field::hwThreads)
            .with_last("memory_bytes", "Memory", field::totalSize)
            .with_last("used_memory_bytes", "Memory in use", field::usedSize),
    )
});

pub static CPU_INFORMATION: LazyLock<TableDef> = LazyLock::new(|| {
    form(
        ["cpu-information", "Processor", "The processor and its features"],
        Recipe::fields_of(event::CPU_INFORMATION).context(),
    )
});

pub static CPU_LOAD: LazyLock<TableDef> = LazyLock::new(|| {
    let summary =
        LOADS.iter().fold(Recipe::of(&[event::CPU_LOAD]), |recipe, [key, title, field]| {
            recipe
                .with(&format!("{key}_mean"), &format!("{title}, mean"), Mean(field))
                .with(&format!("{key}_min"), &format!("{title}, least"), Min(field))
                .with(&format!("{key}_max"), &format!("{title}, most"), Max(field))
        });
    form(
        ["cpu-load", "CPU load", "The JVM's and the machine's mean, least and most load"],
        summary.noting(ALL_CORES),
    )
});

pub static CPU_LOAD_SAMPLES: LazyLock<TableDef> = LazyLock::new(|| {
    let samples =
        LOADS.iter().fold(Recipe::log_of(&[event::CPU_LOAD]), |recipe, &[key, title, field]| {
            recipe.showing(key, title, field)
        });
    table(
        ["cpu-load-samples", "CPU load readings", "Each reading of the CPU load"],
        samples.noting(ALL_CORES),
    )
});

pub static CPU_TSC: LazyLock<TableDef> = LazyLock::new(|| {
    form(
        ["cpu-tsc", "Clock", "The counter that the JVM times events with"],
        Recipe::fields_of(event::CPU_TIME_STAMP_COUNTER).context(),
    )
});

pub static SYSTEM_PROCESSES: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["system-processes", "Processes", "The processes on the machine"],
        Recipe::of(&[event::SYSTEM_PROCESS])
            .context()
            .by("command", "Command", field::commandLine)
            .by("pid", "Process id", By::Local(field::pid))
            .with("first_seen", "First seen", Min(START))
            .with("last_seen", "Last seen", Max(START)),
    )
});

pub static STARTED_PROCESSES: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["started-processes", "Processes started", "Each process that the program started"],
        Recipe::log_of(&[event::PROCESS_START])
            .by("command", "Command", field::command)
            .showing("directory", "Directory", field::directory)
            .by_site(),
    )
});

fn counters(event_type: &str) -> Recipe<'static> {
    Recipe::of(&[event_type])
        .noting("Counters are read now and then. These are their rises between readings.")
}

pub static CONTAINER_CONFIGURATION: LazyLock<TableDef> = LazyLock::new(|| {
    form(
        ["container-configuration", "Limits", "The container's limits on processors and memory"],
        Recipe::fields_of(event::CONTAINER_CONFIGURATION)
            .context()
            .noting("A missing limit is not set."),
    )
});

pub static CONTAINER_CPU_THROTTLING: LazyLock<TableDef> = LazyLock::new(|| {
    form(
        [
            "container-cpu-throttling",
            "Throttling",
            "How often the container was stopped for using up its quota",
        ],
        counters(event::CONTAINER_CPU_THROTTLING)
            .with("throttled_ns", "Time throttled", Growth(field::cpuThrottledTime))
            .with("throttled_periods", "Periods throttled", Growth(field::cpuThrottledSlices))
            .with("periods", "Periods", Growth(field::cpuElapsedSlices))
            .with_last(
                "throttled_since_start_ns",
                "Time throttled since its start",
                field::cpuThrottledTime,
            )
            .finishing(add_throttled_share),
    )
});

pub static CONTAINER_CPU_USAGE: LazyLock<TableDef> = LazyLock::new(|| {
    form(
        ["container-cpu-usage", "CPU time", "The processor time that the container used"],
        counters(event::CONTAINER_CPU_USAGE)
            .with("total_ns", "CPU time", Growth(field::cpuTime))
            .with("user_ns", "User time", Growth(field::cpuUserTime))
            .with("system_ns", "System time", Growth(field::cpuSystemTime))
            .with_last("since_start_ns", "CPU time since its start", field::cpuTime),
    )
});

pub static CONTAINER_MEMORY_USAGE: LazyLock<TableDef> = LazyLock::new(|| {
    form(
        ["container-memory-usage", "Memory", "The memory that the container used"],
        Recipe::of(&[event::CONTAINER_MEMORY_USAGE])
            .with_last("bytes", "Memory", field::memoryUsage)
            .with("max_bytes", "Most memory", Max(field::memoryUsage))
            .with_last("with_swap_bytes", "Memory and swap", field::swapMemoryUsage)
            .with_last("limit_hits", "Times at the limit since its start", field::memoryFailCount),
    )
});

pub static CONTAINER_IO_USAGE: LazyLock<TableDef> = LazyLock::new(|| {
    form(
        ["container-io-usage", "Disk I/O", "The container's requests to block devices"],
        counters(event::CONTAINER_IO_USAGE)
            .with("bytes", "Transferred", Growth(field::dataTransferred))
            .with("requests", "Requests", Growth(field::serviceRequests))
            .with_last("since_start_bytes", "Transferred since its start", field::dataTransferred),
    )
});

fn add_throttled_share(_: Query, table: &mut Table) -> Result<()> {
    if let [Some(part), Some(whole)] = ["throttled_periods", "periods"].map(|it| table.column(it)) {
        let column = Column::figure("share", "Share of periods throttled", Unit::Fraction);
        let share = |row: &[Cell]| Some(row[part].as_number()? / row[whole].as_number()?);
        table.insert_column(whole + 1, column, |row| share(row).into());
    }
    Ok(())
}

pub static CERTIFICATES: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        [
            "certificates",
            "Certificates",
            "The X.509 certificates that were read, by when they expire",
        ],
        Recipe::of(&[event::X509_CERTIFICATE])
            .context()
            .by("subject", "Subject", field::subject)
            .by("serial", "Serial number", field::serialNumber)
            .by("issuer", "Issuer", field::issuer)
            .with_last("valid_until", "Expires", field::validUntil)
            .with_last("algorithm", "Signature", field::algorithm)
            .with_last("key_type", "Key", field::keyType)
            .with_last("key_bits", "Key length", field::keyLength)
            .finishing(soonest_to_expire_first),
    )
});

pub static TLS_HANDSHAKES: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["tls-handshakes", "TLS handshakes", "Handshakes, by peer, protocol and cipher"],
        Recipe::of(&[event::TLS_HANDSHAKE])
            .by("host", "Host", field::peerHost)
            .by("protocol", "Protocol", field::protocolVersion)
            .by("cipher", "Cipher suite", field::cipherSuite)
            .with_count(),
    )
});

pub static SECURITY_PROPERTIES: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["security-properties", "Properties", "The security properties at the JVM's start"],
        pairs(event::INITIAL_SECURITY_PROPERTY),
    )
});

/// A context table has no links, so its rows can be reordered on their own.
fn soonest_to_expire_first(_: Query, sheet: &mut Table) -> Result<()> {
    let expiry = sheet.column("valid_until");
    sheet.rows.sort_by_key(|row| expiry.map(|column| row[column].clone()));
    Ok(())
}

pub static RECORDING: LazyLock<TableDef> = LazyLock::new(|| TableDef {
    is_form: true,
    ..code(
        ["recording", "Summary", "When it was recorded, how much it holds, and what was lost"],
        |q, _| joins::recording(q),
    )
});

pub static ACTIVE_RECORDINGS: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["active-recordings", "Recordings", "The recordings that the JVM was making"],
        Recipe::of(&[event::ACTIVE_RECORDING])
            .context()
            .by("id", "Id", field::id)
            .with_last("name", "Name", field::name)
            .with_last("started", "Started", field::recordingStart)
            .with_last("duration_ns", "Duration", field::recordingDuration)
            .with_last("max_age_ns", "Kept for", field::maxAge)
            .with_last("max_bytes", "Size limit", field::maxSize)
            .with_last("destination", "File", field::destination),
    )
});

pub static ACTIVE_SETTINGS: LazyLock<TableDef> = LazyLock::new(|| {
    code(["active-settings", "Settings", "What each event type was recorded with"], |q, _| {
        joins::settings(q)
    })
});

pub static DATA_LOSS: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["data-loss", "Lost data", "Each time that the JVM dropped events"],
        Recipe::log_of(&[event::DATA_LOSS])
            .showing("bytes", "Lost", field::amount)
            .showing("total_bytes", "Lost so far", field::total)
            .noting(
                "Events came faster than they were written. \
                     -XX:FlightRecorderOptions=memorysize=100m gives them more room.",
            ),
    )
});
